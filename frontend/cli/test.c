/* arr test: runs the tests in the comments of programs. */
#include "frontend/cli/cases.h"
#include "frontend/cli/cli.h"

#include <stdlib.h>
#include <string.h>

typedef struct Tester {
    const Options *options;
    arr_context *device; /* runs the functions */
    arr_context *host;   /* works out arguments and expected values, so a GPU is not its own judge */
    int passed, failed;
} Tester;

/* One test, under way. */
typedef struct Trial {
    const Tester *tester;
    const Case *test;
    arr_program *program;
    arr_array *arguments[CASE_MAX_VALUES], *results[CASE_MAX_VALUES];
    int result_count;
    char verdict[VERDICT_SIZE];
} Trial;

/* Holds the context's last error against the test. */
static bool judge_error(Trial *t, const arr_context *context) {
    const char *text = t->test->error ? arr_error_message(context) : arr_error(context);
    return case_check_outcome(t->test, text, 0, t->verdict);
}

/* An error that no test can expect. */
static bool broken(Trial *t, const char *what, const arr_context *context) {
    snprintf(t->verdict, VERDICT_SIZE, "%s: %s", what, arr_error_message(context));
    return false;
}

/* Gives the context that failed, or NULL. */
static const arr_context *make_argument(Trial *t, int index) {
    arr_context *host = t->tester->host, *device = t->tester->device;
    arr_array *value =
        arr_evaluate(host, t->test->arguments.items[index], arr_program_parameter(t->program, index));
    if (!value) return host;
    t->arguments[index] = value;
    if (device == host) return NULL;
    t->arguments[index] = arr_array_new(device, arr_array_type(value), arr_array_rank(value),
                                        arr_array_shape(value), arr_array_data(value));
    arr_array_free(value);
    return t->arguments[index] ? NULL : device;
}

/* Gives the context that failed, or NULL. With the wrong number of results there is no need to run. */
static const arr_context *call_function(Trial *t, arr_module *module) {
    const arr_context *device = t->tester->device, *failed = NULL;
    int count = t->test->arguments.count;
    t->program = arr_compile_function(module, t->test->function);
    if (!t->program) return device;
    arr_program_set_unfused(t->program, t->tester->options->unfused);
    for (int i = 0; i < count && !failed; i++) failed = make_argument(t, i);
    if (failed) return failed;
    t->result_count = arr_program_check(t->program, t->arguments, count);
    if (t->result_count < 0) return device;
    if (t->result_count > CASE_MAX_VALUES) return NULL;
    bool ok = arr_run_across(all_ranks(), t->program, t->arguments, count, NULL, t->results, t->result_count);
    return ok && arr_wait(t->tester->device) ? NULL : device;
}

static bool check_result(Trial *t, int index) {
    /* An untyped literal is an i64, which cannot hold every u64. */
    arr_parameter wide = {.name = "result", .typed = true, .type = ARR_U64};
    wide.rank = arr_array_rank(t->results[index]);
    bool is_u64 = arr_array_type(t->results[index]) == ARR_U64;
    arr_array *expected = arr_evaluate(t->tester->host, t->test->results.items[index], is_u64 ? &wide : NULL);
    if (!expected) return broken(t, "in an expected result", t->tester->host);
    Tensor want = read_tensor(expected), got = read_tensor(t->results[index]);
    bool ok = got.data ? case_check_result(index, &got, &want, t->verdict)
                       : broken(t, "in reading a result", t->tester->device);
    free((void *)want.data);
    free((void *)got.data);
    arr_array_free(expected);
    return ok;
}

static bool check_kernels(Trial *t) {
    if (t->test->kernels < 0 || t->tester->options->unfused) return true;
    const char *arch = arr_context_device(t->tester->device)->capability ? NULL : USUAL_ARCH;
    const arr_listing *listing = arr_inspect(t->program, arch, t->arguments, t->test->arguments.count);
    if (!listing) return broken(t, "in compiling for a GPU", t->tester->device);
    snprintf(t->verdict, VERDICT_SIZE, "the GPU plan has %d kernels, expected at most %d",
             listing->kernel_count, t->test->kernels);
    return listing->kernel_count <= t->test->kernels;
}

static bool passes(Trial *t, arr_module *module) {
    const arr_context *failed = call_function(t, module);
    if (failed) return judge_error(t, failed);
    if (!case_check_outcome(t->test, NULL, t->result_count, t->verdict)) return false;
    for (int i = 0; i < t->result_count; i++)
        if (!check_result(t, i)) return false;
    return check_kernels(t);
}

static void run_case(Tester *tester, const char *path, arr_module *module, const Case *test) {
    Trial t = {.tester = tester, .test = test};
    if (!test->problem && passes(&t, module)) {
        tester->passed++;
    } else {
        tester->failed++;
        if (test->problem)
            printf("%s:%d: FAILED: %s\n", path, test->line, test->problem);
        else
            printf("%s:%d: FAILED %s: %s\n", path, test->line, test->function, t.verdict);
        fflush(stdout);
    }
    free_arrays(t.arguments, CASE_MAX_VALUES);
    free_arrays(t.results, CASE_MAX_VALUES);
    arr_program_free(t.program);
}

static void run_file(Tester *tester, const char *path) {
    arr_module *module = arr_module_read(tester->device, path);
    if (!module) {
        tester->failed++;
        printf("%s: FAILED: %s\n", path, arr_error(tester->device));
        return;
    }
    Cases cases;
    const char *only = tester->options->entry;
    if (!cases_parse(arr_module_text(module), &cases)) fail(EXIT_ERROR, "out of memory");
    for (const Case *test = cases.items; test < cases.items + cases.count; test++)
        if (!only || (test->function && strcmp(test->function, only) == 0))
            run_case(tester, path, module, test);
    cases_free(&cases);
    arr_module_free(module);
}

int command_test(const Options *options) {
    Tester tester = {.options = options, .device = open_chosen_context(options)};
    arr_context_set_memory(tester.device, options->memory);
    tester.host = arr_context_device(tester.device)->capability ? open_context("cpu") : tester.device;
    for (int i = 0; i < options->operands.count; i++) run_file(&tester, options->operands.items[i]);
    if (tester.host != tester.device) arr_context_free(tester.host);
    arr_context_free(tester.device);
    printf("%d passed, %d failed\n", tester.passed, tester.failed);
    if (tester.passed + tester.failed == 0) fail(EXIT_ERROR, "found no tests");
    return tester.failed ? EXIT_ERROR : 0;
}
