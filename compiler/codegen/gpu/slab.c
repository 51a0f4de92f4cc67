/* A warp takes a run of rows, which lie together in each array that has the task's shape. Its part of such an
 * array is copied in when the code for a row first loads from it, or out once all the rows have stored to it.
 */
#include "compiler/codegen/gpu/slab.h"

#include "compiler/codegen/gpu/collective.h"

enum { SLAB_ITEMS = 16, SLAB_BYTES = 40 << 10, WIDEST_TEAM = 8, FILLS = SLAB_ITEMS / 2 };

typedef struct Part {
    Ptr global, shared; /* the warp's */
    bool is_written;
} Part;

typedef struct Slab {
    Scope *scope;                 /* around the rows */
    int rows, axes;               /* of the warp's run; of the task that tell them apart */
    int room;                     /* for so many elements in a part */
    Node *length, *first, *count; /* of a row; the run's first element, and how many it has */
    Point row;
    Node *start; /* of that in a part */
    int bytes;
    LIST(Part) parts;
    Map by_node;
} Slab;

static void take(Gen *g, Part part, Val at, int lanes, Val *values) {
    gen_load_vector(g, gen_offset(g, part.is_written ? part.shared : part.global, at), lanes, values);
}

static void put(Gen *g, Part part, Val at, int lanes, const Val *values) {
    gen_store_vector(g, gen_offset(g, part.is_written ? part.global : part.shared, at), lanes, values);
}

/* All the loads go first. A vector past the end stands on the last. */
static void copy_vectors(Emitter *e, Part part, int lanes, Val end) {
    Gen *g = e->g;
    int groups = (e->slab->room + WARP * lanes - 1) / (WARP * lanes);
    Val own = gen_convert(g, ARR_I32, gen_with(g, OP_MUL, lane_of_thread(g), lanes));
    Val *at = NEW(e->arena, Val, groups), *values = NEW(e->arena, Val, groups * lanes);
    for (int k = 0; k < groups; k++) {
        at[k] = gen_with(g, OP_ADD, own, (int64_t)k * WARP * lanes);
        take(g, part, gen_binary(g, OP_MIN, at[k], gen_with(g, OP_SUB, end, lanes)), lanes,
             values + (ptrdiff_t)k * lanes);
    }
    for (int k = 0; k < groups; k++)
        GEN_IF (g, gen_less(g, at[k], end)) put(g, part, at[k], lanes, values + (ptrdiff_t)k * lanes);
}

static void copy_part(Emitter *e, Part part) {
    Gen *g = e->g;
    int lanes = VECTOR_BYTES / (int)arr_type_size(part.global.type);
    while (e->slab->rows % lanes) lanes /= 2;
    Val count = gen_convert(g, ARR_I32, index_value(e, e->slab->count)),
        end = gen_with(g, OP_AND, count, -lanes);
    GEN_IF (g, gen_with(g, OP_NE, end, 0)) copy_vectors(e, part, lanes, end);
    Val rest = gen_add(g, end, gen_convert(g, ARR_I32, lane_of_thread(g))), value;
    GEN_IF (g, gen_less(g, rest, count)) {
        take(g, part, rest, 1, &value);
        put(g, part, rest, 1, &value);
    }
}

static Part *new_part(Emitter *e, Ptr base, bool is_written) {
    Gen *g = e->g;
    Slab *slab = e->slab;
    int count = slab->room * (e->threads / WARP), bytes = count * (int)arr_type_size(base.type);
    if (slab->bytes + bytes > SLAB_BYTES) return NULL;
    slab->bytes += bytes;
    Part part = {.is_written = is_written};
    GEN_IN (g, slab->scope) {
        part.global = gen_offset(g, base, index_value(e, slab->first));
        part.shared = gen_offset(g, gpu_shared(g, base.type, count),
                                 gen_with(g, OP_MUL, warp_of_thread(g), slab->room));
        if (!is_written) copy_part(e, part), gpu_warp_barrier(g);
    }
    PUSH(e->arena, slab->parts, part);
    return COPY(e->arena, Part, &part, 1);
}

static bool is_of_row(const Emitter *e, const Node *node, const Point *p) {
    Nodes own = ir_shape(e->graph, node), shape = e->task->shape;
    bool is = own.count == shape.count;
    for (int j = 0; is && j < own.count; j++)
        is = ir_extent(own.items[j]) == ir_extent(shape.items[j]) &&
             (j >= e->slab->axes ||
              p->at[own.items[j]->is.number] == e->slab->row.at[shape.items[j]->is.number]);
    return is;
}

