/* Folds with lanes along the row. Where order does not matter each lane keeps a total of its own, and those
 * are combined at the end; otherwise each turn's lanes are combined as a tree. */
#include "compiler/codegen/cpu/traversals.h"

enum {
    STRETCH_TURNS = 64,  /* so many additions in f32 lose nothing that matters */
    TOTAL_REGISTERS = 4, /* enough to hide the time that an addition takes */
    STRIDED_WORK = 48,   /* less does not repay loading lanes one by one */
    SEGMENT_LANES = 8,
    LONG_SEGMENT = 4 * SEGMENT_LANES,
};

Total total_in_lanes(Emitter *e, Monoid m, bool is_long, int lanes) {
    Total total = new_total(e, m, is_long);
    for (int i = 0; i < m.combiner.width; i++)
        total.vars[i] = gen_var(e->g, gen_spread(e->g, gen_get(e->g, total.vars[i]), lanes));
    return total;
}

Val *fold_lanes(Emitter *e, Monoid m, Val *values) {
    int width = m.combiner.width, half = lanes_of(*values) / 2, step = m.combiner.commutes ? 1 : 2;
    if (!half) return values;
    Val *left = NEW(e->arena, Val, 2 * width), *right = left + width;
    for (int i = 0; i < width; i++) {
        left[i] = gen_pick(e->g, values[i], values[i], half, 0, step);
        right[i] = gen_pick(e->g, values[i], values[i], half, step == 1 ? half : 1, step);
    }
    Val *joined = combine(e, m, left, right);
    for (int i = 0; i < width; i++) joined[i] = gen_spread(e->g, joined[i], half);
    return fold_lanes(e, m, joined);
}

typedef struct Folding {
    const Node *node;
    Total total, by_lane; /* the second has no `vars` where order matters */
} Folding;

static void fold_some(Emitter *e, Node *at, void *env) {
    const Folding *f = env;
    Point p = *f->total.monoid.point;
    p.at[ir_as_reduction(f->node).iota->is.number] = at;
    Val *inputs = inputs_at(e, f->node, &p, 1);
    for (int i = 0; i < f->node->is.width; i++) inputs[i] = in_each_lane(e, inputs[i]);
    if (in_lanes(e) && f->by_lane.vars)
        add_to_total(e, f->by_lane, inputs);
    else
        add_to_total(e, f->total, fold_lanes(e, f->total.monoid, inputs));
}

static void fold_stretch(Emitter *e, Folding f, Range range, int lanes) {
    Monoid m = f.total.monoid;
    if (lanes > 1 && m.combiner.commutes) f.by_lane = total_in_lanes(e, m, false, lanes);
    walk_lanes(e, range, lanes, false, fold_some, &f);
    if (f.by_lane.vars) add_to_total(e, f.total, fold_lanes(e, m, total_so_far(e, f.by_lane)));
}

static bool is_widened(Total total) {
    bool any = false;
    for (int i = 0; i < total.monoid.combiner.width; i++)
        any |= total.vars[i].type != total.monoid.combiner.results[i]->is.type;
    return any;
}

/* Widening is slow, so only the total of a stretch is widened. */
static void fold_with(Emitter *e, Folding f, Range range, int lanes) {
    if (lanes == 1 || !is_widened(f.total)) {
        fold_stretch(e, f, range, lanes);
        return;
    }
    int length = STRETCH_TURNS * lanes;
    Val first = index_value(e, range.first), end = index_value(e, range.end);
    GEN_FOR (e->g, start, first, end, gen_int(e->g, length)) {
        Node *from = local(e, start, 1);
        fold_stretch(e, f, (Range){from, ir_binary(e->graph, OP_MIN, index_plus(e, from, length), range.end)},
                     lanes);
    }
}

static int lanes_along(Emitter *e, const Node *reduction) {
    Reduction parts = ir_as_reduction(reduction);
    const Node *extent = ir_extent(parts.iota);
    if (e->g->scope->lanes || !is_straight(e, parts.combiner)) return 1;
    Survey survey = survey_inputs(e, reduction);
    if (pattern_of(e->s->costs, reduction) == PATTERN_ACROSS && survey.cost.work < STRIDED_WORK) return 1;
    int state = 0;
    for (int i = 0; i < reduction->is.width; i++) state += (int)arr_type_size(reduction->in[i]->is.type);
    for (survey.cost.bytes = 2; survey.cost.bytes < 8 && survey.cost.bytes * TOTAL_REGISTERS < 2 * state;)
        survey.cost.bytes *= 2;
    int lanes = lanes_for(e, survey, size_of_extent(&e->c->sizes, extent));
    return is_segment(parts.iota) && lanes > SEGMENT_LANES ? SEGMENT_LANES : lanes;
}

void fold_range(Emitter *e, const Node *reduction, Total total, Range range) {
    fold_with(e, (Folding){reduction, total}, range, lanes_along(e, reduction));
}

Node *fold_in_lanes(Emitter *e, const Node *reduction, Total total, Node *count) {
    Gen *g = e->g;
    int lanes = lanes_along(e, reduction);
    if (lanes == 1) return ir_int(e->graph, 0);
    if (is_segment(ir_as_reduction(reduction).iota)) {
        Val length = index_value(e, count);
        count = local(e, gen_select(g, gen_with(g, OP_LT, length, LONG_SEGMENT), gen_int(g, 0), length), 1);
    }
    fold_with(e, (Folding){reduction, total}, up_to(e, count), lanes);
    return count;
}
