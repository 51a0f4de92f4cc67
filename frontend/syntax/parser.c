/* A recursive-descent parser. Patterns and targets are read as expressions and checked afterwards, so two
 * tokens of lookahead are enough. */
#include "frontend/syntax/guess.h"
#include "frontend/syntax/habits.h"
#include "frontend/syntax/lexer.h"
#include "runtime/base/map.h"

#include <string.h>

enum { MAX_NESTING = 400 };

typedef struct Parser {
    Lexer lexer;
    Arena *arena;
    Token before, token, ahead;
    bool bracketed; /* the nearest bracket is ( or [, so line ends do not count */
    int nesting;
} Parser;

#define FAIL(p, loc, ...) error_throw((p)->arena->error, loc, __VA_ARGS__)

static Ast *expression(Parser *p);
static Ast *unary(Parser *p);
static Ast *block(Parser *p);

/* ---- Tokens */

static Loc here(const Parser *p) { return (Loc){p->lexer.source, p->token.start}; }

static Token take(Parser *p) {
    Token taken = p->before = p->token;
    p->token = p->ahead;
    p->ahead = lex(&p->lexer);
    return taken;
}

static bool is(Token token, const char *symbol) {
    return token.kind == TOKEN_SYMBOL && !strcmp(token.text, symbol);
}

static bool accept(Parser *p, const char *symbol) {
    if (!is(p->token, symbol)) return false;
    take(p);
    return true;
}

/* What a token that is out of place suggests, if it or the one before comes from another language. */
static const char *advice(Parser *p, const char *wanted) {
    const char *habit = p->token.kind == TOKEN_NAME ? advice_on_keyword(p->arena, p->token.text) : NULL;
    if (!habit && p->before.kind == TOKEN_NAME) habit = advice_on_keyword(p->arena, p->before.text);
    if (habit) return habit;
    if (is(p->token, ":") && strstr(wanted, "'{'")) return "; a block stands between { and }";
    if (is(p->token, "=") && strstr(wanted, "'{'")) return "; to compare, write ==";
    if (is(p->token, "if") && !strstr(wanted, "'fn'"))
        return "; write if c { a } else { b }, or where(c, a, b) for arrays";
    if (is(p->token, "for") && p->bracketed) return "; write map(v => ..., a) or generate([n], i => ...)";
    if (is(p->token, "+") && is(p->before, "+")) return "; write x += 1";
    if (is(p->token, "import") || is(p->before, "import"))
        return "; the library needs no import, and a file starts with import \"other.arr\" to use another";
    if (is(p->token, "var") && is(p->ahead, "(")) return advice_on_name(p->arena, "var");
    if (is(p->token, "//") || (is(p->token, "*") && is(p->before, "/"))) return "; a comment starts with #";
    return strstr(wanted, "'fn'") ? "; statements go inside a function, such as fn main() { ... }" : "";
}

static _Noreturn void expected(Parser *p, const char *what) {
    if (p->token.kind == TOKEN_END) FAIL(p, here(p), "expected %s, but the text ends here", what);
    size_t size = p->token.end - p->token.start;
    if (size > 40) FAIL(p, here(p), "expected %s", what);
    FAIL(p, here(p), "expected %s, but found '%.*s'%s", what, (int)size,
         p->lexer.source->text + p->token.start, advice(p, what));
}

static void expect(Parser *p, const char *symbol) {
    if (!accept(p, symbol)) expected(p, arena_printf(p->arena, "'%s'", symbol));
}

static const char *expect_text(Parser *p, TokenKind kind, const char *what) {
    if (p->token.kind != kind) expected(p, what);
    return take(p).text;
}

/* Whether the next token may go on with what came before it. */
static bool continues(const Parser *p) { return p->bracketed || !p->token.starts_line; }

/* ---- Trees */

static Ast *make(Parser *p, AstKind kind, Loc loc) {
    Ast *ast = NEW(p->arena, Ast, 1);
    ast->kind = kind;
    ast->loc = loc;
    return ast;
}

