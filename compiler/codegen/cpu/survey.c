/* How much work some elements are, and so how many lanes and blocks they get. */
#include "compiler/codegen/cpu/survey.h"

enum {
    LONG_ROW = 32,      /* a fold so long takes lanes of its own */
    FOLD_WORK = 8,      /* a guess, for each element of a fold */
    LOOP_WORK = 1024,   /* and for a loop */
    TURNS = 16,         /* and at how often a host's loop runs its kernels */
    CROWDED_WORK = 100, /* an element with more has no registers to spare for more lanes */
    LOOP_REGISTERS = 4, /* each turn of a loop waits for the last, so it takes more lanes to keep busy */
    FEW_LANES = 4,
    UNEVEN_BLOCKS = 256,
};

typedef struct Surveyor {
    Emitter *e;
    Survey found;
    Map seen;
} Surveyor;

static void add_work(Surveyor *s, Size count, double each) {
    Sizes *sizes = &s->e->c->sizes;
    s->found.work = size_plus(sizes, s->found.work, size_times(sizes, count, size_of_number(sizes, each)));
}

static void visit_fold(Surveyor *s, const Node *fold, bool varies) {
    Sizes *sizes = &s->e->c->sizes;
    const Node *extent = ir_length(fold);
    Size length = size_of_extent(sizes, extent);
    add_work(s, size_times(sizes, size_of(sizes, fold), length), FOLD_WORK);
    if (!varies || !fold->axes) return;
    s->found.has_own_row |=
        extent->axes >> top_bit(fold->axes) ||
        (pattern_of(s->e->s->costs, fold) == PATTERN_ALONG && size_reaches(sizes, length, LONG_ROW));
}

/* An operand with fewer axes than its user is taken not to vary along the lanes. */
static void visit(Surveyor *s, const Node *node, bool varies) {
    Emitter *e = s->e;
    void **visited = map_slot(e->arena, &s->seen, (int[]){node->id, varies}, 2 * sizeof(int));
    if (*visited || is_on_host(e->planner, node)) return;
    *visited = s;
    NodeKind kind = node->is.kind;
    s->found.is_flat &=
        !node->axes || (varies && kind != NODE_IOTA && kind != NODE_INDEX && kind != NODE_FOLD);
    if (kind == NODE_PARAM) s->found.is_flat &= size_is_dense(&e->c->sizes, node->is.number);
    if (kind == NODE_IOTA || kind == NODE_VAR || is_loaded(e, node)) return;
    if (kind == NODE_FOLD) visit_fold(s, node, varies);
    s->found.shares_work |= (kind == NODE_FOLD || kind == NODE_LOOP) && !varies;
    s->found.has_loop |= kind == NODE_LOOP && varies;
    if (kind == NODE_LOOP) add_work(s, size_of(&e->c->sizes, node), LOOP_WORK);
    if (varies && lanes_sharing(node) > s->found.sharing) s->found.sharing = lanes_sharing(node);
    for (int i = 0; i < (kind == NODE_STORE ? 1 : node->count); i++)
        visit(s, node->in[i], varies && rank_of(node->in[i]->axes) >= rank_of(node->axes));
}

static Survey survey(Emitter *e, Nodes nodes, int rank, Cost cost, Size count) {
    Surveyor s = {e, {cost, size_of_number(&e->c->sizes, 0), .is_flat = true, .sharing = 1}};
    add_work(&s, count, cost.work < HEAVY_WORK ? cost.work + 1 : FOLD_WORK);
    EACH (node, nodes) visit(&s, *node, rank_of((*node)->axes) >= rank);
    return s.found;
}

Survey survey_sinks(Emitter *e) {
    Nodes shape = e->task->shape;
    return survey(e, inputs_of_sinks(e), shape.count, cost_of_sinks(e),
                  size_of_iotas(&e->c->sizes, shape.items, shape.count));
}

