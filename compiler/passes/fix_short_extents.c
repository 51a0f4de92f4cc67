/* A short row of constant length is unrolled and lives in registers, which is worth a plan for each length
 * once there are many such rows. */
#include "compiler/analysis/cost.h"
#include "compiler/passes/passes.h"

enum { LARGE_ARGUMENT = 1 << 16 };

static Node *fix(Rewrite *r, Node *old) {
    const bool *fixed = r->env;
    return fixed[old->id] ? ir_int(r->g, size_fix(&r->c->sizes, old)) : NULL;
}

void fix_short_extents(Compilation *c) {
    Sizes *sizes = &c->sizes;
    bool *fixed = NODE_TABLE_OF(c, bool);
    EACH (node, c->nodes) {
        const Node *param = *node;
        if (param->is.kind != NODE_PARAM || rank_of(param->axes) < 2) continue;
        if (!size_reaches(sizes, size_of(sizes, param), LARGE_ARGUMENT)) continue;
        EACH_AXIS (k, param->axes) {
            const Node *extent = ir_extent(param->iotas[k]);
            if (extent->is.kind == NODE_PROPERTY && size_is_known(sizes, extent))
                fixed[extent->id] = !size_reaches(sizes, size_of_extent(sizes, extent), SHORT_EXTENT + 1);
        }
    }
    rewrite(c, fix, fixed);
}
