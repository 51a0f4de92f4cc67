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

/* Past the last axis, `at` may go on with positions that are only kept. */
static Index new_index(Graph *g, Node *source, Node *const *at, int count, Axes partial) {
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
    return index;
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

static bool changes_nothing(const Index *index) {
    bool moves = false;
    EACH_AXIS (k, index->source->axes) moves |= index->at[k] != index->source->iotas[k];
    return !moves && !index->kept.count;
}

static bool is_plain(const Index *index) { return !index->partial && !index->kept.count; }

/* Leaves `partial` with just the axes along which a position may be out of range. */
static void settle_tests(Index *index) {
    const Node *source = index->source;
    /* A position that has simplified to one number is computed even where the axis that it came from is
     * empty. */
    EACH_AXIS (k, source->axes)
        if (!index->at[k]->axes && !index->at[k]->free && ir_extent(source->iotas[k])->low == 0)
            index->partial |= AXIS(k);
    index->partial &= source->axes;
    EACH_AXIS (k, index->partial) {
        Node *extent = ir_extent(source->iotas[k]);
        bool same_extent = true; /* a ragged one is the same only where the axes under it stay put */
        EACH_AXIS (under, extent->axes) same_extent &= index->at[under] == extent->iotas[under];
        if (same_extent && ir_nonnegative(index->at[k]) && ir_below(index->at[k], extent))
            index->partial &= ~AXIS(k);
    }
}

/* ---- Steps down to an operand of the source. Each tells whether it could be taken. */

static bool through_view(Graph *g, Index *outer) {
    if (outer->source->is.kind != NODE_INDEX) return false;
    Index inner = read_index(g, outer->source);
    bool renaming = renames(&inner, outer->source);
    if (inner.kept.count || !(renaming || (!outer->partial && are_formulas(&inner) && are_formulas(outer))))
        return false;
    EACH_AXIS (k, inner.source->axes) {
        if (renaming && outer->partial >> inner.at[k]->is.number & 1) inner.partial |= AXIS(k);
        inner.at[k] = substitute(g, inner.at[k], outer->at);
    }
    inner.kept = outer->kept;
    *outer = inner;
    return true;
}

/* One that the positions settle, as in an array literal. */
static bool through_select(Graph *g, Index *index) {
    Node *source = index->source;
    if (!ir_is_op(source, OP_SELECT) || source->formula || !source->in[0]->formula || !is_plain(index) ||
        !are_formulas(index))
        return false;
    Node *condition = substitute(g, source->in[0], index->at);
    if (!ir_is_const(condition)) return false;
    *index = new_index(g, source->in[condition->is.value.i ? 1 : 2], index->at, MAX_AXES, 0);
    return true;
}

/* ---- The node */

/* The element, if it needs no index node; else NULL. */
static Node *worked_out(Graph *g, const Index *index) {
    Node *source = index->source;
    if (!is_plain(index)) return NULL;
    if (source->is.kind == NODE_TABLE && ir_is_const(index->at[0])) {
        int64_t at = index->at[0]->is.value.i;
        if (at < 0 || at >= ir_extent(source->iotas[0])->is.value.i) return NULL; /* on an empty axis */
        const char *element = (const char *)source->is.data + (size_t)at * arr_type_size(source->is.type);
        return ir_const(g, source->is.type, scalar_load(source->is.type, element));
    }
    if (source->is.kind == NODE_IOTA && !source->ragged) return index->at[source->is.number];
    return source->formula && are_formulas(index) ? substitute(g, source, index->at) : NULL;
}

static Node *make_index(Graph *g, const Index *index) {
    Nodes in = {0};
    PUSH(&g->arena, in, index->source);
    EACH_AXIS (k, index->source->axes) PUSH(&g->arena, in, index->at[k]);
    EACH (kept, index->kept) PUSH(&g->arena, in, *kept);
    return ir_make(g, (Attributes){NODE_INDEX, index->source->is.type, .partial = index->partial}, in.items,
                   in.count);
}

Node *ir_index(Graph *g, Node *source, Node *const *at, int count, Axes partial) {
    Index index = new_index(g, source, at, count, partial);
    do {
        if (changes_nothing(&index)) return index.source;
        settle_tests(&index);
    } while (through_view(g, &index) || through_select(g, &index));
    Node *element = worked_out(g, &index);
    return element ? element : make_index(g, &index);
}
