/* Decides how chunked loops read their windows. */
#include "compiler/passes/passes.h"

typedef struct Streaming {
    Node **loops; /* the chunked ones, by binder */
} Streaming;

static Node *loop_variable(Graph *g, Binder binder, ChunkSlot slot) {
    return ir_var(g, binder, (int)slot, ARR_I64, NULL, 0);
}

static Node *as_index(Rewrite *r, Node *window) {
    Graph *g = r->g;
    int argument = window->is.number;
    Node **iotas = rewritten_all(r, window->in, window->count);
    Node *row = ir_binary(g, OP_ADD, loop_variable(g, ir_window_binder(window), CHUNK_START), iotas[0]);
    iotas[0] = ir_iota(g, 0, ir_property(g, argument, PROPERTY_EXTENT, 0, ARR_I64));
    return ir_index(g, ir_param(g, argument, window->is.type, iotas, window->count), &row, 1, 0);
}

/* The size of a chunk is not known until the loop starts. Capping it by the length changes nothing, but gives
 * the size classes something to go on. */
static Node *capped_size(Rewrite *r, Node *old, const Node *loop) {
    return ir_binary(r->g, OP_MIN, copied(r, old), rewritten(r, ir_as_loop(loop).inits[CHUNK_LENGTH]));
}

static Node *with_bare_size(Rewrite *r, Node *old) {
    Node **in = rewritten_all(r, old->in, old->count);
    in[CHUNK_SIZE] = in[2 * old->is.width + CHUNK_SIZE] = loop_variable(r->g, old->is.binder, CHUNK_SIZE);
    return ir_rebuild(r->g, old, in);
}

static Node *stream(Rewrite *r, Node *old) {
    const Streaming *s = r->env;
    const Attributes *is = &old->is;
    if (ir_is_window(old)) return as_index(r, old);
    if (ir_is_chunked(old)) return with_bare_size(r, old);
    bool may_be_size = is->kind == NODE_VAR && is->number == CHUNK_SIZE && is->binder.id > 0;
    return may_be_size && s->loops[is->binder.id] ? capped_size(r, old, s->loops[is->binder.id]) : NULL;
}

void stream_sequences(Compilation *c) {
    Streaming s = {NEW(c->arena, Node *, c->function.graph->binders + 1)};
    bool any = false;
    EACH (node, c->nodes)
        if (ir_is_chunked(*node)) any = (s.loops[(*node)->is.binder.id] = *node);
    if (any) rewrite(c, stream, &s);
}
