/* Works out costs from the leaves up. */
#include "compiler/analysis/cost.h"

enum { DIVIDE_WORK = 10, MATH_WORK = 24, LIGHT_WORK = 128 };
enum {
    WINDOW_WORK = 28
}; /* for each element of a short fold that overlaps its neighbours, or lies beside them */
enum { TOTAL_DEPTH = 4 }; /* nodes between a fold and what is made of its result */

static int capped(int64_t work) { return work < HEAVY_WORK ? (int)work : HEAVY_WORK; }

static int work_of(Op op) {
    if (op >= OP_CBRT || op == OP_POW) return MATH_WORK;
    return (op >= OP_DIV && op <= OP_IMOD) || op == OP_SQRT || op == OP_RSQRT ? DIVIDE_WORK : 1;
}

/* A constant divides an integer by a multiply and a shift. */
int work_of_node(const Node *node) {
    if (node->is.kind != NODE_OP) return 0;
    bool by_constant = node->count == 2 && ir_is_const(node->in[1]) && type_in(node->is.type, INTEGERS);
    return by_constant && work_of(node->is.op) == DIVIDE_WORK ? 2 : work_of(node->is.op);
}

static void include(Cost *sum, Cost part) {
    sum->work = capped(sum->work + part.work);
    sum->loops |= part.loops;
    sum->tangled |= part.tangled;
    sum->streams |= part.streams;
    if (part.bytes > sum->bytes) sum->bytes = part.bytes;
    if (rank_of(part.axes) > rank_of(sum->axes))
        sum->axes = part.axes, sum->along = part.along, sum->by_one = part.by_one, sum->nearly = part.nearly;
}

static Cost cost_of_load(const Node *node) {
    if (!node->axes) return (Cost){.work = 1};
    int last = top_bit(node->axes), before = top_bit(node->axes & ~AXIS(last));
    return (Cost){LOAD_WORK,
                  .streams = (uint64_t)1 << node->id % 64,
                  (int)arr_type_size(node->is.type),
                  node->axes,
                  AXIS(last),
                  AXIS(last),
                  before >= 0 && are_channels(ir_extent(node->iotas[last])) ? AXIS(before) : 0};
}

static Cost cost_to_users(const Cost *costs, const Node *node) {
    return costs[node->id].is_stored ? cost_of_load(node) : costs[node->id];
}

Cost cost_of_all(const Cost *costs, Node *const *nodes, int count) {
    Cost sum = {0};
    for (int i = 0; i < count; i++) include(&sum, cost_to_users(costs, nodes[i]));
    return sum;
}

static Cost cost_of_param(Compilation *c, const Node *node) {
    Cost cost = cost_of_load(node);
    if (node->count > 1 && !size_is_dense(&c->sizes, node->is.number) &&
        size_has_unit_stride(&c->sizes, node->is.number, 0))
        cost.along = cost.by_one = AXIS(0), cost.nearly = 0;
    return cost;
}

