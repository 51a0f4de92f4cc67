/* Undoes what the builder does to the arithmetic of halves and of complex numbers. */
#include "compiler/analysis/terms.h"

Term term_of(Node *node) {
    return ir_is_op(node, OP_COMPLEX) ? (Term){node->is.type, node->in[0], node->in[1]}
                                      : (Term){node->is.type, node};
}

/* The operation that gives a term's real part. Halves are worked on in f32, and then rounded. */
static const Node *operation_of(Term term) {
    bool rounded = type_in(term.type, HALVES) && ir_is_op(term.real, OP_CONVERT);
    return rounded && term.real->in[0]->is.type == ARR_F32 ? term.real->in[0] : term.real;
}

/* An operand of that operation, whose parts it reads `uses` times each. */
static bool take_operand(const int *users, Term whole, Node *real, Node *imaginary, int uses, Term *operand) {
    bool shared = whole.shared || users[real->id] > uses || (imaginary && users[imaginary->id] > uses);
    if (type_in(whole.type, HALVES)) {
        if (!ir_is_op(real, OP_CONVERT) || real->in[0]->is.type != whole.type) return false;
        real = real->in[0];
        shared |= users[real->id] > 1;
    }
    *operand = (Term){whole.type, real, imaginary, shared};
    return true;
}

bool term_as_sum(const int *users, Term sum, Term parts[2], bool *subtracts) {
    const Node *real = operation_of(sum), *imaginary = sum.imaginary;
    *subtracts = ir_is_op(real, OP_SUB);
    if (!*subtracts && !ir_is_op(real, OP_ADD)) return false;
    if (type_in(sum.type, COMPLEXES) && !(imaginary && ir_is_op(imaginary, real->is.op))) return false;
    return take_operand(users, sum, real->in[0], imaginary ? imaginary->in[0] : NULL, 1, parts) &&
           take_operand(users, sum, real->in[1], imaginary ? imaginary->in[1] : NULL, 1, parts + 1);
}

typedef struct Scaled {
    Node *value, *factor;
} Scaled;

static bool as_scaled(const Node *node, Scaled *scaled) {
    if (!ir_is_op(node, OP_MUL) || !node->in[0]->axes == !node->in[1]->axes) return false;
    bool first = node->in[0]->axes;
    *scaled = (Scaled){node->in[!first], node->in[first]};
    return true;
}

static bool is_scaled(const Node *node, const Node *value, const Node *factor) {
    Scaled scaled;
    return as_scaled(node, &scaled) && scaled.value == value && scaled.factor == factor;
}

/* (p + qi)(r + si) is pr - qs, and ps + qr. */
static bool as_complex_multiple(const int *users, Term multiple, Term *value, Term *factor) {
    const Node *real = multiple.real, *imaginary = multiple.imaginary;
    Scaled pr, qs;
    if (!ir_is_op(real, OP_SUB) || !ir_is_op(imaginary, OP_ADD) || !as_scaled(real->in[0], &pr) ||
        !as_scaled(real->in[1], &qs))
        return false;
    *factor = (Term){multiple.type, pr.factor, qs.factor};
    for (int side = 0; side < 2; side++)
        if (is_scaled(imaginary->in[side], pr.value, qs.factor) &&
            is_scaled(imaginary->in[!side], qs.value, pr.factor))
            return take_operand(users, multiple, pr.value, qs.value, 2, value);
    return false;
}

bool term_as_multiple(const int *users, Term multiple, Term *value, Term *factor) {
    Scaled real, imaginary = {0};
    if (!as_scaled(operation_of(multiple), &real))
        return multiple.imaginary && as_complex_multiple(users, multiple, value, factor);
    if (multiple.imaginary && !(as_scaled(multiple.imaginary, &imaginary) && imaginary.factor == real.factor))
        return false;
    *factor = term_of(real.factor);
    return take_operand(users, multiple, real.value, imaginary.value, 1, value);
}
