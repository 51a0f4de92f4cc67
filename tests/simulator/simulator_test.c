/* The simulator runs right kernels rightly, and catches wrong ones. */
#include "runtime/cuda/driver.h"
#include "tests/gen/rig.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 256, BLOCKS = 40, N = THREADS * BLOCKS };

static Val lane_of(Gen *g) { return gen_with(g, OP_AND, gpu_thread(g), WARP - 1); }
static Val is_first(Gen *g, Val index) { return gen_with(g, OP_EQ, index, 0); }

static Val warp_sum(Gen *g, Val x) {
    for (int by = WARP / 2; by; by /= 2) x = gen_add(g, x, gpu_shuffle(g, SHUFFLE_XOR, x, gen_int(g, by)));
    return x;
}

static int wrong_block_sums(Rig *rig, Gen *g, bool barrier) {
    rig_open(rig);
    RIG_KERNEL (rig, THREADS, ARR_I64, ARR_I64) {
        Ptr partial = gpu_shared(g, ARR_I64, THREADS / WARP);
        Val warp = gen_with(g, OP_IDIV, gpu_thread(g), WARP), sum = warp_sum(g, rig->place);
        GEN_IF (g, is_first(g, lane_of(g))) gen_store(g, partial, warp, sum);
        if (barrier) gpu_barrier(g);
        GEN_IF (g, is_first(g, warp)) {
            Var mine = gen_var(g, gen_int(g, 0));
            GEN_IF (g, gen_with(g, OP_LT, lane_of(g), THREADS / WARP))
                gen_set(g, mine, gen_load(g, partial, lane_of(g)));
            gen_store(g, rig->out, gpu_block(g), warp_sum(g, gen_get(g, mine)));
        }
    }
    rig_compile(rig);
    int64_t out[BLOCKS] = {0};
    rig_run(rig, 0, N, (Bytes){0}, BYTES(out));
    int wrong = 0;
    for (int b = 0; b < BLOCKS; b++) wrong += out[b] != b * THREADS * THREADS + THREADS * (THREADS - 1) / 2;
    return wrong;
}

RIG_TEST(a_block_reduction_is_right) { assert_int_equal(wrong_block_sums(rig, g, true), 0); }
RIG_TEST(without_its_barrier_it_is_wrong) { assert_true(wrong_block_sums(rig, g, false) > BLOCKS / 2); }

RIG_TEST(an_increment_that_is_not_atomic_loses_counts) {
    rig_open(rig);
    RIG_KERNEL (rig, THREADS, ARR_I32, ARR_I32)
        gen_set(g, rig->out, gen_with(g, OP_ADD, gen_get(g, rig->out), 1));
    rig_compile(rig);
    int32_t out[] = {0};
    rig_run(rig, 0, 10 * N, (Bytes){0}, BYTES(out));
    assert_in_range(out[0], 1, 10 * N - 1);
}

RIG_TEST(shuffles_move_every_type) {
    rig_open(rig);
    for (Type type = 0; (int)type < TYPE_COUNT; type++)
        RIG_KERNEL (rig, WARP, type, type) {
            Val from = gen_sub(g, gen_int(g, WARP - 1), rig->place);
            Val reversed = gpu_shuffle(g, SHUFFLE_FROM, gen_load(g, rig->in, rig->place), from);
            gen_store(g, rig->out, rig->place, gpu_shuffle(g, SHUFFLE_UP, reversed, gen_int(g, 3)));
        }
    rig_compile(rig);
    for (Type type = 0; (int)type < TYPE_COUNT; type++) {
        uint8_t in[WARP * sizeof(Scalar)], out[sizeof in] = {0};
        size_t size = arr_type_size(type);
        for (size_t i = 0; i < sizeof in; i++) in[i] = type == ARR_BOOL ? i % 3 == 0 : i % 251;
        rig_run(rig, type, WARP, (Bytes){in, WARP * size}, (Bytes){out, WARP * size});
        for (int i = 0; i < WARP; i++)
            assert_memory_equal(out + i * size, in + (WARP - 1 - (i < 3 ? i : i - 3)) * size, size);
    }
}

