/* Contexts, arrays, the pool and the executor, with plans made by hand, on the device in $ARR_DEVICE. */
#include "runtime/context.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static arr_context *context;

static int open_context(void **) {
    context = arr_context_new(NULL);
    if (!context) print_error("%s\n", arr_error(NULL));
    return !context;
}

/* Every test must give back all that it took. */
static int close_context(void **) {
    bool leaked = context->references != 1 || context->pool.live != 0;
    arr_context_free(context);
    return leaked;
}

static void assert_error(const arr_context *on, const char *words) {
    assert_non_null(arr_error_message(on));
    if (!strstr(arr_error_message(on), words)) fail_msg("'%s' lacks '%s'", arr_error_message(on), words);
}

static void assert_elements(arr_array *array, const int64_t *want, int64_t count) {
    int64_t got[64];
    assert_non_null(array);
    assert_int_equal(arr_array_size(array), count);
    assert_true(arr_array_read(array, got));
    assert_memory_equal(got, want, (size_t)count * sizeof *got);
    arr_array_free(array);
}

#define INTS(...) ((int64_t[]){__VA_ARGS__})
#define ASSERT_ELEMENTS(array, ...) assert_elements(array, INTS(__VA_ARGS__), COUNT_OF(INTS(__VA_ARGS__)))

static arr_array *number(int64_t value) { return arr_array_new(context, ARR_I64, 0, NULL, &value); }

static arr_array *vector(const int64_t *elements, int64_t count) {
    return arr_array_new(context, ARR_I64, 1, &count, elements);
}

/* ---- Contexts and arrays */

static void names_devices(void **) {
    arr_device_info info;
    assert_true(arr_device_describe(arr_device_count() - 1, &info));
    assert_string_equal(info.id, "cpu");
    assert_false(arr_device_describe(arr_device_count(), &info));
    assert_null(arr_context_new("cuda:1x"));
    assert_error(NULL, "unknown device 'cuda:1x'");
    assert_null(arr_context_new("cuda:999"));
    assert_non_null(arr_error(NULL));
    arr_context_free(arr_context_new(arr_context_device(context)->id));
    assert_null(arr_error(NULL));
}

static void arrays_hold_their_data(void **) {
    int64_t data[] = {1, 2, 3};
    arr_array *copy = vector(data, 3), *one = number(7), *empty = vector(NULL, 0);
    data[0] = 9;
    assert_int_equal(arr_array_memory(one), ARR_HOST);
    assert_true(arr_array_read(empty, NULL));
    arr_array_free(empty);
    ASSERT_ELEMENTS(copy, 1, 2, 3);
    ASSERT_ELEMENTS(one, 7);
    ASSERT_ELEMENTS(vector(NULL, 3), 0, 0, 0);
}

static void arrays_outlive_their_context(void **) {
    arr_context *other = arr_context_new(NULL);
    arr_array *array = arr_array_new(other, ARR_I64, 1, INTS(2), INTS(4, 5));
    arr_context_free(other);
    ASSERT_ELEMENTS(array, 4, 5);
}

static void reads_any_strides(void **) {
    int64_t data[] = {0, 1, 2, 3, 4, 5};
    arr_array *owner = vector(data, 6);
    for (arr_memory memory = ARR_HOST; memory <= ARR_DEVICE; memory++) {
        const int64_t *base = memory == ARR_HOST ? data : arr_array_data(owner);
        ASSERT_ELEMENTS(arr_array_wrap(context, ARR_I64, 2, INTS(3, 2), INTS(1, 3), base, memory), 0, 3, 1, 4,
                        2, 5);
        ASSERT_ELEMENTS(arr_array_wrap(context, ARR_I64, 2, INTS(2, 2), INTS(-3, 1), base + 4, memory), 4, 5,
                        1, 2);
        ASSERT_ELEMENTS(arr_array_wrap(context, ARR_I64, 1, INTS(3), INTS(0), base + 2, memory), 2, 2, 2);
    }
    arr_array_free(owner);
}

