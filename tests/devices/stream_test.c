/* Asynchronous runs, copies, events and profiles, on the device in $ARR_DEVICE. */
#include "runtime/context.h"
#include "tests/language/fixture.h"

#include <pthread.h>
#include <string.h>

#define PICK "fn main(x: i64[n], i: i64[m]) = x[i]"
#define ARRAYS(...) ((arr_array *[]){__VA_ARGS__})
#define SHAPE(...) ((int64_t[]){__VA_ARGS__})

static arr_program *compiled(const char *source) {
    arr_program *program = arr_compile_source(context, source);
    if (!program) fail_msg("%s", arr_error(context));
    return program;
}

/* A view of some of an array's memory, as a caller's raw pointer would be. */
static arr_array *part_of(const arr_array *array, int64_t first, int64_t count, int64_t stride) {
    const char *data =
        (const char *)arr_array_data(array) + first * (int64_t)arr_type_size(arr_array_type(array));
    return arr_array_wrap(context, arr_array_type(array), 1, &count, &stride, data, ARR_DEVICE);
}

static arr_array *copy_of(const arr_array *array) {
    return arr_convert(context, array, arr_array_type(array));
}

/* ---- Failures that come late */

static arr_array *start_pick(arr_program *program, arr_array *x, arr_array *i) {
    arr_array *result;
    assert_true(arr_run_async(program, ARRAYS(x, i), 2, &result, 1));
    return result;
}

static bool polls_well(arr_array *) {
    arr_progress progress;
    do progress = arr_poll(context);
    while (progress == ARR_BUSY);
    return progress == ARR_DONE;
}

static bool waits_well(arr_array *) { return arr_wait(context); }
static bool reads_well(arr_array *result) { return arr_array_read(result, (int64_t[2]){0}); }

static void a_failure_is_told_once_by_any_wait(void **state) {
    bool (*const waits[])(arr_array *) = {waits_well, polls_well, reads_well};
    arr_program *program = compiled(PICK);
    arr_array *x = value("[5, 6, 7]"), *good = value("[2, 0]"), *bad = value("[1, 41]");
    for (int k = 0; k < COUNT_OF(waits); k++) {
        arr_array *result = start_pick(program, x, bad);
        assert_false(waits[k](result));
        expect_error("<source>:1:");
        expect_error("41");
        assert_true(waits[k](result));
        arr_array_free(result);
        expect_array(start_pick(program, x, good), "[7, 5]");
    }
    arr_program_free(program);
}

static void the_first_failure_wins_among_runs_and_programs(void **state) {
    arr_program *programs[] = {compiled(PICK), compiled("\n" PICK)};
    arr_array *x = value("[5, 6, 7]"), *good = value("[2, 0]"), *first = value("[1, 41]"),
              *later = value("[52, 1]");
    for (int k = 0; k < 2; k++) {
        arr_array_free(start_pick(programs[!k], x, good));
        arr_array_free(start_pick(programs[k], x, first));
        arr_array_free(start_pick(programs[!k], x, later));
        arr_array_free(start_pick(programs[k], x, later));
        assert_false(arr_wait(context));
        expect_error(k ? "<source>:2:" : "<source>:1:");
        expect_error("41");
        assert_true(arr_wait(context));
    }
    arr_program_free(programs[0]);
    arr_program_free(programs[1]);
}

static void a_failure_outlives_its_program(void **state) {
    arr_array *x = value("[5, 6, 7]"), *bad = value("[41]");
    arr_program *program = compiled(PICK);
    arr_array_free(start_pick(program, x, bad));
    arr_program_free(program);
    assert_null(arr_error(context));
    assert_false(arr_wait(context));
    expect_error(PICK);
    assert_true(arr_wait(context));
}

static void a_run_that_waits_tells_an_earlier_failure(void **state) {
    arr_program *program = compiled(PICK), *sized = compiled("fn main(x: i64[n]) = filter(v => v > 5, x)");
    arr_array *x = value("[5, 6, 7]"), *bad = value("[41]"), *result;
    arr_array_free(start_pick(program, x, bad));
    assert_false(arr_run_async(sized, &x, 1, &result, 1));
    assert_null(result);
    expect_error("41");
    assert_true(arr_run_async(sized, &x, 1, &result, 1));
    expect_array(result, "[6, 7]");
    arr_program_free(program);
    arr_program_free(sized);
}

/* ---- Results in the caller's arrays */

