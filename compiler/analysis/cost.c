/* Works out costs from the leaves up. */
#include "compiler/analysis/cost.h"

enum { DIVIDE_WORK = 10, MATH_WORK = 24, LIGHT_WORK = 128 };

static int capped(int64_t work) { return work < HEAVY_WORK ? (int)work : HEAVY_WORK; }

static int work_of(Op op) {
    if (op >= OP_CBRT || op == OP_POW) return MATH_WORK;
    return (op >= OP_DIV && op <= OP_IMOD) || op == OP_SQRT || op == OP_RSQRT ? DIVIDE_WORK : 1;
}

int work_of_node(const Node *node) { return node->is.kind == NODE_OP ? work_of(node->is.op) : 0; }

static void include(Cost *sum, Cost part) {
    sum->work = capped(sum->work + part.work);
    sum->loops |= part.loops;
    sum->tangled |= part.tangled;
    sum->streams |= part.streams;
    if (part.bytes > sum->bytes) sum->bytes = part.bytes;
    if (rank_of(part.axes) > rank_of(sum->axes)) sum->axes = part.axes, sum->along = part.along;
}

Cost cost_of_all(const Cost *costs, Node *const *nodes, int count) {
    Cost sum = {0};
    for (int i = 0; i < count; i++) include(&sum, costs[nodes[i]->id]);
    return sum;
}

static Cost cost_of_load(const Node *node) {
    if (!node->axes) return (Cost){.work = 1};
    return (Cost){LOAD_WORK, .streams = (uint64_t)1 << node->id % 64, (int)arr_type_size(node->is.type),
                  node->axes, AXIS(top_bit(node->axes))};
}

static Cost cost_of_param(Compilation *c, const Node *node) {
    Cost cost = cost_of_load(node);
    if (node->count > 1 && !size_is_dense(&c->sizes, node->is.number) &&
        size_has_unit_stride(&c->sizes, node->is.number, 0))
        cost.along = AXIS(0);
    return cost;
}

/* An operand that is broadcast is hoisted or stored if it is dear, and is not much of a stream. */
static Cost as_operand(const Cost *costs, const Node *operand, const Node *user) {
    Cost cost = costs[operand->id];
    if (rank_of(operand->axes) >= rank_of(user->axes)) return cost;
    return (Cost){operand->axes && !operand->formula ? LOAD_WORK : 0, .axes = cost.axes, .along = cost.along};
}

static Cost cost_of_operands(const Cost *costs, const Node *node, int first, int work) {
    Cost cost = {.work = work};
    for (int i = first; i < node->count; i++) include(&cost, as_operand(costs, node->in[i], node));
    return cost;
}

/* The axes along which a position moves in small steps. */
static Axes steps_along(const Node *at) {
    if (at->formula) return at->axes;
    bool is_sum = ir_is_op(at, OP_ADD) || ir_is_op(at, OP_SUB);
    return is_sum ? (at->in[0]->formula ? at->in[0]->axes : 0) | (at->in[1]->formula ? at->in[1]->axes : 0)
                  : 0;
}

static Cost cost_of_index(const Cost *costs, const Node *node) {
    Node *at[MAX_AXES];
    ir_positions(node, at);
    Cost source = as_operand(costs, node->in[0], node), moved = source;
    moved.axes = moved.along = 0;
    EACH_AXIS (k, source.axes) moved.axes |= at[k]->axes;
    EACH_AXIS (k, source.along) moved.along |= steps_along(at[k]);
    Cost cost = cost_of_operands(costs, node, 1, 2 * rank_of(node->is.partial));
    include(&cost, moved);
    return cost;
}

static Cost cost_of_fold(Compilation *c, const Cost *costs, const Node *node) {
    Cost cost = cost_together(c, costs, node->in, 2 * node->is.width);
    const Node *extent = ir_length(node);
    cost.tangled = cost.work > LIGHT_WORK || pattern_of(costs, node) == PATTERN_ALONG;
    cost.work = is_short(extent) ? capped(cost.work * extent->high) : HEAVY_WORK;
    cost.loops = true;
    cost.axes &= node->axes;
    cost.along = cost.along & node->axes ? cost.along & node->axes : cost.axes ? AXIS(top_bit(cost.axes)) : 0;
    return cost;
}

static Cost cost_of_member(const Cost *costs, const Node *node) {
    const Node *tuple = node->in[0];
    if (tuple->is.kind == NODE_FOLD) return costs[tuple->id];
    if (tuple->is.flags & IN_THREAD && node->axes == tuple->axes) return (Cost){HEAVY_WORK, true, true};
    return cost_of_load(node);
}

static Cost cost_of(Compilation *c, const Cost *costs, const Node *node) {
    switch (node->is.kind) {
    case NODE_PARAM: return cost_of_param(c, node);
    case NODE_TABLE:
    case NODE_VAR:
    case NODE_STORE: return cost_of_load(node);
    case NODE_OP: return cost_of_operands(costs, node, 0, work_of(node->is.op));
    case NODE_CHECK: return cost_of_operands(costs, node, 0, 1);
    case NODE_INDEX: return cost_of_index(costs, node);
    case NODE_FOLD: return cost_of_fold(c, costs, node);
    case NODE_MEMBER: return cost_of_member(costs, node);
    case NODE_LOOP: return (Cost){HEAVY_WORK, true, true};
    case NODE_CONST:
    case NODE_PROPERTY:
    case NODE_IOTA:
    case NODE_SCAN:
    case NODE_SCATTER:
    case NODE_FOREIGN:
    case NODE_SORT: break;
    }
    return (Cost){0};
}

Cost *find_costs(Compilation *c) {
    Cost *costs = NODE_TABLE_OF(c, Cost);
    EACH (node, c->nodes) costs[(*node)->id] = cost_of(c, costs, *node);
    return costs;
}

static int64_t unshared_work(Compilation *c, const Cost *costs, Map *seen, const Node *node) {
    void **visited = map_slot(c->arena, seen, &node->id, sizeof node->id);
    if (*visited) return 0;
    *visited = seen;
    if (node->is.kind != NODE_OP || seen->count > HEAVY_WORK) return costs[node->id].work;
    int64_t work = work_of(node->is.op);
    for (int i = 0; i < node->count; i++)
        if (node->in[i]->axes == node->axes) work += unshared_work(c, costs, seen, node->in[i]);
    return work;
}

Cost cost_together(Compilation *c, const Cost *costs, Node *const *nodes, int count) {
    Cost cost = cost_of_all(costs, nodes, count);
    Map seen = {0};
    int64_t work = 0;
    for (int i = 0; i < count; i++) {
        const Node *node = nodes[i];
        while (node->is.kind == NODE_INDEX && !node->is.partial) node = node->in[0];
        work += unshared_work(c, costs, &seen, node);
    }
    if (work < cost.work) cost.work = (int)work;
    return cost;
}

Pattern pattern_of(const Cost *costs, const Node *reduction) {
    Axes axis = AXIS(ir_as_reduction(reduction).iota->is.number);
    Cost cost = cost_of_all(costs, reduction->in, reduction->is.width);
    Axes rows = reduction->axes & ~axis, neighbours = rows ? AXIS(top_bit(rows)) : 0;
    if (!(cost.axes & axis) || (neighbours & ~cost.axes && cost.along & axis)) return PATTERN_SHARED;
    return cost.along & axis || cost.axes == axis ? PATTERN_ALONG : PATTERN_ACROSS;
}
