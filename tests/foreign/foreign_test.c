/* Registered functions, and how the libraries are called. */
#include "../language/fixture.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* ---- Registered functions */

typedef struct Log {
    int calls, releases;
    int64_t batch;
    arr_foreign_array inputs[2];
} Log;

static Log seen;

static bool on_gpu(void) { return arr_context_device(context)->capability; }

static void copy(const arr_foreign_call *call, void *to, const void *from, size_t bytes) {
    if (!on_gpu()) {
        memcpy(to, from, bytes);
        return;
    }
    int (*on_stream)(void *, const void *, size_t, void *) =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "cuMemcpyDtoDAsync_v2");
    assert_int_equal(on_stream(to, from, bytes, call->stream), 0);
}

/* Gives its inputs joined, and then the first element of the first. */
static bool join(const arr_foreign_call *call, void *env) {
    seen.calls++;
    seen.batch = call->batch;
    memcpy(seen.inputs, call->inputs, sizeof seen.inputs);
    assert_ptr_equal(call->stream, arr_cuda_stream(context));
    const arr_foreign_array *x = call->inputs, *y = x + 1, *joined = call->outputs, *first = joined + 1;
    for (int64_t i = 0, n = x->shape[0]; i < call->batch; i++) {
        int64_t *row = (int64_t *)joined->data + i * joined->batch_stride;
        copy(call, row, (int64_t *)x->data + i * x->batch_stride, (size_t)n * sizeof *row);
        copy(call, row + n, (int64_t *)y->data + i * y->batch_stride, sizeof *row);
        copy(call, (int64_t *)first->data + i * first->batch_stride, row, sizeof *row);
    }
    return true;
}

static bool refuse(const arr_foreign_call *call, void *env) {
    seen.calls++;
    return env && arr_foreign_fail(call, "%s", (const char *)env);
}

static void release(void *env) { seen.releases++; }

static void offer(const char *name, arr_foreign_function *function, bool batched, void *env) {
    assert_true(arr_foreign_register(context, &(arr_foreign){name, function, function, batched, env}));
}

static arr_program *program;

static arr_program *compiled(const char *main) {
    char text[1024];
    snprintf(text, sizeof text,
             "foreign fn join(x: i64[n], y: i64) -> (i64[n + 1], i64)\n"
             "foreign fn risky(x: i64[n]) -> i64[n] = x + 1\n"
             "foreign fn untyped(x)\n"
             "fn main%s",
             main);
    arr_program_free(program);
    return program = arr_compile_source(context, text);
}

static int set_up(void **state) {
    seen = (Log){0};
    return open_context(state);
}

static int tear_down(void **state) {
    arr_program_free(program);
    program = NULL;
    return close_context(state);
}

static void shapes_come_from_the_sizes(void **state) {
    offer("join", join, false, NULL);
    compiled("(x: i64[n], y: i64) = join(x, y)");
    expect_run(program, TEXTS("[1, 2]", "7"), TEXTS("[1, 2, 7]", "1"));
    expect_run(program, TEXTS("[4, 5, 6]", "0"), TEXTS("[4, 5, 6, 0]", "4"));
    expect_run(compiled("(x: i32[n]) = join(reverse(x), sum(x)).0 * 2"), TEXTS("[1i32, 2]"),
               TEXTS("[4, 2, 6]"));
    expect_run(compiled("() = range(join([3, 4], 0).1)"), NO_TEXTS, TEXTS("[0, 1, 2]"));
}

static void a_graph_can_declare_one(void **state) {
    offer("join", join, false, NULL);
    arr_graph *g = arr_graph_new();
    arr_val joined = arr_foreign_fn(g, context, "foreign fn join(x: i64[n], y: i64) -> (i64[n + 1], i64)");
    arr_val fallen = arr_foreign_fn(g, context, "foreign fn risky(x: i64[n]) -> i64[n] = x + 1");
    arr_val x = arr_apply(g, fallen, ARR_LIST(arr_param(g, "x", "i64[m]")));
    program = arr_compile(context, g, arr_apply(g, joined, ARR_LIST(x, arr_int(g, 7))));
    arr_graph_free(g);
    expect_run(program, TEXTS("[1, 2]"), TEXTS("[2, 3, 7]", "2"));
    assert_int_equal(seen.calls, 1);

    g = arr_graph_new();
    assert_null(arr_foreign_fn(g, context, "fn plain(x) = x"));
    assert_non_null(strstr(arr_graph_error(g), "one foreign fn"));
    arr_graph_free(g);
}

