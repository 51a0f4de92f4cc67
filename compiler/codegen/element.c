/* The value of a node at a point: where fusion happens. */
#include "compiler/codegen/cpu/lanes.h"

#include <float.h>

enum { SQUARES = 8 }; /* the longest sum of them that is seen to be positive */

typedef struct Known {
    const Val *values;
    const Scope *scope;
} Known;

const Frame *frame_for(const Node *node, const Point *p) {
    const Frame *frame = p->frame;
    while (frame && !(node->free & LEVEL(frame->binder.level))) frame = frame->parent;
    return frame;
}

void **element_slot(Emitter *e, Map *map, const Node *node, const Point *p) {
    const void *key[2 + MAX_AXES] = {node, frame_for(node, p)};
    size_t count = 2;
    EACH_AXIS (k, node->axes) key[count++] = p->at[k];
    return map_slot(e->arena, map, (const void *)key, count * sizeof *key);
}

static Known *known_at(Emitter *e, const Node *node, const Point *p) {
    void **slot = element_slot(e, &e->known, node, p);
    return *slot ? *slot : (*slot = NEW(e->arena, Known, 1));
}

void remember(Emitter *e, const Node *node, const Point *p, const Val *values) {
    *known_at(e, node, p) =
        (Known){COPY(e->arena, Val, values, node->is.width ? node->is.width : 1), e->g->scope};
}

const Val *recall(Emitter *e, const Node *node, const Point *p) {
    const Known *known = known_at(e, node, p);
    return known->values && !known->scope->closed ? known->values : NULL;
}

bool is_loaded(const Emitter *e, const Node *node) {
    if (node->is.kind == NODE_PARAM || node->is.kind == NODE_TABLE) return true;
    if (node->id >= e->s->node_count) return false;
    const Fate *fate = fate_of(e->s, node);
    if (fate->on_host && !fate->fetched) return false; /* tasks were not ordered to read it from memory */
    const Buffer *buffer = buffer_of(e->s, node);
    return buffer && buffer->maker != e->task;
}

/* ---- Each kind of node */

/* Whether a float is NaN or at least `least`, which is 0 or a small normal number. */
static bool is_at_least(const Node *node, double least, int depth) {
    if (ir_is_const(node)) return scalar_to_double(node->is.type, node->is.value) >= least;
    if (node->is.kind != NODE_OP || !depth--) return false;
    Node *const *in = node->in;
    if (node->is.op == OP_MUL) return !least && in[0] == in[1];
    if (node->is.op == OP_MULADD) return in[0] == in[1] && is_at_least(in[2], least, depth);
    return node->is.op == OP_ADD && is_at_least(in[0], 0, depth) && is_at_least(in[1], least, depth);
}

/* The hardware's own, with no scaling for subnormals. */
static Val reciprocal_root_of_normal(Gen *g, Val a) {
    return (Val){gen_intrinsic(g, "llvm.nvvm.rsqrt.approx.ftz.f", NULL, 0, &a.ref, 1), ARR_F32};
}

/* LLVM's time for a CPU grows as the square of a block's length. A branch that is never taken ends the block.
 */
static void cut_long_block(Emitter *e) {
    enum { LONGEST_BLOCK = 512 };
    Gen *g = e->g;
    if (gen_on_gpu(g) || ++g->scope->operations % LONGEST_BLOCK) return;
    GEN_IF (g, gen_with(g, OP_EQ, e->end_block, -g->scope->operations)) gen_fence(g);
}

static Val compute_op(Emitter *e, const Node *node, const Point *p) {
    Op op = node->is.op;
    Val shared = in_lanes(e) ? shared_quotient(e, node, p) : (Val){0};
    if (shared.ref) return shared;
    if (divides_by_host_value(e, node)) return divide_by_inverse(e, node, p);
    if (op == OP_RSQRT && gen_on_gpu(e->g) && node->is.type == ARR_F32 &&
        is_at_least(node->in[0], FLT_MIN, SQUARES))
        return reciprocal_root_of_normal(e->g, element(e, node->in[0], p));
    const Val *in = elements(e, node->in, node->count, p);
    cut_long_block(e);
    return gen_op(e->g, op, node->is.type, in);
}

static Val compute_check(Emitter *e, const Node *node, const Point *p) {
    const Val *in = elements(e, node->in, node->count, p);
    check(e, node, in[1], in + 2);
    return in[0];
}

Point source_point(Emitter *e, const Node *index, const Point *p) {
    Point q = {.frame = p->frame};
    ir_positions(index, q.at);
    EACH_AXIS (k, index->in[0]->axes) q.at[k] = position(e, q.at[k], p);
    return q;
}

