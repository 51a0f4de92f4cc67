/* What the rules of the grammar are made of: tokens, lists, and advice on what is out of place. */
#include "frontend/syntax/parser.h"

#include "frontend/syntax/habits.h"

enum { MAX_NESTING = 400 };

/* ---- Tokens */

Token take_token(Parser *p) {
    Token taken = p->before = p->token;
    p->token = p->ahead;
    p->ahead = lex(&p->lexer);
    return taken;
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

[[noreturn]] void fail_expecting(Parser *p, const char *what) {
    if (p->token.kind == TOKEN_END) FAIL(p, here(p), "expected %s, but the text ends here", what);
    size_t size = p->token.end - p->token.start;
    if (size > 40) FAIL(p, here(p), "expected %s", what);
    FAIL(p, here(p), "expected %s, but found '%.*s'%s", what, (int)size,
         p->lexer.source->text + p->token.start, advice(p, what));
}

void expect(Parser *p, const char *symbol) {
    if (!accept(p, symbol)) fail_expecting(p, arena_printf(p->arena, "'%s'", symbol));
}

const char *expect_text(Parser *p, TokenKind kind, const char *what) {
    if (p->token.kind != kind) fail_expecting(p, what);
    return take_token(p).text;
}

/* ---- Trees */

Ast *begin_with_token(Parser *p, AstKind kind) {
    Ast *ast = begin(p, kind);
    Token token = take_token(p);
    ast->text = token.text;
    ast->number = token.number;
    return ast;
}

Ast *parse_nested(Parser *p, Rule *rule) {
    if (++p->nesting > MAX_NESTING) FAIL(p, here(p), "this is nested more than %d deep", MAX_NESTING);
    Ast *ast = rule(p);
    p->nesting--;
    return ast;
}

bool parse_list(Parser *p, Ast *ast, const char *open, Rule *item, const char *close) {
    bool outer = p->bracketed, comma = false;
    p->bracketed = true;
    expect(p, open);
    while (!accept(p, close)) {
        PUSH(p->arena, ast->items, item(p));
        if (accept(p, ","))
            comma = true;
        else if (!is(p->token, close))
            fail_expecting(p, arena_printf(p->arena, "',' or '%s'", close));
    }
    p->bracketed = outer;
    return comma;
}

Ast *parse_tuple(Parser *p, Rule *item, const char *what) {
    Ast *ast = begin(p, AST_TUPLE);
    if (is(p->ahead, ")")) take_token(p), fail_expecting(p, what);
    ast->comma = parse_list(p, ast, "(", item, ")");
    return ast;
}
