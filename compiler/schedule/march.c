/* Grows a marching task back from its stores. The source of a shift counts as used at the task's own index,
 * so to the rest of the scheduler it is one copy, however many offsets it is read at. */
#include "compiler/schedule/internal.h"

enum {
    MAX_LEAF_WORK = 64, /* since a leaf's code is repeated for each cell of each unrolled row */
    CHAIN_DEPTH = 6,    /* operations between a stencil's result and one of its shifts */
    MAX_HALO = LEAST_EXTENT / 2,
};

static const Stage sink = {0};
static const Shift stay = {0};

static void add_reader(Schedule *s, March *march, Node *node, const Stage *reader) {
    const Offsets *along = (reader->shift ? reader->shift : &stay)->along;
    int oldest = lead_of(reader) + along[DOWN].all.low;
    Stage **slot = (Stage **)map_slot(s->c->arena, &march->by_node, &node->id, sizeof node->id);
    bool is_new = !*slot;
    if (is_new) PUSH(s->c->arena, march->stages, *slot = COPY(s->c->arena, Stage, &(Stage){node}, 1));
    Stage *stage = *slot;
    for (Direction d = DEEP; d < DIRECTIONS; d++) {
        Interval needed = interval_add(reader->needed[d], along[d].all);
        stage->needed[d] = is_new ? needed : interval_join(stage->needed[d], needed);
    }
    if (is_new || oldest < stage->oldest) stage->oldest = oldest;
    stage->beside = interval_join(stage->beside, along[ACROSS].all);
    stage->deeper = interval_join(stage->deeper, along[DEEP].all);
    stage->shifted |= reader->shift && reader->shift->moves;
    stage->padded |= reader->shift && reader->node->is.partial;
}

static int registers_of(const March *march) {
    int registers = 0;
    EACH (stage, march->stages)
        registers += registers_for((*stage)->node, depth_of(*stage), (*stage)->beside);
    return registers;
}

static bool passes(Interval offsets, int halo) { return offsets.low < -halo || offsets.high > halo; }

static bool reaches_beyond(const Stage *stage, int halo, int deep_halo) {
    return passes(interval_join(stage->needed[DOWN], stage->needed[ACROSS]), halo) ||
           passes(stage->needed[DEEP], deep_halo);
}

static bool lacks_registers(const Schedule *s, const March *march, double budgets) {
    return registers_of(march) > budgets * registers_to_march(s->c, march->is_deep);
}

/* Past its budget a march takes no more stencils, but finishes those that it has, up to half as much again.
 */
static bool is_over(const Schedule *s, const March *march, double budgets) {
    return lacks_registers(s, march, budgets) || march->work > budgets * s->c->tuning.march_work;
}

static bool can_march(const Schedule *s, const Task *task) {
    return s->shifts && task->kind == TASK_ELEMENTS && !task->node && !task->scatters.count &&
           task->rows < 0 && task->shape.count && !task->region->thread;
}

/* On an axis that wraps, all stages must have one period. */
static bool agrees(const March *march, const Shift *shift) {
    for (Direction d = DEEP; d < DIRECTIONS; d++)
        if (shift->along[d].wraps ? march->resizes[d] : shift->along[d].resizes && march->wraps[d])
            return false;
    return true;
}

static bool take_shift(Schedule *s, March *march, Stage *stage) {
    const Node *node = stage->node;
    const Shift *shift = s->shifts[node->id];
    if (!shift || !can_store(s, node->in[0]) || !agrees(march, shift)) return false;
    if (shift->moves) {
        const Stage *source = stage_of(march, node->in[0]);
        if (!march->begun && !repays_march(s->c, node, shift)) return false;
        bool is_spent =
            is_in_memory(s, node->in[0]) ? lacks_registers(s, march, 1.5) : is_over(s, march, 1.5);
        if (is_spent && !(source && source->shifted)) return false;
        if (reaches_beyond(stage, MAX_HALO, DEEP_HALO) || !shift_is_large(s->c, node)) return false;
        march->begun = true;
    }
    for (Direction d = DEEP; d < DIRECTIONS; d++) {
        march->wraps[d] |= shift->along[d].wraps;
        march->resizes[d] |= shift->along[d].resizes;
    }
    march->is_deep |= shift->is_deep;
    stage->shift = shift;
    return true;
}

static void pass_through_shift(Schedule *s, const Node *index, Use use) {
    Node *source = index->in[0];
    add_use(s, source, use_by_task(s, use.task, ir_shape(s->c->function.graph, source)));
}

