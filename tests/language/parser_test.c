/* The lexer and the parser: trees, messages, carets and limits. */
#include "frontend/syntax/ast.h"

#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static Error error;
static Arena arena = {.error = &error};

typedef struct Job {
    const char *text;
    size_t size;
    bool file;
    Asts items;
} Job;

static void parse(void *env) {
    Job *job = env;
    const Source *source = source_new(&arena, "t.arr", job->text, job->size);
    job->items = job->file ? parse_file(&arena, source) : parse_block(&arena, source)->items;
}

static Asts attempt(const char *text, size_t size, bool file) {
    Job job = {text, size, file};
    error_clear(&error);
    error_catch(&error, parse, &job);
    return job.items;
}

static Asts parsed(const char *text, bool file) {
    Asts items = attempt(text, strlen(text), file);
    if (error.failed) fail_msg("%s: %s", text, error.message);
    return items;
}

/* An expression with every grouping spelled out. */
static const char *show(const Ast *ast) {
    if (!ast) return "";
    Text items = {0};
    text_add(&arena, &items, "%s", "");
    for (int i = 0; ast->kind != AST_CHAIN && i < ast->items.count; i++)
        text_add(&arena, &items, "%s%s",
                 !i                       ? ""
                 : ast->kind == AST_SLICE ? ":"
                                          : ",",
                 show(ast->items.items[i]));
    const char *left = show(ast->value);
    switch (ast->kind) {
    case AST_NUMBER:
        return arena_printf(&arena, "%s%ju", ast->number.negative ? "-" : "",
                            (uintmax_t)ast->number.magnitude);
    case AST_MEMBER: return arena_printf(&arena, ".%ju", (uintmax_t)ast->number.magnitude);
    case AST_STRING:
    case AST_NAME:
    case AST_OPERATOR: return ast->text;
    case AST_PARAM: return show(ast->pattern);
    case AST_SLICE: return items.chars;
    case AST_UNARY: return arena_printf(&arena, "(%s%s)", ast->text, left);
    case AST_BINARY: return arena_printf(&arena, "%s%s", ast->text, left);
    case AST_NAMED: return arena_printf(&arena, "%s=%s", ast->text, left);
    case AST_LAMBDA: return arena_printf(&arena, "(%s=>%s)", items.chars, show(ast->body));
    case AST_TUPLE:
    case AST_CALL: return arena_printf(&arena, "<%s>", items.chars);
    case AST_ARRAY:
    case AST_INDEX: return arena_printf(&arena, "[%s]", items.chars);
    case AST_BLOCK: return arena_printf(&arena, "{%s}", items.chars);
    case AST_CHAIN:
        EACH (link, ast->items) left = arena_printf(&arena, "(%s%s)", left, show(*link));
        return left;
    default: return "?";
    }
}

