/* Decides which single numbers the host works out: all that it can without the device, and all that it must
 * have, which are extents and the conditions of its loops. For those it fetches what it cannot compute. */
#include "compiler/analysis/turns.h"
#include "compiler/schedule/internal.h"

static bool is_arithmetic(const Node *node) {
    NodeKind kind = node->is.kind;
    return !node->axes && (kind == NODE_OP || kind == NODE_CHECK || kind == NODE_STORE);
}

/* The host's loop that a variable or a member belongs to, or NULL. */
static const Node *host_loop_of(const Schedule *s, const Node *node) {
    const Region *region = s->regions.of[node->id];
    if (!region || (node->is.kind != NODE_VAR && node->is.kind != NODE_MEMBER)) return NULL;
    if (node->is.kind == NODE_MEMBER) region = s->regions.inside[node->in[0]->id];
    return region && !region->thread ? region->owner : NULL;
}

static void want(Schedule *s, bool *wanted, const Node *node) {
    if (wanted[node->id]) return;
    wanted[node->id] = true;
    const Node *loop = host_loop_of(s, node);
    if (loop)
        for (int i = node->is.number; i < loop->count; i += loop->is.width) want(s, wanted, loop->in[i]);
    else if (is_arithmetic(node))
        for (int i = 0; i < node->count; i++) want(s, wanted, node->in[i]);
    else
        fate_of(s, node)->fetched = node->is.kind != NODE_CONST && node->is.kind != NODE_PROPERTY;
}

static void find_wanted(Schedule *s, bool *wanted) {
    EACH (check, s->c->function.preconditions) want(s, wanted, *check);
    EACH (each, s->c->nodes) {
        const Node *node = *each;
        if (s->regions.of[node->id]->thread) continue;
        if (node->is.kind == NODE_IOTA && !node->ragged) want(s, wanted, ir_extent(node));
        Nodes numbers = node->is.kind == NODE_FOREIGN ? ir_as_foreign(node).numbers : (Nodes){0};
        EACH (number, numbers) want(s, wanted, *number);
        if (node->is.kind == NODE_LOOP && !(node->is.flags & IN_THREAD))
            want(s, wanted, node->in[condition_slot(node)]);
    }
}

static void settle(Schedule *s, const Node *node, const bool *on_device) {
    Fate *fate = fate_of(s, node);
    const Node *loop = host_loop_of(s, node);
    fate->on_host = fate->fetched || node->is.kind == NODE_CONST || node->is.kind == NODE_PROPERTY;
    fate->waits = fate->fetched;
    if (loop) {
        fate->on_host = !node->axes && !on_device[loop->in[node->is.number]->id];
        fate->waits = node->is.kind == NODE_MEMBER;
    } else if (is_arithmetic(node)) {
        fate->on_host = true;
        for (int i = 0; i < node->count; i++) {
            fate->on_host &= fate_of(s, node->in[i])->on_host;
            fate->waits |= fate_of(s, node->in[i])->waits;
        }
    }
}

/* Moves to the device the variables that are given a device's value, and tells whether there were any. */
static bool demote_variables(Schedule *s, bool *on_device) {
    bool any = false;
    EACH (node, s->c->nodes) {
        if ((*node)->is.kind != NODE_LOOP) continue;
        Loop loop = ir_as_loop(*node);
        for (int i = 0; i < loop.width; i++) {
            if (!fate_of(s, loop.vars[i])->on_host) continue;
            if (fate_of(s, loop.inits[i])->on_host && fate_of(s, loop.nexts[i])->on_host) continue;
            any = on_device[loop.vars[i]->id] = true;
        }
    }
    return any;
}

void find_host_values(Schedule *s) {
    bool *wanted = NODE_TABLE_OF(s->c, bool), *on_device = NODE_TABLE_OF(s->c, bool);
    find_wanted(s, wanted);
    do { /* dead nodes too: index arithmetic may bring them back */
        EACH (node, s->c->function.graph->nodes) settle(s, *node, on_device);
    } while (demote_variables(s, on_device));
    EACH (node, s->c->nodes)
        s->device_checks |= (*node)->is.kind == NODE_CHECK && !fate_of(s, *node)->on_host;
    EACH (node, s->c->nodes)
        s->device_checks |=
            (*node)->is.kind == NODE_LOOP && !ir_is_chunked(*node) && !loop_is_brief(s->c, *node);
}
