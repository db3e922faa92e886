#include "heap.h"

#include "accesses.h"
#include "translate/observer.h"
#include "views.h"
#include "watch.h"

enum effect { FREES, RETURNS_BLOCK, STORES_BLOCK, ONLY_LOOKS };

static struct allocator_function {
    const char *name;
    enum effect effect;
    uintptr_t address;
} functions[] = {
    {"free", FREES, 0},
    {"malloc", RETURNS_BLOCK, 0},
    {"calloc", RETURNS_BLOCK, 0},
    {"realloc", RETURNS_BLOCK, 0},
    {"memalign", RETURNS_BLOCK, 0},
    {"aligned_alloc", RETURNS_BLOCK, 0},
    {"valloc", RETURNS_BLOCK, 0},
    {"pvalloc", RETURNS_BLOCK, 0},
    {"posix_memalign", STORES_BLOCK, 0},
    {"malloc_trim", ONLY_LOOKS, 0},
    {"malloc_info", ONLY_LOOKS, 0},
};

/* The allocator is one object file, whose private functions lie ahead of its public ones. They also
 * run when a thread ends, and a thread may be in one when it is first translated. */
enum { PRIVATE_CODE = 40 * 1024, LAST_FUNCTION = 4096 };
static uintptr_t code_start, code_end;

/* Counts the beginnings and the ends, so it is odd in between. Relaxed: it changes under the lock,
 * before any block is marked or after a thread has been lost. */
static uint32_t period;

/* An owner is trusted only in the period that made it. */
struct owner {
    struct watched watched;
    uint32_t period;
};

const char *heap_function_name(size_t index)
{
    return index < COUNT_OF(functions) ? functions[index].name : NULL;
}

void heap_function_found(const char *name, uintptr_t address)
{
    for (size_t index = 0; address && index < COUNT_OF(functions); index++) {
        if (functions[index].address || !is_equal(name, functions[index].name))
            continue;
        functions[index].address = address;
        if (!code_end || address - PRIVATE_CODE < code_start)
            code_start = address - PRIVATE_CODE;
        code_end = address + LAST_FUNCTION > code_end ? address + LAST_FUNCTION : code_end;
    }
}

void heap_forget_functions(void)
{
    code_start = code_end = 0;
}

static uint32_t current_period(void)
{
    return __atomic_load_n(&period, __ATOMIC_RELAXED);
}

void heap_begin(void)
{
    if (code_end)
        __atomic_fetch_or(&period, 1, __ATOMIC_RELAXED);
}