/* Inside the branch the positions are new locals, so that nothing which needs them in range can leave it. */
static Val compute_partial(Emitter *e, Node *source, Axes partial, Point q) {
    Gen *g = e->g;
    Val inside = gen_number(g, ARR_BOOL, true);
    Axes tested = 0;
    EACH_AXIS (k, partial) {
        Node *extent = ir_extent(source->iotas[k]);
        if (extent->axes & partial) continue; /* it can only be computed in range itself */
        inside = gen_and(g, inside, is_within(e, q.at[k], extent, &q));
        tested |= AXIS(k);
    }
    Var value = gen_var(g, in_each_lane(e, gen_const(g, source->is.type, (Scalar){{0}})));
    GEN_IF (g, inside) {
        EACH_AXIS (k, tested) q.at[k] = renewed(e, q.at[k]);
        gen_set(g, value,
                tested == partial ? element(e, source, &q)
                                  : compute_partial(e, source, partial & ~tested, q));
    }
    return gen_get(g, value);
}

static Val compute_index(Emitter *e, const Node *node, const Point *p) {
    Node *source = node->in[0];
    Axes partial = node->is.partial;
    Point q = in_lanes(e) ? lanes_source_point(e, node, p, &partial) : source_point(e, node, p);
    for (int i = 1 + rank_of(source->axes); i < node->count; i++) element(e, node->in[i], p);
    if (in_lanes(e) && is_gather(e, source, partial, &q)) return gather(e, source, top_bit(partial), q);
    return partial ? compute_partial(e, source, partial, q) : element(e, source, &q);
}

static Val variable(Emitter *e, const Node *node, const Point *p) {
    if (node->is.binder.id == e->binder.id) return e->locals.items[node->is.number].value;
    const Frame *frame = p->frame;
    while (frame->binder.id != node->is.binder.id) frame = frame->parent;
    return frame->values[node->is.number];
}

static Val compute_member(Emitter *e, const Node *node, const Point *p) {
    Node *tuple = node->in[0];
    if (!recall(e, tuple, p)) {
        if (tuple->is.kind != NODE_FOLD && tuple->is.kind != NODE_LOOP)
            error_throw(e->arena->error, node->loc, "internal error: a tuple is neither stored nor at hand");
        Team team = fate_of(e->s, tuple)->by_team ? e->team : solo(e);
        remember(e, tuple, p, tuple->is.kind == NODE_FOLD ? fold(e, tuple, p, team) : run_loop(e, tuple, p));
    }
    return recall(e, tuple, p)[node->is.number];
}

static Val compute_here(Emitter *e, Node *node, const Point *p) {
    switch (node->is.kind) {
    case NODE_IOTA: return index_value(e, straightened(e, p->at[node->is.number]));
    case NODE_VAR: return variable(e, node, p);
    case NODE_OP: return compute_op(e, node, p);
    case NODE_CHECK: return compute_check(e, node, p);
    case NODE_INDEX: return compute_index(e, node, p);
    case NODE_STORE: return element(e, node->in[0], p);
    case NODE_MEMBER: return compute_member(e, node, p);
    case NODE_CONST: /* the host's, or loaded */
    case NODE_PROPERTY:
    case NODE_PARAM:
    case NODE_TABLE:
    case NODE_FOLD: /* read through members */
    case NODE_SCAN:
    case NODE_SCATTER:
    case NODE_SORT:
    case NODE_FOREIGN:
    case NODE_LOOP: break;
    }
    error_throw(e->arena->error, node->loc, "internal error: a node has no element");
}

Val element(Emitter *e, Node *node, const Point *p) {
    if (ir_is_const(node)) return gen_const(e->g, node->is.type, node->is.value);
    const Val *known = recall(e, node, p);
    if (known) return *known;
    Val value = {0};
    bool from_host = is_on_host(e->planner, node);
    LLVMMetadataRef outer = gen_enter_line(e->g, from_host || is_loaded(e, node) ? NOWHERE : node->loc);
    GEN_IN (e->g, from_host ? e->root : scope_at(e, node, p)) {
        value = from_host            ? host_value(e, node)
                : is_loaded(e, node) ? load(e, node, p)
                                     : compute_here(e, node, p);
        remember(e, node, p, &value);
    }
    gen_leave_line(e->g, outer);
    return value;
}

Val *elements(Emitter *e, Node *const *nodes, int count, const Point *p) {
    Val *values = NEW(e->arena, Val, count);
    for (int i = 0; i < count; i++) values[i] = element(e, nodes[i], p);
    return values;
}

Val compute(Emitter *e, Node *node, const Point *p) {
    return fate_of(e->s, node)->fetched ? compute_here(e, node, p) : element(e, node, p);
}
