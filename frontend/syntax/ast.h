/* The syntax tree, and the parser that makes it. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/scalar.h"

#include <string.h>

typedef struct Ast Ast;
typedef LIST(Ast *) Asts;

/* The fields that each kind uses are in backquotes; one in brackets may be NULL. A pattern is a name or a
 * tuple of patterns, and a target may also be a chain of a name and one index. */
typedef enum AstKind {
    AST_NUMBER,   /* `number` */
    AST_NAME,     /* `text` */
    AST_STRING,   /* "`text`", which only the library may use as a value */
    AST_OPERATOR, /* (`text`) */
    AST_TUPLE,    /* (`items`) */
    AST_ARRAY,    /* [`items`] */
    AST_UNARY,    /* `text` `value` */
    AST_CHAIN,    /* `value`, then the links in `items` from left to right; so long chains do not nest */
    AST_BLOCK,    /* {`items`}; the last gives the value if it is an expression */
    AST_IF,       /* if `value` `body` else [`other`] */
    AST_LAMBDA,   /* `items` => `body` */

    AST_BINARY, /* a link: `text` `value` */
    AST_CALL,   /* a link: (`items`) */
    AST_INDEX,  /* a link: [`items`] */
    AST_MEMBER, /* a link: .`number` */

    AST_NAMED,    /* an argument: `text` = `value` */
    AST_SLICE,    /* an index: three `items`, any of which may be NULL */
    AST_PARAM,    /* `pattern` : [`type`] = [`value`] */
    AST_TYPE,     /* `element` [`items`], where each extent is an AST_NAMED that holds its text */
    AST_SEQ_TYPE, /* seq `type` */

    AST_LET,    /* let `pattern` = `value` */
    AST_VAR,    /* var `pattern` = `value` */
    AST_ASSIGN, /* `pattern` [`text`] = `value` */
    AST_FN,     /* fn `text` (`items`) -> [`type`] [`body`] */
    AST_ASSERT, /* assert(`value`, `text`) */
    AST_FOR,    /* for `pattern` in `value` `body` */
    AST_WHILE,  /* while `value` `body` */
    AST_BREAK,
    AST_CONTINUE,
    AST_IMPORT, /* import `text` */
} AstKind;

typedef struct Numeral {
    enum { NUMBER_BOOL, NUMBER_INTEGER, NUMBER_REAL, NUMBER_IMAGINARY } kind;
    bool negative; /* of an integer, so that -128i8 fits */
    uint64_t magnitude;
    double real;
    bool suffixed;
    Type type;
} Numeral;

struct Ast {
    AstKind kind;
    Loc loc;
    const char *text;
    Asts items;
    Ast *pattern, *type, *value, *body, *other;
    union {
        Numeral number;
        Type element;
        bool foreign; /* of a fn */
        bool comma;   /* of a tuple: it has one, so (a,) is not just a */
    };
};

static inline bool is_statement(const Ast *ast) { return ast->kind >= AST_LET; }
static inline bool is_blank(const Ast *ast) { return ast->kind == AST_NAME && !strcmp(ast->text, "_"); }
static inline const char *function_name(const Ast *ast) {
    return ast->kind == AST_FN ? ast->text : "the lambda";
}

/* NULL for a parameter that is a tuple or a blank, which can be given only by position. */
static inline const char *parameter_name(const Ast *param) {
    return param->pattern->kind == AST_NAME && !is_blank(param->pattern) ? param->pattern->text : NULL;
}

enum { MAX_SOURCE_BYTES = 4 << 20 };

/* A copy of the text in the arena, less any byte order mark. */
const Source *source_new(Arena *arena, const char *name, const char *text, size_t size);

/* These throw on the arena's error. */
Asts parse_file(Arena *arena, const Source *source);  /* imports, lets and fns */
Ast *parse_block(Arena *arena, const Source *source); /* what a block holds, without the braces */
Ast *parse_type(Arena *arena, const Source *source);
void check_parameters(Arena *arena, Asts params); /* that they are few enough, and no name is bound twice */
