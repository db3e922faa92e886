/*
 * The recording: one block of shared memory, written by the agent in every watched process and
 * read by the command. It outlives a crash, and is never stored.
 *
 * Records are appended in one order for all threads and processes. A writer reserves its bytes,
 * marks the record PENDING with its size, fills it, and then stores its kind.
 */
#ifndef ONSET_AGENT_RECORDING_H
#define ONSET_AGENT_RECORDING_H

#include <stdbool.h>
#include <stdint.h>

/* The command adds these to a program's environment, and the agent takes them out again. */
#define ENVIRONMENT_RECORDING "ONSET_RECORDING="
#define ENVIRONMENT_FRESH "ONSET_FRESH=" /* 1 until an agent has started with these */
#define ENVIRONMENT_AUDIT "LD_AUDIT="
#define ENVIRONMENT_TUNABLES "GLIBC_TUNABLES=onset=1:"
#define AGENT_FILE_NAME "onset-agent.so"

/* Past this many, first uses are counted and no longer recorded. */
enum { MAX_FIRST_USES = 200000 };

enum record_kind {
    RECORD_NONE,
    RECORD_PENDING,

    /* An image is one process between one exec or fork and the next exec. */
    RECORD_IMAGE,       /* a: process id; b: its parent's; data: the arguments, each ending in 0 */
    RECORD_FORK,        /* a: process id; b: where the parent's last record before it begins */
    RECORD_EXEC,        /* a request. a: process id; data: the path, LD_PRELOAD, LD_LIBRARY_PATH */
    RECORD_EXEC_FAILED, /* a: process id */
    RECORD_MAIN,
    RECORD_EXIT, /* exit was called */
    RECORD_END,  /* a: the status given to _exit */

    RECORD_LOADING, /* a dlopen has begun */
    RECORD_MODULE,  /* detail: enum module_flag; a: load bias; b: its end; data: the path */
    RECORD_UNLOAD,  /* a: load bias */

    RECORD_REGISTER, /* detail: enum routine_kind; a: function; b: argument */
    RECORD_BEGIN,    /* detail: enum routine_kind; a: function; b: where its REGISTER begins */
    RECORD_FINISH,   /* a: of an initializer, page faults since its BEGIN */

    RECORD_ACQUIRE,  /* a: guard; b: the caller's or the label's address; data: the label */
    RECORD_ACQUIRED, /* detail: 1 if the thread must initialize; a: guard; b: page faults so far */
    RECORD_RELEASE,  /* detail: 1 if it failed; a: guard; b: page faults so far */

    /* For `check` alone. */
    RECORD_AGENT,      /* a, b: where the agent's own code begins and ends */
    RECORD_PLAN,       /* a request. detail: enum plan_phase; a: a module's bias, or ALL_MODULES */
    RECORD_ACCESS,     /* detail: enum access_flag; a: address; b: instruction; data: a snapshot */
    RECORD_BLIND,      /* detail: enum blind_reason; a: an address that went unwatched, or 0 */
    RECORD_STACK,      /* a: a guard that is not fresh, and is wanted; data: a snapshot */
    RECORD_BARE_GUARD, /* a: the flag of an unguarded static, being set; data: a snapshot */
    RECORD_TLS_DEAD,   /* a request. a: where the REGISTER of a thread-local's destructor begins;
                          data: struct tls_place */

    RECORD_ANSWER, /* by the command */
};

enum routine_kind {
    ROUTINE_INITIALIZER,
    ROUTINE_FINALIZER,
    ROUTINE_EXIT_HANDLER,
    ROUTINE_THREAD_EXIT_HANDLER,
};

enum module_flag {
    MODULE_EXECUTABLE = 1,
    MODULE_STATIC = 2,
    MODULE_LOADER = 4,
    MODULE_HIDDEN_GUARDS = 8,    /* it may call guards of its own, which could not be hooked */
    MODULE_HIDDEN_HANDLERS = 16, /* it holds a C library that could not be hooked */
    MODULE_HIDDEN_EXECS = 32,    /* it may start programs in a way that could not be hooked */
};

struct record {
    uint8_t kind, detail;
    uint32_t size; /* of the data that follows, which is padded to eight bytes */
    uint32_t image, thread;
    uint64_t ticks;
    uint64_t a, b;
};

/* A request's `b` is 0 until the command answers. It then holds the ANSWER's place, or this. */
enum { NO_ANSWER = 1 };

struct recording {
    uint64_t capacity;
    uint64_t used; /* from the start of this header; may run past the capacity */
    uint64_t dropped;
    uint64_t first_uses;
    uint32_t images;
    uint32_t bell;   /* a futex, rung for each request */
    uint32_t closed; /* the command no longer listens */
    int32_t command_pid;
    bool counts_faults, checks;
};