static void a_dense_argument_is_not_copied(void **state) {
    offer("join", join, false, NULL);
    arr_array *x = arr_array_new(context, ARR_I64, 1, (int64_t[]){3}, NULL), *y;
    assert_true(arr_run(compiled("(x: i64[n]) = join(x, 1).0"), &x, 1, &y, 1));
    assert_ptr_equal(seen.inputs[0].data, arr_array_data(x));
    expect_array(y, "[0, 0, 0, 1]");
    arr_array_free(x);
}

static void a_lambda_makes_one_batch(void **state) {
    offer("join", join, true, NULL);
    compiled("(x: i64[m, n]) = generate([m, 2], (i, j) => join(x[i], j).0)");
    expect_run(program, TEXTS("[[5], [6]]"), TEXTS("[[[5, 0], [5, 1]], [[6, 0], [6, 1]]]"));
    assert_int_equal(seen.calls, 1);
    assert_int_equal(seen.batch, 4);
    expect_run(program, TEXTS("fill([0, 1], 0)"), TEXTS("fill([0, 2, 2], 0)"));
    assert_int_equal(seen.calls, 1);
}

static void instances_can_come_one_by_one(void **state) {
    offer("join", join, false, NULL);
    compiled("(x: i64[n]) = generate([3], i => join(x, i))");
    expect_run(program, TEXTS("[8]"), TEXTS("[[8, 0], [8, 1], [8, 2]]", "[8, 8, 8]"));
    assert_int_equal(seen.calls, 3);
    assert_int_equal(seen.batch, 1);
    assert_int_equal(seen.inputs[0].batch_stride, 0);
}

static void a_loop_calls_on_each_turn(void **state) {
    offer("join", join, false, NULL);
    compiled("(n: i64) { var x = [9i64]; for t in range(n) { x = join(x, t).0 }; x }");
    expect_run(program, TEXTS("3"), TEXTS("[9, 0, 1, 2]"));
    assert_int_equal(seen.calls, 3);
}

static void another_kind_of_device_falls_back(void **state) {
    arr_foreign other = {"risky", on_gpu() ? refuse : NULL, on_gpu() ? NULL : refuse};
    assert_true(arr_foreign_register(context, &other));
    expect_run(compiled("(x: i64[n]) = risky(x)"), TEXTS("[1]"), TEXTS("[2]"));
    assert_null(compiled("(x: i64[n]) = join(x, 1)"));
    expect_error("join has no implementation");
}

static void a_failure_is_an_ordinary_error(void **state) {
    offer("risky", refuse, false, "100% broken");
    offer("join", refuse, false, NULL);
    expect_failure(compiled("(x: i64[n]) = risky(x)"), TEXTS("[1]"),
                   ":4:22: error: the foreign function risky failed: 100% broken");
    expect_failure(compiled("(x: i64[n]) = join(x, 1).1"), TEXTS("[1]"), "join failed: it gave no reason");
    expect_run(compiled("(x: i64[n]) = -x"), TEXTS("[1]"), TEXTS("[-1]"));
}

static void what_is_not_chosen_is_not_called(void **state) {
    offer("risky", refuse, false, "no");
    const char *mains[] = {"(x: i64[n]) = if sum(x) < 0 { risky(x) } else { x }",
                           "(x: i64[n]) = where(x < 0, risky(x), x)"};
    for (int i = 0; i < 2; i++) {
        expect_run(compiled(mains[i]), TEXTS("[1, 2]"), TEXTS("[1, 2]"));
        expect_failure(program, TEXTS("[1, -2]"), "risky failed");
    }
    assert_int_equal(seen.calls, 2);
}

static void wrong_uses_are_refused(void **state) {
    assert_false(arr_foreign_register(context, &(arr_foreign){0}));
    expect_error("needs a name");
    offer("untyped", refuse, false, NULL);
    assert_false(arr_foreign_register(context, &(arr_foreign){"untyped"}));
    expect_error("registered already");
    assert_null(compiled("() = untyped(1)"));
    expect_error("needs a result type");
    offer("risky", refuse, false, NULL);
    assert_null(compiled("(x: i64[n]) = generate([n], i => sum(risky(x[:i])))"));
    expect_error("foldSeg");
}

