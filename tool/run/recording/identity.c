#include "run/recording/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

GArray *proc_ids(const char *folder)
{
    GArray *ids = g_array_new(false, false, sizeof(int));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        int id = (int)strtol(name, NULL, 10);
        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}

GArray *proc_threads(int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    return proc_ids(folder);
}

char *proc_read(int pid, int thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, thread, name);
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        errno =
            error->code == G_FILE_ERROR_ACCES || error->code == G_FILE_ERROR_PERM ? EPERM : ESRCH;
    return text;
}

bool proc_is_running(int pid)
{
    g_autofree char *status = pid ? proc_read(pid, pid, "status") : NULL;
    return status && strstr(status, "\nVmSize:");
}

bool maps_have_recording(const struct recording *recording, const char *maps)
{
    g_autofree char *inode = g_strdup_printf(" %" PRIu64 " ", recording->inode);
    for (const char *at = maps; at && (at = strstr(at, inode)); at++)
        if (g_str_has_prefix(at + strlen(inode) + strspn(at + strlen(inode), " "), "/memfd:onset"))
            return true;
    return false;
}

/* The last of its ids is that of its own namespace. 0 if it is gone, or is in the command's. */
static uint32_t innermost_id(int pid, int thread)
{
    g_autofree char *status = proc_read(pid, thread, "status");
    char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line)
        return 0;
    line[strcspn(line + 1, "\n") + 1] = '\0';
    return (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
}

static bool is_in_namespace(int pid, uint64_t namespace)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/pid", pid);
    struct stat status;
    return namespace == UNKNOWN_NAMESPACE ||
           (stat(path, &status) == 0 && status.st_ino == namespace);
}

int identity_of_process(const struct recording *recording, uint64_t process)
{
    uint64_t namespace = process >> NAMESPACE_SHIFT;
    if (namespace == 0)
        return (int)process;
    g_autoptr(GArray) pids = proc_ids("/proc");
    int found = 0;
    for (unsigned i = 0; i < pids->len; i++) {
        int pid = g_array_index(pids, int, i);
        if (pid == getpid() || !is_in_namespace(pid, namespace) ||
            innermost_id(pid, pid) != (uint32_t)process)
            continue;
        g_autofree char *maps = proc_read(pid, pid, "maps");
        if (!maps_have_recording(recording, maps))
            continue;
        if (found)
            return 0;
        found = pid;
    }
    return found;
}

uint32_t identity_inside(uint64_t process, int pid, int thread)
{
    return process >> NAMESPACE_SHIFT ? innermost_id(pid, thread) : (uint32_t)thread;
}

int identity_of_thread(uint64_t process, int pid, uint32_t thread)
{
    g_autoptr(GArray) threads = proc_threads(pid);
    for (unsigned i = 0; i < threads->len; i++)
        if (identity_inside(process, pid, g_array_index(threads, int, i)) == thread)
            return g_array_index(threads, int, i);
    return 0;
}