static Ast *begin(Parser *p, AstKind kind) { return make(p, kind, here(p)); }

/* A tree that starts with the next token, and takes it. */
static Ast *begin_with_token(Parser *p, AstKind kind) {
    Ast *ast = begin(p, kind);
    Token token = take(p);
    ast->text = token.text;
    ast->number = token.number;
    return ast;
}

static Ast *chain(Parser *p, Ast *left, Ast *link) {
    if (left->kind != AST_CHAIN) {
        Ast *first = left;
        left = make(p, AST_CHAIN, first->loc);
        left->value = first;
    }
    PUSH(p->arena, left->items, link);
    return left;
}

/* Every rule that can lead back to itself does so through here, which keeps the stack bounded. */
static Ast *nested(Parser *p, Ast *(*rule)(Parser *)) {
    if (++p->nesting > MAX_NESTING) FAIL(p, here(p), "this is nested more than %d deep", MAX_NESTING);
    Ast *ast = rule(p);
    p->nesting--;
    return ast;
}

/* list = open [item {"," item} [","]] close. Tells whether it had a comma. */
static bool list(Parser *p, Ast *ast, const char *open, Ast *(*item)(Parser *), const char *close) {
    bool outer = p->bracketed, comma = false;
    p->bracketed = true;
    expect(p, open);
    while (!accept(p, close)) {
        PUSH(p->arena, ast->items, item(p));
        if (accept(p, ","))
            comma = true;
        else if (!is(p->token, close))
            expected(p, arena_printf(p->arena, "',' or '%s'", close));
    }
    p->bracketed = outer;
    return comma;
}

static Ast *tuple_of(Parser *p, Ast *(*item)(Parser *), const char *what) {
    Ast *ast = begin(p, AST_TUPLE);
    if (is(p->ahead, ")")) take(p), expected(p, what);
    ast->comma = list(p, ast, "(", item, ")");
    return ast;
}

static Ast *ungroup(Ast *tuple) { return tuple->comma ? tuple : tuple->items.items[0]; }

/* ---- Patterns and types */

static Ast *pattern(Parser *p);
static Ast *type(Parser *p);

static Ast *tuple_pattern(Parser *p) { return tuple_of(p, pattern, "a name"); }

/* pattern = NAME | "_" | "(" pattern {"," pattern} ")" */
static Ast *pattern(Parser *p) {
    if (is(p->token, "(")) return nested(p, tuple_pattern);
    if (p->token.kind != TOKEN_NAME) expected(p, "a name");
    return begin_with_token(p, AST_NAME);
}

static void check_pattern(Parser *p, const Ast *ast) {
    if (ast->kind != AST_NAME && ast->kind != AST_TUPLE)
        FAIL(p, ast->loc, "a parameter of a lambda must be a name or a tuple of names");
    EACH (item, ast->items) check_pattern(p, *item);
}

static void check_names(Arena *arena, Map *seen, const Ast *pattern) {
    EACH (item, pattern->items) check_names(arena, seen, *item);
    if (pattern->kind != AST_NAME || is_blank(pattern)) return;
    void **slot = map_slot(arena, seen, pattern->text, strlen(pattern->text));
    if (*slot) error_throw(arena->error, pattern->loc, "the name '%s' is given twice", pattern->text);
    *slot = seen;
}

void check_distinct(Arena *arena, Asts params) {
    Map seen = {0};
    EACH (param, params) check_names(arena, &seen, (*param)->pattern);
}

/* target = NAME ["[" indices "]"] | "(" target "," target {"," target} ")" */
static void check_target(Parser *p, const Ast *ast) {
    bool indexed = ast->kind == AST_CHAIN && ast->value->kind == AST_NAME && ast->items.count == 1 &&
                   ast->items.items[0]->kind == AST_INDEX;
    if (ast->kind == AST_NAME || indexed) return;
    if (ast->kind != AST_TUPLE)
        FAIL(p, ast->loc, "cannot assign to this: a target is x, x[i, j] or a tuple of those");
    EACH (item, ast->items) check_target(p, *item);
}

