/* Modules and programs from source text, through the public API. */
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void runs_at_many_sizes(void **state) {
    arr_program *program =
        arr_compile_source(context, "fn main(x: f32[n], y: f32[n]) = (x + y, (n, sum(x)))");
    for (int turn = 0; turn < 2; turn++) {
        float x[1000], z[1000], total;
        for (int i = 0; i < 1000; i++) x[i] = (float)i;
        for (int64_t n = 0; n <= 1000; n = 3 * n + 1) {
            arr_array *a = arr_array_new(context, ARR_F32, 1, &n, x), *results[3];
            assert_true(arr_run(program, (arr_array *[]){a, a}, 2, results, 3));
            assert_true(arr_array_read(results[0], z) && arr_array_read(results[2], &total));
            for (int i = 0; i < n; i++) assert_true(z[i] == 2 * x[i]);
            assert_true(total == (float)(n * (n - 1)) / 2);
            for (int i = 0; i < 3; i++) arr_array_free(results[i]);
            arr_array_free(a);
        }
    }
    arr_program_set_unfused(program, true);
    expect_run(program, TEXTS("f32([1, 2])", "f32([3, 4])"), TEXTS("f32([4, 6])", "2", "3f32"));
    arr_program_free(program);
}

static void checks_arguments(void **state) {
    arr_program *program = arr_compile_source(context, "fn main(x: i32[n], y: i32[n]) = x * y");
    expect_run(program, TEXTS("i8([100])", "u8([200])"), TEXTS("i32([20000])"));
    expect_run(program, TEXTS("i32([1, 2])", "3i32"), TEXTS("i32([3, 6])"));
    expect_failure(program, TEXTS("[1]", "i32([1])"), "type");
    expect_failure(program, TEXTS("i32([1, 2])", "i32([1])"), "shape");
    expect_failure(program, TEXTS("i32([[1]])", "i32([1])"), "shape");
    expect_failure(program, TEXTS("i32([1])"), "y is missing");
    expect_failure(program, TEXTS("1", "1", "1"), "takes 2");
    arr_array *x = value("i32([1])"), *results[2];
    assert_false(arr_run(program, (arr_array *[]){x, x}, 2, results, 2));
    expect_error("room for 2");
    expect_run(program, TEXTS("i32([2])", "i32([3])"), TEXTS("i32([6])"));
    arr_program_free(program);
}

static void takes_defaults_and_any_types(void **state) {
    arr_program *program =
        arr_compile_source(context, "fn main(x, k: i8 = 2, axis = 0) = sum(x * k, axis=axis)");
    expect_run(program, TEXTS("[1, 2]"), TEXTS("6"));
    expect_run(program, TEXTS("[[0.5], [2]]", "4i8"), TEXTS("[10.0]"));
    expect_run(program, TEXTS("[3, 4]", ""), TEXTS("14"));
    expect_failure(program, TEXTS("[1, 2]", "", "0"), "constant");
    assert_int_equal(arr_program_check(program, NULL, 0), -1);
    expect_error("example argument");
    assert_int_equal(arr_program_check(program, (arr_array *[]){value("[1]")}, 1), 1);
    arr_program_free(program);
}

static void describes_parameters(void **state) {
    arr_program *program = arr_compile_source(
        context,
        "fn main(p: (i64, f64[n, n + 1]), (a, b): (i64, i64) = (1, 2), k = 0) = p.0 + a * b + n + k");
    assert_int_equal(arr_program_parameter_count(program), 5);
    const arr_parameter *matrix = arr_program_parameter(program, 1), *b = arr_program_parameter(program, 3);
    assert_string_equal(matrix->name, "p.1");
    assert_true(matrix->typed && matrix->type == ARR_F64 && matrix->rank == 2 && !matrix->has_default);
    assert_string_equal(matrix->extents[1], "n + 1");
    assert_string_equal(b->name, "b");
    assert_true(b->has_default && !arr_program_parameter(program, 4)->typed);
    assert_null(arr_program_parameter(program, 5));
    expect_run(program, TEXTS("10", "[[1.0, 2.0]]"), TEXTS("13"));
    expect_run(program, TEXTS("10", "[[1.0, 2.0]]", "3", "4"), TEXTS("23"));
    expect_failure(program, TEXTS("10", "[[1.0, 2.0]]", "3"), "missing");
    expect_failure(program, TEXTS("10", "[[1.0]]"), "shape");
    arr_program_free(program);
}

