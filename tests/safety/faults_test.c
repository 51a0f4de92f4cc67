/* Fails each of arr's own host allocations in turn, and on the simulator each call to the driver. The
 * simulator aborts on a leak of the device's memory, and LeakSanitizer finds the host's. */
#include <arr/arr.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* ---- Faults. Each of these makes the nth from now fail, or none for 0, and tells whether the last one did.
 */

typedef bool Fault(long n);

static atomic_long allocations_left;

static bool fail_allocation(long n) { return atomic_exchange(&allocations_left, n ? n : -1) == 0; }

/* The linker sends arr's calls here, and not LLVM's. */
#define FAILING(type, name, parameters, arguments, fails, failure)                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters { return (fails) ? (failure) : name arguments; }
#define IS_DUE (allocations_left > 0 && --allocations_left == 0)
FAILING(void *, malloc, (size_t size), (size), IS_DUE, NULL)
FAILING(void *, calloc, (size_t count, size_t size), (count, size), IS_DUE, NULL)
FAILING(void *, realloc, (void *old, size_t size), (old, size), IS_DUE, NULL)
FAILING(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), IS_DUE, NULL)
FAILING(int, posix_memalign, (void **to, size_t alignment, size_t size), (to, alignment, size), IS_DUE,
        ENOMEM)
FAILING(char *, strdup, (const char *text), (text), IS_DUE, NULL)

static atomic_int threads_left = INT_MAX; /* each that is refused takes it further below 0 */

FAILING(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t *how, void *(*body)(void *), void *env),
        (thread, how, body, env), threads_left-- <= 0, EAGAIN)

static void *loaded_driver(void) { return dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD); }

static bool fail_driver_call(long n) { return ((Fault *)dlsym(loaded_driver(), "simulator_fail_call"))(n); }

/* ---- Uses. Each gives false if a call fails, and asserts that the result is right if none does. */

typedef struct Use {
    arr_program *(*compile)(arr_context *context);
    bool (*run)(arr_context *context, arr_program *program);
} Use;

static bool holds(arr_array *result, const int64_t *right, int count) {
    int64_t got[8];
    assert_int_equal(arr_array_size(result), count);
    bool ok = arr_array_read(result, got);
    if (ok) assert_memory_equal(got, right, (size_t)count * sizeof *got);
    return ok;
}

/* It uploads, fetches, loops, writes in place and may fail. */
static arr_program *compile_loop(arr_context *context) {
    return arr_compile_source(context, "fn main(x: i64[n], i: i64[m]) {\n"
                                       "  var y = x[i]\n"
                                       "  while sum(y) < 20 { y[1:] += y[:-1] }\n"
                                       "  filter(v => v > 3, y)\n"
                                       "}\n");
}

static bool run_loop_at(arr_context *context, arr_program *program, int64_t last_index) {
    int64_t x[] = {1, 2, 3}, i[] = {2, 0, 0, 0, last_index}, length = 3, stride = 2;
    arr_array *in[2] = {0}, *out = NULL;
    bool ok = (in[0] = arr_array_new(context, ARR_I64, 1, &length, x)) &&
              (in[1] = arr_array_wrap(context, ARR_I64, 1, &length, &stride, i, ARR_HOST)) &&
              arr_run(program, in, 2, &out, 1) && holds(out, (int64_t[]){10, 14}, 2);
    arr_array_free(out);
    arr_array_free(in[0]);
    arr_array_free(in[1]);
    return ok;
}

static bool run_loop(arr_context *context, arr_program *program) { return run_loop_at(context, program, 1); }

/* A graph from C; with pinned memory, events, a profile and a run that does not wait. */
static arr_program *compile_graph(arr_context *context) {
    arr_graph *g = arr_graph_new();
    arr_val x = arr_param(g, "x", "i64[n]");
    arr_program *program = arr_compile(context, g, arr_add(g, arr_index(g, x, ARR_LIST(x)), arr_int(g, 4)));
    arr_graph_free(g);
    return program;
}

static bool run_later(arr_context *context, arr_program *program) {
    int64_t *data, length = 2;
    arr_event *event = NULL;
    arr_array *array = arr_array_pinned(context, ARR_I64, 1, &length, (void **)&data);
    if (array) data[0] = 1;
    bool ok = array && arr_profile_start(context) && arr_run_into(program, &array, 1, &array, 1) &&
              (event = arr_event_record(context)) && arr_follow(context, event) && arr_event_wait(event) &&
              arr_poll(context) == ARR_DONE && arr_profile_stop(context);
    if (ok) assert_memory_equal(data, ((int64_t[]){4, 5}), 2 * sizeof *data);
    arr_event_free(event);
    arr_array_free(array);
    return ok;
}

