/* What can and what must be in memory, which nodes share a buffer, and when each buffer dies. */
#include "compiler/analysis/layout.h"
#include "compiler/schedule/internal.h"

enum { MAX_HAZARDS = 8 };

static bool has_scratch(const Region *region) {
    for (; region->thread; region = region->parent)
        if (!region->has_arrays || region->owner->is.kind != NODE_LOOP || region->owner->ragged) return false;
    return true;
}

bool can_store(const Schedule *s, const Node *node) {
    if (node->ragged || !has_scratch(s->regions.of[node->id])) return false;
    bool sized = true;
    EACH_AXIS (k, node->axes) sized &= fate_of(s, ir_extent(node->iotas[k]))->on_host;
    return sized;
}

bool is_inline_tuple(const Schedule *s, const Node *tuple) {
    if (tuple->is.kind != NODE_LOOP) return tuple->is.kind == NODE_FOLD;
    return tuple->is.flags & IN_THREAD && !s->regions.inside[tuple->id]->has_arrays;
}

bool is_in_memory(const Schedule *s, const Node *node) {
    if (node->is.kind == NODE_MEMBER)
        return !is_inline_tuple(s, node->in[0]) && node->in[0]->is.kind != NODE_SCAN;
    if (node->is.kind != NODE_VAR) return false;
    const Region *region = s->regions.of[node->id];
    return region->owner->is.kind == NODE_LOOP && (!region->thread || node->axes & ~region->owner->axes);
}

/* The node whose buffer holds this one's elements. */
static const Node *unaliased(const Schedule *s, const Node *node) {
    while (fate_of(s, node)->alias) node = fate_of(s, node)->alias;
    return node;
}

Buffer *buffer_of(const Schedule *s, const Node *node) { return fate_of(s, unaliased(s, node))->buffer; }

/* ---- Needs */

typedef enum Overlap { DISJOINT, PREFIX, WHOLE } Overlap;

/* How a view lies in its source's memory. */
static Overlap overlap_of(const Node *view) {
    const Node *source = view->in[0];
    if (view->is.partial || view->count != 1 + rank_of(source->axes)) return DISJOINT;
    Overlap overlap = WHOLE;
    Axes left = view->axes;
    int next = 1;
    EACH_AXIS (k, source->axes) {
        const Node *at = view->in[next++];
        bool in_order = left && at == view->iotas[__builtin_ctz(left)];
        if (in_order) left &= left - 1;
        if (in_order && ir_extent(at) == ir_extent(source->iotas[k])) continue;
        if (next > 2 || !(in_order || ir_is_int(at, 0))) return DISJOINT;
        overlap = PREFIX;
    }
    return overlap;
}

bool lies_in_source(const Node *view) { return overlap_of(view) != DISJOINT; }

static Node *find_alias(const Schedule *s, const Node *node) {
    if (node->is.kind != NODE_STORE && node->is.kind != NODE_INDEX) return NULL;
    Node *source = node->in[0];
    NodeKind kind = source->is.kind;
    bool computed = kind == NODE_OP || kind == NODE_CHECK || kind == NODE_INDEX || kind == NODE_MEMBER;
    if (!(computed || kind == NODE_STORE || is_in_memory(s, source)) || !can_store(s, source)) return NULL;
    if (node->is.kind == NODE_STORE)
        return source->axes == node->axes && !fate_of(s, source)->on_host ? source : NULL;
    Overlap overlap = overlap_of(node);
    if (overlap == WHOLE || (overlap == PREFIX && is_in_memory(s, source))) return source;
    bool in_thread = s->regions.of[node->id]->thread || s->regions.of[source->id]->thread;
    return !in_thread && !s->c->options.unfused && is_reshape(s->c, node) ? source : NULL;
}

static void need_on_device(Schedule *s, Nodes roots) {
    EACH (root, roots) fate_of(s, *root)->needed |= !fate_of(s, *root)->on_host;
}

static void need_state(Schedule *s, Loop loop) {
    for (int i = 0; i < loop.width; i++) {
        if (fate_of(s, loop.vars[i])->on_host || !is_in_memory(s, loop.vars[i])) continue;
        fate_of(s, loop.inits[i])->needed = loop.inits[i]->is.kind != NODE_PARAM;
        fate_of(s, loop.nexts[i])->needed = true;
    }
}

