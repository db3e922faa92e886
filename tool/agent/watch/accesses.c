#include "accesses.h"

#include "log.h"

enum {
    SNAPSHOT_STACK = 8192,
    MAX_STACK_IN_ROUTINE = 32768,
    /* For each variable, beside those in its own initializer. The first ones tell the story. */
    MAX_RECORDS = 32,
};

/* Relaxed throughout: a stale value costs a record more, or a longer snapshot. */
static uint32_t epoch = 1;
static uintptr_t current_routine, current_frame;

void accesses_begin_epoch(void)
{
    __atomic_fetch_add(&epoch, 1, __ATOMIC_RELAXED);
}

uint32_t accesses_epoch(void)
{
    return __atomic_load_n(&epoch, __ATOMIC_RELAXED);
}

void accesses_begin_routine(uintptr_t routine, uintptr_t frame)
{
    __atomic_store_n(&current_routine, routine, __ATOMIC_RELAXED);
    __atomic_store_n(&current_frame, frame, __ATOMIC_RELAXED);
}

void record_snapshot(enum record_kind kind, unsigned detail, uint64_t a,
                     const uint64_t registers[SNAPSHOT_REGISTERS])
{
    uintptr_t bottom = registers[SNAPSHOT_SP];
    size_t depth = __atomic_load_n(&current_frame, __ATOMIC_RELAXED) - bottom;
    size_t size = depth <= MAX_STACK_IN_ROUTINE ? depth : SNAPSHOT_STACK;
    struct record *record =
        log_begin(detail, a, registers[SNAPSHOT_PC], SNAPSHOT_REGISTER_BYTES + size);
    if (!record)
        return;
    char *data = memcpy(record_data(record), registers, SNAPSHOT_REGISTER_BYTES);
    read_memory(data + SNAPSHOT_REGISTER_BYTES, bottom, size);
    record_commit(record, kind);
}

static bool is_news(struct watched *variable, uintptr_t instruction, bool writes)
{
    uint32_t *last = writes ? &variable->write_epoch : &variable->read_epoch;
    bool first_in_epoch = *last != accesses_epoch();
    *last = accesses_epoch();
    if (variable->plan.routine != __atomic_load_n(&current_routine, __ATOMIC_RELAXED))
        return first_in_epoch && variable->records++ < MAX_RECORDS;
    if (first_in_epoch && variable->own_records++ < MAX_RECORDS)
        return true;
    if (!(variable->plan.flags & PLANNED_MERGED))
        return false;
    /* Nothing marks where one file's part of a merged initializer ends, so each instruction counts.
     */
    uint64_t bit = UINT64_C(1) << instruction % 61;
    bool is_new = !(variable->instructions & bit);
    variable->instructions |= bit;
    return is_new;
}

bool accesses_note(const ucontext_t *context, uintptr_t start, uintptr_t end, unsigned flags)
{
    bool any = false;
    if (is_agent_code(CONTEXT_PC(context)))
        return false;
    for (struct watched *variable; start < end && (variable = pages_variable_in(start, end));
         start = variable->plan.start + variable->plan.size) {
        if (!variable->active)
            continue;
        any = true;
        if (is_news(variable, CONTEXT_PC(context), flags & ACCESS_WRITE)) {
            uint64_t registers[SNAPSHOT_REGISTERS];
            context_registers(context, registers);
            record_snapshot(RECORD_ACCESS, flags,
                            start > variable->plan.start ? start : variable->plan.start, registers);
        }
        if (variable->plan.flags & PLANNED_FIRST_ACCESS)
            pages_set_active(variable, false);
    }
    return any;
}
