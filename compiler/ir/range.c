/* Interval arithmetic: bounds on each integer node, worked out as it is made. */
#include "compiler/ir/linear.h"

enum { MAX_FORMULA = 48 };

static Wide least(Wide a, Wide b) { return a < b ? a : b; }
static Wide most(Wide a, Wide b) { return a > b ? a : b; }

static Range range_of(const Node *node) { return (Range){node->low, node->high}; }
static Range either(Range a, Range b) { return (Range){least(a.low, b.low), most(a.high, b.high)}; }

static Range range_of_type(Type type) {
    if (type == ARR_BOOL) return (Range){0, 1};
    if (!type_in(type, INTEGERS) || type_bits(type) == 64) return (Range){INT64_MIN, INT64_MAX};
    Wide count = (Wide)1 << type_bits(type);
    return type_in(type, SIGNED) ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

static Range product(Range a, Range b) {
    Wide corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    Range range = {corners[0], corners[0]};
    for (int i = 1; i < 4; i++) range = either(range, (Range){corners[i], corners[i]});
    return range;
}

Range unwrapped_range(const Node *node) {
    Op op = node->is.op;
    Range a = range_of(node->in[0]), b = range_of(node->in[node->count - 1]);
    if (op == OP_ADD) return (Range){a.low + b.low, a.high + b.high};
    if (op == OP_SUB) return (Range){a.low - b.high, a.high - b.low};
    if (op == OP_NEG) return (Range){-a.high, -a.low};
    if (op == OP_MUL) return product(a, b);
    if (op == OP_MIN) return (Range){least(a.low, b.low), least(a.high, b.high)};
    if (op == OP_MAX) return (Range){most(a.low, b.low), most(a.high, b.high)};
    if (op == OP_SELECT) return either(range_of(node->in[1]), b);
    if (op == OP_IDIV) return (Range){0, most(a.high, 0) / most(b.low, 1)};
    if (op == OP_IMOD) return (Range){0, most(least(a.high, b.high - 1), 0)};
    if (op == OP_REM && b.low > 0) return (Range){a.low < 0 ? 1 - b.high : 0, b.high - 1};
    if (op == OP_AND && (a.low >= 0 || b.low >= 0)) return (Range){0, b.low >= 0 ? b.high : a.high};
    if (op == OP_CONVERT && node->is.type != ARR_BOOL && type_in(node->in[0]->is.type, BOOLS | INTEGERS))
        return a;
    return range_of_type(node->is.type);
}

static Range find_range(const Node *node) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_CONST) return (Range){node->is.value.i, node->is.value.i};
    if (kind == NODE_PROPERTY && node->is.flags == PROPERTY_EXTENT) return (Range){0, MAX_ARGUMENT_EXTENT};
    if (kind == NODE_IOTA) return (Range){0, most((Wide)ir_extent(node)->high - 1, 0)};
    if (kind == NODE_CHECK) return range_of(node->in[0]);
    if (kind == NODE_INDEX) return either(range_of(node->in[0]), (Range){0, 0});
    return kind == NODE_OP ? unwrapped_range(node) : range_of_type(node->is.type);
}

static int formula_size(const Node *node) {
    if (!node->axes || node->is.kind == NODE_IOTA) return 1;
    if (node->is.kind != NODE_OP || !type_in(node->is.type, BOOLS | 1 << ARR_I64)) return 0;
    int size = 1;
    for (int i = 0; i < node->count; i++) {
        if (!node->in[i]->formula) return 0;
        size += node->in[i]->formula;
    }
    return size <= MAX_FORMULA ? size : 0;
}

void ir_measure(Node *node) {
    Type type = node->is.type;
    Range all = range_of_type(type), range = all;
    if (type_in(type, BOOLS | INTEGERS) && type != ARR_U64) range = find_range(node);
    if (range.low < all.low || range.high > all.high) range = all;
    node->low = (int64_t)range.low;
    node->high = (int64_t)range.high;
    node->formula = formula_size(node);
}
