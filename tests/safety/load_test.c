/* Many threads, many calls and many compiles. Give a number to multiply the counts by: 100 makes a million
 * calls and ten thousand compiles. With one, it takes a GPU to be its own, and watches the free memory there
 * too. A pattern after that chooses tests. */
#include "../language/fixture.h"

#include <arr/cuda.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, TURNS = 20, LENGTH = 100, GPU_PAGE_KILOBYTES = 2048 };

static int scale = 1;
static bool is_alone;

static bool is_simulated(void) { return getenv("ARR_DUMP"); }

static arr_program *compile_for(arr_context *on, int64_t addend) {
    char text[128];
    snprintf(text, sizeof text, "fn main(x: i64[n], i: i64) = sum(x) + x[i] + %d", (int)addend);
    return arr_compile_source(on, text);
}

/* The program's result for LENGTH ones, less their sum; or -1. */
static int64_t run_at(arr_context *on, arr_program *program, int64_t index) {
    int64_t ones[LENGTH], got = LENGTH;
    for (int i = 0; i < LENGTH; i++) ones[i] = 1;
    arr_array *result, *in[] = {arr_array_new(on, ARR_I64, 1, (int64_t[]){LENGTH}, ones),
                                arr_array_new(on, ARR_I64, 0, NULL, &index)};
    if (arr_run(program, in, 2, &result, 1)) arr_array_read(result, &got);
    arr_array_free(result);
    arr_array_free(in[0]);
    arr_array_free(in[1]);
    return got - LENGTH - 1;
}

/* ---- Threads. cmocka's assertions are for the main one. */

typedef struct Worker {
    pthread_t thread;
    int number;
    arr_program *shared; /* or NULL, to work on a context of its own */
    int right;
} Worker;

/* Each thread must get its own results, and its own errors. */
static void *work(void *env) {
    Worker *w = env;
    arr_context *on = w->shared ? context : arr_context_new(NULL);
    arr_program *own = compile_for(on, w->number), *either = w->shared ? w->shared : own;
    char index[16];
    snprintf(index, sizeof index, "%d", 1000 + w->number);
    for (int turn = 0; turn < TURNS; turn++) {
        w->right +=
            run_at(on, own, turn) == w->number && run_at(on, either, turn) == (w->shared ? 77 : w->number);
        w->right += run_at(on, either, 1000 + w->number) == -1 && strstr(arr_error(on), index);
    }
    arr_program_free(own);
    if (!w->shared) arr_context_free(on);
    return NULL;
}

static void threads_share_a_context_or_not(void **state) {
    arr_program *shared = compile_for(context, 77);
    Worker workers[THREADS];
    for (int k = 0; k < THREADS; k++) {
        workers[k] = (Worker){.number = k, .shared = k % 2 ? shared : NULL};
        assert_int_equal(pthread_create(&workers[k].thread, NULL, work, &workers[k]), 0);
    }
    for (int k = 0; k < THREADS; k++) pthread_join(workers[k].thread, NULL);
    for (int k = 0; k < THREADS; k++) assert_int_equal(workers[k].right, 2 * TURNS);
    arr_program_free(shared);
}

/* ---- Memory */

static long heap_kilobytes(void) { return (long)((mallinfo2().uordblks + mallinfo2().hblkhd) >> 10); }

static int mapping_count(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int c; (c = getc(maps)) != EOF;) count += c == '\n';
    fclose(maps);
    return count;
}

/* The driver counts for the whole card. */
static long gpu_kilobytes(void) {
    if (!is_alone || !arr_cuda_context(context)) return 0;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*push)(void *) = dlsym(driver, "cuCtxPushCurrent_v2"),
                     (*pop)(void **) = dlsym(driver, "cuCtxPopCurrent_v2");
    int (*ask)(size_t *, size_t *) = dlsym(driver, "cuMemGetInfo_v2");
    size_t unused = 0, all = 0;
    assert_true(ask && !push(arr_cuda_context(context)) && !ask(&unused, &all) && !pop(&(void *){0}));
    return (long)((all - unused) >> 10);
}

typedef struct Usage {
    long heap, mappings, gpu;
} Usage;

/* Each thread has a context and a program, and stops after a tenth of its steps and after the rest. */
typedef struct Toil {
    bool (*step)(arr_context *on, arr_program *program, int k);
    int count;
    pthread_barrier_t barrier;
    atomic_int wrong;
} Toil;

static void *toil(void *env) {
    Toil *t = env;
    arr_context *on = arr_context_new(NULL);
    arr_program *program = compile_for(on, 5);
    for (int round = 0; round < 2; round++) {
        for (int k = 0; k < (round ? t->count : t->count / 10 + 2); k++) t->wrong += !t->step(on, program, k);
        pthread_barrier_wait(&t->barrier);
        pthread_barrier_wait(&t->barrier);
    }
    arr_program_free(program);
    arr_context_free(on);
    return NULL;
}

