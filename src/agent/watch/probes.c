/* Statics without thread safety call no guard function. The command names an instruction that runs
   only when one is initialized, and a probe there records each time that it is. */
#include "accesses.h"
#include "watch.h"

static void on_initialized(const struct probe *probe, uint64_t registers[SNAPSHOT_REGISTERS])
{
    record_snapshot(RECORD_BARE_GUARD, 0, probe->argument, registers);
}

void probes_add(const struct planned *guard)
{
    struct probe *probe = code_allocate(sizeof *probe, 0);
    if (probe)
        *probe = (struct probe){on_initialized, guard->routine, guard->start};
    if (!probe || !code_probe(guard->routine, probe))
        log_add(RECORD_BLIND, BLIND_BARE_GUARD, guard->start, 0);
}
