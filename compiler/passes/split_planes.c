/* A loop's array that is a few large planes, which its turns mix, becomes a variable for each plane. Whatever
 * varied from plane to plane is then a constant, and one kernel can make them all from what they share. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pins.h"

enum { MOST_NODES = 4096 }; /* in a turn, once it has a copy for each plane */

typedef struct Turn {
    int planes; /* 0 if the loop stays as it is */
    double nodes;
    bool mixes;
} Turn;

typedef struct Planes {
    Regions regions;
    Turn *turns; /* by the id of a loop */
    Pins pins;
} Planes;

static int planes_of(const Node *var) {
    const Node *extent = rank_of(var->axes) > 1 ? ir_extent(var->in[0]) : NULL;
    return extent && is_short(extent) && extent->high > 1 ? (int)extent->high : 0;
}

/* Those of its first such array, if that is large and no array changes its shape. */
static int planes_in_loop(Compilation *c, const Regions *regions, const Node *node) {
    if (node->is.kind != NODE_LOOP || node->axes || node->is.flags || regions->of[node->id] != regions->root)
        return 0;
    const Node *first = NULL;
    for (int i = 0; i < node->is.width; i++) {
        const Node *var = node->in[i];
        EACH_AXIS (k, var->axes)
            if (var->iotas[k]->free || var->ragged) return 0;
        if (!first && planes_of(var)) first = var;
    }
    bool is_large = first && size_reaches(&c->sizes, size_of(&c->sizes, first),
                                          (double)c->tuning.plane_size * planes_of(first));
    return is_large ? planes_of(first) : 0;
}

static bool folds_planes(const Node *node, int planes) {
    return can_open(node) && ir_length(node)->high == planes;
}

static bool picks_plane(const Node *node, int planes) {
    return node->is.kind == NODE_INDEX && node->in[0]->is.kind == NODE_VAR &&
           planes_of(node->in[0]) == planes && node->in[1]->is.kind != NODE_IOTA;
}

static void survey(Turn *turn, const Node *node) {
    turn->mixes |= folds_planes(node, turn->planes) || picks_plane(node, turn->planes);
    bool is_plain = node->is.kind != NODE_STORE && (!node->is.width || is_plain_fold(node));
    double copies = 1;
    EACH_AXIS (k, node->axes)
        if (ir_is_int(ir_extent(node->iotas[k]), turn->planes)) copies *= turn->planes;
    if (!is_plain || (turn->nodes += copies) > MOST_NODES) turn->planes = 0;
}

/* ---- Rewriting */

static int split_count(const Planes *p, const Node *loop, int slot) {
    int planes = p->turns[loop->id].planes;
    return planes_of(loop->in[slot]) == planes ? planes : 0;
}

/* The first plane keeps the array's slot, and the others follow all the old variables. */
static int slot_of(const Planes *p, const Node *loop, int slot, int plane) {
    int before = loop->is.width;
    for (int i = 0; i < slot; i++) before += split_count(p, loop, i) ? split_count(p, loop, i) - 1 : 0;
    return plane ? before + plane - 1 : slot;
}

/* The iotas of a plane, which are those of the array after the first, numbered from 0. */
static Nodes plane_shape(Rewrite *r, const Node *var) {
    Nodes shape = {0};
    for (int k = 1; k < var->count; k++)
        PUSH(r->c->arena, shape, ir_iota(r->g, k - 1, rewritten(r, ir_extent(var->in[k]))));
    return shape;
}

static Node *plane_var(Rewrite *r, const Node *loop, int slot, int plane) {
    const Node *var = loop->in[slot];
    Nodes shape = plane_shape(r, var);
    return ir_var(r->g, var->is.binder, slot_of(r->env, loop, slot, plane), var->is.type, shape.items,
                  shape.count);
}

/* Of that plane's elements, in the array. */
static Node **plane_positions(Rewrite *r, const Node *var, int plane) {
    Node **at = NEW(r->c->arena, Node *, MAX_AXES);
    Nodes shape = plane_shape(r, var);
    for (int k = 0; k < var->count; k++)
        at[var->in[k]->is.number] = k ? shape.items[k - 1] : ir_int(r->g, plane);
    return at;
}

