/* Programs built from C. */
#include "fixture.h"

#include <string.h>

static void gives(arr_graph *g, arr_val result, const char *const *arguments, const char *const *results) {
    arr_program *program = arr_compile(context, g, result);
    arr_graph_free(g);
    expect_run(program, arguments, results);
    arr_program_free(program);
}

static void refused(arr_graph *g, arr_val result, const char *words) {
    assert_null(arr_compile(context, g, result));
    expect_error(words);
    assert_string_equal(arr_graph_error(g), arr_error_message(context));
    arr_graph_free(g);
}

static arr_val times(arr_graph *g, const arr_val *v, void *env) { return arr_mul(g, v[0], v[1]); }
static arr_val first(arr_graph *g, const arr_val *v, void *env) { return v[0]; }

static void parameters(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val k = arr_param(g, "k", "i64");
    arr_val x = arr_param(g, "x", "i32[n, k]");
    arr_val y = arr_param(g, "y", "i32[n + 1]");
    assert_int_equal(arr_rank(g, x), 2);
    assert_int_equal(arr_rank(g, arr_name(g, "sum")), -1);
    assert_non_null(strstr(arr_describe(g, y), "i32["));
    arr_val result = arr_add(g, arr_mul(g, k, arr_name(g, "n")), arr_expr(g, "sum(x) + y[n]"));
    arr_program *program = arr_compile(context, g, result), *again = arr_compile(context, g, result);
    assert_null(arr_compile(context, g, k));
    expect_error("already compiled");
    arr_graph_free(g);
    assert_string_equal(arr_program_parameter(program, 2)->extents[0], "n + 1");
    expect_run(program, TEXTS("2", "i32([[1, 2]])", "i32([0, 10])"), TEXTS("15"));
    expect_failure(program, TEXTS("3", "i32([[1, 2]])", "i32([0, 10])"), "shape");
    expect_failure(program, TEXTS("2", "i32([[1, 2]])", "i32([0])"), "shape");
    expect_failure(program, TEXTS("2", "[[1, 2]]", "i32([0, 10])"), "must have type i32");
    expect_failure(program, TEXTS("2", "i32([1, 2])", "i32([0, 10])"), "must have rank 2");
    expect_failure(program, TEXTS("2"), "x is missing");
    arr_program_free(program);
    assert_non_null(strstr(arr_ptx(again, "sm_90"), ".entry"));
    arr_program_free(again);
}

static void sequences(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val s = arr_param(g, "s", "seq i64[n]");
    arr_val squares = ARR_CALL(g, "zipWithSeq", arr_lambda(g, 2, times, NULL), s, s);
    arr_val total = ARR_CALL(g, "foldSeq", arr_name(g, "+"), arr_name(g, "n"), squares);
    arr_context_set_memory(context, 1);
    gives(g, arr_tuple(g, ARR_LIST(total, squares)), TEXTS("[[1, 2], [3, 4], [5, 6]]"),
          TEXTS("[37, 58]", "[[1, 4], [9, 16], [25, 36]]"));
    arr_context_set_memory(context, 0);
}

static void constants(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val table = arr_constant(g, ARR_U8, 2, (int64_t[]){2, 2}, (uint8_t[]){1, 2, 3, 255});
    gives(g,
          arr_tuple(g, ARR_LIST(arr_add(g, table, arr_int(g, 1)), arr_cast(g, ARR_F32, arr_float(g, 0.1)),
                                arr_complex(g, 1, 2), arr_bool(g, true), arr_array_of(g, (arr_list){0}))),
          NO_TEXTS, TEXTS("u8([[2, 3], [4, 0]])", "0.1f32", "1 + 2j", "true", "[]"));
}

