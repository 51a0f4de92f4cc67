/* arr beside a host program that calls the CUDA driver itself. */
#include "tests/language/fixture.h"

#include <cuda.h>
#include <dlfcn.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#define QUOTED(name) #name
#define FIND(name) ((typeof(name) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), QUOTED(name)))
#define CU(name, ...) assert_int_equal(FIND(name)(__VA_ARGS__), CUDA_SUCCESS)

#define PICK "fn main(x: i64[n], i: i64[m]) = x[i]"

static CUcontext current(void) {
    CUcontext found;
    CU(cuCtxGetCurrent, &found);
    return found;
}

/* Compiles, copies, launches, fails and waits, and frees the context. */
static void use_and_free(arr_context *on) {
    assert_non_null(on);
    CUcontext before = current();
    arr_program *program = arr_compile_source(on, PICK);
    arr_array *in[] = {arr_evaluate(on, "[5, 6]", NULL), arr_evaluate(on, "[1, 0, 1]", NULL)}, *out;
    assert_true(arr_run(program, in, 2, &out, 1));
    expect_array(out, "[6, 5, 6]");
    assert_false(arr_run(program, (arr_array *[]){in[1], in[0]}, 2, &out, 1));
    arr_event_free(arr_event_record(on));
    arr_array_free(arr_array_pinned(on, ARR_U8, 0, NULL, NULL));
    assert_ptr_equal(current(), before);
    arr_array_free(in[0]), arr_array_free(in[1]);
    arr_program_free(program);
    arr_context_free(on);
    assert_ptr_equal(current(), before);
}

static void the_primary_context_is_shared_and_never_reset(void **state) {
    CUcontext primary;
    CUdeviceptr memory;
    assert_null(current());
    CU(cuDevicePrimaryCtxRetain, &primary, 0);
    CU(cuCtxPushCurrent, primary);
    CU(cuMemAlloc, &memory, 8);
    CU(cuCtxPopCurrent, &primary);

    arr_context *own = arr_context_new("cuda:0"), *adopted = arr_cuda_adopt(NULL, NULL);
    assert_true(arr_cuda_context(own) == primary && arr_cuda_context(adopted) == primary);
    assert_true(arr_cuda_stream(own) && !arr_cuda_stream(adopted));
    assert_null(current());
    use_and_free(own);
    use_and_free(adopted);

    CU(cuCtxPushCurrent, primary);
    CU(cuMemFree, memory);
    CU(cuCtxPopCurrent, &primary);
    CU(cuDevicePrimaryCtxRelease, 0);
}

static void the_hosts_context_and_stream_are_adopted(void **state) {
    CUcontext host;
    CUstream stream;
    CU(cuCtxCreate, &host, NULL, 0, 0);
    CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    use_and_free(arr_context_new(NULL));
    arr_context *by_currency = arr_cuda_adopt(NULL, CU_STREAM_PER_THREAD);
    CU(cuCtxPopCurrent, &host);

    arr_context *adopted[] = {by_currency, arr_cuda_adopt(host, stream), arr_cuda_adopt(NULL, stream),
                              arr_cuda_adopt(host, NULL)};
    assert_ptr_equal(arr_cuda_stream(adopted[2]), stream);
    for (int k = 0; k < 4; k++) {
        assert_ptr_equal(arr_cuda_context(adopted[k]), host);
        assert_string_equal(arr_context_device(adopted[k])->id, "cuda:0");
        use_and_free(adopted[k]);
    }
    assert_null(arr_cuda_adopt(arr_cuda_context(context), stream));
    assert_non_null(strstr(arr_error(NULL), "another CUDA context"));

    CU(cuCtxPushCurrent, host);
    CU(cuStreamDestroy, stream);
    CU(cuCtxDestroy, host);
}

