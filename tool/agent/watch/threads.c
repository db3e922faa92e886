#include "threads.h"

#include "displace.h"
#include "lock.h"
#include "signals.h"
#include "stacks.h"

#include <errno.h>
#include <linux/prctl.h>
#include <sys/mman.h>
#include <time.h>

enum { MAX_THREADS = 1 << 15, POKE_MARK = 0x6f6e7365, NAP_NS = 20000, PATIENCE_NAPS = 20000 };

static struct thread *table;
static unsigned roll_call; /* counts the times that all threads have been enlisted */

/* Sequentially consistent, as is each thread's `enlisted`: a new thread sets that and then reads
   this, while the end of a session clears this and then reads that. */
static bool session_wants_threads;

/* ---- The table ---- */

static struct thread *find(int id, bool add)
{
    for (size_t step = 0; table && step < MAX_THREADS; step++) {
        struct thread *thread = &table[((size_t)id + step) % MAX_THREADS];
        int found = 0;
        /* Relaxed: an entry starts out zeroed, and is never given up during a session. */
        if (add)
            __atomic_compare_exchange_n(&thread->id, &found, id, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED);
        found = __atomic_load_n(&thread->id, __ATOMIC_RELAXED);
        if (found == id || found == 0)
            return found ? thread : NULL;
    }
    return NULL;
}

struct thread *threads_self(void)
{
    return find((int)SYSTEM_CALL(gettid), false);
}

bool threads_is_enlisted(const struct thread *thread)
{
    return __atomic_load_n(&thread->enlisted, __ATOMIC_SEQ_CST);
}

/* ---- What a thread does for itself ---- */

static bool is_wanted(void)
{
    return __atomic_load_n(&session_wants_threads, __ATOMIC_SEQ_CST);
}

uint64_t threads_leave(uint64_t mask)
{
    struct thread *self = threads_self();
    mask = signals_reveal(mask);
    SYSTEM_CALL(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
    if (self)
        __atomic_store_n(&self->enlisted, false, __ATOMIC_SEQ_CST);
    return mask;
}

uint64_t threads_follow(uint64_t mask)
{
    struct thread *self = find((int)SYSTEM_CALL(gettid), true);
    if (!self || !is_wanted() ||
        SYSTEM_CALL(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, __ehdr_start,
                    __etext - __ehdr_start) != 0)
        return threads_leave(mask);
    __atomic_store_n(&self->enlisted, true, __ATOMIC_SEQ_CST);
    return is_wanted() ? signals_conceal(signals_reveal(mask)) : threads_leave(mask);
}

/* The program must not see the poke as an interruption. */
static void repeat_interrupted_call(const struct thread *self, ucontext_t *context)
{
    uintptr_t pc = CONTEXT_PC(context);
    bool interrupted = CONTEXT_RESULT(context) == (uintptr_t)-EINTR;
    if ((pc >= (uintptr_t)gate_call && pc <= (uintptr_t)gate_instruction) ||
        (interrupted && pc == (uintptr_t)gate_instruction + SYSTEM_CALL_SIZE)) {
        CONTEXT_PC(context) = (uintptr_t)gate_abandon;
    } else if (interrupted && !is_agent_code(pc)) {
        long number = pc == self->asleep.returns_to ? self->asleep.number : system_call_before(pc);
        if (number >= 0) {
            CONTEXT_PC(context) -= SYSTEM_CALL_SIZE;
            CONTEXT_RESULT(context) = (uintptr_t)number;
        }
    }
}

bool threads_on_poke(const siginfo_t *cause, ucontext_t *context)
{
    if (cause->si_code != SI_QUEUE || cause->si_value.sival_int != POKE_MARK)
        return false;
    struct thread *self = threads_self();
    if (!self)
        return true;
    pages_lock();
    displace_leave_stub(context);
    stacks_note_own();
    pages_unlock();

    repeat_interrupted_call(self, context);
    CONTEXT_MASK(context) = threads_follow(CONTEXT_MASK(context));
    /* Release: pairs with the acquire in has_answered. */
    __atomic_store_n(&self->poked, false, __ATOMIC_RELEASE);
    return true;
}

/* ---- Poking the others ---- */

static void poke(struct thread *thread)
{
    thread->asleep = task_call_of(thread->id);
    siginfo_t cause = {.si_signo = SIGPOKE, .si_code = SI_QUEUE};
    cause.si_value.sival_int = POKE_MARK;
    /* Relaxed: the signal carries it. */
    __atomic_store_n(&thread->poked, true, __ATOMIC_RELAXED);
    SYSTEM_CALL(rt_tgsigqueueinfo, SYSTEM_CALL(getpid), thread->id, SIGPOKE, &cause);
}

static bool has_answered(const struct thread *thread)
{
    /* Acquire: pairs with the release in threads_on_poke. */
    return !__atomic_load_n(&thread->poked, __ATOMIC_ACQUIRE);
}

/* Returns whether the thread has yet to follow the session. */
static bool remind(int id)
{
    struct thread *thread = find(id, true);
    if (thread && has_answered(thread) && threads_is_enlisted(thread) == is_wanted() &&
        (!is_wanted() || thread->roll_call == roll_call))
        return false;
    if (task_has_ended(id))
        return false;
    if (thread && has_answered(thread)) {
        thread->roll_call = roll_call;
        poke(thread);
    }
    return true;
}

static bool bring_all_in_line(bool wanted, uint64_t *mask)
{
    /* Once a thread has failed to answer, it is likely to again. */
    static unsigned patience = PATIENCE_NAPS;

    __atomic_store_n(&session_wants_threads, wanted, __ATOMIC_SEQ_CST);
    *mask = threads_follow(*mask);
    struct thread *self = threads_self();
    if (wanted && !(self && threads_is_enlisted(self)))
        return false;
    if (wanted)
        self->roll_call = ++roll_call;
    for (unsigned naps = 0; naps < patience; naps++) {
        long behind = tasks_count(remind);
        if (behind <= 0)
            return behind == 0;
        SYSTEM_CALL(nanosleep, &(struct timespec){.tv_nsec = NAP_NS});
    }
    patience = PATIENCE_NAPS / 100;
    return false;
}

bool threads_enlist_all(uint64_t *mask)
{
    table = table ? table : map_memory(MAX_THREADS * sizeof *table);
    return bring_all_in_line(true, mask);
}

bool threads_dismiss_all(uint64_t *mask)
{
    bool all = bring_all_in_line(false, mask);
    if (all)
        SYSTEM_CALL(madvise, table, MAX_THREADS * sizeof *table, MADV_DONTNEED);
    return all;
}
