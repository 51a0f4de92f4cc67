/* Folds on the CPU, with lanes along the row unless the caller has taken them. Where order does not matter
 * each lane keeps a total of its own, and those are combined at the end; otherwise each turn's lanes are
 * combined as a tree. */
#include "compiler/codegen/cpu/traversals.h"

enum {
    STRETCH_TURNS = 64, /* so many additions in f32 lose nothing that matters */
    STRIDED_WORK = 48,  /* less does not repay loading lanes one by one */
    SEGMENT_LANES = 8,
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
    int lanes;         /* along the row */
    Total total, part; /* the second is of a stretch, by lane */
} Folding;

static void fold_some(Emitter *e, Node *at, void *env) {
    const Folding *f = env;
    Monoid m = f->total.monoid;
    Point p = *m.point;
    p.at[ir_as_reduction(f->node).iota->is.number] = at;
    Val *inputs = inputs_at(e, f->node, &p, 1);
    for (int i = 0; i < f->node->is.width; i++) inputs[i] = in_each_lane(e, inputs[i]);
    if (f->part.vars && (f->lanes == 1 || in_lanes(e)))
        add_to_total(e, f->part, inputs);
    else
        add_to_total(e, f->total, f->lanes == 1 ? inputs : fold_lanes(e, m, inputs));
}

static bool widens(Combiner combiner) {
    bool any = false;
    for (int i = 0; i < combiner.width; i++)
        any |= total_type(combiner, i, true) != total_type(combiner, i, false);
    return any;
}

static void fold_stretch(Emitter *e, Folding f, Range range) {
    Monoid m = f.total.monoid;
    if (f.lanes == 1 ? widens(f.total.monoid.combiner) : m.combiner.commutes)
        f.part = total_in_lanes(e, m, false, f.lanes);
    walk_lanes(e, range, f.lanes, false, fold_some, &f);
    if (!f.part.vars) return;
    Val *values = total_so_far(e, f.part);
    add_to_total(e, f.total, f.lanes == 1 ? values : fold_lanes(e, m, values));
}

/* Widening is slow, so only the total of a stretch is widened. */
static void fold_with(Emitter *e, Folding f, Range range) {
    if (!widens(f.total.monoid.combiner)) {
        fold_stretch(e, f, range);
        return;
    }
    int length = STRETCH_TURNS * f.lanes;
    Val first = index_value(e, range.first), end = index_value(e, range.end);
    GEN_FOR (e->g, start, first, end, gen_int(e->g, length)) {
        Node *from = local(e, start, 1);
        fold_stretch(e, f,
                     (Range){from, ir_binary(e->graph, OP_MIN, index_plus(e, from, length), range.end)});
    }
}

/* A small total counts as half its size, and so gets twice the registers, to hide the time that adding takes.
 */
static int bytes_to_plan_for(const Node *reduction) {
    size_t total = 0;
    for (int i = 0; i < reduction->is.width; i++) total += arr_type_size(reduction->in[i]->is.type);
    return total <= 4 ? 2 : total <= 8 ? 4 : 8;
}

static int lanes_along(Emitter *e, const Node *reduction) {
    Reduction parts = ir_as_reduction(reduction);
    const Node *extent = ir_extent(parts.iota);
    if (e->g->scope->lanes || !is_straight(e, parts.combiner)) return 1;
    Survey survey = survey_inputs(e, reduction);
    if (pattern_of(e->s->costs, reduction) == PATTERN_ACROSS && survey.cost.work < STRIDED_WORK) return 1;
    survey.cost.bytes = bytes_to_plan_for(reduction);
    int lanes = lanes_for(e, survey, size_of_extent(&e->c->sizes, extent));
    return is_segment(parts.iota) && lanes > SEGMENT_LANES ? SEGMENT_LANES : lanes;
}

void fold_range(Emitter *e, const Node *reduction, Total total, Range range) {
    fold_with(e, (Folding){reduction, lanes_along(e, reduction), total}, range);
}

Val *fold_on_cpu(Emitter *e, Node *fold, const Point *p, Node *count) {
    Reduction parts = ir_as_reduction(fold);
    int lanes = is_short(count) ? 1 : lanes_along(e, fold);
    if (is_short(count) || (lanes == 1 && !widens(parts.combiner)))
        return fold_first(e, fold, p, solo(e), count);
    Total total = new_total(e, (Monoid){parts.combiner, p}, true);
    fold_with(e, (Folding){fold, lanes, total}, up_to(e, count));
    return total_so_far(e, total);
}
