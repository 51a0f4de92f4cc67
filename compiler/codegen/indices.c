/* Indices: their arithmetic, the scope that each belongs to, and what divides them. */
#include "compiler/codegen/cpu/lanes.h"

enum { MULTIPLE_DEPTH = 12 };

Node *index_add(Emitter *e, Node *a, Node *b) { return ir_binary(e->graph, OP_ADD, a, b); }
Node *index_plus(Emitter *e, Node *a, int64_t b) { return index_add(e, a, ir_int(e->graph, b)); }
Node *index_mul(Emitter *e, Node *a, Node *b) { return ir_binary(e->graph, OP_MUL, a, b); }
Node *index_times(Emitter *e, Node *a, int64_t b) { return index_mul(e, a, ir_int(e->graph, b)); }

static Node *local_in(Emitter *e, Val value, Scope *scope, int multiple) {
    const void *key[] = {value.ref, scope};
    void **slot = map_slot(e->arena, &e->local_nodes, (const void *)key, sizeof key);
    if (!*slot) {
        *slot = ir_var(e->graph, e->binder, e->locals.count, ARR_I64, NULL, 0);
        PUSH(e->arena, e->locals, (Local){value, scope, multiple});
    }
    return *slot;
}

Node *local(Emitter *e, Val value, int multiple) { return local_in(e, value, e->g->scope, multiple); }

static Scope *inner(Scope *a, Scope *b) { return b->depth > a->depth ? b : a; }

static Scope *scope_of_index(Emitter *e, const Node *index) {
    if (!(index->free & LEVEL(KERNEL_LEVEL))) return e->root;
    if (index->is.kind == NODE_VAR) return e->locals.items[index->is.number].scope;
    void **slot = map_slot(e->arena, &e->scopes, &index->id, sizeof index->id);
    if (*slot) return *slot;
    Scope *scope = e->root;
    for (int i = 0; i < index->count; i++) scope = inner(scope, scope_of_index(e, index->in[i]));
    return *slot = scope;
}

Scope *scope_at(Emitter *e, const Node *node, const Point *p) {
    Scope *scope = scope_of_index(e, node);
    EACH_AXIS (k, node->axes) scope = inner(scope, scope_of_index(e, p->at[k]));
    const Frame *frame = frame_for(node, p);
    return frame ? inner(scope, frame->scope) : scope;
}

static bool is_index_arithmetic(const Node *node) {
    Op op = node->is.op;
    return node->is.kind == NODE_OP && node->axes && node->formula &&
           (op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_IDIV || op == OP_IMOD || op == OP_MIN ||
            op == OP_MAX);
}

/* ---- Ranges */

static Node **limit_slot(Emitter *e, const Node *index) {
    return (Node **)map_slot(e->arena, &e->limits, &index->id, sizeof index->id);
}

/* A value on the host that a formula's magnitude never passes, or NULL. It is an f64, so as not to wrap. */
static Node *limit_of(Emitter *e, Node *node) {
    Graph *g = e->graph;
    if (node->is.type != ARR_I64) return NULL;
    if (is_on_host(e->planner, node)) return ir_unary(g, OP_ABS, ir_convert(g, ARR_F64, node));
    if (node->is.kind == NODE_IOTA) return limit_of(e, ir_extent(node));
    if (!is_index_arithmetic(node)) return NULL;
    Op op = node->is.op;
    Node *a = limit_of(e, node->in[0]), *b = limit_of(e, node->in[1]);
    if (op == OP_IDIV || op == OP_IMOD) return op == OP_IDIV ? a : b;
    if (!a || !b) return NULL;
    if (op == OP_MUL) return ir_binary(g, OP_MUL, a, b);
    return ir_binary(g, op == OP_MIN || op == OP_MAX ? OP_MAX : OP_ADD, a, b);
}

static bool is_below(Emitter *e, Node *limit, double most) {
    return size_holds(&e->c->sizes,
                      ir_binary(e->graph, OP_LT, limit, ir_const(e->graph, ARR_F64, (Scalar){.f64 = most})));
}

bool never_wraps(Emitter *e, Node *node) {
    Node *limit = limit_of(e, node);
    return limit && is_below(e, limit, 0x1p62);
}

bool is_narrow(Emitter *e, const Node *index) {
    Node *limit = *limit_slot(e, index);
    if (!limit) return (ir_is_op(index, OP_IDIV) || ir_is_op(index, OP_IMOD)) && is_narrow(e, index->in[0]);
    return is_below(e, limit, INT32_MAX);
}

/* ---- Positions */

/* Even where it adds data, so that a slice from a computed start is seen to be neighbours. */
static bool is_sum_in_lanes(const Emitter *e, const Node *node) {
    return in_lanes(e) && node->axes && ir_is_op(node, OP_ADD) && !is_loaded(e, node);
}

