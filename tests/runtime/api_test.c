/* The C API on one thread: errors, states and resets. */
#include <onset/onset.h>

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static int return_next(void *results)
{
    return *(*(const int **)results)++;
}

static void test_once_returns_each_failure(void **state)
{
    (void)state;
    onset_once_t once = {0};
    const int *results = (const int[]){EAGAIN, -1, 0, EIO};
    assert_int_equal(onset_once(&once, return_next, &results), EAGAIN);
    assert_int_equal(onset_once(&once, return_next, &results), -1);
    assert_int_equal(onset_once(&once, return_next, &results), 0);
    assert_int_equal(onset_once(&once, return_next, &results), 0);
    assert_int_equal(*results, EIO);
}

static jmp_buf way_out;

static int jump_out(void *unused)
{
    (void)unused;
    longjmp(way_out, 1);
}

static void test_reset_recovers_from_a_longjmp(void **state)
{
    (void)state;
    static onset_once_t once;
    if (setjmp(way_out) == 0)
        (void)onset_once(&once, jump_out, NULL);
    assert_int_equal(onset_once_state(&once), ONSET_RUNNING);
    onset_once_reset(&once);
    assert_true(onset_once_begin(&once));
    onset_once_done(&once);
}

static int static_or_early_return(int value)
{
    ONSET_STATIC(int, kept, ({
                     if (value < 0)
                         return value;
                     value;
                 }));
    return kept;
}

static void test_static_retries_after_a_return(void **state)
{
    (void)state;
    assert_int_equal(static_or_early_return(-1), -1);
    assert_int_equal(static_or_early_return(5), 5);
    assert_int_equal(static_or_early_return(6), 5);
}

static unsigned next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(*seed >> 33);
}

/* Claims end in any order, and nest far past the inline ones. */
static void test_onces_follow_a_model(void **state)
{
    (void)state;
    enum { ONCES = 100 };
    static onset_once_t onces[ONCES];
    enum onset_state model[ONCES] = {ONSET_FRESH};
    uint64_t seed = 1;
    for (int step = 0; step < 200000; step++) {
        unsigned index = next_random(&seed) % ONCES;
        unsigned action = next_random(&seed) % 8;
        if (action == 0) {
            onset_once_reset(&onces[index]);
            model[index] = ONSET_FRESH;
        } else if (action == 1) {
            onset_once_abort(&onces[index]);
            model[index] = model[index] == ONSET_READY ? ONSET_READY : ONSET_FRESH;
        } else if (model[index] != ONSET_RUNNING) {
            assert_int_equal(onset_once_begin(&onces[index]), model[index] == ONSET_FRESH);
            model[index] = model[index] == ONSET_READY ? ONSET_READY : ONSET_RUNNING;
        } else if (action == 2) {
            onset_once_done(&onces[index]);
            model[index] = ONSET_READY;
        }
        assert_int_equal(onset_once_state(&onces[index]), model[index]);
    }
    for (int index = 0; index < ONCES; index++)
        onset_once_reset(&onces[index]);
}

struct block {
    char bytes[5000];
};

static int next_error;
static int finis;
static enum onset_state (*state_of_subject)(void);

static int init_block(struct block *block)
{
    static const struct block zeroes;
    assert_memory_equal(block, &zeroes, sizeof zeroes);
    if (state_of_subject)
        assert_int_equal(state_of_subject(), ONSET_RUNNING);
    memset(block, 1, sizeof *block);
    return next_error;
}

static void fini_block(struct block *block)
{
    assert_int_equal(block->bytes[4999], 1);
    finis++;
}

ONSET_LAZY(struct block, lazy, init_block, fini_block);
ONSET_GLOBAL(struct block, global, init_block, fini_block);
ONSET_CONST(struct block, constant, init_block);
ONSET_THREAD_LOCAL(struct block, own, init_block, fini_block);

struct subject {
    const struct block *(*use)(void);
    enum onset_state (*state)(void);
    void (*reset)(void);
    int finis_per_life;
};

#define SUBJECT(name, finis_per_life)           \
    static const struct block *use_##name(void) \
    {                                           \
        return name();                          \
    }                                           \
    static enum onset_state state_##name(void)  \
    {                                           \
        return ONSET_STATE(name);               \
    }                                           \
    static void reset_##name(void)              \
    {                                           \
        ONSET_RESET(name);                      \
    }                                           \
    static struct subject subject_##name = {use_##name, state_##name, reset_##name, finis_per_life}

SUBJECT(lazy, 1);
SUBJECT(global, 1);
SUBJECT(constant, 0);
SUBJECT(own, 1);

static void test_variable_follows_a_model(void **state)
{
    const struct subject *subject = *state;
    state_of_subject = subject->state;
    subject->reset();
    bool ready = false;
    int expected_finis = finis;
    uint64_t seed = 1;
    for (int step = 0; step < 2000; step++) {
        next_error = (int)(next_random(&seed) % 3);
        errno = EDOM;
        if (next_random(&seed) % 4 == 0) {
            subject->reset();
            expected_finis += ready * subject->finis_per_life;
            ready = false;
        } else {
            const struct block *block = subject->use();
            ready = ready || next_error == 0;
            assert_int_equal(errno, ready ? EDOM : next_error);
            assert_int_equal(block && block->bytes[4999] == 1, ready);
        }
        assert_int_equal(subject->state(), ready ? ONSET_READY : ONSET_FRESH);
        assert_int_equal(finis, expected_finis);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_once_returns_each_failure),
        cmocka_unit_test(test_reset_recovers_from_a_longjmp),
        cmocka_unit_test(test_static_retries_after_a_return),
        cmocka_unit_test(test_onces_follow_a_model),
        cmocka_unit_test_prestate(test_variable_follows_a_model, &subject_lazy),
        cmocka_unit_test_prestate(test_variable_follows_a_model, &subject_global),
        cmocka_unit_test_prestate(test_variable_follows_a_model, &subject_constant),
        cmocka_unit_test_prestate(test_variable_follows_a_model, &subject_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
