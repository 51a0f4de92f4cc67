/* Scatters whose writes meet. Each block combines into a copy of the cells that starts at the identity, and a
 * second kernel merges the copies in order. How many there are depends only on the extents. */
#include "compiler/codegen/cpu/traversals.h"

enum {
    MOST_COPIES = 32,
    WRITES_PER_CELL = 8, /* of a copy, which repay clearing and merging it */
    PADDING = 64,        /* elements between copies, so that no two share a line of the cache */
    MANY_CELLS = 1024,
    CELL_LANES = 8,
};

/* For one member of one scatter. */
typedef struct Table {
    const Node *scatter;
    int place, slot;
    Node *cells;
} Table;

struct Copies {
    LIST(Table) tables;
    Node *count, *rows; /* of the copies, and in each */
};

static const Buffer *output_of(const Emitter *e, Table t) {
    return fate_of(e->s, t.scatter)->outputs[t.place];
}
static Type type_of(Table t) { return t.scatter->in[t.place]->is.type; }
static Node *start_of(Emitter *e, Table t, Node *copy) {
    return index_mul(e, copy, index_plus(e, t.cells, PADDING));
}

static bool are_worth_it(Emitter *e) {
    Sizes *sizes = &e->c->sizes;
    Size writes = size_of_iotas(sizes, e->task->shape.items, e->task->shape.count);
    EACH (node, e->task->scatters) {
        Scatter scatter = ir_as_scatter(*node);
        if (scatter.unique) continue;
        if (!scatter.combiner.width || !has_plain_writes(scatter) ||
            !size_outgrows(sizes, writes, size_of(sizes, *node), 2 * WRITES_PER_CELL))
            return false;
    }
    return size_reaches(sizes, writes, 2. * e->c->tuning.bin_writes);
}

/* A chain of scatters shares one. */
static bool has_table(const Emitter *e, const Copies *copies, const Node *scatter) {
    bool has = false;
    EACH (t, copies->tables) has |= output_of(e, *t) == fate_of(e->s, scatter)->outputs[0];
    return has;
}

Copies *plan_copies(Emitter *e, Node *rows) {
    Graph *g = e->graph;
    Node *writes = ir_count(g, e->task->shape.items, e->task->shape.count);
    if (!is_on_host(e->planner, writes) || !are_worth_it(e)) return NULL;
    Copies *copies = NEW(e->arena, Copies, 1);
    Node *least = ir_int(g, e->c->tuning.bin_writes), *one = ir_int(g, 1);
    EACH (node, e->task->scatters) {
        Scatter scatter = ir_as_scatter(*node);
        if (scatter.unique || has_table(e, copies, *node)) continue;
        Node *cells = ir_size(g, *node);
        for (int i = 0; i < scatter.width; i++)
            PUSH(e->arena, copies->tables, (Table){*node, i, .cells = cells});
        least = ir_binary(g, OP_MAX, least, index_times(e, cells, WRITES_PER_CELL));
    }
    Node *most = ir_binary(g, OP_MIN, ir_binary(g, OP_IDIV, writes, least), ir_int(g, MOST_COPIES));
    copies->rows = ir_binary(g, OP_MAX, ir_ceiling(g, rows, ir_binary(g, OP_MAX, most, one)), one);
    copies->count = ir_ceiling(g, rows, copies->rows);
    EACH (t, copies->tables)
        t->slot = new_scratch(e->planner, type_of(*t), start_of(e, *t, copies->count), false);
    return copies;
}

Node *rows_of_copy(const Copies *copies) { return copies->rows; }

/* A table's cells, and another copy of them. */
typedef struct Pair {
    Table table;
    Ptr cells, other;
} Pair;

static Ptr copy_of(Emitter *e, Table t, Node *copy, Sharing sharing) {
    return gen_offset(e->g, slot_pointer(e, t.slot, type_of(t), sharing),
                      index_value(e, start_of(e, t, copy)));
}

static Op op_of(Table t) { return ir_plain_member(ir_as_scatter(t.scatter).combiner, t.place)->is.op; }

static void clear_cell(Emitter *e, Node *at, void *env) {
    const Pair *pair = env;
    Type type = pair->cells.type;
    gen_set(e->g, lanes_address(e, pair->cells, at),
            gen_const(e->g, type, ir_identity(op_of(pair->table), type)));
}

static void merge_cell(Emitter *e, Node *at, void *env) {
    const Pair *pair = env;
    Ptr cell = lanes_address(e, pair->cells, at);
    Val so_far = gen_get(e->g, cell), more = gen_get(e->g, lanes_address(e, pair->other, at));
    gen_set(e->g, cell, gen_binary(e->g, op_of(pair->table), so_far, more));
}

static void walk_cells(Emitter *e, Pair pair, Range range, LaneVisit *visit) {
    bool are_many = size_reaches(&e->c->sizes, size_of(&e->c->sizes, pair.table.scatter), MANY_CELLS);
    walk_lanes(e, range, are_many ? CELL_LANES : 1, false, visit, &pair);
}

void open_copy(Emitter *e, const Copies *copies, Node *block) {
    EACH (t, copies->tables) {
        Pair pair = {*t, copy_of(e, *t, block, WRITTEN)};
        walk_cells(e, pair, up_to(e, t->cells), clear_cell);
        bind_memory(e, output_of(e, *t), pair.cells);
    }
}

/* Block k merges the k-th part of each table. */
void merge_copies(Emitter *e, const Copies *copies) {
    Graph *g = e->graph;
    Node *cells = ir_int(g, 0);
    EACH (t, copies->tables) cells = ir_binary(g, OP_MAX, cells, t->cells);
    Range share = share_of(e, cells, ir_int(g, e->c->tuning.strip));
    EACH (t, copies->tables) {
        Ptr merged = storage_of(e, output_of(e, *t), WRITTEN).base;
        Range own = {share.first, ir_binary(g, OP_MIN, share.end, t->cells)};
        EACH_IN (e, copy, up_to(e, copies->count))
            walk_cells(e, (Pair){*t, merged, copy_of(e, *t, local(e, copy, 1), READ_ONLY)}, own, merge_cell);
    }
    end_kernel(e, "fold", "the copies of the bins");
}
