/* A sum of products is a product of matrices if each factor has axes that the other lacks, however it was
 * spelled. Those axes are its rows and its columns, and the ones that both have are a batch. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/layout.h"
#include "compiler/analysis/regions.h"
#include "compiler/analysis/terms.h"
#include "compiler/analysis/users.h"
#include "compiler/passes/passes.h"

/* With fewer rows or columns a fold runs at the speed of memory, and with less work it is done before a call.
 */
enum { FEWEST_ROWS = 8, LEAST_WORK = 1 << 16 };

typedef struct Survey {
    Regions regions;
    int *users;
    bool *kept; /* it goes to memory as it is */
} Survey;

typedef struct Side {
    Node *value;
    bool conjugate;
} Side;

/* alpha * left @ right + beta * addend + bias. The right side has the highest of the fold's axes. */
typedef struct Gemm {
    Node *fold;
    Side left, right;
    Type type;
    Node *alpha, *beta, *addend, *bias; /* NULL for none; the factors are c128s */
} Gemm;

typedef struct Roles {
    Axes batch, rows, columns, depth;
} Roles;

/* ---- Recognising */

/* The same value, with the operation that is under any views on top. */
static Node *opened(Graph *g, Node *node) {
    if (ir_is_op(node, OP_REAL) || ir_is_op(node, OP_IMAG)) {
        Node *whole = opened(g, node->in[0]);
        return ir_is_op(whole, OP_COMPLEX) ? opened(g, whole->in[node->is.op == OP_IMAG]) : node;
    }
    if (node->is.kind != NODE_INDEX || node->is.partial || node->count > 1 + rank_of(node->in[0]->axes))
        return node;
    Node *source = opened(g, node->in[0]), *at[MAX_AXES], *in[3];
    if (source->is.kind != NODE_OP) return node;
    ir_positions(node, at);
    for (int i = 0; i < source->count; i++) in[i] = ir_index(g, source->in[i], at, MAX_AXES, 0);
    Node *moved = ir_op(g, source->is.op, source->is.type, in);
    return moved->axes == node->axes ? opened(g, moved) : node;
}

typedef struct Pair {
    Node *left, *right;
} Pair;

static bool split(Graph *g, Node *node, Op op, Pair *pair) {
    node = opened(g, node);
    if (!ir_is_op(node, op)) return false;
    *pair = (Pair){node->in[0], node->in[1]};
    return true;
}

static Axes depth_of(const Node *fold) { return AXIS(ir_as_reduction(fold).iota->is.number); }

static bool split_product(Graph *g, const Node *fold, Node *term, Pair *pair) {
    if (!split(g, term, OP_MUL, pair)) return false;
    int last = top_bit((pair->left->axes ^ pair->right->axes) & fold->axes);
    if (last >= 0 && pair->left->axes >> last & 1) *pair = (Pair){pair->right, pair->left};
    return true;
}

static bool same(Pair pair, const Node *left, const Node *right) {
    return pair.left == left && pair.right == right;
}

static Side complex_side(Graph *g, Node *real, Node *imaginary) {
    imaginary = opened(g, imaginary);
    bool conjugate = ir_is_op(imaginary, OP_NEG);
    if (conjugate) imaginary = opened(g, imaginary->in[0]);
    return (Side){ir_binary(g, OP_COMPLEX, opened(g, real), imaginary), conjugate};
}

/* The two lanes of (p + qi)(r + si): pr - qs, and ps + qr. */
static bool match_complex(Graph *g, Gemm *m) {
    Pair real, imaginary, pr, qs, one, other;
    if (!split(g, m->fold->in[0], OP_SUB, &real) || !split(g, m->fold->in[1], OP_ADD, &imaginary) ||
        !split_product(g, m->fold, real.left, &pr) || !split_product(g, m->fold, real.right, &qs) ||
        !split_product(g, m->fold, imaginary.left, &one) ||
        !split_product(g, m->fold, imaginary.right, &other))
        return false;
    if (!(same(one, pr.left, qs.right) && same(other, qs.left, pr.right)) &&
        !(same(other, pr.left, qs.right) && same(one, qs.left, pr.right)))
        return false;
    m->left = complex_side(g, pr.left, qs.left);
    m->right = complex_side(g, pr.right, qs.right);
    m->type = m->left.value->is.type;
    return true;
}

