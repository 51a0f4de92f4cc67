/* A scatter's dests, a sort's keys and a loop's arrays must be whole and in memory. Where they already are,
 * the schedule makes the store free. */
#include "compiler/analysis/layout.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

/* `value` over all the axes of `whole`. If an extent changes from turn to turn, the value has them already.
 */
static Node *stored_as(Graph *g, Node *value, const Node *whole) {
    Nodes shape = ir_shape(g, value->axes == whole->axes ? value : whole);
    return ir_store(g, value, shape.items, shape.count);
}

static bool is_whole_argument(Compilation *c, const Node *node, const Node *whole) {
    return node->is.kind == NODE_PARAM && node->axes == whole->axes &&
           size_is_dense(&c->sizes, node->is.number);
}

/* A loop on the host takes a copy only when it comes to write in place. */
static bool starts_from_argument(Compilation *c, const Node *loop, const Node *var, const Node *init) {
    return !(loop->is.flags & (IN_THREAD | CHUNKED)) && !ir_is_window(init) &&
           is_whole_argument(c, init, var);
}

/* The dense argument whose first elements are those of a store, or else the store. */
static Node *without_copy(Rewrite *r, Node *store) {
    Node *view = store->in[0], *source = view->is.kind == NODE_INDEX ? view->in[0] : view;
    Layout layout;
    if (store->is.kind != NODE_STORE || source->is.kind != NODE_PARAM ||
        !find_layout(r->c, r->g, view, &layout))
        return store;
    Node *stride = joint_stride(r->c, r->g, &layout, store, store->axes);
    bool is_prefix = stride && ir_is_int(stride, 1) && ir_is_int(layout.offset, 0);
    return is_prefix && size_is_dense(&r->c->sizes, source->is.number) ? source : store;
}

static Node *lend_arguments(Rewrite *r, Node *old) {
    Foreign call = ir_as_foreign(copied(r, old));
    call.inputs.items = COPY(r->c->arena, Node *, call.inputs.items, call.inputs.count);
    EACH (input, call.inputs) *input = without_copy(r, *input);
    return ir_foreign(r->g, call);
}

static Node *add_stores(Rewrite *r, Node *old) {
    NodeKind kind = old->is.kind;
    if (kind == NODE_FOREIGN) return lend_arguments(r, old);
    if (kind != NODE_SCATTER && kind != NODE_SORT && kind != NODE_LOOP) return NULL;
    Node *node = copied(r, old), **in = COPY(r->c->arena, Node *, node->in, node->count);
    if (kind == NODE_SORT && for_gpu(r->c) && is_whole_argument(r->c, in[0], node)) return node;
    int width = node->is.width;
    for (int i = 0; kind != NODE_LOOP && i < (kind == NODE_SORT ? 1 : width); i++)
        in[i] = stored_as(r->g, in[i], node);
    for (int i = 0; kind == NODE_LOOP && i < width; i++) {
        if (!(node->is.flags & IN_THREAD ? is_array_state(ir_as_loop(node), i) : in[i]->axes != 0)) continue;
        if (!starts_from_argument(r->c, node, in[i], in[width + i]))
            in[width + i] = stored_as(r->g, in[width + i], in[i]);
        in[2 * width + i] = stored_as(r->g, in[2 * width + i], in[i]);
    }
    return ir_rebuild(r->g, node, in);
}

void store_operands(Compilation *c) { rewrite(c, add_stores, NULL); }
