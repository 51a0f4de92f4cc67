/* Keeps the elements that a mask chooses, in order. A running count of the mask gives each its place, and the
 * last count is their number. The scheduler makes one kernel of the scan and the two scatters. */
#include "frontend/builder/internal.h"

static Nodes only(Builder *b, Node *node) { return (Nodes){COPY(b->arena, Node *, &node, 1), 1, 1}; }

static Node *count_kept(Builder *b, Shape shape, Node *iota, Node *running) {
    Shape one = {1, {INT(1)}};
    Node *zero = INT(0), *is_last = BINARY(EQ, iota, BINARY(SUB, shape.extents[0], INT(1)));
    Writes writes = {shape, &zero, is_last, only(b, running), .unique = true};
    Value *cell = new_array(b, scatter_nodes(b, only(b, zero), one, writes).items[0], one, false);
    return clip(b, node_at(b, cell, &zero, 0));
}

Value *compact(Builder *b, Value *value, Value *mask) {
    Values arrays = leaves_of(b, value);
    PUSH(b->arena, arrays, mask);
    Shape whole = shared_shape(b, arrays);
    EACH (array, arrays) *array = flatten(b, spread(b, *array, whole));
    mask = arrays.items[--arrays.count];

    Shape shape = shape_of(mask);
    Node *iota = own_iota(b, shape, 0), *one_if_kept = ir_convert(b->graph, ARR_I64, mask->node);
    Combiner sum = plain_combiner(b, b->level, &(Op){OP_ADD}, &(Type){ARR_I64}, 1);
    Node *scan = ir_scan(b->graph, sum, &one_if_kept, iota, true), *place = ir_member(b->graph, scan, 0);
    if (scan->ragged) refuse_ragged(b, "filter");

    Writes writes = {shape, &place, mask->node, .unique = true, .unset = true};
    Nodes dests = {0};
    EACH (array, arrays) {
        PUSH(b->arena, writes.values, (*array)->node);
        PUSH(b->arena, dests, number(b, (*array)->type, 0));
    }
    Nodes packed = scatter_nodes(b, dests, shape, writes);
    Shape kept = {1, {count_kept(b, shape, iota, BINARY(ADD, place, one_if_kept))}};
    Node *prefix = own_iota(b, kept, 0);
    facts_of(b, kept.extents[0])->mask = mask;
    for (int i = 0; i < arrays.count; i++) {
        *facts_of(b, packed.items[i]) = (Facts){.mask = mask, .source = arrays.items[i]};
        Node *node = node_at(b, new_array(b, packed.items[i], shape, false), &prefix, 0);
        arrays.items[i] = new_array(b, node, kept, arrays.items[i]->weak);
    }
    return from_leaves(b, value, arrays.items);
}

/* ---- A fold has no need of the packed elements */

typedef struct Unpacking {
    Value *mask;
    Node *kept, *whole; /* the iotas of the compacted vector and of its source */
    int budget;
} Unpacking;

static bool reads_prefix(const Node *index, const Node *kept) {
    if (index->is.partial || index->in[index->count - 1] != kept) return false;
    for (int i = 1; i < index->count - 1; i++)
        if (index->in[i]->is.kind != NODE_IOTA ||
            index->in[i] != index->in[0]->iotas[index->in[i]->is.number])
            return false;
    return true;
}

/* The same arithmetic on the source's elements, or NULL. */
static Node *unpacked(Builder *b, Unpacking *u, Node *node) {
    if (!(node->axes >> u->kept->is.number)) return node;
    if (--u->budget < 0) return NULL;
    if (node->is.kind == NODE_INDEX) {
        const Facts *facts = facts_of(b, node->in[0]);
        bool is_packed = facts->source && facts->mask->node == u->mask->node && reads_prefix(node, u->kept);
        return is_packed ? node_at(b, facts->source, &u->whole, 0) : NULL;
    }
    if (node->is.kind != NODE_OP) return NULL;
    Node *in[3];
    for (int i = 0; i < node->count; i++) {
        in[i] = unpacked(b, u, node->in[i]);
        if (!in[i]) return NULL;
    }
    return ir_rebuild(b->graph, node, in);
}

Node *skip_compaction(Builder *b, Nodes inputs, Node *const *identity, Node *iota) {
    Value *mask = facts_of(b, ir_extent(iota))->mask;
    if (!mask || mask->depth > iota->is.number) return iota;
    Unpacking u = {mask, iota, ir_iota(b->graph, iota->is.number, mask->extents[0]), 256};
    Node **direct = NEW(b->arena, Node *, inputs.count);
    for (int i = 0; i < inputs.count; i++) {
        direct[i] = unpacked(b, &u, inputs.items[i]);
        if (!direct[i]) return iota;
    }
    Node *chosen = node_at(b, mask, &u.whole, 0);
    for (int i = 0; i < inputs.count; i++) inputs.items[i] = SELECT(chosen, direct[i], identity[i]);
    return u.whole;
}