Node *position(Emitter *e, Node *node, const Point *p) {
    if (node->is.kind == NODE_IOTA) return p->at[node->is.number];
    if (is_on_host(e->planner, node)) return node;
    if (!is_index_arithmetic(node) && !is_sum_in_lanes(e, node)) {
        Val value = element(e, node, p);
        return local_in(e, value, scope_at(e, node, p), 1);
    }
    Node *a = position(e, node->in[0], p), *b = position(e, node->in[1], p);
    if (node->is.op == OP_IDIV || node->is.op == OP_IMOD) *limit_slot(e, a) = limit_of(e, node->in[0]);
    return ir_binary(e->graph, node->is.op, a, b);
}

Val index_value(Emitter *e, Node *index) {
    static const Point nowhere;
    return element(e, index, &nowhere);
}

/* Each question about a size makes a size class, so it asks only if it may. */
static bool divides(Emitter *e, const Node *index, int power, bool may_ask, int depth) {
    if (power <= 1 || ir_is_const(index)) return power <= 1 || index->is.value.i % power == 0;
    if (index->is.kind == NODE_VAR && index->is.binder.id == e->binder.id)
        return e->locals.items[index->is.number].multiple >= power;
    if (may_ask && is_on_host(e->planner, index) && !divides(e, index, power, false, depth))
        return size_is_multiple(&e->c->sizes, index, power);
    if (index->is.kind != NODE_OP || !depth--) return false;
    Op op = index->is.op;
    const Node *a = index->in[0], *b = index->in[index->count - 1];
    if (op == OP_MUL && ir_is_const(b)) {
        uint64_t factor = b->is.value.u & -b->is.value.u;
        return factor >= (uint64_t)power || divides(e, a, power / (int)factor, may_ask, depth);
    }
    if (op == OP_MUL) return divides(e, a, power, may_ask, depth) || divides(e, b, power, may_ask, depth);
    bool keeps = op == OP_ADD || op == OP_SUB || op == OP_MIN || op == OP_MAX || op == OP_IMOD;
    return keeps && divides(e, b, power, may_ask, depth) && divides(e, a, power, may_ask, depth);
}

bool is_multiple(Emitter *e, const Node *index, int power) {
    return divides(e, index, power, false, MULTIPLE_DEPTH) || divides(e, index, power, true, MULTIPLE_DEPTH);
}

/* ---- Between one position and several axes */

Node *count_at(Emitter *e, Node *const *iotas, int count, const Point *p) {
    Node *product = ir_int(e->graph, 1);
    for (int j = 0; j < count; j++) product = index_mul(e, product, position(e, ir_extent(iotas[j]), p));
    return product;
}

int64_t constant_part(const Node *index) {
    if (ir_is_op(index, OP_ADD)) index = index->in[1];
    return ir_is_const(index) ? index->is.value.i : 0;
}

void unflatten(Emitter *e, Node *const *iotas, int count, Node *flat, int lanes, Point *p) {
    if (!count) return;
    Node **last = &p->at[iotas[count - 1]->is.number];
    bool share_a_row = count > 1 && is_multiple(e, position(e, ir_extent(iotas[count - 1]), p), lanes);
    int64_t lane = share_a_row ? constant_part(flat) & (lanes - 1) : 0;
    flat = index_plus(e, flat, -lane);
    if (count > 1) *limit_slot(e, flat) = limit_of(e, count_at(e, iotas, count, p));
    for (int j = count - 1; j > 0; j--) {
        Node *extent = position(e, ir_extent(iotas[j]), p);
        p->at[iotas[j]->is.number] = ir_binary(e->graph, OP_IMOD, flat, extent);
        flat = ir_binary(e->graph, OP_IDIV, flat, extent);
    }
    p->at[iotas[0]->is.number] = flat;
    *last = index_plus(e, *last, lane);
}

/* k + c, if the two are k / extent and k % extent + c. */
static Node *rejoined(Emitter *e, const Node *outer, Node *at, const Node *extent) {
    int64_t offset = constant_part(at);
    const Node *rest = index_plus(e, at, -offset);
    if (!ir_is_op(outer, OP_IDIV) || !ir_is_op(rest, OP_IMOD)) return NULL;
    bool same = outer->in[0] == rest->in[0] && outer->in[1] == extent && rest->in[1] == extent;
    return same ? index_plus(e, outer->in[0], offset) : NULL;
}

/* Axes that were spread from one position are joined again, so a plain walk of a whole array divides nothing.
 */
Node *row_major(Emitter *e, const Node *node, Axes axes, const Point *p) {
    Node *before = ir_int(e->graph, 0), *last = before;
    EACH_AXIS (k, node->axes & axes) {
        Node *extent = ir_extent(node->iotas[k]), *joined = rejoined(e, last, p->at[k], extent);
        before = index_mul(e, joined ? before : index_add(e, before, last), extent);
        last = joined ? joined : p->at[k];
    }
    return index_add(e, before, last);
}
