/* A fold that rides a scan, a march or a map. Each thread totals the elements that it makes; the threads of a
 * row then combine those, through a second kernel if the row is cut into tiles. */
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/collective.h"

bool is_ridden_total(const Task *task, const Node *node) {
    return node->is.kind == NODE_MEMBER && node->in[0] == task->rider;
}

static Monoid rider_monoid(Emitter *e, const Point *row) {
    return (Monoid){ir_as_reduction(e->task->rider).combiner,
                    e->task->node ? scan_monoid(e, row).point : row};
}

void begin_riding(Emitter *e, const Point *row) {
    if (e->task->rider)
        e->ridden = COPY(e->arena, Total, (Total[]){new_total(e, rider_monoid(e, row), true)}, 1);
}

void ride(Emitter *e, const Point *points, int count) {
    if (!e->task->rider) return;
    Point *own = NEW(e->arena, Point, count);
    for (int j = 0; j < count; j++)
        own[j] = e->task->node ? point_of(e, e->task->node, &points[j]) : points[j];
    Val *inputs = inputs_at(e, innermost_rider(e->task->rider), own, count);
    add_to_total(e, *e->ridden, as_tree(e, e->ridden->monoid, inputs, count));
}

static Val *team_total(Emitter *e, int team) {
    Val *values = total_so_far(e, *e->ridden);
    return team > 1 ? team_fold(e, e->ridden->monoid, values, team) : values;
}

static Val is_leader(Gen *g, int team) {
    return team > 1 ? gen_with(g, OP_EQ, gen_with(g, OP_AND, gpu_thread(g), team - 1), 0)
                    : gen_number(g, ARR_BOOL, true);
}

void end_riding(Emitter *e, int team) {
    if (!e->task->rider) return;
    const Val *values = team_total(e, team);
    GEN_IF (e->g, is_leader(e->g, team))
        EACH (node, e->task->stores) {
            if (!is_ridden_total(e->task, *node)) continue;
            Storage storage = storage_of(e, buffer_of(e->s, *node), WRITTEN);
            gen_set(e->g, address_in(e, storage, *node, e->ridden->monoid.point), values[(*node)->is.number]);
        }
}

/* ---- Tiles */

const int *end_riding_tile(Emitter *e, Val tile) {
    const Node *rider = e->task->rider;
    if (!rider) return NULL;
    const int *slots = new_partial_totals(e->planner, rider, e->blocks);
    const Val *values = team_total(e, e->threads);
    GEN_IF (e->g, is_leader(e->g, e->threads))
        store_tuple(e, partial_totals(e, rider, slots, WRITTEN), rider->is.width, tile, values);
    return slots;
}

static void add_tiles(Emitter *e, Node *const *positions, int count, int, void *totals) {
    for (int j = 0; j < count; j++)
        add_to_total(e, *e->ridden,
                     load_tuple(e, totals, e->task->rider->is.width, index_value(e, positions[j])));
}

void fold_ridden_tiles(Emitter *e, const int *slots, Node *tiles) {
    Node *along;
    Nodes iotas = e->task->node ? scan_rows(e, &along) : (Nodes){0};
    e->blocks = ir_count(e->graph, iotas.items, iotas.count);
    Node *row = local(e, gpu_block(e->g), 1), *first = index_mul(e, row, tiles);
    Point p = {0};
    unflatten(e, iotas.items, iotas.count, row, 1, &p);
    begin_riding(e, &p);
    Team block = {local(e, gpu_thread(e->g), 1), ir_int(e->graph, e->threads)};
    walk(e, block, first, index_add(e, first, tiles), (Unroll){1, 4}, add_tiles,
         partial_totals(e, e->task->rider, slots, READ_ONLY));
    end_riding(e, e->threads);
    end_kernel(e, "fold", "the tiles' totals");
}
