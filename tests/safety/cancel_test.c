/* Loops that never end, wherever they run. */
#include "../language/fixture.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void *cancel_soon(void *) {
    usleep(50000);
    arr_cancel(context);
    return NULL;
}

/* With a step of 1 each program gives 8, and with one of 0 it never ends. */
static void expect_cancelled(const char *source, const char *where) {
    arr_program *program = arr_compile_source(context, source);
    arr_array *ending = value("fill([300], 1.0)"), *endless = value("fill([300], 0.0)"), *result;
    const char *explanation = arr_inspect(program, "sm_90", &endless, 1)->explanation;
    if (!strstr(explanation, where)) fail_msg("%s", explanation);
    assert_true(arr_run(program, &ending, 1, &result, 1));
    expect_array(result, "8.0");

    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, NULL);
    assert_false(arr_run(program, &endless, 1, &result, 1));
    pthread_join(thread, NULL);
    expect_error("the run was cancelled");
    assert_false(arr_run(program, &ending, 1, &result, 1));

    arr_resume(context);
    assert_true(arr_run(program, &ending, 1, &result, 1));
    expect_array(result, "8.0");
    arr_program_free(program);
}

static void on_the_host(void **state) {
    expect_cancelled("fn main(x: f64[n]) { var y = x\n while y[0] < 8 { y = sort(y + x) }\n y[0] }", "sort");
}

static void in_each_thread(void **state) {
    expect_cancelled("fn main(x: f64[n]) = max(map(v => { var y = v\n while y < 8 { y += v }\n y }, x))",
                     "fold");
}

static void in_each_thread_with_arrays(void **state) {
    expect_cancelled("fn main(x: f64[n]) = max(map(v => {\n"
                     "  var y = fill([n // 100], v)\n while y[-1] < 8 { y[1:] += v }\n y[-1] }, x))",
                     "a thread runs every turn");
}

static void in_all_blocks_together(void **state) {
    expect_cancelled("fn main(x: f64[n]) { var y = x[:, None] * x\n while max(y) < 8 { y += x }\n min(y) }",
                     "all blocks run every turn together");
}

static void with_a_counter_that_is_too_far_from_its_end(void **state) {
    expect_cancelled("fn main(x: f64[n]) = max(map(v => {\n"
                     "  var y = v\n for t in range(10 ** 18) { y += v\n if y == 8 { break } }\n y }, x))",
                     "fold");
}

static void an_asynchronous_run_fails_at_the_wait(void **state) {
    arr_program *program = arr_compile_source(
        context, "fn main(x: f64[n]) = map(v => { var y = v\n while y < 8 { y += v }\n y }, x)");
    arr_array *ending = value("[1.0, 2]"), *endless = value("[1.0, 0]"), *result;
    assert_true(arr_run(program, &ending, 1, &result, 1));
    expect_array(result, "[8.0, 8]");
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, NULL);
    assert_false(arr_run_async(program, &endless, 1, &result, 1) && arr_wait(context));
    pthread_join(thread, NULL);
    expect_error("the run was cancelled");
    arr_array_free(result);
    arr_program_free(program);
}

/* Such a loop has no need to look. */
static void a_counted_loop_costs_nothing(void **state) {
    arr_program *program = arr_compile_source(
        context, "fn main(x: f32[n], limit: i32) = map(v => {\n"
                 "  var (y, k) = (v, 0i32)\n while k < limit && y < 4 { y = y * y + v\n k += 1 }\n k }, x)");
    arr_array *near[] = {value("[1f32]"), value("1000i32")}, *far[] = {near[0], value("2000000000i32")};
    assert_null(strstr(arr_inspect(program, "sm_90", near, 2)->ptx, "volatile"));
    assert_non_null(strstr(arr_inspect(program, "sm_90", far, 2)->ptx, "volatile"));
    arr_program_free(program);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(on_the_host),
        TEST(in_each_thread),
        TEST(in_each_thread_with_arrays),
        TEST(in_all_blocks_together),
        TEST(with_a_counter_that_is_too_far_from_its_end),
        TEST(an_asynchronous_run_fails_at_the_wait),
        TEST(a_counted_loop_costs_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
