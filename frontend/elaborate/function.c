/* Functions written in the language, as values that the builder can call. */
#include "frontend/elaborate/evaluator.h"
#include "runtime/executor.h"

typedef struct Closure {
    Scope scope;
    const Ast *ast;
    const char **names; /* of the parameters */
    int required;       /* up to the first default */
} Closure;

/* A call in progress. */
typedef struct Frame {
    const Closure *closure;
    Value *const *given;
    const struct Frame *caller;
} Frame;

static bool holds_function(Value *value) {
    if (!value) return false;
    for (int i = 0; value->kind == VALUE_TUPLE && i < value->count; i++)
        if (holds_function(value->items[i])) return true;
    return value->kind == VALUE_FUNCTION;
}

/* Both sides of a user's `if` are evaluated, so only functions steer the evaluator. A call that is given the
 * same functions as one in progress will therefore never end; twice(v => twice(f, v), x) does. */
static bool repeats(const Frame *call, const Frame *earlier) {
    if (call->closure != earlier->closure) return false;
    for (int i = 0; i < call->closure->ast->items.count; i++) {
        Value *now = call->given[i], *before = earlier->given[i];
        if (now != before && (!now || !before || holds_function(now) || holds_function(before))) return false;
    }
    return true;
}

static void refuse_recursion(Builder *b, const Frame *call) {
    if (in_library(&call->closure->scope)) return; /* it may recur on a constant, such as a rank */
    for (const Frame *earlier = call->caller; earlier; earlier = earlier->caller)
        if (repeats(call, earlier))
            build_fail(b, "%s recurs: a function cannot call itself, so use a loop",
                       function_name(call->closure->ast));
}

static Value *call_implementation(const Scope *scope, const Ast *ast, Value *const *arguments, Loc call) {
    Builder *b = builder_of(scope);
    if (!ast->type)
        build_fail(at(scope, ast), "the foreign function %s needs a result type to call its implementation",
                   ast->text);
    Value *like = zeros_of(scope, ast->type);
    build_at(b, call);
    return build_foreign(b, ast->text, arguments, ast->items.count, like);
}

static Value *enter(const Closure *closure, Value **given) {
    Builder *b = builder_of(&closure->scope);
    const Ast *ast = closure->ast;
    Evaluator *e = closure->scope.evaluator;
    bool implemented = ast->kind == AST_FN && ast->foreign && context_implements(e->context, ast->text);
    if (!ast->body && !implemented)
        build_fail(b, "the foreign function %s has no implementation, and no body to fall back on",
                   ast->text);
    Frame *frame = NEW(b->arena, Frame, 1);
    *frame = (Frame){closure, given, e->call};
    refuse_recursion(b, frame);

    Scope scope = closure->scope;
    e->call = scope.frame = frame;
    Loc call = b->graph->loc;
    if (ast->kind == AST_FN && frame->caller && call.source && !in_library(&scope))
        scope.caller = COPY(b->arena, Caller, (&(Caller){ast->text, call}), 1);
    Value *const *arguments = bind_parameters(&scope, ast, given);
    Value *result = implemented ? call_implementation(&scope, ast, arguments, call)
                    : ast->type ? coerce_result(&scope, ast, evaluate(&scope, ast->body))
                                : evaluate_or_nothing(&scope, ast->body);
    e->call = frame->caller;
    return result ? result : build_none(b);
}

Value *closure_apply(Value *function, Value **given) { return enter(function->env, given); }

static Value *call_closure(Builder *b, Arguments arguments, void *env) {
    const Closure *closure = env;
    int count = closure->ast->items.count;
    Value **given = NEW(b->arena, Value *, count);
    build_bind(b, function_name(closure->ast), closure->names, count, closure->required, arguments, given);
    return enter(closure, given);
}

Value *closure_new(const Scope *scope, const Ast *function) {
    Builder *b = builder_of(scope);
    Closure *closure = NEW(b->arena, Closure, 1);
    *closure = (Closure){scope_capture(scope), function,
                         .names = NEW(b->arena, const char *, function->items.count)};
    for (int i = 0; i < function->items.count; i++) {
        const Ast *param = function->items.items[i];
        closure->names[i] = parameter_name(param);
        if (!param->value && closure->required == i) closure->required++;
    }
    Value *value = build_function(b, function_name(function), call_closure, closure);
    bool nested = function->kind == AST_FN && (!scope->home || scope->home->ast != function);
    if (nested)
        scope_let(&closure->scope, function->text, value); /* so that recursion is seen for what it is */
    return value;
}
