/* A fold along rows whose elements have a few channels, such as colours, becomes a fold for each channel.
 * Those merge, with one another and with the rows' other folds, and then a team reads each row once and in
 * order. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pins.h"

typedef struct Channels {
    bool *chosen; /* by id */
    Pins pins;
} Channels;

static bool folds_channels(Compilation *c, const Cost *costs, const Node *node) {
    if (!is_plain_fold(node) || rank_of(node->axes) < 2 || node->ragged || is_short(ir_length(node)))
        return false;
    const Node *channel = node->iotas[top_bit(node->axes)];
    Cost cost = cost_of_all(costs, node->in, node->is.width);
    return are_channels(ir_extent(channel)) && cost.along == channel->axes &&
           cost.nearly == ir_as_reduction(node).iota->axes &&
           size_reaches(&c->sizes, size_of(&c->sizes, node), (double)device_processors(c) * MOST_CHANNELS);
}

static Node *split(Rewrite *r, Node *old) {
    Channels *channels = r->env;
    if (old->is.kind != NODE_MEMBER || !channels->chosen[old->in[0]->id]) return NULL;
    channels->pins.g = r->g;
    Node *whole = copied(r, old), *iota = rewritten(r, old->iotas[top_bit(old->axes)]), *parts[MOST_CHANNELS];
    for (int k = 0; k < ir_extent(iota)->high; k++) {
        Node *at[MAX_AXES] = {0};
        at[iota->is.number] = ir_int(r->g, k);
        parts[k] = pinned(&channels->pins, whole, at);
    }
    return stacked(r->g, iota, parts);
}

void split_channels(Compilation *c) {
    Regions regions = find_regions(c);
    const Cost *costs = find_costs(c);
    Channels channels = {NODE_TABLE_OF(c, bool)};
    bool any = false;
    EACH (node, c->nodes) {
        const Node *loop = regions.of[(*node)->id]->owner;
        bool is_on_host = !loop || (loop->is.kind == NODE_LOOP && !loop->axes);
        any |= channels.chosen[(*node)->id] = is_on_host && folds_channels(c, costs, *node);
    }
    if (!any) return;
    PUSH(c->arena, c->notes, "each channel of a row has a fold of its own");
    rewrite(c, split, &channels);
}
