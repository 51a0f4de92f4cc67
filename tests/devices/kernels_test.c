/* The user's own kernels. The arguments are vector_add as PTX, as a cubin for sm_90, and as a fatbin.
 *
 * The simulator runs only PTX that arr wrote, so the tests with any other are skipped there. */
#include "tests/language/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"

enum { PTX, CUBIN, FATBIN, IMAGE_COUNT };

typedef struct Image {
    size_t size;
    char bytes[1 << 15];
} Image;

static Image images[IMAGE_COUNT];
static arr_jit_report report;
static int squares_threads; /* the only size of block that its kernel takes */

static bool is_simulated(void) { return strcmp(arr_context_device(context)->name, "Simulated GPU") == 0; }

static void expect_refusal(bool succeeded, const char *words) {
    assert_false(succeeded);
    expect_error(words);
}

static arr_cuda_module *load(const void *image, size_t size, arr_jit_options options) {
    arr_cuda_module *module = arr_cuda_load(context, image, size, &options, &report);
    if (!module) fail_msg("%s", arr_error(context));
    return module;
}

/* ---- On the simulator too */

/* Its kernel takes only the address of its result. Text that is no PTX follows, in place of a NUL. */
static arr_cuda_module *load_squares(arr_jit_options options) {
    arr_program *program = arr_compile_source(context, "fn main() = generate([100], i => i * i)");
    const char *ptx = arr_ptx(program, NULL);
    squares_threads = (int)strtol(strstr(ptx, ".reqntid") + strlen(".reqntid"), NULL, 10);
    char *followed;
    assert_true(asprintf(&followed, "%s and more", ptx) > 0);
    arr_cuda_module *module = load(followed, strlen(ptx), options);
    free(followed);
    arr_program_free(program);
    return module;
}

static void a_kernel_is_found_launched_and_profiled(void **state) {
    arr_cuda_module_free(load_squares((arr_jit_options){40, ARR_O3})); /* the driver has now seen it */
    arr_cuda_module *module = load_squares((arr_jit_options){40, ARR_O3});
    assert_true(report.milliseconds > 0 && !*report.errors);
    assert_non_null(strstr(report.info, is_simulated() ? "40 registers, at level 3" : "registers"));
    expect_refusal(arr_cuda_find(module, "absent"), "no kernel named 'absent'");
    const arr_cuda_kernel *kernel = arr_cuda_find(module, "main_line1_map_0");
    assert_non_null(kernel);
    assert_ptr_equal(arr_cuda_find(module, "main_line1_map_0"), kernel);

    arr_array *out = arr_array_new(context, ARR_I64, 1, (int64_t[]){100}, NULL);
    const void *address = arr_array_data(out);
    assert_true(arr_profile_start(context));
    for (int y = 0; y <= 1; y++) {
        arr_launch launch = {{1, y, 1}, {squares_threads, 1, 1}};
        if (!arr_cuda_launch(kernel, &launch, (void *[]){&address}, 1)) fail_msg("%s", arr_error(context));
    }
    assert_int_equal(arr_profile_stop(context)->kernels[0].launches, 1);
    arr_cuda_module_free(module);
    expect_array(out, "range(100) * range(100)");
}

static bool launch_squares(const arr_foreign_call *call, void *kernel) {
    void *out = call->outputs[0].data;
    return arr_cuda_launch(kernel, &(arr_launch){{1, 1, 1}, {squares_threads, 1, 1}}, (void *[]){&out}, 1);
}

static void a_foreign_function_launches_a_kernel(void **state) {
    arr_cuda_module *module = load_squares((arr_jit_options){0});
    arr_foreign squares = {"squares", .cuda = launch_squares,
                           .env = (void *)arr_cuda_find(module, "main_line1_map_0")};
    assert_true(arr_foreign_register(context, &squares));
    arr_program *program = arr_compile_source(context, "foreign fn squares(x: i64[n]) -> i64[100]\n"
                                                       "fn main(x: i64[n]) = x + squares(x)[9]");
    assert_true(arr_profile_start(context));
    expect_run(program, TEXTS("[1, 2]"), TEXTS("[82, 83]"));
    const arr_profile *profile = arr_profile_stop(context);
    int calls = 0;
    for (int k = 0; k < profile->kernel_count; k++) calls += strcmp(profile->kernels[k].name, "squares") == 0;
    assert_int_equal(calls, 1);

    squares_threads = 0;
    expect_failure(program, TEXTS("[1, 2]"), "threads along x, not 0");
    arr_program_free(program);
    arr_cuda_module_free(module);
}

