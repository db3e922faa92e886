#include "faults/stepping.h"

#include "faults/live.h"

#include <Zydis/Zydis.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

static ZydisRegisterContext context_of(const struct user_regs_struct *r)
{
    const uint64_t by_encoding[] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
                                    r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    ZydisRegisterContext context = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(by_encoding); i++)
        context.values[ZYDIS_REGISTER_RAX + i] = by_encoding[i];
    return context;
}

/* Returns whether stepping may go on past the next instruction. */
static bool look_ahead(pid_t thread, struct stepping *stepping)
{
    struct user_regs_struct registers;
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZydisDisassembledInstruction next;
    if (ptrace(PTRACE_GETREGS, thread, 0, &registers) != 0 ||
        range_contains(stepping->agent, registers.rip) ||
        !live_read(thread, registers.rip, code, sizeof code) ||
        ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, registers.rip, code,
                                          sizeof code, &next)))
        return false;

    ZydisRegisterContext context = context_of(&registers);
    for (size_t i = 0; i < next.info.operand_count && next.info.mnemonic != ZYDIS_MNEMONIC_NOP;
         i++) {
        const ZydisDecodedOperand *operand = &next.operands[i];
        ZyanU64 address;
        /* A wide read may be one of the C library's, past the end of a neighbouring string. */
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || operand->size > 128 ||
            ZYAN_FAILED(
                ZydisCalcAbsoluteAddressEx(&next.info, operand, registers.rip, &context, &address)))
            continue;
        address += operand->mem.segment == ZYDIS_REGISTER_FS ? registers.fs_base : 0;
        for (size_t j = 0; j < stepping->range_count; j++)
            stepping->hit = range_contains(stepping->ranges[j], address) ? (int)j : stepping->hit;
    }
    return stepping->hit < 0 && next.info.mnemonic != ZYDIS_MNEMONIC_SYSCALL;
}

void step_until_used(pid_t thread, struct stepping *stepping)
{
    stepping->hit = -1;
    stepping->signal = 0;
    for (int status; stepping->steps_left > 0 && look_ahead(thread, stepping);
         stepping->steps_left--) {
        if (ptrace(PTRACE_SINGLESTEP, thread, 0, 0) != 0 || !live_await_stop(thread, &status))
            return;
        if (status != W_STOPCODE(SIGTRAP)) {
            stepping->signal = status >> 16 ? 0 : WSTOPSIG(status);
            return;
        }
    }
}
