/* Choosing among three simulated GPUs, of 4, 8 and 12 multiprocessors. The first has ECC; the last is
 * prohibited. The argument is the path of the stand-in profiler. */
#include <arr/arr.h>

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static arr_device_info info;

static void expect_refusal(bool succeeded, const char *words) {
    assert_false(succeeded);
    if (!strstr(arr_error(NULL), words)) fail_msg("'%s' is not in: %s", words, arr_error(NULL));
}

static void expect_device(const char *names, const char *id) {
    assert_true(arr_device_get(names, &info));
    assert_string_equal(info.id, id);
    arr_context *context = arr_context_new(names);
    assert_non_null(context);
    assert_null(arr_error(NULL));
    assert_string_equal(arr_context_device(context)->id, id);
    arr_context_free(context);
}

static void a_list_that_starts_with_the_cpu_never_loads_the_driver(void **state) {
    expect_device("cpu,cuda", "cpu");
    assert_null(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
}

static void ranks_take_the_gpus_in_turn(void **state) {
    static const char *const ids[] = {"cuda:1", "cuda:1", "cuda:0", "cuda:1"}; /* the best is prohibited */
    for (int rank = 0; rank < 4; rank++) {
        arr_context *context =
            arr_context_of_rank(&(arr_ranks){.local_rank = rank, .local_count = 4}, "auto");
        assert_string_equal(arr_context_device(context)->id, ids[rank]);
        arr_context_free(context);
    }
}

static void devices_are_described(void **state) {
    assert_int_equal(arr_device_count(), 4);
    assert_true(arr_device_describe(2, &info));
    assert_string_equal(info.id, "cuda:2");
    assert_true(info.processors == 12 && info.compute_mode == ARR_COMPUTE_PROHIBITED && !info.ecc);
    assert_true(info.bandwidth == 64e9 && info.max_grid[1] == 65535 && info.max_block[2] == 64);
    assert_true(arr_device_describe(3, &info));
    assert_string_equal(info.id, "cpu");
    expect_refusal(arr_device_describe(4, &info), "no device number 4");
    expect_refusal(arr_device_describe(0, NULL), "nowhere");
}

static void the_first_that_works_is_taken(void **state) {
    expect_device("auto", "cuda:1");
    expect_device("cuda", "cuda:1");
    expect_device("cuda:0,cuda:1", "cuda:0");
    expect_device("cuda:2,cuda:9,cuda:0", "cuda:0");
    expect_device("cuda:2,cpu", "cpu");
    expect_refusal(arr_context_new("cuda:2,cuda:9"), "unavailable");
    expect_refusal(arr_device_get("cuda:2", &info), "prohibits");
    expect_refusal(arr_context_new("cuda:9"), "the last GPU is cuda:2");
    expect_refusal(arr_context_new("cpu,gpu"), "unknown device 'gpu'");
    expect_refusal(arr_context_new("cpu,"), "unknown device ''");
}

static void *get_default(void *) { return arr_device_get(NULL, &info) ? info.id : ""; }

static void each_thread_has_a_default(void **state) {
    assert_true(arr_device_set("cuda:2,cuda:0"));
    expect_device(NULL, "cuda:0");
    pthread_t thread;
    void *id;
    assert_false(pthread_create(&thread, NULL, get_default, NULL) || pthread_join(thread, &id));
    assert_string_equal(id, "cuda:1");

    char endless[1000] = "";
    expect_refusal(arr_device_set(memset(endless, ',', sizeof endless - 1)), "longer");
    expect_refusal(arr_device_set("cuda:9"), "no device cuda:9");
    expect_device(NULL, "cuda:0");
    assert_true(arr_device_set(NULL));
    expect_device(NULL, "cuda:1");
}

static const char *choice(arr_device_needs needs) {
    return arr_device_choose(&needs, &info) ? info.id : "none";
}

static void the_best_that_meets_the_needs_is_chosen(void **state) {
    assert_string_equal(choice((arr_device_needs){0}), "cuda:1");
    assert_string_equal(choice((arr_device_needs){.capability = 90, .processors = 8}), "cuda:1");
    assert_string_equal(choice((arr_device_needs){.ecc = true}), "cuda:0");
    assert_string_equal(choice((arr_device_needs){.memory = 65 << 20}), "cpu");
    assert_string_equal(choice((arr_device_needs){.capability = 90, .processors = 9}), "none");
    assert_string_equal(choice((arr_device_needs){.shared_per_block = 1 << 20}), "none");
    expect_refusal(arr_device_choose(&(arr_device_needs){.capability = 91}, &info), "no device meets");
}

static void scheduling_is_for_one_device(void **state) {
    arr_scheduling scheduling;
    assert_true(arr_device_set_scheduling("cuda:0", ARR_SCHEDULE_YIELD));
    assert_true(arr_device_get_scheduling("cuda:0", &scheduling) && scheduling == ARR_SCHEDULE_YIELD);
    assert_true(arr_device_get_scheduling("cuda:1", &scheduling) && scheduling == ARR_SCHEDULE_AUTO);
    assert_true(arr_device_set_scheduling("cpu", ARR_SCHEDULE_SPIN));
    assert_true(arr_device_get_scheduling("cpu", &scheduling) && scheduling == ARR_SCHEDULE_AUTO);
    expect_refusal(arr_device_set_scheduling("cuda:0", 4), "unknown kind");
}

/* The simulator refuses a stream or a kernel in the wrong context. */
static void two_gpus_take_turns_within_named_ranges(void **state) {
    arr_context *contexts[] = {arr_context_new("cuda:0"), arr_context_new("cuda:1")};
    arr_array *results[2];
    assert_ptr_not_equal(arr_cuda_context(contexts[0]), arr_cuda_context(contexts[1]));
    for (int k = 0; k < 2; k++) {
        arr_program *program = arr_compile_source(contexts[k], "fn main() = 3 * range(100)");
        assert_true(arr_run_async(program, NULL, 0, &results[k], 1));
        arr_program_free(program);
    }
    for (int k = 0; k < 2; k++) {
        int64_t numbers[100];
        assert_true(arr_array_read(results[k], numbers) && numbers[99] == 297);
        arr_array_free(results[k]);
        arr_context_free(contexts[k]);
    }
    void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_NOW | RTLD_NOLOAD);
    assert_non_null(tool);
    assert_string_equal(dlsym(tool, "ranges"), "(main_line1_map_0)(main_line1_map_0)");
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    setenv("NVTX_INJECTION64_PATH", argv[1], true);
    setenv("ARR_SIMULATOR_DEVICES", "3", true);
    setenv("ARR_SIMULATOR_PROHIBITED", "2", true);
    setenv("ARR_SIMULATOR_MEGABYTES", "64", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_that_starts_with_the_cpu_never_loads_the_driver),
        cmocka_unit_test(devices_are_described),
        cmocka_unit_test(ranks_take_the_gpus_in_turn),
        cmocka_unit_test(the_first_that_works_is_taken),
        cmocka_unit_test(each_thread_has_a_default),
        cmocka_unit_test(the_best_that_meets_the_needs_is_chosen),
        cmocka_unit_test(scheduling_is_for_one_device),
        cmocka_unit_test(two_gpus_take_turns_within_named_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