/* A GPU takes halves as they are, and still sums in f32. */
static bool match_real(Compilation *c, Graph *g, Gemm *m, int lane) {
    Pair pair;
    if (!split_product(g, m->fold, m->fold->in[lane], &pair)) return false;
    m->type = pair.left->is.type;
    Node *left = opened(g, pair.left), *right = opened(g, pair.right);
    if (for_gpu(c) && m->type == ARR_F32 && ir_is_op(left, OP_CONVERT) && ir_is_op(right, OP_CONVERT) &&
        type_in(left->in[0]->is.type, HALVES) && left->in[0]->is.type == right->in[0]->is.type)
        pair = (Pair){left->in[0], right->in[0]};
    m->left = (Side){pair.left};
    m->right = (Side){pair.right};
    return true;
}

static Roles roles_of(const Gemm *m) {
    Axes left = m->left.value->axes, right = m->right.value->axes, depth = depth_of(m->fold);
    return (Roles){left & right & ~depth, left & ~right, right & ~left, left & right & depth};
}

static bool is_worth_a_call(Compilation *c, const Gemm *m) {
    Sizes *sizes = &c->sizes;
    Roles roles = roles_of(m);
    if (!roles.rows || !roles.columns || !roles.depth) return false;
    if ((roles.batch | roles.rows | roles.columns) != m->fold->axes) return false;
    Size depth = size_of_axes(sizes, m->left.value, roles.depth);
    bool is_thin = c->tuning.thin_cells &&
                   !size_reaches(sizes, size_of(sizes, m->fold), c->tuning.thin_cells + 1) &&
                   size_reaches(sizes, depth, LEAST_WORK);
    return !is_thin && size_reaches(sizes, size_times(sizes, size_of(sizes, m->fold), depth), LEAST_WORK) &&
           size_reaches(sizes, depth, SHORT_EXTENT + 1) &&
           size_reaches(sizes, size_of_axes(sizes, m->fold, roles.rows), FEWEST_ROWS) &&
           size_reaches(sizes, size_of_axes(sizes, m->fold, roles.columns), FEWEST_ROWS);
}

/* A sum of floats, in one or two lanes, in a place where the host can make a call. */
static bool is_plain_sum(const Survey *survey, const Node *fold) {
    if (fold->is.kind != NODE_FOLD || fold->is.width > 2 || fold->ragged || rank_of(fold->axes) < 2)
        return false;
    Reduction sum = ir_as_reduction(fold);
    bool plain = !sum.iota->ragged;
    for (int i = 0; i < fold->is.width; i++) {
        const Node *step = ir_plain_member(sum.combiner, i);
        plain &= step && step->is.op == OP_ADD && type_in(step->is.type, FLOATS);
    }
    for (const Region *region = survey->regions.of[fold->id]; region->parent; region = region->parent)
        plain &= region->owner->is.kind == NODE_LOOP && !region->owner->ragged;
    return plain;
}

/* A library's sums start from 0 too. */
static Node *without_seed(Node *sum) {
    return ir_is_op(sum, OP_ADD) && ir_is_const(sum->in[1]) && !sum->in[1]->is.value.u ? sum->in[0] : sum;
}

/* Two lanes are one complex product, or two real ones. */
static bool match(Rewrite *r, Node *old, Gemm *m) {
    Node *member = without_seed(old);
    if (member->is.kind != NODE_MEMBER || !is_plain_sum(r->env, member->in[0])) return false;
    Graph *g = r->g;
    *m = (Gemm){rewritten(r, member->in[0])};
    int width = m->fold->is.width, lane = member->is.number;
    if (width == 2 && match_complex(g, m)) return is_worth_a_call(r->c, m);
    if (width == 2 && !(match_real(r->c, g, m, 1 - lane) && is_worth_a_call(r->c, m))) return false;
    return match_real(r->c, g, m, lane) && is_worth_a_call(r->c, m);
}

/* ---- Calling */

/* A factor as a library takes it. */
typedef struct Matrix {
    Node *memory, *numbers[FACTOR_NUMBERS];
} Matrix;

