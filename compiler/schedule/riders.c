/* Places the folds that ride another traversal: a scan, a march, a map, or the rows of a matrix. */
#include "compiler/schedule/internal.h"

/* ---- Scans */

/* The scan under a fold that rides it. */
static Node *ridden_scan(Schedule *s, Map *seen, Node *node, const Node *iota) {
    void **visited = map_slot(s->c->arena, seen, &node->id, sizeof node->id);
    if (*visited || !(node->axes & iota->axes)) return NULL;
    *visited = node;
    NodeKind kind = node->is.kind;
    if (kind == NODE_SCAN) return ir_as_reduction(node).iota == iota ? node : NULL;
    Node *scan = NULL;
    for (int i = 0;
         !scan && i < node->count && (kind == NODE_OP || kind == NODE_CHECK || kind == NODE_MEMBER); i++)
        scan = ridden_scan(s, seen, node->in[i], iota);
    return scan;
}

static bool ride_scan(Schedule *s, Node *fold) {
    Reduction parts = ir_as_reduction(fold);
    Node *scan = NULL;
    Map seen = {0};
    for (int i = 0; !scan && i < fold->is.width; i++)
        scan = ridden_scan(s, &seen, parts.inputs[i], parts.iota);
    if (!scan || scan->axes != (fold->axes | parts.iota->axes) || fate_of(s, scan)->task ||
        !can_store(s, scan))
        return false;
    Task *task = new_task(s, TASK_ELEMENTS, s->regions.of[fold->id], level_before_uses(s, fold),
                          ir_shape(s->c->function.graph, scan));
    task->node = scan;
    fate_of(s, scan)->task = task;
    give_rider(s, task, fold, "it is the total of a scan");
    Use use = use_by_task(s, task, task->shape);
    for (int i = 0; i < fold->count; i++) add_use(s, fold->in[i], use);
    pass_down(s, scan, use);
    return true;
}

/* ---- Marches and maps */

static const Node *inner_rider(const Node *fold) {
    const Node *inner = fold->in[0]->is.kind == NODE_MEMBER ? fold->in[0]->in[0] : NULL;
    int flags = inner && inner->is.kind == NODE_FOLD && inner->axes ? inner->is.flags : 0;
    return flags & fold->is.flags & (RIDES_MARCH | RIDES_MAP) ? inner : NULL;
}

const Node *innermost_rider(const Node *rider) {
    while (rider && inner_rider(rider)) rider = inner_rider(rider);
    return rider;
}

static void ride_whole(Schedule *s, Node *fold) {
    Nodes shape = {0};
    for (const Node *next = fold; next; next = inner_rider(next))
        PUSH(s->c->arena, shape, ir_as_reduction(next).iota);
    Task *task = new_task(s, TASK_ELEMENTS, s->regions.of[fold->id], level_before_uses(s, fold), shape);
    bool marches = fold->is.flags & RIDES_MARCH;
    give_rider(s, task, fold, marches ? "it is the total of a stencil" : "it is the total of the elements");
    const Node *innermost = innermost_rider(fold);
    if (marches)
        begin_ridden_march(s, task, innermost);
    else
        task->rows = shape.count;
    if (innermost->loc.source) PUSH(s->c->arena, task->places, innermost->loc);
    Use use = use_by_task(s, task, shape);
    for (int i = 0; i < innermost->count; i++) add_use(s, innermost->in[i], use);
}

/* ---- Rows */

static bool has_shape(const Task *task, Nodes shape) {
    bool has = task->kind == TASK_ELEMENTS && task->shape.count == shape.count;
    for (int j = 0; has && j < shape.count; j++)
        has = ir_extent(task->shape.items[j]) == ir_extent(shape.items[j]);
    return has;
}

/* The matrix that the node is, or whose rows it folds. */
static Nodes matrix_of(Schedule *s, Node *node, Nodes shape) {
    if (shape.count == 2 && !node->is.width) return shape;
    Nodes matrix = {0};
    const Node *fold = shape.count == 1 ? fold_under(node, COMMUTES) : NULL;
    if (!fold || fold->is.flags != COMMUTES || pattern_of(s->costs, fold) != PATTERN_ALONG ||
        team_for_fold(s, fold) == 1)
        return matrix;
    PUSH(s->c->arena, matrix, shape.items[0]);
    PUSH(s->c->arena, matrix, ir_as_reduction(fold).iota);
    return matrix;
}

Task *ridden_rows_for(Schedule *s, Node *node, Nodes shape, int level) {
    EACH (each, s->regions.of[node->id]->ridden) {
        Task *task = *each;
        if (!has_room_for(s, task, node) || !has_shape(task, matrix_of(s, node, shape))) continue;
        if (task->level < level && !can_run_sooner(task)) continue;
        bool reads_it = false;
        EACH (use, fate_of(s, node)->uses) reads_it |= use->task == task;
        if (reads_it) continue;
        if (task->level < level) task->level = level;
        return task;
    }
    return NULL;
}

/* It only stores a matrix, or folds of its rows. */
static bool can_carry(const Schedule *s, const Task *task, const Node *fold, Nodes shape) {
    bool folds_rows = has_shape(task, (Nodes){shape.items, 1}) && can_widen(task, ir_extent(shape.items[1]));
    bool can = (folds_rows || has_shape(task, shape)) && !task->node && !task->rider &&
               !task->scatters.count && !is_marching(task) && !task->holds_rows && !task->panel &&
               !task->staged_bytes && (task->rows < 0 || task->rows == 1);
    EACH (use, fate_of(s, fold)->uses) can &= use->task != task;
    return can && can_run_sooner(task);
}

static void ride_matrix(Schedule *s, Node *fold) {
    Graph *g = s->c->function.graph;
    Region *region = s->regions.of[fold->id];
    const Node *down = ir_as_reduction(fold).iota, *across = fold->iotas[top_bit(fold->axes)];
    Nodes shape = {0};
    PUSH(s->c->arena, shape, ir_iota(g, 0, ir_extent(down)));
    PUSH(s->c->arena, shape, ir_iota(g, 1, ir_extent(across)));
    int level = level_before_uses(s, fold);
    Task *task = NULL;
    EACH (other, region->tasks)
        if (can_carry(s, *other, fold, shape)) task = *other;
    if (!task) task = new_task(s, TASK_ELEMENTS, region, level, shape);
    if (level > task->level) task->level = level;
    if (task->shape.count == 1) widen_task(s, task, ir_extent(across));
    task->rows = 1;
    PUSH(s->c->arena, region->ridden, task);
    give_rider(s, task, fold, "it is the total of the rows");

    Use use = use_by_task(s, task, shape);
    Index *at = NEW(s->c->arena, Index, MAX_AXES);
    at[down->is.number] = use.at[0];
    at[across->is.number] = use.at[1];
    use.at = at;
    for (int i = 0; i < fold->count; i++) add_use(s, fold->in[i], use);
}

bool place_rider(Schedule *s, Node *fold) {
    int flags = fold->is.kind == NODE_FOLD ? fold->is.flags : 0;
    if (flags & (RIDES_MARCH | RIDES_MAP)) ride_whole(s, fold);
    if (flags & RIDES_ROWS) ride_matrix(s, fold);
    return flags & RIDES_SCAN ? ride_scan(s, fold) : flags & (RIDES_MARCH | RIDES_MAP | RIDES_ROWS);
}
