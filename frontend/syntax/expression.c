/* The grammar of expressions. */
#include "frontend/syntax/parser.h"

enum { COMPARISON = 3 };

static Ast *unary(Parser *p);

static Ast *chain(Parser *p, Ast *left, Ast *link) {
    if (left->kind != AST_CHAIN) {
        Ast *first = left;
        left = make(p, AST_CHAIN, first->loc);
        left->value = first;
    }
    PUSH(p->arena, left->items, link);
    return left;
}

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

static void check_pattern(Parser *p, const Ast *ast) {
    if (ast->kind != AST_NAME && ast->kind != AST_TUPLE)
        FAIL(p, ast->loc, "a parameter of a lambda must be a name or a tuple of names");
    EACH (item, ast->items) check_pattern(p, *item);
}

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
    if (several) check_parameters(p->arena, ast->items);
    expect(p, "=>");
    ast->body = parse_expression(p);
    return ast;
}

static Ast *maybe_lambda(Parser *p, Ast *ast) {
    return is(p->token, "=>") && continues(p) ? lambda(p, ast) : ast;
}

/* if = "if" expr block ["else" (if | block)] */
static Ast *conditional(Parser *p) {
    Ast *ast = begin_with_token(p, AST_IF);
    ast->value = parse_expression(p);
    ast->body = parse_braces(p);
    if (accept(p, "else")) ast->other = is(p->token, "if") ? parse_nested(p, conditional) : parse_braces(p);
    return ast;
}

/* member = expr | OPERATOR, the latter only as in (+) */
static Ast *member(Parser *p) {
    bool alone = (precedence(p->token) || is_prefix(p->token)) && is(p->ahead, ")") &&
                 p->lexer.source->text[p->before.end - 1] == '(';
    return alone ? begin_with_token(p, AST_OPERATOR) : parse_expression(p);
}

/* primary = NUMBER | STRING | NAME | lambda | if | block
 *         | "(" member {"," expr} ")" | "[" [expr {"," expr}] "]" */
static Ast *primary(Parser *p) {
    if (p->token.kind == TOKEN_NUMBER) return begin_with_token(p, AST_NUMBER);
    if (p->token.kind == TOKEN_STRING) return begin_with_token(p, AST_STRING);
    if (p->token.kind == TOKEN_NAME) return maybe_lambda(p, begin_with_token(p, AST_NAME));
    if (is(p->token, "(")) return maybe_lambda(p, ungroup(parse_tuple(p, member, "an expression")));
    if (is(p->token, "if")) return conditional(p);
    if (is(p->token, "{")) return parse_braces(p);
    if (!is(p->token, "[")) fail_expecting(p, "an expression");
    Ast *ast = begin(p, AST_ARRAY);
    parse_list(p, ast, "[", parse_expression, "]");
    return ast;
}

/* argument = [NAME "="] expr */
static Ast *argument(Parser *p) {
    if (p->token.kind != TOKEN_NAME || !is(p->ahead, "=")) return parse_expression(p);
    Ast *ast = begin_with_token(p, AST_NAMED);
    take_token(p);
    ast->value = parse_expression(p);
    return ast;
}

/* call = "(" [argument {"," argument}] ")" */
static Ast *call(Parser *p, const Ast *callee) {
    Ast *ast = make(p, AST_CALL, callee->kind == AST_NAME ? callee->loc : here(p));
    parse_list(p, ast, "(", argument, ")");
    for (int i = 1; i < ast->items.count; i++)
        if (ast->items.items[i - 1]->kind == AST_NAMED && ast->items.items[i]->kind != AST_NAMED)
            FAIL(p, ast->items.items[i]->loc, "an argument with no name cannot follow one with a name");
    return ast;
}

static Ast *slice_bound(Parser *p) {
    return is(p->token, ":") || is(p->token, ",") || is(p->token, "]") ? NULL : parse_expression(p);
}

/* subscript = expr | [expr] ":" [expr] [":" [expr]] */
static Ast *subscript(Parser *p) {
    Loc loc = here(p);
    Ast *start = is(p->token, ":") ? NULL : parse_expression(p);
    if (!is(p->token, ":")) return start;
    Ast *ast = make(p, AST_SLICE, loc);
    PUSH(p->arena, ast->items, start);
    for (int i = 0; i < 2; i++) PUSH(p->arena, ast->items, accept(p, ":") ? slice_bound(p) : NULL);
    return ast;
}

/* indices = "[" subscript {"," subscript} "]" */
static Ast *indices(Parser *p) {
    Ast *ast = begin(p, AST_INDEX);
    if (is(p->ahead, "]")) take_token(p), fail_expecting(p, "an index");
    parse_list(p, ast, "[", subscript, "]");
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
    link->value = parse_nested(p, unary);
    return chain(p, base, link);
}

/* unary = ("-" | "!" | "~") unary | power */
static Ast *unary(Parser *p) {
    if (!is_prefix(p->token)) return power(p);
    bool signs_literal =
        is(p->token, "-") && p->ahead.kind == TOKEN_NUMBER && p->ahead.number.kind == NUMBER_INTEGER;
    Ast *ast = begin_with_token(p, AST_UNARY);
    ast->value = parse_nested(p, unary);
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
Ast *parse_expression(Parser *p) { return parse_nested(p, any_binary); }
