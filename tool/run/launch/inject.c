#include "run/launch/inject.h"

#include "base/error.h"
#include "binary/file/image.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

bool inject_prepare(pid_t thread, GError **error)
{
    return ptrace(PTRACE_SEIZE, thread, 0, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) == 0 ||
           fail(error, "it is static, and ptrace, which would put the agent in, says: %s",
                g_strerror(errno));
}

/* To the next entry to or return from a system call. Signals are blocked meanwhile. */
static bool run_to_system_call(pid_t thread)
{
    siginfo_t stop;
    /* The process's end is left for the caller's own wait to collect. */
    return ptrace(PTRACE_SYSCALL, thread, 0, 0) == 0 &&
           waitid(P_PID, (id_t)thread, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL) == 0 &&
           stop.si_code == CLD_TRAPPED;
}

/* 0 on failure. */
static uint64_t map_in(pid_t thread, const struct user_regs_struct *at_entry, uint64_t size)
{
    enum { SYSCALL_INSTRUCTION = 0x050f };
    long first_word = ptrace(PTRACE_PEEKTEXT, thread, at_entry->rip, 0);
    struct user_regs_struct call = *at_entry;
    call.rax = SYS_mmap;
    call.rdi = call.r9 = 0;
    call.rsi = size;
    call.rdx = PROT_READ | PROT_WRITE | PROT_EXEC;
    call.r10 = MAP_PRIVATE | MAP_ANONYMOUS;
    call.r8 = UINT64_MAX;
    bool called = ptrace(PTRACE_POKETEXT, thread, at_entry->rip, SYSCALL_INSTRUCTION) == 0 &&
                  ptrace(PTRACE_SETREGS, thread, 0, &call) == 0 && run_to_system_call(thread) &&
                  run_to_system_call(thread) && ptrace(PTRACE_GETREGS, thread, 0, &call) == 0;
    ptrace(PTRACE_POKETEXT, thread, at_entry->rip, first_word);
    return called && (int64_t)call.rax > 0 ? call.rax : 0;
}

/* Returns its entry point, or 0. */
static uint64_t load(pid_t thread, const struct user_regs_struct *at_entry,
                     const struct image *agent)
{
    GElf_Phdr segment;
    uint64_t size = 0;
    for (int i = 0; gelf_getphdr(agent->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            size = segment.p_vaddr + segment.p_memsz;
    uint64_t base = map_in(thread, at_entry, size);

    const char *bytes = g_bytes_get_data(agent->contents, NULL);
    for (int i = 0; base && gelf_getphdr(agent->elf, i, &segment); i++) {
        struct iovec local = {(void *)(bytes + segment.p_offset), segment.p_filesz};
        struct iovec remote = {GSIZE_TO_POINTER(base + segment.p_vaddr), segment.p_filesz};
        if (segment.p_type == PT_LOAD &&
            process_vm_writev(thread, &local, 1, &remote, 1, 0) != (ssize_t)segment.p_filesz)
            return 0;
    }
    return base ? base + agent->header.e_entry : 0;
}

static void inject(pid_t thread, const struct image *agent)
{
    uint64_t mask;
    uint64_t everything = UINT64_MAX;
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETSIGMASK, thread, sizeof mask, &mask) != 0)
        return;
    ptrace(PTRACE_SETSIGMASK, thread, sizeof everything, &everything);
    if (run_to_system_call(thread) && ptrace(PTRACE_GETREGS, thread, 0, &registers) == 0) {
        uint64_t entry = load(thread, &registers, agent);
        registers.rip = entry ? entry : registers.rip;
        ptrace(PTRACE_SETREGS, thread, 0, &registers);
    }
    ptrace(PTRACE_SETSIGMASK, thread, sizeof mask, &mask);
}

void inject_at_stop(pid_t thread, int status, const char *agent_path)
{
    int event = status >> 16;
    if (event != PTRACE_EVENT_EXEC) {
        /* A signal came first, perhaps because the exec failed. */
        ptrace(PTRACE_DETACH, thread, 0, event ? 0 : WSTOPSIG(status));
        return;
    }
    g_autoptr(GBytes) contents = map_file(agent_path, NULL);
    struct image *agent = contents ? image_open(contents, true, NULL) : NULL;
    if (agent)
        inject(thread, agent);
    image_free(agent);
    ptrace(PTRACE_DETACH, thread, 0, 0);
}
