#include "report.h"

#include "claims.h"
#include "port/port.h"
#include "ring.h"
#include "text.h"

static void add_name(struct onset_text *text, struct onset_claim claim)
{
    if (claim.label)
        onset_text_add(text, claim.label);
    else
        onset_port_name_guard(text, claim.guard);
}

static void add_claim(struct onset_text *text, struct onset_thread *thread, size_t index)
{
    add_name(text, *onset_claims_at(thread, index));
}

static size_t index_of(struct onset_thread *thread, const onset_once_t *guard)
{
    return onset_claims_find(thread, thread->frozen_depth, guard);
}

/* One thread's part of a ring: from the guard that it is awaited for, to the one that it awaits.
   The ring's threads are stuck, so their records can be read plainly. */
static void add_chain(struct onset_text *text, struct onset_thread *thread,
                      const onset_once_t *entry)
{
    size_t first = index_of(thread, entry);
    onset_text_add(text, "  thread ");
    onset_text_add_number(text, thread->number, 10);
    onset_text_add(text, " is initializing ");
    add_claim(text, thread, first);
    onset_text_end_line(text);

    for (size_t index = first + 1; index < thread->frozen_depth; index++) {
        if (!onset_claims_held(thread, index))
            continue;
        onset_text_add(text, "    which is initializing ");
        add_claim(text, thread, index);
        onset_text_end_line(text);
    }

    struct onset_thread *blocker = onset_ring_blocker(thread);
    onset_text_add(text, blocker == thread ? "    which needs " : "    which waits for ");
    add_claim(text, blocker, index_of(blocker, thread->awaited));
    onset_text_end_line(text);
}

static void describe_ring(struct onset_text *text, struct onset_thread *self)
{
    size_t length = 1;
    struct onset_thread *previous = self;
    for (struct onset_thread *next; (next = onset_ring_blocker(previous)) != self; length++)
        previous = next;

    if (length == 1) {
        onset_text_add(text, "onset: recursive initialization: an initializer needs its own "
                             "variable");
    } else {
        onset_text_add(text, "onset: deadlock: ");
        onset_text_add_number(text, length, 10);
        onset_text_add(text, " threads wait for each other's initializers");
    }
    onset_text_end_line(text);

    for (struct onset_thread *thread = self; length-- > 0; thread = onset_ring_blocker(thread)) {
        add_chain(text, thread, previous->awaited);
        previous = thread;
    }
}

void onset_report_ring(struct onset_thread *self, void (*terminate)(void))
{
    struct onset_process *process = onset_port_process();
    struct onset_thread *reporter = NULL;
    /* Relaxed: this only elects one thread. */
    if (!__atomic_compare_exchange_n(&process->reporter, &reporter, self, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED)) {
        /* A terminate handler that runs into the ring again must not hang in it. */
        if (reporter == self && process->reported)
            onset_port_abort();
        return;
    }
    struct onset_text text = {0};
    onset_port_begin_report();
    describe_ring(&text, self);
    process->reported = true;
    if (terminate)
        terminate();
    onset_port_abort();
}

void onset_report_forget(void)
{
    struct onset_process *process = onset_port_process();
    /* Relaxed: the child has one thread. */
    __atomic_store_n(&process->reporter, NULL, __ATOMIC_RELAXED);
    process->reported = false;
}

static void begin_line(struct onset_text *text)
{
    onset_port_begin_report();
    onset_text_add(text, "onset: ");
}

static _Noreturn void end_line_and_abort(struct onset_text *text)
{
    onset_text_end_line(text);
    onset_port_abort();
}

void onset_report_corrupt(struct onset_claim claim, uint32_t word)
{
    struct onset_text text = {0};
    begin_line(&text);
    add_name(&text, claim);
    onset_text_add(&text, " was not zeroed, or has been overwritten: its state is 0x");
    onset_text_add_number(&text, word, 16);
    end_line_and_abort(&text);
}

void onset_report_failed_start(const char *label, int error, const char *meaning)
{
    struct onset_text text = {0};
    begin_line(&text);
    onset_text_add(&text, "cannot initialize ");
    onset_text_add(&text, label);
    onset_text_add(&text, ": ");
    onset_text_add(&text, meaning);
    onset_text_add(&text, error < 0 ? " (error -" : " (error ");
    onset_text_add_number(&text, error < 0 ? 0U - (unsigned)error : (unsigned)error, 10);
    onset_text_add(&text, ")");
    end_line_and_abort(&text);
}

void onset_report_fatal(const char *message)
{
    struct onset_text text = {0};
    begin_line(&text);
    onset_text_add(&text, message);
    end_line_and_abort(&text);
}
