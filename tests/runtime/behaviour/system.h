/* All that the scenarios need of a target. Each folder beside this file provides it for one. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __unix__

#define HAS_POSIX 1
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
typedef pthread_t thread_t;
typedef sem_t semaphore_t;

#else

#define HAS_POSIX 0
typedef struct thread *thread_t;
typedef int semaphore_t;
enum { SIGABRT = 6, SIGSEGV = 11, EDOM = 33 };

#endif

#if HAS_POSIX || defined(_WIN32)
#define HAS_SYSTEM 1
enum { CROWD = HAS_POSIX ? 1000 : 200, RACES = 1000000 };
#else
#define HAS_SYSTEM 0
enum { CROWD = 7, RACES = 16000 };
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
enum { ECANCELED = 105 };
#ifndef errno
int *_errno(void);
#define errno (*_errno())
#endif
#elif !HAS_SYSTEM
enum { ECANCELED = 140 };
int *__errno(void);
#define errno (*__errno())
#endif

#if !HAS_POSIX
int atexit(void (*handler)(void));
__attribute__((noreturn)) void exit(int status);
void *calloc(size_t count, size_t size);
#endif

enum stream { OUTPUT, ERRORS };
void print(enum stream stream, const char *text);

/* Ends the process without its exit handlers. */
__attribute__((noreturn)) void quit(int status);

thread_t start(void *(*run)(void *), void *argument);
void *join(thread_t thread);
void detach(thread_t thread);
__attribute__((noreturn)) void leave_thread(void);
void yield_now(void);

/* Not 0. */
long own_id(void);
/* Whether the scheduler has it blocked. */
bool is_asleep(thread_t thread, long id);

/* Counts that order nothing, so that they hide no race. The first returns the new value. */
#if HAS_SYSTEM
#define count_up(count) __atomic_add_fetch(count, 1, __ATOMIC_RELAXED)
#define count_of(count) __atomic_load_n(count, __ATOMIC_RELAXED)
#else
int count_up(int *count);
int count_of(const int *count);
#endif

void init_semaphore(semaphore_t *semaphore);
void post(semaphore_t *semaphore);
void await(semaphore_t *semaphore);

#ifdef __cplusplus
}
#endif

#endif
