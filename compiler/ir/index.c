/* Index nodes. Views of views become one view, and an index into a formula becomes a formula. */
#include "compiler/ir/make.h"

typedef struct Index {
    Node *source, *at[MAX_AXES];
    Axes partial;
    Nodes kept; /* positions that nothing reads, but that may fail */
} Index;

void ir_positions(const Node *index, Node *at[MAX_AXES]) {
    int next = 1;
    for (int k = 0; k < MAX_AXES; k++) at[k] = index->in[0]->axes >> k & 1 ? index->in[next++] : NULL;
}

static Index read_index(Graph *g, const Node *node) {
    Index index = {.source = node->in[0], .partial = node->is.partial};
    ir_positions(node, index.at);
    for (int i = 1 + __builtin_popcount(index.source->axes); i < node->count; i++)
        PUSH(&g->arena, index.kept, node->in[i]);
    return index;
}

static Node *finish(Graph *g, Index index);

static Node *at_same_positions(Graph *g, Node *source, const Index *index) {
    return ir_index(g, source, index->at, MAX_AXES, 0);
}

static bool are_formulas(const Index *index) {
    bool all = true;
    EACH_AXIS (k, index->source->axes) all &= index->at[k]->formula != 0;
    return all;
}

static Node *substitute(Graph *g, Node *formula, Node *const *at) {
    if (!formula->axes) return formula;
    if (formula->is.kind == NODE_IOTA) return at[formula->is.number];
    Node *in[3];
    for (int i = 0; i < formula->count; i++) in[i] = substitute(g, formula->in[i], at);
    return ir_op(g, formula->is.op, formula->is.type, in);
}

/* Whether the view only gives its source's axes other numbers. */
static bool renames(const Index *view, const Node *node) {
    Axes seen = 0;
    EACH_AXIS (k, view->source->axes) {
        const Node *at = view->at[k];
        if (at->is.kind != NODE_IOTA || ir_extent(at) != ir_extent(view->source->iotas[k])) return false;
        seen |= AXIS(at->is.number);
    }
    return seen == node->axes;
}

static Node *compose(Graph *g, const Index *outer) {
    Index inner = read_index(g, outer->source);
    bool renaming = renames(&inner, outer->source);
    if (inner.kept.count || !(renaming || (!outer->partial && are_formulas(&inner) && are_formulas(outer))))
        return NULL;
    EACH_AXIS (k, inner.source->axes) {
        if (renaming && outer->partial >> inner.at[k]->is.number & 1) inner.partial |= AXIS(k);
        inner.at[k] = substitute(g, inner.at[k], outer->at);
    }
    inner.kept = outer->kept;
    return finish(g, inner);
}

static Node *simplify(Graph *g, const Index *index) {
    Node *source = index->source;
    bool moves = false;
    EACH_AXIS (k, source->axes) moves |= index->at[k] != source->iotas[k];
    if (!moves && !index->kept.count) return source;
    if (source->is.kind == NODE_INDEX) return compose(g, index);
    if (index->partial || index->kept.count) return NULL;

    if (source->is.kind == NODE_TABLE && ir_is_const(index->at[0])) {
        int64_t at = index->at[0]->is.value.i;
        if (at < 0 || at >= ir_extent(source->iotas[0])->is.value.i) return NULL; /* on an empty axis */
        const char *element = (const char *)source->is.data + (size_t)at * arr_type_size(source->is.type);
        return ir_const(g, source->is.type, scalar_load(source->is.type, element));
    }
    if (source->is.kind == NODE_IOTA && !source->ragged) return index->at[source->is.number];
    if (!are_formulas(index)) return NULL;
    if (source->formula) return substitute(g, source, index->at);
    if (ir_is_op(source, OP_SELECT) && source->in[0]->formula) { /* as in an array literal */
        Node *condition = substitute(g, source->in[0], index->at);
        if (ir_is_const(condition))
            return at_same_positions(g, source->in[condition->is.value.i ? 1 : 2], index);
    }
    return NULL;
}

static Node *finish(Graph *g, Index index) {
    /* A position that has simplified to one number is computed even where the axis that it came from is
     * empty. */
    EACH_AXIS (k, index.source->axes)
        if (!index.at[k]->axes && !index.at[k]->free && ir_extent(index.source->iotas[k])->low == 0)
            index.partial |= AXIS(k);
    index.partial &= index.source->axes;
    EACH_AXIS (k, index.partial) {
        Node *extent = ir_extent(index.source->iotas[k]);
        bool same_extent = true; /* a ragged one is the same only where the axes under it stay put */
        EACH_AXIS (under, extent->axes) same_extent &= index.at[under] == extent->iotas[under];
        if (same_extent && ir_nonnegative(g, index.at[k]) && ir_below(g, index.at[k], extent))
            index.partial &= ~AXIS(k);
    }
    Node *simpler = simplify(g, &index);
    if (simpler) return simpler;

    Nodes in = {0};
    PUSH(&g->arena, in, index.source);
    EACH_AXIS (k, index.source->axes) PUSH(&g->arena, in, index.at[k]);
    EACH (kept, index.kept) PUSH(&g->arena, in, *kept);
    return ir_make(g, (Attributes){NODE_INDEX, index.source->is.type, .partial = index.partial}, in.items,
                   in.count);
}

/* Past the last axis, `at` may go on with positions that are only kept. */
Node *ir_index(Graph *g, Node *source, Node *const *at, int count, Axes partial) {
    Index index = {.source = source, .partial = partial};
    EACH_AXIS (k, source->axes) index.at[k] = source->iotas[k];
    for (int k = 0; k < count; k++) {
        if (!at[k]) continue;
        ir_expect(g, at[k]->is.type == ARR_I64, "a position is not an i64");
        if (k < MAX_AXES && source->axes >> k & 1)
            index.at[k] = at[k];
        else if (at[k]->may_fail)
            PUSH(&g->arena, index.kept, at[k]);
    }
    return finish(g, index);
}