static Matrix matrix_of(Graph *g, Node *memory, FactorForm form, Node *offset, Node *lead, Node *stride) {
    return (Matrix){memory, {ir_int(g, form), offset, lead, stride}};
}

/* Whether a matrix with these strides is a row-major one whose rows hold `length` and do not overlap. */
static bool is_row_major(Compilation *c, Graph *g, Node *between, Node *within, Node *length) {
    return size_holds(&c->sizes, ir_binary(g, OP_EQ, within, ir_int(g, 1))) &&
           size_holds(&c->sizes, ir_binary(g, OP_LE, length, between));
}

/* The factor where it lies, if a library can read it there. None conjugates without transposing. */
static Matrix in_place(Rewrite *r, const Gemm *m, Side side, Axes batch, Axes rows, Axes columns) {
    Compilation *c = r->c;
    Graph *g = r->g;
    Layout layout;
    if (!find_layout(c, g, side.value, &layout)) return (Matrix){0};
    Node *stride = joint_stride(c, g, &layout, m->fold, batch);
    Node *down = joint_stride(c, g, &layout, side.value, rows);
    Node *across = joint_stride(c, g, &layout, side.value, columns);
    if (!stride || !down || !across || !size_holds(&c->sizes, ir_binary(g, OP_LE, ir_int(g, 0), stride)))
        return (Matrix){0};
    if (!side.conjugate && is_row_major(c, g, down, across, joint_extent(g, side.value, columns)))
        return matrix_of(g, layout.memory, FORM_PLAIN, layout.offset, down, stride);
    if (!is_row_major(c, g, across, down, joint_extent(g, side.value, rows))) return (Matrix){0};
    FactorForm form = side.conjugate ? FORM_ADJOINT : FORM_TRANSPOSED;
    return matrix_of(g, layout.memory, form, layout.offset, across, stride);
}

/* New numbers for the axes of `shape`, in the order of the three groups; and the way back. */
typedef struct Renaming {
    Node *forth[MAX_AXES], *back[MAX_AXES], *iotas[MAX_AXES];
    int rank;
} Renaming;

static Renaming in_groups(Graph *g, const Node *shape, Axes batch, Axes rows, Axes columns) {
    Renaming to = {0};
    for (int group = 0; group < 3; group++) {
        EACH_AXIS (k, ((Axes[]){batch, rows, columns})[group]) {
            to.forth[k] = to.iotas[to.rank] = ir_iota(g, to.rank, ir_extent(shape->iotas[k]));
            to.back[to.rank++] = shape->iotas[k];
        }
    }
    return to;
}

static Node *stored_in(Graph *g, Node *value, const Renaming *order) {
    return ir_store(g, ir_index(g, value, order->forth, MAX_AXES, 0), order->iotas, order->rank);
}

static Matrix as_copy(Graph *g, Side side, Axes batch, Axes rows, Axes columns) {
    Node *value = side.value;
    Renaming order = in_groups(g, value, batch, rows, columns);
    if (side.conjugate)
        value = ir_binary(g, OP_COMPLEX, ir_unary(g, OP_REAL, value),
                          ir_unary(g, OP_NEG, ir_unary(g, OP_IMAG, value)));
    return matrix_of(g, stored_in(g, value, &order), FORM_PLAIN, ir_int(g, 0),
                     joint_extent(g, value, columns), joint_extent(g, value, rows | columns));
}

static bool place_sides(Rewrite *r, const Gemm *m, Roles roles, Matrix *sides) {
    sides[0] = in_place(r, m, m->left, roles.batch, roles.rows, roles.depth);
    sides[1] = in_place(r, m, m->right, roles.batch, roles.depth, roles.columns);
    return sides[0].memory && sides[1].memory;
}