/* Even a number that the host has. */
static void need_inputs(Schedule *s, const Node *node) {
    Foreign call = ir_as_foreign(node);
    int length = fate_of(s, node)->transformed_length = length_to_transform(s, call);
    EACH (input, call.inputs) {
        fate_of(s, *input)->transformed_length = length;
        fate_of(s, *input)->needed |= !length && (*input)->is.kind == NODE_STORE;
    }
}

void find_needs(Schedule *s) {
    need_on_device(s, s->c->function.results);
    need_on_device(s, s->c->function.effects);
    for (int n = s->c->nodes.count - 1; n >= 0; n--) {
        const Node *node = s->c->nodes.items[n];
        Fate *fate = fate_of(s, node);
        bool is_store = node->is.kind == NODE_STORE;
        if (node->is.kind == NODE_LOOP) need_state(s, ir_as_loop(node));
        if (node->is.kind == NODE_FOREIGN) need_inputs(s, node);
        fate->blank = ir_is_zero_bits(is_store ? node->in[0] : node);
        fate->needed |=
            fate->fetched || (is_store && !fate->on_host && !fate->transformed_length && can_store(s, node));
        fate->alias = fate->needed && !fate->blank ? find_alias(s, node) : NULL;
        if (fate->alias) fate_of(s, fate->alias)->needed = true;
    }
}

/* ---- Hazards. A value that the program computes before it assigns to an array would, if inlined, be
 * computed after that; and then the assignment could not be in place. */

static void add_hazard(Schedule *s, const Node *node, Node *scatter) {
    Nodes *hazards = &fate_of(s, node)->hazards;
    bool known = scatter->id < node->id || hazards->count == MAX_HAZARDS;
    EACH (hazard, *hazards) known |= *hazard == scatter;
    if (!known) PUSH(s->c->arena, *hazards, scatter);
}

static void inherit_hazards(Schedule *s, const Node *node, const Nodes *overwriters) {
    if (fate_of(s, node)->alias || node->is.kind == NODE_IOTA || is_in_memory(s, node)) return;
    for (int i = 0; i < node->count; i++) {
        const Node *operand = unaliased(s, node->in[i]);
        EACH (scatter, overwriters[operand->id])
            if (*scatter != node) add_hazard(s, node, *scatter);
        if (fate_of(s, operand)->needed) continue;
        EACH (scatter, fate_of(s, operand)->hazards)
            if (*scatter != node) add_hazard(s, node, *scatter);
    }
}

void find_hazards(Schedule *s) {
    Nodes *overwriters = NODE_TABLE_OF(s->c, Nodes);
    EACH (node, s->c->nodes) {
        for (int i = 0; (*node)->is.kind == NODE_SCATTER && i < (*node)->is.width; i++) {
            const Node *dest = unaliased(s, (*node)->in[i]);
            bool is_local = s->regions.of[dest->id] == s->regions.of[(*node)->id];
            if (is_local && !fate_of(s, dest)->blank) PUSH(s->c->arena, overwriters[dest->id], *node);
        }
    }
    EACH (node, s->c->nodes) inherit_hazards(s, *node, overwriters);
}

/* ---- Lifetimes */

static void note_use(const Schedule *s, Task *task, const Node *node) {
    Buffer *buffer = buffer_of(s, node);
    if (!buffer) return;
    Task *user = task_within(task, buffer->region);
    buffer->last_uses = buffer->last == user ? buffer->last_uses + 1 : 1;
    buffer->last = user;
}

static void walk_region(const Schedule *s, Region *region) {
    EACH (each, region->tasks) {
        Task *task = *each;
        EACH (take, task->takes)
            if (!fate_of(s, take->source)->blank) note_use(s, task, take->source);
        EACH (node, task->reads) note_use(s, task, *node);
        if (body_of(s, task)) walk_region(s, body_of(s, task));
    }
    EACH (node, region->end->reads) note_use(s, region->end, *node);
}

void find_lifetimes(Schedule *s) {
    walk_region(s, s->regions.root);
    EACH (each, s->buffers) {
        Buffer *buffer = *each;
        Task *last = buffer->last ? buffer->last : buffer->maker ? buffer->maker : buffer->region->end;
        PUSH(s->c->arena, last->dying, buffer);
    }
}

bool can_take(const Schedule *s, const Task *task, const Node *node) {
    const Buffer *buffer = buffer_of(s, node);
    return buffer && buffer->last == task && buffer->last_uses == 1;
}

bool can_overwrite(const Buffer *buffer, const Task *task) {
    if (buffer->last != task) return !buffer->last || runs_before(buffer->last, task);
    bool strays = false;
    EACH (reader, buffer->strays) strays |= *reader == task;
    return !strays;
}
