/* Invariant: each fault on a watched page ends with its thread able to make progress, by a stub, a
   step with the page pinned, or the page opening. So the program is slowed and never stuck. */
#include "faults.h"

#include "accesses.h"
#include "displace.h"
#include "lock.h"
#include "log.h"
#include "signals.h"
#include "threads.h"

#include <sys/mman.h>

/* A fault takes a microsecond or two, so these bound the delay. What they hide is reported. */
enum { FAULTS_PER_PAGE_AND_EPOCH = 30000, FAULTS_PER_SESSION = 4000000 };

static uint32_t session_faults;

void faults_begin_session(void)
{
    session_faults = 0;
}

/* Runs the one instruction with the page open. Other threads go unseen there meanwhile. */
static void step(ucontext_t *context, uintptr_t address)
{
    struct thread *self = threads_self();
    if (!self || self->step_pin_count == COUNT_OF(self->step_pins)) {
        pages_forget(address, address + 1);
        log_add(RECORD_BLIND, BLIND_KERNEL_REFUSED, address, 0);
        return;
    }
    if (self->step_pin_count == 0) {
        self->mask_before_step = CONTEXT_MASK(context);
        CONTEXT_MASK(context) = ~(uint64_t)SYNCHRONOUS_SIGNALS;
    }
    self->step_pins[self->step_pin_count++] = pages_pin(address, address + 1);
    context_set_stepping(context, true);
}

/* The caller holds pages_lock. */
static bool end_step(ucontext_t *context)
{
    struct thread *self = threads_self();
    if (!self || self->step_pin_count == 0)
        return false;
    while (self->step_pin_count > 0)
        pages_unpin(self->step_pins[--self->step_pin_count]);
    CONTEXT_MASK(context) = self->mask_before_step;
    context_set_stepping(context, false);
    return true;
}

bool faults_on_trap(ucontext_t *context)
{
    pages_lock();
    bool ours = end_step(context);
    pages_unlock();
    return ours;
}

static bool carry_out_block(ucontext_t *context)
{
    struct block block;
    if (!block_of(context, &block))
        return false;
    accesses_note(context, block.from, block.from ? block.from + block.size : 0, 0);
    accesses_note(context, block.to, block.to + block.size, ACCESS_WRITE);
    struct pin source = pages_pin(block.from, block.from + 1);
    struct pin target = pages_pin(block.to, block.to + 1);
    bool done = block_carry_out(context, block);
    pages_unpin(target);
    pages_unpin(source);
    return done;
}

/* Returns whether that has opened the page. */
static bool count_fault(struct zone *zone, struct region *region)
{
    if (region->fault_epoch != accesses_epoch())
        region->faults = 0;
    region->fault_epoch = accesses_epoch();
    if (++session_faults == FAULTS_PER_SESSION) {
        log_add(RECORD_BLIND, BLIND_BUSY_PROGRAM, 0, 0);
        return pages_forget(0, UINTPTR_MAX);
    }
    if (++region->faults < FAULTS_PER_PAGE_AND_EPOCH)
        return false;
    log_add(RECORD_BLIND, BLIND_BUSY_PAGE, region->start, 0);
    pages_allow(zone, region, PROT_READ | PROT_WRITE);
    return true;
}

static bool is_alias(uintptr_t address)
{
    for (const struct zone *zone = zones; zone; zone = zone->older)
        if (address - (uintptr_t)zone->to_alias - zone->start + PAGE <
            zone->end - zone->start + 2 * (size_t)PAGE)
            return true;
    return false;
}

/* The page may have opened since the fault. If the same fault comes again, it is a real one. */
static bool is_worth_retrying(const ucontext_t *context, uintptr_t address)
{
    struct thread *self = threads_self();
    if (!self)
        return false;
    uint64_t fault = address ^ CONTEXT_PC(context) << 16 ^ pages_changes();
    bool is_new = self->last_retried_fault != fault;
    self->last_retried_fault = is_new ? fault : 0;
    return is_new;
}

static bool handle(ucontext_t *context, uintptr_t address)
{
    /* The access reached past the alias, or the page has moved back. */
    bool in_stub = displace_leave_stub(context);
    if (in_stub || is_alias(address)) {
        struct thread *self = threads_self();
        if (self && in_stub)
            self->must_step_at = CONTEXT_PC(context);
        if (!in_stub)
            displace_restore(true);
        return in_stub || is_worth_retrying(context, address);
    }

    struct zone *zone;
    struct region *region = pages_region_at(address, &zone);
    int needed = context_was_writing(context) ? PROT_READ | PROT_WRITE : PROT_READ;
    if (!region || (region->protection & needed) == needed || CONTEXT_PC(context) == address)
        return is_worth_retrying(context, address);

    bool matters =
        accesses_note(context, address, address + 1, needed & PROT_WRITE ? ACCESS_WRITE : 0);
    if (region->interior)
        pages_allow(zone, region, needed);
    if (region->protection != PROT_NONE || count_fault(zone, region))
        return true;

    struct thread *self = threads_self();
    bool must_step =
        self && (self->step_pin_count > 0 || self->must_step_at == CONTEXT_PC(context));
    if (must_step)
        self->must_step_at = 0;
    if (must_step || !(displace(context, zone, address, matters) || carry_out_block(context)))
        step(context, address);
    return true;
}

bool faults_on_fault(const siginfo_t *cause, ucontext_t *context)
{
    pages_lock();
    bool ours = cause->si_code == SEGV_ACCERR && handle(context, (uintptr_t)cause->si_addr);
    if (!ours) {
        displace_leave_stub(context);
        end_step(context);
    }
    pages_unlock();

    if (!ours && cause->si_code > 0 && cause->si_code != SI_KERNEL && signals_is_default(SIGSEGV)) {
        uint64_t registers[SNAPSHOT_REGISTERS];
        context_registers(context, registers);
        record_snapshot(RECORD_ACCESS,
                        ACCESS_FATAL | (context_was_writing(context) ? ACCESS_WRITE : 0),
                        (uintptr_t)cause->si_addr, registers);
    }
    return ours;
}
