/* A short row of constant length is unrolled and lives in registers, which is worth a plan for each length
 * once some argument is a large matrix. */
#include "compiler/analysis/cost.h"
#include "compiler/passes/passes.h"

enum { LARGE_ARGUMENT = 1 << 16 };

static Node *fix(Rewrite *r, Node *old) {
    const bool *fixed = r->env;
    return fixed[old->id] ? ir_int(r->g, size_fix(&r->c->sizes, old)) : NULL;
}

static bool is_matrix(const Node *node) { return node->is.kind == NODE_PARAM && rank_of(node->axes) > 1; }

void fix_short_extents(Compilation *c) {
    Sizes *sizes = &c->sizes;
    bool *fixed = NODE_TABLE_OF(c, bool), any_large = false;
    EACH (node, c->nodes)
        any_large =
            any_large || (is_matrix(*node) && size_reaches(sizes, size_of(sizes, *node), LARGE_ARGUMENT));
    EACH (node, c->nodes)
        EACH_AXIS (k, any_large && is_matrix(*node) ? (*node)->axes : 0) {
            const Node *extent = ir_extent((*node)->iotas[k]);
            if (extent->is.kind == NODE_PROPERTY && size_is_known(sizes, extent))
                fixed[extent->id] = !size_reaches(sizes, size_of_extent(sizes, extent), SHORT_EXTENT + 1);
        }
    rewrite(c, fix, fixed);
}
