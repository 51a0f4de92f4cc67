/* Computes nodes, a whole grid at a time, and remembers each for as long as its variables stand. */
#include "tests/reference/machine.h"

#include <string.h>

/* Stands for what the graph leaves unspecified, so that any reliance on it shows. */
static const Scalar junk = {{0x5555555555555555, 0x5555555555555555}};

Grid *hold(Machine *m, Grid *grid) {
    PUSH(&m->arena, m->held, grid);
    return grid;
}

void release_held(Machine *m, int keep) {
    while (m->held.count > keep) grid_release(m->held.items[--m->held.count]);
}

/* ---- Frames */

#define EACH_FRAME(frame, m, node)                                                                           \
    for (uint64_t levels = (node)->free; levels && ((frame) = frame_on(m, __builtin_ctzll(levels)));         \
         levels &= levels - 1)

static const Frame *frame_on(Machine *m, int level) {
    require(&m->heap, m->frames[level], "a variable is used outside its binder");
    return m->frames[level];
}

/* The newest of a node's frames settles which the others are. */
static uint64_t stamp_of(Machine *m, const Node *node) {
    uint64_t stamp = 0;
    const Frame *frame;
    EACH_FRAME (frame, m, node) stamp = frame->stamp > stamp ? frame->stamp : stamp;
    return stamp;
}

static void find_pins(Machine *m, const Node *node, Pins *pins) {
    const Frame *frame;
    pins->axes = 0;
    EACH_FRAME (frame, m, node) {
        EACH_AXIS (k, frame->pins.axes) pins->point.on[k] = frame->pins.point.on[k];
        pins->axes |= frame->pins.axes;
    }
}

void enter_frame(Machine *m, Frame *frame, const Node *owner, Grid **variables) {
    frame->binder = owner->is.binder;
    frame->stamp = ++m->clock;
    frame->variables = variables;
    find_pins(m, owner, &frame->pins);
    frame->hidden = m->frames[frame->binder.level];
    m->frames[frame->binder.level] = frame;
}

void leave_frame(Machine *m, const Frame *frame) { m->frames[frame->binder.level] = frame->hidden; }

/* ---- Grids for nodes */

Grid *new_space(Machine *m, const Node *node, Node *const *iotas, Axes axes) {
    Grid *grid = hold(m, grid_new(&m->heap, __builtin_popcount(axes)));
    Pins pins;
    find_pins(m, node, &pins);
    EACH_AXIS (k, axes) {
        if (pins.axes & AXIS(k))
            grid_add_fixed_axis(grid, k, pins.point.on[k]);
        else
            grid_add_axis(grid, k, interpret(m, ir_extent(iotas[k])));
    }
    return grid;
}

Grid *new_grid(Machine *m, const Node *node, Type type) {
    Grid *grid = new_space(m, node, node->iotas, node->axes);
    grid_allocate(grid, type);
    return grid;
}

Grid *fill_grid(Machine *m, Grid *grid, const Grid *from) {
    require(&m->heap, !(from->axes & ~grid->axes), "a value has an axis that its place lacks");
    Point point;
    if (grid_same_space(grid, from))
        memcpy(grid->data, from->data, (size_t)grid->size * grid->element_size);
    else
        EACH_POINT (i, point, grid) grid_set(grid, i, grid_at(from, &point));
    return grid;
}

/* ---- Nodes that are computed element by element, from the grids of their operands */

static Scalar property(Machine *m, const Node *node) {
    const Tensor *tensor = &m->arguments[node->is.number];
    if (node->is.flags == PROPERTY_VALUE) return scalar_load(tensor->type, tensor->data);
    require(&m->heap, node->is.flags == PROPERTY_EXTENT, "a program asks how an argument is laid out");
    return (Scalar){.i = tensor->shape[node->is.axis]};
}

static Scalar stored_element(const void *elements, Type type, int64_t offset) {
    return scalar_load(type, (const char *)elements + (size_t)offset * arr_type_size(type));
}

static Grid *const *recall(Machine *m, const Node *node);

