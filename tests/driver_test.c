/* How the runtime treats the CUDA driver. It runs on the simulator, which aborts on any leak. */
#include "runtime/base/error.h"

#include <arr/arr.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void *loaded_driver(void) { return dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD); }

/* It uploads, fetches, loops, writes in place and may fail. */
static const char source[] = "fn main(x: i64[n], i: i64[m]) {\n"
                             "  var y = x[i]\n"
                             "  while sum(y) < 20 { y[1:] += y[:-1] }\n"
                             "  filter(v => v > 3, y)\n"
                             "}\n";

/* Gives false if a call fails, and asserts that the result is right if none does. */
static bool gives_result(arr_context *context, int64_t last_index) {
    int64_t x[] = {1, 2, 3}, i[] = {2, 0, 0, 0, last_index}, length = 3, stride = 2, got[2];
    arr_array *in[2] = {0}, *out = NULL;
    arr_program *program = arr_compile_source(context, source);
    bool ok = program && (in[0] = arr_array_new(context, ARR_I64, 1, &length, x)) &&
              (in[1] = arr_array_wrap(context, ARR_I64, 1, &length, &stride, i, ARR_HOST)) &&
              arr_run(program, in, 2, &out, 1);
    if (ok) assert_int_equal(arr_array_size(out), 2);
    ok = ok && arr_array_read(out, got);
    if (ok) assert_memory_equal(got, ((int64_t[]){10, 14}), sizeof got);
    arr_array_free(out);
    arr_array_free(in[0]);
    arr_array_free(in[1]);
    arr_program_free(program);
    return ok;
}

static void the_cpu_never_loads_the_driver(void **state UNUSED) {
    arr_context *context = arr_context_new("cpu");
    assert_true(gives_result(context, 1));
    arr_context_free(context);
    assert_null(loaded_driver());
}

static void a_failed_check_leaves_the_gpu_usable(void **state UNUSED) {
    arr_context *context = arr_context_new("cuda");
    assert_false(gives_result(context, 3));
    assert_non_null(strstr(arr_error_message(context), "bounds"));
    assert_true(gives_result(context, 1));
    arr_context_free(context);
}

/* Likewise, with pinned memory, events, a profile and a run that does not wait. */
static bool gives_result_later(arr_context *context, int64_t index) {
    int64_t *data, length = 2;
    arr_array *array = NULL;
    arr_event *event = NULL;
    arr_profile_stop(context); /* a failed attempt may have left one running */
    arr_program *program = arr_compile_source(context, "fn main(x: i64[n]) = x[x] + 4");
    bool ok = program && (array = arr_array_pinned(context, ARR_I64, 1, &length, (void **)&data));
    if (ok) data[0] = index;
    ok = ok && arr_profile_start(context) && arr_run_into(program, &array, 1, &array, 1) &&
         (event = arr_event_record(context)) && arr_follow(context, event) && arr_event_wait(event) &&
         arr_poll(context) == ARR_DONE && arr_profile_stop(context);
    if (ok) assert_memory_equal(data, ((int64_t[]){4, 5}), 2 * sizeof *data);
    arr_event_free(event);
    arr_array_free(array);
    arr_program_free(program);
    return ok;
}

static void fail_each_call(bool (*use)(arr_context *, int64_t)) {
    assert_int_equal(arr_device_count(), 2);
    bool (*fail_call)(long) = (bool (*)(long))dlsym(loaded_driver(), "simulator_fail_call");
    assert_non_null(fail_call);
    long call = 0;
    for (bool reached = true; reached;) {
        fail_call(++call);
        arr_context *context = arr_context_new("cuda:0");
        bool ok = context && use(context, 1);
        reached = fail_call(0);
        if (!ok) assert_non_null(strstr(arr_error_message(context), "CUDA error"));
        if (!ok && context) assert_true(use(context, 1));
        assert_true(ok || reached);
        arr_context_free(context);
    }
    assert_true(call > 20);
}

static void each_call_may_fail(void **state UNUSED) { fail_each_call(gives_result); }
static void each_call_around_an_asynchronous_run_may_fail(void **state UNUSED) {
    fail_each_call(gives_result_later);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_never_loads_the_driver),
        cmocka_unit_test(a_failed_check_leaves_the_gpu_usable),
        cmocka_unit_test(each_call_may_fail),
        cmocka_unit_test(each_call_around_an_asynchronous_run_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
