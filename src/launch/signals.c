#include "launch/signals.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
static struct sigaction inherited[G_N_ELEMENTS(handled)];
static sigset_t inherited_mask;
static pid_t target;
static uint32_t *target_bell;

static void on_signal(int signal, siginfo_t *cause, void *context)
{
    (void)context;
    int saved_errno = errno;
    /* What the terminal sends, such as Ctrl-C, goes to the program by itself. */
    if (signal != SIGCHLD && cause->si_code != SI_KERNEL && cause->si_pid != target)
        kill(target, signal);
    /* Relaxed: this thread's own wait is all that it has to end. */
    __atomic_fetch_add(target_bell, 1, __ATOMIC_RELAXED);
    errno = saved_errno;
}

void signals_hold(void)
{
    sigset_t all;
    sigemptyset(&all);
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&all, handled[i]);
    sigprocmask(SIG_BLOCK, &all, &inherited_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaction(handled[i], &ours, &inherited[i]);
}

void signals_restore(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaction(handled[i], &inherited[i], NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void signals_forward_to(pid_t program, uint32_t *bell)
{
    target = program;
    target_bell = bell;
    sigset_t mask = inherited_mask;
    sigdelset(&mask, SIGCHLD);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

void signals_exit_as(int wait_status)
{
    fflush(NULL);
    if (WIFSIGNALED(wait_status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(wait_status));
        prctl(PR_SET_DUMPABLE, 0); /* the command's core would replace the program's */
        signal(WTERMSIG(wait_status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        raise(WTERMSIG(wait_status));
    }
    _exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status));
}