static Scalar param_element(Machine *m, const Node *node, const Point *point) {
    const Tensor *tensor = &m->arguments[node->is.number];
    Axes fixed = ir_is_window(node) ? ir_window_axes(node) : 0;
    int own = rank_of(node->axes);
    require(&m->heap, tensor->type == node->is.type && tensor->rank == own + (fixed ? rank_of(fixed) - 1 : 0),
            "an argument does not fit");
    int64_t offset = 0, stride = 1,
            row = fixed ? grid_get(*recall(m, ir_window_first(node)), 0).i + point->on[0] : 0;
    for (int k = tensor->rank - 1; k >= 0; k--) {
        int64_t extent = tensor->shape[k], position = fixed >> k & 1 ? row : point->on[--own];
        if (fixed >> k & 1 && fixed & (AXIS(k) - 1) && extent) position = row % extent, row /= extent;
        require(&m->heap, position < extent, "a parameter is larger than its argument");
        offset += position * stride;
        stride *= extent;
    }
    return stored_element(tensor->data, tensor->type, offset);
}

static Scalar op_element(const Node *node, Grid *const *in, const Point *point) {
    Op op = node->is.op;
    Scalar x[3] = {0};
    for (int k = 0; k < node->count; k++) x[k] = grid_at(in[k], point);
    if ((op == OP_IDIV || op == OP_IMOD) && (x[0].i < 0 || x[1].i <= 0)) return junk;
    return scalar_apply(op, node->is.type, in[op == OP_SELECT]->type, x);
}

static Scalar checked_element(Machine *m, const Node *node, Grid *const *in, const Point *point) {
    if (grid_at(in[1], point).u) return grid_at(in[0], point);
    Site site = {node->loc, node->is.data, node->count - 2};
    int64_t details[MAX_DETAILS];
    for (int k = 0; k < site.detail_count; k++) details[k] = grid_at(in[2 + k], point).i;
    site_fail(&site, details, m->heap.error);
    error_throw(m->heap.error, NOWHERE, "a check failed"); /* the first error is the one that stays */
}

static Scalar indexed_element(const Node *node, Grid *const *in, const Point *point) {
    Point there;
    int next = 1;
    EACH_AXIS (k, node->in[0]->axes) there.on[k] = grid_at(in[next++], point).i;
    int64_t offset = grid_offset(in[0], &there, node->is.partial);
    return offset < 0 ? (Scalar){0} : grid_get(in[0], offset);
}

static Scalar element(Machine *m, const Node *node, Grid *const *in, const Point *point) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_OP) return op_element(node, in, point);
    if (kind == NODE_INDEX) return indexed_element(node, in, point);
    if (kind == NODE_CHECK) return checked_element(m, node, in, point);
    if (kind == NODE_STORE) return node->is.flags & UNSET ? junk : grid_at(in[0], point);
    if (kind == NODE_IOTA) return (Scalar){.i = point->on[node->is.number]};
    if (kind == NODE_PARAM) return param_element(m, node, point);
    if (kind == NODE_TABLE) return stored_element(node->is.data, node->is.type, point->on[0]);
    return kind == NODE_PROPERTY ? property(m, node) : node->is.value;
}

static Grid *tabulate(Machine *m, const Node *node, int operands) {
    Grid *in[operands + 1];
    interpret_all(m, node->in, operands, in);
    Grid *grid = new_grid(m, node, node->is.type);
    Point point;
    EACH_POINT (i, point, grid) grid_set(grid, i, element(m, node, in, &point));
    return grid;
}

/* ---- Any node */

static Grid *variable(Machine *m, const Node *node) {
    const Frame *frame = frame_on(m, node->is.binder.level);
    require(&m->heap, frame->binder.id == node->is.binder.id, "a variable is used outside its binder");
    return frame->variables[node->is.number];
}

static void compute(Machine *m, const Node *node, Grid **out) {
    switch (node->is.kind) {
    case NODE_CONST:
    case NODE_PROPERTY:
    case NODE_PARAM:
    case NODE_TABLE:
    case NODE_IOTA: *out = tabulate(m, node, 0); break;
    case NODE_STORE: *out = tabulate(m, node, 1); break;
    case NODE_OP:
    case NODE_CHECK:
    case NODE_INDEX: *out = tabulate(m, node, node->count); break;
    case NODE_VAR: *out = variable(m, node); break;
    case NODE_MEMBER: *out = recall(m, node->in[0])[node->is.number]; break;
    case NODE_FOLD:
    case NODE_SCAN: run_reduction(m, node, out); break;
    case NODE_SCATTER: run_scatter(m, node, out); break;
    case NODE_SORT: run_sort(m, node, out); break;
    case NODE_FOREIGN: run_foreign(m, node, out); break;
    case NODE_LOOP: run_loop(m, node, out); break;
    }
}