RIG_TEST(warps_go_on_without_the_lanes_that_ended) {
    enum { ALIVE = 20, RESULTS = 2 };
    rig_open(rig);
    RIG_KERNEL (rig, WARP, ARR_U32, ARR_U32)
        GEN_IF (g, gen_with(g, OP_LT, rig->place, ALIVE)) {
            Val lane = gen_convert(g, ARR_U32, rig->place), odd = gen_with(g, OP_AND, lane, 1),
                results[RESULTS];
            gpu_barrier(g);
            results[0] = gpu_ballot(g, gen_convert(g, ARR_BOOL, odd));
            gpu_warp_barrier(g);
            results[1] = gpu_shuffle(g, SHUFFLE_XOR, lane, gen_int(g, 1));
            gen_store_vector(g, gen_offset(g, rig->out, gen_with(g, OP_MUL, lane, RESULTS)), RESULTS,
                             results);
        }
    rig_compile(rig);
    uint32_t out[ALIVE][RESULTS] = {0};
    rig_run(rig, 0, WARP, (Bytes){0}, BYTES(out));
    for (int i = 0; i < ALIVE; i++) {
        uint32_t want[] = {0xaaaaa, i ^ 1};
        assert_memory_equal(out[i], want, sizeof want);
    }
}

/* Each block waits for the one before it in `order`, and then adds one to its count. */
static void count_along_a_chain(Rig *rig, Gen *g, bool by_ticket) {
    rig_open(rig);
    RIG_KERNEL (rig, 1, ARR_I64, ARR_I64) {
        Val order = by_ticket ? gen_atomic(g, OP_ADD, rig->in, gen_int(g, 1)) : gpu_block(g);
        Ptr before = gen_offset(g, rig->out, order);
        GEN_LOOP (g) gen_while(g, is_first(g, gen_atomic_load(g, before)));
        gen_atomic_store(g, gen_offset(g, before, gen_int(g, 1)),
                         gen_with(g, OP_ADD, gen_atomic_load(g, before), 1));
    }
    rig_compile(rig);
    int64_t tickets[] = {0}, counts[N + 1] = {1};
    rig_run(rig, 0, N, BYTES(tickets), BYTES(counts));
    assert_int_equal(counts[N], N + 1);
}

RIG_TEST(blocks_may_wait_for_those_that_started) { count_along_a_chain(rig, g, true); }
RIG_FAILURE(but_not_for_a_lower_number, "deadlock: threads spin") { count_along_a_chain(rig, g, false); }

#define WRONG_KERNEL(name, words)                                                                            \
    static void name##_code(Rig *rig, Gen *g);                                                               \
    RIG_FAILURE(name, words) {                                                                               \
        rig_open(rig);                                                                                       \
        RIG_KERNEL (rig, THREADS, ARR_I32, ARR_I32) name##_code(rig, g);                                     \
        rig_compile(rig);                                                                                    \
        int32_t in[THREADS] = {0}, out[THREADS] = {0};                                                       \
        rig_run(rig, 0, THREADS, BYTES(in), BYTES(out));                                                     \
    }                                                                                                        \
    static void name##_code(Rig *rig, Gen *g)

static void keep(Rig *rig, Val value) { gen_store(&rig->g, rig->out, rig->place, value); }

WRONG_KERNEL(a_write_past_the_end,
             "thread 255: a write of 4 bytes at offset 1024 is out of bounds of a buffer") {
    gen_store(g, rig->out, gen_with(g, OP_ADD, rig->place, 1), gen_get(g, rig->in));
}

WRONG_KERNEL(a_read_before_shared_memory, "offset -4 is out of bounds of a shared array") {
    Ptr shared = gpu_shared(g, ARR_I32, THREADS);
    gen_store(g, shared, rig->place, gen_get(g, rig->in));
    gpu_barrier(g);
    keep(rig, gen_load(g, shared, gen_with(g, OP_SUB, rig->place, 1)));
}

WRONG_KERNEL(a_misaligned_vector, "is not aligned to 16 bytes") {
    Val values[4];
    gen_load_vector(g, gen_offset(g, rig->in, lane_of(g)), 4, values);
    keep(rig, gen_add(g, values[0], values[3]));
}

WRONG_KERNEL(a_read_of_host_memory, "is not device memory") {
    keep(rig, gen_get(g, (Ptr){LLVMConstIntToPtr(gen_int(g, (int64_t)rig).ref, LLVMTypeOf(rig->in.ref)),
                               ARR_I32}));
}

