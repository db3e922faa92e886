/* What glue.S and the C files of this folder know of each other. */
#ifndef ONSET_AGENT_GLUE_H
#define ONSET_AGENT_GLUE_H

#include "cpu.h"

/* The registers as instructions number them. */
static inline enum cpu_register register_encoded_as(unsigned number)
{
    static const uint8_t low[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    return number < COUNT_OF(low) ? low[number] : number;
}

/* The length of an instruction that saves a register in the state, or loads it from there. */
enum { SAVE_SIZE = 9 };

enum { TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400 };

extern const uintptr_t glue_routines[CPU_ROUTINES];

/* The stretches of glue.S in which a signal finds the program's registers half saved. From `start`
   each switches stacks and calls its helper, and from `exit` it switches back. */
struct glue_entry {
    uintptr_t start, exit, end, helper;
};
extern const struct glue_entry glue_entries[], glue_entries_end[];
extern const char glue_arrival[], glue_arrival_saved[];
extern const char glue_system_call_made[], glue_signal_entry[], glue_signals_blocked[];
extern const char glue_deliver[], glue_return[], glue_peeked[], glue_restorer[];

void glue_enter(struct cpu_state *state);
_Noreturn void glue_resume(const struct registers *registers);
_Noreturn void glue_run_handler(struct signal_frame *frame, int number, uintptr_t handler);
_Noreturn void glue_signal_return(uintptr_t stack);

/* The lowest 64 bytes are stored. Each needs the instructions that the caller has just met. */
void glue_read_vector(unsigned number, void *to);
void glue_read_wide_vector(unsigned number, void *to);
uint64_t glue_read_mask(unsigned number);

/* ---- Called by glue.S, with the program's registers in the state ---- */

void checks_read(struct cpu_state *state, uintptr_t address);
void checks_write(struct cpu_state *state, uintptr_t address);
void checks_vector(struct cpu_state *state, uintptr_t address);
void checks_loose(struct cpu_state *state, uintptr_t address);
void checks_complex(struct cpu_state *state, uintptr_t address);
void state_pop_flags(struct cpu_state *state, uintptr_t pc);
void interruption_deliver(struct cpu_state *state);

/* With every signal blocked, on the state's signal stack. */
_Noreturn void interruption_arrives(struct cpu_state *state, struct signal_frame *frame,
                                    unsigned stub, int number);

/* Returns where the probed thread goes on. */
uintptr_t probe_reached(const struct probe *probe, struct registers *registers);

#endif
