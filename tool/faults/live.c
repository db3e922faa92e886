#include "faults/live.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

static ssize_t read_some(int thread, uint64_t address, void *to, size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {GSIZE_TO_POINTER(address), size};
    return process_vm_readv(thread, &local, 1, &remote, 1, 0);
}

bool live_read(int thread, uint64_t address, void *to, size_t size)
{
    return read_some(thread, address, to, size) == (ssize_t)size;
}

/* Empty if it is gone. */
static char *read_proc(int pid, int thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The list is read only as far as it is needed. The newest library is near its beginning. */
struct live_memory {
    FILE *list; /* NULL if the process is gone */
    const char *permissions;
    GArray *ranges; /* in order, and joined where they touch */
    uint64_t read_to;
};

live_memory *live_memory_open(int thread, const char *permissions)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", thread);
    live_memory *memory = g_new(live_memory, 1);
    *memory = (live_memory){fopen(path, "re"), permissions,
                            g_array_new(false, false, sizeof(struct range)), 0};
    return memory;
}

void live_memory_close(live_memory *memory)
{
    if (memory->list)
        fclose(memory->list);
    g_array_unref(memory->ranges);
    g_free(memory);
}

static void add_area(live_memory *memory, const char *line)
{
    char *rest;
    struct range area = {strtoull(line, &rest, 16), 0};
    memory->read_to = strtoull(rest + (*rest == '-'), &rest, 16);
    area.size = memory->read_to - area.start;
    if (!*rest || !g_str_has_prefix(rest + 1, memory->permissions))
        return;
    GArray *ranges = memory->ranges;
    struct range *last = ranges->len ? &g_array_index(ranges, struct range, ranges->len - 1) : NULL;
    if (last && last->start + last->size == area.start)
        last->size += area.size;
    else
        g_array_append_val(ranges, area);
}

bool live_memory_covers(live_memory *memory, struct range range)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    while (memory->list && memory->read_to < range.start + range.size &&
           getline(&line, &room, memory->list) > 0)
        add_area(memory, line);
    const struct range *around = last_up_to(memory->ranges, sizeof *around, range.start);
    return around && range.start + range.size <= around->start + around->size;
}

static struct live_thread look_at(int pid, int id, struct range agent)
{
    enum { NUMBER, WORD, OPERATION, VALUE, TIMEOUT, SECOND_WORD, FIELDS };
    g_autofree char *text = read_proc(pid, id, "syscall");
    uint64_t field[FIELDS];
    char *next = text;
    for (size_t i = 0; i < FIELDS; i++)
        field[i] = strtoull(next, &next, 0);
    int command = (int)field[OPERATION] & FUTEX_CMD_MASK;
    struct live_thread thread = {
        .id = id,
        .sleeps = field[NUMBER] == SYS_futex && !field[TIMEOUT] &&
                  (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET),
        .word = field[WORD],
        .expected = (uint32_t)field[VALUE],
        .readable = field[WORD],
    };
    /* The agent's data follows its code. */
    enum { AGENT_DATA = 1 << 20 };
    struct futex_sleep sleep;
    uint32_t value;
    if (thread.sleeps &&
        range_contains((struct range){agent.start, agent.size + AGENT_DATA}, thread.word) &&
        live_read(id, field[SECOND_WORD], &sleep, sizeof sleep)) {
        thread.word = sleep.word;
        thread.expected = sleep.expected;
        thread.readable =
            live_read(id, sleep.word, &value, sizeof value) ? sleep.word : sleep.alias;
    }
    return thread;
}

GArray *live_threads(int pid, struct range agent)
{
    GArray *threads = g_array_new(false, false, sizeof(struct live_thread));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        struct live_thread thread = look_at(pid, (int)strtol(name, NULL, 10), agent);
        g_autofree char *status = thread.sleeps ? NULL : read_proc(pid, thread.id, "stat");
        if (!status || !strstr(status, ") Z "))
            g_array_append_val(threads, thread);
    }
    return threads;
}

static uint64_t status_field(int pid, int thread, const char *name, int base)
{
    g_autofree char *text = read_proc(pid, thread, "status");
    const char *line = strstr(text, name);
    return line ? strtoull(line + strlen(name), NULL, base) : 0;
}

uint64_t live_progress(int pid, int thread)
{
    return status_field(pid, thread, "\nvoluntary_ctxt_switches:", 10);
}

uint64_t live_caught_signals(int pid)
{
    return status_field(pid, pid, "\nSigCgt:", 16);
}

GByteArray *live_snapshot(int thread)
{
    enum { STACK_BYTES = 64 * 1024 };
    struct user_regs_struct r = {0};
    ptrace(PTRACE_GETREGS, thread, 0, &r);
    const uint64_t registers[SNAPSHOT_REGISTERS] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                    r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                    r.r12, r.r13, r.r14, r.r15, r.rip};
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const uint8_t *)registers, sizeof registers);
    g_byte_array_set_size(bytes, sizeof registers + STACK_BYTES);
    ssize_t size = read_some(thread, r.rsp, bytes->data + sizeof registers, STACK_BYTES);
    return g_byte_array_set_size(bytes, (unsigned)(sizeof registers + (size_t)MAX(size, 0)));
}

bool live_await_stop(int thread, int *status)
{
    siginfo_t stop;
    return waitid(P_PID, (id_t)thread, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL) == 0 &&
           stop.si_code == CLD_TRAPPED && waitpid(thread, status, __WALL) == thread;
}

bool live_has_children(int pid, int thread)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", pid, thread);
    g_autofree char *children = NULL;
    return !g_file_get_contents(path, &children, NULL, NULL) || *children;
}

bool live_stop(int thread)
{
    /* It may be ours already. One that is ending is refused too, and has no memory left. */
    bool is_refused = ptrace(PTRACE_SEIZE, thread, 0, 0) != 0 && errno == EPERM;
    if (ptrace(PTRACE_INTERRUPT, thread, 0, 0) != 0) {
        errno = is_refused && status_field(thread, thread, "\nVmSize:", 10) > 0 ? EPERM : ESRCH;
        return false;
    }
    for (int status; live_await_stop(thread, &status);) {
        if (status >> 16 == PTRACE_EVENT_STOP)
            return true;
        ptrace(PTRACE_INTERRUPT, thread, 0, 0);
        ptrace(PTRACE_CONT, thread, 0, WSTOPSIG(status));
    }
    errno = ESRCH;
    return false;
}
