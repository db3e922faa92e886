/* Turns a guard's address into the name that a programmer knows its variable by. */
#include "port/port.h"
#include "symbols.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* From the program's own C++ library, if it has one. */
ONSET_API_ __attribute__((weak)) char *__cxa_demangle(const char *symbol, char *buffer,
                                                      size_t *length, int *status);

/*
 * The demangler calls malloc, which may be part of the very deadlock that is being reported. So an
 * alarm stands by to take the reporter out of it, and the report goes on with mangled names.
 */
enum { PATIENCE_SECONDS = 2 };
static pthread_t reporter;
static sigjmp_buf escape;
static bool heap_is_stuck;

static void on_alarm(int signal)
{
    if (pthread_equal(pthread_self(), reporter))
        siglongjmp(escape, 1);
    pthread_kill(reporter, signal);
}

/* NULL on failure. The result is never freed, since free is no safer than malloc. */
static const char *demangle(const char *symbol)
{
    if (!__cxa_demangle || heap_is_stuck)
        return NULL;

    struct sigaction ours = {.sa_handler = on_alarm, .sa_flags = SA_RESTART};
    struct sigaction theirs;
    sigset_t only_alarm;
    sigemptyset(&only_alarm);
    sigaddset(&only_alarm, SIGALRM);
    reporter = pthread_self();
    unsigned their_seconds = alarm(0);

    const char *volatile name = NULL;
    if (sigsetjmp(escape, true) == 0) {
        sigaction(SIGALRM, &ours, &theirs);
        pthread_sigmask(SIG_UNBLOCK, &only_alarm, NULL);
        alarm(PATIENCE_SECONDS);
        name = __cxa_demangle(symbol, NULL, NULL, NULL);
        alarm(0);
    } else {
        heap_is_stuck = true;
    }
    sigaction(SIGALRM, &theirs, NULL);
    alarm(their_seconds);
    return name;
}

static const char *variable_name(char *symbol)
{
    static const char guard_phrase[] = "guard variable for ";

    if (strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    /* Link-time optimization makes a local symbol unique with a suffix, such as .lto_priv.0. */
    symbol[strcspn(symbol, ".@")] = '\0';
    const char *name = demangle(symbol);
    if (!name)
        return symbol;
    return strncmp(name, guard_phrase, strlen(guard_phrase)) == 0 ? name + strlen(guard_phrase)
                                                                  : name;
}

void onset_port_name_guard(struct onset_text *text, const void *guard)
{
    struct onset_place place;
    if (!onset_find_place(guard, &place)) {
        onset_text_add(text, "the guard at 0x");
        onset_text_add_number(text, (uintptr_t)guard, 16);
    } else if (place.symbol[0]) {
        onset_text_add(text, variable_name(place.symbol));
    } else {
        onset_text_add(text, "the guard at ");
        onset_text_add(text, place.module);
        onset_text_add(text, "+0x");
        onset_text_add_number(text, place.offset, 16);
    }
}
