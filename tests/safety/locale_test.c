/* The library in a host whose locale has a decimal comma. */
#include "../language/fixture.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void use_comma(bool comma) {
    char text[8];
    assert_non_null(setlocale(LC_NUMERIC, comma ? "comma" : "C"));
    snprintf(text, sizeof text, "%.1f", 2.5);
    assert_string_equal(text, comma ? "2,5" : "2.5");
}

static void source_is_read_alike(void **state) {
    use_comma(true);
    double got[4];
    assert_true(
        arr_array_read(value("[1234.5, 2.5e-3, f64(0.1f32), imag(1.25j)] * f64(range(4) >= 0)"), got));
    assert_memory_equal(got, ((double[]){1234.5, 2.5e-3, 0.1f, 1.25}), sizeof got);
    assert_string_equal(localeconv()->decimal_point, ",");
}

static char *all_that_is_written(bool comma) {
    use_comma(comma);
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    arr_program *program = arr_compile_source(context, "fn main(x: f32[n]) = sqrt(x) * 1234.5");
    const arr_listing *listing = arr_inspect(program, "sm_90", NULL, 0);
    assert_non_null(listing);
    assert_non_null(strstr(listing->ir, "1234.5"));
    fprintf(file, "%s%s%s%s%s", listing->explanation, listing->ir, listing->llvm, listing->ptx,
            listing->diagram);
    arr_program_free(program);
    assert_null(arr_evaluate(context, "1234.5", &(arr_parameter){.typed = true, .type = ARR_I32}));
    expect_error("1234.5");
    fputs(arr_error(context), file);
    fclose(file);
    return text;
}

static void listings_and_messages_are_written_alike(void **state) {
    char *with_comma = all_that_is_written(true), *plain = all_that_is_written(false);
    assert_string_equal(with_comma, plain);
    free(with_comma);
    free(plain);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(source_is_read_alike),
                                       TEST(listings_and_messages_are_written_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
