/* From reset to main on a Cortex-M under QEMU, with semihosting for arguments, output and exit. */
#include "boot.h"

#include "scenario.h"

#include <onset/board.h>

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_GET_CMDLINE = 0x15, SYS_EXIT_EXTENDED = 0x20 };

static uintptr_t ask_host(uintptr_t operation, const uintptr_t *arguments)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t streams[2];

void print(enum stream stream, const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    ask_host(SYS_WRITE, (uintptr_t[]){streams[stream], (uintptr_t)text, length});
}

void quit(int status)
{
    enum { APPLICATION_EXIT = 0x20026 };
    for (;;)
        ask_host(SYS_EXIT_EXTENDED, (uintptr_t[]){APPLICATION_EXIT, (uintptr_t)status});
}

void exit(int status)
{
    onset_stop();
    quit(status);
}

static int get_arguments(char **arguments, int most)
{
    static char line[256];
    ask_host(SYS_GET_CMDLINE, (uintptr_t[]){(uintptr_t)line, sizeof line});
    int count = 0;
    for (char *next = line; *next && count < most; next++) {
        if (next == line || !next[-1])
            arguments[count++] = next;
        if (*next == ' ')
            *next = '\0';
    }
    return count;
}

extern uint32_t data_start[], data_end[], data_image[], bss_start[], bss_end[], stack_top[];
int main(int argc, char **argv);

void reset(void)
{
    for (size_t index = 0; data_start + index < data_end; index++)
        data_start[index] = data_image[index];
    for (uint32_t *word = bss_start; word < bss_end; word++)
        *word = 0;
    enum { FOR_WRITING = 4, FOR_APPENDING = 8 };
    streams[OUTPUT] = ask_host(SYS_OPEN, (uintptr_t[]){(uintptr_t) ":tt", FOR_WRITING, 3});
    streams[ERRORS] = ask_host(SYS_OPEN, (uintptr_t[]){(uintptr_t) ":tt", FOR_APPENDING, 3});

    onset_start();
    static char *arguments[5];
    exit(main(get_arguments(arguments, 4), arguments));
}

/* The board's report ends in this instruction, with the guard's address in r0. */
__attribute__((used)) static void show_fault(const uintptr_t *frame)
{
    enum { R0 = 0, PC = 6, UDF_0 = 0xde00 };
    CHECK(*(const uint16_t *)frame[PC] == UDF_0);
    print(ERRORS, "guard ");
    print_number(ERRORS, frame[R0]);
    quit(SIGABRT);
}

__attribute__((naked)) static void on_fault(void)
{
    __asm__ volatile("mov r0, sp\n bl show_fault");
}

static void (*volatile pending)(void);

static void on_interrupt(void)
{
    pending();
}

void interrupt(void (*handler)(void))
{
    volatile uint32_t *enable = (uint32_t *)0xe000e100, *set_pending = (uint32_t *)0xe000e200;
    pending = handler;
    *enable = 1;
    *set_pending = 1;
    __asm__ volatile("dsb\n isb" ::: "memory");
}

__attribute__((weak)) void on_pend_sv(void) {}
__attribute__((weak)) void on_tick(void) {}

__attribute__((used, section(".vectors"))) static const void *const vectors[] = {
    stack_top, reset, [3] = on_fault, [14] = on_pend_sv, on_tick, on_interrupt};
