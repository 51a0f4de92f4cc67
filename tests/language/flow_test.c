/* Sources, sinks and observers. */
#include "fixture.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

enum { ROWS = 100, WIDTH = 3, COUNT = ROWS * WIDTH };

static const char RUNNING[] = "fn main(s: seq i32[n]) = (scanSeq((+), 0, s), foldSeq((+), 0, s))";

/* Gives 0, 1, 2 and so on, a few bytes at a time, and takes their running sums down the columns. */
typedef struct Ends {
    size_t read, written, fail_reading_at, fail_writing_at, most_ahead;
    int32_t in[COUNT], out[COUNT];
    int64_t announced, length;
} Ends;

static Ends new_ends(void) {
    Ends ends = {.fail_reading_at = SIZE_MAX, .fail_writing_at = SIZE_MAX};
    for (int i = 0; i < COUNT; i++) ends.in[i] = i;
    return ends;
}

static int64_t give(void *to, size_t bytes, void *env) {
    Ends *ends = env;
    if (ends->read >= ends->fail_reading_at) return errno = EIO, -1;
    if (bytes > 7) bytes = 7;
    if (bytes > sizeof ends->in - ends->read) bytes = sizeof ends->in - ends->read;
    memcpy(to, (char *)ends->in + ends->read, bytes);
    ends->read += bytes;
    if (ends->read - ends->written > ends->most_ahead) ends->most_ahead = ends->read - ends->written;
    return (int64_t)bytes;
}

static bool begin(arr_type type, int rank, const int64_t *shape, void *env) {
    ((Ends *)env)->announced = shape[0];
    return type == ARR_I32 && rank == 2 && shape[1] == WIDTH;
}

static bool take(const void *data, size_t bytes, void *env) {
    Ends *ends = env;
    if (ends->written >= ends->fail_writing_at || bytes > sizeof ends->out - ends->written) return false;
    memcpy((char *)ends->out + ends->written, data, bytes);
    ends->written += bytes;
    return true;
}

static bool end(int64_t length, void *env) {
    ((Ends *)env)->length = length;
    return true;
}

static arr_array *source_of(Ends *ends, int64_t length) {
    return arr_array_source(context, "the counter", ARR_I32, 2, (int64_t[]){length, WIDTH}, give, ends);
}

/* Frees the argument, and checks all that a run gives. */
static bool runs(arr_program *program, arr_array *argument, Ends *ends) {
    arr_sink sinks[2] = {{"the sums", begin, take, end, ends}};
    arr_array *results[2];
    bool ok = arr_run_to(program, &argument, 1, sinks, results, 2);
    arr_array_free(argument);
    assert_null(results[0]);
    if (!ok) return false;
    assert_int_equal(ends->length, ROWS);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(ends->out[i], i + (i < WIDTH ? 0 : ends->out[i - WIDTH]));
    arr_array_free(results[1]);
    return true;
}

static int compile(void **state) {
    arr_context_set_memory(context, 2000);
    return !(*state = arr_compile_source(context, RUNNING));
}

static int discard(void **state) {
    arr_program_free(*state);
    return 0;
}

static void results_leave_as_the_source_comes(void **state) {
    for (int known = 0; known < 2; known++) {
        Ends ends = new_ends();
        assert_true(runs(*state, source_of(&ends, known ? ROWS : ARR_UNKNOWN), &ends));
        assert_int_equal(ends.announced, known ? ROWS : ARR_UNKNOWN);
        assert_in_range(ends.most_ahead, 1, sizeof ends.in / 2);
    }
}

static void any_array_will_do(void **state) {
    int64_t shape[] = {ROWS, WIDTH};
    int32_t columns[COUNT];
    void *pinned_data;
    Ends first = new_ends();
    for (int i = 0; i < COUNT; i++) columns[i % WIDTH * ROWS + i / WIDTH] = i;
    arr_array *pinned = arr_array_pinned(context, ARR_I32, 2, shape, &pinned_data);
    arr_array *arrays[] = {
        arr_array_wrap(context, ARR_I32, 2, shape, NULL, pinned_data, ARR_HOST), pinned,
        arr_array_new(context, ARR_I32, 2, shape, first.in),
        arr_array_wrap(context, ARR_I32, 2, shape, NULL, first.in, ARR_HOST),
        arr_array_wrap(context, ARR_I32, 2, shape, (int64_t[]){1, ROWS}, columns, ARR_HOST)};
    memcpy(pinned_data, first.in, sizeof first.in);
    for (int i = 0; i < 5; i++) {
        Ends ends = new_ends();
        assert_true(runs(*state, arrays[i], &ends));
    }
}