static void refuses_bad_arrays(void **) {
    int64_t big = (int64_t)1 << 40;
    assert_null(arr_array_new(context, ARR_F32, 2, INTS(2, -1), NULL));
    assert_error(context, "f32[2, -1] has a negative extent");
    assert_null(arr_array_new(context, ARR_F32, 2, INTS(big, big), NULL));
    assert_error(context, "too large");
    assert_null(arr_array_new(context, ARR_U8, 1, INTS(big * 1024), NULL));
    assert_error(context, "1125899906842624 bytes");
    assert_null(arr_array_new(context, ARR_F32, 9, INTS(1), NULL));
    assert_error(context, "rank");
    assert_null(arr_array_new(context, (arr_type)99, 0, NULL, NULL));
    assert_error(context, "type");
    assert_null(arr_array_wrap(context, ARR_F32, 1, INTS(1), NULL, NULL, ARR_HOST));
    assert_error(context, "no data");
    assert_null(arr_array_wrap(context, ARR_F32, 1, INTS(1), NULL, (char *)&big + 1, ARR_HOST));
    assert_error(context, "aligned");
    assert_null(arr_array_wrap(context, ARR_F32, 1, INTS(3), INTS(INT64_MIN), &big, ARR_HOST));
    assert_error(context, "strides");
    assert_true(arr_wait(context));
    assert_null(arr_error(context));
}

static void describes_arrays_as_kernels_find_them(void **) {
    arr_array *owner = vector(NULL, 8);
    const int64_t *base = arr_array_data(owner);
    arr_array *views[] = {arr_array_wrap(context, ARR_I64, 2, INTS(1, 4), INTS(99, 1), base, ARR_DEVICE),
                          arr_array_wrap(context, ARR_I64, 2, INTS(1, 4), NULL, base + 1, ARR_DEVICE),
                          arr_array_wrap(context, ARR_I64, 2, INTS(1, 4), INTS(4, 2), base, ARR_DEVICE)};
    for (int k = 0; k < COUNT_OF(views); k++) {
        Argument argument;
        assert_true(array_describe(context, views[k], &argument));
        assert_int_equal(argument.dense, k == 0);
        assert_int_equal(argument_property(&argument, PROPERTY_STRIDE, 1).i, k == 2 ? 2 : 1);
        arr_array_free(views[k]);
    }
    arr_array_free(owner);
}

/* ---- The pool */

static void pool_recycles_with_little_waste(void **) {
    Pool *pool = &context->pool;
    pool->exact = false;
    for (size_t bytes = 0; bytes < 60 << 20; bytes += bytes / 3 + 1) {
        Buffer *first = pool_take(pool, bytes);
        assert_in_range(first->capacity, bytes, bytes + 256 + (bytes < 16 << 20 ? bytes / 8 : 2 << 20));
        assert_int_equal((uintptr_t)first->address % VECTOR_BYTES, 0);
        pool_drop(pool, first);
        assert_ptr_equal(pool_take(pool, bytes), first);
        pool_drop(pool, first);
    }
}

static void a_shrinking_array_reuses_its_buffer(void **) {
    Pool *pool = &context->pool;
    pool->exact = false;
    for (size_t bytes = 64 << 10; bytes; bytes -= 1 << 10) {
        Buffer *buffer = pool_take(pool, bytes);
        assert_in_range(buffer->capacity, bytes, 9 * bytes / 4);
        pool_drop(pool, buffer);
    }
    assert_in_range(pool->idle, 64 << 10, 128 << 10);
}

static void exact_pool_keeps_nothing(void **) {
    Pool *pool = &context->pool;
    pool->exact = true;
    const size_t capacities[] = {1, 4, 4, 4, 4, 8};
    for (int bytes = 0; bytes < COUNT_OF(capacities); bytes++) {
        Buffer *buffer = pool_take(pool, bytes);
        assert_int_equal(buffer->capacity, capacities[bytes]);
        pool_drop(pool, buffer);
        assert_int_equal(pool->live + pool->idle, 0);
    }
}