WRONG_KERNEL(a_barrier_in_a_condition, "divergent barrier") {
    GEN_IF (g, is_first(g, lane_of(g))) gpu_barrier(g);
    keep(rig, gen_get(g, rig->in));
    gpu_barrier(g);
}

WRONG_KERNEL(a_shuffle_in_a_condition, "deadlock: every thread waits") {
    GEN_IF (g, is_first(g, lane_of(g))) keep(rig, warp_sum(g, gen_get(g, rig->in)));
    gpu_barrier(g);
}

/* ---- The driver */

static const Driver *enter_context(void) {
    const Driver *driver = driver_load(&(Error){0});
    CUcontext context;
    assert_non_null(driver);
    assert_int_equal(driver->cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    assert_int_equal(driver->cuMemAlloc(&(CUdeviceptr){0}, 1), CUDA_ERROR_INVALID_CONTEXT);
    assert_int_equal(driver->cuCtxPushCurrent(context), CUDA_SUCCESS);
    return driver;
}

static void the_driver_checks_its_arguments(void **) {
    const Driver *driver = enter_context();
    CUdeviceptr address;
    CUstream stream;
    uint8_t bytes[4];
    assert_int_equal(driver->cuMemAlloc(&address, (size_t)5 << 30), CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_equal(driver->cuMemAlloc(&address, 3), CUDA_SUCCESS);
    assert_int_equal(driver->cuStreamCreate(&stream, 0), CUDA_SUCCESS);
    assert_int_equal(driver->cuMemcpyDtoHAsync(bytes, address, 4, stream), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(driver->cuMemcpyDtoHAsync(bytes, address, 3, stream), CUDA_SUCCESS);
    assert_memory_equal(bytes, "\xf5\xf5\xf5", 3);
    assert_int_equal(driver->cuStreamDestroy(stream), CUDA_SUCCESS);
    assert_int_equal(driver->cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(driver->cuMemFree(address), CUDA_SUCCESS);
    assert_int_equal(driver->cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(driver->cuCtxPopCurrent(NULL), CUDA_SUCCESS);
    assert_int_equal(driver->cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
}

static void expect_death(int by, void (*misuse)(const Driver *, CUdeviceptr)) {
    pid_t child = fork();
    if (child == 0) {
        const Driver *driver = enter_context();
        CUdeviceptr address;
        driver->cuMemAlloc(&address, 1);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(by, SIG_DFL);
        misuse(driver, address);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == by);
}

static void dereference(const Driver *, CUdeviceptr address) { *(volatile char *)address = 0; }
static void leak(const Driver *driver, CUdeviceptr) { driver->cuDevicePrimaryCtxRelease(0); }

static void a_host_access_or_a_leak_is_fatal(void **) {
    expect_death(SIGSEGV, dereference);
    expect_death(SIGABRT, leak);
}

static void any_call_can_be_made_to_fail(void **) {
    bool (*fail_call)(long) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "simulator_fail_call");
    int reported = 0;
    for (long n = 1;; n++) {
        fail_call(n);
        Error error = rig_try(a_block_reduction_is_right_body);
        if (!fail_call(0)) break;
        reported += strstr(error.message, "asked to fail") != NULL;
    }
    assert_true(reported >= 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_reduction_is_right),
        cmocka_unit_test(without_its_barrier_it_is_wrong),
        cmocka_unit_test(an_increment_that_is_not_atomic_loses_counts),
        cmocka_unit_test(shuffles_move_every_type),
        cmocka_unit_test(warps_go_on_without_the_lanes_that_ended),
        cmocka_unit_test(blocks_may_wait_for_those_that_started),
        cmocka_unit_test(but_not_for_a_lower_number),
        cmocka_unit_test(a_write_past_the_end),
        cmocka_unit_test(a_read_before_shared_memory),
        cmocka_unit_test(a_misaligned_vector),
        cmocka_unit_test(a_read_of_host_memory),
        cmocka_unit_test(a_barrier_in_a_condition),
        cmocka_unit_test(a_shuffle_in_a_condition),
        cmocka_unit_test(the_driver_checks_its_arguments),
        cmocka_unit_test(a_host_access_or_a_leak_is_fatal),
        cmocka_unit_test(any_call_can_be_made_to_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
