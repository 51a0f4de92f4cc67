/* Sinks on the CPU. For the sake of lanes, all that they write, and where, is worked out before anything is
 * written. */
#include "compiler/codegen/cpu/traversals.h"

enum { SCATTERED_WORK = 48 }; /* less does not repay taking lanes apart to write them */

bool must_be_serial(const Emitter *e, int rows) {
    bool meet = false;
    EACH (node, e->task->scatters) {
        Scatter scatter = ir_as_scatter(*node);
        for (int j = 0; j < rows && !scatter.unique; j++)
            meet |= j >= scatter.rank || scatter.at[j] != scatter.domain[j];
    }
    return meet;
}

bool has_plain_writes(Scatter scatter) {
    bool all = true;
    for (int i = 0; i < scatter.combiner.width; i++)
        all &= ir_plain_identity(scatter.combiner, i, &(Scalar){0});
    return all;
}

static bool writes_neighbours(Scatter scatter) {
    if (!scatter.rank || !scatter.domain_rank) return false;
    Axes last = scatter.domain[scatter.domain_rank - 1]->axes;
    const Node *at = scatter.at[scatter.rank - 1];
    return at->formula && at->axes & last && !(scatter.mask->axes & last);
}

bool sinks_suit_lanes(Emitter *e, Survey survey) {
    EACH (node, e->task->scatters) {
        Scatter scatter = ir_as_scatter(*node);
        if (!has_plain_writes(scatter) ||
            !(writes_neighbours(scatter) || survey.cost.work >= SCATTERED_WORK * e->task->scatters.count))
            return false;
    }
    return !e->task->rider || is_straight(e, ir_as_reduction(e->task->rider).combiner);
}

/* One of two, since LLVM would turn a choice that involves a plain variable back into a branch. */
static Ptr spare_cell(Emitter *e, Type type) {
    Gen *g = e->g;
    Ptr cell = {0};
    GEN_IN (g, e->root) {
        cell = gen_offset(g, gen_local(g, type, 2), gen_with(g, OP_AND, e->first_block, 1));
        gen_set(g, cell, gen_const(g, type, (Scalar){{0}}));
    }
    return cell;
}

/* A branch on data would often be mispredicted, so a write that does not happen goes to a spare cell. */
static void write_if(Emitter *e, const Write *w, Val happens, Ptr *cells, const Val *values) {
    Gen *g = e->g;
    Scatter scatter = ir_as_scatter(w->node);
    if (scatter.mask->formula || !scatter.mask->axes || cells->lanes || !has_plain_writes(scatter)) {
        GEN_IF (g, happens) write_alone(e, w, cells, values);
        return;
    }
    for (int i = 0; i < scatter.width; i++) {
        cells[i] = gen_select_pointer(g, happens, cells[i], spare_cell(e, cells[i].type));
        gen_mark_unpredictable(g, cells[i].ref);
    }
    write_alone(e, w, cells, values);
}

static void write_lanes(Emitter *e, const Write *w, Ptr *cells) {
    Gen *g = e->g;
    if (!in_lanes(e) || (is_contiguous(*cells) && lanes_of(w->happens) == 1)) {
        write_if(e, w, w->happens, cells, w->values);
        return;
    }
    int width = w->node->is.width;
    Val *values = NEW(e->arena, Val, width);
    Ptr *own = NEW(e->arena, Ptr, width);
    for (int k = 0; k < gen_lanes(g); k++) {
        Val lane = gen_int(g, k);
        for (int i = 0; i < width; i++) {
            own[i] = gen_lane_pointer(g, cells[i], lane);
            values[i] = gen_lane(g, in_each_lane(e, w->values[i]), lane);
        }
        write_if(e, w, gen_lane(g, in_each_lane(e, w->happens), lane), own, values);
    }
}

void run_cpu_sinks(Emitter *e, const Point *points, int count) {
    Accesses stores = stores_at(e, points, count);
    Ptr *places = NEW(e->arena, Ptr, stores.count);
    for (int i = 0; i < stores.count; i++) {
        Access *store = &stores.items[i];
        store->value = compute(e, store->node, &store->point);
        places[i] = address_of(e, store->node, &store->point, WRITTEN);
    }
    Nodes scatters = e->task->scatters;
    Write *writes = NEW(e->arena, Write, count * scatters.count);
    Ptr **cells = NEW(e->arena, Ptr *, count * scatters.count);
    for (int i = 0; i < count * scatters.count; i++) {
        writes[i] = plan_write(e, scatters.items[i % scatters.count], &points[i / scatters.count]);
        cells[i] = cells_of(e, &writes[i], WRITTEN);
    }
    ride(e, points, count);

    for (int i = 0; i < stores.count; i++) gen_set(e->g, places[i], stores.items[i].value);
    for (int i = 0; i < count * scatters.count; i++) write_lanes(e, &writes[i], cells[i]);
}
