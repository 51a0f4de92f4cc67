/* Makes each node once, works out its axes, and builds the nodes that need no simplification. */
#include "compiler/ir/make.h"

#include <string.h>

void graph_init(Graph *g, Error *error) { *g = (Graph){.arena = {.error = error}}; }

void graph_free(Graph *g) {
    arena_free(&g->arena);
    graph_init(g, g->arena.error);
}

void ir_expect(Graph *g, bool holds, const char *rule) {
    if (!holds) error_throw(g->arena.error, g->loc, "internal error: %s", rule);
}

/* ---- Axes */

typedef struct Shape {
    Axes axes;
    Node *iotas[MAX_AXES];
} Shape;

static void add_axes(Graph *g, Shape *shape, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) {
        EACH_AXIS (k, nodes[i]->axes) {
            Node *iota = nodes[i]->iotas[k];
            ir_expect(g, !shape->iotas[k] || shape->iotas[k] == iota, "operands disagree on an axis");
            shape->iotas[k] = iota;
        }
        shape->axes |= nodes[i]->axes;
    }
}

/* The last value of a loop's variable has the last values of its extents. */
static void add_final_axes(Graph *g, Shape *shape, Node *loop, const Node *var) {
    EACH_AXIS (k, var->axes) {
        Node *iota = var->iotas[k], *extent = ir_extent(iota);
        if (extent->is.kind == NODE_VAR && extent->is.binder.id == loop->is.binder.id)
            iota = ir_iota(g, k, ir_member(g, loop, extent->is.number));
        add_axes(g, shape, &iota, 1);
    }
}

static void find_axes(Graph *g, Shape *shape, Node *node) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_MEMBER && node->in[0]->is.kind == NODE_LOOP)
        add_final_axes(g, shape, node->in[0], node->in[0]->in[node->is.number]);
    else if (kind == NODE_MEMBER && node->in[0]->is.kind == NODE_FOREIGN)
        add_axes(g, shape, node->in[0]->in + node->is.number, 1);
    else if (kind == NODE_FOREIGN)
        add_axes(g, shape, ir_as_foreign(node).batch.items, ir_as_foreign(node).batch.count);
    else if (kind == NODE_INDEX)
        add_axes(g, shape, node->in + 1, node->count - 1);
    else if (kind == NODE_SCATTER)
        add_axes(g, shape, ir_as_scatter(node).shape, ir_as_scatter(node).rank);
    else
        add_axes(g, shape, node->in, kind == NODE_LOOP ? 1 : node->count);

    if (kind == NODE_FOLD) shape->axes &= ~AXIS(ir_as_reduction(node).iota->is.number);
    if (kind == NODE_IOTA) {
        ir_expect(g, shape->axes >> node->is.number == 0, "an extent varies along a later axis");
        shape->axes |= AXIS(node->is.number);
        shape->iotas[node->is.number] = node;
    }
}

static void set_axes(Graph *g, Node *node) {
    Shape shape = {0};
    find_axes(g, &shape, node);
    if (!shape.axes) return;
    node->axes = shape.axes;
    node->iotas = COPY(&g->arena, Node *, shape.iotas, MAX_AXES - __builtin_clz(shape.axes));
    EACH_AXIS (k, shape.axes) node->ragged |= ir_extent(shape.iotas[k])->axes != 0;
}

static void inherit(Node *node) {
    NodeKind kind = node->is.kind;
    for (int i = 0; i < node->count; i++) {
        node->free |= node->in[i]->free;
        node->may_fail |= node->in[i]->may_fail;
    }
    if (kind == NODE_CHECK || kind == NODE_LOOP) node->may_fail = true;
    if (kind == NODE_FOREIGN && node->is.number == ROUTINE_USER) node->may_fail = true;
    if (kind == NODE_IOTA) node->may_fail = false; /* whoever walks the axis computes its extent */
    if (kind == NODE_VAR)
        node->free |= LEVEL(node->is.binder.level);
    else if (node->is.binder.id)
        node->free &= ~LEVEL(node->is.binder.level);
}

/* ---- Making */

static void **slot_of(Graph *g, const Attributes *is, Node *const *in, int count) {
    char small[256];
    size_t size = sizeof *is + (size_t)count * sizeof(Node *);
    char *key = size <= sizeof small ? small : NEW(&g->arena, char, size);
    memcpy(key, is, sizeof *is);
    if (count) memcpy(key + sizeof *is, (const void *)in, size - sizeof *is);
    return map_slot(&g->arena, &g->unique, key, size);
}

Node *ir_make(Graph *g, Attributes is, Node *const *in, int count) {
    void **slot = slot_of(g, &is, in, count);
    if (!*slot) {
        if (g->nodes.count >= MAX_NODES)
            error_throw(g->arena.error, g->loc, "the program is too large: the limit is %d operations",
                        MAX_NODES);
        Node *node = NEW(&g->arena, Node, 1);
        *node = (Node){.is = is, .count = count, .in = COPY(&g->arena, Node *, in, count), .loc = g->loc};
        set_axes(g, node);
        inherit(node);
        ir_measure(node);
        node->id = g->nodes.count;
        PUSH(&g->arena, g->nodes, node);
        *slot = node;
    }
    Node *node = *slot;
    node->touched = ++g->clock;
    return node;
}