static Usage usage_at_stop(Toil *t) {
    pthread_barrier_wait(&t->barrier);
    Usage usage = {heap_kilobytes(), mapping_count(), gpu_kilobytes()};
    pthread_barrier_wait(&t->barrier);
    return usage;
}

/* A long run is shared among threads, to be over sooner. */
static void expect_flat(Toil t) {
    int count = scale > 1 ? THREADS : 1;
    pthread_t threads[THREADS];
    t.count /= count;
    pthread_barrier_init(&t.barrier, NULL, count + 1);
    for (int k = 0; k < count; k++) assert_int_equal(pthread_create(&threads[k], NULL, toil, &t), 0);
    Usage before = usage_at_stop(&t), after = usage_at_stop(&t);
    for (int k = 0; k < count; k++) pthread_join(threads[k], NULL);
    pthread_barrier_destroy(&t.barrier);
    Usage gain = {after.heap - before.heap, after.mappings - before.mappings, after.gpu - before.gpu};
    print_message("after %d: %+ld kB, %+ld mappings, %+ld of %ld kB on a GPU\n", t.count * count, gain.heap,
                  gain.mappings, gain.gpu, after.gpu);
    assert_int_equal(t.wrong, 0);
    assert_true(gain.heap < 128 * count && gain.mappings < 16 * count && gain.gpu <= GPU_PAGE_KILOBYTES);
}

static bool call(arr_context *on, arr_program *program, int k) {
    return k % 1000 == 1 ? run_at(on, program, LENGTH) == -1 : run_at(on, program, 0) == 5;
}

/* A sanitizer has the heap, or keeps records of its own there. */
static bool can_watch_memory(void) { return heap_kilobytes() && !getenv("GPU_SANITIZER"); }

static void calls_leave_memory_flat(void **state) {
    if (!can_watch_memory()) skip();
    expect_flat((Toil){call, is_simulated() ? 300 : 10000 * scale});
}

/* A GPU's driver takes one module at a time, so most come from its own cache. */
static bool compile(arr_context *on, arr_program *, int k) {
    arr_program *program = compile_for(on, k % 100);
    bool right = run_at(on, program, 0) == k % 100;
    arr_program_free(program);
    return right;
}

static void compiles_leave_memory_flat(void **state) {
    if (!can_watch_memory() || is_simulated()) skip(); /* the simulator keeps what it has translated */
    expect_flat((Toil){compile, 100 * scale});
}

/* ---- The same bits */

static atomic_bool busy;

static void *keep_busy(void *) {
    arr_context *other = arr_context_new(NULL);
    arr_program *program = arr_compile_source(other, "fn main() = sum(sort(uniform(1, [300000])))");
    for (arr_array *result; busy && arr_run(program, NULL, 0, &result, 1);) arr_array_free(result);
    arr_program_free(program);
    arr_context_free(other);
    return NULL;
}

static void floats_repeat_beside_other_work(void **state) {
    if (is_simulated()) skip(); /* it has one stream */
    arr_program *program = arr_compile_source(
        context,
        "fn main(x: f32[m, n]) {\n"
        "  let bits = a => sum(i64(bitcast(materialize(a), i32)))\n"
        "  let folds = [bits(sum(x)), bits(sum(x, axis=0)), bits(sum(x, axis=1))]\n"
        "  concat((folds, [bits(cumsum(flatten(x))), bits(cumsum(x, axis=0)), bits(cumsum(x, axis=1))]))\n}");
    bool is_quick = arr_context_device(context)->capability && !getenv("GPU_SANITIZER");
    arr_array *x = value(is_quick ? "normal(1, [3001, 5003])" : "normal(1, [301, 503])"), *result;
    int64_t first[6], again[6];
    pthread_t thread;
    busy = true;
    pthread_create(&thread, NULL, keep_busy, NULL);
    int same = 0;
    for (int run = 0; run <= 100 && arr_run(program, &x, 1, &result, 1); run++) {
        arr_array_read(result, run ? again : first);
        same += run && memcmp(first, again, sizeof first) == 0;
        arr_array_free(result);
    }
    busy = false;
    pthread_join(thread, NULL);
    if (same != 100) fail_msg("%d runs gave the same bits; %s", same, arr_error(context));
    arr_program_free(program);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {TEST(threads_share_a_context_or_not), TEST(calls_leave_memory_flat),
                                       TEST(compiles_leave_memory_flat),
                                       TEST(floats_repeat_beside_other_work)};
    if ((is_alone = count > 1)) scale = (int)strtol(words[1], NULL, 10);
    if (count > 2) cmocka_set_test_filter(words[2]);
    setenv("ARR_CACHE_MEGABYTES", "0", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
