/* A loop runs either on the host, which launches whole-array kernels each turn, or inside the thread that
 * owns an element of its batch. A thread is better when the batch fills the device, or a turn is less work
 * than a launch. */
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

typedef struct Placing {
    Regions regions;
    bool *needs_host; /* by a loop's id: no thread can run it */
    bool *is_wide;    /* by a loop's id: a turn is much work for one element of the batch */
    bool *reads_device;
} Placing;

static bool has_changing_extent(const Node *node, const Region *region) {
    bool found = false;
    EACH_AXIS (k, node->axes) found |= top_bit(node->iotas[k]->free) >= region->level;
    return found;
}

/* Whether a node of the loop mixes elements of its batch, as the fold under an assertion does. */
static bool crosses_batch(const Node *node, const Region *region) {
    Axes batch = region->owner->axes;
    if (node->is.kind == NODE_FOLD) return batch >> ir_as_reduction(node).iota->is.number & 1;
    if (node->is.kind != NODE_INDEX || top_bit(node->in[0]->free) < region->level) return false;
    Node *at[MAX_AXES];
    ir_positions(node, at);
    bool moves = false;
    EACH_AXIS (k, batch & node->in[0]->axes) moves |= at[k] != node->in[0]->iotas[k];
    return moves;
}

static bool needs_host(const Node *node, const Region *region) {
    NodeKind kind = node->is.kind;
    bool in_memory = kind == NODE_VAR || kind == NODE_SCAN || kind == NODE_SCATTER;
    return kind == NODE_SORT || kind == NODE_FOREIGN || ir_is_chunked(region->owner) ||
           crosses_batch(node, region) || (in_memory && has_changing_extent(node, region));
}

static bool is_updated_in_place(const Node *next) {
    while (next->is.kind == NODE_STORE) next = next->in[0];
    return next->is.kind == NODE_VAR || (next->is.kind == NODE_MEMBER && next->in[0]->is.kind != NODE_FOLD);
}

/* The elements that the node makes one element of the batch walk. */
static Size walk_of(Sizes *sizes, const Node *node, Axes batch) {
    Size own = size_of_axes(sizes, node, ~batch);
    if (node->is.kind == NODE_FOLD) return size_times(sizes, own, size_of_extent(sizes, ir_length(node)));
    if (node->is.kind == NODE_SCAN || node->is.kind == NODE_LOOP) return own;
    if (node->is.kind != NODE_SCATTER) return size_of_number(sizes, 1);
    Scatter scatter = ir_as_scatter(node);
    int skipped = rank_of(batch & node->axes);
    if (!is_updated_in_place(scatter.dests[0])) return own;
    return size_of_iotas(sizes, scatter.domain + skipped, scatter.domain_rank - skipped);
}

static void weigh(Compilation *c, Placing *p, const Region *region, Size walk) {
    bool *wide = &p->is_wide[region->owner->id];
    *wide = *wide || size_reaches(&c->sizes, walk, c->tuning.serial_work + 1);
}

static void survey(Compilation *c, Placing *p, const Node *node) {
    bool reads_array = node->axes, stuck = false;
    for (int i = 0; i < node->count; i++) reads_array |= node->in[i]->axes != 0;
    for (const Region *region = p->regions.of[node->id]; region->parent; region = region->parent) {
        if (region->owner->is.kind != NODE_LOOP) continue;
        stuck |= needs_host(node, region);
        p->needs_host[region->owner->id] |= stuck;
        p->reads_device[region->owner->id] |= reads_array;
        weigh(c, p, region, walk_of(&c->sizes, node, region->owner->axes));
    }
    if (node->is.kind != NODE_LOOP) return;
    Loop loop = ir_as_loop(node);
    for (int i = 0; i < loop.width; i++) {
        if (is_updated_in_place(loop.nexts[i])) continue;
        for (const Region *region = p->regions.inside[node->id]; region->parent; region = region->parent)
            weigh(c, p, region, size_of_axes(&c->sizes, loop.vars[i], ~region->owner->axes));
    }
}

static bool runs_in_thread(Compilation *c, const Placing *p, const Node *node) {
    if (node->ragged) return true;
    const Region *outer = p->regions.of[node->id];
    if (outer->parent && (outer->owner->is.kind != NODE_LOOP || runs_in_thread(c, p, outer->owner)))
        return true;
    if (p->needs_host[node->id] || !p->reads_device[node->id]) return false;
    if (!p->is_wide[node->id]) return true;
    return node->axes &&
           size_reaches(&c->sizes, size_of(&c->sizes, node), device_threads(c) / (for_gpu(c) ? 64. : 1.));
}

static Node *any(Graph *g, Node *flags) {
    while (flags->axes) {
        Combiner either = combiner_of(g, OP_OR, ARR_BOOL, ir_bool(g, false), flags->free);
        flags = ir_member(g, ir_fold(g, either, &flags, flags->iotas[top_bit(flags->axes)]), 0);
    }
    return flags;
}

/* The host tests one more variable, the last, which says whether any element of the batch goes on. */
static Loop with_host_condition(Graph *g, Loop loop) {
    WiderLoop wider = ir_widen_loop(g, loop);
    Node *has_elements = ir_binary(g, OP_LT, ir_int(g, 0), ir_size(g, loop.vars[0]));
    wider.vars[loop.width] = ir_var(g, loop.vars[0]->is.binder, loop.width, ARR_BOOL, NULL, 0);
    wider.inits[loop.width] = ir_binary(g, OP_AND, any(g, loop.inits[0]), has_elements);
    wider.nexts[loop.width] = any(g, loop.nexts[0]);
    return (Loop){wider.width, wider.vars, wider.inits, wider.nexts};
}

static Node *place(Rewrite *r, Node *old) {
    if (old->is.kind != NODE_LOOP) return NULL;
    const Placing *p = r->env;
    Loop loop = ir_as_loop(copied(r, old));
    loop.in_thread = runs_in_thread(r->c, p, old);
    if (loop.in_thread && p->needs_host[old->id])
        error_throw(r->c->arena->error, old->loc,
                    "this loop needs whole arrays, which an extent that varies cannot give; use foldSeg");
    return ir_loop(r->g, loop.in_thread || !old->axes ? loop : with_host_condition(r->g, loop));
}

void place_loops(Compilation *c) {
    Placing p = {find_regions(c), NODE_TABLE_OF(c, bool), NODE_TABLE_OF(c, bool), NODE_TABLE_OF(c, bool)};
    EACH (node, c->nodes) survey(c, &p, *node);
    rewrite(c, place, &p);
}
