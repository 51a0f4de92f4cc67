/* Places each node, from the results down. */
#include "compiler/analysis/regions.h"

static Region *open_region(Compilation *c, Region *parent, Node *owner) {
    bool on_host = owner->is.kind == NODE_LOOP && !(owner->is.flags & IN_THREAD);
    Region *region = NEW(c->arena, Region, 1);
    *region = (Region){parent, owner, owner->is.binder.level, parent->thread};
    if (!region->thread && !on_host) region->thread = owner;
    return region;
}

static void place(Regions *regions, const Node *node, Region *user) {
    if (regions->of[node->id]) return;
    while (user->level > top_bit(node->free)) user = user->parent;
    regions->of[node->id] = user;
}

static bool has_array_state(const Node *node) {
    bool found = false;
    for (int i = 0; node->is.kind == NODE_LOOP && i < node->is.width; i++)
        found |= is_array_state(ir_as_loop(node), i);
    return found;
}

static void note_arrays(Region *region) {
    for (; region; region = region->parent) region->has_arrays = true;
}

Regions find_regions(Compilation *c) {
    Regions regions = {NEW(c->arena, Region, 1), NODE_TABLE_OF(c, Region *), NODE_TABLE_OF(c, Region *)};
    regions.root->level = -1;
    int *has_loop = NEW(c->arena, int, c->function.graph->binders + 1);
    for (int n = c->nodes.count - 1; n >= 0; n--) {
        Node *node = c->nodes.items[n];
        place(&regions, node, regions.root);
        if (node->is.kind == NODE_LOOP && has_loop[node->is.binder.id]++)
            error_throw(c->arena->error, node->loc, "internal error: two loops share their variables");
        Region *outside = regions.of[node->id], *inside = outside;
        if (node->is.width && node->is.binder.id)
            inside = regions.inside[node->id] = open_region(c, outside, node);
        for (int i = 0; i < node->count; i++) place(&regions, node->in[i], inside);
        EACH_AXIS (k, node->axes) place(&regions, node->iotas[k], outside);

        NodeKind kind = node->is.kind;
        if (kind == NODE_SCAN || kind == NODE_SCATTER || kind == NODE_SORT || kind == NODE_FOREIGN)
            note_arrays(outside);
        if (has_array_state(node)) note_arrays(inside);
    }
    return regions;
}
