/* How many threads share a row. */
#include "compiler/analysis/panels.h"
#include "compiler/schedule/internal.h"
#include "compiler/schedule/pairs.h"

enum {
    SMALL_TASK = 1 << 14, /* elements that one block walks in about the time of a launch */
    SHORT_ROW = 32,
    CHANNEL_WORK = 4,
    HELD_TEAM = 32,   /* a whole warp, so that teams may take different numbers of turns */
    SEGMENT_TEAM = 4, /* for a segment that shares its task */
    LONG_SHARE = 256, /* with so many elements each, more threads cost nothing */
};

/* A team of two would waste half of each sector. */
static int next_team(int team) { return team == 1 ? 4 : 2 * team; }

/* Enough that loads coalesce, if the row lies along memory; and more where there are too few rows. */
static int team_for(Schedule *s, Size rows, Size length, bool along) {
    Compilation *c = s->c;
    int team = 1;
    if (!for_gpu(c) || !size_reaches(&c->sizes, length, along ? SHORT_EXTENT + 1 : SHORT_ROW)) return team;
    if (along) team = next_team(team);
    for (int next = next_team(team); next <= c->tuning.block; team = next, next = next_team(team)) {
        if (along && size_reaches(&c->sizes, length, (double)team * c->tuning.row_items + 1)) continue;
        if (!size_reaches(&c->sizes, length, 4. * next)) break;
        double enough =
            device_threads(c) / (size_reaches(&c->sizes, length, (double)LONG_SHARE * next) ? 2. : 8.);
        if (size_reaches(&c->sizes, rows, enough / team)) break;
    }
    return team;
}

static bool has_segments(const Schedule *s, const Node *node) {
    return for_gpu(s->c) && node->is.kind == NODE_FOLD && node->axes &&
           is_segment(ir_as_reduction(node).iota);
}

/* Only then can the work be shared out by elements, rather than by rows. */
static bool is_left_to_segments(const Schedule *s, const Task *task, const Node *fold) {
    return has_segments(s, fold) && !task->scatters.count && rank_of(fold->axes) == task->shape.count &&
           (!task->folds.count || (task->folds.count == 1 && task->folds.items[0] == fold));
}

int team_for_fold(Schedule *s, const Node *tuple) {
    if (tuple->is.kind != NODE_FOLD || s->regions.of[tuple->id]->thread) return 1;
    Sizes *sizes = &s->c->sizes;
    if (has_segments(s, tuple)) return SEGMENT_TEAM;
    if (is_held(tuple)) return panel_of(s->c, tuple, 1).team;
    if (pairs_of(s, tuple)) return 1;
    Size length = size_of_extent(sizes, ir_length(tuple));
    return team_for(s, size_of(sizes, tuple), length, pattern_of(s->costs, tuple) == PATTERN_ALONG);
}

bool can_own_rows(Schedule *s, const Task *task, const Node *node) {
    Compilation *c = s->c;
    int rows = rank_of(node->axes);
    if (task->kind != TASK_ELEMENTS || task->node || task->region != s->regions.of[node->id] ||
        task->region->thread)
        return false;
    if (task->panel || is_held(node) || (task->rider && !has_ridden_rows(task))) return false;
    if (is_marching(task) || (task->folds.count && has_segments(s, task->folds.items[0]))) return false;
    if (has_segments(s, node) && can_store(s, node) && !is_left_to_segments(s, task, node)) return false;
    if (task->rows >= 0) return task->rows == rows && !task->holds_rows;
    return rows == task->shape.count ||
           !size_reaches(&c->sizes, size_of_iotas(&c->sizes, task->shape.items, task->shape.count),
                         SMALL_TASK) ||
           size_reaches(&c->sizes, size_of(&c->sizes, node), 2. * device_processors(c));
}

