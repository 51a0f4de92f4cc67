/* Walks across lanes, and how an index moves from each lane to the next. */
#include "compiler/codegen/cpu/lanes.h"

#include "compiler/analysis/shifts.h"

enum { ROW_TURNS = 2 }; /* in a shorter row, too many turns would cross its end */

/* ---- Walking */

static void walk_turns(Emitter *e, Var next, Range range, Lanes *lanes, Var limit, LaneVisit *visit,
                       void *env) {
    Gen *g = e->g;
    GEN_LOOP (g) {
        Val first = gen_get(g, next);
        if (limit.ref) {
            Val end = gen_get(g, limit), last = gen_with(g, OP_SUB, end, lanes->count);
            gen_while(g, gen_less(g, first, end));
            gen_while(g, gen_binary(g, OP_LE, index_value(e, range.first), last));
            first = gen_binary(g, OP_MIN, first, last);
        } else {
            gen_while(g,
                      gen_binary(g, OP_LE, first, index_value(e, index_plus(e, range.end, -lanes->count))));
        }
        lanes->loop = g->scope;
        lanes->lane = local(e, gen_lane_numbers(g, lanes->count), 1);
        g->scope->lanes = lanes;
        visit(e, index_add(e, local(e, first, 1), lanes->lane), env);
        gen_set(g, next, gen_with(g, OP_ADD, first, lanes->count));
        if (limit.ref)
            GEN_IN (g, lanes->loop->parent->parent)
                gen_set(g, limit, index_value(e, index_plus(e, range.end, -lanes->margin)));
    }
}

void walk_lanes(Emitter *e, Range range, int lanes, bool overlaps, LaneVisit *visit, void *env) {
    Gen *g = e->g;
    Val end = index_value(e, range.end);
    Var next = gen_var(g, index_value(e, range.first)), limit = overlaps ? gen_var(g, end) : (Var){0};
    Lanes *both = COPY(e->arena, Lanes, ((Lanes[]){{lanes}, {1}}), 2);
    GEN_LOOP (g) {
        if (lanes > 1) walk_turns(e, next, range, &both[0], limit, visit, env);
        if (lanes > 1) g->scope->lanes = &both[1];
        Val at = gen_get(g, next);
        gen_while(g, gen_less(g, at, end));
        visit(e, local(e, at, 1), env);
        gen_set(g, next, gen_with(g, OP_ADD, at, 1));
    }
}

/* ---- Indices along the lanes */

/* In lane k an index is `first + k * step`. Both are NULL for one that is scattered. */
typedef struct Line {
    Node *first, *step;
} Line;

static bool is_level(Line line) { return line.step && ir_is_int(line.step, 0); }
static bool has_neighbours(Line line) { return line.step && ir_is_int(line.step, 1); }
static Line level(Emitter *e, Node *index) { return (Line){index, ir_int(e->graph, 0)}; }
static Line line_of(Emitter *e, Node *index);

static Node *last_of(Emitter *e, Line line) {
    return index_add(e, line.first, index_times(e, line.step, gen_lanes(e->g) - 1));
}

static void assume_less(Emitter *e, Node *a, Node *b) {
    gen_assume(e->g, index_value(e, ir_binary(e->graph, OP_LT, a, b)));
}

/* The row or the column of a flat position. */
static Line line_in_row(Emitter *e, Node *index, Line flat, Node *length) {
    Sizes *sizes = &e->c->sizes;
    if (!has_neighbours(flat) ||
        !size_reaches(sizes, size_of_extent(sizes, length), ROW_TURNS * gen_lanes(e->g)))
        return (Line){0};
    Line column = {ir_binary(e->graph, OP_IMOD, flat.first, length), flat.step};
    GEN_IN (e->g, scope_at(e, index, &(Point){0})) assume_less(e, last_of(e, column), length);
    return index->is.op == OP_IMOD ? column : level(e, ir_binary(e->graph, OP_IDIV, flat.first, length));
}

