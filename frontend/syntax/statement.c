/* The grammar of statements and definitions, with their patterns and types. */
#include "frontend/syntax/guess.h"
#include "frontend/syntax/habits.h"
#include "frontend/syntax/parser.h"
#include "runtime/base/map.h"

enum { MAX_PARAMETERS = 1024 }; /* a call compares their names in pairs */

/* ---- Patterns and types */

static Ast *pattern(Parser *p);
static Ast *type(Parser *p);

static Ast *tuple_pattern(Parser *p) { return parse_tuple(p, pattern, "a name"); }

/* pattern = NAME | "_" | "(" pattern {"," pattern} ")" */
static Ast *pattern(Parser *p) {
    if (is(p->token, "(")) return parse_nested(p, tuple_pattern);
    if (p->token.kind != TOKEN_NAME) fail_expecting(p, "a name");
    return begin_with_token(p, AST_NAME);
}

static void check_names(Arena *arena, Map *seen, const Ast *pattern) {
    EACH (item, pattern->items) check_names(arena, seen, *item);
    if (pattern->kind != AST_NAME || is_blank(pattern)) return;
    void **slot = map_slot(arena, seen, pattern->text, strlen(pattern->text));
    if (*slot) error_throw(arena->error, pattern->loc, "the name '%s' is given twice", pattern->text);
    *slot = seen;
}

void check_parameters(Arena *arena, Asts params) {
    Map seen = {0};
    EACH (param, params) check_names(arena, &seen, (*param)->pattern);
    if (params.count > MAX_PARAMETERS || seen.count > MAX_PARAMETERS)
        error_throw(arena->error, params.items[0]->loc, "a function has too many parameters: the limit is %d",
                    MAX_PARAMETERS);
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
    ast->value = parse_expression(p);
    size_t start = ast->loc.offset, size = p->before.end - start;
    ast->text = memcpy(NEW(p->arena, char, size + 1), p->lexer.source->text + start, size);
    return ast;
}

static Ast *tuple_type(Parser *p) { return ungroup(parse_tuple(p, type, "a type")); }

[[noreturn]] static void refuse_type(Parser *p, Loc loc, const char *name) {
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
    if (is(p->token, "(")) return parse_nested(p, tuple_type);
    Ast *ast = begin(p, AST_TYPE);
    const char *name = expect_text(p, TOKEN_NAME, "a type");
    if (!strcmp(name, "seq")) {
        ast->kind = AST_SEQ_TYPE;
        ast->type = parse_nested(p, type);
        return ast;
    }
    if (!type_named(name, strlen(name), &ast->element)) refuse_type(p, ast->loc, name);
    if (is(p->token, "[") && continues(p)) parse_list(p, ast, "[", extent, "]");
    if (ast->items.count > ARR_MAX_RANK)
        FAIL(p, ast->loc, "this type has rank %d, and the most is %d", ast->items.count, ARR_MAX_RANK);
    return ast;
}

/* ---- Statements */

/* param = pattern [":" type] ["=" expr] */
static Ast *param(Parser *p) {
    Ast *ast = begin(p, AST_PARAM);
    ast->pattern = pattern(p);
    if (accept(p, ":")) ast->type = type(p);
    if (accept(p, "=")) ast->value = parse_expression(p);
    return ast;
}

/* fn = ["foreign"] "fn" NAME "(" [param {"," param}] ")" ["->" type] ["=" expr | block] */
static Ast *function(Parser *p) {
    Ast *ast = begin(p, AST_FN);
    ast->foreign = accept(p, "foreign");
    expect(p, "fn");
    ast->text = expect_text(p, TOKEN_NAME, "the function's name");
    parse_list(p, ast, "(", param, ")");
    check_parameters(p->arena, ast->items);
    if (accept(p, "->")) ast->type = type(p);
    if (accept(p, "="))
        ast->body = parse_expression(p);
    else if (is(p->token, "{"))
        ast->body = parse_braces(p);
    else if (!ast->foreign)
        fail_expecting(p, "'=' or '{' and the function's body");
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
    ast->value = parse_expression(p);
    return ast;
}

