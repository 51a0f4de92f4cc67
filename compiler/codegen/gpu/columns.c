/* Each column is cut into chunks, and neighbouring threads take the same chunk of neighbouring columns. One
 * kernel totals the chunks, a second scans those totals, and a third scans each chunk again from its prefix.
 * That reads the elements twice, which costs far less than reading them one sector at a time. */
#include "compiler/codegen/gpu/columns.h"

#include "compiler/codegen/gpu/collective.h"

enum { CHUNK_STEP = 32 };

typedef struct Columns {
    Nodes iotas;
    Node *length, *count; /* of the columns */
    Node *chunk, *chunks;
    int *slots; /* of the chunks' totals, by member: those of a column lie together */
    bool sinks;
} Columns;

static Ptr *totals_of(Emitter *e, const Columns *c, Node *column) {
    const Node *scan = e->task->node;
    Ptr *totals = NEW(e->arena, Ptr, scan->is.width);
    for (int i = 0; i < scan->is.width; i++) {
        Ptr all = slot_pointer(e, c->slots[i], scan->in[i]->is.type, c->sinks ? READ_ONLY : WRITTEN);
        totals[i] = gen_offset(e->g, all, index_value(e, index_mul(e, column, c->chunks)));
    }
    return totals;
}

static Point column_at(Emitter *e, const Columns *c, Node *column) {
    Point p = {0};
    unflatten(e, c->iotas.items, c->iotas.count, column, 1, &p);
    return p;
}

static void visit_chunk(Emitter *e, Node *const *positions, int count, int lanes, void *env) {
    (void)count, (void)lanes;
    const Columns *c = env;
    int width = e->task->node->is.width;
    Node *column = ir_binary(e->graph, OP_IMOD, *positions, c->count),
         *chunk = ir_binary(e->graph, OP_IDIV, *positions, c->count);
    Node *first = index_mul(e, chunk, c->chunk),
         *end = ir_binary(e->graph, OP_MIN, index_add(e, first, c->chunk), c->length);
    Point p = column_at(e, c, column);
    const Ptr *totals = totals_of(e, c, column);
    Total total = new_total(e, scan_monoid(e, &p), true);
    if (c->sinks) set_total(e, total, load_tuple(e, totals, width, index_value(e, chunk)));
    scan_part(e, &p, first, end, total, c->sinks);
    if (!c->sinks) store_tuple(e, totals, width, index_value(e, chunk), total_so_far(e, total));
}

static void walk_chunks(Emitter *e, Columns *c, const char *how) {
    walk_grid(e, index_mul(e, c->count, c->chunks), NULL, (Unroll){1, 1}, visit_chunk, c);
    end_kernel(e, "scan", how);
}

/* Each thread of a block takes a run of a column's totals, and replaces each by all that comes before it. */
static void scan_totals(Emitter *e, const Columns *c, Val column) {
    Gen *g = e->g;
    Node *index = local(e, column, 1);
    Point p = column_at(e, c, index);
    Monoid m = scan_monoid(e, &p);
    int width = m.combiner.width;
    const Ptr *totals = totals_of(e, c, index);
    Val run = index_value(e, ir_ceiling(e->graph, c->chunks, ir_int(e->graph, e->threads)));
    Val first = gen_mul(g, gpu_thread(g), run),
        end = gen_binary(g, OP_MIN, gen_add(g, first, run), index_value(e, c->chunks));
    Total total = new_total(e, m, true);
    GEN_FOR (g, i, first, end, gen_int(g, 1)) add_to_total(e, total, load_tuple(e, totals, width, i));
    set_total(e, total, block_prefix(e, m, total_so_far(e, total)));
    GEN_FOR (g, i, first, end, gen_int(g, 1)) {
        const Val *own = load_tuple(e, totals, width, i);
        store_tuple(e, totals, width, i, total_so_far(e, total));
        add_to_total(e, total, own);
    }
}

void scan_columns(Emitter *e) {
    Graph *g = e->graph;
    const Node *scan = e->task->node;
    Node *along, *one = ir_int(g, 1);
    Columns c = {scan_rows(e, &along), .slots = NEW(e->arena, int, scan->is.width)};
    c.length = ir_extent(along);
    c.count = ir_count(g, c.iotas.items, c.iotas.count);
    Node *parts = ir_ceiling(g, ir_int(g, device_threads(e->c)), ir_binary(g, OP_MAX, c.count, one));
    Node *steps = ir_ceiling(g, c.length, index_times(e, parts, CHUNK_STEP));
    c.chunk = index_times(e, ir_binary(g, OP_MAX, steps, one), CHUNK_STEP);
    c.chunks = ir_ceiling(g, c.length, c.chunk);
    for (int i = 0; i < scan->is.width; i++)
        c.slots[i] = new_scratch(e->planner, scan->in[i]->is.type, index_mul(e, c.count, c.chunks), false);
    walk_chunks(e, &c, "totals of chunks");

    bool has_few_chunks = size_reaches(
        &e->c->sizes, size_of_iotas(&e->c->sizes, c.iotas.items, c.iotas.count), device_threads(e->c) / 128.);
    Emitter *middle = begin_kernel(e->planner, e->task, has_few_chunks ? WARP : e->threads);
    middle->blocks = blocks_for(middle, c.count, 1);
    Val count = index_value(middle, c.count);
    GEN_FOR (e->g, column, gpu_block(e->g), count, gpu_block_count(e->g)) scan_totals(middle, &c, column);
    end_kernel(middle, "scan", "their prefixes");

    c.sinks = true;
    walk_chunks(begin_kernel(e->planner, e->task, e->threads), &c, "a thread a chunk");
}