/* Equal to the same words in a script, for each short form. */
static void short_forms(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val a = arr_param(g, "a", "f64[n]");
    arr_val b = arr_param(g, "b", "f64[n]");
    arr_val p = arr_lt(g, a, b), q = arr_expr(g, "a > 1"), shape = arr_expr(g, "[2, 2]"),
            idx = arr_expr(g, "[1, 1, 0, 3]");
    arr_val product = arr_lambda(g, 2, times, NULL), half = arr_float(g, 0.5);
    const struct {
        arr_val built;
        const char *text;
    } cases[] = {{arr_add(g, a, b), "a + b"},
                 {arr_sub(g, a, b), "a - b"},
                 {arr_mul(g, a, b), "a * b"},
                 {arr_div(g, a, b), "a / b"},
                 {arr_floor_div(g, a, b), "a // b"},
                 {arr_mod(g, a, b), "a % b"},
                 {arr_pow(g, a, b), "a ** b"},
                 {arr_matmul(g, a, b), "a @ b"},
                 {arr_eq(g, a, b), "a == b"},
                 {arr_ne(g, a, b), "a != b"},
                 {p, "a < b"},
                 {arr_le(g, a, b), "a <= b"},
                 {arr_gt(g, a, b), "a > b"},
                 {arr_ge(g, a, b), "a >= b"},
                 {arr_and(g, p, q), "a < b && a > 1"},
                 {arr_or(g, p, q), "a < b || a > 1"},
                 {arr_neg(g, a), "-a"},
                 {arr_not(g, q), "a <= 1"},
                 {arr_abs(g, arr_neg(g, a)), "a"},
                 {arr_sqrt(g, a), "sqrt(a)"},
                 {arr_exp(g, a), "exp(a)"},
                 {arr_log(g, a), "log(a)"},
                 {arr_min(g, a, b), "min(a, b)"},
                 {arr_max(g, a, b), "max(a, b)"},
                 {arr_where(g, q, a, b), "where(a > 1, a, b)"},
                 {arr_shape(g, a), "[n]"},
                 {arr_range(g, arr_len(g, a)), "range(n)"},
                 {arr_fill(g, shape, half), "fill([2, 2], 0.5)"},
                 {arr_generate(g, shape, product), "[[0, 0], [0, 1]]"},
                 {arr_transpose(g, arr_reshape(g, a, shape)), "[[a[0], a[2]], [a[1], a[3]]]"},
                 {arr_map(g, arr_name(g, "-"), a), "-a"},
                 {arr_zip_with(g, product, a, b), "a * b"},
                 {arr_fold(g, product, half, a), "prod(a) / 2"},
                 {arr_scan(g, product, half, a), "cumprod(a) / 2"},
                 {arr_sum(g, a), "sum(a)"},
                 {arr_filter(g, arr_expr(g, "v => v > 1"), a), "a[a > 1]"},
                 {arr_permute(g, product, a, idx, b), "permute((*), a, [1, 1, 0, 3], b)"},
                 {arr_stencil(g, arr_expr(g, "s => s[1]"), a, arr_name(g, "wrap")), "roll(a, -1)"},
                 {arr_sort(g, a), "[1, 2, 3, 7]"}};
    enum { COUNT = sizeof cases / sizeof *cases };
    arr_val same[COUNT];
    for (int i = 0; i < COUNT; i++)
        same[i] = ARR_CALL(g, "all", arr_eq(g, cases[i].built, arr_expr(g, cases[i].text)));
    gives(g, ARR_CALL(g, "nonzero", arr_not(g, arr_array_of(g, (arr_list){same, COUNT}))),
          TEXTS("[7.0, 1, 3, 2]", "[2.0, 4, 3, 5]"), TEXTS("range(0)"));
}

static arr_val add_to(arr_graph *g, const arr_val *v, void *env) { return arr_add(g, v[0], *(arr_val *)env); }

static arr_val make_adder(arr_graph *g, const arr_val *v, void *env) {
    *(arr_val *)env = v[0];
    return arr_lambda(g, 1, add_to, env);
}

