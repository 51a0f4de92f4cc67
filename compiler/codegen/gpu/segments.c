/* A small team folds an ordinary segment. A long one would leave the device waiting for that team, so it is
 * put on a list, and the whole block then folds each segment there in turn. */
#include "compiler/codegen/gpu/segments.h"

#include "compiler/codegen/gpu/collective.h"

enum { LONG_SHARE = 32 }; /* elements for each thread of a team */

static Val *fold_by_block(Emitter *e, Node *node, Val row) {
    Point p = {.frame = e->frame};
    unflatten(e, e->task->shape.items, e->task->rows, local(e, row, 1), 1, &p);
    Point own = point_of(e, node, &p);
    return fold(e, node, &own, (Team){local(e, gpu_thread(e->g), 1), ir_int(e->graph, e->threads)});
}

Val *fold_segment(Emitter *e, Node *node, Node *row, const Point *p) {
    Gen *g = e->g;
    Reduction parts = ir_as_reduction(node);
    Monoid m = {parts.combiner, p};
    Ptr count = gpu_shared(g, ARR_U32, 1), rows = gpu_shared(g, ARR_I64, e->threads / e->task->team);
    GEN_IF (g, gen_with(g, OP_EQ, gpu_thread(g), 0)) gen_set(g, count, gen_number(g, ARR_U32, 0));
    gpu_barrier(g);

    Val own = index_value(e, row), length = element(e, ir_extent(parts.iota), p);
    Val is_short = gen_with(g, OP_LE, length, (int64_t)LONG_SHARE * e->task->team);
    GEN_IF (g,
            gen_and(g, gen_unary(g, OP_NOT, is_short), gen_with(g, OP_EQ, index_value(e, e->team.lane), 0)))
        gen_store(g, rows, gen_atomic(g, OP_ADD, count, gen_number(g, ARR_U32, 1)), own);
    Total result = new_total(e, m, false);
    set_total(e, result,
              fold_first(e, node, p, e->team, local(e, gen_select(g, is_short, length, gen_int(g, 0)), 1)));
    gpu_barrier(g);

    Val listed = gen_convert(g, ARR_I64, gen_get(g, count));
    GEN_FOR (g, i, gen_int(g, 0), listed, gen_int(g, 1)) {
        Val other = gen_load(g, rows, i);
        const Val *values = fold_by_block(e, node, other);
        GEN_IF (g, gen_binary(g, OP_EQ, other, own)) set_total(e, result, values);
    }
    gpu_barrier(g); /* the next rows start a new list */
    return total_so_far(e, result);
}
