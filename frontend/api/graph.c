/* A graph's life, its parameters, and the border between C and the builder. */
#include "frontend/api/graph.h"

#include "runtime/base/float_mode.h"

#include <stdlib.h>
#include <string.h>

static void start(void *env) {
    arr_graph *g = env;
    evaluator_init(&g->evaluator, &g->graph, &g->error);
}

arr_graph *arr_graph_new(void) {
    arr_graph *g = calloc(1, sizeof *g);
    if (!g) return NULL;
    g->references = 1;
    g->scope = (Scope){&g->evaluator};
    g->region = &g->top;
    error_catch(&g->error, start, g);
    return g;
}

arr_graph *arr_graph_new_across(void) {
    arr_graph *g = arr_graph_new();
    if (g) builder_of(&g->scope)->across_ranks = true;
    return g;
}

bool graph_is_across_ranks(arr_graph *g) { return builder_of(&g->scope)->across_ranks; }

arr_graph *graph_retain(arr_graph *g) {
    g->references++;
    return g;
}

void arr_graph_free(arr_graph *g) {
    if (!g || --g->references) return;
    graph_free(&g->graph);
    free(g);
}

const char *arr_graph_error(const arr_graph *g) {
    return !g ? "out of memory" : g->error.failed ? g->error.message : NULL;
}

/* ---- The border */

static arr_val wrap(arr_graph *g, Value *value) {
    struct arr_value handle = {g, g->region, value};
    return COPY(&g->graph.arena, struct arr_value, &handle, 1);
}

Value *unwrap(arr_graph *g, arr_val handle) {
    Builder *b = builder_of(&g->scope);
    if (!handle) build_fail(b, "a value is NULL");
    if (handle->graph != g) build_fail(b, "a value belongs to another graph");
    if (handle->region->ended) build_fail(b, "a value that was made in a callback is used outside it");
    return handle->value;
}

const char *needed(Builder *b, const char *text) {
    if (!text) build_fail(b, "a string is NULL");
    return text;
}

typedef struct Performance {
    Action *action;
    Request request;
    arr_val result;
} Performance;

static void attempt(void *env) {
    Performance *p = env;
    arr_graph *g = p->request.g;
    Builder *b = builder_of(&g->scope);
    if (g->function) build_fail(b, "nothing can be added to a graph once it is compiled");
    Loc outer = b->graph->loc;
    Value *value = p->action(b, &p->request);
    build_at(b, outer);
    p->result = wrap(g, value ? value : build_none(b));
}

arr_val perform(Action *action, Request request) {
    Performance performance = {action, request};
    femode_t callers_mode = float_mode_set_aside(); /* constants are folded here */
    if (request.g && !request.g->error.failed) error_catch(&request.g->error, attempt, &performance);
    float_mode_restore(callers_mode);
    return performance.result;
}

Value *call_back(arr_graph *g, arr_callback *callback, void *env, Value *const *values, int count) {
    Builder *b = builder_of(&g->scope);
    if (!callback) build_fail(b, "a callback is NULL");
    Region *outer = g->region, here = {b->depth, b->level, b->guard};
    if (here.depth != outer->depth || here.level != outer->level || here.guard != outer->guard)
        g->region = COPY(b->arena, Region, &here, 1);
    arr_val *handles = NEW(b->arena, arr_val, count);
    for (int i = 0; i < count; i++) handles[i] = wrap(g, values[i]);

    descend(&g->scope);
    g->callbacks++;
    arr_val result = callback(g, handles, env);
    g->callbacks--;
    ascend(&g->scope);

    if (g->error.failed || !result) build_fail(b, "a callback gave no value"); /* an earlier error stands */
    Value *value = unwrap(g, result);
    if (g->region != outer) g->region->ended = true;
    g->region = outer;
    return value;
}

/* ---- Parameters and source text */

static const Source *snippet(Builder *b, const char *name, const char *text) {
    return source_new(b->arena, name, text, strlen(needed(b, text)));
}

static Value *add_param(Builder *b, Request *r) {
    arr_graph *g = r->g;
    if (g->callbacks) build_fail(b, "a parameter cannot be declared in a callback");
    const char *name = arena_printf(b->arena, "%s", needed(b, r->text));
    if (scope_find(&g->scope, name)) build_fail(b, "'%s' is already a parameter or a size", name);
    const Ast *type =
        parse_type(b->arena, snippet(b, arena_printf(b->arena, "<type of %s>", name), r->other_text));
    if (type->kind == AST_TUPLE)
        build_fail(b, "the type of %s is a tuple; declare a parameter for each member", name);

    int number = g->parameters.count;
    arr_parameter parameter = describe_parameter(b->arena, name, type);
    PUSH(b->arena, g->parameters, parameter);
    declare_sizes(&g->scope, (Asts){0}, type, number);
    Value *value = declare_argument(&g->scope, (Asts){0}, type, number, name, parameter.type);
    scope_let(&g->scope, name, value);
    return value;
}

arr_val arr_param(arr_graph *g, const char *name, const char *type) {
    return perform(add_param, (Request){g, .text = name, .other_text = type});
}

static Value *evaluate_text(Builder *b, Request *r) {
    return evaluate(&r->g->scope, parse_block(b->arena, snippet(b, "<expression>", r->text)));
}

arr_val arr_expr(arr_graph *g, const char *text) {
    return perform(evaluate_text, (Request){g, .text = text});
}

static Value *declare_foreign(Builder *b, Request *r) {
    Evaluator *e = &r->g->evaluator;
    if (!r->data) build_fail(b, "the context is NULL");
    if (e->context && e->context != r->data)
        build_fail(b, "a graph's foreign functions must all be of one context");
    Asts items = parse_block(b->arena, snippet(b, "<declaration>", r->text))->items;
    if (items.count != 1 || items.items[0]->kind != AST_FN || !items.items[0]->foreign)
        build_fail(b, "expected the declaration of one foreign fn");
    e->context = r->data;
    return closure_new(&r->g->scope, items.items[0]);
}

arr_val arr_foreign_fn(arr_graph *g, const arr_context *context, const char *declaration) {
    return perform(declare_foreign, (Request){g, .text = declaration, .data = context});
}

/* ---- Compiling */

static Value *finish(Builder *b, Request *r) {
    if (r->g->callbacks) build_fail(b, "a graph cannot be compiled from one of its callbacks");
    r->g->function = build_finish(b, "graph", unwrap(r->g, r->a));
    r->g->result = r->a;
    return r->a->value;
}

arr_program *arr_compile(arr_context *context, arr_graph *g, arr_val result) {
    HOLD(context);
    if (!context) return NULL;
    Error *error = context_begin(context);
    if (g && !g->function) perform(finish, (Request){g, result});
    if (arr_graph_error(g)) {
        error_set(error, g ? g->error.loc : NOWHERE, "%s", arr_graph_error(g));
        context_fail(context);
        return NULL;
    }
    if (result != g->result) return refuse(context, "this graph is already compiled, with another result");
    return program_of_graph(context, g, g->parameters, g->function);
}