static void a_registration_ends_with_its_context(void **state) {
    arr_context *own = arr_context_new(NULL);
    assert_true(arr_foreign_register(own, &(arr_foreign){"f", .release = release}));
    assert_int_equal(seen.releases, 0);
    arr_context_free(own);
    assert_int_equal(seen.releases, 1);
}

static void free_module(void *module) {
    seen.releases++;
    arr_cuda_module_free(module);
}

/* Although a module keeps its context alive. */
static void a_registration_can_own_a_module(void **state) {
    if (!on_gpu()) skip();
    arr_context *own = arr_context_new(NULL);
    const char *ptx = arr_ptx(compiled("(x: f32[n]) = -x"), NULL);
    arr_cuda_module *module = arr_cuda_load(own, ptx, strlen(ptx), NULL, NULL);
    assert_non_null(module);
    assert_true(arr_foreign_register(own, &(arr_foreign){"f", .env = module, .release = free_module}));
    arr_context_free(own);
    assert_int_equal(seen.releases, 1);
}

/* ---- Libraries */

static void expect_plan(const char *main, const char *call, int kernels) {
    const arr_listing *listing = arr_inspect(compiled(main), "sm_90", NULL, 0);
    if (!listing) fail_msg("%s", arr_error(context));
    bool calls = strstr(listing->explanation, call ? call : "call to");
    if (calls != (call != NULL) || (call && listing->kernel_count != kernels))
        fail_msg("%s", listing->explanation);
}

static void views_and_factors_need_no_kernel(void **state) {
    expect_plan("(a: f32[m, k], b: f32[k, n]) = a @ b", "gemm NN", 0);
    expect_plan("(a: f16[m, k], b: f16[n, k]) = a @ transpose(b)", "gemm NT", 0);
    expect_plan("(a: c64[k, m], b: c64[k, n]) = conj(transpose(a)) @ b", "gemm HN", 0);
    expect_plan("(a: c128[m, k], b: c128[n, k]) = a @ transpose(conj(b))", "gemm NH", 0);
    expect_plan("(a: f64[n, n], p: f64) = p * (a[1:, 2:] @ a[2:, ::1])", "gemm NN", 0);
    expect_plan("(a: f32[m, k]) = generate([m, m], (i, j) => sum(a[i] * a[j]))", "gemm NT", 0);
    expect_plan("(a: bf16[m, k], b: bf16[p, k, n]) = a @ b", "gemm NN", 0);
    expect_plan("(a: f32[p, n, n]) = generate([p], i => a[i] @ a[i])", "gemm NN", 0);
    expect_plan("(a: f32[n, n], b: f32[n, n]) = a @ b - 2 * (b @ a)", "gemm NN", 0);
    expect_plan("(a: f16[n, n], p: f16) = p * (a @ a) - 2 * (a @ transpose(a))", "gemm NN", 0);
    expect_plan("(a: c64[n, n], p: c64) = p * (a @ a) - 2 * (a @ transpose(a))", "gemm NN", 0);
    expect_plan("(a: c128[n, n]) = a @ a + (a @ transpose(a)) * 1j", "gemm NN", 0);
    expect_plan("(a: f32[m, k], b: f32[k, n], c: f32[n]) = a @ b + c", "gemm NN with a bias", 0);
    expect_plan("(a: bf16[p, m, k], b: bf16[n, k], c: bf16[n]) = c - 2 * (a @ transpose(b))",
                "gemm NT with a bias", 0);
    expect_plan("(a: f64[m, k], b: f64[k, n], c: f64[n]) = a @ b + c", "gemm NN)", 1);
    expect_plan("(x: c64[m, n]) = fft(x)", "cuFFT", 0);
    expect_plan("(x: f32[m, n]) = generate([m], i => rfft(x[i]))", "cuFFT", 0);
    expect_plan("(x: c64[m, n]) = irfft(x * x, n)", "cuFFT", 1);
}

static void thin_products_are_fused(void **state) {
    expect_plan("(a: f32[m, k], v: f32[k]) = exp(a @ v)", NULL, 0);
    expect_plan("(a: f32[m, 4], b: f32[4, n]) = a @ b", NULL, 0);
    expect_plan("(a: f32[m, k], b: f32[k, 2]) = a @ b", NULL, 0);
    expect_plan("(a: i32[n, n]) = a @ a", NULL, 0);
}