static void pool_stays_within_the_device(void **) {
    Pool *pool = &context->pool;
    pool->exact = false;
    context->device->info.memory = 1000 << 10;
    for (size_t bytes = 100 << 10; bytes < 900 << 10; bytes += 50 << 10) {
        Buffer *buffer = pool_take(pool, bytes);
        assert_non_null(buffer);
        assert_in_range(pool->live + pool->idle, bytes, 1000 << 10);
        pool_drop(pool, buffer);
        assert_in_range(pool->idle, 0, 500 << 10);
    }
    assert_null(arr_array_new(context, ARR_U8, 1, INTS(2000 << 10), NULL));
    assert_error(context, "out of memory");
}

/* ---- Plans */

enum { FITS, N, ONE, I, GOING, X, REGISTERS }; /* N is argument 0, or its length */
enum { INPUT, OUT, SPARE, SLOTS };

#define LIST_OF(type, ...) {(type[]){__VA_ARGS__}, COUNT_OF(((type[]){__VA_ARGS__}))}
#define STEPS(...) LIST_OF(Step, __VA_ARGS__)
#define CONST(reg, n)                                                                                        \
    {                                                                                                        \
        STEP_CONST, reg, .value = {.i = n }                                                                  \
    }
#define ALLOC(slot, ...) {STEP_ALLOC, slot, .list = LIST_OF(int, __VA_ARGS__), .type = ARR_I64}
#define LESS(to, a, b) {STEP_OP, to, {a, b}, .type = ARR_BOOL, .operand = ARR_I64, .op = OP_LT}
#define ADD(to, a, b) {STEP_OP, to, {a, b}, .type = ARR_I64, .operand = ARR_I64, .op = OP_ADD}
#define VECTOR_IN(slot)                                                                                      \
    {                                                                                                        \
        ARR_I64, 1, {N}, { OPERAND_SLOT, slot }                                                              \
    }
#define NUMBER_IN(reg)                                                                                       \
    {                                                                                                        \
        ARR_I64, 0, {0}, { OPERAND_REGISTER, reg }                                                           \
    }

/* Runs the plan on one argument, which it frees. The plan's arena is empty, so the plan may be a local. */
static bool run(Plan *plan, arr_array *array, arr_array **results) {
    Property size = arr_array_rank(array) ? PROPERTY_EXTENT : PROPERTY_VALUE;
    plan->entry = (Steps)STEPS(CONST(FITS, 1), CONST(ONE, 1), {STEP_ARGUMENT, N, .property = size});
    plan->register_count = REGISTERS;
    plan->slot_count = SLOTS;
    Argument argument;
    context_begin(context);
    Executable *executable = executable_new(context, plan);
    bool ok = executable && array_describe(context, array, &argument) &&
              executable_fits(executable, &argument) &&
              executable_run(executable, (const arr_array *[]){array}, &argument, 1, results);
    if (!ok) context_fail(context);
    executable_free(executable);
    arr_array_free(array);
    return ok;
}

static void loops_without_growing(void **) {
    Plan plan = {.steps =
                     STEPS(CONST(I, 0), CONST(X, 0), LESS(GOING, I, N),
                           {STEP_WHILE, .in = {GOING},
                            .body = STEPS(ALLOC(OUT, N), ADD(X, X, I), ADD(I, I, ONE), LESS(GOING, I, N))},
                           {STEP_IF, .in = {GOING}, .body = STEPS({STEP_SET, X, {ONE}})}),
                 .results = LIST_OF(Result, NUMBER_IN(X))};
    arr_array *result;
    context->pool.exact = false;
    assert_true(run(&plan, number(1024), &result));
    ASSERT_ELEMENTS(result, 1023 * 512);
    assert_int_equal(context->pool.idle, 1024 * sizeof(int64_t));
}