static void kernels_write_straight_to_outputs(void **state) {
    arr_program *program = compiled("fn main(x: i64[n]) = (2 * x, cumsum(x))");
    arr_array *x = value("range(10000)"), *memory = value("0 * range(20000)");
    arr_array *outputs[] = {part_of(memory, 0, 10000, 1), part_of(memory, 10000, 10000, 1)};
    size_t before = context->pool.peak = context->pool.live;
    assert_true(arr_run_into(program, &x, 1, outputs, 2));
    assert_in_range(context->pool.peak - before, 0, 10000 * sizeof(int64_t) - 1);
    expect_array(part_of(memory, 9998, 5, 1), "[19996, 19998, 0, 1, 3]");
    arr_array_free(outputs[0]);
    arr_array_free(outputs[1]);

    assert_true(arr_run(program, &x, 1, outputs, 2));
    assert_ptr_not_equal(arr_array_data(outputs[0]), arr_array_data(memory));
    arr_array_free(outputs[0]);
    arr_array_free(outputs[1]);
    arr_program_free(program);
}

/* With its two results in place of x and y, and then at each alignment between guards. */
static void expect_outputs(const char *body, const char *first, const char *second) {
    arr_program *program = arr_compile_expression(context, body, TEXTS("x", "y"), 2);
    arr_array *both[] = {value("[1, 2, 3]"), value("[4, 5, 6]")};
    for (int start = 1; start <= 2; start++) {
        arr_array *memory = value("0 * range(12) - 1");
        arr_array *outputs[] = {part_of(memory, start, 3, 1), part_of(memory, start + 4, 3, 1)};
        if (!arr_run_into(program, both, 2, outputs, 2)) fail_msg("%s", arr_error(context));
        expect_array(outputs[0], first);
        expect_array(outputs[1], second);
        expect_array(part_of(memory, start - 1, 3, 4), "[-1, -1, -1]");
    }
    assert_true(arr_run_into(program, both, 2, both, 2));
    expect_array(copy_of(both[0]), first);
    expect_array(copy_of(both[1]), second);
    arr_program_free(program);
}

static void any_result_reaches_its_output(void **state) {
    expect_outputs("(y, x)", "[4, 5, 6]", "[1, 2, 3]");
    expect_outputs("(y[::-1], x[::-1])", "[6, 5, 4]", "[3, 2, 1]");
    expect_outputs("(x + y, x + y)", "[5, 7, 9]", "[5, 7, 9]");
    expect_outputs("(filter(v => v > 0, y), sort(-x))", "[4, 5, 6]", "[-3, -2, -1]");
    expect_outputs("let z = x + y\nvar w = z\nw[1] = 0\n(z, w)", "[5, 7, 9]", "[5, 0, 9]");
    expect_outputs("var a = x\nvar b = y\nwhile sum(a) < 30 { (a, b) = (b, a + b) }\n(a, b)", "[9, 12, 15]",
                   "[14, 19, 24]");
}

static void outputs_may_be_numbers_or_on_the_host(void **state) {
    arr_program *program = compiled("fn main(x: i64[n]) = (x + 1, sum(x), n, n + 1)");
    int64_t more[3], sum, length;
    arr_array *x = value("[1, 2, 3]"), *cell = value("range(1)");
    arr_array *outputs[] = {
        arr_array_wrap(context, ARR_I64, 1, SHAPE(3), NULL, more, ARR_HOST),
        arr_array_wrap(context, ARR_I64, 0, NULL, NULL, &sum, ARR_HOST),
        arr_array_wrap(context, ARR_I64, 0, NULL, NULL, &length, ARR_HOST),
        arr_array_wrap(context, ARR_I64, 0, NULL, NULL, arr_array_data(cell), ARR_DEVICE)};
    assert_true(arr_run_into(program, &x, 1, outputs, 4) && arr_wait(context));
    assert_true(more[0] == 2 && more[2] == 4 && sum == 6 && length == 3);
    expect_array(copy_of(cell), "[4]");
    for (int k = 0; k < 4; k++) arr_array_free(outputs[k]);
    arr_program_free(program);
}

static void writing_to_a_result_leaves_its_twin_alone(void **state) {
    arr_program *program = compiled("fn main(x: i64[n]) = (x + 1, x + 1)");
    arr_array *results[2];
    assert_true(arr_run(program, ARRAYS(value("[1, 2]")), 1, results, 2));
    assert_true(arr_array_copy(results[0], value("[8, 9]")));
    expect_array(results[0], "[8, 9]");
    expect_array(results[1], "[2, 3]");
    arr_program_free(program);
}

static void expect_refusal(bool succeeded, const char *words) {
    assert_false(succeeded);
    expect_error(words);
}

