/* Loads and stores of stored nodes. Neighbours that are known to be aligned move as vectors. */
#include "compiler/codegen/cpu/lanes.h"
#include "compiler/codegen/gpu/quotients.h"
#include "compiler/codegen/gpu/slab.h"

enum { MAX_PREFETCHED = 128 }; /* more would not fit in registers */

void bind_storage(Emitter *e, const Buffer *buffer, Storage storage) {
    *map_slot(e->arena, &e->storage, (const void *)&buffer, sizeof(Buffer *)) =
        COPY(e->arena, Storage, &storage, 1);
}

static Storage whole(Emitter *e, Ptr base) {
    return (Storage){base, 0, ir_int(e->graph, 0), ir_int(e->graph, 1)};
}

void bind_memory(Emitter *e, const Buffer *buffer, Ptr base) { bind_storage(e, buffer, whole(e, base)); }

bool is_bound(const Emitter *e, const Buffer *buffer) {
    return map_get(&e->storage, (const void *)&buffer, sizeof(Buffer *));
}

Storage storage_of(Emitter *e, const Buffer *buffer, Sharing sharing) {
    const Storage *bound = map_get(&e->storage, (const void *)&buffer, sizeof(Buffer *));
    return bound ? *bound : whole(e, slot_pointer(e, buffer->slot, buffer->node->is.type, sharing));
}

static Node *offset_in(Emitter *e, Storage storage, const Node *shape, const Point *p) {
    return index_add(e, storage.start, index_mul(e, row_major(e, shape, ~storage.fixed, p), storage.scale));
}

/* The constant goes last, where the hardware adds it for nothing. */
static Ptr address_at(Emitter *e, Ptr base, Node *offset) {
    if (in_lanes(e)) return lanes_address(e, base, offset);
    bool ends_in_constant = ir_is_op(offset, OP_ADD) && ir_is_const(offset->in[1]);
    if (ends_in_constant) base = gen_offset(e->g, base, index_value(e, offset->in[0]));
    return gen_offset(e->g, base, index_value(e, ends_in_constant ? offset->in[1] : offset));
}

Ptr address_in(Emitter *e, Storage storage, const Node *shape, const Point *p) {
    return address_at(e, storage.base, offset_in(e, storage, shape, p));
}

static Ptr address_of_place(Emitter *e, Place place) {
    Ptr address = address_at(e, place.base, place.offset);
    return place.skip ? gen_offset(e->g, address, index_value(e, place.skip)) : address;
}

static Place place_in_param(Emitter *e, const Node *node, const Point *p) {
    int param = node->is.number;
    Ptr base = slot_pointer(e, param, node->is.type, READ_ONLY);
    if (size_is_dense(&e->c->sizes, param)) return (Place){base, row_major(e, node, node->axes, p), true};
    Node *offset = ir_int(e->graph, 0);
    EACH_AXIS (k, node->axes)
        offset = index_add(e, offset,
                           index_mul(e, p->at[k], ir_property(e->graph, param, PROPERTY_STRIDE, k, ARR_I64)));
    return (Place){base, offset};
}

static Ptr table_of(Emitter *e, const Node *node) {
    void **slot = map_slot(e->arena, &e->storage, &node->id, sizeof node->id);
    if (!*slot) *slot = gen_table(e->g, node->is.type, node->is.data, ir_extent(node->in[0])->is.value.i).ref;
    return (Ptr){*slot, node->is.type};
}

static Place place_in_memory(Emitter *e, const Node *node, const Point *p, Sharing sharing) {
    if (node->is.kind == NODE_PARAM) return place_in_param(e, node, p);
    if (node->is.kind == NODE_TABLE) return (Place){table_of(e, node), p->at[0], true};
    Storage storage = storage_of(e, buffer_of(e->s, node), sharing);
    return (Place){storage.base, offset_in(e, storage, node, p), true};
}

/* Rows that lie abreast are read a constant number of rows apart. Those distances are left to the host, or
 * each would take two registers. */
static Place place_down_column(Emitter *e, const Node *node, const Point *p, Sharing sharing) {
    Point from = *p, by = *p;
    EACH_AXIS (k, node->axes) {
        bool ends_in_constant = ir_is_op(p->at[k], OP_ADD) && ir_is_const(p->at[k]->in[1]);
        by.at[k] = ends_in_constant ? p->at[k]->in[1] : ir_int(e->graph, 0);
        if (ends_in_constant) from.at[k] = p->at[k]->in[0];
    }
    Place place = place_in_memory(e, node, &from, sharing);
    place.skip = place_in_memory(e, node, &by, sharing).offset;
    place.aligned = false;
    return place;
}

static Place place_of(Emitter *e, const Node *node, const Point *p, Sharing sharing) {
    if (e->abreast > 1 || e->steps_rows) return place_down_column(e, node, p, sharing);
    Place place = place_in_memory(e, node, p, sharing);
    if (e->slab) redirect_to_slab(e, node, p, sharing, &place);
    return place;
}

Ptr address_of(Emitter *e, const Node *node, const Point *p, Sharing sharing) {
    return address_of_place(e, place_of(e, node, p, sharing));
}

Val load(Emitter *e, Node *node, const Point *p) { return gen_get(e->g, address_of(e, node, p, READ_ONLY)); }

Val *load_tuple(Emitter *e, const Ptr *arrays, int width, Val index) {
    Val *values = NEW(e->arena, Val, width);
    for (int i = 0; i < width; i++) values[i] = gen_load(e->g, arrays[i], index);
    return values;
}