static void calls(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val x = arr_param(g, "mean", "f64[m, n]"), kept;
    arr_val means = ARR_CALL(g, "mean", x, arr_named(g, "axis", arr_int(g, 0)));
    arr_val adder = arr_apply(g, arr_lambda(g, 1, make_adder, &kept), ARR_LIST(arr_int(g, 10)));
    arr_val pair = arr_tuple(g, ARR_LIST(means, arr_map(g, adder, means)));
    gives(g, arr_tuple(g, ARR_LIST(arr_member(g, pair, 1), arr_map(g, arr_lambda(g, 2, times, NULL), pair))),
          TEXTS("[[1.0, 2], [3, 6]]"), TEXTS("[12.0, 14]", "[24.0, 56]"));
}

static void indexing(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val x = arr_param(g, "x", "i64[n]"), one = arr_int(g, 1);
    arr_val reversed =
        arr_index(g, x, ARR_LIST(arr_slice(g, NULL, NULL, arr_int(g, -1)), arr_name(g, "None")));
    arr_val stored = arr_update(g, x, ARR_LIST(arr_slice(g, one, NULL, NULL)), NULL, one);
    arr_val added = arr_update(g, x, ARR_LIST(arr_array_of(g, ARR_LIST(one, one))), "+", one);
    gives(g, arr_tuple(g, ARR_LIST(reversed, stored, added, x)), TEXTS("[5, 6, 7]"),
          TEXTS("[[7], [6], [5]]", "[5, 1, 1]", "[5, 8, 7]", "[5, 6, 7]"));
}

static arr_val halve(arr_graph *g, const arr_val *v, void *env) {
    return arr_floor_div(g, env, arr_int(g, 2));
}

static arr_val triple(arr_graph *g, const arr_val *v, void *env) {
    return arr_add(g, arr_mul(g, env, arr_int(g, 3)), arr_int(g, 1));
}

static arr_val unfinished(arr_graph *g, const arr_val *v, void *env) {
    return arr_ne(g, arr_member(g, v[0], 0), arr_int(g, 1));
}

static arr_val collatz_turn(arr_graph *g, const arr_val *v, void *env) {
    arr_val k = arr_member(g, v[0], 0), even = arr_eq(g, arr_mod(g, k, arr_int(g, 2)), arr_int(g, 0));
    return arr_tuple(g, ARR_LIST(arr_if(g, even, halve, triple, (void *)k),
                                 arr_add(g, arr_member(g, v[0], 1), arr_int(g, 1))));
}

static arr_val collatz(arr_graph *g, const arr_val *v, void *env) {
    arr_assert(g, arr_gt(g, v[0], arr_int(g, 0)), "start above zero");
    return arr_member(
        g, arr_while(g, arr_tuple(g, ARR_LIST(v[0], arr_int(g, 0))), unfinished, collatz_turn, NULL), 1);
}

static void loops_in_a_lambda(void **state) {
    arr_graph *g = arr_graph_new();
    arr_program *program =
        arr_compile(context, g, arr_map(g, arr_lambda(g, 1, collatz, NULL), arr_param(g, "x", "i64[n]")));
    arr_graph_free(g);
    expect_run(program, TEXTS("[1, 27, 6]"), TEXTS("[0, 111, 8]"));
    expect_failure(program, TEXTS("[1, 0]"), "start above zero");
    arr_program_free(program);
}

static arr_val stop(arr_graph *g, const arr_val *v, void *env) {
    return arr_break(g, arr_neg(g, *(const arr_val *)env));
}
static arr_val go_on(arr_graph *g, const arr_val *v, void *env) { return times(g, env, NULL); }

static arr_val until_zero(arr_graph *g, const arr_val *v, void *env) {
    return arr_if(g, arr_eq(g, v[1], arr_int(g, 0)), stop, go_on, (void *)v);
}

static void breaks(void **state) {
    arr_graph *g = arr_graph_new();
    arr_val x = arr_param(g, "x", "i64[n]");
    gives(g, arr_for(g, x, arr_int(g, 1), until_zero, NULL), TEXTS("[2, 3, 0, 5]"), TEXTS("-6"));
}

