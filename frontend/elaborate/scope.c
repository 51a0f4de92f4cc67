/* What names mean: local ones first, then the module's, then the builder's and the library's. */
#include "frontend/elaborate/evaluator.h"
#include "frontend/syntax/guess.h"
#include "frontend/syntax/habits.h"

#include <string.h>

/* A persistent trie, steered by the bits of each name's hash. Adding a name copies one short path. */
typedef struct Names {
    const Binding *binding;
    const struct Names *children[2];
} Names;

static uint64_t hash_name(const char *name) { return hash_bytes(name, strlen(name)); }

static const Names *with(Arena *arena, const Names *names, const Binding *binding, uint64_t path) {
    Names *copy = NEW(arena, Names, 1);
    if (names) *copy = *names;
    if (!names || !strcmp(names->binding->name, binding->name))
        copy->binding = binding;
    else
        copy->children[path & 1] = with(arena, names->children[path & 1], binding, path >> 1);
    return copy;
}

const Binding *scope_find(const Scope *scope, const char *name) {
    uint64_t path = hash_name(name);
    for (const Names *names = scope->names; names; names = names->children[path & 1], path >>= 1)
        if (!strcmp(names->binding->name, name)) return names->binding;
    return NULL;
}

static const Binding *add(Scope *scope, Binding binding) {
    Arena *arena = builder_of(scope)->arena;
    binding.frame = scope->frame;
    const Binding *added = COPY(arena, Binding, &binding, 1);
    scope->names = with(arena, scope->names, added, hash_name(binding.name));
    return added;
}

void scope_let(Scope *scope, const char *name, Value *value) { add(scope, (Binding){name, .value = value}); }

static void scope_var(Scope *scope, const char *name, Value *first) {
    Variable *variable = build_variable(builder_of(scope), name, first);
    scope->variables = add(scope, (Binding){name, .variable = variable, .previous = scope->variables});
}

void scope_bind(Scope *scope, const Ast *pattern, Value *value, bool variables) {
    if (pattern->kind == AST_NAME) {
        if (!is_blank(pattern)) (variables ? scope_var : scope_let)(scope, pattern->text, value);
        return;
    }
    bool only_brackets = !pattern->comma && value->kind != VALUE_TUPLE && value->rank == 0; /* let (a) = 1 */
    Value *const *parts =
        only_brackets ? &value : build_unpack(at(scope, pattern), value, pattern->items.count);
    for (int i = 0; i < pattern->items.count; i++)
        scope_bind(scope, pattern->items.items[i], parts[i], variables);
}

Scope scope_capture(const Scope *scope) {
    Scope captured = *scope;
    for (const Binding *v = scope->variables; v; v = v->previous)
        if (scope_find(scope, v->name) == v)
            add(&captured, (Binding){v->name, build_read(builder_of(scope), v->variable), .captured = true});
    captured.variables = NULL;
    return captured;
}

/* ---- Top-level definitions, which are evaluated when they are first used */

static const struct Value being_evaluated;

static Value *bind_let(Builder *, Value *, void *env) {
    Scope *scope = env;
    const Ast *ast = scope->home->ast;
    scope_bind(scope, ast->pattern, evaluate(scope, ast->value), false);
    return NULL;
}

/* The first use may be deep in a lambda, a loop or a guard, and the value belongs to none of them. */
static Value *evaluate_let(Scope *scope, const Definition *definition) {
    Builder *b = builder_of(scope);
    Loc use = b->graph->loc;
    build_outermost(b, (Block){bind_let, scope});
    build_at(b, use);
    return scope_find(scope, definition->name)->value;
}

static Value *value_of(Evaluator *e, const Definition *definition) {
    void **slot = map_slot(e->builder.arena, &e->globals, &definition, sizeof(const Definition *));
    if (*slot == &being_evaluated)
        build_fail(&e->builder, "'%s' recurs: its value needs itself", definition->name);
    if (*slot) return *slot;
    *slot = (void *)&being_evaluated;
    Scope scope = {e, .home = definition};
    Value *value = definition->ast->kind == AST_FN ? closure_new(&scope, definition->ast)
                                                   : evaluate_let(&scope, definition);
    *slot = (void *)value;
    return value;
}

static Value *find_in_library(Builder *b, const char *name, void *env) {
    const Definition *definition = module_find(module_library(b->arena->error), name, NULL);
    return definition ? value_of(env, definition) : NULL;
}

void evaluator_init(Evaluator *e, Graph *graph, Error *error) {
    *e = (Evaluator){0};
    builder_init(&e->builder, graph, error, (Library){find_in_library, e});
}

Value *scope_lookup(const Scope *scope, const char *name) {
    Builder *b = builder_of(scope);
    const Binding *local = scope_find(scope, name);
    if (local) return local->variable ? build_read(b, local->variable) : local->value;
    if (in_library(scope)) return build_lookup(b, name);
    const Definition *definition = scope->home ? module_find(scope->home->module, name, scope->home) : NULL;
    if (definition) return value_of(scope->evaluator, definition);
    return name[0] == '_' ? NULL : build_lookup(b, name);
}

/* ---- All the names */

Spellings names_in_force(Arena *arena, const Module *module) {
    Spellings all = {0}, names = {0};
    const Module *library = module_library(arena->error);
    if (module)
        EACH (definition, module->visible) PUSH(arena, all, (*definition)->name);
    EACH (definition, library->visible) PUSH(arena, all, (*definition)->name);
    list_builder_names(arena, &all);
    EACH (name, all)
        if ((**name | 32) >= 'a' && (**name | 32) <= 'z') PUSH(arena, names, *name);
    return names;
}

static void offer_locals(Guess *guess, const Names *names) {
    if (!names) return;
    guess_offer(guess, names->binding->name);
    for (int i = 0; i < 2; i++) offer_locals(guess, names->children[i]);
}

const char *scope_advice(const Scope *scope, const char *name) {
    Arena *arena = builder_of(scope)->arena;
    const char *habit = advice_on_name(arena, name);
    if (habit) return habit;
    Guess *guess = COPY(arena, Guess, &(Guess){name}, 1);
    offer_locals(guess, scope->names);
    Spellings others = names_in_force(arena, scope->home ? scope->home->module : NULL);
    EACH (other, others) guess_offer(guess, *other);
    if (!*guess->advice && scope->in_extent)
        return arena_printf(arena, "; a size must also stand alone in some type, as in f32[%s]", name);
    return guess->advice;
}
