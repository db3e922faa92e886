/* Where variables live, and when they start. */
#include "scenario.h"

struct wide {
    _Alignas(8192) char bytes[9000];
};

static int fill(struct wide *wide)
{
    wide->bytes[0] = wide->bytes[8999] = 7;
    return 0;
}

struct line {
    _Alignas(256) int value;
};

static int set_line(struct line *line)
{
    line->value = 7;
    return 0;
}

ONSET_LAZY(struct wide, lazy_wide, fill, NULL);
#if HAS_SYSTEM
ONSET_CONST(struct wide, const_wide, fill);
#endif
ONSET_GLOBAL(struct line, global_line, set_line, NULL);
ONSET_THREAD_LOCAL(struct line, own_line, set_line, NULL);

static bool is_aligned(const void *object, uintptr_t alignment)
{
    const void *volatile unknown = object;
    return (uintptr_t)unknown % alignment == 0;
}

static void *check_alignment(void *unused)
{
    ONSET_STATIC(struct line, local_line, {7});
    CHECK(is_aligned(&local_line, 256) && local_line.value == 7);
    CHECK(is_aligned(global_line(), 256) && global_line()->value == 7);
    CHECK(is_aligned(own_line(), 256) && own_line()->value == 7);
    /* Not every loader aligns a program past a page. */
    CHECK(is_aligned(lazy_wide(), 4096) && lazy_wide()->bytes[8999] == 7);
#if HAS_SYSTEM
    CHECK(is_aligned(const_wide(), 4096) && const_wide()->bytes[8999] == 7);
#endif
    return unused;
}

SCENARIO(over_aligned_types, 0)
{
    check_alignment(NULL);
    join(start(check_alignment, NULL));
}

SCENARIO(global_is_ready_before_main, 0)
{
    CHECK(ONSET_STATE(global_line) == ONSET_READY);
    CHECK(ONSET_STATE(lazy_wide) == ONSET_FRESH);
}

#if HAS_SYSTEM
SCENARIO_DIES(write_to_const_faults, 0, SIGSEGV, "^writing$")
{
#if HAS_POSIX
    signal(SIGSEGV, SIG_DFL);
#endif
    ONSET_RESET(const_wide);
    CHECK(const_wide()->bytes[0] == 7);
    ONSET_RESET(const_wide);
    volatile char *last = (volatile char *)&const_wide()->bytes[8999];
    print(ERRORS, "writing");
    *last = 0;
}
#endif
