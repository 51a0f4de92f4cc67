/* The library in a host with settings of its own: a decimal comma, or another mode for floats. */
#include "../language/fixture.h"

#include <fenv.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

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

static void floats_keep_their_rules(void **state) {
    fesetround(FE_DOWNWARD);
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    uint32_t got[3];
    bool read =
        arr_array_read(value("concat((materialize([1e-30f32, 1f32]) / [1e10f32, 3f32], [0.1f32]))"), got);
    arr_graph *g = arr_graph_new();
    arr_program *tenth = arr_compile(context, g, arr_div(g, arr_float(g, 1), arr_float(g, 10)));
    int rounding = fegetround();
    fesetmode(FE_DFL_MODE);
    assert_true(read && rounding == FE_DOWNWARD);
    assert_memory_equal(got, ((float[]){1e-30f / 1e10f, 1.f / 3, 0.1f}), sizeof got);
    expect_run(tenth, NO_TEXTS, TEXTS("0.1"));
    arr_program_free(tenth);
    arr_graph_free(g);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(source_is_read_alike),
                                       TEST(listings_and_messages_are_written_alike),
                                       TEST(floats_keep_their_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
