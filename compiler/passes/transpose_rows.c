/* Where each thread's loop walks its own row of a matrix, a warp touches 32 rows in every turn, and the cache
 * cannot keep them all until the next. The loop reads a transposed copy instead. */
#include "compiler/analysis/regions.h"
#include "compiler/analysis/turns.h"
#include "compiler/passes/passes.h"

enum {
    SHORT_ROW = 8,  /* lies in a sector or two */
    SPARSENESS = 8, /* elements of a row for each turn, past which a copy would cost more */
};

static bool moves_with_turns(const Node *position, const Region *region) {
    while (position->is.kind == NODE_CHECK) position = position->in[0];
    return !position->axes && position->free & LEVEL(region->level);
}

static bool walks_own_row(Compilation *c, const Regions *regions, const Node *node) {
    const Region *region = regions->of[node->id];
    if (node->is.kind != NODE_INDEX || node->count != 3 || !region->thread ||
        region->owner->is.kind != NODE_LOOP)
        return false;
    const Node *source = node->in[0], *loop = region->owner, *limit = limit_of_turns(loop);
    bool is_in_memory =
        source->is.kind == NODE_PARAM || source->is.kind == NODE_STORE || source->is.kind == NODE_MEMBER;
    if (!is_in_memory || source->axes != (AXIS(0) | AXIS(1)) || source->ragged || ir_is_window(source) ||
        regions->of[source->id]->thread || loop->axes != AXIS(0) || node->in[1] != loop->iotas[0] || !limit ||
        limit->is.type != ARR_I64 || !moves_with_turns(node->in[2], region))
        return false;
    Sizes *sizes = &c->sizes;
    Size rows = size_of_axes(sizes, source, AXIS(0)), length = size_of_axes(sizes, source, AXIS(1));
    return size_reaches(sizes, size_of(sizes, source), device_threads(c)) &&
           size_reaches(sizes, length, SHORT_ROW + 1) &&
           !size_outgrows(sizes, length, size_of_extent(sizes, limit), SPARSENESS) &&
           !size_outgrows(sizes, rows, size_of(sizes, loop), 2);
}

static Node *transpose(Rewrite *r, Node *old) {
    const bool *chosen = r->env;
    if (!chosen[old->id]) return NULL;
    Graph *g = r->g;
    Node **in = rewritten_all(r, old->in, old->count), **iotas = rewritten_all(r, old->in[0]->iotas, 2);
    Node *shape[] = {ir_iota(g, 0, ir_extent(iotas[1])), ir_iota(g, 1, ir_extent(iotas[0]))};
    Node *copy = ir_store(g, ir_index(g, in[0], (Node *[]){shape[1], shape[0]}, 2, 0), shape, 2);
    return ir_index(g, copy, (Node *[]){in[2], in[1]}, 2, (old->is.partial & 1) << 1 | old->is.partial >> 1);
}

void transpose_rows(Compilation *c) {
    Regions regions = find_regions(c);
    bool *chosen = NODE_TABLE_OF(c, bool), any = false;
    EACH (node, c->nodes) any |= chosen[(*node)->id] = walks_own_row(c, &regions, *node);
    if (!any) return;
    PUSH(c->arena, c->notes, "a loop reads its rows from a transposed copy");
    rewrite(c, transpose, chosen);
}