/* One large product is best. But a batch of smaller ones, which share one side, may spare a copy. */
static Roles choose_sides(Rewrite *r, const Gemm *m, Matrix *sides) {
    Roles joined = roles_of(m),
          apart = {0, AXIS(top_bit(joined.rows)), AXIS(top_bit(joined.columns)), joined.depth};
    apart.batch = m->fold->axes & ~(apart.rows | apart.columns);
    bool in_order = top_bit(joined.rows) < __builtin_ctz(joined.columns);
    if (in_order && place_sides(r, m, joined, sides)) return joined;
    if (place_sides(r, m, apart, sides)) return apart;
    place_sides(r, m, joined, sides);
    if (!sides[0].memory) sides[0] = as_copy(r->g, m->left, joined.batch, joined.rows, joined.depth);
    if (!sides[1].memory) sides[1] = as_copy(r->g, m->right, joined.batch, joined.depth, joined.columns);
    return joined;
}

/* The bias where it lies, if it starts a dense vector. */
static Node *bias_in_memory(Rewrite *r, Node *bias) {
    Layout layout;
    if (find_layout(r->c, r->g, bias, &layout) && ir_is_int(layout.offset, 0) &&
        ir_is_int(layout.strides[top_bit(bias->axes)], 1))
        return layout.memory;
    Renaming order = in_groups(r->g, bias, 0, 0, bias->axes);
    return stored_in(r->g, bias, &order);
}

static Node *factor_or(Graph *g, Node *factor, double otherwise) {
    return factor ? factor : ir_const(g, ARR_C128, scalar_of_double(ARR_C128, otherwise));
}

static Node *call(Rewrite *r, const Gemm *m) {
    Graph *g = r->g;
    Matrix sides[2];
    Roles roles = choose_sides(r, m, sides);
    Node *numbers[PRODUCT_NUMBERS] = {joint_extent(g, m->fold, roles.rows),
                                      joint_extent(g, m->fold, roles.columns),
                                      joint_extent(g, m->left.value, roles.depth), factor_or(g, m->alpha, 1),
                                      factor_or(g, m->beta, m->addend != NULL)};
    for (int i = 0; i < FACTOR_NUMBERS; i++)
        numbers[PRODUCT_LEFT + i] = sides[0].numbers[i], numbers[PRODUCT_RIGHT + i] = sides[1].numbers[i];
    Renaming order = in_groups(g, m->fold, roles.batch, roles.rows, roles.columns);
    Node *output =
        m->addend ? stored_in(g, m->addend, &order) : ir_unset(g, m->type, order.iotas, order.rank);
    Node *inputs[] = {sides[0].memory, sides[1].memory, m->bias ? bias_in_memory(r, m->bias) : NULL};
    Foreign product = {ROUTINE_PRODUCT, .outputs = {&output, 1}, .inputs = {inputs, m->bias ? 3 : 2},
                       .numbers = {numbers, PRODUCT_NUMBERS}, .batch = {order.iotas, rank_of(roles.batch)}};
    g->loc = m->fold->loc;
    return ir_index(g, ir_member(g, ir_foreign(g, product), 0), order.back, order.rank, 0);
}

/* ---- What a call can do beside multiplying */

static const int *users_of(const Rewrite *r) { return ((const Survey *)r->env)->users; }

static Node *rewritten_term(Rewrite *r, Term term) {
    Node *real = rewritten(r, term.real);
    return term.imaginary ? ir_binary(r->g, OP_COMPLEX, real, rewritten(r, term.imaginary)) : real;
}

static bool is_lane(Node *sum, const Node *fold, int lane) {
    const Node *member = without_seed(sum);
    return member->is.kind == NODE_MEMBER && member->in[0] == fold && member->is.number == lane;
}

/* A product that a library gives in the term's type, and that nothing else needs. */
static bool match_term(Rewrite *r, Term term, Gemm *m) {
    if (term.shared) return false;
    if (type_in(term.type, HALVES)) {
        Node *sum = ir_is_op(term.real, OP_CONVERT) ? term.real->in[0] : NULL;
        if (!sum || users_of(r)[sum->id] > 1 || !match(r, sum, m)) return false;
        m->type = term.type;
        return m->left.value->is.type == term.type;
    }
    if (!match(r, term.real, m) || m->type != term.type) return false;
    const Node *fold = without_seed(term.real)->in[0];
    return !term.imaginary || (is_lane(term.real, fold, 0) && is_lane(term.imaginary, fold, 1));
}

/* Takes a factor off a term. A library would not even read what it is to scale by 0, and so would hide a NaN.
 */
