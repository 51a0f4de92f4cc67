/* A user's function of two elements, made into a combiner of the graph.
 *
 * Folds and scans need a monoid. Most functions are one plain operation on each lane, whose identity is
 * known. Any other is lifted: an extra lane says whether an element is there at all, and the absent one is
 * the identity. */
#include "frontend/builder/internal.h"

Nodes members_of(Builder *b, Node *tuple) {
    Nodes members = {0};
    for (int i = 0; i < tuple->is.width; i++) PUSH(b->arena, members, ir_member(b->graph, tuple, i));
    return members;
}

Combiner plain_combiner(Builder *b, int level, const Op *ops, const Type *types, int width) {
    Binder binder = ir_combiner_binder(b->graph, level);
    Node **results = NEW(b->arena, Node *, width), **identity = NEW(b->arena, Node *, width);
    for (int i = 0; i < width; i++) {
        Node *left = ir_var(b->graph, binder, i, types[i], NULL, 0);
        results[i] = binary(b, ops[i], left, ir_var(b->graph, binder, width + i, types[i], NULL, 0));
        identity[i] = ir_const(b->graph, types[i], ir_identity(ops[i], types[i]));
    }
    return (Combiner){binder, width, results, identity, true};
}

/* ---- Lanes */

static Nodes split(Builder *b, Value *like, Value *element) {
    Values kinds = leaves_of(b, like), leaves = leaves_like(b, like, element, true);
    Nodes lanes = {0};
    for (int i = 0; i < leaves.count; i++) {
        if (leaves.items[i]->rank)
            build_fail(b, "wrong type or shape: the function must combine single elements, but gives %s",
                       build_describe(b, leaves.items[i]));
        Node *node = widen(b, leaves.items[i], kind_of(kinds.items[i]), "the combined element")->node;
        bool is_complex = type_in(node->is.type, COMPLEXES);
        PUSH(b->arena, lanes, is_complex ? UNARY(REAL, node) : node);
        if (is_complex) PUSH(b->arena, lanes, UNARY(IMAG, node));
    }
    return lanes;
}

static Value *assemble(Builder *b, Value *like, Node *const *lanes) {
    Values leaves = leaves_of(b, like);
    EACH (leaf, leaves) {
        Node *node = *lanes++;
        if (type_in((*leaf)->type, COMPLEXES)) node = BINARY(COMPLEX, node, *lanes++);
        *leaf = new_array(b, convert_node(b, node, (*leaf)->type), (Shape){0}, (*leaf)->weak);
    }
    return from_leaves(b, like, leaves.items);
}

Nodes to_lanes(Builder *b, const Monoid *monoid, Value *element) {
    Nodes lanes = split(b, monoid->like, element);
    for (int i = 0; i < lanes.count; i++)
        lanes.items[i] = ir_convert(b->graph, monoid->combiner.results[i]->is.type, lanes.items[i]);
    if (monoid->lifted) PUSH(b->arena, lanes, BOOL(true));
    return lanes;
}

static Value *call_guarded(Builder *b, const Monoid *monoid, Value *left, Value *right, Node *guard) {
    guard_push(b, guard);
    Value *result = call(b, monoid->function, (Value *[]){left, right}, 2);
    guard_pop(b);
    return result;
}

Value *from_lanes(Builder *b, const Monoid *monoid, Node *const *lanes, Value *seed) {
    if (!seed) return assemble(b, monoid->like, lanes);
    Nodes seeds = to_lanes(b, monoid, seed);
    if (monoid->ops) {
        for (int i = 0; i < seeds.count; i++) {
            bool neutral = seeds.items[i] == monoid->combiner.identity[i];
            seeds.items[i] = neutral ? lanes[i] : binary(b, monoid->ops[i], seeds.items[i], lanes[i]);
        }
        return assemble(b, monoid->like, seeds.items);
    }
    Node *present = monoid->lifted ? lanes[seeds.count - 1] : BOOL(true);
    Value *left = assemble(b, monoid->like, seeds.items), *right = assemble(b, monoid->like, lanes);
    Nodes joined = split(b, monoid->like, call_guarded(b, monoid, left, right, present));
    for (int i = 0; i < joined.count; i++) joined.items[i] = SELECT(present, joined.items[i], seeds.items[i]);
    return assemble(b, monoid->like, joined.items);
}

/* ---- Running the function on variables */

typedef struct Operands {
    Binder binder;
    int width; /* without the lane of a lifted function */
    Nodes left, right;
    Node *present;
} Operands;

static Operands make_operands(Builder *b, const Monoid *monoid) {
    Nodes lanes = split(b, monoid->like, monoid->like);
    Operands in = {ir_combiner_binder(b->graph, b->level), lanes.count, .present = BOOL(true)};
    if (monoid->lifted) PUSH(b->arena, lanes, BOOL(true));
    for (int i = 0; i < 2 * lanes.count; i++) {
        Node *var = ir_var(b->graph, in.binder, i, lanes.items[i % lanes.count]->is.type, NULL, 0);
        PUSH(b->arena, *(i < lanes.count ? &in.left : &in.right), var);
    }
    if (monoid->lifted) in.present = BINARY(AND, in.left.items[in.width], in.right.items[in.width]);
    return in;
}

