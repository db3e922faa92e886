/* A small preemptive scheduler for one Cortex-M, and Onset's hooks for it. It is also the example
   of a port: the three hooks at the end, and the call of onset_thread_exit, are all that Onset
   needs. */
#include "boot.h"
#include "scenario.h"

#include <onset/board.h>

enum { THREADS = ONSET_MAX_THREADS + 1, STACK_WORDS = 2048, TLS_BYTES = 2048 };

struct thread {
    _Alignas(256) char tls[TLS_BYTES]; /* first: see __aeabi_read_tp */
    uintptr_t *saved_stack;
    const volatile void *blocked_on;
    void *(*run)(void *);
    void *value; /* the argument, and then the result */
    bool in_use;
    volatile uint32_t ended;
    int error;
    _Alignas(8) uintptr_t stack[STACK_WORDS];
};

static struct thread threads[THREADS];
__attribute__((used)) static struct thread *volatile current = threads;

/* ---- Switching. Every thread runs on the main stack pointer, so interrupts use its stack. ---- */

__attribute__((used)) static uintptr_t *switch_thread(uintptr_t *stack)
{
    struct thread *next = current;
    next->saved_stack = stack;
    do
        next = next + 1 == threads + THREADS ? threads : next + 1;
    while (!next->in_use || next->ended || next->blocked_on);
    current = next;
    return next->saved_stack;
}

__attribute__((naked)) void on_pend_sv(void)
{
    __asm__ volatile("cpsid i\n"
                     "mov r0, r8\n mov r1, r9\n mov r2, r10\n mov r3, r11\n"
                     "push {r0-r7}\n push {r0, lr}\n"
                     "mov r0, sp\n bl switch_thread\n mov sp, r0\n"
                     "pop {r0, r1}\n mov lr, r1\n pop {r0-r7}\n"
                     "mov r8, r0\n mov r9, r1\n mov r10, r2\n mov r11, r3\n"
                     "cpsie i\n bx lr");
}

void yield_now(void)
{
    *(volatile uint32_t *)0xe000ed04 = 1U << 28; /* pends PendSV */
    __asm__ volatile("dsb\n isb" ::: "memory");
}

void on_tick(void)
{
    yield_now();
}

static void start_scheduler(void)
{
    volatile uint32_t *priorities = (uint32_t *)0xe000ed20, *tick = (uint32_t *)0xe000e010;
    threads[0].in_use = true;
    *priorities = 0xffff0000; /* PendSV and SysTick come last */
    tick[1] = 331;            /* a few hundred instructions, so that switches fall everywhere */
    tick[0] = 7;
}

/* It may change r0 alone. */
__attribute__((naked)) void *__aeabi_read_tp(void)
{
    __asm__ volatile("ldr r0, 1f\n ldr r0, [r0]\n bx lr\n .balign 4\n 1: .word current");
}

int *__errno(void)
{
    return &current->error;
}

/* ---- Blocking ---- */

static void block_while(const volatile uint32_t *word, uint32_t expected)
{
    uint32_t saved = onset_board_lock();
    if (*word == expected) {
        current->blocked_on = word;
        yield_now();
    }
    onset_board_unlock(saved);
    __asm__ volatile("isb");
}

static void unblock(const volatile void *word)
{
    uint32_t saved = onset_board_lock();
    for (struct thread *thread = threads; thread < threads + THREADS; thread++)
        if (thread->blocked_on == word)
            thread->blocked_on = NULL;
    onset_board_unlock(saved);
}

void init_semaphore(semaphore_t *semaphore)
{
    *semaphore = 0;
}

void post(semaphore_t *semaphore)
{
    count_up(semaphore);
    unblock(semaphore);
}

void await(semaphore_t *semaphore)
{
    for (bool taken = false; !taken;) {
        block_while((uint32_t *)semaphore, 0);
        uint32_t saved = onset_board_lock();
        taken = *semaphore > 0;
        *semaphore -= taken;
        onset_board_unlock(saved);
    }
}

int count_up(int *count)
{
    uint32_t saved = onset_board_lock();
    int result = ++*count;
    onset_board_unlock(saved);
    return result;
}

int count_of(const int *count)
{
    return *(const volatile int *)count;
}

/* ---- Threads ---- */

void leave_thread(void)
{
    onset_thread_exit();
    uint32_t saved = onset_board_lock();
    current->ended = true;
    unblock(&current->ended);
    onset_board_unlock(saved);
    for (;;)
        yield_now();
}

static void run_thread(void)
{
    current->value = current->run(current->value);
    leave_thread();
}

thread_t start(void *(*run)(void *), void *argument)
{
    extern char tls_size[];
    CHECK((uintptr_t)tls_size <= TLS_BYTES - 256);
    if (!threads[0].in_use)
        start_scheduler();

    uint32_t saved = onset_board_lock();
    struct thread *thread = threads;
    while (thread->in_use)
        CHECK(++thread < threads + THREADS);
    __builtin_memset(thread, 0, offsetof(struct thread, stack));
    thread->run = run;
    thread->value = argument;
    thread->in_use = true;

    /* What on_pend_sv pops, and then what the CPU does. */
    enum { RETURN = 1, PC = 16, STATUS = 17, FRAME_WORDS = 18 };
    thread->saved_stack = thread->stack + STACK_WORDS - FRAME_WORDS;
    thread->saved_stack[RETURN] = 0xfffffff9;
    thread->saved_stack[PC] = (uintptr_t)run_thread & ~1U;
    thread->saved_stack[STATUS] = 1U << 24;
    onset_board_unlock(saved);
    return thread;
}

void *join(thread_t thread)
{
    while (!thread->ended)
        block_while(&thread->ended, false);
    void *result = thread->value;
    thread->in_use = false;
    return result;
}

void detach(thread_t thread)
{
    (void)thread;
}

long own_id(void)
{
    return current - threads + 1;
}

bool is_asleep(thread_t thread, long id)
{
    (void)id;
    return *(const void *const volatile *)&thread->blocked_on;
}

/* ---- Onset's hooks. The others are those of the bare board. ---- */

unsigned onset_board_thread(void)
{
    return (unsigned)(current - threads);
}

void onset_board_wait(const uint32_t *word, uint32_t expected)
{
    block_while(word, expected);
}

void onset_board_wake(const uint32_t *word)
{
    unblock(word);
}
