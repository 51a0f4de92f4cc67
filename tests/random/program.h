/* Random programs. Each is a chain of `let`s, and each of those is worked out by itself on the reference
 * interpreter as it is written. That gives the types and shapes for the next, and the values to expect of the
 * whole, which no rewrite across statements has touched. */
#pragma once

#include "tests/random/rules.h"
#include "tests/reference/script.h"

/* A program comes with arguments of three sizes: tiny, about a warp or a block, and many tiles. A brief one
 * has few statements, and only one of those sizes. */
enum { SIZES = 3, MOST_VALUES = 32, MOST_ELEMENTS = 150000 };

typedef uint32_t ValueSet;
#define VALUE(k) ((ValueSet)1 << (k))

/* A parameter or a `let`. Value k is named vk. */
typedef struct Binding {
    const char *text; /* the declared type, or the expression */
    const char *arguments[SIZES];
    Tensor tensors[SIZES];
    const char *errors[SIZES]; /* a word of the message, where it fails instead */
    ValueSet needs;            /* itself, and all that it depends on */
    bool small;                /* not a float, or a whole number so small that sums are exact in any order */
} Binding;

typedef struct Program {
    Arena *arena;
    uint64_t state; /* of the random numbers */
    int parameter_count, count, size_count;
    Binding values[MOST_VALUES];
    ValueSet results;
    bool on_grid;   /* its largest arrays are images, and its rules are mostly about neighbours */
    const Aim *aim; /* or NULL; it is the first statement, about the last parameter */
    int size;       /* the one being worked out */
} Program;

/* Every third seed has an aim, unless its program is brief, and they take the aims in turn. */
enum { AIM_PERIOD = 3 };

/* Throws if the interpreter refuses a statement, which is then the last, and the only result. */
void program_generate(Program *program, Arena *arena, uint64_t seed, bool brief);

/* The function `main`, with only the statements that these results need. */
const char *program_text(const Program *program, ValueSet results);

/* A word of the message that `main` must then fail with, or NULL. */
const char *program_error(const Program *program, ValueSet results, int size);

int random_below(Program *program, int limit);

/* A well-typed expression over the values so far. Adds the values that it names. */
const char *random_statement(Program *program, bool may_fail, ValueSet *named);
Type random_type(Program *program);
