/* Evaluates expressions. */
#include "frontend/elaborate/evaluator.h"

#include <string.h>

enum { MAX_DEPTH = 2400, MAX_STEPS = 1 << 21 };

void take_step(const Scope *scope) {
    Evaluator *e = scope->evaluator;
    if (++e->steps > MAX_STEPS)
        build_fail(&e->builder,
                   "the program is too large once its functions are expanded: the limit is %d expressions",
                   MAX_STEPS);
    build_check_memory(&e->builder);
}

void descend(const Scope *scope) {
    if (++scope->evaluator->depth > MAX_DEPTH)
        build_fail(builder_of(scope), "calls and expressions are nested too deeply: the limit is %d",
                   MAX_DEPTH);
    take_step(scope);
}

typedef struct Deferred {
    Scope scope;
    const Ast *ast;
} Deferred;

static Value *run_deferred(Builder *b, Value *, void *env) {
    Deferred *code = env;
    Loc outer = b->graph->loc;
    Value *value = evaluate(&code->scope, code->ast);
    build_at(b, outer);
    return value;
}

Block deferred(const Scope *scope, const Ast *ast) {
    Deferred code = {*scope, ast};
    return (Block){run_deferred, COPY(builder_of(scope)->arena, Deferred, &code, 1)};
}

Value *const *evaluate_all(const Scope *scope, Asts items) {
    Value **values = NEW(builder_of(scope)->arena, Value *, items.count);
    for (int i = 0; i < items.count; i++) values[i] = items.items[i] ? evaluate(scope, items.items[i]) : NULL;
    return values;
}

/* ---- Leaves */

static Value *integer(Builder *b, Numeral number) {
    if (!number.negative) return build_natural(b, number.magnitude);
    if (number.magnitude > (uint64_t)INT64_MAX + 1)
        build_fail(b, "this number does not fit any integer type");
    return build_int(b, (int64_t)(0 - number.magnitude));
}

static Value *literal(Builder *b, Numeral number) {
    if (number.kind == NUMBER_BOOL) return build_bool(b, number.magnitude);
    Value *value = number.kind == NUMBER_INTEGER ? integer(b, number)
                   : number.kind == NUMBER_REAL  ? build_float(b, number.real)
                                                 : build_complex(b, 0, number.real);
    return number.suffixed ? build_suffixed(b, value, number.type) : value;
}

static Value *named(const Scope *scope, const Ast *ast) {
    Builder *b = at(scope, ast);
    Value *value = scope_lookup(scope, ast->text);
    if (!value) build_fail(b, "unknown name '%s'%s", ast->text, scope_advice(scope, ast->text));
    return value;
}

static Value *string(const Scope *scope, const Ast *ast) {
    Builder *b = at(scope, ast);
    if (!in_library(scope)) build_fail(b, "a string has no type: only assert and import take one");
    return build_string(b, ast->text);
}

/* ---- Chains */

static Value *binary(const Scope *scope, Value *left, const Ast *link) {
    if (!strcmp(link->text, "&&")) return build_and(at(scope, link), left, deferred(scope, link->value));
    if (!strcmp(link->text, "||")) return build_or(at(scope, link), left, deferred(scope, link->value));
    Value *right = evaluate(scope, link->value);
    return CALL(at(scope, link), link->text, left, right);
}

static bool is_plain_where(Builder *b, Value *function, Asts arguments) {
    return arguments.count == 3 && arguments.items[2]->kind != AST_NAMED &&
           function == build_lookup(b, "where");
}

static Value *call(const Scope *scope, Value *function, const Ast *link) {
    Builder *b = builder_of(scope);
    Ast *const *items = link->items.items;
    if (is_plain_where(b, function, link->items)) {
        Value *condition = evaluate(scope, items[0]);
        return build_where(at(scope, link), condition, deferred(scope, items[1]), deferred(scope, items[2]));
    }
    int count = link->items.count;
    const char **names =
        count && items[count - 1]->kind == AST_NAMED ? NEW(b->arena, const char *, count) : NULL;
    for (int i = 0; names && i < count; i++) names[i] = items[i]->kind == AST_NAMED ? items[i]->text : NULL;
    Value *const *values = evaluate_all(scope, link->items);
    return build_call(at(scope, link), function, (Arguments){count, values, names});
}

static Value *follow(const Scope *scope, Value *left, const Ast *link) {
    if (link->kind == AST_BINARY) return binary(scope, left, link);
    if (link->kind == AST_CALL) return call(scope, left, link);
    if (link->kind == AST_MEMBER) return build_member(at(scope, link), left, (int64_t)link->number.magnitude);
    Value *const *indices = evaluate_all(scope, link->items);
    return build_index(at(scope, link), left, indices, link->items.count);
}

static Value *chain(const Scope *scope, const Ast *ast) {
    Value *value = evaluate(scope, ast->value);
    EACH (link, ast->items) value = follow(scope, value, *link);
    return value;
}

/* ---- The rest */

static Value *unary(const Scope *scope, const Ast *ast) {
    Value *operand = evaluate(scope, ast->value);
    return CALL(at(scope, ast), ast->text, operand);
}

static Value *aggregate(const Scope *scope, const Ast *ast) {
    Value *const *items = evaluate_all(scope, ast->items);
    Builder *b = at(scope, ast);
    if (ast->kind == AST_SLICE) return build_slice(b, items[0], items[1], items[2]);
    return (ast->kind == AST_TUPLE ? build_tuple : build_array)(b, items, ast->items.count);
}

static Value *dispatch(const Scope *scope, const Ast *ast) {
    switch (ast->kind) {
    case AST_NUMBER: return literal(at(scope, ast), ast->number);
    case AST_STRING: return string(scope, ast);
    case AST_NAME:
    case AST_OPERATOR: return named(scope, ast);
    case AST_TUPLE:
    case AST_ARRAY:
    case AST_SLICE: return aggregate(scope, ast);
    case AST_UNARY: return unary(scope, ast);
    case AST_CHAIN: return chain(scope, ast);
    case AST_BLOCK: return evaluate_block(scope, ast, true);
    case AST_IF: return evaluate_if(scope, ast, true);
    case AST_LAMBDA: return closure_new(scope, ast);
    case AST_NAMED: return evaluate(scope, ast->value);
    default: build_fail(at(scope, ast), "this is not an expression");
    }
}

Value *evaluate_or_nothing(const Scope *scope, const Ast *ast) {
    descend(scope);
    Value *value = dispatch(scope, ast);
    ascend(scope);
    return value;
}

Value *evaluate(const Scope *scope, const Ast *ast) {
    Value *value = evaluate_or_nothing(scope, ast);
    if (value) return value;
    build_fail(at(scope, ast), ast->kind == AST_IF
                                   ? "a value is needed here, and this 'if' has none"
                                   : "a value is needed here, but this block does not end in an expression");
}