static void lists_functions(void **state) {
    arr_module *module = arr_module_parse(
        context, "\xef\xbb\xbflet k = 2\r\nfn a() = k\r\n\r\nfn broken() = nothing; fn c() {}", "m.arr");
    assert_memory_equal(arr_module_text(module), "let", 3);
    assert_int_equal(arr_module_function_count(module), 3);
    assert_string_equal(arr_module_function(module, 1)->name, "broken");
    assert_int_equal(arr_module_function(module, 0)->line, 2);
    assert_int_equal(arr_module_function(module, 2)->line, 4);
    assert_null(arr_module_function(module, 3));
    assert_null(arr_compile_function(module, NULL));
    expect_error("unknown function 'main'");
    assert_null(arr_compile_function(module, "broken"));
    expect_error("m.arr:4:15: error: unknown name 'nothing'");
    arr_program *a = arr_compile_function(module, "a"), *c = arr_compile_function(module, "c");
    arr_module_free(module);
    expect_run(a, NO_TEXTS, TEXTS("2"));
    expect_run(c, NO_TEXTS, NO_TEXTS);
    arr_program_free(a);
    arr_program_free(c);
}

static void refused(const char *source, const char *words) {
    assert_null(arr_compile_source(context, source));
    expect_error(words);
}

static void points_at_the_users_text(void **state) {
    refused("fn main(x: f32[n]) =\n  1 + mean(x, axis=3)", "<source>:2:7: error: ");
    refused("fn f(x: i8) = x\nfn main(x: f32) = f(x)", "<source>:2:19: error: ");
    refused("fn main(x: f32[n]) = map(v => v + y, x)", "<source>:1:35: error: unknown name 'y'");
    refused("fn main() = 1\nfn main() = 2",
            "<source>:2:1: error: the function 'main' is already defined, on line 1");
    arr_program *program = arr_compile_source(context, "fn main(x: i64[n], i: i64) = 1 + x[i]");
    expect_failure(program, TEXTS("[1, 2]", "7"), "<source>:1:35: error: ");
    expect_error("bounds");
    arr_program_free(program);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void imports(void **state) {
    static const char *const files[][2] = {
        {"main.arr",
         "import \"lib/a.arr\"\nimport \"lib/../lib/b.arr\"\nlet k = k + 1\nfn main() = (scale(2), k)"},
        {"lib/a.arr", "import \"b.arr\"\nfn scale(x) = x * k\nfn main() = 0"},
        {"lib/b.arr", "let k = 10"},
        {"lib/loop.arr", "import \"../loop.arr\""},
        {"loop.arr", "import \"lib/loop.arr\""},
        {"lost.arr", "\nimport \"gone.arr\""},
        {"empty.arr", ""}};
    const int count = sizeof files / sizeof *files;
    char folder[] = "/tmp/arr-test-XXXXXX", *before = getcwd(NULL, 0);
    assert_true(mkdtemp(folder) && !chdir(folder) && !mkdir("lib", 0700));
    for (int i = 0; i < count; i++) write_file(files[i][0], files[i][1]);

    arr_program *program = arr_compile_file(context, "main.arr");
    expect_run(program, NO_TEXTS, TEXTS("20", "11"));
    arr_program_free(program);
    assert_null(arr_module_read(context, "loop.arr"));
    expect_error("lib/loop.arr:1:1: error: this import recurs");
    assert_null(arr_module_read(context, "lost.arr"));
    expect_error("lost.arr:2:1: error: cannot read gone.arr");
    assert_null(arr_module_read(context, "lib"));
    expect_error("cannot read lib");
    assert_null(arr_compile_file(context, "empty.arr"));
    expect_error("unknown function");

    for (int i = 0; i < count; i++) unlink(files[i][0]);
    assert_true(!rmdir("lib") && !chdir(before) && !rmdir(folder));
    free(before);
}

static void expressions(void **state) {
    arr_program *program = arr_compile_expression(context, "let d = a - b; d * d", TEXTS("a", "b"), 2);
    expect_run(program, TEXTS("[5, 7]", "2"), TEXTS("[9, 25]"));
    arr_program_free(program);
    assert_null(arr_compile_expression(context, "a", TEXTS("a", "a"), 2));
    expect_error("twice");
    assert_null(arr_evaluate(context, "(1, 2)", NULL));
    expect_error("one array");
    assert_null(arr_evaluate(context, "1 +", NULL));
    expect_error("<expression>:1:4");

    int64_t elements[2];
    assert_true(arr_array_read(value("[7, -8]"), elements) && elements[0] == 7 && elements[1] == -8);
}

static arr_array *as(const char *text, arr_type type) {
    return arr_evaluate(context, text, &(arr_parameter){"p", .typed = true, .type = type});
}

static void converts_arguments(void **state) {
    expect_array(as("[2.0, 255.0]", ARR_U8), "u8([2, 255])");
    expect_array(as("[]", ARR_I16), "fill([0], 0i16)");
    expect_array(as("18446744073709551615", ARR_U64), "~0u64");
    expect_array(as("[1, 18446744073709551615]", ARR_U64), "[1u64, ~0u64]");
    expect_array(as("-9223372036854775808", ARR_I64), "1i64 << 63");
    expect_array(as("0.1", ARR_F32), "0.1f32");
    expect_array(as("[1, 0]", ARR_BOOL), "[true, false]");
    expect_array(as("3 + 0j", ARR_I8), "3i8");
    expect_array(as("2", ARR_C64), "complex(2f32, 0f32)");
    expect_array(arr_convert(context, value("f16([1, -2])"), ARR_I32), "i32([1, -2])");
    static const struct {
        const char *text;
        arr_type type;
    } misfits[] = {{"[1, 256]", ARR_U8},   {"-1", ARR_U64},         {"0.5", ARR_I32},
                   {"nan", ARR_I32},       {"2", ARR_BOOL},         {"1j", ARR_F64},
                   {"2.0 ** 63", ARR_I64}, {"2f32 ** 32", ARR_U32}, {"18446744073709551615", ARR_I64},
                   {"-1i8", ARR_U8},       {"sum", ARR_I8}};
    for (size_t i = 0; i < sizeof misfits / sizeof *misfits; i++) {
        assert_null(as(misfits[i].text, misfits[i].type));
        expect_error("type");
    }
    assert_null(arr_convert(context, value("[1, 300]"), ARR_I8));
    expect_error("does not fit the type i8");
}

static void inspects(void **state) {
    arr_program *program = arr_compile_source(context, "fn main(x: f32[n]) = exp(x) * 2 + x");
    assert_non_null(strstr(arr_ptx(program, "sm_80"), ".target sm_80"));
    const arr_listing *listing = arr_inspect(program, "sm_90", (arr_array *[]){value("f32([1, 2, 3])")}, 1);
    assert_true(listing && listing->kernel_count == 1 && *listing->explanation && *listing->ir);
    assert_non_null(strstr(listing->llvm, "define"));
    assert_string_equal(arr_ptx(program, "cpu"), "");
    assert_non_null(arr_inspect(program, NULL, NULL, 0));
    arr_program_set_unfused(program, true);
    assert_true(arr_inspect(program, "sm_90", NULL, 0)->kernel_count > 1);
    assert_null(arr_ptx(program, "hopper"));
    expect_error("unknown architecture");
    assert_null(arr_ptx(program, "sm_35"));
    expect_error("sm_35");
    arr_program_free(program);
}

static arr_program *compile_repeated(const char *start, const char *piece, int times, const char *end) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs(start, stream);
    for (int i = 0; i < times; i++) fprintf(stream, piece, i + 1, i, i);
    fputs(end, stream);
    fclose(stream);
    arr_program *program = arr_compile_source(context, text);
    free(text);
    return program;
}