static void wrong_launches_are_refused(void **state) {
    arr_cuda_module *module = load_squares((arr_jit_options){0});
    const arr_cuda_kernel *kernel = arr_cuda_find(module, "main_line1_map_0");
    void *address = NULL, *arguments[] = {&address, &address};
#define LAUNCH(...) arr_cuda_launch(kernel, &(arr_launch){__VA_ARGS__}, arguments, 1)
    expect_refusal(LAUNCH({-1, 1, 1}, {1, 1, 1}), "blocks along x, not -1");
    expect_refusal(LAUNCH({1, 65536, 1}, {1, 1, 1}), "65535 blocks along y");
    expect_refusal(LAUNCH({1, 1, 1}, {1, 1, 0}), "threads along z, not 0");
    expect_refusal(LAUNCH({1, 1, 1}, {1024, 2, 1}), "threads, not 2048");
    expect_refusal(LAUNCH({1, 1, 1}, {1, 1, 1}, 1 << 20), "dynamic shared memory");
    arr_launch one = {{1, 1, 1}, {1, 1, 1}};
    if (kernel->parameter_count >= 0) expect_refusal(arr_cuda_launch(kernel, &one, arguments, 2), "takes 1");
    expect_refusal(arr_cuda_launch(kernel, &one, NULL, 1), "must point at its value");
    expect_refusal(arr_cuda_launch(kernel, NULL, arguments, 1), "needs a grid");
    arr_cuda_module_free(module);
}

static void wrong_loads_are_refused(void **state) {
#define LOAD(image, size, ...) arr_cuda_load(context, image, size, &(arr_jit_options){__VA_ARGS__}, &report)
    const char broken[] = HEADER ".visible .entry broken() { nonsense; }";
    expect_refusal(LOAD(broken, sizeof broken, 0), "refused the PTX");
    assert_true(is_simulated() ? *report.errors : strstr(report.errors, "nonsense") != NULL);
    expect_refusal(LOAD(broken, 0, 0), "empty");
    expect_refusal(LOAD(broken, sizeof broken, 256), "register limit");
    expect_refusal(LOAD(broken, sizeof broken, 0, ARR_O4 + 1), "optimisation");
    for (int k = CUBIN; k <= FATBIN; k++)
        for (size_t size = 4; size < images[k].size; size++)
            expect_refusal(LOAD(images[k].bytes, size, 0), "cut short");

    arr_context *cpu = arr_context_new("cpu");
    assert_null(arr_cuda_load(cpu, broken, sizeof broken, NULL, NULL));
    assert_non_null(strstr(arr_error(cpu), "need a GPU"));
    assert_true(!arr_cuda_context(cpu) && !arr_cuda_stream(cpu));
    arr_context_free(cpu);
}

/* ---- Only on a real GPU */

static void expect_sums(const Image *image) {
    if (is_simulated()) skip();
    arr_cuda_module *module = load(image->bytes, image->size, (arr_jit_options){.line_info = true});
    arr_array *x = value("f32([1, 2, 3])"), *sum = arr_array_new(context, ARR_F32, 1, (int64_t[]){3}, NULL);
    const void *in = arr_array_data(x), *out = arr_array_data(sum);
    arr_launch launch = {{2, 1, 1}, {2, 1, 1}};
    assert_true(arr_cuda_launch(arr_cuda_find(module, "vector_add"), &launch,
                                (void *[]){&in, &in, &out, &(uint32_t){3}}, 4));
    expect_array(sum, "f32([2, 4, 6])");
    arr_cuda_module_free(module);
}

static void ptx_runs(void **state) { expect_sums(&images[PTX]); }
static void a_fatbin_runs(void **state) { expect_sums(&images[FATBIN]); }

static void a_cubin_runs(void **state) {
    if (arr_context_device(context)->capability != 90) skip();
    expect_sums(&images[CUBIN]);
}