static void writes_only_what_it_owns(void **) {
    Plan plan = {
        .steps = STEPS({STEP_SHARE, OUT, {INPUT}}, {STEP_OWN, OUT}, {STEP_SHARE, SPARE, {OUT}},
                       {STEP_OWN, SPARE}, {STEP_ZERO, SPARE}, {STEP_FETCH, X, {OUT}, .type = ARR_I64}),
        .results = LIST_OF(Result, VECTOR_IN(OUT), VECTOR_IN(SPARE), NUMBER_IN(X), VECTOR_IN(INPUT))};
    arr_array *results[4];
    assert_true(run(&plan, vector(INTS(-5, 6), 2), results));
    ASSERT_ELEMENTS(results[0], -5, 6);
    ASSERT_ELEMENTS(results[1], 0, 0);
    ASSERT_ELEMENTS(results[2], -5);
    ASSERT_ELEMENTS(results[3], -5, 6);
}

static void takes_wrapped_and_empty_arguments(void **) {
    Plan plan = {.steps = STEPS({STEP_FETCH, X, {INPUT}, .type = ARR_I64}),
                 .results = LIST_OF(Result, NUMBER_IN(X))};
    int64_t data[] = {1, 2, 3};
    arr_array *result;
    assert_true(
        run(&plan, arr_array_wrap(context, ARR_I64, 1, INTS(2), INTS(-2), data + 2, ARR_HOST), &result));
    ASSERT_ELEMENTS(result, 3);
    Plan empty = {.steps = STEPS(ALLOC(OUT, N), {STEP_ZERO, OUT}),
                  .results = LIST_OF(Result, VECTOR_IN(OUT))};
    assert_true(run(&empty, arr_array_wrap(context, ARR_I64, 1, INTS(0), NULL, NULL, ARR_HOST), &result));
    assert_elements(result, data, 0);
}

static void failed_runs_leave_nothing_behind(void **) {
    Source source = {"p.arr", "a\nb[i]", 6};
    Plan plan = {.steps = STEPS(ALLOC(OUT, N), ALLOC(SPARE, N, N, N), LESS(GOING, N, ONE),
                                {STEP_CHECK, .in = {GOING}, .list = LIST_OF(int, N, ONE), .site = 0}),
                 .sites = LIST_OF(Site, {{&source, 3}, "{} is not below {} {} %s", 2}),
                 .results = LIST_OF(Result, VECTOR_IN(OUT))};
    arr_array *result;
    assert_false(run(&plan, number(5), &result));
    assert_null(result);
    assert_string_equal(arr_error(context), "p.arr:2:2: error: 5 is not below 1 {} %s\n  b[i]\n   ^");
    assert_false(run(&plan, number(1 << 19), &result));
    assert_error(context, "out of memory");
    assert_false(run(&plan, number(1 << 21), &result));
    assert_error(context, "too large");
    assert_true(run(&plan, number(0), &result));
    arr_array_free(result);
}

/* ---- Kernels and sorts, which hand-made plans have for the CPU alone */

static void need_cpu(void) {
    if (context_target(context).capability) skip();
}

/* Adds each block's input and the launch's ordinal to its output, and fails on a negative input. */
static void add_kernel(void *const *operands, int64_t first, int64_t end) {
    const int64_t *in = *(int64_t **)operands[0];
    int64_t *out = *(int64_t **)operands[1];
    for (int64_t i = first; i < end; i++) {
        out[i] += in[i] + *(int64_t *)operands[3];
        if (in[i] < 0) **(Status **)operands[2] = (Status){.rank = 1, .site = 1, .details = {in[i]}};
    }
}

