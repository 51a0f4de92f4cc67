/* What the tests of the C API share. */
#include "fixture.h"

#include <string.h>

enum { MAX_VALUES = 1024, MAX_ARRAYS = 8, MAX_BYTES = 1024 };

arr_context *context;
static arr_array *values[MAX_VALUES];
static int value_count;

int open_context(void **state) {
    context = arr_context_new(NULL);
    if (!context) print_error("%s\n", arr_error(NULL));
    return context ? 0 : -1;
}

int close_context(void **state) {
    arr_context_free(context);
    while (value_count) arr_array_free(values[--value_count]);
    return 0;
}

arr_array *value(const char *text) {
    arr_array *array = arr_evaluate(context, text, NULL);
    if (!array) fail_msg("%s", arr_error(context));
    assert_true(value_count < MAX_VALUES);
    return values[value_count++] = array;
}

void expect_array(arr_array *array, const char *text) {
    if (!array) fail_msg("%s", arr_error(context));
    arr_array *wanted = value(text);
    assert_string_equal(arr_type_name(arr_array_type(array)), arr_type_name(arr_array_type(wanted)));
    assert_int_equal(arr_array_rank(array), arr_array_rank(wanted));
    for (int axis = 0; axis < arr_array_rank(array); axis++)
        assert_int_equal(arr_array_shape(array)[axis], arr_array_shape(wanted)[axis]);
    char got[MAX_BYTES] = "", right[MAX_BYTES] = "";
    assert_true((size_t)arr_array_size(array) * arr_type_size(arr_array_type(array)) <= MAX_BYTES);
    assert_true(arr_array_read(array, got) && arr_array_read(wanted, right));
    if (memcmp(got, right, MAX_BYTES) != 0) fail_msg("the elements are not %s", text);
    arr_array_free(array);
}

static int arrays_of(const char *const *texts, arr_array **arrays) {
    int count = 0;
    for (; texts[count]; count++) arrays[count] = *texts[count] ? value(texts[count]) : NULL;
    return count;
}

void expect_run(arr_program *program, const char *const *arguments, const char *const *results) {
    if (!program) fail_msg("%s", arr_error(context));
    arr_array *in[MAX_ARRAYS], *out[MAX_ARRAYS];
    int count = arrays_of(arguments, in), result_count = 0;
    while (results[result_count]) result_count++;
    if (!arr_run(program, in, count, out, result_count)) fail_msg("%s", arr_error(context));
    assert_null(arr_error(context));
    for (int i = 0; i < result_count; i++) expect_array(out[i], results[i]);
}

void expect_error(const char *words) {
    const char *report = arr_error(context);
    if (!report || !strstr(report, words))
        fail_msg("'%s' is not in: %s", words, report ? report : "no error");
}

void expect_failure(arr_program *program, const char *const *arguments, const char *words) {
    if (!program) fail_msg("%s", arr_error(context));
    arr_array *in[MAX_ARRAYS], *out = value("0");
    assert_false(arr_run(program, in, arrays_of(arguments, in), &out, 1));
    assert_null(out);
    expect_error(words);
}