static void wrong_outputs_are_refused(void **state) {
    arr_program *program = compiled("fn main(x: i64[n]) = (x + 1, x * 2)");
    arr_context *other = arr_context_new("cpu");
    arr_array *x = value("[1, 2]"), *good = value("[0, 0]"), *memory = value("range(4)");
    arr_array *strided = part_of(memory, 0, 2, 2), *left = part_of(memory, 0, 2, 1),
              *right = part_of(memory, 1, 2, 1);
    arr_array *alien = arr_array_new(other, ARR_I64, 1, SHAPE(2), NULL);
#define INTO(...) arr_run_into(program, &x, 1, ARRAYS(__VA_ARGS__), COUNT_OF(ARRAYS(__VA_ARGS__)))
    expect_refusal(INTO(good), "gives 2 results");
    expect_refusal(INTO(good, NULL), "output 2 is missing");
    expect_refusal(INTO(good, value("[0.0, 0.0]")), "has type f64");
    expect_refusal(INTO(good, value("[[0, 0]]")), "has rank 2");
    expect_refusal(INTO(good, value("[0]")), "has 2 along axis 0");
    expect_refusal(INTO(good, strided), "row-major");
    expect_refusal(INTO(left, right), "outputs 1 and 2 overlap");
    expect_refusal(INTO(good, alien), "another context");
    expect_refusal(arr_array_copy(left, right), "overlaps");
    expect_refusal(arr_array_copy(left, NULL), "no array");
    assert_true(INTO(good, left));
    expect_array(left, "[2, 4]");
    arr_array_free(strided), arr_array_free(right), arr_array_free(alien);
    arr_context_free(other);
    arr_program_free(program);
}

/* ---- Pinned arrays and events */

static void pinned_arrays_go_in_and_out(void **state) {
    arr_program *program = compiled("fn main(x: i64[n]) = 2 * x");
    int64_t *in, *out;
    arr_array *argument = arr_array_pinned(context, ARR_I64, 1, SHAPE(3), (void **)&in);
    arr_array *output = arr_array_pinned(context, ARR_I64, 1, SHAPE(3), (void **)&out);
    assert_int_equal(arr_array_memory(argument), ARR_HOST);
    in[1] = 21;
    assert_true(arr_run_into(program, &argument, 1, &output, 1));
    arr_event *done = arr_event_record(context);
    assert_true(arr_event_wait(done));
    assert_int_equal(arr_event_poll(done), ARR_DONE);
    assert_memory_equal(out, SHAPE(0, 42, 0), 3 * sizeof *out);

    assert_true(arr_run_into(program, &output, 1, &argument, 1) && arr_array_copy(output, argument));
    expect_array(output, "[0, 84, 0]");
    arr_event_free(done);
    arr_array_free(argument);
    arr_program_free(program);
}

static void pinned_arrays_of_no_size_and_too_much(void **state) {
    void *data = &data;
    expect_array(arr_array_pinned(context, ARR_I64, 1, SHAPE(0), NULL), "range(0)");
    expect_array(arr_array_pinned(context, ARR_I64, 0, NULL, NULL), "0");
    expect_refusal(arr_array_pinned(context, ARR_U8, 1, SHAPE((int64_t)1 << 50), &data), "out of memory");
    assert_null(data);
}

static void copies_take_any_strides(void **state) {
    arr_array *pinned = arr_array_pinned(context, ARR_I64, 1, SHAPE(3), NULL), *to = value("range(3)");
    arr_array *backwards = part_of(value("range(6)"), 5, 3, -2);
    assert_true(arr_array_copy(to, backwards) && arr_array_copy(pinned, to));
    expect_array(pinned, "[5, 3, 1]");
    arr_array_free(backwards);
}

static void events_time_work_and_order_contexts(void **state) {
    arr_context *others[] = {arr_context_new(NULL), arr_context_new("cpu")};
    arr_program *program = compiled("fn main(x: i64[n]) = 2 * x");
    arr_array *x = value("range(3)");
    for (int k = 0; k < 2; k++) {
        int64_t *data;
        arr_array *pinned = arr_array_pinned(context, ARR_I64, 1, SHAPE(3), (void **)&data), *result;
        arr_event *start = arr_event_record(context);
        assert_true(arr_run_into(program, &x, 1, &pinned, 1));
        arr_event *end = arr_event_record(context), *alien = arr_event_record(others[k]);
        assert_true(arr_follow(others[k], end) && arr_follow(context, alien));
        arr_array *view = arr_array_wrap(others[k], ARR_I64, 1, SHAPE(3), NULL, data, ARR_HOST);
        assert_non_null(result = arr_convert(others[k], view, ARR_I32));
        expect_array(result, "i32([0, 2, 4])");

        double milliseconds = 0;
        assert_true(arr_event_elapsed(start, end, &milliseconds) && milliseconds > 0);
        expect_refusal(arr_event_elapsed(start, alien, &milliseconds), "different contexts");
        arr_context_free(others[k]);
        arr_event_free(start), arr_event_free(end), arr_event_free(alien);
        arr_array_free(view), arr_array_free(pinned);
    }
    arr_program_free(program);
}

