/* Finds a task for each stored node. A task's level is above those of all that read from it, so tasks of one
 * level are independent, and can merge with no risk of a cycle. */
#include "compiler/schedule/internal.h"

#include <stdlib.h>

enum { MAX_SINKS = 32 };

Task *new_task(Schedule *s, TaskKind kind, Region *region, int level, Nodes shape) {
    Task *task = NEW(s->c->arena, Task, 1);
    *task = (Task){kind, region, s->task_count++, level, .shape = shape, .rows = -1, .team = 1};
    for (int j = shape.count - 1; j >= 0; j--)
        if (shape.items[j]->ragged) task->rows = j;
    if (kind != TASK_END) PUSH(s->c->arena, region->tasks, task);
    return task;
}

Task *task_within(Task *task, const Region *region) {
    while (task->region != region) task = task->region->task;
    return task;
}

int level_of_hazards(const Schedule *s, const Node *node) {
    int level = 0;
    EACH (scatter, fate_of(s, node)->hazards) {
        const Task *task = fate_of(s, *scatter)->task;
        if (task && task->region == s->regions.of[node->id] && task->level > level) level = task->level;
    }
    return level;
}

int level_before_uses(const Schedule *s, const Node *node) {
    int level = level_of_hazards(s, node);
    EACH (use, fate_of(s, node)->uses) {
        const Task *user = task_within(use->task, s->regions.of[node->id]);
        if (user->level > level) level = user->level;
    }
    return level + 1;
}

/* So far it needs nothing that another task makes. The numbers that a host's loop leaves are no reads. */
bool can_run_sooner(const Task *task) {
    bool can = !task->reads.count && !task->takes.count;
    EACH (other, task->region->tasks) can = can && (*other)->kind != TASK_HOST_LOOP;
    return can;
}

bool has_room_for(Schedule *s, const Task *task, const Node *node) {
    return task->kind == TASK_ELEMENTS && task->stores.count + task->scatters.count < MAX_SINKS &&
           !is_full(task) && !is_too_much_for(s, task, node);
}

static bool can_host(Schedule *s, const Task *task, const Node *node) {
    if (!has_room_for(s, task, node)) return false;
    if (node->is.kind == NODE_SCAN) return !task->node && !task->rider && task->rows < 0;
    return team_for_fold(s, node) == 1 || can_own_rows(s, task, node);
}

/* The first task to read the node, if that reads it only at the index where it would store it. */
static Task *first_reader(Schedule *s, const Node *node, int level) {
    Region *region = s->regions.of[node->id];
    Task *reader = NULL;
    EACH (use, fate_of(s, node)->uses) {
        if (task_within(use->task, region)->level < level) continue;
        if (reader || use->task->region != region || !follows_task(node, *use)) return NULL;
        reader = use->task;
    }
    bool fits = reader && reader->shape.count == rank_of(node->axes) && level > level_of_hazards(s, node);
    return fits && can_host(s, reader, node) ? reader : NULL;
}

static Task **sibling_slot(Schedule *s, const Node *node, Nodes shape, int level) {
    intptr_t key[3 + MAX_AXES] = {(intptr_t)s->regions.of[node->id], level, node->is.kind == NODE_SCATTER};
    for (int j = 0; j < shape.count; j++) key[3 + j] = ir_extent(shape.items[j])->id;
    return (Task **)map_slot(s->c->arena, &s->siblings, key, (size_t)(3 + shape.count) * sizeof *key);
}

Task *find_home(Schedule *s, Node *node, Nodes shape) {
    Region *region = s->regions.of[node->id];
    int level = level_before_uses(s, node);
    bool alone = s->c->options.unfused;
    Task *reader = alone || node->is.kind == NODE_SCATTER ? NULL : first_reader(s, node, level - 1);
    if (!reader) reader = ridden_rows_for(s, node, shape, level);
    if (reader) return reader;
    EACH (iota, shape) alone |= (*iota)->ragged;
    if (alone || region->thread) return new_task(s, TASK_ELEMENTS, region, level, shape);
    Task **sibling = sibling_slot(s, node, shape, level);
    if (!*sibling || !can_host(s, *sibling, node))
        *sibling = new_task(s, TASK_ELEMENTS, region, level, shape);
    return *sibling;
}

/* Tasks were made from the end of the program back. */
bool runs_before(const Task *a, const Task *b) {
    return a->level != b->level ? a->level > b->level : a->id > b->id;
}

static int by_order(const void *left, const void *right) {
    const Task *a = *(Task *const *)left, *b = *(Task *const *)right;
    return runs_before(b, a) - runs_before(a, b);
}

void order_tasks(Schedule *s, Region *region) {
    if (region->tasks.count)
        qsort((void *)region->tasks.items, (size_t)region->tasks.count, sizeof(Task *), by_order);
    EACH (each, region->tasks) {
        Task *task = *each;
        if (body_of(s, task)) order_tasks(s, body_of(s, task));
        if (task->kind == TASK_ELEMENTS && !task->node && !region->thread) choose_team(s, task);
    }
}