static Term unscaled(Rewrite *r, Term term, Node **factor) {
    Graph *g = r->g;
    Term value, number;
    if (!term_as_multiple(users_of(r), term, &value, &number)) return term;
    Node *zero = ir_const(g, ARR_F64, (Scalar){{0}}),
         *real = ir_convert(g, ARR_F64, rewritten(r, number.real));
    Node *imaginary = number.imaginary ? ir_convert(g, ARR_F64, rewritten(r, number.imaginary)) : zero;
    if (!size_holds(&r->c->sizes, ir_binary(g, OP_OR, ir_binary(g, OP_NE, real, zero),
                                            ir_binary(g, OP_NE, imaginary, zero))))
        return term;
    *factor = ir_binary(g, OP_COMPLEX, real, imaginary);
    return value;
}

static Node *negated(Graph *g, Node *factor) {
    factor = factor_or(g, factor, 1);
    return ir_binary(g, OP_COMPLEX, ir_unary(g, OP_NEG, ir_unary(g, OP_REAL, factor)),
                     ir_unary(g, OP_NEG, ir_unary(g, OP_IMAG, factor)));
}

static bool has_terms(Rewrite *r, const Gemm *m) {
    Node *depth = ir_length(m->fold);
    return size_holds(&r->c->sizes, ir_binary(r->g, OP_LT, ir_int(r->g, 0), depth));
}

/* A product, or a multiple of one. Its factor matters only once the rest has matched. */
static bool match_scaled(Rewrite *r, Term term, Gemm *m) {
    Term value, factor;
    if (!term_as_multiple(users_of(r), term, &value, &factor))
        return match_term(r, term, m) && has_terms(r, m);
    if (!match_term(r, value, m) || !has_terms(r, m)) return false;
    unscaled(r, term, &m->alpha);
    return m->alpha;
}

/* cuBLASLt adds a bias for nothing, except to doubles, which then take twice as long. Its ReLU is of no use:
 * some of its kernels turn a NaN into 0, and others keep it. */
static bool takes_bias(const Rewrite *r, const Gemm *m, Axes axes) {
    return for_gpu(r->c) && (m->type == ARR_F32 || type_in(m->type, HALVES)) &&
           m->left.value->is.type == m->type && rank_of(axes) == 1 && axes == roles_of(m).columns;
}

/* Only a sum that goes straight to memory gains: any other is fused into its user. */
static bool match_sum(Rewrite *r, Node *old, Gemm *m) {
    Term parts[2];
    bool subtracts;
    if (!((const Survey *)r->env)->kept[old->id] ||
        !term_as_sum(users_of(r), term_of(old), parts, &subtracts))
        return false;
    for (int side = 1; side >= 0; side--) {
        if (!match_scaled(r, parts[side], m)) continue;
        Node *other = rewritten_term(r, parts[!side]), **minus = side ? &m->alpha : &m->beta;
        if (other->axes == m->fold->axes)
            m->addend = rewritten_term(r, unscaled(r, parts[!side], &m->beta));
        else if (takes_bias(r, m, other->axes) && (side || !subtracts))
            m->bias = other;
        else
            continue;
        if (subtracts) *minus = negated(r->g, *minus);
        return true;
    }
    return false;
}

static Node *replace(Rewrite *r, Node *old) {
    Gemm m;
    Term term = term_of(old);
    if (match_sum(r, old, &m) || match_term(r, term, &m) || match_scaled(r, term, &m)) return call(r, &m);
    if (!match(r, old, &m)) return NULL;
    return type_in(m.type, COMPLEXES)
               ? ir_unary(r->g, without_seed(old)->is.number ? OP_IMAG : OP_REAL, call(r, &m))
               : call(r, &m);
}

void call_blas(Compilation *c) {
    Survey survey = {find_regions(c), count_users(c), NODE_TABLE_OF(c, bool)};
    bool any = false;
    EACH (each, c->nodes) {
        const Node *node = *each;
        any |= is_plain_sum(&survey, node);
        for (int i = 0; i < node->count; i++)
            survey.kept[node->in[i]->id] |= node->is.kind == NODE_STORE || node->is.kind == NODE_LOOP;
    }
    if (any) rewrite(c, replace, &survey);
}
