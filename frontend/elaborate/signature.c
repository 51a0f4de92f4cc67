/* Binds a call's parameters, and holds them and its result to their declared types. */
#include "frontend/elaborate/evaluator.h"

#include <string.h>

static bool pattern_has(const Ast *pattern, const char *name) {
    EACH (item, pattern->items) {
        if (pattern_has(*item, name)) return true;
    }
    return pattern->kind == AST_NAME && !is_blank(pattern) && !strcmp(pattern->text, name);
}

/* Whether a tree names any parameter from the `first` on. */
bool mentions_parameter(const Ast *ast, Asts params, int first) {
    if (!ast) return false;
    for (int i = first; ast->kind == AST_NAME && i < params.count; i++)
        if (pattern_has(params.items[i]->pattern, ast->text)) return true;
    EACH (item, ast->items) {
        if (mentions_parameter(*item, params, first)) return true;
    }
    return mentions_parameter(ast->value, params, first) || mentions_parameter(ast->body, params, first) ||
           mentions_parameter(ast->other, params, first);
}

const char *size_name(Asts params, const Ast *extent) {
    const Ast *ast = extent->value;
    return ast->kind == AST_NAME && !is_blank(ast) && !mentions_parameter(ast, params, 0) ? ast->text : NULL;
}

Value *evaluate_extent(const Scope *scope, const Ast *extent) {
    Scope inner = *scope;
    inner.in_extent = true;
    return evaluate(&inner, extent);
}

/* A parameter or a result, on its way to its declared type. */
typedef struct Subject {
    Scope *scope;
    Asts params;
    bool is_result;
    const char *what;
    Loc loc;
} Subject;

static Builder *at_subject(const Subject *subject) {
    Builder *b = builder_of(subject->scope);
    build_at(b, subject->loc);
    return b;
}

static Value *const *members(const Subject *subject, const Ast *type, Value *value) {
    Builder *b = at_subject(subject);
    if (value->kind != VALUE_TUPLE || value->count != type->items.count)
        build_fail(b, "the type of %s is a tuple of %d, but it is given %s", subject->what, type->items.count,
                   build_describe(b, value));
    return value->items;
}

/* In a parameter's type a size hides any name from outside the call. In a result's only an unknown is new. */
static bool is_new_size(const Subject *subject, const char *name) {
    const Binding *binding = scope_find(subject->scope, name);
    if (!subject->is_result) return !binding || binding->frame != subject->scope->frame;
    Value *known = scope_lookup(subject->scope, name);
    return !known || known->kind != VALUE_ARRAY;
}

/* With `whole`, only from arrays that have all their axes, since the others will be broadcast. */
static void bind_sizes(const Subject *subject, const Ast *type, Value *value, bool whole) {
    if (type->kind == AST_SEQ_TYPE) {
        bind_sizes(subject, type->type, build_element_like(at_subject(subject), value), whole);
        return;
    }
    int count = type->items.count;
    for (int i = 0; i < count; i++) {
        if (type->kind == AST_TUPLE) {
            bind_sizes(subject, type->items.items[i], members(subject, type, value)[i], whole);
            continue;
        }
        const char *name = size_name(subject->params, type->items.items[i]);
        if (name && (!whole || value->rank == count) && is_new_size(subject, name))
            scope_let(subject->scope, name, build_size(at_subject(subject), value, i, count, subject->what));
    }
}

static Value *coerce(const Subject *subject, const Ast *type, Value *value);

/* The elements of a sequence are coerced whenever it is read, which may be after the call. */
typedef struct Coercion {
    Scope scope;
    Subject subject;
    const Ast *type;
} Coercion;

static Value *coerce_element(Builder *, Arguments arguments, void *env) {
    const Coercion *coercion = env;
    return coerce(&coercion->subject, coercion->type, arguments.values[0]);
}

static Value *coerce_sequence(const Subject *subject, const Ast *type, Value *value) {
    Builder *b = at_subject(subject);
    Coercion *coercion = NEW(b->arena, Coercion, 1);
    *coercion = (Coercion){scope_capture(subject->scope), *subject, type->type};
    coercion->subject.scope = &coercion->scope;
    return CALL(b, "mapSeq", build_function(b, NULL, coerce_element, coercion), value);
}

