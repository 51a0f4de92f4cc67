/* Branches, loops and assertions from C. A loop's state is a variable that the user never sees. */
#include "frontend/api/graph.h"

typedef struct Code {
    const Request *request;
    arr_callback *callback;
    Variable *state; /* NULL in a branch */
} Code;

static Value *run(Builder *b, Value *element, void *env) {
    const Code *code = env;
    Value *values[] = {code->state ? build_read(b, code->state) : NULL, element};
    int count = (code->state != NULL) + (element != NULL);
    return call_back(code->request->g, code->callback, code->request->env, values, count);
}

static Value *run_turn(Builder *b, Value *element, void *env) {
    const Code *code = env;
    arr_graph *g = code->request->g;
    Variable *outer = g->state;
    g->state = code->state;
    build_assign(b, code->state, run(b, element, env));
    g->state = outer;
    return NULL;
}

static Value *branch(Builder *b, Request *r) {
    Code then = {r, r->first}, otherwise = {r, r->second};
    return build_if(b, unwrap(r->g, r->a), (Block){run, &then}, (Block){run, &otherwise}, false);
}

arr_val arr_if(arr_graph *g, arr_val condition, arr_callback *then, arr_callback *otherwise, void *env) {
    return perform(branch, (Request){g, condition, .first = then, .second = otherwise, .env = env});
}

static Value *for_loop(Builder *b, Request *r) {
    Code body = {r, r->first, build_variable(b, "the state", unwrap(r->g, r->a))};
    build_for(b, &body.state, 1, unwrap(r->g, r->b), (Block){run_turn, &body});
    return build_read(b, body.state);
}

arr_val arr_for(arr_graph *g, arr_val a, arr_val state, arr_callback *body, void *env) {
    return perform(for_loop, (Request){g, state, a, .first = body, .env = env});
}

static Value *while_loop(Builder *b, Request *r) {
    Variable *state = build_variable(b, "the state", unwrap(r->g, r->a));
    Code condition = {r, r->first, state}, body = {r, r->second, state};
    build_while(b, &state, 1, (Block){run, &condition}, (Block){run_turn, &body});
    return build_read(b, state);
}

arr_val arr_while(arr_graph *g, arr_val state, arr_callback *condition, arr_callback *body, void *env) {
    return perform(while_loop, (Request){g, state, .first = condition, .second = body, .env = env});
}

static Value *leave(Builder *b, Request *r) {
    Value *state = unwrap(r->g, r->a);
    if (r->g->state && b->turn) build_assign(b, r->g->state, state);
    build_break(b); /* which refuses the other cases */
    return state;
}

arr_val arr_break(arr_graph *g, arr_val state) { return perform(leave, (Request){g, state}); }

static Value *assertion(Builder *b, Request *r) {
    build_assert(b, unwrap(r->g, r->a), needed(b, r->text));
    return NULL;
}

void arr_assert(arr_graph *g, arr_val condition, const char *message) {
    perform(assertion, (Request){g, condition, .text = message});
}
