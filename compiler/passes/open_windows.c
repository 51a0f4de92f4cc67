/* A fold over a small window of neighbours, as in a convolution, becomes one shift for each of them. */
#include "compiler/analysis/shifts.h"
#include "compiler/passes/passes.h"

enum { MAX_TAPS = 81 };

static bool is_tap_axis(const Node *iota) {
    return ir_is_const(ir_extent(iota)) && ir_extent(iota)->high > 0 && ir_extent(iota)->high <= MAX_TAPS;
}

/* New positions for some axes; NULL leaves one as it is. */
typedef struct Taps {
    Graph *g;
    Node *at[MAX_AXES];
    Map done;
} Taps;

static Node *at_taps(Taps *taps, Node *node);

static Node *through_index(Taps *taps, Node *index, Node **in) {
    Node *source = index->in[0];
    bool has_taps = false;
    EACH_AXIS (k, source->axes) has_taps |= is_tap_axis(source->iotas[k]);
    bool is_view = !index->is.partial && index->count == 1 + rank_of(source->axes);
    if (!has_taps || !is_view) return ir_rebuild(taps->g, index, in);
    Taps inner = {taps->g};
    EACH_AXIS (k, source->axes) inner.at[k] = *++in;
    return at_taps(&inner, source);
}

/* As ir_index, but the positions go down through arithmetic to the reads under it. */
static Node *at_taps(Taps *taps, Node *node) {
    Graph *g = taps->g;
    bool moves = false;
    EACH_AXIS (k, node->axes) moves |= taps->at[k] && taps->at[k] != node->iotas[k];
    if (!moves) return node;
    NodeKind kind = node->is.kind;
    if (kind != NODE_OP && kind != NODE_INDEX) return ir_index(g, node, taps->at, MAX_AXES, 0);
    void **slot = map_slot(&g->arena, &taps->done, &node->id, sizeof node->id);
    if (*slot) return *slot;
    Node **in = COPY(&g->arena, Node *, node->in, node->count);
    for (int i = kind == NODE_INDEX; i < node->count; i++) in[i] = at_taps(taps, in[i]);
    return *slot = kind == NODE_OP ? ir_rebuild(g, node, in) : through_index(taps, node, in);
}

/* The axes that an index adds to its source, if each place along them is a shift of a large array. */
static Axes window_axes(Compilation *c, Node *index) {
    Taps first = {c->function.graph};
    Axes axes = 0;
    int added = rank_of(index->axes) - rank_of(index->in[0]->axes);
    for (; added > 0 && index->axes & ~axes; added--) {
        int k = top_bit(index->axes & ~axes);
        if (!is_tap_axis(index->iotas[k])) return 0;
        first.at[k] = ir_int(first.g, 0);
        axes |= AXIS(k);
    }
    if (!axes || index->ragged) return 0;
    Node *corner = at_taps(&first, index);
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
    if (node->is.kind != NODE_FOLD) return false;
    Reduction fold = ir_as_reduction(node);
    bool found = false;
    for (int i = 0; i < node->is.width; i++) found |= windows[fold.inputs[i]->id] >> fold.iota->is.number & 1;
    return found && is_tap_axis(fold.iota);
}

static Node **opened(Graph *g, Reduction fold) {
    int width = fold.combiner.width;
    Node **operands = NEW(&g->arena, Node *, 2 * width),
         **totals = COPY(&g->arena, Node *, fold.combiner.identity, width);
    for (int64_t tap = 0; tap < ir_extent(fold.iota)->high; tap++) {
        Taps taps = {g};
        taps.at[fold.iota->is.number] = ir_int(g, tap);
        for (int i = 0; i < width; i++) {
            operands[i] = totals[i];
            operands[width + i] = at_taps(&taps, fold.inputs[i]);
            totals[i] = fold.combiner.results[i];
        }
        ir_substitute(g, totals, width, fold.combiner.binder.level, operands);
    }
    return totals;
}

static bool has_plain_combiner(const Node *fold) {
    bool plain = true;
    for (int i = 0; i < fold->is.width; i++)
        plain &= ir_plain_member(ir_as_reduction(fold).combiner, i) != NULL;
    return plain;
}

static Node *open_fold(Rewrite *r, Node *old) {
    const bool *chosen = r->env;
    if (old->is.kind != NODE_MEMBER || !chosen[old->in[0]->id]) return NULL;
    return opened(r->g, ir_as_reduction(rewritten(r, old->in[0])))[old->is.number];
}

void open_windows(Compilation *c) {
    Axes *windows = NODE_TABLE_OF(c, Axes); /* those along which a node goes over a window */
    bool *chosen = NODE_TABLE_OF(c, bool), any = false;
    EACH (each, c->nodes) {
        Node *node = *each;
        Axes *own = &windows[node->id];
        any |= chosen[node->id] = folds_window(windows, node) && has_plain_combiner(node);
        if (node->is.kind == NODE_INDEX)
            *own = windows[node->in[0]->id] ? window_axes_over(windows, node) : window_axes(c, node);
        else if (node->is.kind == NODE_OP || node->is.kind == NODE_MEMBER || chosen[node->id])
            for (int i = 0; i < node->count; i++) *own |= windows[node->in[i]->id] & node->axes;
    }
    if (any) rewrite(c, open_fold, chosen);
}