static Ast *extent(Parser *p) {
    Ast *ast = begin(p, AST_NAMED);
    ast->value = expression(p);
    size_t start = ast->loc.offset, size = p->before.end - start;
    ast->text = memcpy(NEW(p->arena, char, size + 1), p->lexer.source->text + start, size);
    return ast;
}

static Ast *tuple_type(Parser *p) { return ungroup(tuple_of(p, type, "a type")); }

static _Noreturn void refuse_type(Parser *p, Loc loc, const char *name) {
    Guess guess = {name};
    for (int type = 0; type < TYPE_COUNT; type++) guess_offer(&guess, arr_type_name((Type)type));
    const char *habit = advice_on_name(p->arena, name);
    FAIL(p, loc, "unknown type '%s'%s", name,
         habit        ? habit
         : guess.best ? guess.advice
                      : "; write one such as f32 or f32[m, n]");
}

/* type = SCALAR ["[" expr {"," expr} "]"] | "(" type "," type {"," type} ")" | "seq" type */
static Ast *type(Parser *p) {
    if (is(p->token, "(")) return nested(p, tuple_type);
    Ast *ast = begin(p, AST_TYPE);
    const char *name = expect_text(p, TOKEN_NAME, "a type");
    if (!strcmp(name, "seq")) {
        ast->kind = AST_SEQ_TYPE;
        ast->type = nested(p, type);
        return ast;
    }
    if (!type_named(name, strlen(name), &ast->element)) refuse_type(p, ast->loc, name);
    if (is(p->token, "[") && continues(p)) list(p, ast, "[", extent, "]");
    if (ast->items.count > ARR_MAX_RANK)
        FAIL(p, ast->loc, "this type has rank %d, and the most is %d", ast->items.count, ARR_MAX_RANK);
    return ast;
}

/* ---- Expressions */

enum { COMPARISON = 3 };