/* Column-major, with gaps, backwards, and at an odd element. */
static void arguments_may_have_any_strides(void **state) {
    enum { N = 48 };
    arr_array *dense = arr_evaluate(context, "f32(randint(1, [2 * 48 * 48 + 1], -4, 5))", NULL);
    const float *data = arr_array_data(dense);
    const int64_t layouts[][3] = {{0, 1, N},      {0, 2 * N, 1}, {1, N, 1},
                                  {N * N, -N, 1}, {0, 2 * N, 2}, {0, 0, 1}};
    compiled("(a: f32[n, n]) = all(a @ a == i64(a) @ i64(a)) && max(abs(irfft(rfft(a), n) - a)) < 1e-4");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        arr_array *a = arr_array_wrap(context, ARR_F32, 2, (int64_t[]){N, N}, layouts[i] + 1,
                                      data + layouts[i][0], arr_array_memory(dense)),
                  *same;
        assert_true(arr_run(program, &a, 1, &same, 1));
        expect_array(same, "true");
        arr_array_free(a);
    }
    arr_array_free(dense);
}

static void arguments_are_left_as_they_were(void **state) {
    arr_array *in[] = {value("complex(f32(reshape(range(15), [5, 3])), 1f32)"), value("f32(eye(9))")},
              *out[4];
    compiled("(z: c64[m, n], x: f32[k, k]) = (irfftn(z, [m, 4]), irfft(z, 5), fftn(z), rfftn(x))");
    assert_true(arr_run(program, in, 2, out, 4));
    for (int i = 0; i < 4; i++) arr_array_free(out[i]);
    expect_array(arr_convert(context, in[0], ARR_C64), "complex(f32(reshape(range(15), [5, 3])), 1f32)");
    expect_array(arr_convert(context, in[1], ARR_F32), "f32(eye(9))");
}

static const char many_lengths[] = "fn main(n: i64) { var s = 0.0; for t in range(n) { s += real(fft(fill([t "
                                   "+ 1], 1.0))[0]) }; i64(round(s)) }";

static void *transform_alone(void *sum) {
    arr_context *own = arr_context_new(NULL);
    arr_program *sums = arr_compile_source(own, many_lengths);
    arr_array *n = arr_evaluate(own, "8", NULL), *result = NULL;
    if (arr_run(sums, &n, 1, &result, 1)) arr_array_read(result, sum);
    arr_array_free(result);
    arr_array_free(n);
    arr_program_free(sums);
    arr_context_free(own);
    return NULL;
}

static void threads_can_plan_at_once(void **state) {
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    int64_t sums[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, transform_alone, &sums[i]), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) assert_int_equal(sums[i], 36);
}

/* Only the stand-in for cuFFT counts them. */
static void plans_are_reused_and_bounded(void **state) {
    expect_run(program = arr_compile_source(context, many_lengths), TEXTS("4"), TEXTS("10"));
    void *library = dlopen("libcufft.so", RTLD_NOW | RTLD_NOLOAD);
    long (*plans)(bool alive) = library ? dlsym(library, "simulator_cufft_plans") : NULL;
    if (!plans) skip();
    assert_int_equal(plans(true), 4);
    long made = plans(false);
    expect_run(program, TEXTS("4"), TEXTS("10"));
    assert_int_equal(plans(false), made);
    expect_run(program, TEXTS("40"), TEXTS("820"));
    assert_int_equal(plans(true), 16);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* An argument chooses among the tests, by a pattern. */
int main(int argc, char **argv) {
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        TEST(shapes_come_from_the_sizes),      TEST(a_dense_argument_is_not_copied),
        TEST(a_lambda_makes_one_batch),        TEST(instances_can_come_one_by_one),
        TEST(a_loop_calls_on_each_turn),       TEST(another_kind_of_device_falls_back),
        TEST(a_failure_is_an_ordinary_error),  TEST(what_is_not_chosen_is_not_called),
        TEST(wrong_uses_are_refused),          TEST(a_registration_ends_with_its_context),
        TEST(a_registration_can_own_a_module), TEST(views_and_factors_need_no_kernel),
        TEST(thin_products_are_fused),         TEST(arguments_may_have_any_strides),
        TEST(arguments_are_left_as_they_were), TEST(threads_can_plan_at_once),
        TEST(plans_are_reused_and_bounded),    TEST(a_graph_can_declare_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
