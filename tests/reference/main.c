/* `reference [-v] FILE[:FUNCTION]...` runs the `# test:` lines of programs on the reference interpreter. With
 * -v it names each test as it starts. */
#include "frontend/cli/cases.h"
#include "tests/reference/script.h"

#include <stdio.h>
#include <string.h>

typedef struct Trial {
    Arena arena;
    const Module *module;
    const Case *test;
    Tensors results;
    bool passed;
    char verdict[VERDICT_SIZE];
} Trial;

static void call(void *env) {
    Trial *t = env;
    const Entry *entry = reference_entry(&t->arena, t->module, t->test->function);
    Tensors arguments = {0};
    for (int k = 0; k < t->test->arguments.count; k++) {
        const arr_parameter *parameter = k < entry->parameters.count ? &entry->parameters.items[k] : NULL;
        PUSH(&t->arena, arguments, reference_evaluate(&t->arena, t->test->arguments.items[k], parameter));
    }
    t->results = reference_call(&t->arena, entry, arguments);
}

static void judge(void *env) {
    Trial *t = env;
    Error *error = t->arena.error;
    bool ran = error_catch(error, call, t);
    if (strstr(error->message, "broken graph") || strstr(error->message, "internal error")) return;
    t->passed = case_check_outcome(t->test, ran ? NULL : error->message, t->results.count, t->verdict);
    for (int k = 0; t->passed && k < t->test->results.count; k++) {
        t->passed = false;
        Tensor want = reference_evaluate(&t->arena, t->test->results.items[k], NULL);
        t->passed = case_check_result(k, &t->results.items[k], &want, t->verdict);
    }
}

static void print_error(const Error *error) {
    char text[4096];
    error_format(error, text, sizeof text);
    puts(text);
}

typedef enum Outcome { PASSED, FAILED, SKIPPED } Outcome;

static Outcome run_case(const Module *module, const Case *test) {
    Error error = {0};
    Trial t = {{.error = &error}, module, test};
    if (!test->problem) error_catch(&error, judge, &t);
    Outcome outcome = t.passed ? PASSED : strstr(error.message, TOO_LARGE) ? SKIPPED : FAILED;
    if (!t.passed) {
        printf("%s:%d: %s %s: %s\n", module->source->name, test->line, outcome == SKIPPED ? "SKIP" : "FAIL",
               test->function ? test->function : "", test->problem ? test->problem : t.verdict);
        if (outcome == FAILED && error.failed) print_error(&error);
    }
    arena_free(&t.arena);
    return outcome;
}

typedef struct Tally {
    bool verbose;
    int counts[SKIPPED + 1];
} Tally;

static void run_cases(const Module *module, const char *only, Tally *tally) {
    Cases cases;
    if (!cases_parse(module->source->text, &cases)) tally->counts[FAILED]++;
    for (const Case *test = cases.items; test && test < cases.items + cases.count; test++) {
        if (only && (!test->function || strcmp(only, test->function) != 0)) continue;
        if (tally->verbose) printf("%s:%d\n", module->source->name, test->line);
        fflush(stdout);
        tally->counts[run_case(module, test)]++;
    }
    cases_free(&cases);
}

static void run_file(char *path, Tally *tally) {
    char *only = strrchr(path, ':');
    if (only) *only++ = '\0';
    Error error = {0};
    Arena arena = {.error = &error};
    const Module *module = module_read(&arena, path);
    if (module) {
        run_cases(module, only, tally);
    } else {
        print_error(&error);
        tally->counts[FAILED]++;
    }
    arena_free(&arena);
}

int main(int argc, char **argv) {
    Tally tally = {.verbose = argc > 1 && strcmp(argv[1], "-v") == 0};
    for (int k = 1 + tally.verbose; k < argc; k++) run_file(argv[k], &tally);
    const int *counts = tally.counts;
    printf("%d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return counts[FAILED] || !counts[PASSED];
}