static void launches_and_reports_the_first_failure(void **) {
    need_cpu();
    Step launch = {STEP_LAUNCH, .in = {N}, .kernel = 0};
    Plan plan = {
        .steps = STEPS(ALLOC(OUT, N), {STEP_ZERO, OUT}, launch, launch, LESS(GOING, ONE, N),
                       {STEP_CHECK, .in = {GOING}, .site = 0}),
        .kernels = LIST_OF(Kernel, {.host = add_kernel,
                                    .operands = LIST_OF(Operand, {OPERAND_SLOT, INPUT}, {OPERAND_SLOT, OUT},
                                                        {OPERAND_STATUS}, {OPERAND_ORDINAL})}),
        .sites = LIST_OF(Site, {.message = "too short"}, {.message = "{} is negative", .detail_count = 1}),
        .results = LIST_OF(Result, VECTOR_IN(OUT))};
    arr_array *result;
    assert_false(run(&plan, vector(INTS(1, -2), 2), &result));
    assert_error(context, "-2 is negative");
    assert_false(run(&plan, vector(INTS(-3), 1), &result));
    assert_error(context, "-3 is negative");
    assert_false(run(&plan, vector(INTS(3), 1), &result));
    assert_error(context, "too short");
    int64_t in[61], want[61];
    for (int i = 0; i < 61; i++) in[i] = i, want[i] = 2 * i + 1;
    assert_true(run(&plan, vector(in, 61), &result));
    assert_elements(result, want, 61);
}

static uint64_t key_of(Type type, const void *keys, int64_t i) {
    return scalar_load(type, (const char *)keys + (size_t)i * arr_type_size(type)).u;
}

static void check_sort(Type type, int64_t rows, int64_t length, bool with_places) {
    int64_t count = rows * length;
    uint64_t *keys = calloc((size_t)count + 1, sizeof *keys);
    for (int64_t i = 0; i < count; i++) keys[i] = (uint64_t)i * i * 0x9e3779b97f4a7c15 & 0x8300810083ff8083;
    Plan plan = {.steps = STEPS(CONST(I, rows), CONST(X, length), {STEP_SHARE, OUT, {INPUT}}, {STEP_OWN, OUT},
                                ALLOC(SPARE, N),
                                {STEP_SORT, with_places ? SPARE : -1, {OUT}, LIST_OF(int, I, X), type}),
                 .results = LIST_OF(Result, {type, 1, {N}, {OPERAND_SLOT, OUT}}, VECTOR_IN(SPARE))};
    arr_array *results[2];
    assert_true(run(&plan, arr_array_new(context, type, 1, &count, keys), results));
    const void *sorted = arr_array_data(results[0]);
    const int64_t *places = arr_array_data(results[1]);
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = key_of(type, sorted, i), before = i % length ? key_of(type, sorted, i - 1) : 0;
        assert_true(before <= key);
        if (!with_places) continue;
        assert_in_range(places[i], 0, length - 1);
        assert_int_equal(key, key_of(type, keys, i - i % length + places[i]));
        assert_true(i % length == 0 || before < key || places[i - 1] < places[i]);
    }
    arr_array_free(results[0]);
    arr_array_free(results[1]);
    free(keys);
}

static void sorts_rows_stably(void **) {
    need_cpu();
    static const int64_t shapes[][2] = {{0, 5}, {5, 0}, {3, 1}, {200, 64}, {7, 65}, {1, 10001}, {5, 3001}};
    for (Type type = ARR_U8; type <= ARR_U64; type++)
        for (int k = 0; k < 2 * COUNT_OF(shapes); k++)
            check_sort(type, shapes[k / 2][0], shapes[k / 2][1], k % 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(names_devices),
        TEST(arrays_hold_their_data),
        TEST(arrays_outlive_their_context),
        TEST(reads_any_strides),
        TEST(refuses_bad_arrays),
        TEST(describes_arrays_as_kernels_find_them),
        TEST(pool_recycles_with_little_waste),
        TEST(a_shrinking_array_reuses_its_buffer),
        TEST(exact_pool_keeps_nothing),
        TEST(pool_stays_within_the_device),
        TEST(loops_without_growing),
        TEST(writes_only_what_it_owns),
        TEST(takes_wrapped_and_empty_arguments),
        TEST(failed_runs_leave_nothing_behind),
        TEST(launches_and_reports_the_first_failure),
        TEST(sorts_rows_stably),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