void store_tuple(Emitter *e, const Ptr *arrays, int width, Val index, const Val *values) {
    for (int i = 0; i < width; i++) gen_store(e->g, arrays[i], index, values[i]);
}

/* ---- Vectors */

/* Accesses by node and offset. */
typedef struct Batch {
    Accesses accesses;
    Place *places;
    bool *done;
    Map by_place;
} Batch;

static void **slot_at(Emitter *e, Batch *batch, const Node *node, const Node *offset) {
    int key[] = {node->id, offset->id};
    return map_slot(e->arena, &batch->by_place, key, sizeof key);
}

static Batch new_batch(Emitter *e, Accesses accesses, Sharing sharing) {
    Batch batch = {accesses, NEW(e->arena, Place, accesses.count), NEW(e->arena, bool, accesses.count)};
    for (int i = 0; i < accesses.count; i++) {
        Access *access = &accesses.items[i];
        batch.places[i] = place_of(e, access->node, &access->point, sharing);
        *slot_at(e, &batch, access->node, batch.places[i].offset) = access;
    }
    return batch;
}

/* Claims the `width` accesses that lie from access `first` on, if they make an aligned vector. */
static bool claim_run(Emitter *e, Batch *batch, int first, int width, Access **run) {
    Place place = batch->places[first];
    run[0] = &batch->accesses.items[first];
    if (batch->done[first] || (size_t)width * arr_type_size(place.base.type) > VECTOR_BYTES) return false;
    for (int i = 1; i < width; i++) {
        run[i] = *slot_at(e, batch, run[0]->node, index_plus(e, place.offset, i));
        if (!run[i] || batch->done[run[i] - batch->accesses.items]) return false;
    }
    if (width > 1 && !(place.aligned && is_multiple(e, place.offset, width))) return false;
    for (int i = 0; i < width; i++) batch->done[run[i] - batch->accesses.items] = true;
    return true;
}

typedef void Move(Emitter *e, Place place, Access *const *run, int width);

static void move_all(Emitter *e, Accesses accesses, Sharing sharing, Move *move) {
    Batch batch = new_batch(e, accesses, sharing);
    Access *run[VECTOR_BYTES];
    for (int width = VECTOR_BYTES; width; width /= 2)
        for (int i = 0; i < accesses.count; i++)
            if (claim_run(e, &batch, i, width, run)) move(e, batch.places[i], run, width);
}

static void store_run(Emitter *e, Place place, Access *const *run, int width) {
    Val values[VECTOR_BYTES];
    for (int i = 0; i < width; i++) values[i] = run[i]->value;
    gen_store_vector(e->g, address_of_place(e, place), width, values);
}

void store_all(Emitter *e, Accesses stores) { move_all(e, stores, WRITTEN, store_run); }

static void load_run(Emitter *e, Place place, Access *const *run, int width) {
    Val values[VECTOR_BYTES];
    GEN_IN (e->g, scope_at(e, run[0]->node, &run[0]->point)) {
        gen_load_vector(e->g, address_of_place(e, place), width, values);
        for (int i = 0; i < width; i++) remember(e, run[i]->node, &run[i]->point, &values[i]);
    }
}

static bool has_formula_positions(const Node *index) {
    bool all = !index->is.partial;
    for (int i = 1; i < index->count; i++) all &= index->in[i]->formula != 0;
    return all;
}

/* What some elements are sure to need. */
typedef struct Needs {
    Map seen;
    Accesses loads, folds, quotients;
} Needs;

static void find_needs_at(Emitter *e, Needs *needs, Node *node, const Point *p) {
    if (!node->axes || node->formula || recall(e, node, p)) return;
    void **visited = element_slot(e, &needs->seen, node, p);
    if (*visited) return;
    *visited = node;
    NodeKind kind = node->is.kind;
    if (is_loaded(e, node)) {
        PUSH(e->arena, needs->loads, (Access){node, *p});
    } else if (kind == NODE_FOLD) {
        if (!fate_of(e->s, node)->by_team && (!e->s->costs[node->id].tangled || e->task->holds_rows))
            PUSH(e->arena, needs->folds, (Access){node, *p});
    } else if (kind == NODE_INDEX && has_formula_positions(node)) {
        Point q = source_point(e, node, p);
        find_needs_at(e, needs, node->in[0], &q);
    } else if (kind == NODE_OP || kind == NODE_CHECK || kind == NODE_STORE || kind == NODE_INDEX ||
               kind == NODE_MEMBER) {
        for (int i = kind == NODE_INDEX; i < node->count; i++) find_needs_at(e, needs, node->in[i], p);
        if (shares_divisor(node)) PUSH(e->arena, needs->quotients, (Access){node, *p});
    }
}

static Needs needs_of(Emitter *e, Accesses wanted) {
    Needs needs = {0};
    EACH (access, wanted) find_needs_at(e, &needs, access->node, &access->point);
    return needs;
}

Accesses loads_for(Emitter *e, Accesses wanted) { return needs_of(e, wanted).loads; }

static Needs fetch_needs(Emitter *e, Accesses wanted) {
    Needs needs = gen_on_gpu(e->g) ? needs_of(e, wanted) : (Needs){0};
    if (needs.loads.count && needs.loads.count <= MAX_PREFETCHED)
        move_all(e, needs.loads, READ_ONLY, load_run);
    fold_together(e, needs.folds);
    return needs;
}

void prefetch(Emitter *e, Accesses wanted) { fetch_needs(e, wanted); }

void prepare(Emitter *e, Accesses wanted) { divide_together(e, fetch_needs(e, wanted).quotients); }
