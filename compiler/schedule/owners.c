/* A team that owns a row reads it once, for its folds and for its elements. Whatever is wanted in memory on
 * the way is stored there too: a value of each row, or the elements that are folded. */
#include "compiler/schedule/internal.h"

enum {
    FOLD_DEPTH = 8, /* nodes between a fold and what is made of it */
    MOST_WALKS = 4, /* of a row, that each compute an element which the team does not hold */
    MOST_USES = 16,
};

static Node *fold_within(Node *node, int flags, int depth) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_FOLD && (!flags || node->is.flags & flags)) return node;
    if (!depth || (kind != NODE_OP && kind != NODE_CHECK && kind != NODE_INDEX && kind != NODE_MEMBER))
        return NULL;
    Node *fold = NULL;
    for (int i = 0; !fold && i < node->count; i++)
        if (rank_of(node->in[i]->axes) == rank_of(node->axes))
            fold = fold_within(node->in[i], flags, depth - 1);
    return fold;
}

Node *fold_under(Node *node, int flags) { return fold_within(node, flags, FOLD_DEPTH); }

bool claim_rows(Schedule *s, Node *node, Use *use) {
    if (!follows_task(node, *use) || !can_own_rows(s, use->task, node)) return false;
    use->task->rows = rank_of(node->axes);
    *use = computed_once(s, node, *use);
    if (node->is.kind == NODE_FOLD) PUSH(s->c->arena, use->task->folds, node);
    return true;
}

static bool is_in_row(const Node *node, Use use) {
    return (follows_task(node, use) && is_at_tasks_index(node, use)) || is_folded_in_row(node, use);
}

bool is_held_in_row(Schedule *s, const Node *node, Use use) {
    const Task *task = use.task;
    if (!for_gpu(s->c) || !node->axes || s->costs[node->id].loops || task->staged_bytes ||
        !is_in_row(node, use))
        return false;
    if (task->panel) return true;
    Sizes *sizes = &s->c->sizes;
    const Node *extent = ir_extent(node->iotas[top_bit(node->axes)]);
    Size length = size_of_extent(sizes, extent);
    return size_is_known(sizes, extent) && size_reaches(sizes, length, SHORT_EXTENT + 1) &&
           !size_reaches(sizes, length, (double)s->c->tuning.block * s->c->tuning.held_items + 1);
}

/* The level at which the task would come before all the node's other readers. */
static int level_to_lead(const Schedule *s, const Task *task, const Node *node) {
    int level = level_of_hazards(s, node) + 1;
    EACH (use, fate_of(s, node)->uses) {
        const Task *user = task_within(use->task, task->region);
        if (user != task && user->level >= level) level = user->level + 1;
    }
    return level > task->level ? level : task->level;
}

static bool can_lead(Schedule *s, const Task *task, const Node *node) {
    return task->region == s->regions.of[node->id] && has_room_for(s, task, node) && !task->scatters.count &&
           (level_to_lead(s, task, node) == task->level || can_run_sooner(task));
}

static int count_uses(const Fate *fate, const Task *task) {
    int count = 0;
    EACH (use, fate->uses) count += use->task == task;
    return count;
}

/* Only if the task's rows are as long as the fold's is it likely to read the same ones. */
static bool gains_by_rows(Schedule *s, const Task *task, Node *node) {
    int rank = rank_of(node->axes);
    const Node *fold = s->costs[node->id].loops ? fold_under(node, 0) : NULL;
    if (!fold || has_ridden_rows(task)) return task->rows == rank;
    return ir_length(fold) ==
           ir_count(s->c->function.graph, task->shape.items + rank, task->shape.count - rank);
}

Use *claim_row_value(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    int rank = rank_of(node->axes);
    if (fate->uses.count > MOST_USES) return NULL;
    EACH (use, fate->uses) {
        Task *task = use->task;
        if (!use->at || task->shape.count <= rank || count_uses(fate, task) > 1 || !can_lead(s, task, node))
            continue;
        if (!claim_panel(s, node, use) && !(gains_by_rows(s, task, node) && claim_rows(s, node, use)))
            continue;
        task->level = level_to_lead(s, task, node);
        return use;
    }
    return NULL;
}

bool can_widen(const Task *task, const Node *length) {
    bool can = task->rows == task->shape.count && task->folds.count && !task->panel && !task->pairs &&
               !task->staged_bytes && !task->rider &&
               task->shape.items[task->rows - 1]->is.number + 1 < MAX_AXES;
    EACH (fold, task->folds) can = can && ir_length(*fold) == length;
    return can;
}

void widen_task(Schedule *s, Task *task, Node *length) {
    int axis = task->shape.items[task->rows - 1]->is.number + 1;
    Nodes shape = {0};
    EACH (iota, task->shape) PUSH(s->c->arena, shape, *iota);
    PUSH(s->c->arena, shape, ir_iota(s->c->function.graph, axis, length));
    task->shape = shape;
}

static bool has_rows_of(const Task *task, const Node *length) {
    return task->shape.count == task->rows + 1 && ir_extent(task->shape.items[task->rows]) == length;
}

static bool can_compute_in_rows(Schedule *s, const Task *task, const Node *node) {
    int walks = 0;
    EACH (use, fate_of(s, node)->uses) {
        if (use->task != task) continue;
        if (!is_in_row(node, *use)) return false;
        walks += !is_held_in_row(s, node, *use);
    }
    return walks <= MOST_WALKS && walks * s->costs[node->id].work <= TRAFFIC_WORK;
}

Task *folder_of_rows(Schedule *s, const Node *node) {
    if (node->is.width || s->costs[node->id].loops || fate_of(s, node)->uses.count > MOST_USES) return NULL;
    Node *length = ir_extent(node->iotas[top_bit(node->axes)]);
    EACH (use, fate_of(s, node)->uses) {
        Task *task = use->task;
        if (!is_folded_in_row(node, *use) || task->holds_rows || has_ridden_rows(task)) continue;
        if (!can_widen(task, length) && !has_rows_of(task, length)) continue;
        if (!can_compute_in_rows(s, task, node) || !can_lead(s, task, node)) continue;
        if (task->shape.count == task->rows) widen_task(s, task, length);
        task->level = level_to_lead(s, task, node);
        return task;
    }
    return NULL;
}
