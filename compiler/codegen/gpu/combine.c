/* By the hardware's atomics where it has the operation, by compare-and-swap where a member changes by itself,
 * and else under a lock. */
#include "compiler/codegen/gpu/combine.h"

#include "compiler/codegen/gpu/words.h"

/* Where a cell lies in the aligned word that can be swapped. */
typedef struct Word {
    Ptr at;
    Val shift, mask;
} Word;

static Word word_around(Gen *g, Ptr cell) {
    int bits = type_bits(cell.type);
    Type type = bits == 64 ? ARR_U64 : ARR_U32;
    if (bits >= 32) return (Word){{cell.ref, type}, gen_int(g, 0), gen_number(g, type, -1)};
    Val address = {LLVMBuildPtrToInt(g->builder, cell.ref, gen_type(g, ARR_I64), ""), ARR_I64};
    Val skew = gen_with(g, OP_AND, address, 3), shift = gen_with(g, OP_MUL, skew, 8);
    Ptr start = gen_offset(g, (Ptr){cell.ref, ARR_U8}, gen_unary(g, OP_NEG, skew));
    return (Word){
        {start.ref, type}, shift, gen_binary(g, OP_SHL, gen_number(g, type, (1 << bits) - 1), shift)};
}

void write_atomically(Gen *g, Ptr cell, Val value) {
    if (type_in(cell.type, COMPLEXES)) {
        Val re = gen_unary(g, OP_REAL, value), im = gen_unary(g, OP_IMAG, value);
        write_atomically(g, (Ptr){cell.ref, re.type}, re);
        write_atomically(g, gen_offset(g, (Ptr){cell.ref, im.type}, gen_int(g, 1)), im);
        return;
    }
    Word word = word_around(g, cell);
    Val bits = gen_binary(g, OP_SHL, to_bits(g, word.at.type, value), word.shift);
    if (type_bits(cell.type) >= 32) {
        gen_exchange(g, word.at, bits);
    } else {
        gen_atomic(g, OP_AND, word.at, gen_unary(g, OP_NOT, word.mask));
        gen_atomic(g, OP_OR, word.at, bits);
    }
}

/* Member `place` of the result depends on no other member. */
static void swap_member(Emitter *e, Monoid m, int place, Ptr cell, const Val *values) {
    Gen *g = e->g;
    Word word = word_around(g, cell);
    Var seen = gen_var(g, gen_atomic_load(g, word.at));
    GEN_LOOP (g) {
        Val old = gen_get(g, seen), *left = COPY(e->arena, Val, values, m.combiner.width);
        left[place] = from_bits(g, cell.type, gen_binary(g, OP_SHR, old, word.shift));
        Val bits = to_bits(g, word.at.type, combine(e, m, left, values)[place]);
        Val others = gen_and(g, old, gen_unary(g, OP_NOT, word.mask));
        Val next = gen_binary(g, OP_OR, others, gen_binary(g, OP_SHL, bits, word.shift));
        gen_while(g, gen_binary(g, OP_NE, next, old));
        Val found = gen_compare_swap(g, word.at, old, next);
        gen_set(g, seen, found);
        gen_while(g, gen_binary(g, OP_NE, found, old));
    }
}

static Ptr locks_of(Emitter *e, const Node *scatter) {
    void **slot = map_slot(e->arena, &e->storage, &scatter->id, sizeof scatter->id);
    if (!*slot) {
        int locks = new_scratch(e->planner, ARR_U32, ir_size(e->graph, scatter), true);
        *slot = slot_pointer(e, locks, ARR_U32, SHARED).ref;
    }
    return (Ptr){*slot, ARR_U32};
}

static bool members_are_independent(Combiner combiner) {
    bool plain = true;
    for (int i = 0; i < combiner.width; i++) plain &= ir_plain_member(combiner, i) != NULL;
    return plain || combiner.width == 1;
}

void combine_members(Emitter *e, Monoid m, const Ptr *cells, const Val *values) {
    for (int i = 0; i < m.combiner.width; i++) {
        const Node *plain = ir_plain_member(m.combiner, i);
        if (plain && gen_has_atomic(plain->is.op, cells[i].type))
            gen_atomic(e->g, plain->is.op, cells[i], values[i]);
        else
            swap_member(e, m, i, cells[i], values);
    }
}

void combine_atomically(Emitter *e, Monoid m, const Ptr *cells, const Val *values, const Node *scatter,
                        const Point *cell) {
    if (members_are_independent(m.combiner)) {
        combine_members(e, m, cells, values);
        return;
    }
    Ptr word =
        gen_offset(e->g, locks_of(e, scatter), index_value(e, row_major(e, scatter, scatter->axes, cell)));
    lock(e->g, word);
    combine_into(e, m, cells, values);
    unlock(e->g, word);
}
