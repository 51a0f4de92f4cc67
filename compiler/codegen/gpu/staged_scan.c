/* The block puts the row in shared memory, and each thread then scans a run of it in place. */
#include "compiler/codegen/gpu/staged_scan.h"

#include "compiler/codegen/gpu/collective.h"

typedef struct Staging {
    Node *scan;
    Monoid monoid;
    Ptr *row; /* by member */
} Staging;

static void stage_inputs(Emitter *e, Node *const *positions, int count, int, void *env) {
    const Staging *s = env;
    int width = s->scan->is.width;
    Point *points = NEW(e->arena, Point, count);
    for (int j = 0; j < count; j++) {
        points[j] = *s->monoid.point;
        points[j].at[top_bit(s->scan->axes)] = positions[j];
    }
    const Val *inputs = inputs_at(e, s->scan, points, count);
    for (int j = 0; j < count; j++)
        store_tuple(e, s->row, width, index_value(e, positions[j]), inputs + (ptrdiff_t)j * width);
}

static Val *total_before_thread(Emitter *e, Monoid m, Val *own) {
    Val *through = team_scan(e, m, own, WARP), *all;
    const Val *earlier_warps = scan_warps(e, m, from_last(e, m, through, WARP), &all);
    return combine(e, m, earlier_warps, from_previous(e, m, through, WARP));
}

static void scan_runs(Emitter *e, const Staging *s, Val length, int run) {
    Gen *g = e->g;
    Monoid m = s->monoid;
    int width = m.combiner.width;
    Val first = gen_with(g, OP_MUL, gpu_thread(g), run),
        left = gen_convert(g, ARR_I32, gen_sub(g, length, first));
    Val **totals = NEW(e->arena, Val *, run + 1); /* of the run's first so many */
    totals[0] = identity_of(e, m);
    for (int k = 0; k < run; k++) {
        const Val *item = load_tuple(e, s->row, width, gen_with(g, OP_ADD, first, k));
        item = choose(e, width, gen_less(g, gen_number(g, ARR_I32, k), left), item, totals[0]);
        totals[k + 1] = combine(e, m, totals[k], item);
    }
    const Val *before = total_before_thread(e, m, totals[run]);
    bool is_inclusive = !(s->scan->is.flags & EXCLUSIVE);
    for (int k = 0; k < run; k++)
        store_tuple(e, s->row, width, gen_with(g, OP_ADD, first, k),
                    combine(e, m, before, totals[k + is_inclusive]));
}

void scan_into_shared(Emitter *e, Node *scan, const Point *row) {
    Gen *g = e->g;
    const Fate *fate = fate_of(e->s, scan);
    Reduction parts = ir_as_reduction(scan);
    int rows_axis = __builtin_ctz(scan->axes), run = fate->room / e->threads | 1; /* odd, to use every bank */
    Point own = {.frame = row->frame};
    own.at[rows_axis] = row->at[e->task->shape.items[0]->is.number];
    Staging s = {scan, {parts.combiner, &own}, NEW(e->arena, Ptr, scan->is.width)};
    for (int i = 0; i < scan->is.width; i++) {
        s.row[i] = gpu_shared(g, scan->in[i]->is.type, run * e->threads);
        if (fate->members[i])
            bind_storage(e, buffer_of(e->s, fate->members[i]),
                         (Storage){s.row[i], AXIS(rows_axis), ir_int(e->graph, 0), ir_int(e->graph, 1)});
    }
    Unroll unroll = unroll_of(e, scan, e->fold_items);
    int items = unroll.lanes * unroll.groups, share = (fate->room + e->threads - 1) / e->threads;
    gpu_barrier(g); /* the row before may still be in use */
    walk(e, e->team, ir_int(e->graph, 0), ir_extent(parts.iota), (Unroll){1, items < share ? items : share},
         stage_inputs, &s);
    gpu_barrier(g);
    scan_runs(e, &s, index_value(e, ir_extent(parts.iota)), run);
    gpu_barrier(g);
}