static Line line_of_op(Emitter *e, Node *index) {
    Graph *g = e->graph;
    Op op = index->is.op;
    Line a = line_of(e, index->in[0]), b = line_of(e, index->in[1]);
    if (!a.step || !b.step) return (Line){0};
    if (is_level(a) && is_level(b)) return level(e, ir_binary(g, op, a.first, b.first));
    if (op == OP_ADD || op == OP_SUB)
        return (Line){ir_binary(g, op, a.first, b.first), ir_binary(g, op, a.step, b.step)};
    if (op == OP_MUL && (is_level(a) || is_level(b)))
        return (Line){index_mul(e, a.first, b.first),
                      is_level(a) ? index_mul(e, a.first, b.step) : index_mul(e, a.step, b.first)};
    return (op == OP_IDIV || op == OP_IMOD) && is_level(b) ? line_in_row(e, index, a, b.first) : (Line){0};
}

static Line line_of(Emitter *e, Node *index) {
    if (!in_lanes(e) || !scope_at(e, index, &(Point){0})->lanes) return level(e, index);
    if (index == e->g->scope->lanes->lane) return (Line){ir_int(e->graph, 0), ir_int(e->graph, 1)};
    if (index->is.kind == NODE_VAR) return lanes_of(index_value(e, index)) > 1 ? (Line){0} : level(e, index);
    if (index->count != 2) return (Line){0};
    const Line *known = map_get(&e->lines, &index->id, sizeof index->id);
    if (known) return *known;
    Line line = line_of_op(e, index);
    *map_slot(e->arena, &e->lines, &index->id, sizeof index->id) = COPY(e->arena, Line, &line, 1);
    return line;
}

static Node *along(Emitter *e, Node *first, Node *step) {
    return ir_is_int(step, 0) ? first : index_add(e, first, index_mul(e, step, e->g->scope->lanes->lane));
}

Node *straightened(Emitter *e, Node *index) {
    Line line = line_of(e, index);
    return line.step ? along(e, line.first, line.step) : index;
}

Node *renewed(Emitter *e, Node *index) {
    Line line = line_of(e, index);
    Node *first = local(e, index_value(e, line.step ? line.first : index), 1);
    return line.step ? along(e, first, line.step) : first;
}

Val in_each_lane(Emitter *e, Val value) { return gen_spread(e->g, value, gen_lanes(e->g)); }

Node *in_all_lanes(Emitter *e, Node *index) {
    Line line = line_of(e, index);
    if (is_level(line)) return line.first;
    Val each = index_value(e, index), first = gen_lane(e->g, each, gen_int(e->g, 0));
    gen_assume(e->g, gen_binary(e->g, OP_EQ, each, first));
    return local(e, first, 1);
}

static Val is_below(Emitter *e, Node *index, Val extent) {
    Val at = gen_convert(e->g, ARR_U64, index_value(e, index));
    return gen_less(e->g, at, gen_convert(e->g, ARR_U64, extent));
}

Val is_within(Emitter *e, Node *index, Node *length, const Point *p) {
    Gen *g = e->g;
    if (!in_lanes(e)) {
        Val at = gen_convert(g, ARR_U64, index_value(e, index));
        return gen_less(g, at, gen_convert(g, ARR_U64, element(e, length, p)));
    }
    Line line = line_of(e, index);
    Val extent = element(e, length, p);
    if (has_neighbours(line) && lanes_of(extent) == 1) {
        Val starts = is_below(e, line.first, extent),
            all = gen_and(g, starts, is_below(e, last_of(e, line), extent));
        Val before = gen_with(g, OP_LT, index_value(e, last_of(e, line)), 0);
        Val after = gen_binary(g, OP_LE, extent, index_value(e, line.first));
        gen_assume(g, gen_binary(g, OP_OR, all, gen_binary(g, OP_OR, before, after)));
        return all;
    }
    Val each = is_below(e, straightened(e, index), extent), all = gen_all(g, each);
    if (lanes_of(each) > 1) gen_assume(g, gen_binary(g, OP_EQ, all, gen_any(g, each)));
    return all;
}

Ptr lanes_address(Emitter *e, Ptr base, Node *offset) {
    Line line = line_of(e, offset);
    Val first = index_value(e, line.step ? line.first : offset);
    if (lanes_of(first) > 1) return (Ptr){base.ref, base.type, gen_lanes(e->g), in_each_lane(e, first)};
    Ptr at = gen_offset(e->g, base, first);
    if (!line.step || is_level(line)) return at;
    return (Ptr){at.ref, at.type, gen_lanes(e->g), index_value(e, line.step)};
}

bool is_gather(Emitter *e, const Node *source, Axes partial, const Point *q) {
    int axis = top_bit(partial);
    return rank_of(partial) == 1 && !source->may_fail && !source->ragged && !line_of(e, q->at[axis]).step;
}

