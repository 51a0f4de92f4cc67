/* Loops over a range of positions: alone, as a team, or as the whole launch. */
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/gpu.h"

Team solo(Emitter *e) { return (Team){ir_int(e->graph, 0), ir_int(e->graph, 1)}; }

Unroll unroll_for(Emitter *e, Cost cost, bool along, int items) {
    int most = e->c->tuning.unrolled_work / (cost.work + 1);
    Unroll unroll = {1, 1, .whole = cost.work * SHORT_EXTENT < HEAVY_WORK};
    int lanes = gen_on_gpu(e->g) && along ? VECTOR_BYTES / (cost.bytes ? cost.bytes : 4) : 1;
    while (unroll.lanes < lanes &&
           (2 * unroll.lanes <= most || (unroll.lanes < 4 && !cost.loops && cost.work < HEAVY_WORK)))
        unroll.lanes *= 2;
    while (2 * unroll.lanes * unroll.groups <= (items < most ? items : most)) unroll.groups *= 2;
    return unroll;
}

Unroll for_rows_of(Emitter *e, Unroll unroll, const Node *length) {
    while (!is_multiple(e, length, unroll.lanes)) unroll.lanes /= 2, unroll.groups *= 2;
    return unroll;
}

/* Takes whole turns of that size, from `next` on, while they fit. */
static void walk_turns(Emitter *e, Team team, Var next, Node *end, Unroll unroll, Visit *visit, void *env) {
    Gen *g = e->g;
    int count = unroll.lanes * unroll.groups;
    Node *stride = index_times(e, team.size, unroll.lanes), **positions = NEW(e->arena, Node *, count);
    GEN_LOOP (g) {
        Node *first = local(e, gen_get(g, next), unroll.lanes);
        for (int i = 0; i < count; i++)
            positions[i] = index_plus(e, index_add(e, first, index_times(e, stride, i / unroll.lanes)),
                                      i % unroll.lanes);
        Val last = index_value(e, positions[count - 1]);
        gen_while(g, gen_less(g, last, index_value(e, end)));
        visit(e, positions, count, unroll.lanes, env);
        gen_set(g, next, index_value(e, index_add(e, first, index_times(e, stride, unroll.groups))));
    }
}

static void walk_singly(Emitter *e, Team team, Node *first, Node *end, Visit *visit, void *env) {
    Val from = index_value(e, index_add(e, first, team.lane)), to = index_value(e, end),
        step = index_value(e, team.size);
    GEN_FOR (e->g, i, from, to, step) {
        Node *at = local(e, i, 1);
        visit(e, &at, 1, 1, env);
    }
}

static void walk_whole(Emitter *e, int count, Visit *visit, void *env) {
    Node *positions[SHORT_EXTENT];
    for (int i = 0; i < count; i++) positions[i] = ir_int(e->graph, i);
    if (count > 0) visit(e, positions, count, 1, env);
}

void walk(Emitter *e, Team team, Node *first, Node *end, Unroll unroll, Visit *visit, void *env) {
    int lanes = unroll.lanes;
    if (unroll.whole && ir_is_int(team.size, 1) && ir_is_int(first, 0) && is_short(end)) {
        walk_whole(e, (int)end->high, visit, env);
    } else if (lanes * unroll.groups == 1) {
        walk_singly(e, team, first, end, visit, env);
    } else {
        Var next = gen_var(e->g, index_value(e, index_add(e, first, index_times(e, team.lane, lanes))));
        if (unroll.groups > 1) walk_turns(e, team, next, end, unroll, visit, env);
        walk_turns(e, team, next, end, (Unroll){lanes, 1}, visit, env);
        if (is_multiple(e, end, lanes)) return;
        Node *tail = index_times(e, ir_binary(e->graph, OP_IDIV, end, ir_int(e->graph, lanes)), lanes);
        walk_singly(e, team, ir_binary(e->graph, OP_MAX, tail, first), end, visit, env);
    }
}

Node *blocks_for(Emitter *e, Node *count, int64_t each) {
    Node *blocks = ir_ceiling(e->graph, count, ir_int(e->graph, each));
    return ir_binary(e->graph, OP_MIN, blocks, ir_int(e->graph, INT32_MAX));
}

void walk_grid(Emitter *e, Node *count, Unroll unroll, Visit *visit, void *env) {
    Gen *g = e->g;
    if (!e->blocks) e->blocks = blocks_for(e, count, (int64_t)e->threads * unroll.lanes * unroll.groups);
    Val block = gen_with(g, OP_IDIV, gpu_block(g), e->crowds),
        blocks = gen_with(g, OP_IDIV, gpu_block_count(g), e->crowds);
    Val thread = gen_add(g, gen_with(g, OP_MUL, block, e->threads), gpu_thread(g));
    Team grid = {local(e, thread, 1), index_times(e, local(e, blocks, 1), e->threads)};
    walk(e, grid, ir_int(e->graph, 0), count, unroll, visit, env);
}

static void visit_teams(Emitter *e, Val first, Val count, RowVisit *visit, void *env) {
    Gen *g = e->g;
    int64_t threads = e->team.size->high * e->abreast;
    if (threads == e->threads) {
        visit(e, local(e, first, 1), gen_number(g, ARR_BOOL, true), env);
        return;
    }
    Val row = gen_add(g, first, gen_with(g, OP_IDIV, gpu_thread(g), threads));
    visit(e, local(e, gen_binary(g, OP_MIN, row, gen_with(g, OP_SUB, count, 1)), 1), gen_less(g, row, count),
          env);
}

/* A loop keeps every address in registers, so there is one only if the launch may have too few blocks. */
void walk_teams(Emitter *e, Node *rows, RowVisit *visit, void *env) {
    Gen *g = e->g;
    int64_t each = e->threads / (e->team.size->high * e->abreast);
    Val count = index_value(e, rows), own = gen_with(g, OP_MUL, gpu_block(g), each);
    e->blocks = blocks_for(e, rows, each);
    if (!e->bins && !e->frame &&
        size_holds(&e->c->sizes, ir_binary(e->graph, OP_LE, rows, ir_int(e->graph, each * INT32_MAX))))
        visit_teams(e, own, count, visit, env);
    else
        GEN_FOR (g, first, own, count, gen_with(g, OP_MUL, gpu_block_count(g), each))
            visit_teams(e, first, count, visit, env);
}

const char *threads_a_row(const Emitter *e) {
    const char *row = e->abreast > 1 ? "column" : "row";
    int size = (int)e->team.size->high;
    return size > 1 ? arena_printf(e->arena, "%d threads a %s", size, row)
                    : arena_printf(e->arena, "a thread a %s", row);
}

void walk_serially(Emitter *e, Nodes iotas, Axes fixed, const Point *p, PointVisit *visit, void *env) {
    if (!iotas.count) {
        visit(e, p, env);
        return;
    }
    const Node *iota = iotas.items[0];
    Nodes rest = {iotas.items + 1, iotas.count - 1};
    if (fixed >> iota->is.number & 1) {
        walk_serially(e, rest, fixed, p, visit, env);
        return;
    }
    Point q = *p;
    Val end = element(e, ir_extent(iota), p);
    GEN_FOR (e->g, i, gen_int(e->g, 0), end, gen_int(e->g, 1)) {
        q.at[iota->is.number] = local(e, i, 1);
        walk_serially(e, rest, fixed, &q, visit, env);
    }
}
