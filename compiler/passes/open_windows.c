/* A fold over a small window of neighbours, as in a convolution, becomes one shift for each of them. */
#include "compiler/analysis/shifts.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pins.h"

/* The axes that an index adds to its source, if each place along them is a shift of a large array. */
static Axes window_axes(Compilation *c, Node *index) {
    Pins pins = {c->function.graph};
    Node *first[MAX_AXES] = {0};
    Axes axes = 0;
    int added = rank_of(index->axes) - rank_of(index->in[0]->axes);
    for (; added > 0 && index->axes & ~axes; added--) {
        int k = top_bit(index->axes & ~axes);
        if (!can_pin(index->iotas[k])) return 0;
        first[k] = ir_int(pins.g, 0);
        axes |= AXIS(k);
    }
    if (!axes || index->ragged) return 0;
    Node *corner = pinned(&pins, index, first);
    if (corner == index->in[0]) return suits_march(c, corner) ? axes : 0;
    return is_shift(corner) && shift_is_large(c, corner) ? axes : 0;
}

static Axes window_axes_over(const Axes *windows, const Node *index) {
    Node *at[MAX_AXES];
    ir_positions(index, at);
    Axes axes = 0;
    EACH_AXIS (k, windows[index->in[0]->id]) axes |= at[k]->axes;
    return axes;
}

static bool folds_window(const Axes *windows, const Node *node) {
    if (!can_open(node)) return false;
    Reduction fold = ir_as_reduction(node);
    bool found = false;
    for (int i = 0; i < node->is.width; i++) found |= windows[fold.inputs[i]->id] >> fold.iota->is.number & 1;
    return found;
}

static Node *open_fold(Rewrite *r, Node *old) {
    const bool *chosen = r->env;
    if (old->is.kind != NODE_MEMBER || !chosen[old->in[0]->id]) return NULL;
    return opened(&(Pins){r->g}, rewritten(r, old->in[0]))[old->is.number];
}

void open_windows(Compilation *c) {
    Axes *windows = NODE_TABLE_OF(c, Axes); /* those along which a node goes over a window */
    bool *chosen = NODE_TABLE_OF(c, bool), any = false;
    EACH (each, c->nodes) {
        Node *node = *each;
        Axes *own = &windows[node->id];
        any |= chosen[node->id] = folds_window(windows, node);
        if (node->is.kind == NODE_INDEX)
            *own = windows[node->in[0]->id] ? window_axes_over(windows, node) : window_axes(c, node);
        else if (node->is.kind == NODE_OP || node->is.kind == NODE_MEMBER || chosen[node->id])
            for (int i = 0; i < node->count; i++) *own |= windows[node->in[i]->id] & node->axes;
    }
    if (any) rewrite(c, open_fold, chosen);
}