static arr_val leak(arr_graph *g, const arr_val *v, void *env) { return *(arr_val *)env = v[0]; }
static arr_val nothing(arr_graph *g, const arr_val *v, void *env) { return NULL; }
static arr_val declare(arr_graph *g, const arr_val *v, void *env) { return arr_param(g, "late", "i64"); }

static arr_val recur(arr_graph *g, const arr_val *v, void *env) {
    return arr_apply(g, arr_lambda(g, 1, recur, NULL), ARR_LIST(v[0]));
}

static arr_val fail_and_return(arr_graph *g, const arr_val *v, void *env) {
    arr_name(g, "missing");
    *(bool *)env = true;
    return v[0];
}

static arr_val paired(arr_graph *g, arr_val x, int times) {
    return times ? paired(g, arr_tuple(g, ARR_LIST(x, x)), times - 1) : x;
}

#define REFUSED(result, words)                                                                               \
    do {                                                                                                     \
        arr_graph *g = arr_graph_new();                                                                      \
        arr_val x = arr_param(g, "x", "f32[n]");                                                             \
        assert_non_null(x);                                                                                  \
        refused(g, result, words);                                                                           \
    } while (0)

static void mistakes(void **state) {
    arr_graph *other = arr_graph_new();
    arr_val leaked = NULL;
    bool returned = false;
    REFUSED(arr_add(g, arr_sum(g, ARR_CALL(g, "nonsense", x)), x), "unknown name 'nonsense'");
    REFUSED(arr_add(g, x, NULL), "NULL");
    REFUSED(arr_name(g, NULL), "NULL");
    REFUSED(arr_expr(g, NULL), "NULL");
    REFUSED(arr_add(g, x, arr_int(other, 1)), "another graph");
    REFUSED(arr_param(g, "n", "i64"), "already");
    REFUSED(arr_param(g, "y", "float[n]"), "unknown type");
    REFUSED(arr_param(g, "y", "(i8, i8)"), "tuple");
    REFUSED(arr_expr(g, "x +"), "<expression>:1:4");
    REFUSED(arr_cast(g, (arr_type)99, x), "unknown type");
    REFUSED(arr_constant(g, ARR_I8, 1, (int64_t[]){-1}, ""), "shape");
    REFUSED(arr_update(g, x, ARR_LIST(arr_int(g, 0)), "plus", x), "unknown");
    REFUSED(arr_break(g, x), "loop");
    REFUSED(paired(g, x, 60), "limit is 65536 members");
    REFUSED(arr_param(g, "y", "u8[1, 1, 1, 1, 1, 1, 1, 1, 1]"), "the most is 8");
    REFUSED(arr_lambda(g, 1, first, NULL), "function");
    REFUSED(arr_map(g, arr_lambda(g, 2, times, NULL), x), "lambda");
    REFUSED(arr_map(g, arr_lambda(g, 1, NULL, NULL), x), "NULL");
    REFUSED(arr_map(g, arr_lambda(g, 1, nothing, NULL), x), "no value");
    REFUSED(arr_map(g, arr_lambda(g, 1, declare, NULL), x), "in a callback");
    REFUSED(arr_map(g, arr_lambda(g, 1, recur, NULL), x), "recurs");
    REFUSED((arr_map(g, arr_lambda(g, 1, leak, &leaked), x), arr_neg(g, leaked)), "outside");
    REFUSED(arr_map(g, arr_lambda(g, 1, fail_and_return, &returned), x), "unknown name 'missing'");
    assert_true(returned);
    refused(NULL, arr_int(NULL, 1), "out of memory");
    arr_graph_free(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters),        cmocka_unit_test(sequences), cmocka_unit_test(constants),
        cmocka_unit_test(short_forms),       cmocka_unit_test(calls),     cmocka_unit_test(indexing),
        cmocka_unit_test(loops_in_a_lambda), cmocka_unit_test(breaks),    cmocka_unit_test(mistakes)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