static Node *stacked_vars(Rewrite *r, const Node *loop, int slot) {
    const Node *var = loop->in[slot];
    Node **iotas = rewritten_all(r, var->in, var->count), *planes[SHORT_EXTENT];
    for (int plane = 0; plane < planes_of(var); plane++)
        planes[plane] = ir_index(r->g, plane_var(r, loop, slot, plane), iotas + 1, var->count - 1, 0);
    return stacked(r->g, iotas[0], planes);
}

static Node *split_loop(Rewrite *r, Node *old) {
    Planes *p = r->env;
    Loop loop = ir_as_loop(old);
    int width = slot_of(p, old, loop.width, 1);
    Node **vars = NEW(r->c->arena, Node *, 3 * width), **inits = vars + width, **nexts = inits + width;
    for (int i = 0; i < loop.width; i++) {
        vars[i] = rewritten(r, loop.vars[i]);
        Node *init = inits[i] = rewritten(r, loop.inits[i]), *next = nexts[i] = rewritten(r, loop.nexts[i]);
        for (int plane = 0; plane < split_count(p, old, i); plane++) {
            int slot = slot_of(p, old, i, plane);
            Node **at = plane_positions(r, loop.vars[i], plane);
            vars[slot] = plane_var(r, old, i, plane);
            inits[slot] = ir_index(r->g, init, at, MAX_AXES, 0);
            nexts[slot] = pinned(&p->pins, next, at);
        }
    }
    return ir_loop(r->g, (Loop){width, vars, inits, nexts});
}

/* By assignments, since a selection would read every plane for each. */
static Node *joined_planes(Rewrite *r, Node *loop, int slot) {
    const Node *var = loop->in[slot];
    Node **shape = rewritten_all(r, var->in, var->count),
         *whole = ir_unset(r->g, var->is.type, shape, var->count);
    Nodes domain = plane_shape(r, var);
    for (int plane = 0; plane < planes_of(var); plane++) {
        Node *value = ir_member(r->g, rewritten(r, loop), slot_of(r->env, loop, slot, plane));
        Scatter scatter = {
            1,      var->count,    domain.count, &whole, shape, plane_positions(r, var, plane), domain.items,
            &value, .unique = true};
        whole = ir_member(r->g, ir_scatter(r->g, scatter), 0);
    }
    return whole;
}

static Node *split(Rewrite *r, Node *old) {
    Planes *p = r->env;
    p->pins.g = r->g;
    if (old->is.kind == NODE_LOOP) return p->turns[old->id].planes ? split_loop(r, old) : NULL;
    if (old->is.kind == NODE_MEMBER && p->turns[old->in[0]->id].planes)
        return split_count(p, old->in[0], old->is.number) ? joined_planes(r, old->in[0], old->is.number)
                                                          : NULL;
    const Node *loop = p->regions.of[old->id]->owner;
    int planes = loop ? p->turns[loop->id].planes : 0;
    if (planes && old->is.kind == NODE_VAR && split_count(p, loop, old->is.number))
        return stacked_vars(r, loop, old->is.number);
    if (planes && old->is.kind == NODE_MEMBER && folds_planes(old->in[0], planes))
        return opened(&p->pins, rewritten(r, old->in[0]))[old->is.number];
    return NULL;
}

void split_planes(Compilation *c) {
    Planes p = {find_regions(c), NODE_TABLE_OF(c, Turn)};
    EACH (node, c->nodes) p.turns[(*node)->id].planes = planes_in_loop(c, &p.regions, *node);
    EACH (node, c->nodes) {
        const Node *loop = p.regions.of[(*node)->id]->owner;
        if (loop && p.turns[loop->id].planes) survey(&p.turns[loop->id], *node);
    }
    bool any = false;
    EACH (node, c->nodes) {
        Turn *turn = &p.turns[(*node)->id];
        if (!turn->mixes) turn->planes = 0;
        any |= turn->planes > 0;
    }
    if (!any) return;
    PUSH(c->arena, c->notes, "a loop has a variable for each plane of an array");
    rewrite(c, split, &p);
}
