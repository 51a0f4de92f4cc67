/* A fold along a scan's own axis can take each prefix as it is made, and then the scan is never stored. */
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

static bool is_elementwise(const Node *node) {
    return node->is.kind == NODE_OP || node->is.kind == NODE_CHECK || node->is.kind == NODE_MEMBER;
}

/* For each node, the one node in which all the element-wise chains from it end; or itself, if they end in
 * several. */
static const Node **find_sinks(Compilation *c) {
    const Node **sinks = NODE_TABLE_OF(c, const Node *);
    for (int n = c->nodes.count - 1; n >= 0; n--) {
        const Node *user = c->nodes.items[n],
                   *sink = is_elementwise(user) && sinks[user->id] ? sinks[user->id] : user;
        for (int i = 0; i < user->count; i++) {
            const Node *operand = user->in[i], **known = &sinks[operand->id];
            *known = !*known || *known == sink ? sink : operand;
        }
    }
    return sinks;
}

static bool can_ride(const Regions *regions, const Node *fold, const Node *scan) {
    if (fold->is.kind != NODE_FOLD || !(fold->is.flags & COMMUTES) || scan->ragged) return false;
    const Node *iota = ir_as_reduction(scan).iota;
    const Region *region = regions->of[scan->id];
    return ir_as_reduction(fold).iota == iota && top_bit(scan->axes) == iota->is.number &&
           (fold->axes | iota->axes) == scan->axes && region == regions->of[fold->id] && !region->thread;
}

void ride_scans(Compilation *c) {
    Regions regions = find_regions(c);
    const Node **sinks = find_sinks(c);
    bool *rides = NODE_TABLE_OF(c, bool);
    EACH (node, c->nodes) {
        const Node *sink = sinks[(*node)->id];
        if ((*node)->is.kind == NODE_SCAN && can_ride(&regions, sink, *node)) rides[sink->id] = true;
    }
    mark_nodes(c, rides, RIDES_SCAN);
}
