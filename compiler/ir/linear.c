/* Index arithmetic as sums of multiples: a normal form, so that equal indices and extents are one node, and a
 * prover of inequalities, so that most bounds checks are never made. */
#include "compiler/ir/linear.h"

enum { MAX_TERMS = 8, MAX_VISITS = 40, PROOF_STEPS = 48 };

/* A proof's factors stay far below this, so its sums cannot overflow. */
#define MAX_FACTOR ((Wide)1 << 40)

typedef struct Term {
    Node *atom;
    Wide factor;
} Term;

typedef struct Sum {
    Term terms[MAX_TERMS]; /* by rising id */
    int count, visits;
    Wide constant;
    bool exact; /* over the integers, rather than modulo 2^64 */
    bool spoiled;
} Sum;

static Wide reduced(const Sum *sum, Wide value) { return sum->exact ? value : (int64_t)value; }

static void add_term(Sum *sum, Node *atom, Wide factor) {
    int at = 0;
    while (at < sum->count && sum->terms[at].atom->id < atom->id) at++;
    if (at == sum->count || sum->terms[at].atom != atom) {
        if (sum->count == MAX_TERMS) {
            sum->spoiled = true;
            return;
        }
        for (int i = sum->count++; i > at; i--) sum->terms[i] = sum->terms[i - 1];
        sum->terms[at] = (Term){atom, 0};
    }
    sum->terms[at].factor = reduced(sum, sum->terms[at].factor + factor);
    if (sum->terms[at].factor) return;
    sum->count--;
    for (int i = at; i < sum->count; i++) sum->terms[i] = sum->terms[i + 1];
}

static bool is_linear(Op op, Node *const *in) {
    return op == OP_ADD || op == OP_SUB || op == OP_NEG || (op == OP_MUL && ir_is_const(in[1]));
}

static bool can_open(const Sum *sum, const Node *node) {
    if (node->is.kind != NODE_OP || node->is.type != ARR_I64 || !is_linear(node->is.op, node->in))
        return false;
    Range range = unwrapped_range(node);
    return !sum->exact || (range.low >= INT64_MIN && range.high <= INT64_MAX);
}

static void add(Sum *sum, Node *node, Wide factor);

static void add_operands(Sum *sum, Op op, Node *const *in, Wide factor) {
    add(sum, in[0], op == OP_MUL ? factor * in[1]->is.value.i : op == OP_NEG ? -factor : factor);
    if (op == OP_ADD || op == OP_SUB) add(sum, in[1], op == OP_ADD ? factor : -factor);
}

static void add(Sum *sum, Node *node, Wide factor) {
    factor = reduced(sum, factor);
    sum->spoiled |=
        ++sum->visits > MAX_VISITS || (sum->exact && (factor > MAX_FACTOR || factor < -MAX_FACTOR));
    if (sum->spoiled) return;
    if (ir_is_const(node))
        sum->constant = reduced(sum, sum->constant + factor * node->is.value.i);
    else if (can_open(sum, node))
        add_operands(sum, node->is.op, node->in, factor);
    else
        add_term(sum, node, factor);
}

/* ---- The normal form: terms by age, then the constant */

static Node *join(Graph *g, Op op, Node *a, Node *b) {
    return ir_make(g, (Attributes){NODE_OP, ARR_I64, .op = op}, (Node *[]){a, b}, 2);
}

static Node *build(Graph *g, const Sum *sum) {
    Node *total = NULL;
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        bool subtracts = total && term->factor == -1;
        Node *part = term->atom;
        if (term->factor != 1 && !subtracts) part = join(g, OP_MUL, part, ir_int(g, (int64_t)term->factor));
        total = total ? join(g, subtracts ? OP_SUB : OP_ADD, total, part) : part;
    }
    Node *constant = ir_int(g, (int64_t)sum->constant);
    return !total ? constant : sum->constant ? join(g, OP_ADD, total, constant) : total;
}

/* Arithmetic on data is left as written: regrouping it would undo the sharing that the program has. */
Node *ir_linear(Graph *g, Op op, Node *const *in) {
    if (!is_linear(op, in) || !in[0]->formula || (op != OP_NEG && !in[1]->formula)) return NULL;
    Sum sum = {0};
    add_operands(&sum, op, in, 1);
    return sum.spoiled ? NULL : build(g, &sum);
}

/* ---- Proofs that a sum is not negative: replace its newest atom by a bound on it, and go on */

static bool holds(const Sum *sum, int *steps);

/* Whether it holds with `bound` + `offset` in place of the newest atom. */
static bool holds_with(Sum sum, Node *bound, Wide offset, int *steps) {
    Wide factor = sum.terms[--sum.count].factor;
    sum.visits = 0;
    sum.constant += factor * offset;
    if (bound) add(&sum, bound, factor);
    return holds(&sum, steps);
}

/* An axis that has a position is not empty, so its extent is not the 0 of a max(n, 0). */
static Node *positive_extent(Node *extent) {
    while (extent->is.kind == NODE_CHECK || (ir_is_op(extent, OP_MAX) && ir_is_int(extent->in[1], 0)))
        extent = extent->in[0];
    return extent;
}

static bool holds_by_structure(const Sum *sum, Node *atom, bool wants_upper, int *steps) {
    if (atom->is.kind == NODE_CHECK) return holds_with(*sum, atom->in[0], 0, steps);
    if (atom->is.kind == NODE_IOTA && wants_upper)
        return holds_with(*sum, ir_extent(atom), -1, steps) ||
               holds_with(*sum, positive_extent(ir_extent(atom)), -1, steps);
    if (atom->is.kind != NODE_OP) return false;
    Op op = atom->is.op;
    Node *a = atom->in[op == OP_SELECT], *b = atom->in[atom->count - 1];
    if (op == (wants_upper ? OP_MIN : OP_MAX))
        return holds_with(*sum, a, 0, steps) || holds_with(*sum, b, 0, steps);
    if (op == OP_MIN || op == OP_MAX || op == OP_SELECT)
        return holds_with(*sum, a, 0, steps) && holds_with(*sum, b, 0, steps);
    if (op == OP_IMOD && wants_upper) return holds_with(*sum, b, -1, steps);
    return op == OP_IDIV && wants_upper && holds_with(*sum, a, 0, steps);
}

static bool holds(const Sum *sum, int *steps) {
    if (sum->spoiled) return false;
    Wide least = sum->constant;
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++)
        least += term->factor * (term->factor > 0 ? term->atom->low : term->atom->high);
    if (least >= 0) return true;
    if (!sum->count || --*steps < 0) return false;
    Term newest = sum->terms[sum->count - 1];
    bool wants_upper = newest.factor < 0;
    return holds_by_structure(sum, newest.atom, wants_upper, steps) ||
           holds_with(*sum, NULL, wants_upper ? newest.atom->high : newest.atom->low, steps);
}

static bool gap_is_at_least(Node *a, Node *b, int gap) {
    Sum sum = {.exact = true, .constant = -gap};
    add(&sum, b, 1);
    if (a) add(&sum, a, -1);
    int steps = PROOF_STEPS;
    return holds(&sum, &steps);
}

bool ir_at_most(Node *a, Node *b) { return a == b || gap_is_at_least(a, b, 0); }

bool ir_below(Node *a, Node *b) { return gap_is_at_least(a, b, 1); }

bool ir_nonnegative(Node *a) { return gap_is_at_least(NULL, a, 0); }
