/* Probes in the program's code, for what calls no function that could be hooked. */
#include "accesses.h"
#include "lock.h"
#include "stacks.h"
#include "watch.h"

static void on_initialized(const struct probe *probe, uint64_t registers[SNAPSHOT_REGISTERS])
{
    record_snapshot(RECORD_BARE_GUARD, 0, probe->argument, registers);
}

/* Statics without thread safety have no guard function. The command names an instruction that runs
   only when one is initialized. */
void probes_add(const struct planned *guard)
{
    struct probe *probe = code_allocate(sizeof *probe, 0);
    if (probe)
        *probe = (struct probe){on_initialized, guard->routine, guard->start};
    if (!probe || !code_probe(guard->routine, probe))
        log_add(RECORD_BLIND, BLIND_BARE_GUARD, guard->start, 0);
}

static void on_new_fiber(const struct probe *probe, uint64_t registers[SNAPSHOT_REGISTERS])
{
    (void)probe;
    stack_t stack = ((const ucontext_t *)registers[SNAPSHOT_FIRST_ARGUMENT])->uc_stack;
    if (!module_at((uintptr_t)stack.ss_sp))
        return;
    uint64_t mask = pages_block_and_lock();
    stacks_note((uintptr_t)stack.ss_sp, stack.ss_size);
    stacks_spare();
    pages_unlock_and_unblock(mask);
}

/* makecontext takes any number of arguments, so a hook could not pass them on. */
void probes_watch_fibers(const struct module *module)
{
    static const struct probe probe = {.hit = on_new_fiber};
    uintptr_t entry = module_export(module, "makecontext");
    if (entry)
        (void)code_probe(entry, &probe);
}