/* An operand that is broadcast is hoisted or stored if it is dear, and is not much of a stream. */
static Cost as_operand(const Cost *costs, const Node *operand, const Node *user) {
    Cost cost = cost_to_users(costs, operand);
    if (rank_of(operand->axes) >= rank_of(user->axes)) return cost;
    return (Cost){operand->axes && !operand->formula ? LOAD_WORK : 0, .axes = cost.axes, .along = cost.along,
                  .by_one = cost.by_one, .nearly = cost.nearly};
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

static Axes single_steps(const Node *at) {
    if (!at->formula || ir_is_op(at, OP_MUL) || ir_is_op(at, OP_IDIV)) return 0;
    if (at->is.kind != NODE_OP || !at->axes) return at->axes;
    Axes axes = 0;
    for (int i = 0; i < at->count; i++) axes |= single_steps(at->in[i]);
    return axes;
}

/* A source whose elements are each read several times is stored if it is dear. */
static Cost cost_of_source(Compilation *c, const Cost *costs, const Node *index) {
    const Node *source = index->in[0];
    Cost cost = as_operand(costs, source, index);
    bool is_stored = cost.work > TRAFFIC_WORK &&
                     size_outgrows(&c->sizes, size_of(&c->sizes, index), size_of(&c->sizes, source), REPEATS);
    return is_stored ? cost_of_load(source) : cost;
}

static Cost cost_of_index(Compilation *c, const Cost *costs, const Node *node) {
    Node *at[MAX_AXES];
    ir_positions(node, at);
    Cost source = cost_of_source(c, costs, node), moved = source;
    moved.axes = moved.along = moved.by_one = moved.nearly = 0;
    EACH_AXIS (k, source.axes) moved.axes |= at[k]->axes;
    EACH_AXIS (k, source.along) moved.along |= steps_along(at[k]);
    EACH_AXIS (k, source.by_one) moved.by_one |= single_steps(at[k]);
    EACH_AXIS (k, source.nearly) moved.nearly |= steps_along(at[k]);
    if (source.nearly && source.along && ir_is_const(at[top_bit(source.along)]))
        moved.along = moved.nearly, moved.nearly = 0;
    Cost cost = cost_of_operands(costs, node, 1, 2 * rank_of(node->is.partial));
    include(&cost, moved);
    return cost;
}

static Cost cost_of_fold(Compilation *c, const Cost *costs, const Node *node) {
    Cost cost = cost_together(c, costs, node->in, 2 * node->is.width);
    const Node *extent = ir_length(node);
    bool is_window =
        is_short(extent) && cost.work <= WINDOW_WORK && node->axes && cost.along >> top_bit(node->axes) & 1;
    cost.tangled = cost.work > LIGHT_WORK || (pattern_of(costs, node) == PATTERN_ALONG && !is_window);
    cost.work = is_short(extent) ? capped(cost.work * extent->high) : HEAVY_WORK;
    cost.loops = true;
    cost.axes &= node->axes;
    cost.by_one = cost.nearly = 0;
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
    case NODE_OP: return cost_of_operands(costs, node, 0, work_of_node(node));
    case NODE_CHECK: return cost_of_operands(costs, node, 0, 1);
    case NODE_INDEX: return cost_of_index(c, costs, node);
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

static Cost *costs_given(Compilation *c, const bool *stored, const bool *reread) {
    Cost *costs = NODE_TABLE_OF(c, Cost);
    EACH (each, c->nodes) {
        const Node *node = *each;
        Cost *cost = &costs[node->id];
        *cost = cost_of(c, costs, node);
        cost->is_stored = node->axes && (stored[node->id] ||
                                         (reread[node->id] && cost->loops && cost->work > TRAFFIC_WORK));
    }
    return costs;
}

Cost *find_costs_given(Compilation *c, const bool *stored) { return costs_given(c, stored, stored); }

/* As in x - max(x), where x is needed once for the fold and once more after it. */
static bool is_fold_of(const Node *total, const Node *node) {
    for (int depth = 0; depth < TOTAL_DEPTH && total->count && !total->is.width; depth++)
        total = total->in[0];
    return total->is.kind == NODE_FOLD && total->in[0] == node;
}

Cost *find_costs(Compilation *c) {
    bool *stored = NODE_TABLE_OF(c, bool), *reread = NODE_TABLE_OF(c, bool);
    EACH (each, c->nodes) {
        const Node *node = *each;
        if (node->is.kind == NODE_STORE && node->axes == node->in[0]->axes)
            stored[node->in[0]->id] = !node->in[0]->formula;
        if (node->is.kind == NODE_OP && node->count == 2 && node->in[1]->axes != node->axes)
            reread[node->in[0]->id] |= is_fold_of(node->in[1], node->in[0]);
    }
    return costs_given(c, stored, reread);
}

static int64_t unshared_work(Compilation *c, const Cost *costs, Map *seen, const Node *node, bool is_made) {
    if (!is_made && costs[node->id].is_stored) return LOAD_WORK;
    void **visited = map_slot(c->arena, seen, &node->id, sizeof node->id);
    if (*visited) return 0;
    *visited = seen;
    if ((node->is.kind != NODE_OP && node->is.kind != NODE_CHECK) || seen->count > HEAVY_WORK)
        return costs[node->id].work;
    int64_t work = work_of_node(node);
    for (int i = 0; i < node->count; i++)
        if (node->in[i]->axes == node->axes) work += unshared_work(c, costs, seen, node->in[i], false);
    return work;
}

static Cost cost_with_sharing(Compilation *c, const Cost *costs, Node *const *nodes, int count,
                              bool are_made) {
    Cost cost = {0};
    Map seen = {0};
    int64_t work = 0;
    for (int i = 0; i < count; i++) {
        const Node *node = nodes[i];
        bool is_made = are_made;
        include(&cost, is_made ? costs[node->id] : cost_to_users(costs, node));
        for (; node->is.kind == NODE_INDEX && !node->is.partial && (is_made || !costs[node->id].is_stored);
             is_made = false)
            node = node->in[0];
        work += unshared_work(c, costs, &seen, node, is_made);
    }
    if (work < cost.work) cost.work = (int)work;
    return cost;
}

Cost cost_together(Compilation *c, const Cost *costs, Node *const *nodes, int count) {
    return cost_with_sharing(c, costs, nodes, count, false);
}

Cost cost_of_making(Compilation *c, const Cost *costs, Node *const *nodes, int count) {
    return cost_with_sharing(c, costs, nodes, count, true);
}

bool is_sliding(const Cost *costs, const Node *reduction) {
    const Node *iota = ir_as_reduction(reduction).iota;
    if (reduction->is.kind != NODE_FOLD || !reduction->axes || iota->ragged || is_short(ir_extent(iota)))
        return false;
    Axes both = iota->axes | AXIS(top_bit(reduction->axes));
    return (cost_of_all(costs, reduction->in, reduction->is.width).by_one & both) == both;
}

Pattern pattern_of(const Cost *costs, const Node *reduction) {
    Axes axis = AXIS(ir_as_reduction(reduction).iota->is.number);
    Cost cost = cost_of_all(costs, reduction->in, reduction->is.width);
    Axes rows = reduction->axes & ~axis, neighbours = rows ? AXIS(top_bit(rows)) : 0;
    if (!(cost.axes & axis) || (neighbours & ~cost.axes && cost.along & axis) || is_sliding(costs, reduction))
        return PATTERN_SHARED;
    return cost.along & axis || cost.axes == axis ? PATTERN_ALONG : PATTERN_ACROSS;
}
