/*
 * The hooks for a Cortex-M with one thread, and interrupts. All are weak, so a program or a
 * scheduler replaces those that it must and keeps the rest.
 */
#include <onset/board.h>

#define HOOK __attribute__((weak))

HOOK unsigned onset_board_thread(void)
{
    return 0;
}

HOOK bool onset_board_may_wait(void)
{
    uint32_t exception, masked;
    __asm__ volatile("mrs %0, ipsr\n mrs %1, primask" : "=r"(exception), "=r"(masked));
    return (exception | masked) == 0;
}

/* With one thread, only an interrupt could end the wait, and the caller looks again. */
HOOK void onset_board_wait(const uint32_t *word, uint32_t expected)
{
    (void)word, (void)expected;
}

HOOK void onset_board_wake(const uint32_t *word)
{
    (void)word;
}

HOOK uint32_t onset_board_lock(void)
{
    uint32_t masked;
    __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(masked)::"memory");
    return masked;
}

HOOK void onset_board_unlock(uint32_t saved)
{
    __asm__ volatile("msr primask, %0" ::"r"(saved) : "memory");
}

/* Semihosting: a debugger or QEMU prints it. With neither attached, the breakpoint is a fault. */
__attribute__((noinline)) static void print(const char *text)
{
    enum { SYS_WRITE0 = 4 };
    register uint32_t operation __asm__("r0") = SYS_WRITE0;
    register const char *argument __asm__("r1") = text;
    __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

/* It ends in a fault, whose handler finds the guard's address in the stacked r0. */
HOOK void onset_board_fail(const char *problem, const void *guard)
{
    print("onset: ");
    print(problem);
    print("\n");
    register const void *address __asm__("r0") = guard;
    for (;;)
        __asm__ volatile("udf 0" ::"r"(address));
}

/* newlib's, if the program has it. */
__attribute__((weak)) int *__errno(void);

HOOK void onset_board_set_errno(int error)
{
    if (__errno)
        *__errno() = error;
}