void heap_end(void)
{
    uint32_t current = current_period();
    if (current % 2)
        __atomic_compare_exchange_n(&period, &current, current + 1, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

static const struct allocator_function *function_at(uintptr_t pc)
{
    for (size_t index = 0; pc >= code_start && pc < code_end && index < COUNT_OF(functions);
         index++)
        if (functions[index].address == pc)
            return &functions[index];
    return NULL;
}

bool heap_intercepts(uintptr_t pc)
{
    return variables_are_planned(PLAN_TEARDOWN) && function_at(pc);
}

/* glibc keeps a block's size in the word before it, with three flags. The size takes in the next
 * block's word, which only the allocator reads, unless the block is a mapping of its own. */
static size_t size_of_block(uintptr_t block)
{
    enum { FLAGS = 7, IS_MAPPING = 2, HEADER = 2 * sizeof(size_t) };
    size_t word = block && block % HEADER == 0 ? cpu_peek(block - sizeof word) : 0;
    size_t size = word & ~(size_t)FLAGS;
    return size / 2 < HEADER ? 0 : word & IS_MAPPING ? size - HEADER : size;
}

static void mark(struct thread *self, uintptr_t block, size_t size, struct watched *owner)
{
    uintptr_t first = block, until;
    if (!owner && !shadow_next(&first, block + size, &until))
        return;
    threads_lock(self);
    bool is_complete = shadow_set(block, block + size, owner ? &owner->target : NULL);
    threads_unlock();
    if (!is_complete)
        observer_loses(BLIND_NO_MEMORY, 0);
}

/* NULL unless the thread is in the destructor of a watched variable. */
static struct watched *owner_for(struct watcher *watcher)
{
    const struct record *registration = watcher->routine ? watcher->routine->registration : NULL;
    bool is_thread_local = registration && registration->detail == ROUTINE_THREAD_EXIT_HANDLER;
    if (!registration || !(is_thread_local || record_registered(registration)->destroys))
        return NULL;
    struct owner *owner = watcher->heap_owner ? NULL : allocate(sizeof *owner);
    if (owner) {
        owner->watched.start = is_thread_local ? views_place_of(registration)
                                               : record_registered(registration)->destroys;
        owner->watched.accesses = ACCESS_HEAP | (is_thread_local ? ACCESS_THREAD_LOCAL : 0);
        owner->watched.is_active = true;
        owner->period = current_period();
        watcher->heap_owner = &owner->watched;
    }
    return watcher->heap_owner;
}

void heap_function_entered(struct thread *self)
{
    struct watcher *watcher = watcher_of(self);
    const struct registers *registers = &self->cpu.registers;
    const struct allocator_function *function = function_at(registers->pc);
    /* One of them may call another. A handler may also have jumped out of one. */
    if (current_period() % 2 == 0 ||
        (watcher->allocator && watcher->allocator->effect != ONLY_LOOKS &&
         cpu_stack_pointer(registers) <= watcher->allocator_stack))
        return;
    watcher->allocator = NULL;
    watcher->may_be_allocating = false;
    uintptr_t argument = cpu_first_argument(registers);
    uintptr_t caller = cpu_return_address(registers);
    /* A thread that ends frees the blocks in its cache, which the program was never given. */
    if (function->effect == FREES && argument && (caller < code_start || caller >= code_end)) {
        accesses_note(self, argument, 1, STAMP_WRITE, 0);
        struct watched *owner = owner_for(watcher);
        /* This cannot wait for the return, when another thread may have been given the block. */
        if (owner)
            mark(self, argument, size_of_block(argument), owner);
    }
    watcher->allocator = function;
    watcher->allocator_argument = argument;
    watcher->allocator_return = caller;
    watcher->allocator_stack = cpu_stack_pointer(registers);
    self->cpu.vigilance |= VIGILANT_FOR_OBSERVER;
}

void heap_branched(struct thread *self)
{
    struct watcher *watcher = watcher_of(self);
    const struct registers *registers = &self->cpu.registers;
    if (watcher->allocator && registers->pc != watcher->allocator_return)
        return;
    enum effect effect = watcher->allocator ? watcher->allocator->effect : ONLY_LOOKS;
    watcher->allocator = NULL;
    self->cpu.vigilance &= ~(uint32_t)VIGILANT_FOR_OBSERVER;
    uintptr_t block = effect == RETURNS_BLOCK ? cpu_result(registers)
                      : effect == STORES_BLOCK && (int)cpu_result(registers) == 0
                          ? *(const uintptr_t *)watcher->allocator_argument
                          : 0;
    if (block)
        mark(self, block, size_of_block(block), NULL);
}

void heap_mapped(struct thread *self, uintptr_t start, size_t size)
{
    if (variables_are_planned(PLAN_TEARDOWN))
        mark(self, start, size, NULL);
}

bool heap_access_counts(struct thread *self, struct watched *owner)
{
    struct watcher *watcher = watcher_of(self);
    if (watcher->allocator || owner == watcher->heap_owner)
        return false;
    uintptr_t pc = cpu_locate(&self->cpu);
    bool in_allocator = pc >= code_start && pc < code_end && !function_at(pc);
    /* An allocation that began before the thread was translated will end unseen. */
    if (((struct owner *)owner)->period != current_period() ||
        (in_allocator && watcher->may_be_allocating))
        watched_set_active(owner, false);
    return owner->is_active && !in_allocator;
}
