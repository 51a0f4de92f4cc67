/* Reads strides off the positions of a view. */
#include "compiler/analysis/layout.h"

/* Adds `factor` times a position to the layout, if it is a sum of multiples of iotas. */
static bool add_position(Graph *g, Layout *layout, Node *at, Node *factor) {
    if (!at->axes || at->is.kind == NODE_IOTA) {
        Node **sum = at->axes ? &layout->strides[at->is.number] : &layout->offset;
        *sum = ir_binary(g, OP_ADD, *sum, at->axes ? factor : ir_binary(g, OP_MUL, factor, at));
        return true;
    }
    if (ir_is_op(at, OP_MUL)) {
        int fixed = at->in[0]->axes != 0;
        return !at->in[fixed]->axes &&
               add_position(g, layout, at->in[1 - fixed], ir_binary(g, OP_MUL, factor, at->in[fixed]));
    }
    Node *negated = ir_unary(g, OP_NEG, factor);
    if (ir_is_op(at, OP_NEG)) return add_position(g, layout, at->in[0], negated);
    return (ir_is_op(at, OP_ADD) || ir_is_op(at, OP_SUB)) && add_position(g, layout, at->in[0], factor) &&
           add_position(g, layout, at->in[1], ir_is_op(at, OP_ADD) ? factor : negated);
}

static bool is_stored_anyway(const Node *node) {
    NodeKind kind = node->is.kind;
    return kind == NODE_PARAM || kind == NODE_STORE || kind == NODE_VAR ||
           (kind == NODE_MEMBER && node->in[0]->is.kind != NODE_FOLD);
}

static bool can_stand_for(Compilation *c, const Node *source, const Node *view) {
    Sizes *sizes = &c->sizes;
    return !source->ragged && (is_stored_anyway(source) ||
                               !size_outgrows(sizes, size_of(sizes, source), size_of(sizes, view), 1));
}

static Layout empty_layout(Graph *g, Node *memory) {
    Layout layout = {memory, ir_int(g, 0)};
    for (int k = 0; k < MAX_AXES; k++) layout.strides[k] = layout.offset;
    return layout;
}

static Node *extent_after(Graph *g, const Node *shape, int axis) {
    return joint_extent(g, shape, ~(AXIS(axis) | (AXIS(axis) - 1)));
}

bool find_layout(Compilation *c, Graph *g, Node *view, Layout *layout) {
    Node *source = view, *at[MAX_AXES];
    EACH_AXIS (k, view->axes) at[k] = view->iotas[k];
    if (view->is.kind == NODE_INDEX) {
        source = view->in[0];
        if (view->is.partial || view->count > 1 + rank_of(source->axes)) return false;
        ir_positions(view, at);
    }
    if (!can_stand_for(c, source, view)) return false;

    bool is_param = source->is.kind == NODE_PARAM;
    bool strided = is_param && !size_is_dense(&c->sizes, source->is.number);
    *layout = empty_layout(g, is_param ? source : ir_store(g, source, NULL, 0));
    EACH_AXIS (k, source->axes) {
        Node *stride = strided ? ir_property(g, source->is.number, PROPERTY_STRIDE, k, ARR_I64)
                               : extent_after(g, source, k);
        if (!at[k]->formula || !add_position(g, layout, at[k], stride)) return false;
    }
    return true;
}

/* Two positions k / extent and k % extent are as good as 0 and k. */
static void rejoin_positions(Graph *g, const Node *source, Node **at) {
    Node **before = NULL;
    EACH_AXIS (k, source->axes) {
        Node *extent = ir_extent(source->iotas[k]);
        if (before && ir_is_op(at[k], OP_IMOD) && at[k]->in[1] == extent &&
            *before == ir_binary(g, OP_IDIV, at[k]->in[0], extent)) {
            *before = ir_int(g, 0);
            at[k] = at[k]->in[0];
        }
        before = &at[k];
    }
}

bool is_reshape(Compilation *c, const Node *index) {
    Graph *g = c->function.graph;
    Node *source = index->in[0], *at[MAX_AXES];
    if (!index->axes || index->ragged || source->ragged || index->count > 1 + rank_of(source->axes))
        return false;
    ir_positions(index, at);
    rejoin_positions(g, source, at);
    Layout layout = empty_layout(g, NULL);
    EACH_AXIS (k, source->axes)
        if (!at[k]->formula || !add_position(g, &layout, at[k], extent_after(g, source, k))) return false;
    if (!ir_is_int(layout.offset, 0) || !ir_is_int(layout.strides[top_bit(index->axes)], 1)) return false;
    return joint_stride(c, g, &layout, index, index->axes) &&
           size_holds(&c->sizes, ir_binary(g, OP_EQ, ir_size(g, index), ir_size(g, source)));
}

Node *joint_extent(Graph *g, const Node *shape, Axes axes) {
    Node *product = ir_int(g, 1);
    for (axes &= shape->axes; axes; axes &= ~AXIS(top_bit(axes)))
        product = ir_binary(g, OP_MUL, product, ir_extent(shape->iotas[top_bit(axes)]));
    return product;
}

Node *joint_stride(Compilation *c, Graph *g, const Layout *layout, const Node *shape, Axes axes) {
    if (!axes) return ir_int(g, 0);
    Node *last = layout->strides[top_bit(axes)], *even = ir_bool(g, true);
    EACH_AXIS (k, axes) {
        Node *stride = ir_binary(g, OP_MUL, last, joint_extent(g, shape, axes & ~(AXIS(k) | (AXIS(k) - 1))));
        even = ir_binary(g, OP_AND, even, ir_binary(g, OP_EQ, layout->strides[k], stride));
    }
    return size_holds(&c->sizes, even) ? last : NULL;
}