Attributes ir_with_data(Graph *g, NodeKind kind, Type type, const void *bytes, size_t size) {
    void **slot = map_slot(&g->arena, &g->interned, bytes, size);
    if (!*slot) *slot = arena_copy(&g->arena, bytes, size, 1);
    Attributes is = {.kind = kind, .type = type, .value = {{0}}};
    is.data = *slot;
    return is;
}

Node *ir_const(Graph *g, Type type, Scalar value) {
    return ir_make(g, (Attributes){NODE_CONST, type, .value = scalar_load(type, &value)}, NULL, 0);
}

Node *ir_int(Graph *g, int64_t value) { return ir_const(g, ARR_I64, (Scalar){.i = value}); }

Node *ir_bool(Graph *g, bool value) { return ir_const(g, ARR_BOOL, (Scalar){.i = value}); }

Node *ir_iota(Graph *g, int axis, Node *extent) {
    if (axis >= MAX_AXES)
        error_throw(g->arena.error, g->loc, "arrays and lambdas are nested too deeply: the limit is %d axes",
                    MAX_AXES);
    ir_expect(g, extent->is.type == ARR_I64, "an extent is not an i64");
    if (ir_is_const(extent) && extent->high < 0)
        extent = ir_int(g, 0); /* it wrapped, and a check will say so */
    return ir_make(g, (Attributes){NODE_IOTA, ARR_I64, .number = axis}, &extent, 1);
}

Node *ir_property(Graph *g, int param, Property property, int axis, Type type) {
    Attributes is = {NODE_PROPERTY, type, .number = param, .axis = axis, .flags = (int)property};
    return ir_make(g, is, NULL, 0);
}

Node *ir_param(Graph *g, int param, Type type, Node *const *iotas, int rank) {
    if (!rank) return ir_property(g, param, PROPERTY_VALUE, 0, type);
    return ir_make(g, (Attributes){NODE_PARAM, type, .number = param}, iotas, rank);
}

Node *ir_window(Graph *g, const Node *param, Axes fixed, Node *const *iotas, Node *first) {
    int rank = 1 + param->count - rank_of(fixed);
    Node *in[ARR_MAX_RANK + 1];
    for (int k = 0; k < rank; k++) in[k] = iotas[k];
    in[rank] = first;
    Attributes is = {NODE_PARAM, param->is.type, .number = param->is.number, .axis = (int)fixed,
                     .flags = CHUNK_ROWS};
    return ir_make(g, is, in, rank + 1);
}

Binder ir_window_binder(const Node *window) {
    int level = top_bit(window->in[0]->free);
    const Node *node = window->in[0];
    while (node->is.kind != NODE_VAR) node = node->in[top_bit(node->in[0]->free) == level ? 0 : 1];
    return node->is.binder;
}

Node *ir_table(Graph *g, Type type, const void *elements, int64_t count) {
    Node *iota = ir_iota(g, 0, ir_int(g, count));
    return ir_make(g, ir_with_data(g, NODE_TABLE, type, elements, (size_t)count * arr_type_size(type)), &iota,
                   1);
}

static Binder binder(Graph *g, int id, int level) {
    if (level >= MAX_LEVELS - 2) /* the last two are the back end's */
        error_throw(g->arena.error, g->loc, "loops and folds are nested too deeply: the limit is %d",
                    MAX_LEVELS - 2);
    return (Binder){id, level};
}

Binder ir_loop_binder(Graph *g, int level) { return binder(g, ++g->binders, level); }

Binder ir_combiner_binder(Graph *g, int level) { return binder(g, -1 - level, level); }

Node *ir_var(Graph *g, Binder owner, int slot, Type type, Node *const *iotas, int count) {
    return ir_make(g, (Attributes){NODE_VAR, type, .number = slot, .binder = owner}, iotas, count);
}

Node *ir_check(Graph *g, Node *value, Node *ok, const char *message, Node *const *details, int count) {
    ir_expect(g, ok->is.type == ARR_BOOL && count <= MAX_DETAILS, "a check is malformed");
    if (ir_is_int(ok, true)) return value;
    Node *in[2 + MAX_DETAILS] = {value, ok};
    for (int i = 0; i < count; i++) in[2 + i] = details[i];
    return ir_make(g, ir_with_data(g, NODE_CHECK, value->is.type, message, strlen(message) + 1), in,
                   2 + count);
}

static Node *store(Graph *g, Node *value, Node *const *iotas, int count, int flags) {
    Shape shape = {0};
    add_axes(g, &shape, &value, 1);
    add_axes(g, &shape, iotas, count);
    if (value->is.kind == NODE_STORE && value->axes == shape.axes) return value;
    Node *in[1 + MAX_AXES] = {value};
    count = 1;
    EACH_AXIS (k, shape.axes) in[count++] = shape.iotas[k];
    return ir_make(g, (Attributes){NODE_STORE, value->is.type, .flags = flags}, in, count);
}

Node *ir_store(Graph *g, Node *value, Node *const *iotas, int count) {
    return store(g, value, iotas, count, 0);
}

Node *ir_unset(Graph *g, Type type, Node *const *iotas, int count) {
    return store(g, ir_const(g, type, (Scalar){{0}}), iotas, count, UNSET);
}

Nodes ir_shape(Graph *g, const Node *node) {
    Nodes iotas = {0};
    EACH_AXIS (k, node->axes) PUSH(&g->arena, iotas, node->iotas[k]);
    return iotas;
}