/* Gives the result's lanes, with any assertions tied to the first. With `widened`, gives instead the kinds
 * that the element and the result need together. */
static Nodes combine(Builder *b, const Monoid *monoid, Nodes left, Nodes right, Node *present,
                     Value **widened) {
    Node *outer_asserted = b->asserted;
    uint64_t private = b->private;
    b->asserted = NULL;
    b->private |= LEVEL(b->level++);
    Value *p = assemble(b, monoid->like, left.items), *q = assemble(b, monoid->like, right.items);
    Value *result = call_guarded(b, monoid, p, q, present);
    if (widened) *widened = promoted_like(b, monoid->like, result);
    Nodes lanes = split(b, widened ? *widened : monoid->like, result);
    lanes.items[0] = after_asserted(b, lanes.items[0], b->asserted);
    b->level--;
    b->private = private;
    b->asserted = outer_asserted;
    return lanes;
}

Value *promoted_like(Builder *b, Value *like, Value *other) {
    Values leaves = leaves_of(b, like), others = leaves_like(b, like, other, true);
    for (int i = 0; i < leaves.count; i++) {
        Kind kind = promote(b, kind_of(leaves.items[i]), kind_of(others.items[i]));
        leaves.items[i] = new_array(b, number(b, kind.type, 0), (Shape){0}, kind.weak);
    }
    return from_leaves(b, like, leaves.items);
}

static bool same_kinds(Builder *b, Value *x, Value *y) {
    Values xs = leaves_of(b, x), ys = leaves_of(b, y);
    for (int i = 0; i < xs.count; i++)
        if (!same_kind(kind_of(xs.items[i]), kind_of(ys.items[i]))) return false;
    return true;
}

/* ---- Plain operations */

static Type computed_type(Type type) { return type_in(type, HALVES) ? ARR_F32 : type; }

/* Equal nodes are one node, so a function is recognised by building what it might be. */
static bool recognise(Builder *b, Node *result, Node *left, Node *right, Op *found) {
    static const Op candidates[] = {OP_ADD, OP_MUL, OP_MIN, OP_MAX, OP_AND, OP_OR, OP_XOR};
    Type type = left->is.type, wide = computed_type(type);
    Node *x = ir_convert(b->graph, wide, left), *y = ir_convert(b->graph, wide, right);
    for (int i = 0; i < COUNT_OF(candidates); i++) {
        *found = candidates[i];
        if (type_in(wide, op_table[*found].types) &&
            result == ir_convert(b->graph, type, binary(b, *found, x, y)))
            return true;
    }
    *found = OP_XOR;
    return type == ARR_BOOL && result == BINARY(NE, x, y);
}

/* Sets the monoid's combiner to the function as it is, or to the plain operations that it turns out to be. */
static void find_combiner(Builder *b, Monoid *monoid, bool adapts) {
    Operands in = make_operands(b, monoid);
    Value *like = monoid->like;
    Nodes results = combine(b, monoid, in.left, in.right, in.present, adapts ? &like : NULL);
    if (!same_kinds(b, like, monoid->like)) {
        monoid->like = like;
        find_combiner(b, monoid, adapts);
        return;
    }
    monoid->combiner = (Combiner){in.binder, in.width, results.items, .commutes = true};
    Op *ops = NEW(b->arena, Op, in.width);
    Type *types = NEW(b->arena, Type, in.width);
    for (int i = 0; i < in.width; i++) {
        if (!recognise(b, results.items[i], in.left.items[i], in.right.items[i], &ops[i])) return;
        types[i] = computed_type(results.items[i]->is.type);
    }
    monoid->ops = ops;
    monoid->combiner = plain_combiner(b, b->level, ops, types, in.width);
}

static void lift(Builder *b, Monoid *monoid) {
    monoid->lifted = true;
    Operands in = make_operands(b, monoid);
    Nodes results = combine(b, monoid, in.left, in.right, in.present, NULL), identity = {0};
    Nodes swapped = combine(b, monoid, in.right, in.left, in.present, NULL);
    Node *has_left = in.left.items[in.width], *has_right = in.right.items[in.width];
    bool commutes = true;
    for (int i = 0; i < in.width; i++) {
        commutes &= results.items[i] == swapped.items[i];
        results.items[i] =
            SELECT(has_left, SELECT(has_right, results.items[i], in.left.items[i]), in.right.items[i]);
    }
    PUSH(b->arena, results, BINARY(OR, has_left, has_right));
    EACH (result, results) PUSH(b->arena, identity, number(b, (*result)->is.type, 0));
    monoid->combiner = (Combiner){in.binder, results.count, results.items, identity.items, commutes};
}

Monoid find_monoid(Builder *b, Value *function, Value *like, bool adapts, Value *identity) {
    Monoid monoid = {function, .like = like};
    find_combiner(b, &monoid, adapts);
    if (monoid.ops) return monoid;
    if (identity)
        monoid.combiner.identity = split(b, monoid.like, identity).items;
    else
        lift(b, &monoid);
    return monoid;
}

Monoid find_semigroup(Builder *b, Value *function, Value *like) {
    Monoid monoid = {function, .like = like};
    find_combiner(b, &monoid, false);
    return monoid;
}
