/* The steps for single numbers and for memory. */
#include "compiler/plan/planner.h"

static void add_to(Planner *p, Steps *steps, Step step) { PUSH(&p->plan->arena, *steps, step); }

void add_step(Planner *p, Step step) { add_to(p, p->steps, step); }

void share_slot(Planner *p, int to, int from) { add_step(p, (Step){STEP_SHARE, to, .in = {from}}); }

int new_register(Planner *p) { return p->plan->register_count++; }

int new_slot(Planner *p) { return p->plan->slot_count++; }

bool is_on_host(const Planner *p, const Node *node) {
    if (node->free & p->on_device) return false;
    if (node->id < p->s->node_count) return fate_of(p->s, node)->on_host;
    return !(node->free & LEVEL(KERNEL_LEVEL));
}

static int *number_for(Planner *p, Map *map, const Node *node) {
    void **slot = map_slot(p->c->arena, map, (const void *)&node, sizeof(Node *));
    if (!*slot) *slot = COPY(p->c->arena, int, &(int){-1}, 1);
    return *slot;
}

void bind_register(Planner *p, const Node *node, int index) { *number_for(p, &p->registers, node) = index; }

/* A loop fails only by being cancelled. */
int site_of(Planner *p, const Node *node) {
    int *site = number_for(p, &p->sites, node);
    if (*site < 0) {
        Arena *arena = &p->plan->arena;
        *site = p->plan->sites.count;
        bool is_check = node->is.kind == NODE_CHECK;
        const char *message = arena_printf(arena, "%s", is_check ? (const char *)node->is.data : CANCELLED);
        PUSH(arena, p->plan->sites, (Site){node->loc, message, is_check ? node->count - 2 : 0});
    }
    return *site;
}

/* Nodes of the graph of sizes belong to the plan's entry. */
static bool is_size_class(const Planner *p, const Node *node) {
    Nodes nodes = p->c->sizes.graph.nodes;
    return node->id < nodes.count && nodes.items[node->id] == node;
}

static Steps *steps_for(Planner *p, const Node *node) {
    if (is_size_class(p, node)) return &p->plan->entry;
    return node->free ? p->bodies[top_bit(node->free)] : &p->plan->steps;
}

static bool is_fetched(const Planner *p, const Node *node) {
    return !is_size_class(p, node) && node->id < p->s->node_count && fate_of(p->s, node)->fetched;
}

static Step step_for(Planner *p, const Node *node) {
    const Attributes *is = &node->is;
    if (is_fetched(p, node)) return (Step){STEP_FETCH, .in = {buffer_of(p->s, node)->slot}};
    if (is->kind == NODE_CONST) return (Step){STEP_CONST, .value = is->value};
    if (is->kind == NODE_PROPERTY)
        return (Step){STEP_ARGUMENT, .in = {is->number, is->axis}, .property = (Property)is->flags};
    if (is->kind != NODE_OP)
        error_throw(p->c->arena->error, node->loc, "internal error: the host lacks a value");
    Step step = {STEP_OP, .operand = node->in[is->op == OP_SELECT]->is.type, .op = is->op};
    for (int i = 0; i < node->count; i++) step.in[i] = register_of(p, node->in[i]);
    return step;
}

static void add_check(Planner *p, const Node *check) {
    Step step = {STEP_CHECK, .in = {register_of(p, check->in[1])}, .site = site_of(p, check)};
    for (int i = 2; i < check->count; i++) PUSH(&p->plan->arena, step.list, register_of(p, check->in[i]));
    add_to(p, steps_for(p, check), step);
}

int register_of(Planner *p, const Node *node) {
    int *index = number_for(p, &p->registers, node);
    if (*index >= 0) return *index;
    if (node->is.kind == NODE_CHECK || node->is.kind == NODE_STORE) {
        *index = register_of(p, node->in[0]);
        if (node->is.kind == NODE_CHECK) add_check(p, node);
        return *index;
    }
    Step step = step_for(p, node);
    step.to = *index = new_register(p);
    step.type = node->is.type;
    add_to(p, steps_for(p, node), step);
    return *index;
}

void allocate(Planner *p, int slot, const Node *like) {
    Step step = {STEP_ALLOC, slot, .type = like->is.type};
    EACH_AXIS (k, like->axes) PUSH(&p->plan->arena, step.list, register_of(p, ir_extent(like->iotas[k])));
    add_step(p, step);
}

void add_scratch(Planner *p, int slot, Type type, Node *count, bool zeroed) {
    Step step = {STEP_ALLOC, slot, .type = type};
    PUSH(&p->plan->arena, step.list, register_of(p, count));
    add_step(p, step);
    if (zeroed) add_step(p, (Step){STEP_ZERO, slot});
    PUSH(p->c->arena, p->scratch, slot);
}

int new_scratch(Planner *p, Type type, Node *count, bool zeroed) {
    int slot = new_slot(p);
    add_scratch(p, slot, type, count, zeroed);
    return slot;
}