Node *column_fold_of(const Schedule *s, const Task *task) {
    Node *fold = NULL;
    EACH (node, task->stores) {
        const Node *member = (*node)->is.kind == NODE_STORE ? (*node)->in[0] : *node;
        if (member->is.kind != NODE_MEMBER || (fold && member->in[0] != fold)) return NULL;
        fold = member->in[0];
        const Buffer *buffer = buffer_of(s, member);
        if (fold->is.kind != NODE_FOLD || fold->axes != (*node)->axes || (buffer && buffer->maker != task))
            return NULL;
    }
    if (!fold || !fold->axes || task->scatters.count) return NULL;
    bool is_even = !(ir_length(fold)->axes >> top_bit(fold->axes));
    return is_even && pattern_of(s->costs, fold) == PATTERN_ACROSS ? fold : NULL;
}

bool can_hold_rows(Schedule *s, const Task *task) {
    Sizes *sizes = &s->c->sizes;
    if (task->holds_rows) return true;
    if (task->kind != TASK_ELEMENTS || task->node || task->scatters.count || task->region->thread)
        return false;
    if (!for_gpu(s->c) && !column_fold_of(s, task)) return false;
    if (task->rows >= 0 || task->shape.count < 2 || is_marching(task)) return false;
    const Node *extent = ir_extent(task->shape.items[task->shape.count - 1]);
    Size length = size_of_extent(sizes, extent);
    double longest = for_gpu(s->c) ? HELD_TEAM * s->c->tuning.held_items / 2. : s->c->tuning.strip;
    return size_is_known(sizes, extent) && size_reaches(sizes, length, HELD_TEAM) &&
           !size_reaches(sizes, length, longest + 1);
}

/* Three channels straddle vectors, so each element would work out its own channel and all that its row
 * shares. */
static bool has_dear_channels(Schedule *s, const Task *task) {
    Size size = size_of_iotas(&s->c->sizes, task->shape.items, task->shape.count);
    return ir_is_int(ir_extent(task->shape.items[task->shape.count - 1]), 3) && task->work > CHANNEL_WORK &&
           !is_marching(task) && !task->pairs && size_reaches(&s->c->sizes, size, device_threads(s->c));
}

/* On the CPU a last axis that is a plain loop needs no divisions. */
static int default_rows(Schedule *s, const Task *task) {
    Compilation *c = s->c;
    int rank = task->shape.count;
    if (rank < 2) return rank;
    if (for_gpu(c)) return rank - has_dear_channels(s, task);
    Size rows = size_of_iotas(&c->sizes, task->shape.items, rank - 1);
    return size_reaches(&c->sizes, rows, 4. * device_processors(c)) ? rank - 1 : rank;
}

/* Its one fold came to be stored, so nothing is read twice; and its rows fill the device by themselves. */
static bool needs_no_panel(Schedule *s, const Task *task) {
    return task->panel && task->down < 0 && task->folds.count == 1 && task->panel->is.flags & HELD_ALONG &&
           size_reaches(&s->c->sizes, size_of(&s->c->sizes, task->panel),
                        device_threads(s->c) / (double)s->c->tuning.block);
}

void choose_team(Schedule *s, Task *task) {
    if (needs_no_panel(s, task)) task->panel = NULL;
    if (task->panel) return;
    if (task->rows < 0) task->rows = default_rows(s, task);
    Sizes *sizes = &s->c->sizes;
    Size rows = size_of_iotas(sizes, task->shape.items, task->rows);
    task->team = team_for(
        s, rows, size_of_iotas(sizes, task->shape.items + task->rows, task->shape.count - task->rows), true);
    if (task->holds_rows && for_gpu(s->c)) task->team = HELD_TEAM;
    if (task->staged_bytes) task->team = s->c->tuning.block;
    task->folds_segments = task->folds.count && is_left_to_segments(s, task, task->folds.items[0]);
    EACH (fold, task->folds) {
        int team = team_for_fold(s, *fold);
        if (team > task->team) task->team = team;
    }
}
