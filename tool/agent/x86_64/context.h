/* An interrupted thread's registers, by their jobs. */
#ifndef ONSET_AGENT_CONTEXT_H
#define ONSET_AGENT_CONTEXT_H

#include "recording.h"
#include "system.h"

#include <ucontext.h>

enum { SYSTEM_CALL_SIZE = 2, SYSTEM_CALL_ARGUMENTS = 6 };

#define CONTEXT_REGISTER(context, name) (*(uintptr_t *)&(context)->uc_mcontext.gregs[REG_##name])
#define CONTEXT_PC(context) CONTEXT_REGISTER(context, RIP)
#define CONTEXT_SP(context) CONTEXT_REGISTER(context, RSP)
/* Of a system call: its number going in, and its result coming out. */
#define CONTEXT_RESULT(context) CONTEXT_REGISTER(context, RAX)
/* The kernel's mask is the first word of the C library's. */
#define CONTEXT_MASK(context) (*(uint64_t *)&(context)->uc_sigmask)

static inline bool context_was_writing(const ucontext_t *context)
{
    enum { PAGE_FAULT_WRITE = 2 };
    return CONTEXT_REGISTER(context, ERR) & PAGE_FAULT_WRITE;
}

static inline void context_set_stepping(ucontext_t *context, bool stepping)
{
    enum { TRAP_FLAG = 0x100 };
    CONTEXT_REGISTER(context, EFL) &= ~(uintptr_t)TRAP_FLAG;
    CONTEXT_REGISTER(context, EFL) |= stepping ? TRAP_FLAG : 0;
}

static inline void context_arguments(const ucontext_t *context,
                                     uintptr_t out[SYSTEM_CALL_ARGUMENTS])
{
    static const int order[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (size_t index = 0; index < COUNT_OF(order); index++)
        out[index] = (uintptr_t)context->uc_mcontext.gregs[order[index]];
}

static inline void context_registers(const ucontext_t *context, uint64_t out[SNAPSHOT_REGISTERS])
{
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t index = 0; index < COUNT_OF(order); index++)
        out[index] = (uint64_t)context->uc_mcontext.gregs[order[index]];
}

/* The number of the system call that returns to `pc`, if the code shows it; otherwise -1. */
static inline long system_call_before(uintptr_t pc)
{
    struct __attribute__((packed)) {
        uint8_t move_to_eax;
        int32_t number;
        uint16_t call;
    } code;
    bool readable = read_memory(&code, pc - sizeof code, sizeof code) == sizeof code;
    return readable && code.move_to_eax == 0xb8 && code.call == 0x050f ? code.number : -1;
}

/* ---- In watch.S ---- */

/* Called from anywhere by probe_entry, which saves every register. `registers` is a snapshot's. */
struct probe {
    void (*hit)(const struct probe *probe, uint64_t registers[SNAPSHOT_REGISTERS]);
    uintptr_t resume_at;
    uint64_t argument;
};

void probe_entry(void);
void signal_return(void);
void capture_registers(uint64_t registers[SNAPSHOT_REGISTERS]);

/* Sets the mask, and makes the program's system call. A poke that finds a thread between the two,
   or asleep in the call, sends it to gate_abandon, and the result is then ABANDONED. */
long gate_call(long number, const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS], const uint64_t *mask);
extern const char gate_instruction[], gate_abandon[];
enum { ABANDONED = -512 }; /* the kernel's own code for a restart, which no call returns */

/* Each makes the system call in the program's own registers, hits its probe, and resumes. */
enum { NATIVE_CALLS = 32, NATIVE_CALL_SIZE = 48 };
extern const char native_calls[];
extern struct probe native_probes[NATIVE_CALLS];

static inline bool is_agent_code(uintptr_t pc)
{
    return pc >= (uintptr_t)__ehdr_start && pc < (uintptr_t)__etext;
}

#endif
