/* Folds. A thread loads several elements, combines them as a tree and adds that to its total; then its team
 * combines the totals. The order depends only on the extents, so floats come out the same on every run. */
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/collective.h"

Val *combine(Emitter *e, Monoid m, const Val *left, const Val *right) {
    int width = m.combiner.width;
    Val *values = NEW(e->arena, Val, 2 * width);
    for (int i = 0; i < width; i++) values[i] = left[i], values[width + i] = right[i];
    Point p = *m.point;
    p.frame = COPY(e->arena, Frame, (&(Frame){p.frame, m.combiner.binder, values, e->g->scope}), 1);
    return elements(e, m.combiner.results, width, &p);
}

Val *identity_of(Emitter *e, Monoid m) { return elements(e, m.combiner.identity, m.combiner.width, m.point); }

Val *choose(Emitter *e, int width, Val condition, const Val *a, const Val *b) {
    Val *values = NEW(e->arena, Val, width);
    for (int i = 0; i < width; i++) values[i] = gen_select(e->g, condition, a[i], b[i]);
    return values;
}

/* ---- Totals */

Total new_total(Emitter *e, Monoid m, bool is_long) {
    Total total = {m, NEW(e->arena, Var, m.combiner.width)};
    for (int i = 0; i < m.combiner.width; i++) {
        const Node *plain = ir_plain_member(m.combiner, i);
        bool widens = is_long && plain && plain->is.op == OP_ADD && plain->is.type == ARR_F32;
        total.vars[i] = gen_local(e->g, widens ? ARR_F64 : m.combiner.results[i]->is.type, 1);
    }
    set_total(e, total, identity_of(e, m));
    return total;
}

static Val as_type(Emitter *e, Type type, Val value) {
    return value.type == type ? value : gen_convert(e->g, type, value);
}

void set_total(Emitter *e, Total total, const Val *values) {
    for (int i = 0; i < total.monoid.combiner.width; i++)
        gen_set(e->g, total.vars[i], as_type(e, total.vars[i].type, values[i]));
}

Val *total_so_far(Emitter *e, Total total) {
    Combiner combiner = total.monoid.combiner;
    Val *values = NEW(e->arena, Val, combiner.width);
    for (int i = 0; i < combiner.width; i++)
        values[i] = as_type(e, combiner.results[i]->is.type, gen_get(e->g, total.vars[i]));
    return values;
}

void add_to_total(Emitter *e, Total total, const Val *values) {
    Gen *g = e->g;
    Val *next = combine(e, total.monoid, total_so_far(e, total), values);
    for (int i = 0; i < total.monoid.combiner.width; i++)
        if (total.vars[i].type != next[i].type)
            next[i] = gen_add(g, gen_get(g, total.vars[i]), gen_convert(g, ARR_F64, values[i]));
    set_total(e, total, next);
}

/* ---- Folding */

Val *inputs_at(Emitter *e, const Node *reduction, const Point *points, int count) {
    int width = reduction->is.width;
    Accesses wanted = {0};
    for (int j = 0; j < count; j++)
        for (int i = 0; i < width; i++) PUSH(e->arena, wanted, (Access){reduction->in[i], points[j]});
    prefetch(e, wanted);
    Val *values = NEW(e->arena, Val, wanted.count);
    for (int i = 0; i < wanted.count; i++)
        values[i] = element(e, wanted.items[i].node, &wanted.items[i].point);
    return values;
}

Unroll unroll_of(Emitter *e, const Node *reduction, int items) {
    Cost cost = cost_of_all(e->s->costs, reduction->in, 2 * reduction->is.width);
    return unroll_for(e, cost, pattern_of(e->s->costs, reduction) != PATTERN_ACROSS, items);
}

static const Val *as_tree(Emitter *e, Monoid m, const Val *values, int count) {
    if (count == 1) return values;
    int half = count / 2;
    const Val *left = as_tree(e, m, values, half);
    const Val *right = as_tree(e, m, values + (ptrdiff_t)half * m.combiner.width, count - half);
    return combine(e, m, left, right);
}

typedef struct Folding {
    const Node *node;
    Total total;
} Folding;

static void fold_some(Emitter *e, Node *const *positions, int count, int lanes, void *env) {
    (void)lanes;
    const Folding *f = env;
    Point *points = NEW(e->arena, Point, count);
    for (int j = 0; j < count; j++) {
        points[j] = *f->total.monoid.point;
        points[j].at[ir_as_reduction(f->node).iota->is.number] = positions[j];
    }
    add_to_total(e, f->total, as_tree(e, f->total.monoid, inputs_at(e, f->node, points, count), count));
}

/* Where order matters each thread takes one run of neighbours, rather than turns. */
static void fold_run(Emitter *e, Team team, Node *extent, Unroll unroll, Folding *f) {
    Node *run =
        index_times(e, ir_ceiling(e->graph, extent, index_times(e, team.size, unroll.lanes)), unroll.lanes);
    Node *first = index_mul(e, team.lane, run);
    walk(e, solo(e), first, ir_binary(e->graph, OP_MIN, index_add(e, first, run), extent), unroll, fold_some,
         f);
}

Val *fold(Emitter *e, Node *node, const Point *p, Team team) {
    Reduction parts = ir_as_reduction(node);
    Monoid m = {parts.combiner, p};
    Node *extent = position(e, ir_extent(parts.iota), p);
    Folding f = {node, new_total(e, m, !is_short(extent))};
    Unroll unroll = unroll_of(e, node, e->c->tuning.fold_items);
    int threads = (int)team.size->high;
    if (threads == 1 || parts.combiner.commutes)
        walk(e, team, ir_int(e->graph, 0), extent, unroll, fold_some, &f);
    else
        fold_run(e, team, extent, unroll, &f);
    Val *total = total_so_far(e, f.total);
    return threads == 1 ? total : team_fold(e, m, total, threads);
}