/* loop = "for" pattern "in" expr block | "while" expr block */
static Ast *loop(Parser *p, AstKind kind) {
    Ast *ast = begin_with_token(p, kind);
    if (kind == AST_FOR) {
        ast->pattern = pattern(p);
        expect(p, "in");
    }
    ast->value = parse_expression(p);
    ast->body = parse_braces(p);
    return ast;
}

/* assert = "assert" "(" expr "," STRING ")" */
static Ast *assertion(Parser *p) {
    Ast *ast = begin_with_token(p, AST_ASSERT);
    expect(p, "(");
    p->bracketed = true;
    ast->value = parse_expression(p);
    p->bracketed = false;
    expect(p, ",");
    ast->text = expect_text(p, TOKEN_STRING, "a message in quotes");
    accept(p, ",");
    expect(p, ")");
    return ast;
}

/* simple = expr | target [OPERATOR] "=" expr */
static Ast *simple_statement(Parser *p) {
    Ast *left = parse_expression(p);
    if (p->token.kind != TOKEN_SYMBOL || !continues(p)) return left;
    size_t size = strlen(p->token.text) - 1;
    if (p->token.text[size] != '=') return left; /* no comparison is left over after an expression */
    check_target(p, left);
    Ast *ast = begin_with_token(p, AST_ASSIGN);
    ast->text = size ? arena_printf(p->arena, "%.*s", (int)size, ast->text) : NULL;
    ast->pattern = left;
    ast->value = parse_expression(p);
    return ast;
}

static bool starts_function(const Parser *p) { return is(p->token, "fn") || is(p->token, "foreign"); }

/* stmt = binding | fn | loop | assert | "break" | "continue" | simple */
static Ast *statement(Parser *p) {
    if (is(p->token, "let")) return binding(p, AST_LET);
    if (is(p->token, "var")) return binding(p, AST_VAR);
    if (starts_function(p)) return parse_nested(p, function);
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
    if (!is(p->token, "import")) fail_expecting(p, "'fn', 'let' or 'import'");
    Ast *ast = begin_with_token(p, AST_IMPORT);
    ast->text = expect_text(p, TOKEN_STRING, "a file name in quotes");
    return ast;
}

static bool ends_lines(const Parser *p) { return p->token.kind == TOKEN_END || is(p->token, "}"); }

/* lines = {line (NEWLINE | ";")}, up to a closing brace or the end */
static Ast *lines(Parser *p, Ast *ast, Rule *line) {
    while (!ends_lines(p)) {
        if (accept(p, ";")) continue;
        PUSH(p->arena, ast->items, line(p));
        if (!p->token.starts_line && !is(p->token, ";") && !ends_lines(p))
            fail_expecting(p, "a new line or ';'");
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
Ast *parse_braces(Parser *p) { return parse_nested(p, braces); }

/* ---- Whole texts */

static Ast *whole(Arena *arena, const Source *source, Rule *rule) {
    Parser p = {.lexer = {.arena = arena, .source = source}, .arena = arena};
    take_token(&p);
    take_token(&p);
    Ast *ast = rule(&p);
    if (p.token.kind != TOKEN_END) fail_expecting(&p, "the end of the text");
    return ast;
}

static Ast *definitions(Parser *p) { return lines(p, begin(p, AST_BLOCK), definition); }
static Ast *statements(Parser *p) { return lines(p, begin(p, AST_BLOCK), statement); }

Asts parse_file(Arena *arena, const Source *source) { return whole(arena, source, definitions)->items; }
Ast *parse_block(Arena *arena, const Source *source) { return whole(arena, source, statements); }
Ast *parse_type(Arena *arena, const Source *source) { return whole(arena, source, type); }