static void large_programs(void **state) {
    arr_program *program = compile_repeated("fn main(x: i64) = x", " ^ %d", 10000, "");
    expect_run(program, TEXTS("1"), TEXTS("10001"));
    arr_program_free(program);
    program = compile_repeated("fn main(v0: i64) {", "let v%d = v%d + v0\n", 10000, "v10000 }");
    expect_run(program, TEXTS("2"), TEXTS("20002"));
    arr_program_free(program);
    assert_null(
        compile_repeated("fn f0(x) = x\n", "fn f%d(x) = f%d(f%d(x))\n", 40, "fn main(x: i64) = f40(x)"));
    expect_error("too large");
    assert_null(compile_repeated("let k0 = 0\n", "let k%d = k%d + 1\n", 100000, "fn main() = k100000"));
    expect_error("nested too deeply");
}

static void survives_failed_calls(void **state) {
    assert_null(arr_compile_source(NULL, "fn main() = 1"));
    assert_null(arr_compile_source(context, NULL));
    expect_error("NULL");
    arr_array *result;
    assert_false(
        arr_run(arr_compile_function(arr_module_parse(context, "fn", NULL), NULL), NULL, 0, &result, 1));
    expect_error("the function's name");
    assert_true(arr_array_rank(NULL) == -1 && !arr_array_size(NULL));
    assert_true(!arr_array_shape(NULL) && !arr_array_data(NULL));
    assert_true(arr_array_type(NULL) == ARR_BOOL && arr_array_memory(NULL) == ARR_HOST);
    assert_null(arr_ptx(NULL, "sm_90"));
    arr_program_free(NULL);
    arr_module_free(NULL);
}

static void outlives_its_context(void **state) {
    arr_context *own = arr_context_new(NULL);
    arr_program *program = arr_compile_source(own, "fn main() = range(3) * 2");
    arr_context_free(own);
    arr_array *result;
    assert_true(arr_run(program, NULL, 0, &result, 1));
    arr_program_free(program);
    expect_array(result, "[0, 2, 4]");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_at_many_sizes),
                                       cmocka_unit_test(checks_arguments),
                                       cmocka_unit_test(takes_defaults_and_any_types),
                                       cmocka_unit_test(describes_parameters),
                                       cmocka_unit_test(lists_functions),
                                       cmocka_unit_test(points_at_the_users_text),
                                       cmocka_unit_test(imports),
                                       cmocka_unit_test(expressions),
                                       cmocka_unit_test(converts_arguments),
                                       cmocka_unit_test(inspects),
                                       cmocka_unit_test(large_programs),
                                       cmocka_unit_test(survives_failed_calls),
                                       cmocka_unit_test(outlives_its_context)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
