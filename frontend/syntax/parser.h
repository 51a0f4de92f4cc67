/* A recursive-descent parser. Patterns and targets are read as expressions and checked afterwards, so two
 * tokens of lookahead are enough. */
#pragma once

#include "frontend/syntax/lexer.h"

typedef struct Parser {
    Lexer lexer;
    Arena *arena;
    Token before, token, ahead;
    bool bracketed; /* the nearest bracket is ( or [, so line ends do not count */
    int nesting;
} Parser;

#define FAIL(p, loc, ...) error_throw((p)->arena->error, loc, __VA_ARGS__)

typedef Ast *Rule(Parser *p);

Rule parse_expression, parse_braces;

/* ---- parser.c */

Token take_token(Parser *p);
[[noreturn]] void fail_expecting(Parser *p, const char *what);
void expect(Parser *p, const char *symbol);
const char *expect_text(Parser *p, TokenKind kind, const char *what);

/* A tree that starts with the next token, and takes it. */
Ast *begin_with_token(Parser *p, AstKind kind);

/* Every rule that can lead back to itself does so through here, which keeps the stack bounded. */
Ast *parse_nested(Parser *p, Rule *rule);

/* list = open [item {"," item} [","]] close. Tells whether it had a comma. */
bool parse_list(Parser *p, Ast *ast, const char *open, Rule *item, const char *close);
Ast *parse_tuple(Parser *p, Rule *item, const char *what); /* of one item or more */

static inline Loc here(const Parser *p) { return (Loc){p->lexer.source, p->token.start}; }

static inline bool is(Token token, const char *symbol) {
    return token.kind == TOKEN_SYMBOL && !strcmp(token.text, symbol);
}

static inline bool accept(Parser *p, const char *symbol) {
    if (!is(p->token, symbol)) return false;
    take_token(p);
    return true;
}

/* Whether the next token may go on with what came before it. */
static inline bool continues(const Parser *p) { return p->bracketed || !p->token.starts_line; }

static inline Ast *make(Parser *p, AstKind kind, Loc loc) {
    Ast *ast = NEW(p->arena, Ast, 1);
    ast->kind = kind;
    ast->loc = loc;
    return ast;
}

static inline Ast *begin(Parser *p, AstKind kind) { return make(p, kind, here(p)); }

static inline Ast *ungroup(Ast *tuple) { return tuple->comma ? tuple : tuple->items.items[0]; }
