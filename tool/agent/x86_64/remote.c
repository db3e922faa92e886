#include "agent/remote.h"

#include "layout.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

static bool get_registers(pid_t thread, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_GETREGS, thread, 0, registers) == 0;
}

static bool set_registers(pid_t thread, const struct user_regs_struct *registers)
{
    return ptrace(PTRACE_SETREGS, thread, 0, registers) == 0;
}

static uint64_t peek(pid_t thread, uint64_t address)
{
    return (uint64_t)ptrace(PTRACE_PEEKDATA, thread, address, 0);
}

static bool is_translated(const struct user_regs_struct *registers)
{
    return registers->gs_base % 4096 == STATE_PAGE_OFFSET;
}

bool remote_registers(pid_t thread, uint64_t snapshot[SNAPSHOT_REGISTERS])
{
    enum { SYSTEM_CALL_SIZE = 2 };
    struct user_regs_struct r;
    if (!get_registers(thread, &r))
        return false;
    /* The state says where the thread was sent, and where that call stands in the program. */
    if (is_translated(&r) && peek(thread, r.gs_base + STATE_NEXT) == r.rip - SYSTEM_CALL_SIZE)
        r.rip = peek(thread, r.gs_base + STATE_PC) + SYSTEM_CALL_SIZE;
    const uint64_t ordered[SNAPSHOT_REGISTERS] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                  r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                  r.r12, r.r13, r.r14, r.r15, r.rip};
    memcpy(snapshot, ordered, sizeof ordered);
    return true;
}

int64_t remote_system_call(pid_t thread, long number, const uint64_t arguments[6],
                           bool (*run_to_system_call)(pid_t thread))
{
    enum { SYSCALL_INSTRUCTION = 0x050f };
    struct user_regs_struct before, call;
    if (!get_registers(thread, &before))
        return -1;
    uint64_t first_word = peek(thread, before.rip);
    call = before;
    call.rax = (uint64_t)number;
    call.rdi = arguments[0];
    call.rsi = arguments[1];
    call.rdx = arguments[2];
    call.r10 = arguments[3];
    call.r8 = arguments[4];
    call.r9 = arguments[5];
    bool called = ptrace(PTRACE_POKETEXT, thread, before.rip, SYSCALL_INSTRUCTION) == 0 &&
                  set_registers(thread, &call) && run_to_system_call(thread) &&
                  run_to_system_call(thread) && get_registers(thread, &call);
    ptrace(PTRACE_POKETEXT, thread, before.rip, first_word);
    return set_registers(thread, &before) && called ? (int64_t)call.rax : -1;
}

bool remote_jump(pid_t thread, uint64_t pc)
{
    struct user_regs_struct registers;
    if (!get_registers(thread, &registers))
        return false;
    registers.rip = pc;
    return set_registers(thread, &registers);
}

/* The kernel restarts such a sequence only if it finds the thread inside it. */
static bool is_in_restartable_sequence(pid_t thread, uint64_t pc)
{
    enum { GET_RSEQ_CONFIGURATION = 0x420f, CURRENT_SEQUENCE = 8, START = 8, SIZE = 16 };
    uint64_t configuration[3] = {0};
    ptrace((enum __ptrace_request)GET_RSEQ_CONFIGURATION, thread, sizeof configuration,
           configuration);
    uint64_t sequence = configuration[0] ? peek(thread, configuration[0] + CURRENT_SEQUENCE) : 0;
    return sequence && pc - peek(thread, sequence + START) < peek(thread, sequence + SIZE);
}

bool remote_divert(pid_t thread, uint64_t probe_entry, uint64_t probe)
{
    /* The kernel's own results, which ask for the call to be made again. */
    enum { FIRST_RESTART = -516, RESTART_UNLESS_HANDLED = -514, LAST_RESTART = -512 };
    struct user_regs_struct registers;
    if (!get_registers(thread, &registers) || is_in_restartable_sequence(thread, registers.rip))
        return false;
    int64_t result = (int64_t)registers.orig_rax < 0 ? 0 : (int64_t)registers.rax;
    /* A few calls fail when their thread is stopped. This one has only just begun, so making it
     * again gives it no longer a time limit. */
    if (result == -EINTR) {
        registers.rax = (uint64_t)RESTART_UNLESS_HANDLED;
        set_registers(thread, &registers);
    }
    if (result == -EINTR || (result >= FIRST_RESTART && result <= LAST_RESTART) ||
        is_translated(&registers))
        return false;
    uint64_t pc = registers.rip;
    registers.rsp -= RED_ZONE + 2 * sizeof pc;
    registers.rip = probe_entry;
    return ptrace(PTRACE_POKEDATA, thread, registers.rsp + sizeof pc, pc) == 0 &&
           ptrace(PTRACE_POKEDATA, thread, registers.rsp, probe) == 0 &&
           set_registers(thread, &registers);
}