static void *sum_on_own_context(void *total) {
    arr_context *own = arr_context_new(NULL);
    arr_program *program = arr_compile_source(own, "fn main(n: i64) = sum(cumsum(range(n)))");
    arr_array *n = arr_array_new(own, ARR_I64, 0, NULL, total), *result = NULL;
    for (int turn = 0; turn < 20; turn++) {
        arr_array_free(result);
        arr_run_async(program, &n, 1, &result, 1);
    }
    arr_array_read(result, total);
    arr_array_free(result), arr_array_free(n);
    arr_program_free(program);
    arr_context_free(own);
    return NULL;
}

static void contexts_work_side_by_side(void **state) {
    int64_t totals[] = {1000, 2000, 3000};
    pthread_t threads[COUNT_OF(totals)];
    for (int k = 0; k < COUNT_OF(totals); k++)
        assert_false(pthread_create(&threads[k], NULL, sum_on_own_context, &totals[k]));
    for (int k = 0; k < COUNT_OF(totals); k++) {
        int64_t n = 1000 * (int64_t)(k + 1);
        pthread_join(threads[k], NULL);
        assert_int_equal(totals[k], (n - 1) * n * (n + 1) / 6);
    }
}

/* ---- Profiles */

static void a_profile_counts_launches_and_bytes(void **state) {
    arr_program *program = compiled("fn main(x: f32[n], y: f64[n]) = x * x + y");
    arr_array *small[] = {value("f32(range(100))"), value("f64(range(100))")}, *result;
    arr_array *large[] = {value("f32(range(104))"), value("f64(range(104))")};
    expect_refusal(arr_profile_stop(context), "no profile");
    for (int runs = 600; runs > 1; runs /= 100) {
        assert_true(arr_profile_start(context));
        expect_refusal(arr_profile_start(context), "already");
        for (int k = 0; k < runs; k++) {
            assert_true(arr_run(program, k % 2 ? small : large, 2, &result, 1));
            arr_array_free(result);
        }
        const arr_profile *profile = arr_profile_stop(context);
        assert_int_equal(profile->kernel_count, 1);
        assert_string_equal(profile->kernels[0].name, "main_line1_map_0");
        assert_int_equal(profile->kernels[0].launches, runs);
        assert_true(profile->kernels[0].bytes == runs * 102 * (4 + 8 + 8) &&
                    profile->kernels[0].milliseconds > 0);
    }
    arr_program_free(program);
}

static void a_profile_follows_sizes_that_depend_on_data(void **state) {
    arr_program *program = compiled("fn main(x: i64[n]) = range(sum(x))");
    arr_array *x = value("[30, 70]"), *result;
    assert_true(arr_profile_start(context) && arr_run(program, &x, 1, &result, 1));
    arr_program_free(program);
    const arr_profile *profile = arr_profile_stop(context);
    assert_true(profile->kernels[profile->kernel_count - 1].bytes == 100 * sizeof(int64_t));
    arr_array_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_told_once_by_any_wait),
        cmocka_unit_test(the_first_failure_wins_among_runs_and_programs),
        cmocka_unit_test(a_failure_outlives_its_program),
        cmocka_unit_test(a_run_that_waits_tells_an_earlier_failure),
        cmocka_unit_test(kernels_write_straight_to_outputs),
        cmocka_unit_test(any_result_reaches_its_output),
        cmocka_unit_test(outputs_may_be_numbers_or_on_the_host),
        cmocka_unit_test(writing_to_a_result_leaves_its_twin_alone),
        cmocka_unit_test(wrong_outputs_are_refused),
        cmocka_unit_test(pinned_arrays_go_in_and_out),
        cmocka_unit_test(pinned_arrays_of_no_size_and_too_much),
        cmocka_unit_test(copies_take_any_strides),
        cmocka_unit_test(events_time_work_and_order_contexts),
        cmocka_unit_test(contexts_work_side_by_side),
        cmocka_unit_test(a_profile_counts_launches_and_bytes),
        cmocka_unit_test(a_profile_follows_sizes_that_depend_on_data),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