/* The kernel holds 64 values at once. Each is loaded twice, since the driver keeps what it has compiled. */
static void the_register_limit_holds_and_is_logged(void **state) {
    if (is_simulated()) skip();
    char ptx[1 << 13], *end = stpcpy(ptx, HEADER ".visible .entry greedy(.param .u64 p) {\n"
                                                 ".reg .u64 %p; .reg .u32 %r<64>; ld.param.u64 %p, [p];\n");
    for (int k = 0; k < 64; k++) end += sprintf(end, "ld.volatile.global.u32 %%r%d, [%%p + %d];\n", k, 4 * k);
    for (int k = 0; k < 64; k++)
        end += sprintf(end, "st.volatile.global.u32 [%%p + %d], %%r%d;\n", 4 * k, 63 - k);
    end = stpcpy(end, "ret; }");
    for (int turn = 0; turn < 4; turn++) {
        int limit = turn % 2 ? 32 : 0;
        arr_cuda_module *module = load(ptx, (size_t)(end - ptx), (arr_jit_options){limit});
        const arr_cuda_kernel *kernel = arr_cuda_find(module, "greedy");
        assert_int_equal(kernel->registers <= 32, limit > 0);
        assert_int_equal(kernel->local_bytes > 0, limit > 0);
        if (!strstr(report.info, "greedy")) fail_msg("the log of load %d is '%s'", turn, report.info);
        arr_cuda_module_free(module);
    }
}

static void ptx_that_is_too_new_says_so(void **state) {
    if (is_simulated()) skip();
    const char ptx[] = ".version 99.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }";
    expect_refusal(LOAD(ptx, sizeof ptx, 0), "CUDA error 222");
}

/* The kernel writes the sizes of its launch; that of shared memory goes by way of its last word. */
static void grids_have_three_axes_and_shared_memory_may_be_large(void **state) {
    if (is_simulated()) skip();
    const char ptx[] =
        HEADER ".extern .shared .align 4 .b8 room[];\n"
               ".visible .entry last(.param .u64 p) {\n"
               ".reg .u64 %p; .reg .u32 %a, %b; ld.param.u64 %p, [p];\n"
               "mov.u32 %a, %dynamic_smem_size; mov.u32 %b, room; add.u32 %b, %b, %a;\n"
               "atom.shared.exch.b32 %a, [%b + -4], %a; bar.sync 0; ld.volatile.shared.u32 %a, [%b + -4];\n"
               "st.u32 [%p], %a;\n"
               "mov.u32 %a, %nctaid.y; st.u32 [%p + 4], %a; mov.u32 %a, %nctaid.z; st.u32 [%p + 8], %a;\n"
               "mov.u32 %a, %ntid.y; st.u32 [%p + 12], %a; mov.u32 %a, %ntid.z; st.u32 [%p + 16], %a;\n"
               "ret; }";
    arr_cuda_module *module = load(ptx, sizeof ptx, (arr_jit_options){.optimisation = ARR_O0});
    arr_array *out = arr_array_new(context, ARR_I32, 1, (int64_t[]){5}, NULL);
    const void *address = arr_array_data(out);
    arr_launch launch = {{1, 2, 3}, {1, 4, 5}, 60000};
    assert_true(arr_cuda_launch(arr_cuda_find(module, "last"), &launch, (void *[]){&address}, 1));
    expect_array(out, "i32([60000, 2, 3, 4, 5])");
    arr_cuda_module_free(module);
}

int main(int argc, char **argv) {
    for (int k = 0; k < IMAGE_COUNT; k++) {
        FILE *file = k + 1 < argc ? fopen(argv[k + 1], "rb") : NULL;
        if (!file) return 2;
        images[k].size = fread(images[k].bytes, 1, sizeof images[k].bytes, file);
        fclose(file);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_is_found_launched_and_profiled),
        cmocka_unit_test(a_foreign_function_launches_a_kernel),
        cmocka_unit_test(wrong_launches_are_refused),
        cmocka_unit_test(wrong_loads_are_refused),
        cmocka_unit_test(ptx_runs),
        cmocka_unit_test(a_cubin_runs),
        cmocka_unit_test(a_fatbin_runs),
        cmocka_unit_test(the_register_limit_holds_and_is_logged),
        cmocka_unit_test(ptx_that_is_too_new_says_so),
        cmocka_unit_test(grids_have_three_axes_and_shared_memory_may_be_large),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
