/* The cost rule: whether a node is worth storing, given every place where it would be inlined. */
#include "compiler/schedule/internal.h"

enum {
    MAX_COPIES = 32, /* of one node's code, which keeps code linear in the size of the graph */
    MANY_VISITS = 1 << 15,
    SHARED_TURNS = 1 << 18, /* in all, that repay a kernel of their own */
    MOST_SHARED = 1 << 22,  /* elements, that are stored only to be shared out */
    TEAMS_PER_PROCESSOR = 4,
    VAST = 1 << 30, /* elements: too many to store even with fusion off */
};

/* Were it stored, each turn of a loop would read no fewer bytes; a bool this cheap mostly tests what is read
 * anyway. */
static bool is_as_cheap_as_load(const Schedule *s, const Node *node) {
    Cost cost = s->costs[node->id];
    return cost.work <= s->c->tuning.plain_work && !cost.loops && __builtin_popcountll(cost.streams) == 1 &&
           node->axes && cost.along >> top_bit(node->axes) &&
           (node->is.type == ARR_BOOL || cost.bytes <= (int)arr_type_size(node->is.type));
}

/* Its source is the better one to store, since that serves its other users too. */
static bool is_view_of_shared(const Schedule *s, const Node *node) {
    bool is = node->is.kind == NODE_INDEX && fate_of(s, node->in[0])->users > 1 &&
              rank_of(node->axes) == rank_of(node->in[0]->axes);
    for (int i = 1; is && i < node->count; i++) is = node->in[i]->is.kind == NODE_IOTA;
    return is && can_store(s, node->in[0]);
}

static bool is_repeated(Schedule *s, const Node *node, Use use) {
    Sizes *sizes = &s->c->sizes;
    Cost cost = s->costs[node->id];
    if (cost.work <= (node->axes || cost.loops ? 2 * LOAD_WORK : TRAFFIC_WORK)) return false;
    if (is_view_of_shared(s, node)) return false;
    if (use.task->region != s->regions.of[node->id] && !is_as_cheap_as_load(s, node)) return true;
    Size visits = visits_of(node, use);
    if (cost.work == HEAVY_WORK) return size_outgrows(sizes, visits, size_of(sizes, node), 1.5);
    return size_outgrows(sizes, visits, size_of(sizes, node), REPEATS) &&
           size_reaches(sizes, visits, MANY_VISITS);
}

/* Whether computing it so many more times costs more than its trip through memory; an index's is twice as
 * long. */
static bool is_dear(Schedule *s, Node *node, int times) {
    int work = s->costs[node->id].work, traffic = TRAFFIC_WORK * (node->is.type == ARR_I64 ? 2 : 1);
    return times * work > traffic &&
           (work == HEAVY_WORK || times * cost_of_making(s->c, s->costs, &node, 1).work > traffic);
}

static const char *why_not_copy(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    int copies = fate->uses.count, tasks = 0;
    if (copies > MAX_COPIES) return "it is read in many places";
    if (copies == 1 ||
        (node->is.kind == NODE_INDEX && cost_of_all(s->costs, node->in + 1, node->count - 1).streams == 0))
        return NULL;
    EACH (use, fate->uses) {
        const Use *first = fate->uses.items;
        while (first->task != use->task) first++;
        tasks += first == use;
        copies -= first != use && is_held_in_row(s, node, *first) && is_held_in_row(s, node, *use);
    }
    Cost cost = s->costs[node->id];
    if (is_dear(s, node, copies - 1)) return "it is too dear to compute more than once";
    return (tasks - 1) * __builtin_popcountll(cost.streams) > tasks + 1 ? "its inputs are larger than it is"
                                                                        : NULL;
}

static bool is_overwritten_first(Schedule *s, const Node *node) {
    const Region *region = s->regions.of[node->id];
    Cost cost = s->costs[node->id];
    if (node->is.kind == NODE_OP && !cost.loops && cost.axes != node->axes)
        return false; /* its operands are smaller */
    EACH (scatter, fate_of(s, node)->hazards) {
        const Task *writer = fate_of(s, *scatter)->task;
        if (!writer || writer->region != region) continue;
        EACH (use, fate_of(s, node)->uses)
            if (task_within(use->task, region)->level <= writer->level)
                return !size_outgrows(&s->c->sizes, size_of(&s->c->sizes, node),
                                      size_of(&s->c->sizes, *scatter), REPEATS);
    }
    return false;
}

/* As claim_rows, for a value of each row that a fold down the columns reads: then the matrix is read once for
 * both. */