static void failures_are_told_and_do_not_last(void **state) {
    Ends ends = new_ends();
    ends.fail_reading_at = 600;
    assert_false(runs(*state, source_of(&ends, ARR_UNKNOWN), &ends));
    expect_error("cannot read the counter: Input/output error");
    ends = new_ends();
    ends.fail_writing_at = 600;
    assert_false(runs(*state, source_of(&ends, ARR_UNKNOWN), &ends));
    expect_error("cannot write the sums");
    ends = new_ends();
    assert_false(runs(*state, source_of(&ends, ROWS + 1), &ends));
    expect_error("cut short");
    ends = new_ends();
    assert_true(runs(*state, source_of(&ends, ROWS), &ends));
}

static void a_source_serves_one_run(void **state) {
    Ends ends = new_ends();
    arr_array *source = source_of(&ends, ROWS), *results[2];
    assert_false(arr_array_read(source, ends.out));
    expect_error("only be an argument");
    assert_true(arr_run(*state, &source, 1, results, 2));
    assert_int_equal(arr_array_shape(results[0])[0], ROWS);
    arr_array_free(results[0]);
    expect_array(results[1], "i32([14850, 14950, 15050])");
    assert_false(arr_run(*state, &source, 1, results, 2));
    expect_error("has been read already");
    arr_array_free(source);
    assert_null(arr_array_source(context, NULL, ARR_I32, 2, (int64_t[]){ARR_UNKNOWN, 0}, give, &ends));
    assert_null(arr_array_source(context, NULL, ARR_I32, 0, NULL, give, &ends));
    assert_null(arr_array_source(context, NULL, ARR_I32, 1, (int64_t[]){1}, NULL, NULL));
}

static bool until_half(const arr_pass *pass, void *env) {
    *(arr_pass *)env = *pass;
    return pass->done < pass->length / 2;
}

static bool give_from(int64_t row, void *env) {
    ((Ends *)env)->read = (size_t)row * WIDTH * sizeof(int32_t);
    return true;
}

static void a_source_that_seeks_serves_any_passes(void **state) {
    Ends ends = new_ends();
    arr_array *source = source_of(&ends, ROWS), *endless = source_of(&ends, ARR_UNKNOWN);
    assert_false(arr_array_set_seeker(endless, give_from));
    assert_true(arr_array_set_seeker(source, give_from));
    arr_program *program = arr_compile_source(
        context, "fn main(a: i32[m, n]) = foldSeq(max, foldSeq(min, 999, toSeq(a)), toSeq(a))");
    for (int32_t run = 0; run < 2; run++) {
        arr_array *result;
        ends.in[0] = 1000 * run;
        assert_true(arr_run(program, &source, 1, &result, 1));
        expect_array(result, run ? "i32([1000, 298, 299])" : "i32([297, 298, 299])");
    }
    arr_program_free(program);
    arr_array_free(source);
    arr_array_free(endless);
}

static void an_observer_can_cancel(void **state) {
    Ends ends = new_ends();
    arr_pass last;
    arr_context_set_observer(context, until_half, &last);
    assert_false(runs(*state, source_of(&ends, ROWS), &ends));
    arr_context_set_observer(context, NULL, NULL);
    expect_error("cancelled");
    assert_in_range(last.done, ROWS / 2, ROWS - 1);
    assert_int_equal((int64_t)last.bytes, 2 * last.done * WIDTH * (int64_t)sizeof(int32_t));
}

/* The simulator aborts at the end if anything has leaked. */
static void each_call_to_the_driver_may_fail(void **state) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    bool (*fail_call)(long) = driver ? (bool (*)(long))dlsym(driver, "simulator_fail_call") : NULL;
    if (!fail_call || !arr_context_device(context)->capability) {
        skip();
        return;
    }
    arr_context_set_memory(context, 8000);
    for (long n = 1;; n++) {
        Ends ends = new_ends();
        fail_call(n);
        bool ok = runs(*state, source_of(&ends, ARR_UNKNOWN), &ends), failed = fail_call(0);
        assert_true(ok || (failed && arr_error(context)));
        if (!failed) break;
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, compile, discard)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(results_leave_as_the_source_comes),     TEST(any_array_will_do),
        TEST(failures_are_told_and_do_not_last),     TEST(a_source_serves_one_run),
        TEST(a_source_that_seeks_serves_any_passes), TEST(an_observer_can_cancel),
        TEST(each_call_to_the_driver_may_fail),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