static int width_of(const Node *node) { return node->is.width ? node->is.width : 1; }

static void forget(Machine *m, const Node *node) {
    Memo *memo = &m->memos[node->id];
    for (int k = 0; memo->known && k < width_of(node); k++) grid_release(memo->grids[k]);
    memo->known = false;
}

static Grid *const *recall(Machine *m, const Node *node) {
    Memo *memo = &m->memos[node->id];
    uint64_t stamp = stamp_of(m, node);
    if (memo->known && memo->stamp == stamp) return memo->grids;
    int held = m->held.count, width = width_of(node);
    Grid *grids[width];
    compute(m, node, grids);
    for (int k = 0; k < width; k++) grid_retain(grids[k]);
    forget(m, node);
    if (!memo->grids) memo->grids = NEW(&m->arena, Grid *, width);
    for (int k = 0; k < width; k++) memo->grids[k] = grids[k];
    memo->known = true;
    memo->stamp = stamp;
    release_held(m, held);
    return memo->grids;
}

Grid *interpret(Machine *m, const Node *node) { return hold(m, grid_retain(*recall(m, node))); }

void interpret_all(Machine *m, Node *const *nodes, int count, Grid **grids) {
    for (int k = 0; k < count; k++) grids[k] = interpret(m, nodes[k]);
}

/* ---- Functions */

/* Frees the operands that only `node` still needed. This saves memory and nothing else: what is forgotten too
 * soon is computed again. */
static void retire(Machine *m, const Node *node) {
    for (int k = 0; node->is.kind != NODE_IOTA && k < node->count; k++) {
        const Node *operand = node->in[k];
        if (--m->memos[operand->id].users > 0) continue;
        forget(m, operand);
        if (operand->free) retire(m, operand);
    }
}

/* Failures come in the order of the program's text, which is that of the ids. */
static void run_closed_nodes(Machine *m, const Function *function) {
    Nodes nodes = ir_reachable(&m->arena, function);
    EACH (node, nodes)
        for (int k = 0; k < (*node)->count; k++) m->memos[(*node)->in[k]->id].users++;
    EACH (result, function->results) m->memos[(*result)->id].users++;
    EACH (check, function->preconditions) recall(m, *check);
    EACH (node, nodes) {
        if ((*node)->free || (*node)->is.kind == NODE_IOTA) continue;
        recall(m, *node);
        retire(m, *node);
    }
}

static Tensor to_tensor(Machine *m, Arena *arena, const Grid *grid) {
    require(&m->heap, grid->rank <= ARR_MAX_RANK && grid->axes == AXIS(grid->rank) - 1,
            "a result skips an axis");
    Tensor tensor = {grid->type, grid->rank};
    for (int k = 0; k < grid->rank; k++) {
        require(&m->heap, !grid->dimensions[k].starts, "a result is ragged");
        tensor.shape[k] = grid->dimensions[k].extent;
    }
    tensor.data = arena_copy(arena, grid->data, (size_t)grid->size, grid->element_size);
    return tensor;
}

typedef struct Job {
    Machine machine;
    const Function *function;
    Arena *arena;
    Tensors results;
} Job;

static void run_job(void *env) {
    Job *job = env;
    Machine *m = &job->machine;
    m->memos = NEW(&m->arena, Memo, job->function->graph->nodes.count);
    run_closed_nodes(m, job->function);
    EACH (effect, job->function->effects) interpret(m, *effect);
    EACH (result, job->function->results)
        PUSH(job->arena, job->results, to_tensor(m, job->arena, interpret(m, *result)));
}

Tensors reference_run(Arena *arena, const Function *function, const Tensor *arguments) {
    Error *error = arena->error;
    Job job = {
        {.arena = {.error = error}, .heap = {.error = error}, .arguments = arguments}, function, arena};
    bool ok = error_catch(error, run_job, &job);
    heap_free(&job.machine.heap);
    arena_free(&job.machine.arena);
    if (!ok) error_throw(error, NOWHERE, "the run failed");
    return job.results;
}