/* From a source to a sink, in two chunks, through a transform and a sort. */
static arr_program *compile_stream(arr_context *context) {
    arr_context_set_memory(context, 1);
    return arr_compile_source(
        context,
        "fn main(x: i64[m, n]) = fromSeq(mapSeq(row => sort(i64(round(real(fft(f64(row))))))[0], toSeq(x)))");
}

static int64_t read_rows(void *to, size_t bytes, void *env) {
    const int64_t **next = env;
    memcpy(to, *next, bytes);
    *next += bytes / sizeof **next;
    return (int64_t)bytes;
}

static bool write_rows(const void *data, size_t bytes, void *env) {
    int64_t **next = env;
    memcpy(*next, data, bytes);
    *next += bytes / sizeof **next;
    return true;
}

static bool run_stream(arr_context *context, arr_program *program) {
    const int64_t rows[] = {1, 2, 7, 3}, *from = rows;
    int64_t got[2], *to = got;
    arr_array *in = arr_array_source(context, "rows", ARR_I64, 2, (int64_t[]){2, 2}, read_rows, &from), *out;
    bool ok =
        in && arr_run_to(program, &in, 1, &(arr_sink){"least", .write = write_rows, .env = &to}, &out, 1);
    if (ok) assert_memory_equal(got, ((int64_t[]){-1, 4}), sizeof got);
    arr_array_free(in);
    return ok;
}

/* A loop that never waits, with zeroings, a check, and operands that change from turn to turn. */
static arr_program *compile_replayed(arr_context *context) {
    return arr_compile_source(context, "fn main(x: i64[n]) {\n"
                                       "  var y = x\n"
                                       "  for t in range(50) { y = sort(y[x] + t + histogram(x, n)) }\n"
                                       "  y\n"
                                       "}\n");
}

static bool run_replayed(arr_context *context, arr_program *program) {
    arr_array *in = arr_array_new(context, ARR_I64, 1, (int64_t[]){3}, (int64_t[]){1, 2, 0}), *out = NULL;
    bool ok = in && arr_run(program, &in, 1, &out, 1) && holds(out, (int64_t[]){1275, 1276, 1277}, 3);
    arr_array_free(out);
    arr_array_free(in);
    return ok;
}

static const Use uses[] = {
    {compile_loop, run_loop}, {compile_graph, run_later}, {compile_stream, run_stream}};

/* ---- Each fault in turn */

static void expect_reason(const arr_context *context, Fault *fault) {
    const char *message = arr_error_message(context);
    if (!message || !strstr(message, fault == fail_allocation ? "out of memory" : " error "))
        fail_msg("the reason is %s", message ? message : "missing");
}

/* After a failure the same context, and the same program if there is one, must work. */
static void recover(Use use, arr_context *context, arr_program **program) {
    arr_profile_stop(context);
    if (!*program) *program = use.compile(context);
    if (!*program || !use.run(context, *program)) fail_msg("%s", arr_error(context));
}

static void from_the_start(Fault *fault, Use use) {
    long n = 0;
    for (bool reached = true; reached;) {
        fault(++n);
        arr_context *context = arr_context_new(NULL);
        arr_program *program = context ? use.compile(context) : NULL;
        bool ok = program && use.run(context, program);
        reached = fault(0);
        assert_true(ok || reached);
        if (!ok) expect_reason(context, fault);
        if (!ok && context) recover(use, context, &program);
        arr_program_free(program);
        arr_context_free(context);
    }
    assert_true(n > 10);
}

static void once_compiled(Fault *fault, Use use) {
    arr_context *context = arr_context_new(NULL);
    arr_program *program = NULL;
    long n = 0;
    for (bool reached = true; reached;) {
        recover(use, context, &program);
        fault(++n);
        bool ok = use.run(context, program);
        reached = fault(0);
        assert_true(ok || reached);
        if (!ok) expect_reason(context, fault);
    }
    assert_true(n > 1);
    arr_program_free(program);
    arr_context_free(context);
}

static bool on_simulator(void) { return strcmp(getenv("ARR_DEVICE"), "cpu") != 0; }