static bool is_light_view(const Schedule *s, const Node *node) {
    bool light = node->is.kind == NODE_INDEX && s->costs[node->id].work <= MAX_LEAF_WORK;
    for (int i = 1; i < node->count; i++) light &= node->in[i]->formula || node->in[i]->axes != node->axes;
    return light || node->formula;
}

/* What lies under a leaf is computed apart from the stages, and so is another copy. */
static Use under_leaf(Schedule *s, const Node *leaf, Use use) {
    Index *at = COPY(s->c->arena, Index, use.at, top_bit(leaf->axes) + 1);
    EACH_AXIS (k, leaf->axes) at[k].hash = ~at[k].hash;
    use.at = at;
    return use;
}

void begin_ridden_march(Schedule *s, Task *task, const Node *innermost) {
    task->march = COPY(s->c->arena, March, (&(March){.begun = true, .ridden = innermost->in}), 1);
    for (int i = 0; i < innermost->count; i++) {
        Node *operand = innermost->in[i];
        if (rank_of(operand->axes) == task->shape.count && !operand->formula)
            add_reader(s, task->march, operand, &sink);
    }
}

bool pass_to_stages(Schedule *s, Node *node, Use *use) {
    Task *task = use->task;
    if (!can_march(s, task)) return false;
    if (!task->march) task->march = NEW(s->c->arena, March, 1);
    March *march = task->march;
    march->barred |= !march->begun && node->is.width;
    if (march->barred || !is_at_tasks_index(node, *use)) return false;
    if (fate_of(s, node)->task == task) add_reader(s, march, node, &sink);
    Stage *stage = stage_of(march, node);
    if (!stage) return false;

    stage->derived = is_pointwise(node) || take_shift(s, march, stage);
    if (stage->shift) {
        add_reader(s, march, node->in[0], stage);
        if (march->begun) pass_through_shift(s, node, *use);
        return march->begun;
    }
    if (stage->derived) {
        march->work += work_of_node(node);
        for (int i = 0; i < node->count; i++)
            if (comes_in_rows(node->in[i], node)) add_reader(s, march, node->in[i], stage);
    } else if (march->begun) {
        *use = under_leaf(s, node, *use);
    } else {
        march->barred = !is_light_view(s, node);
    }
    return false;
}

bool is_too_much_for(const Schedule *s, const Task *task, const Node *node) {
    if (!is_marching(task)) return false;
    if (node->is.width) return true;
    if (!is_pointwise(node) && !s->shifts[node->id]) return s->costs[node->id].work > MAX_LEAF_WORK;
    const Stage *stage = stage_of(task->march, node);
    if (!stage) return is_over(s, task->march, 1);
    return stage->shifted && s->costs[node->id].work > 2 * LOAD_WORK &&
           (is_over(s, task->march, 1) || reaches_beyond(stage, MAX_HALO - 1, DEEP_HALO - 1));
}

bool overfills_march(const Schedule *s, const Node *node) {
    EACH (use, fate_of(s, node)->uses)
        if (is_marching(use->task) && rank_of(node->axes) == use->task->shape.count &&
            (node->is.width ? s->costs[node->id].work > MAX_LEAF_WORK
                            : stage_of(use->task->march, node) != NULL) &&
            is_too_much_for(s, use->task, node))
            return true;
    return false;
}

static bool has_chained_stencil(Schedule *s, const Node *node, int depth) {
    const Shift *shift = s->shifts[node->id];
    if (shift) return shift->is_stencil && shift->is_chained && shift_is_large(s->c, node);
    bool has = false;
    for (int i = 0; !has && depth && node->is.kind == NODE_OP && i < node->count; i++)
        has = node->in[i]->axes == node->axes && has_chained_stencil(s, node->in[i], depth - 1);
    return has;
}

/* Inlined there it could not march, and the link before it would be stored instead. */
bool ends_chain_elsewhere(Schedule *s, const Node *node) {
    const Use *use = fate_of(s, node)->uses.items;
    return s->shifts && node->is.kind == NODE_OP && !s->regions.of[node->id]->thread && use->at &&
           !is_marching(use->task) && !is_at_tasks_index(node, *use) &&
           has_chained_stencil(s, node, CHAIN_DEPTH) &&
           !size_outgrows(&s->c->sizes, size_of(&s->c->sizes, node), visits_of(node, *use), 2);
}
