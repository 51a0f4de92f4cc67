/* A scatter adds in no tree, so many writes into few f32 cells would lose the accuracy that a fold has. With
 * many cells each gets few writes, and converting them all would cost more than the writes do. */
#include "compiler/passes/passes.h"

enum { FEW_CELLS = 1024 };

static bool is_plain_sum(Combiner combiner) {
    bool sums = false;
    for (int i = 0; i < combiner.width; i++) {
        const Node *plain = ir_plain_member(combiner, i);
        if (!plain) return false;
        sums |= plain->is.op == OP_ADD && plain->is.type == ARR_F32;
    }
    return sums;
}

/* In each element of the batch. An extent that depends on data may be small, so it counts as 1. */
static bool has_few_cells(Sizes *sizes, Scatter s) {
    Size cells = size_of_number(sizes, 1);
    for (int k = ir_scatter_batch(s); k < s.rank; k++)
        if (size_is_known(sizes, ir_extent(s.shape[k])))
            cells = size_times(sizes, cells, size_of_iotas(sizes, &s.shape[k], 1));
    return !size_reaches(sizes, cells, FEW_CELLS + 1);
}

static Node *in_f64(Graph *g, Scatter s) {
    Node **dests = NEW(&g->arena, Node *, 3 * s.width), **values = dests + s.width,
         **results = values + s.width;
    for (int i = 0; i < s.width; i++) {
        const Node *plain = s.combiner.results[i];
        Type type = plain->is.op == OP_ADD && plain->is.type == ARR_F32 ? ARR_F64 : plain->is.type;
        dests[i] = ir_convert(g, type, s.dests[i]);
        values[i] = ir_convert(g, type, s.values[i]);
        Node *left = ir_var(g, s.combiner.binder, i, type, NULL, 0);
        results[i] =
            ir_binary(g, plain->is.op, left, ir_var(g, s.combiner.binder, s.width + i, type, NULL, 0));
    }
    s.dests = dests;
    s.values = values;
    s.combiner.results = results;
    return ir_scatter(g, s);
}

static Node *widen(Rewrite *r, Node *old) {
    if (old->is.kind == NODE_MEMBER)
        return ir_convert(r->g, old->is.type, ir_member(r->g, rewritten(r, old->in[0]), old->is.number));
    if (old->is.kind != NODE_SCATTER) return NULL;
    Scatter s = ir_as_scatter(old);
    if (s.unique || !is_plain_sum(s.combiner) || !has_few_cells(&r->c->sizes, s)) return NULL;
    return in_f64(r->g, ir_as_scatter(copied(r, old)));
}

void widen_sums(Compilation *c) { rewrite(c, widen, NULL); }
