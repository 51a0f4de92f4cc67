/* Reads `# test:` and `# kernels:` comments, and compares outcomes with what they expect. */
#include "frontend/cli/cases.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Reading */

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = strchr(text, 0); end > text && isspace((unsigned char)end[-1]);) *--end = 0;
    return text;
}

/* What follows `prefix`, or NULL if the text starts otherwise. */
static char *after(char *text, const char *prefix) {
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? trim(text + size) : NULL;
}

/* Ends the text at the first `mark` outside all brackets. Gives the rest, or NULL if there is no mark. */
static char *cut(char *text, const char *mark) {
    for (int depth = 0; *text; text++) {
        depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
        if (depth > 0 || strncmp(text, mark, strlen(mark)) != 0) continue;
        *text = 0;
        return text + strlen(mark);
    }
    return NULL;
}

static const char *read_values(char *text, CaseValues *values) {
    if (!*trim(text)) return NULL;
    for (char *rest; text; text = rest) {
        rest = cut(text, ";");
        if (values->count == CASE_MAX_VALUES) return "the test has too many values";
        if (!*trim(text)) return "a value is missing beside ';'";
        values->items[values->count++] = trim(text);
    }
    return NULL;
}

/* Gives the problem with the text, if it has one. */
static const char *read_test(char *text, Case *test) {
    char *outcome = cut(text, "=>");
    if (!outcome) return "expected 'ARGUMENTS => RESULTS'";
    outcome = trim(outcome);
    test->error = after(outcome, "error:");
    if (!*(test->error ? test->error : outcome)) return "expected results or 'error: WORD' after '=>'";
    const char *problem = read_values(text, &test->arguments);
    return problem || test->error ? problem : read_values(outcome, &test->results);
}

/* The name that the line defines, or NULL if it starts no function. */
static const char *read_function(char *line) {
    char *rest = after(line, "foreign "), *name = after(rest ? rest : line, "fn ");
    if (name) name[strcspn(name, "( \t")] = 0;
    return name;
}

typedef struct Reader {
    Cases *cases;
    int line;
    int waiting; /* the first case that has no function yet */
    int kernels, kernels_line;
} Reader;

static Case *add_case(Reader *r, int line, const char *problem) {
    Case *test = &r->cases->items[r->cases->count++];
    *test = (Case){.line = line, .problem = problem};
    return test;
}

static void read_comment(Reader *r, char *comment) {
    char *test = after(comment, "test:"), *kernels = after(comment, "kernels:"), *end;
    if (test) {
        Case *added = add_case(r, r->line, NULL);
        added->problem = read_test(test, added);
    } else if (kernels) {
        long limit = strtol(kernels, &end, 10);
        if (end == kernels || *end || limit < 0 || limit > INT32_MAX)
            add_case(r, r->line, "expected a number of kernels");
        else
            r->kernels = (int)limit, r->kernels_line = r->line;
    }
}

/* Gives the comments so far to the function below them, which is NULL if something else is there. */
static void attach(Reader *r, const char *function) {
    if (r->kernels >= 0 && r->waiting == r->cases->count)
        add_case(r, r->kernels_line, "'kernels' needs a test beside it, for its arguments");
    for (; r->waiting < r->cases->count; r->waiting++) {
        Case *test = &r->cases->items[r->waiting];
        test->function = function;
        test->kernels = r->kernels;
        if (!function && !test->problem) test->problem = "no function follows the test";
    }
    r->kernels = -1;
}

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)); text++) count++;
    return count;
}

bool cases_parse(const char *source, Cases *cases) {
    size_t most = occurrences(source, "test:") + occurrences(source, "kernels:");
    if (strncmp(source, "\xEF\xBB\xBF", 3) == 0) source += 3;
    *cases = (Cases){.items = calloc(most + 1, sizeof(Case)), .text = strdup(source)};
    if (!cases->items || !cases->text) return cases_free(cases), false;

    Reader r = {.cases = cases, .line = 1, .kernels = -1};
    for (char *next = cases->text; *next; r.line++) {
        char *line = next, *end = line + strcspn(line, "\r\n");
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != 0);
        *end = 0;
        line = trim(line);
        if (*line == '#')
            read_comment(&r, trim(line + 1));
        else if (*line)
            attach(&r, read_function(line));
    }
    attach(&r, NULL);
    return true;
}

void cases_free(Cases *cases) {
    free(cases->items);
    free(cases->text);
    *cases = (Cases){0};
}

/* ---- Judging */

__attribute__((format(printf, 2, 3))) static bool reject(char *verdict, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(verdict, VERDICT_SIZE, format, args);
    va_end(args);
    return false;
}

bool case_check_outcome(const Case *test, const char *message, int result_count, char verdict[VERDICT_SIZE]) {
    if (test->error && !message) return reject(verdict, "expected an error with '%s', got none", test->error);
    if (test->error)
        return strcasestr(message, test->error) ||
               reject(verdict, "expected an error with '%s', got: %s", test->error, message);
    if (message) return reject(verdict, "%s", message);
    return result_count == test->results.count ||
           reject(verdict, "expected %d results, got %d", test->results.count, result_count);
}

static Word place_phrase(const Tensor *tensor, int64_t index) {
    Tensor place = {.rank = tensor->rank};
    for (int axis = tensor->rank; axis-- > 0; index /= tensor->shape[axis])
        place.shape[axis] = index % tensor->shape[axis];
    return tensor->rank ? tensor_shape(&place) : (Word){""};
}

static Word element_phrase(const Tensor *tensor, int64_t index) {
    Number x = tensor_get(tensor, index);
    Word p;
    if (tensor->type == ARR_BOOL && x.real <= 1)
        sprintf(p.text, "%s", x.real != 0 ? "true" : "false");
    else if (is_complex(tensor->type))
        sprintf(p.text, "%.9Lg%+.9Lgj", x.real, x.imag);
    else
        sprintf(p.text, "%.*Lg", is_inexact(tensor->type) ? 9 : 20, x.real);
    return p;
}

static bool same(long double got, long double want) { return got == want || (isnan(got) && isnan(want)); }

static bool matches(Number got, Number want, bool inexact) {
    if (same(got.real, want.real) && same(got.imag, want.imag)) return true;
    long double error = hypotl(got.real - want.real, got.imag - want.imag);
    return inexact && isfinite(error) && error <= fmaxl(1e-5L * hypotl(want.real, want.imag), 1e-6L);
}

bool case_check_result(int index, const Tensor *got, const Tensor *want, char verdict[VERDICT_SIZE]) {
    if (got->rank != want->rank || memcmp(got->shape, want->shape, got->rank * sizeof(int64_t)) != 0)
        return reject(verdict, "result %d has shape %s, expected %s", index + 1, tensor_shape(got).text,
                      tensor_shape(want).text);
    bool comparable = (got->type == ARR_BOOL) == (want->type == ARR_BOOL);
    for (int64_t i = 0, size = tensor_size(got); i < size; i++)
        if (!comparable || !matches(tensor_get(got, i), tensor_get(want, i), is_inexact(got->type)))
            return reject(verdict, "result %d%s%s is %s, expected %s", index + 1, got->rank ? " at " : "",
                          place_phrase(got, i).text, element_phrase(got, i).text,
                          element_phrase(want, i).text);
    return true;
}