/* How tightly a binary operator binds; 0 for any other token. */
static int precedence(Token token) {
    static const char *const levels[][6] = {
        {"||"},       {"&&"},     {"==", "!=", "<", "<=", ">", ">="}, {"|"}, {"^"}, {"&"},
        {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%", "@"},         {"**"}};
    for (int level = 0; level < COUNT_OF(levels); level++)
        for (int i = 0; i < COUNT_OF(*levels) && levels[level][i]; i++)
            if (is(token, levels[level][i])) return level + 1;
    return 0;
}

static bool is_prefix(Token token) { return is(token, "-") || is(token, "!") || is(token, "~"); }

/* lambda = pattern "=>" expr */
static Ast *lambda(Parser *p, Ast *parameters) {
    check_pattern(p, parameters);
    Ast *ast = make(p, AST_LAMBDA, parameters->loc);
    bool several = parameters->kind == AST_TUPLE;
    for (int i = 0; i < (several ? parameters->items.count : 1); i++) {
        Ast *written = several ? parameters->items.items[i] : parameters;
        Ast *param = make(p, AST_PARAM, written->loc);
        param->pattern = written;
        PUSH(p->arena, ast->items, param);
    }
    if (several) check_distinct(p->arena, ast->items);
    expect(p, "=>");
    ast->body = expression(p);
    return ast;
}

static Ast *maybe_lambda(Parser *p, Ast *ast) {
    return is(p->token, "=>") && continues(p) ? lambda(p, ast) : ast;
}

/* if = "if" expr block ["else" (if | block)] */
static Ast *conditional(Parser *p) {
    Ast *ast = begin_with_token(p, AST_IF);
    ast->value = expression(p);
    ast->body = block(p);
    if (accept(p, "else")) ast->other = is(p->token, "if") ? nested(p, conditional) : block(p);
    return ast;
}

/* member = expr | OPERATOR, the latter only as in (+) */
static Ast *member(Parser *p) {
    bool alone = (precedence(p->token) || is_prefix(p->token)) && is(p->ahead, ")") &&
                 p->lexer.source->text[p->before.end - 1] == '(';
    return alone ? begin_with_token(p, AST_OPERATOR) : expression(p);
}

/* primary = NUMBER | STRING | NAME | lambda | if | block
 *         | "(" member {"," expr} ")" | "[" [expr {"," expr}] "]" */
static Ast *primary(Parser *p) {
    if (p->token.kind == TOKEN_NUMBER) return begin_with_token(p, AST_NUMBER);
    if (p->token.kind == TOKEN_STRING) return begin_with_token(p, AST_STRING);
    if (p->token.kind == TOKEN_NAME) return maybe_lambda(p, begin_with_token(p, AST_NAME));
    if (is(p->token, "(")) return maybe_lambda(p, ungroup(tuple_of(p, member, "an expression")));
    if (is(p->token, "if")) return conditional(p);
    if (is(p->token, "{")) return block(p);
    if (!is(p->token, "[")) expected(p, "an expression");
    Ast *ast = begin(p, AST_ARRAY);
    list(p, ast, "[", expression, "]");
    return ast;
}

/* argument = [NAME "="] expr */
static Ast *argument(Parser *p) {
    if (p->token.kind != TOKEN_NAME || !is(p->ahead, "=")) return expression(p);
    Ast *ast = begin_with_token(p, AST_NAMED);
    take(p);
    ast->value = expression(p);
    return ast;
}

/* call = "(" [argument {"," argument}] ")" */
static Ast *call(Parser *p, const Ast *callee) {
    Ast *ast = make(p, AST_CALL, callee->kind == AST_NAME ? callee->loc : here(p));
    list(p, ast, "(", argument, ")");
    for (int i = 1; i < ast->items.count; i++)
        if (ast->items.items[i - 1]->kind == AST_NAMED && ast->items.items[i]->kind != AST_NAMED)
            FAIL(p, ast->items.items[i]->loc, "an argument with no name cannot follow one with a name");
    return ast;
}

static Ast *slice_bound(Parser *p) {
    return is(p->token, ":") || is(p->token, ",") || is(p->token, "]") ? NULL : expression(p);
}

/* subscript = expr | [expr] ":" [expr] [":" [expr]] */
static Ast *subscript(Parser *p) {
    Loc loc = here(p);
    Ast *start = is(p->token, ":") ? NULL : expression(p);
    if (!is(p->token, ":")) return start;
    Ast *ast = make(p, AST_SLICE, loc);
    PUSH(p->arena, ast->items, start);
    for (int i = 0; i < 2; i++) PUSH(p->arena, ast->items, accept(p, ":") ? slice_bound(p) : NULL);
    return ast;
}

/* indices = "[" subscript {"," subscript} "]" */
static Ast *indices(Parser *p) {
    Ast *ast = begin(p, AST_INDEX);
    if (is(p->ahead, "]")) take(p), expected(p, "an index");
    list(p, ast, "[", subscript, "]");
    return ast;
}

/* postfix = primary {call | indices | "." DIGITS} */
static Ast *postfix(Parser *p) {
    Ast *ast = primary(p);
    while (continues(p)) {
        if (is(p->token, "("))
            ast = chain(p, ast, call(p, ast));
        else if (is(p->token, "["))
            ast = chain(p, ast, indices(p));
        else if (p->token.kind == TOKEN_MEMBER)
            ast = chain(p, ast, begin_with_token(p, AST_MEMBER));
        else
            break;
    }
    return ast;
}

/* power = postfix ["**" unary] */
static Ast *power(Parser *p) {
    Ast *base = postfix(p);
    if (!is(p->token, "**") || !continues(p)) return base;
    Ast *link = begin_with_token(p, AST_BINARY);
    link->value = nested(p, unary);
    return chain(p, base, link);
}

/* unary = ("-" | "!" | "~") unary | power */
static Ast *unary(Parser *p) {
    if (!is_prefix(p->token)) return power(p);
    bool signs_literal =
        is(p->token, "-") && p->ahead.kind == TOKEN_NUMBER && p->ahead.number.kind == NUMBER_INTEGER;
    Ast *ast = begin_with_token(p, AST_UNARY);
    ast->value = nested(p, unary);
    if (!signs_literal || ast->value->kind != AST_NUMBER) return ast;
    ast->value->number.negative = true;
    ast->value->loc = ast->loc;
    return ast->value;
}

/* binary = unary {OPERATOR unary}, for the operators that bind at least as tightly as `loosest` */
static Ast *binary(Parser *p, int loosest) {
    Ast *left = unary(p);
    for (int level, last = 0; (level = precedence(p->token)) >= loosest && continues(p); last = level) {
        if (level == COMPARISON && last == COMPARISON)
            FAIL(p, here(p), "comparisons do not chain; join them with &&, or put each in brackets");
        Ast *link = begin_with_token(p, AST_BINARY);
        link->value = binary(p, level + 1);
        left = chain(p, left, link);
    }
    return left;
}

static Ast *any_binary(Parser *p) { return binary(p, 1); }
static Ast *expression(Parser *p) { return nested(p, any_binary); }

/* ---- Statements */

/* param = pattern [":" type] ["=" expr] */
static Ast *param(Parser *p) {
    Ast *ast = begin(p, AST_PARAM);
    ast->pattern = pattern(p);
    if (accept(p, ":")) ast->type = type(p);
    if (accept(p, "=")) ast->value = expression(p);
    return ast;
}

/* fn = ["foreign"] "fn" NAME "(" [param {"," param}] ")" ["->" type] ["=" expr | block] */
static Ast *function(Parser *p) {
    Ast *ast = begin(p, AST_FN);
    ast->foreign = accept(p, "foreign");
    expect(p, "fn");
    ast->text = expect_text(p, TOKEN_NAME, "the function's name");
    list(p, ast, "(", param, ")");
    check_distinct(p->arena, ast->items);
    if (accept(p, "->")) ast->type = type(p);
    if (accept(p, "="))
        ast->body = expression(p);
    else if (is(p->token, "{"))
        ast->body = block(p);
    else if (!ast->foreign)
        expected(p, "'=' or '{' and the function's body");
    return ast;
}

/* binding = ("let" | "var") pattern "=" expr */
static Ast *binding(Parser *p, AstKind kind) {
    Ast *ast = begin_with_token(p, kind);
    ast->pattern = pattern(p);
    if (kind == AST_VAR && ast->pattern->kind == AST_TUPLE && !is(p->token, "="))
        FAIL(p, ast->loc, "expected '=', since var declares a variable%s", advice_on_name(p->arena, "var"));
    if (ast->pattern->kind == AST_TUPLE) check_names(p->arena, &(Map){0}, ast->pattern);
    expect(p, "=");
    ast->value = expression(p);
    return ast;
}

/* loop = "for" pattern "in" expr block | "while" expr block */
static Ast *loop(Parser *p, AstKind kind) {
    Ast *ast = begin_with_token(p, kind);
    if (kind == AST_FOR) {
        ast->pattern = pattern(p);
        expect(p, "in");
    }
    ast->value = expression(p);
    ast->body = block(p);
    return ast;
}

/* assert = "assert" "(" expr "," STRING ")" */
static Ast *assertion(Parser *p) {
    Ast *ast = begin_with_token(p, AST_ASSERT);
    expect(p, "(");
    p->bracketed = true;
    ast->value = expression(p);
    p->bracketed = false;
    expect(p, ",");
    ast->text = expect_text(p, TOKEN_STRING, "a message in quotes");
    accept(p, ",");
    expect(p, ")");
    return ast;
}

/* simple = expr | target [OPERATOR] "=" expr */
static Ast *simple_statement(Parser *p) {
    Ast *left = expression(p);
    if (p->token.kind != TOKEN_SYMBOL || !continues(p)) return left;
    size_t size = strlen(p->token.text) - 1;
    if (p->token.text[size] != '=') return left; /* no comparison is left over after an expression */
    check_target(p, left);
    Ast *ast = begin_with_token(p, AST_ASSIGN);
    ast->text = size ? arena_printf(p->arena, "%.*s", (int)size, ast->text) : NULL;
    ast->pattern = left;
    ast->value = expression(p);
    return ast;
}

static bool starts_function(const Parser *p) { return is(p->token, "fn") || is(p->token, "foreign"); }

/* stmt = binding | fn | loop | assert | "break" | "continue" | simple */
static Ast *statement(Parser *p) {
    if (is(p->token, "let")) return binding(p, AST_LET);
    if (is(p->token, "var")) return binding(p, AST_VAR);
    if (starts_function(p)) return nested(p, function);
    if (is(p->token, "for")) return loop(p, AST_FOR);
    if (is(p->token, "while")) return loop(p, AST_WHILE);
    if (is(p->token, "assert")) return assertion(p);
    if (is(p->token, "break")) return begin_with_token(p, AST_BREAK);
    if (is(p->token, "continue")) return begin_with_token(p, AST_CONTINUE);
    return simple_statement(p);
}

/* definition = "import" STRING | "let" pattern "=" expr | fn */
static Ast *definition(Parser *p) {
    if (is(p->token, "let")) return binding(p, AST_LET);
    if (starts_function(p)) return function(p);
    if (!is(p->token, "import")) expected(p, "'fn', 'let' or 'import'");
    Ast *ast = begin_with_token(p, AST_IMPORT);
    ast->text = expect_text(p, TOKEN_STRING, "a file name in quotes");
    return ast;
}

static bool ends_lines(const Parser *p) { return p->token.kind == TOKEN_END || is(p->token, "}"); }

/* lines = {line (NEWLINE | ";")}, up to a closing brace or the end */
static Ast *lines(Parser *p, Ast *ast, Ast *(*line)(Parser *)) {
    while (!ends_lines(p)) {
        if (accept(p, ";")) continue;
        PUSH(p->arena, ast->items, line(p));
        if (!p->token.starts_line && !is(p->token, ";") && !ends_lines(p)) expected(p, "a new line or ';'");
    }
    return ast;
}

static Ast *braces(Parser *p) {
    Ast *ast = begin(p, AST_BLOCK);
    bool outer = p->bracketed;
    p->bracketed = false;
    expect(p, "{");
    lines(p, ast, statement);
    if (!accept(p, "}")) FAIL(p, ast->loc, "this '{' is never closed");
    p->bracketed = outer;
    return ast;
}

/* block = "{" {stmt} [expr] "}" */
static Ast *block(Parser *p) { return nested(p, braces); }

/* ---- Whole texts */

static Ast *whole(Arena *arena, const Source *source, Ast *(*rule)(Parser *)) {
    Parser p = {.lexer = {.arena = arena, .source = source}, .arena = arena};
    take(&p);
    take(&p);
    Ast *ast = rule(&p);
    if (p.token.kind != TOKEN_END) expected(&p, "the end of the text");
    return ast;
}

static Ast *definitions(Parser *p) { return lines(p, begin(p, AST_BLOCK), definition); }
static Ast *statements(Parser *p) { return lines(p, begin(p, AST_BLOCK), statement); }

Asts parse_file(Arena *arena, const Source *source) { return whole(arena, source, definitions)->items; }
Ast *parse_block(Arena *arena, const Source *source) { return whole(arena, source, statements); }
Ast *parse_type(Arena *arena, const Source *source) { return whole(arena, source, type); }