static void each_host_allocation_may_fail(void **state) {
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        once_compiled(fail_allocation, uses[i]);
        if (i == 1 || (i == 0 && !on_simulator())) from_the_start(fail_allocation, uses[i]);
    }
}

static void each_driver_call_may_fail(void **state) {
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        once_compiled(fail_driver_call, uses[i]);
        if (i == 1) from_the_start(fail_driver_call, uses[i]);
    }
}

/* With exact memory, each buffer that is freed would end a batch. */
static void each_call_of_a_replay_may_fail(void **state) {
    unsetenv("ARR_EXACT_MEMORY");
    Use use = {compile_replayed, run_replayed};
    once_compiled(fail_driver_call, use);
    setenv("ARR_EXACT_MEMORY", "1", true);
    assert_true(*(long *)dlsym(loaded_driver(), "simulator_graph_launches") > 0);
}

/* ---- Other faults */

static void a_failed_check_leaves_the_device_usable(void **state) {
    arr_context *context = arr_context_new(NULL);
    arr_program *program = compile_loop(context);
    assert_false(run_loop_at(context, program, 3));
    assert_non_null(strstr(arr_error_message(context), "bounds"));
    assert_true(run_loop(context, program));
    arr_program_free(program);
    arr_context_free(context);
}

/* The compiler must have one, for its stack. */
static void threads_may_be_refused(void **state) {
    const char *text =
        "[sum(sort(-range(1 << 17))[-4:]), i64(round(sum(real(fft(f64(range(1 << 17) + 1))))))]";
    setenv("OMP_NUM_THREADS", "64", true);
    arr_context *context = arr_context_new(NULL);
    unsetenv("OMP_NUM_THREADS");
    threads_left = 0;
    assert_null(arr_evaluate(context, text, NULL));
    assert_non_null(strstr(arr_error_message(context), "thread could not start"));
    threads_left = 1;
    arr_array *result = arr_evaluate(context, text, NULL);
    assert_true(atomic_exchange(&threads_left, INT_MAX) < 0);
    assert_true(result && holds(result, (int64_t[]){-6, 1 << 17}, 2));
    arr_array_free(result);
    arr_context_free(context);
}

static void the_cpu_never_loads_the_driver(void **state) { assert_null(loaded_driver()); }

static bool has_room_for(arr_context *context, int64_t megabytes) {
    arr_array *array = arr_array_new(context, ARR_U8, 1, (int64_t[]){megabytes << 20}, NULL);
    arr_array_free(array);
    return array;
}

static void transform(arr_context *context, arr_program *program, int64_t length) {
    arr_array *x = arr_array_new(context, ARR_C64, 1, &length, NULL), *y;
    assert_true(arr_run(program, &x, 1, &y, 1));
    arr_array_free(x);
    arr_array_free(y);
}

/* The simulator has 16 MiB here, and a plan for a transform takes 1. */
static void what_is_kept_gives_way(void **state) {
    unsetenv("ARR_EXACT_MEMORY");
    arr_context *context = arr_context_new(NULL);
    arr_program *program = arr_compile_source(context, "fn main(x: c64[n]) = fft(x)");
    assert_true(has_room_for(context, 8));
    for (int64_t length = 1; length <= 12; length++) transform(context, program, length);
    assert_true(has_room_for(context, 15));
    assert_false(has_room_for(context, 17));
    assert_non_null(strstr(arr_error_message(context),
                           "17825792 bytes are needed, and arrays already hold 0 of its 16777216"));
    arr_program_free(program);
    arr_context_free(context);
}

int main(void) {
    const struct CMUnitTest cpu[] = {cmocka_unit_test(a_failed_check_leaves_the_device_usable),
                                     cmocka_unit_test(each_host_allocation_may_fail),
                                     cmocka_unit_test(threads_may_be_refused),
                                     cmocka_unit_test(the_cpu_never_loads_the_driver)};
    const struct CMUnitTest simulator[] = {
        cmocka_unit_test(a_failed_check_leaves_the_device_usable),
        cmocka_unit_test(each_host_allocation_may_fail), cmocka_unit_test(each_driver_call_may_fail),
        cmocka_unit_test(each_call_of_a_replay_may_fail), cmocka_unit_test(what_is_kept_gives_way)};
    setenv("ARR_SIMULATOR_MEGABYTES", "16", true);
    return on_simulator() ? cmocka_run_group_tests(simulator, NULL, NULL)
                          : cmocka_run_group_tests(cpu, NULL, NULL);
}