/* Lanes that are out of range read the first element, which exists if any lane is in range. */
Val gather(Emitter *e, Node *source, int axis, Point q) {
    Gen *g = e->g;
    Val inside = is_below(e, q.at[axis], element(e, ir_extent(source->iotas[axis]), &q));
    Val zero = gen_const(g, source->is.type, (Scalar){{0}});
    Var value = gen_var(g, in_each_lane(e, zero));
    GEN_IF (g, gen_any(g, inside)) {
        q.at[axis] = local(e, gen_select(g, inside, index_value(e, q.at[axis]), gen_int(g, 0)), 1);
        gen_set(g, value, gen_select(g, inside, element(e, source, &q), zero));
    }
    return gen_get(g, value);
}

int lanes_sharing(const Node *node) {
    bool divides = ir_is_op(node, OP_IDIV) && node->axes && node->formula;
    return divides && (ir_is_int(node->in[1], 2) || ir_is_int(node->in[1], 4)) ? (int)node->in[1]->is.value.i
                                                                               : 1;
}

Val shared_quotient(Emitter *e, const Node *node, const Point *p) {
    Gen *g = e->g;
    int sharing = lanes_sharing(node), lanes = gen_lanes(g) / sharing;
    if (sharing == 1 || lanes < 2) return (Val){0};
    Line line = line_of(e, position(e, node->in[0], p));
    if (!has_neighbours(line)) return (Val){0};
    Val first = index_value(e, line.first);
    gen_assume(g, gen_with(g, OP_EQ, gen_with(g, OP_AND, first, sharing - 1), 0));
    return gen_add(g, gen_with(g, OP_IDIV, first, sharing), gen_lane_numbers(g, lanes));
}

/* ---- Stencils */

/* How many places at one end of a row do more than add the usual offset. */
static int margin_of(const Offsets *offsets, int end) {
    int outwards = end ? offsets->usual : -offsets->usual, margin = outwards > 0 ? outwards : 0;
    for (int k = margin; k < MAX_OFFSET; k++)
        if (offsets->at_ends[end][k] != offsets->usual) margin = k + 1;
    return margin;
}

static void assume_long(Emitter *e, const Node *extent) {
    const Node *length = length_under(extent);
    Node *too_short = ir_int(e->graph, LEAST_EXTENT - 1);
    assume_less(e, too_short, (Node *)extent);
    if (length) assume_less(e, too_short, (Node *)length);
}

/* The position of a near neighbour, as it is away from the ends; NULL for any other position. */
static Node *inner_shift(Emitter *e, const Node *at, const Node *extent, const Point *p) {
    Sizes *sizes = &e->c->sizes;
    const Node *iota = rank_of(at->axes) == 1 ? at->iotas[top_bit(at->axes)] : at;
    if (at == iota || ir_extent(iota) != extent || !is_on_host(e->planner, extent)) return NULL;
    Node *own = p->at[iota->is.number];
    Line line = line_of(e, own);
    Offsets offsets = {0};
    if (!has_neighbours(line) || !find_offsets(at, iota, extent, &offsets) ||
        !size_reaches(sizes, size_of_extent(sizes, extent), LEAST_EXTENT))
        return NULL;

    int before = margin_of(&offsets, 0), after = margin_of(&offsets, 1);
    if (!is_offset(at, iota)) assume_long(e, extent);
    if (before) assume_less(e, ir_int(e->graph, before - 1), line.first);
    if (after) assume_less(e, last_of(e, line), index_plus(e, ir_extent(iota), -after));
    Lanes *lanes = e->g->scope->lanes;
    int64_t ahead = after + constant_part(own);
    if (after && ahead > lanes->margin && ahead < lanes->count) lanes->margin = (int)ahead;
    return index_plus(e, own, offsets.usual);
}

Point lanes_source_point(Emitter *e, const Node *index, const Point *p, Axes *partial) {
    const Node *source = index->in[0];
    Point q = {.frame = p->frame};
    ir_positions(index, q.at);
    EACH_AXIS (k, source->axes) {
        Node *shifted = inner_shift(e, q.at[k], ir_extent(source->iotas[k]), p);
        if (shifted) *partial &= ~AXIS(k);
        q.at[k] = shifted ? shifted : position(e, q.at[k], p);
    }
    return q;
}