static inline uint64_t record_length(uint64_t data_size)
{
    return sizeof(struct record) + (data_size + 7) / 8 * 8;
}

static inline void *record_data(const struct record *record)
{
    return (void *)(record + 1);
}

static inline void record_drop(struct recording *recording)
{
    /* Relaxed: it is only a count. */
    __atomic_fetch_add(&recording->dropped, 1, __ATOMIC_RELAXED);
}

/* Returns the record's place, or 0 if the recording is full. */
static inline uint64_t record_reserve(struct recording *recording, uint32_t data_size)
{
    uint64_t length = record_length(data_size);
    /* Relaxed: the bytes are the caller's alone until record_commit. */
    uint64_t place = __atomic_fetch_add(&recording->used, length, __ATOMIC_RELAXED);
    return place + length <= recording->capacity ? place : 0;
}

static inline struct record *record_open(void *reserved, uint32_t data_size)
{
    struct record *record = reserved;
    /* A fault on reading maps many of the pages that the command has readied; on writing, one. */
    (void)*(const volatile uint8_t *)&record->kind;
    record->size = data_size;
    /* Release: pairs with the reader's acquire, and lets it skip one that is never finished. */
    __atomic_store_n(&record->kind, RECORD_PENDING, __ATOMIC_RELEASE);
    return record;
}

static inline void record_commit(struct record *record, enum record_kind kind)
{
    /* Release: pairs with the reader's acquire. */
    __atomic_store_n(&record->kind, (uint8_t)kind, __ATOMIC_RELEASE);
}

/* The clock of all records. The command converts it to nanoseconds. */
static inline uint64_t record_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* ---- What `check` asks the agent to watch, and what it gets back ---- */

enum plan_phase { PLAN_START, PLAN_TEARDOWN };
#define ALL_MODULES UINT64_MAX

enum planned_flag {
    PLANNED_MERGED = 1,       /* its initializer serves many source files */
    PLANNED_FIRST_ACCESS = 2, /* only the first access matters */
    PLANNED_BARE_GUARD = 4,   /* not to be watched: `routine` is an instruction to probe */
};

/* The answer to a PLAN is an array of these, by address and with the bare guards last. At teardown
 * a variable is watched from the end of the handler that destroys it. */
struct planned {
    uint64_t start, size;
    uint64_t routine; /* its initializer, or 0 */
    uint64_t flags;
};

/* A REGISTER's data. */
struct registered {
    uint64_t module;   /* an address in the one that registered it, or 0 */
    uint64_t destroys; /* set by the command: the variable that is gone once it has run */
};

static inline struct registered *record_registered(const struct record *registration)
{
    return record_data(registration);
}

/* That of a ROUTINE_THREAD_EXIT_HANDLER. */
struct registered_for_thread {
    struct registered common;
    uint64_t offset; /* of the argument, in the nearest block of thread-locals below it */
};

struct tls_place {
    uint64_t offset; /* of the destructor's argument, in its module's block */
    uint64_t thread_pointer;
};

/* A thread that sleeps on a watched page passes this as the futex's second address. */
struct futex_sleep {
    uint64_t word, alias; /* the word is at one of these */
    uint32_t expected;
};

enum access_flag {
    ACCESS_WRITE = 1,
    ACCESS_KERNEL = 2,  /* by a system call */
    ACCESS_FATAL = 4,   /* to memory that is not there */
    ACCESS_UNKNOWN = 8, /* a debug register saw it, and cannot tell a read from a write */
};

enum blind_reason {
    BLIND_BUSY_PAGE,      /* one page was used too often to follow, for one epoch */
    BLIND_BUSY_PROGRAM,   /* all pages were, for the rest of the session */
    BLIND_STUCK_THREAD,   /* a thread could not be enlisted, so nothing was watched */
    BLIND_KERNEL_REFUSED, /* a page could not be protected */
    BLIND_SHARED_MEMORY,  /* the page is a stack, or the program has taken charge of it */
    BLIND_BARE_GUARD,     /* an unguarded static could not be probed */
    BLIND_MANY_THREADS,   /* some threads' destroyed thread-locals were not watched */
    BLIND_REASONS,
};

/* The registers, in DWARF's order, and then the stack from the stack pointer up. */
enum { SNAPSHOT_FIRST_ARGUMENT = 5, SNAPSHOT_SP = 7, SNAPSHOT_PC = 16, SNAPSHOT_REGISTERS = 17 };
enum { SNAPSHOT_REGISTER_BYTES = SNAPSHOT_REGISTERS * sizeof(uint64_t) };

#endif