Survey survey_inputs(Emitter *e, const Node *reduction) {
    Sizes *sizes = &e->c->sizes;
    const Node *iota = ir_as_reduction(reduction).iota;
    Size count = size_times(sizes, size_of_axes(sizes, reduction, ~iota->axes),
                            size_of_extent(sizes, ir_extent(iota)));
    Nodes inputs = {reduction->in, reduction->is.width};
    return survey(e, inputs, 1, cost_together(e->c, e->s->costs, inputs.items, inputs.count), count);
}

/* ---- Lanes */

/* Two registers' worth keep two chains of operations in flight. */
static int most_lanes(Emitter *e, Survey survey) {
    Cost cost = survey.cost;
    int bytes = cost.bytes ? cost.bytes : 4, room = gen_register_bytes(e->g);
    bool is_single = bytes == 1 || (cost.work > CROWDED_WORK && !cost.loops);
    int lanes = is_single ? room / (bytes < 4 ? bytes : 4) : 2 * room / bytes;
    if (survey.has_loop) lanes = LOOP_REGISTERS * room / 4;
    if (survey.sharing > 1) lanes = survey.sharing * room / 4;
    return lanes < e->c->tuning.lanes ? lanes : e->c->tuning.lanes;
}

int lanes_for(Emitter *e, Survey survey, Size length) {
    Sizes *sizes = &e->c->sizes;
    double least = e->c->tuning.lane_work / (e->task->region->parent ? (double)TURNS : 1);
    if (e->g->scope->lanes || survey.has_own_row || !size_reaches(sizes, survey.work, least)) return 1;
    int lanes = most_lanes(e, survey);
    while (lanes > 2 * FEW_LANES && !size_reaches(sizes, length, 2. * lanes)) lanes /= 2;
    while (lanes > FEW_LANES && !size_reaches(sizes, length, lanes)) lanes /= 2;
    return size_reaches(sizes, length, lanes) ? lanes : 1;
}

static bool is_only_operations(Emitter *e, Map *seen, const Node *node, uint64_t level) {
    void **visited = map_slot(e->arena, seen, &node->id, sizeof node->id);
    if (*visited || !(node->free & level) || node->is.kind == NODE_VAR) return true;
    *visited = seen;
    bool all = node->is.kind == NODE_OP;
    for (int i = 0; all && i < node->count; i++) all = is_only_operations(e, seen, node->in[i], level);
    return all;
}

bool is_straight(Emitter *e, Combiner combiner) {
    Map seen = {0};
    bool all = true;
    for (int i = 0; all && i < combiner.width; i++)
        all = is_only_operations(e, &seen, combiner.results[i], LEVEL(combiner.binder.level));
    return all;
}

/* ---- Threads */

Node *uneven_grain(Emitter *e, Node *count) {
    Graph *g = e->graph;
    return ir_binary(g, OP_MAX, ir_ceiling(g, count, ir_int(g, UNEVEN_BLOCKS)), ir_int(g, 1));
}

Node *grain_for(Emitter *e, Survey survey, Node *count, Node *items) {
    Graph *g = e->graph;
    Node *one = ir_int(g, 1);
    int work = e->c->tuning.block_work;
    if (survey.cost.work < HEAVY_WORK && items)
        return ir_ceiling(g, ir_int(g, work / (survey.cost.work + 1) + 1), ir_binary(g, OP_MAX, items, one));
    return size_reaches(&e->c->sizes, survey.work, work) ? uneven_grain(e, count)
                                                         : ir_binary(g, OP_MAX, count, one);
}

Range share_of(Emitter *e, Node *count, Node *grain) {
    e->blocks = ir_ceiling(e->graph, count, grain);
    Node *end = index_mul(e, local(e, e->end_block, 1), grain);
    return (Range){index_mul(e, local(e, e->first_block, 1), grain), ir_binary(e->graph, OP_MIN, end, count)};
}

Range part_of(Emitter *e, Node *part, Node *size, Node *count) {
    Node *first = index_mul(e, part, size);
    return (Range){first, ir_binary(e->graph, OP_MIN, index_add(e, first, size), count)};
}