static void scheduling_changes_a_live_context_and_keeps_its_other_flags(void **state) {
    const unsigned bits[] = {CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD,
                             CU_CTX_SCHED_BLOCKING_SYNC};
    arr_context *live = arr_context_new("cuda:0");
    CU(cuDevicePrimaryCtxSetFlags, 0, CU_CTX_SYNC_MEMOPS);
    CU(cuCtxPushCurrent, arr_cuda_context(live));
    for (int k = ARR_SCHEDULE_BLOCKING; k >= ARR_SCHEDULE_AUTO; k--) {
        arr_scheduling scheduling;
        unsigned flags;
        assert_true(arr_device_set_scheduling("cuda:0", k) &&
                    arr_device_get_scheduling("cuda:0", &scheduling));
        assert_int_equal(scheduling, k);
        CU(cuCtxGetFlags, &flags);
        assert_int_equal(flags & (CU_CTX_SCHED_MASK | CU_CTX_SYNC_MEMOPS), bits[k] | CU_CTX_SYNC_MEMOPS);
        use_and_free(arr_context_new("cuda:0"));
    }
    CU(cuCtxPopCurrent, &(CUcontext){0});
    CU(cuDevicePrimaryCtxSetFlags, 0, 0);
    arr_context_free(live);
}

static void properties_are_plausible(void **state) {
    const arr_device_info *info = arr_context_device(context);
    assert_true(info->warp_size == 32 && info->threads_per_block == 1024 && info->driver_version >= 12000);
    assert_true(info->max_grid[0] == INT32_MAX && info->max_grid[1] == 65535 && info->max_grid[2] == 65535);
    assert_in_range(info->clock_khz, 100000, 10000000);
    assert_in_range(info->shared_per_block, 48 << 10, info->shared_per_processor);
    assert_true(info->bandwidth > 1e10 && info->bandwidth < 1e14);
}

static void hold(void *gate) { sem_wait(gate); }

/* A real stream is held up meanwhile, so a call that waited would never return. The simulator instead
 * answers "busy" only if nothing has waited. */
static void nothing_waits_for_a_run_that_may_fail(void **state) {
    const char *sanitizer = getenv("GPU_SANITIZER");
    if (sanitizer && !strcmp(sanitizer, "initcheck")) skip(); /* that waits for each launch */
    arr_program *program = arr_compile_source(context, PICK);
    int64_t *in, *out, length = 2;
    arr_array *arguments[] = {value("[5, 6]"), arr_array_pinned(context, ARR_I64, 1, &length, (void **)&in)};
    arr_array *output = arr_array_pinned(context, ARR_I64, 1, &length, (void **)&out);
    assert_true(arr_run_into(program, arguments, 2, &output, 1) && arr_wait(context));

    sem_t gate;
    sem_init(&gate, 0, 0);
    CU(cuCtxPushCurrent, arr_cuda_context(context));
    if (FIND(cuLaunchHostFunc)) CU(cuLaunchHostFunc, arr_cuda_stream(context), hold, &gate);
    in[0] = 1;
    bool started = arr_run_into(program, arguments, 2, &output, 1);
    arr_event *event = arr_event_record(context);
    arr_progress progress = arr_poll(context);
    int64_t early = out[0];
    sem_post(&gate);
    CU(cuEventSynchronize, arr_cuda_event(event));
    CU(cuCtxPopCurrent, &(CUcontext){0});

    assert_true(started && progress == ARR_BUSY && early == 5 && out[0] == 6 && arr_wait(context));
    arr_event_free(event);
    arr_array_free(arguments[1]), arr_array_free(output);
    arr_program_free(program);
}

int main(void) {
    unsetenv("ARR_EXACT_MEMORY"); /* giving memory back waits */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_primary_context_is_shared_and_never_reset),
        cmocka_unit_test(the_hosts_context_and_stream_are_adopted),
        cmocka_unit_test(properties_are_plausible),
        cmocka_unit_test(nothing_waits_for_a_run_that_may_fail),
        cmocka_unit_test(scheduling_changes_a_live_context_and_keeps_its_other_flags),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
