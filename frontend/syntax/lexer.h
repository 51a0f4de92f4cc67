/* Source text as tokens. */
#pragma once

#include "frontend/syntax/ast.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_SYMBOL, /* a keyword, an operator or punctuation */
    TOKEN_NUMBER,
    TOKEN_MEMBER, /* .0 */
    TOKEN_STRING,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    bool starts_line;
    size_t start, end;
    const char *text; /* of a name, a symbol or a string's contents */
    Numeral number;
} Token;

/* Start one as `{arena, source}`. */
typedef struct Lexer {
    Arena *arena;
    const Source *source;
    size_t at;
} Lexer;

/* The next token; TOKEN_END again and again at the end. Throws on the arena's error. */
Token lex(Lexer *lexer);

/* Whether `size` bytes of text name an element type, and which. */
bool type_named(const char *text, size_t size, Type *type);
