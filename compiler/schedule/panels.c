/* Gives held folds to the task that spreads their results, which then walks panels. */
#include "compiler/analysis/panels.h"

#include "compiler/schedule/internal.h"

static bool can_take_panel(const Schedule *s, const Task *task, const Node *fold, int down) {
    int bytes = bytes_of_total(fold);
    EACH (other, task->folds) bytes += bytes_of_total(*other);
    if (task->panel)
        return bytes <= TOTAL_BYTES && task->down == down && ir_length(task->panel) == ir_length(fold) &&
               task->panel->is.flags == fold->is.flags;
    if (task->kind != TASK_ELEMENTS || task->node || task->scatters.count || task->rows >= 0 ||
        task->region != s->regions.of[fold->id] || is_marching(task))
        return false;
    bool is_last = down == task->shape.count - 1;
    return ir_extent(task->shape.items[down]) == ir_length(fold) &&
           is_last == !!(fold->is.flags & HELD_ALONG);
}

void give_panel(Task *task, Node *fold, int down) {
    task->panel = fold;
    task->down = down;
    task->rows = rank_of(fold->axes);
}

bool claim_panel(Schedule *s, Node *node, Use *use) {
    Task *task = use->task;
    Node *fold = s->costs[node->id].loops ? fold_under(node, HELD_ALONG | HELD_ACROSS) : NULL;
    if (!fold || task->shape.count != rank_of(node->axes) + 1) return false;
    for (int down = 0; down < task->shape.count; down++) {
        if (!follows_task_but(node, *use, down) || !can_take_panel(s, task, fold, down)) continue;
        give_panel(task, fold, down);
        *use = computed_once(s, node, *use);
        if (node == fold) PUSH(s->c->arena, task->folds, node);
        return true;
    }
    return false;
}