static bool claim_held_rows(Schedule *s, Node *node, Use *use) {
    Task *task = use->task;
    if (task->region != s->regions.of[node->id] || !is_shared_by_row(node, *use) || !can_hold_rows(s, task))
        return false;
    if (node->is.kind == NODE_FOLD) {
        Reduction fold = ir_as_reduction(node);
        if (!fold.combiner.commutes ||
            ir_extent(fold.iota) != ir_extent(task->shape.items[task->shape.count - 1]))
            return false;
        fate_of(s, node)->by_team = true;
    }
    task->rows = task->shape.count - 1;
    task->holds_rows = true;
    *use = computed_once(s, node, *use);
    return true;
}

/* It must be small, or no larger than an array that is in memory anyway. */
static bool overfills_kernel(Schedule *s, const Node *node) {
    Cost cost = s->costs[node->id];
    if (cost.work < TRAFFIC_WORK) return false;
    Sizes *sizes = &s->c->sizes;
    EACH (use, fate_of(s, node)->uses)
        if (is_full(use->task) && (cost.axes == node->axes || follows_task(node, *use) ||
                                   !size_reaches(sizes, size_of(sizes, node), MANY_VISITS)))
            return true;
    return false;
}

/* For each of the two or three elements of its row. */
static bool is_folded_again(Schedule *s, const Node *node) {
    Sizes *sizes = &s->c->sizes;
    Use use = fate_of(s, node)->uses.items[0];
    return for_gpu(s->c) && s->costs[node->id].loops && use.at &&
           use.task->shape.count == rank_of(node->axes) + 1 &&
           is_short(ir_extent(use.task->shape.items[use.task->shape.count - 1])) &&
           size_reaches(sizes, size_of(sizes, node), device_threads(s->c));
}

static bool has_few_teams(Schedule *s, const Task *task, Size elements) {
    Sizes *sizes = &s->c->sizes;
    if (task->region->thread || task->kind != TASK_ELEMENTS || task->node || task->rider) return false;
    Size teams = size_of_iotas(sizes, task->shape.items, task->shape.count);
    return !size_reaches(sizes, teams, (double)TEAMS_PER_PROCESSOR * device_processors(s->c)) &&
           size_outgrows(sizes, elements, teams, for_gpu(s->c) ? s->c->tuning.block : REPEATS) &&
           !size_reaches(sizes, elements, MOST_SHARED);
}

/* A heavy fold or a loop, inside a fold of which there are too few to share out. */
static bool starves_device(Schedule *s, const Node *node) {
    Sizes *sizes = &s->c->sizes;
    if (!node->is.width || !node->axes || s->costs[node->id].work < HEAVY_WORK) return false;
    Size count = size_of(sizes, node);
    Size turns = node->is.kind == NODE_FOLD ? size_of_extent(sizes, ir_length(node))
                                            : size_of_number(sizes, TURNS_OF_A_LOOP);
    EACH (use, fate_of(s, node)->uses)
        if (use->at && !is_at_tasks_index(node, *use) &&
            size_reaches(sizes, size_times(sizes, count, turns), SHARED_TURNS) &&
            has_few_teams(s, use->task, count))
            return true;
    return false;
}

const char *why_store(Schedule *s, Node *node) {
    const Fate *fate = fate_of(s, node);
    bool storable = can_store(s, node), wants_team = team_for_fold(s, node) > 1, repeated = false;
    Use *only = fate->uses.count == 1 ? fate->uses.items : NULL;
    if (fate->needed) return fate->fetched ? "the host needs it" : "it is wanted in memory";
    if (storable && is_overwritten_first(s, node)) return "it reads an array that is then overwritten";
    if (!storable || (node->axes && node->formula) || node->is.kind == NODE_TABLE) {
        if (wants_team && only) claim_rows(s, node, only);
        return NULL;
    }
    if (s->c->options.unfused && !size_reaches(&s->c->sizes, size_of(&s->c->sizes, node), VAST))
        return "fusion is off";
    if (s->regions.of[node->id]->thread && !(node->axes & ~s->regions.of[node->id]->owner->axes)) return NULL;
    if (overfills_march(s, node)) return "it is too much for the stencils that read it to take on";
    if (ends_chain_elsewhere(s, node)) return "it ends a chain of stencils";
    if (overfills_kernel(s, node)) return "the kernel that reads it is long enough";
    const char *why = why_not_copy(s, node);
    if (why) return why;
    if (starves_device(s, node)) return "the fold that reads it has too few threads";
    if ((only && claim_panel(s, node, only)) || claim_pairs(s, node)) return NULL;
    if (wants_own_tiles(s, node)) return "its pairs are folded in tiles";
    EACH (use, fate->uses) repeated |= is_repeated(s, node, *use);
    if (!repeated && !wants_team && only && is_folded_again(s, node)) claim_rows(s, node, only);
    if (!(repeated || wants_team) ||
        (only && s->costs[node->id].loops && (claim_rows(s, node, only) || claim_held_rows(s, node, only))))
        return NULL;
    return repeated ? "each element is read many times" : "its fold needs a team of threads";
}
