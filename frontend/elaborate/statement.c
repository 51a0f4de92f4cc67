/* Runs blocks, branches, loops and assignments. */
#include "frontend/elaborate/evaluator.h"

static bool is_something(Value *value) { return value && value->kind != VALUE_NONE; }

/* Runs an expression whose value nothing takes, such as a call of a function that only asserts. */
static void discard(const Scope *scope, const Ast *ast) {
    if (ast->kind == AST_BLOCK)
        evaluate_block(scope, ast, false);
    else if (ast->kind == AST_IF)
        evaluate_if(scope, ast, false);
    else if (is_something(evaluate(scope, ast)))
        build_fail(at(scope, ast), "the value of this expression is unused: nothing takes it");
}

static Value *run(const Scope *scope, const Ast *ast, bool wanted) {
    if (wanted) return evaluate_or_nothing(scope, ast);
    descend(scope);
    discard(scope, ast);
    ascend(scope);
    return NULL;
}

/* ---- Branches and loops */

typedef struct Body {
    const Scope *scope;
    const Ast *ast, *pattern; /* a `for` has a pattern */
    bool wanted, gave_value;
} Body;

static Value *run_body(Builder *b, Value *element, void *env) {
    Body *body = env;
    Scope scope = *body->scope;
    Loc outer = b->graph->loc;
    if (body->pattern) scope_bind(&scope, body->pattern, element, false);
    Value *value = run(&scope, body->ast, body->wanted);
    build_at(b, outer);
    body->gave_value = is_something(value);
    return body->gave_value || in_library(&scope) ? value : NULL;
}

Value *evaluate_if(const Scope *scope, const Ast *ast, bool wanted) {
    Body then = {scope, ast->body, .wanted = wanted && ast->other},
         otherwise = {scope, ast->other, .wanted = wanted};
    Value *condition = evaluate(scope, ast->value);
    Block second = ast->other ? (Block){run_body, &otherwise} : (Block){0};
    Value *value = build_if(at(scope, ast), condition, (Block){run_body, &then}, second, in_library(scope));
    if (!value && then.gave_value != otherwise.gave_value)
        build_fail(at(scope, ast), "one branch of this 'if' has a value and the other has none");
    return value;
}

/* Finds the variables from outside a loop that it assigns to. */
typedef struct Search {
    Arena *arena;
    LIST(Variable *) found;
    Map seen;
} Search;

static void hide(Scope *scope, const Ast *pattern) {
    if (pattern->kind == AST_NAME) scope_let(scope, pattern->text, NULL);
    EACH (item, pattern->items) hide(scope, *item);
}

static void note_target(Search *search, const Scope *scope, const Ast *target) {
    if (target->kind == AST_TUPLE) {
        EACH (item, target->items) note_target(search, scope, *item);
        return;
    }
    const Binding *binding = scope_find(scope, (target->kind == AST_NAME ? target : target->value)->text);
    if (!binding || !binding->variable) return;
    void **seen = map_slot(search->arena, &search->seen, &binding->variable, sizeof(Variable *));
    if (!*seen) PUSH(search->arena, search->found, binding->variable);
    *seen = search;
}

static void search_in(Search *search, Scope scope, const Ast *ast) {
    if (!ast || ast->kind == AST_LAMBDA || ast->kind == AST_FN) return;
    if (ast->kind == AST_ASSIGN) {
        note_target(search, &scope, ast->pattern);
        search_in(search, scope, ast->pattern);
    }
    search_in(search, scope, ast->value);
    if (ast->kind == AST_FOR) hide(&scope, ast->pattern);
    search_in(search, scope, ast->body);
    search_in(search, scope, ast->other);
    EACH (item, ast->items) {
        search_in(search, scope, *item);
        if (*item && ((*item)->kind == AST_LET || (*item)->kind == AST_VAR)) hide(&scope, (*item)->pattern);
    }
}

static void loop(const Scope *scope, const Ast *ast) {
    Search changed = {.arena = builder_of(scope)->arena};
    search_in(&changed, *scope, ast);
    Body body = {scope, ast->body, .pattern = ast->pattern};
    Block turn = {run_body, &body};
    if (ast->kind == AST_WHILE) {
        build_while(at(scope, ast), changed.found.items, changed.found.count, deferred(scope, ast->value),
                    turn);
        return;
    }
    Value *array = evaluate(scope, ast->value);
    build_for(at(scope, ast), changed.found.items, changed.found.count, array, turn);
}

/* ---- Assignment */

static Variable *variable_named(const Scope *scope, const Ast *name) {
    Builder *b = at(scope, name);
    const Binding *binding = scope_find(scope, name->text);
    if (binding && binding->variable) return binding->variable;
    if (binding && binding->captured)
        build_fail(b, "a function cannot assign to '%s', a var outside itself", name->text);
    if (!scope_lookup(scope, name->text))
        build_fail(
            b, "cannot assign to the unknown name '%s'; declare it with let, or with var if it will change",
            name->text);
    build_fail(b, "cannot assign to '%s', which is not a var; make it one with 'var %s = ...'", name->text,
               name->text);
}

static void assign(const Scope *scope, const Ast *statement, const Ast *target, Value *value) {
    const char *operation = statement->text;
    if (target->kind == AST_TUPLE) {
        Value *const *parts = build_unpack(at(scope, statement), value, target->items.count);
        for (int i = 0; i < target->items.count; i++)
            assign(scope, statement, target->items.items[i], parts[i]);
    } else if (target->kind == AST_CHAIN) {
        Variable *variable = variable_named(scope, target->value);
        const Ast *index = target->items.items[0];
        Value *const *indices = evaluate_all(scope, index->items);
        build_assign_at(at(scope, index), variable, indices, index->items.count, operation, value);
    } else if (!is_blank(target)) {
        Variable *variable = variable_named(scope, target);
        Builder *b = at(scope, statement);
        build_assign(b, variable, operation ? CALL(b, operation, build_read(b, variable), value) : value);
    }
}

/* ---- Blocks */

static void execute(Scope *scope, const Ast *ast) {
    take_step(scope);
    switch (ast->kind) {
    case AST_LET:
    case AST_VAR: {
        Value *value = evaluate(scope, ast->value);
        at(scope, ast);
        scope_bind(scope, ast->pattern, value, ast->kind == AST_VAR);
        break;
    }
    case AST_ASSERT: {
        Value *condition = evaluate(scope, ast->value);
        build_assert(at(scope, ast), condition, ast->text);
        break;
    }
    case AST_ASSIGN: assign(scope, ast, ast->pattern, evaluate(scope, ast->value)); break;
    case AST_FN: scope_let(scope, ast->text, closure_new(scope, ast)); break;
    case AST_FOR:
    case AST_WHILE: loop(scope, ast); break;
    case AST_BREAK: build_break(at(scope, ast)); break;
    case AST_CONTINUE: build_continue(at(scope, ast)); break;
    default: run(scope, ast, false);
    }
}

Value *evaluate_block(const Scope *scope, const Ast *block, bool wanted) {
    Scope inner = *scope;
    for (int i = 0; i < block->items.count; i++) {
        const Ast *item = block->items.items[i];
        if (i == block->items.count - 1 && !is_statement(item)) return run(&inner, item, wanted);
        execute(&inner, item);
    }
    return NULL;
}