static void groups(void **state) {
    static const char *const cases[][2] = {
        {"a || b && c == d | e ^ f & g << h + i * j", "(a||(b&&(c==(d|(e^(f&(g<<(h+(i*j)))))))))"},
        {"a * b + c << d & e ^ f | g < h && i || j", "(((((((((a*b)+c)<<d)&e)^f)|g)<h)&&i)||j)"},
        {"a - b - c", "((a-b)-c)"},
        {"a ** b ** c", "(a**(b**c))"},
        {"-x ** 2", "(-(x**2))"},
        {"-2 ** 2", "(-(2**2))"},
        {"a ** -1 * b", "((a**-1)*b)"},
        {"(a + b) * c", "((a+b)*c)"},
        {"(a < b) == c", "((a<b)==c)"},
        {"(-a)[0]", "((-a)[0])"},
        {"t.0.1", "((t.0).1)"},
        {"0x1e-k", "(30-k)"},
        {"f((+), (-), axis=1,)", "(f<+,-,axis=1>)"},
        {"a[i, 1:-1:2, :, ::-1, k:]", "(a[i,1:-1:2,::,::-1,k::])"},
        {"a => b => a + b", "(a=>(b=>(a+b)))"},
        {"f((a, (b, _)) => a, x)", "(f<(a,<b,_>=>a),x>)"},
        {"(a,)", "<a>"},
        {"[]", "[]"},
        {"(a\n- b)", "(a-b)"},
        {"f({a\n-b})", "(f<{a,(-b)}>)"},
        {"a + # why\r\n b", "(a+b)"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Asts items = parsed(cases[i][0], false);
        assert_int_equal(items.count, 1);
        assert_string_equal(show(items.items[0]), cases[i][1]);
    }
}

static void lines_end_statements(void **state) {
    assert_int_equal(parsed("a\n-b\n[c]\n(d); e\rf\r\ng", false).count, 7);
    assert_int_equal(parsed("if a { b }\nelse if c { d }\n\nelse { e }", false).count, 1);
    assert_int_equal(parsed("let f =\n v =>\n v\nx[0] **=\n 2\n(a, b[1]) = t", false).count, 3);
    assert_int_equal(parsed("\xef\xbb\xbf# only a comment", true).count, 0);
}

static void definitions(void **state) {
    Asts items = parsed("import \"a \\\"≥\\\".arr\"\n"
                        "foreign fn f(x: f32[n]) -> c64[n // 2 + 1]\n"
                        "fn g(s: seq f32[n], (a, b): (i8, u8[2]) = p) -> seq f32[n] { s }\n"
                        "let (p, _) = q",
                        true);
    assert_int_equal(items.count, 4);
    assert_string_equal(items.items[0]->text, "a \"≥\".arr");
    const Ast *f = items.items[1], *g = items.items[2];
    assert_true(f->foreign && !f->body && f->type->element == ARR_C64);
    assert_string_equal(f->type->items.items[0]->text, "n // 2 + 1");
    assert_true(g->type->kind == AST_SEQ_TYPE && g->items.items[1]->type->kind == AST_TUPLE);
}

static Numeral number(const char *text) { return parsed(text, false).items[0]->number; }

static void numbers(void **state) {
    assert_true(number("18446744073709551615").magnitude == UINT64_MAX);
    assert_true(number("1_000").magnitude == 1000 && number("0xf32").magnitude == 0xf32);
    assert_true(number("0xffu8").type == ARR_U8 && number("-128i8").negative);
    assert_true(number("2.5").real == 2.5 && number(".5").real == 0.5 && number("2.").real == 2);
    assert_true(number("1e-3").real == 1e-3 && number("1_0.2_5E+1").real == 102.5);
    assert_true(number("2j").kind == NUMBER_IMAGINARY && number("3f32").kind == NUMBER_REAL);
    assert_true(number("1.00000005960464477540f32").real > 1); /* by way of a double it would round to 1 */
}

static void refused(const char *text, size_t size, bool file, int line, int column, const char *words) {
    attempt(text, size, file);
    if (!error.failed || !strstr(error.message, words))
        fail_msg("%.60s: '%s' lacks '%s'", text, error.message, words);
    Position at = loc_position(error.loc);
    if (line && (at.line != line || at.column != column)) fail_msg("%s: at %d:%d", text, at.line, at.column);
}

#define BAD(text, ...) refused(text, sizeof(text) - 1, false, __VA_ARGS__)
#define BAD_FILE(text, ...) refused(text, sizeof(text) - 1, true, __VA_ARGS__)

static void bad_tokens(void **state) {
    BAD("a $ b", 1, 3, "unexpected character '$'");
    BAD("a − b", 1, 3, "U+2212");
    BAD("a\0b", 1, 2, "not UTF-8");
    BAD("# \xc3(", 1, 3, "not UTF-8");
    BAD("# \xc0\x80", 1, 3, "not UTF-8");
    BAD("# \xed\xa0\x80", 1, 3, "not UTF-8");
    BAD("# \xf0\x9f", 1, 3, "not UTF-8");
    BAD("18446744073709551616", 1, 1, "does not fit");
    BAD("1e999", 1, 1, "does not fit");
    BAD("1e39f32", 1, 1, "does not fit");
    BAD("2.5i32", 1, 4, "not a type");
    BAD("3x", 1, 2, "not a type");
    BAD("1__0", 1, 2, "not a type");
    BAD("assert(a, \"b)\n", 1, 11, "closing quote");
    BAD("assert(a, \"\\q\")", 1, 12, "unknown escape");
}

static void bad_syntax(void **state) {
    BAD("a < b < c", 1, 7, "do not chain");
    BAD("a +\n\n", 1, 4, "expected an expression, but the text ends");
    BAD("f(a b)", 1, 5, "expected ',' or ')', but found 'b'");
    BAD("a b", 1, 3, "a new line or ';'");
    BAD("a\r\n* b", 2, 1, "expected an expression");
    BAD("a\r{\rb", 2, 1, "never closed");
    BAD("a }", 1, 3, "the end of the text");
    BAD("()", 1, 2, "expected an expression");
    BAD("a[]", 1, 3, "expected an index");
    BAD("f(a=1, b)", 1, 8, "cannot follow");
    BAD("(a, 1) => a", 1, 5, "must be a name");
    BAD("(a, a) => a", 1, 5, "twice");
    BAD("f(x) = 1", 1, 1, "cannot assign");
    BAD("let in = 1", 1, 5, "expected a name");
    BAD("assert(a)", 1, 9, "expected ','");
    BAD_FILE("var x = 1", 1, 1, "'fn', 'let' or 'import'");
    BAD_FILE("fn f(x)\nfn g() = 1", 2, 1, "body");
    BAD_FILE("fn f(x: f33) = x", 1, 9, "unknown type 'f33'");
    BAD_FILE("fn f(x, x) = x", 1, 9, "twice");
    BAD_FILE("fn f(x: u8[a, a, a, a, a, a, a, a, a]) = x", 1, 9, "rank 9");
}

static void carets(void **state) {
    BAD_FILE("\xef\xbb\xbf# é\r\nfn f() {\r\n\tassert(a, \"é\") ?\r\n}", 3, 17, "'?'");
    char text[256];
    error_format(&error, text, sizeof text);
    assert_string_equal(text, "t.arr:3:17: error: unexpected character '?'\n"
                              "  \tassert(a, \"é\") ?\n"
                              "  \t               ^");
}

static const char *repeated(const char *start, const char *piece, int times, const char *end) {
    Text text = {0};
    text_add(&arena, &text, "%s", start);
    for (int i = 0; i < times; i++) text_add(&arena, &text, "%s", piece);
    text_add(&arena, &text, "%s", end);
    return text.chars;
}

static void nesting_is_limited(void **state) {
    static const char *const cases[][2] = {
        {"", "("},         {"", "["},        {"", "{"},     {"", "-"},         {"", "f("},
        {"", "a["},        {"", "a ** "},    {"", "a => "}, {"", "if "},       {"", "if a {} else "},
        {"", "while a {"}, {"", "fn f() {"}, {"let ", "("}, {"fn f(x: ", "("}, {"fn f(x: ", "seq "}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *text = repeated(cases[i][0], cases[i][1], 200000, "");
        refused(text, strlen(text), false, 0, 0, "nested more than");
    }
}

static void chains_are_not(void **state) {
    assert_int_equal(parsed(repeated("", "a + ", 100000, "a"), false).items[0]->items.count, 100000);
    assert_int_equal(parsed(repeated("f", "(a)[0]", 10000, ""), false).items[0]->items.count, 20000);
}

static int tidy(void **state) { return arena_free(&arena), 0; }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups),  cmocka_unit_test(lines_end_statements), cmocka_unit_test(definitions),
        cmocka_unit_test(numbers), cmocka_unit_test(bad_tokens),           cmocka_unit_test(bad_syntax),
        cmocka_unit_test(carets),  cmocka_unit_test(nesting_is_limited),   cmocka_unit_test(chains_are_not)};
    return cmocka_run_group_tests(tests, NULL, tidy);
}
