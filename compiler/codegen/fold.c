/* Folds. A thread loads several elements, combines them as a tree and adds that to its total; then its team
 * combines the totals. The order depends only on the extents, so floats come out the same on every run. */
#include "compiler/codegen/cpu/traversals.h"
#include "compiler/codegen/gpu/collective.h"

enum { STRETCH_TURNS = 32 }; /* so many additions in f32 lose nothing that matters */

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

Type total_type(Combiner combiner, int place, bool is_long) {
    const Node *plain = ir_plain_member(combiner, place);
    bool widens = is_long && plain && plain->is.op == OP_ADD && plain->is.type == ARR_F32;
    return widens ? ARR_F64 : combiner.results[place]->is.type;
}

Total new_total(Emitter *e, Monoid m, bool is_long) {
    Total total = {m, NEW(e->arena, Var, m.combiner.width)};
    for (int i = 0; i < m.combiner.width; i++)
        total.vars[i] = lanes_var(e->g, total_type(m.combiner, i, is_long), gen_lanes(e->g));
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

const int *new_partial_totals(Planner *p, const Node *fold, Node *count) {
    int *slots = NEW(p->c->arena, int, fold->is.width);
    for (int i = 0; i < fold->is.width; i++) slots[i] = new_scratch(p, fold->in[i]->is.type, count, false);
    return slots;
}

Ptr *partial_totals(Emitter *e, const Node *fold, const int *slots, Sharing sharing) {
    Ptr *totals = NEW(e->arena, Ptr, fold->is.width);
    for (int i = 0; i < fold->is.width; i++)
        totals[i] = slot_pointer(e, slots[i], fold->in[i]->is.type, sharing);
    return totals;
}

/* ---- Folding */

Val *inputs_at(Emitter *e, const Node *reduction, const Point *points, int count) {
    int width = reduction->is.width;
    Accesses wanted = {0};
    for (int j = 0; j < count; j++)
        for (int i = 0; i < width; i++) PUSH(e->arena, wanted, (Access){reduction->in[i], points[j]});
    prepare(e, wanted);
    Val *values = NEW(e->arena, Val, wanted.count);
    for (int i = 0; i < wanted.count; i++)
        values[i] = element(e, wanted.items[i].node, &wanted.items[i].point);
    return values;
}

Unroll unroll_of(Emitter *e, const Node *reduction, int items) {
    Cost cost = cost_together(e->c, e->s->costs, reduction->in, 2 * reduction->is.width);
    if (e->task->holds_rows) cost.work = 0, items *= 2; /* what looks heavy there is shared by the team */
    return unroll_for(e, cost, pattern_of(e->s->costs, reduction) != PATTERN_ACROSS, items);
}

/* For a sum of products that nothing else sees, moves to the product's own point and gives it; else NULL. */
static Node *product_in(Emitter *e, const Node *node, int place, Point *p) {
    const Node *plain = ir_plain_member(ir_as_reduction(node).combiner, place);
    if (!plain || plain->is.op != OP_ADD || !type_in(plain->is.type, FLOATS)) return NULL;
    for (Node *input = node->in[place]; fate_of(e->s, input)->users == 1 && !is_loaded(e, input);
         input = input->in[0]) {
        if (ir_is_op(input, OP_MUL) && !is_on_host(e->planner, input)) return input;
        if (input->is.kind != NODE_INDEX || input->is.partial || input->may_fail) break;
        *p = source_point(e, input, p);
    }
    return NULL;
}

/* Adds each product to the one before it as it is made, and the first to `from`, unless that is NULL. */
static void chain_products(Emitter *e, const Node *node, const Point *points, int count, const Val *from,
                           Val *totals) {
    for (int i = 0; i < node->is.width; i++)
        for (int j = 0; j < count; j++) {
            Point p = points[j];
            Node *product = product_in(e, node, i, &p);
            if (!product) break;
            Val a = element(e, product->in[0], &p), b = element(e, product->in[1], &p);
            const Val *before = j ? totals : from;
            totals[i] =
                before ? gen_op(e->g, OP_MULADD, a.type, (Val[]){a, b, before[i]}) : gen_mul(e->g, a, b);
        }
}

Val *as_tree(Emitter *e, Monoid m, Val *values, int count) {
    if (count == 1) return values;
    int half = count / 2;
    const Val *left = as_tree(e, m, values, half);
    const Val *right = as_tree(e, m, values + (ptrdiff_t)half * m.combiner.width, count - half);
    return combine(e, m, left, right);
}

/* One fold, for one row or several. */
typedef struct Folding {
    Node *node;
    int rows;
    Total *totals;
} Folding;

/* The points of all the rows, row by row. */
static Point *points_of(Emitter *e, const Folding *f, Node *const *positions, int count) {
    Point *points = NEW(e->arena, Point, f->rows * count);
    for (int j = 0; j < f->rows * count; j++) {
        points[j] = *f->totals[j / count].monoid.point;
        points[j].at[ir_as_reduction(f->node).iota->is.number] = positions[j % count];
    }
    return points;
}

static bool is_member(Combiner combiner, int place, const Node *node) {
    return node->is.kind == NODE_VAR && node->is.binder.id == combiner.binder.id &&
           node->is.number % combiner.width == place;
}

static bool only_compares(Emitter *e, Map *seen, Combiner combiner, int place, const Node *node) {
    void **visited = map_slot(e->arena, seen, &node->id, sizeof node->id);
    if (*visited || !(node->free & LEVEL(combiner.binder.level))) return true;
    *visited = seen;
    bool compares = ir_is_op(node, OP_LT) || ir_is_op(node, OP_LE);
    if (compares && is_member(combiner, place, node->in[0]) && is_member(combiner, place, node->in[1]))
        return true;
    for (int i = 0; i < node->count; i++)
        if (!only_compares(e, seen, combiner, place, node->in[i])) return false;
    return !is_member(combiner, place, node);
}

/* Whether the member is a place, as argmax has: the combiner picks one of two, and cares only for their
 * order. */
static bool is_place(Emitter *e, const Node *fold, int place) {
    Combiner combiner = ir_as_reduction(fold).combiner;
    const Node *picked = combiner.results[place];
    bool is = gen_on_gpu(e->g) && ir_is_op(picked, OP_SELECT) && is_member(combiner, place, picked->in[1]) &&
              is_member(combiner, place, picked->in[2]);
    Map seen = {0};
    for (int i = 0; is && i < combiner.width; i++)
        is = only_compares(e, &seen, combiner, place, i == place ? picked->in[0] : combiner.results[i]);
    return is && never_wraps(e, fold->in[place]);
}

/* Places are counted from the first point's. They are then constants, and LLVM settles their order. */
static Val *tree_of_inputs(Emitter *e, const Node *fold, Monoid m, const Point *points, Val *inputs,
                           int count) {
    int width = fold->is.width, place = 0;
    while (place < width && !is_place(e, fold, place)) place++;
    if (place == width || count == 1) return as_tree(e, m, inputs, count);
    Node *first = position(e, fold->in[place], points);
    for (int j = 0; j < count; j++)
        inputs[j * width + place] =
            index_value(e, ir_binary(e->graph, OP_SUB, position(e, fold->in[place], &points[j]), first));
    Val *some = as_tree(e, m, inputs, count);
    some[place] = gen_add(e->g, some[place], index_value(e, first));
    return some;
}

static Val *combine_some(Emitter *e, const Node *node, Monoid m, const Point *points, Val *inputs,
                         int count) {
    Val *some = tree_of_inputs(e, node, m, points, inputs, count);
    if (!e->c->options.unfused) chain_products(e, node, points, count, NULL, some);
    return some;
}

/* Rows that share a loop have totals of their own type, which can head the chains. */
static void continue_total(Emitter *e, const Node *node, Total total, const Point *points, Val *inputs,
                           int count) {
    const Val *before = total_so_far(e, total);
    Val *after = combine(e, total.monoid, before, as_tree(e, total.monoid, inputs, count));
    chain_products(e, node, points, count, before, after);
    set_total(e, total, after);
}

static void fold_some(Emitter *e, Node *const *positions, int count, int, void *env) {
    const Folding *f = env;
    const Point *points = points_of(e, f, positions, count);
    Val *inputs = inputs_at(e, f->node, points, f->rows * count);
    for (const Total *total = f->totals; total < f->totals + f->rows; total++) {
        if (f->rows > 1 && !e->c->options.unfused)
            continue_total(e, f->node, *total, points, inputs, count);
        else
            add_to_total(e, *total, combine_some(e, f->node, total->monoid, points, inputs, count));
        points += count;
        inputs += (ptrdiff_t)count * f->node->is.width;
    }
}

static void fold_held(Emitter *e, const Folding *f) {
    Held held = e->held;
    Monoid m = f->totals->monoid;
    int width = f->node->is.width;
    const Point *points = points_of(e, f, held.positions, held.lanes * held.groups);
    Val *inputs = inputs_at(e, f->node, points, held.lanes * held.groups);
    for (int group = 0, j = 0; group < held.groups; group++, j += held.lanes) {
        const Val *some = combine_some(e, f->node, m, points + j, inputs + (ptrdiff_t)j * width, held.lanes);
        add_to_total(e, *f->totals, choose(e, width, held.exists[group], some, identity_of(e, m)));
    }
}

/* Where order matters each thread takes one run of neighbours, rather than turns. */
static void fold_run(Emitter *e, Team team, Node *extent, Unroll unroll, Folding *f) {
    Node *run =
        index_times(e, ir_ceiling(e->graph, extent, index_times(e, team.size, unroll.lanes)), unroll.lanes);
    Node *first = index_mul(e, team.lane, run);
    walk(e, solo(e), first, ir_binary(e->graph, OP_MIN, index_add(e, first, run), extent), unroll, fold_some,
         f);
}

static Node *extent_at(Emitter *e, const Node *node, const Point *p) {
    return position(e, ir_length(node), p);
}

Val *fold_first(Emitter *e, Node *node, const Point *p, Team team, Node *count) {
    Monoid m = {ir_as_reduction(node).combiner, p};
    int threads = (int)team.size->high;
    bool in_turns = threads == 1 || m.combiner.commutes,
         is_held = in_turns && threads > 1 && count == e->held.length;
    Total total = new_total(e, m, !is_held && !is_short(count));
    Folding f = {node, 1, &total};
    Unroll unroll = unroll_of(e, node, e->fold_items);
    const Node *iota = ir_as_reduction(node).iota;
    if (is_segment(iota))
        unroll = (Unroll){1, unroll.lanes * unroll.groups < 4 ? 1 : 4};
    else if (threads > 1 && in_turns && node->axes & ~iota->axes)
        unroll = for_rows_of(e, unroll, count);
    if (is_held)
        fold_held(e, &f);
    else if (in_turns)
        walk(e, team, ir_int(e->graph, 0), count, unroll, fold_some, &f);
    else
        fold_run(e, team, count, unroll, &f);
    Val *values = total_so_far(e, total);
    return threads == 1 ? values : team_fold(e, m, values, threads);
}

Val *fold(Emitter *e, Node *node, const Point *p, Team team) {
    Node *count = in_all_lanes(e, extent_at(e, node, p));
    return gen_on_gpu(e->g) ? fold_first(e, node, p, team, count) : fold_on_cpu(e, node, p, count);
}

static Folding new_folding(Emitter *e, Accesses rows, bool is_long) {
    Folding f = {rows.items->node, rows.count, NEW(e->arena, Total, rows.count)};
    for (int i = 0; i < rows.count; i++)
        f.totals[i] = new_total(e, (Monoid){ir_as_reduction(f.node).combiner, &rows.items[i].point}, is_long);
    return f;
}

/* Each turn here takes few elements of many rows, and widening is slow; so only the total of a stretch is
 * widened. */
void fold_in_stretches(Emitter *e, Accesses rows, int length, Walker *walker, void *env) {
    Node *node = rows.items->node, *extent = extent_at(e, node, &rows.items->point);
    Folding f = new_folding(e, rows, length > 0);
    if (!length) {
        walker(e, ir_int(e->graph, 0), extent, fold_some, &f, env);
    } else {
        Val count = index_value(e, extent);
        GEN_FOR (e->g, start, gen_int(e->g, 0), count, gen_int(e->g, length)) {
            Folding stretch = new_folding(e, rows, false);
            Node *first = local(e, start, length);
            walker(e, first, ir_binary(e->graph, OP_MIN, index_plus(e, first, length), extent), fold_some,
                   &stretch, env);
            for (int i = 0; i < rows.count; i++)
                add_to_total(e, f.totals[i], total_so_far(e, stretch.totals[i]));
        }
    }
    for (int i = 0; i < rows.count; i++)
        remember(e, node, &rows.items[i].point, total_so_far(e, f.totals[i]));
}

static void walk_alone(Emitter *e, Node *first, Node *end, Visit *visit, void *env, void *unroll) {
    walk(e, solo(e), first, end, *(Unroll *)unroll, visit, env);
}

static void fold_rows(Emitter *e, Accesses rows, const Node *extent) {
    int sharing =
        is_sliding(e->s->costs, rows.items->node) ? 1 : rows.count; /* such rows load the same elements */
    Unroll unroll = unroll_of(e, rows.items->node, e->fold_items / sharing);
    fold_in_stretches(e, rows, is_short(extent) ? 0 : STRETCH_TURNS * unroll.lanes * unroll.groups,
                      walk_alone, &unroll);
}

void fold_together(Emitter *e, Accesses folds) {
    EACH (first, folds) {
        if (recall(e, first->node, &first->point)) continue;
        Node *extent = extent_at(e, first->node, &first->point);
        Scope *scope = scope_at(e, first->node, &first->point);
        Accesses rows = {0};
        EACH (other, folds)
            if (other->node == first->node && extent_at(e, other->node, &other->point) == extent &&
                scope_at(e, other->node, &other->point) == scope)
                PUSH(e->arena, rows, *other);
        if (rows.count > 1)
            GEN_IN (e->g, scope) fold_rows(e, rows, extent);
    }
}
