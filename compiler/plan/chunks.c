/* The steps that only a chunked loop has. */
#include "compiler/plan/planner.h"

static Node *real(Graph *g, double value) { return ir_const(g, ARR_F64, (Scalar){.f64 = value}); }

/* An extent for a chunk of one element, as an f64. */
static Node *unit_extent(Graph *g, Node *extent, int level) {
    if (top_bit(extent->free) < level) return ir_convert(g, ARR_F64, extent);
    if (!ir_is_op(extent, OP_MUL)) return real(g, 1);
    return ir_binary(g, OP_MUL, unit_extent(g, extent->in[0], level), unit_extent(g, extent->in[1], level));
}

/* What one more element adds to an array. */
static Node *bytes_of(Graph *g, const Node *array, int level) {
    Node *bytes = real(g, (double)arr_type_size(array->is.type));
    bool grows = false;
    EACH_AXIS (k, array->axes) {
        bytes = ir_binary(g, OP_MUL, bytes, unit_extent(g, ir_extent(array->iotas[k]), level));
        grows |= top_bit(array->iotas[k]->free) >= level;
    }
    return grows ? bytes : real(g, 0);
}

static bool lies_in(const Region *region, const Region *outer) {
    while (region && region != outer) region = region->parent;
    return region;
}

/* In the order of their arguments. */
static Nodes windows_in(const Planner *p, const Region *body) {
    Nodes windows = {0};
    for (int k = 0; k < p->c->function.param_count; k++)
        EACH (node, p->c->nodes)
            if (ir_is_window(*node) && (*node)->is.number == k && p->s->regions.of[(*node)->id] == body)
                PUSH(p->c->arena, windows, *node);
    return windows;
}

/* An element moves a window on by as many rows as its first row is a multiple of the start. */
static Node *bytes_of_window(Graph *g, const Node *window, int level) {
    Node *bytes = ir_binary(g, OP_MUL, real(g, (double)arr_type_size(window->is.type)),
                            unit_extent(g, ir_window_first(window), level));
    EACH_AXIS (k, window->axes & ~AXIS(0))
        bytes = ir_binary(g, OP_MUL, bytes, unit_extent(g, ir_extent(window->iotas[k]), level));
    return bytes;
}

/* Counts all the loop's buffers as if they were alive at once, and two of each window. */
static Node *bytes_per_element(Planner *p, const Region *body, Nodes windows) {
    Graph *g = p->c->function.graph;
    Node *bytes = real(g, 0);
    EACH (window, windows) bytes = ir_binary(g, OP_ADD, bytes, bytes_of_window(g, *window, body->level));
    bytes = ir_binary(g, OP_ADD, bytes, bytes);
    EACH (buffer, p->s->buffers)
        if (lies_in((*buffer)->region, body))
            bytes = ir_binary(g, OP_ADD, bytes, bytes_of(g, (*buffer)->node, body->level));
    return bytes;
}

static int variable(Planner *p, const Task *task, ChunkSlot slot) {
    return register_of(p, ir_as_loop(task->node).vars[slot]);
}

/* The variable that holds the latest chunk of result `k`, if this loop lets that out. */
static const Node *outlet_of(const Planner *p, const Task *task, int k) {
    const Node *member = is_let_out(p->c, k) ? p->c->function.results.items[k]->in[0] : NULL;
    return member && member->in[0] == task->node ? task->node->in[member->is.number] : NULL;
}

#define EACH_OUTLET(k, chunk, p, task)                                                                       \
    for (int k = 0; k < (p)->c->function.results.count; k++)                                                 \
        for (const Node *chunk = outlet_of(p, task, k); chunk; chunk = NULL)

/* Gives a register that keeps the first element's place. */
static int take_stint(Planner *p, const Task *task) {
    Loop loop = ir_as_loop(task->node);
    int start = variable(p, task, CHUNK_START), first = new_register(p);
    if (loop.across_ranks)
        add_step(p, (Step){STEP_STINT, register_of(p, loop.vars[0]),
                           .in = {start, variable(p, task, CHUNK_LENGTH)}});
    add_step(p, (Step){STEP_SET, first, .in = {start}});
    return first;
}

int begin_pass(Planner *p, const Task *task) {
    const Region *body = body_of(p->s, task);
    Nodes windows = windows_in(p, body);
    int size = variable(p, task, CHUNK_SIZE);
    add_step(p, (Step){STEP_FIT, size, .in = {register_of(p, bytes_per_element(p, body, windows))}});
    EACH (window, windows) {
        int bytes = register_of(p, bytes_of_window(p->c->function.graph, *window, body->level));
        add_step(p,
                 (Step){STEP_INLET, size, .in = {(*window)->is.number, bytes, (int)ir_window_axes(*window)}});
    }
    EACH_OUTLET (k, chunk, p, task) {
        Step step = {STEP_OUTLET, size, .in = {p->c->function.param_count + k}, .type = chunk->is.type};
        EACH_AXIS (axis, chunk->axes)
            PUSH(&p->plan->arena, step.list,
                 axis ? register_of(p, ir_extent(chunk->iotas[axis])) : variable(p, task, CHUNK_LENGTH));
        add_step(p, step);
    }
    return take_stint(p, task);
}

/* A read may shorten the length, so one that can does not wait for the count that is worked out from that. */
static int rows_to_read(Planner *p, const Task *task, const Node *window) {
    if (p->c->intakes[window->is.number].way != READ_TO_THE_END)
        return register_of(p, ir_extent(window->in[0]));
    int left = new_register(p), rows = new_register(p);
    add_step(p, (Step){STEP_OP,
                       left,
                       {variable(p, task, CHUNK_LENGTH), variable(p, task, CHUNK_START)},
                       .type = ARR_I64,
                       ARR_I64,
                       .op = OP_SUB});
    add_step(
        p,
        (Step){STEP_OP, rows, {variable(p, task, CHUNK_SIZE), left}, .type = ARR_I64, ARR_I64, .op = OP_MIN});
    return rows;
}

void begin_chunk(Planner *p, const Task *task) {
    Nodes windows = windows_in(p, body_of(p->s, task));
    EACH (window, windows) {
        int first = register_of(p, ir_window_first(*window)), rows = rows_to_read(p, task, *window);
        add_step(
            p, (Step){STEP_READ, (*window)->is.number, .in = {first, rows, variable(p, task, CHUNK_LENGTH)}});
    }
}

void end_chunk(Planner *p, const Task *task, int first) {
    EACH_OUTLET (k, chunk, p, task) {
        int slot = buffer_of(p->s, chunk)->slot, rows = register_of(p, ir_extent(chunk->iotas[0]));
        add_step(p, (Step){STEP_WRITE, .in = {p->c->function.param_count + k, slot, rows}});
        add_step(p, (Step){STEP_DROP, slot});
    }
    add_step(p, (Step){STEP_PROGRESS,
                       .in = {variable(p, task, CHUNK_START), variable(p, task, CHUNK_LENGTH), first}});
}

void end_pass(Planner *p, const Task *task) {
    Nodes windows = windows_in(p, body_of(p->s, task));
    EACH (window, windows) {
        add_step(p, (Step){STEP_DROP, (*window)->is.number});
        add_step(p, (Step){STEP_CLOSE, .in = {(*window)->is.number}});
    }
    EACH_OUTLET (k, chunk, p, task) add_step(p, (Step){STEP_CLOSE, .in = {p->c->function.param_count + k}});
}
