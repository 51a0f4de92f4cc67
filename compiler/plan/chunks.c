/* The steps that only a chunked loop has. */
#include "compiler/plan/planner.h"

static Node *real(Graph *g, double value) { return ir_const(g, ARR_F64, (Scalar){.f64 = value}); }

/* An extent for a chunk of one element, as an f64. */
static Node *unit_extent(Graph *g, Node *extent, int level) {
    if (top_bit(extent->free) < level) return ir_convert(g, ARR_F64, extent);
    if (!ir_is_op(extent, OP_MUL)) return real(g, 1);
    return ir_binary(g, OP_MUL, unit_extent(g, extent->in[0], level), unit_extent(g, extent->in[1], level));
}

/* What one more element adds to an array. */
static Node *bytes_of(Graph *g, const Node *array, int level) {
    Node *bytes = real(g, (double)arr_type_size(array->is.type));
    bool grows = false;
    EACH_AXIS (k, array->axes) {
        bytes = ir_binary(g, OP_MUL, bytes, unit_extent(g, ir_extent(array->iotas[k]), level));
        grows |= top_bit(array->iotas[k]->free) >= level;
    }
    return grows ? bytes : real(g, 0);
}

static bool lies_in(const Region *region, const Region *outer) {
    while (region && region != outer) region = region->parent;
    return region;
}

/* Counts all the loop's buffers as if they were alive at once. */
static Node *bytes_per_element(Planner *p, const Region *body) {
    Graph *g = p->c->function.graph;
    Node *bytes = real(g, 0);
    EACH (buffer, p->s->buffers)
        if (lies_in((*buffer)->region, body))
            bytes = ir_binary(g, OP_ADD, bytes, bytes_of(g, (*buffer)->node, body->level));
    return bytes;
}

void start_chunks(Planner *p, const Task *task) {
    int size = register_of(p, ir_as_loop(task->node).vars[CHUNK_SIZE]);
    add_step(p, (Step){STEP_FIT, size, .in = {register_of(p, bytes_per_element(p, body_of(p->s, task)))}});
}