void redirect_to_slab(Emitter *e, const Node *node, const Point *p, Sharing sharing, Place *place) {
    Slab *slab = e->slab;
    if (!slab || !place->aligned || node->is.kind == NODE_TABLE || !is_of_row(e, node, p)) return;
    Part **part = (Part **)map_slot(e->arena, &slab->by_node, &node->id, sizeof node->id);
    if (!*part) *part = new_part(e, place->base, sharing == WRITTEN);
    if (!*part) return;
    Axes inner = node->axes;
    for (int j = 0; j < slab->axes; j++) inner &= inner - 1;
    *place = (Place){(*part)->shared, index_add(e, slab->start, row_major(e, node, inner, p)), true};
}

/* A bound on the rows' length, or 0 if they are long or their teams move whole sectors as they are. */
static int longest_row(Emitter *e, Node *length) {
    Sizes *sizes = &e->c->sizes;
    int team = (int)e->team.size->high, bytes = cost_of_sinks(e).bytes;
    Size size = size_of_extent(sizes, length);
    if (team > WIDEST_TEAM || !size_is_known(sizes, length) || !size_reaches(sizes, size, 2) ||
        size_reaches(sizes, size, SLAB_ITEMS * team + 1))
        return 0;
    if (team > 1 && is_multiple(e, length, lanes_in_vector(bytes))) return 0;
    if (ir_is_const(length)) return (int)length->high;
    int longest = SLAB_ITEMS * team;
    while (longest > 2 && !size_reaches(sizes, size, longest / 2. + 1)) longest /= 2;
    return longest;
}

static bool can_stage(Emitter *e, int rows) {
    const Task *task = e->task;
    Sizes *sizes = &e->c->sizes;
    bool can =
        rows < task->shape.count && !e->frame && !task->scatters.count && !task->rider && !task->holds_rows;
    EACH (iota, task->shape) can &= !(*iota)->ragged;
    return can && size_reaches(sizes, size_of_iotas(sizes, task->shape.items, task->shape.count),
                               (double)FILLS * device_threads(e->c));
}

static void walk_slab(Emitter *e, Val first, Val rows, RowVisit *visit, void *env) {
    Gen *g = e->g;
    Slab *slab = e->slab;
    int team = (int)e->team.size->high;
    slab->scope = g->scope;
    slab->first = index_mul(e, local(e, first, 1), slab->length);
    slab->count = index_mul(e, local(e, rows, 1), slab->length);
    GEN_FOR (g, turn, gen_int(g, 0), rows, gen_int(g, WARP / team)) {
        Val own = gen_add(g, turn, gen_with(g, OP_IDIV, lane_of_thread(g), team));
        Val clamped = gen_binary(g, OP_MIN, own, gen_with(g, OP_SUB, rows, 1));
        Node *row = local(e, gen_add(g, first, clamped), 1);
        slab->start = index_mul(e, local(e, clamped, 1), slab->length);
        unflatten(e, e->task->shape.items, slab->axes, row, 1, &slab->row);
        visit(e, row, gen_less(g, own, rows), env);
    }
    gpu_warp_barrier(g);
    EACH (part, slab->parts)
        if (part->is_written) copy_part(e, *part);
}

bool walk_slabs(Emitter *e, int rows, RowVisit *visit, void *env) {
    Gen *g = e->g;
    Nodes shape = e->task->shape;
    if (!can_stage(e, rows)) return false;
    Node *length = ir_count(e->graph, shape.items + rows, shape.count - rows);
    int longest = longest_row(e, length), team = (int)e->team.size->high;
    if (!longest) return false;
    int run = WARP / team * (SLAB_ITEMS * team / longest);
    if (cost_of_sinks(e).bytes > 4) e->threads /= 2;
    Node *count = ir_count(e->graph, shape.items, rows);
    e->blocks = ir_ceiling(e->graph, count, ir_int(e->graph, (int64_t)run * (e->threads / WARP)));
    e->slab = COPY(e->arena, Slab, (&(Slab){.rows = run, rows, run * longest, length}), 1);
    Val warp = gen_add(g, gen_with(g, OP_MUL, gpu_block(g), e->threads / WARP), warp_of_thread(g));
    Val first = gen_with(g, OP_MUL, warp, run), left = gen_sub(g, index_value(e, count), first);
    GEN_IF (g, gen_less(g, gen_int(g, 0), left))
        walk_slab(e, first, gen_with(g, OP_MIN, left, run), visit, env);
    return true;
}
