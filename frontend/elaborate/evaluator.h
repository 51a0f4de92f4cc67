/* What the parts of the elaborator share. Everything here throws on the builder's error. */
#pragma once

#include "frontend/builder/builder.h"
#include "frontend/elaborate/elaborate.h"

typedef struct Evaluator {
    Builder builder;
    const arr_context *context; /* as in an Entry */
    Map globals;                /* the value of each Definition that has been used */
    const struct Frame *call;   /* the innermost */
    int depth, steps;
} Evaluator;

void evaluator_init(Evaluator *e, Graph *graph, Error *error);

/* A name for a value, or for a variable. */
typedef struct Binding {
    const char *name;
    Value *value;
    Variable *variable;
    bool captured;                  /* the value is what a variable held when a function was made */
    const struct Frame *frame;      /* the call that made it */
    const struct Binding *previous; /* of a variable: the one declared before it in that call */
} Binding;

/* The names in force at one place. It is a value: adding a name to a copy leaves the original as it was. */
typedef struct Scope {
    Evaluator *evaluator;
    const Definition *home; /* the top-level definition that the code is in, if any */
    const struct Frame *frame;
    const Caller *caller; /* of the innermost fn that the code is in */
    const struct Names *names;
    const Binding *variables; /* the last one declared */
    bool in_extent;           /* of a declared type */
} Scope;

static inline Builder *builder_of(const Scope *scope) { return &scope->evaluator->builder; }
static inline bool in_library(const Scope *scope) { return scope->home && scope->home->module->library; }

/* Errors point at `ast` from now on, unless it is in the library. */
static inline Builder *at(const Scope *scope, const Ast *ast) {
    if (!in_library(scope))
        build_at(builder_of(scope), (Loc){ast->loc.source, ast->loc.offset, scope->caller});
    return builder_of(scope);
}

/* ---- scope.c */

const Binding *scope_find(const Scope *scope, const char *name); /* among local names; or NULL */
Value *scope_lookup(const Scope *scope, const char *name);       /* among all names; or NULL */
const char *scope_advice(const Scope *scope, const char *name);  /* to append, for an unknown name */
void scope_let(Scope *scope, const char *name, Value *value);
void scope_bind(Scope *scope, const Ast *pattern, Value *value, bool variables);

/* The scope as a function made here sees it: with each variable fixed at its present value. */
Scope scope_capture(const Scope *scope);

/* What a program may name at the end of a module, which may be NULL. */
Spellings names_in_force(Arena *arena, const Module *module);

/* ---- expression.c */

Value *evaluate(const Scope *scope, const Ast *ast);
Value *evaluate_or_nothing(const Scope *scope, const Ast *ast); /* NULL for a block or `if` with no value */
Value *const *evaluate_all(const Scope *scope, Asts items);

/* Code for the builder to run: an expression that must have a value. */
Block deferred(const Scope *scope, const Ast *ast);

/* These bound the evaluator's time, and the last two, which bracket each recursion, its stack too. */
void take_step(const Scope *scope);
void descend(const Scope *scope);
static inline void ascend(const Scope *scope) { scope->evaluator->depth--; }

/* ---- statement.c */

/* Without `wanted`, a value is an error. */
Value *evaluate_block(const Scope *scope, const Ast *block, bool wanted);
Value *evaluate_if(const Scope *scope, const Ast *ast, bool wanted);

/* ---- function.c */

Value *closure_new(const Scope *scope, const Ast *function); /* of a fn or a lambda */

/* Calls a closure on a value or NULL for each parameter. */
Value *closure_apply(Value *function, Value **given);

/* ---- signature.c */

/* The size that an extent in the type of one of `params` names, or NULL for an expression. */
const char *size_name(Asts params, const Ast *extent);
Value *evaluate_extent(const Scope *scope, const Ast *extent);
bool mentions_parameter(const Ast *ast, Asts params, int first);

/* `given` has a value or NULL for each parameter. Gives the values that they are bound to. */
Value **bind_parameters(Scope *scope, const Ast *function, Value **given);
Value *coerce_result(const Scope *scope, const Ast *function, Value *result);

Value *zeros_of(const Scope *scope, const Ast *type); /* whose sizes must all be known */

/* ---- entry.c */

arr_parameter describe_parameter(Arena *arena, const char *name, const Ast *type);

/* The sizes that argument `number` is the first to name, and then the argument itself. */
void declare_sizes(Scope *scope, Asts params, const Ast *type, int number);
Value *declare_argument(const Scope *scope, Asts params, const Ast *type, int number, const char *name,
                        Type element);

/* ---- convert.c */

Value *convert_exactly(Builder *b, Value *value, Type type);