static Value *coerce(const Subject *subject, const Ast *type, Value *value) {
    if (type->kind == AST_SEQ_TYPE) return coerce_sequence(subject, type, value);
    int count = type->items.count;
    Value **parts = NEW(builder_of(subject->scope)->arena, Value *, count);
    for (int i = 0; i < count; i++) {
        const Ast *item = type->items.items[i];
        parts[i] = type->kind == AST_TUPLE ? coerce(subject, item, members(subject, type, value)[i])
                   : is_blank(item->value) ? build_size(at_subject(subject), value, i, count, subject->what)
                                           : evaluate_extent(subject->scope, item);
    }
    Builder *b = at_subject(subject);
    return type->kind == AST_TUPLE ? build_tuple(b, parts, count)
                                   : build_coerce(b, value, type->element, parts, count, subject->what);
}

static Value *conform(const Subject *subject, const Ast *type, Value *value) {
    bind_sizes(subject, type, value, true);
    bind_sizes(subject, type, value, false);
    return coerce(subject, type, value);
}

static const char *describe(Arena *arena, const Ast *function, int place) {
    const char *name = parameter_name(function->items.items[place]);
    return name ? arena_printf(arena, "parameter %s of %s", name, function_name(function))
                : arena_printf(arena, "parameter %d of %s", place + 1, function_name(function));
}

static Subject parameter(Scope *scope, const Ast *function, int place, Loc call) {
    return (Subject){scope, function->items, .what = describe(builder_of(scope)->arena, function, place),
                     .loc = call};
}

static Value *bind_typed(Scope *scope, const Ast *function, int place, Value *value, Loc call) {
    const Ast *param = function->items.items[place];
    Subject subject = parameter(scope, function, place, call);
    value = conform(&subject, param->type, value);
    scope_bind(scope, param->pattern, value, false);
    return value;
}

static Value *default_value(const Scope *scope, const Ast *function, int place, Loc call) {
    const Ast *param = function->items.items[place];
    if (param->value) return evaluate(scope, param->value);
    Builder *b = builder_of(scope);
    build_at(b, call);
    build_fail(b, "%s is missing", describe(b->arena, function, place));
}

/* Sizes come first, as any extent or default may use them. Parameters are then bound in order, but a type
 * that names a later parameter waits for it. */
Value **bind_parameters(Scope *scope, const Ast *function, Value **given) {
    Asts params = function->items;
    Builder *b = builder_of(scope);
    Loc call = b->graph->loc;
    for (int i = 0; i < params.count; i++) {
        if (!given[i] || !params.items[i]->type) continue;
        Subject subject = parameter(scope, function, i, call);
        bind_sizes(&subject, params.items[i]->type, given[i], true);
    }
    Value **values = NEW(b->arena, Value *, params.count);
    for (int i = 0; i < params.count; i++) {
        const Ast *param = params.items[i];
        values[i] = given[i] ? given[i] : default_value(scope, function, i, call);
        if (param->type && !mentions_parameter(param->type, params, i + 1))
            values[i] = bind_typed(scope, function, i, values[i], call);
        else
            scope_bind(scope, param->pattern, values[i], false);
    }
    for (int i = 0; i < params.count; i++)
        if (mentions_parameter(params.items[i]->type, params, i + 1))
            values[i] = bind_typed(scope, function, i, values[i], call);
    return values;
}

Value *coerce_result(const Scope *scope, const Ast *function, Value *result) {
    Scope with_sizes = *scope;
    Builder *b = at(scope, function->type);
    Subject subject = {&with_sizes, function->items, true,
                       arena_printf(b->arena, "the result of %s", function->text), b->graph->loc};
    return conform(&subject, function->type, result);
}

Value *zeros_of(const Scope *scope, const Ast *type) {
    Builder *b = at(scope, type);
    if (type->kind == AST_SEQ_TYPE) build_fail(b, "wrong type: a foreign function cannot give a sequence");
    int count = type->items.count;
    Value **parts = NEW(b->arena, Value *, count);
    for (int i = 0; i < count; i++)
        parts[i] = (type->kind == AST_TUPLE ? zeros_of : evaluate)(scope, type->items.items[i]);
    if (type->kind == AST_TUPLE) return build_tuple(b, parts, count);
    Value *zero = build_scalar(at(scope, type), type->element, (Scalar){{0}});
    return build_coerce(b, zero, type->element, parts, count, "the result");
}
