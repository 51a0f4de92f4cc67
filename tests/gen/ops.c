/* Compares gen_op with scalar_apply. Operands and results travel in cells of the size of a Scalar. */
#include "tests/gen/ops.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { EDGES = 48, ROWS = 8192, OPERANDS = 5, COUNT = 3, CONDITION = 4 };

typedef struct Case {
    Op op;
    Type result;
    bool constant; /* whether the second operand is `value`, known when compiling */
    int64_t value;
} Case;

typedef LIST(Case) Cases;

static bool shifts(Op op) { return op == OP_SHL || op == OP_SHR; }

static bool can_give(Op op, Type type, Type result) {
    if (op == OP_CONVERT) return type_in(result, REALS);
    if (op == OP_BITCAST) return type_in(result, NUMBERS | HALVES) && type_bits(result) == type_bits(type);
    return result == op_result(op, type);
}

static Cases cases_of(Rig *rig, Type type) {
    static const int64_t constants[] = {0, -1, 2, 7, 64};
    Cases cases = {0};
    for (Op op = 0; op <= OP_HYPOT; op++) {
        if (!type_in(type, op_table[op].types)) continue;
        for (Type result = 0; (int)result < TYPE_COUNT; result++)
            if (can_give(op, type, result)) PUSH(&rig->arena, cases, (Case){.op = op, .result = result});
        if (op == OP_QUOT || op == OP_REM || op == OP_POW || shifts(op))
            for (int i = 0; i < COUNT_OF(constants); i++)
                PUSH(&rig->arena, cases, (Case){op, type, true, constants[i]});
    }
    return cases;
}

/* A row holds three values of the type, a count for shifts and a condition. */
static int column_of(Op op, int operand) {
    return op == OP_SELECT && operand == 0 ? CONDITION : shifts(op) && operand == 1 ? COUNT : operand;
}

static Type column_type(int column, Type type) {
    return column == CONDITION ? ARR_BOOL : column == COUNT ? ARR_I64 : type;
}

static Ptr cell(Rig *rig, Ptr base, int width, int column, Type type) {
    Val index = gen_with(&rig->g, OP_ADD, gen_with(&rig->g, OP_MUL, rig->place, width), column);
    return (Ptr){gen_offset(&rig->g, base, index).ref, type};
}

static void write_kernel(Rig *rig, Type type) {
    Gen *g = &rig->g;
    Cases cases = cases_of(rig, type);
    Val row[OPERANDS];
    for (int k = 0; k < OPERANDS; k++)
        row[k] = gen_get(g, cell(rig, rig->in, OPERANDS, k, column_type(k, type)));
    EACH (c, cases) {
        Val in[] = {row[column_of(c->op, 0)], row[column_of(c->op, 1)], row[2]};
        if (c->constant) in[1] = gen_number(g, in[1].type, c->value);
        Val result = gen_op(g, c->op, c->result, in);
        gen_set(g, cell(rig, rig->out, cases.count, (int)(c - cases.items), c->result), result);
    }
}

void ops_write_kernels(Rig *rig) {
    for (Type type = 0; (int)type < TYPE_COUNT; type++)
        RIG_KERNEL (rig, 64, ARR_C128, ARR_C128) write_kernel(rig, type);
}

/* ---- Operands */

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state ^ *state >> 32;
}

/* Among them are values that a half would get wrong if it were rounded twice. */
static Scalar edge(Type type, int index) {
    /* clang-format off */
    static const double reals[EDGES] = {
        0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3, 10, 127.5, 128, -129, 255.9, 256, 65504,
        65519.9, 65520, 0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64, 0x1p-14, 0x1p-24, 0x1p-25,
        0x1.0000000001p-25, 0x1.0020000001p0, 0x1.0100000001p0, 0x1.005fffffffp0, 0x1p-134, 0x1.0000001p-134,
        FLT_MIN, FLT_TRUE_MIN, FLT_MAX, DBL_MIN, DBL_TRUE_MIN, DBL_MAX, -100, 1e22, INFINITY, -INFINITY, NAN};
    static const int64_t integers[EDGES] = {
        0, 1, -1, 2, -2, 3, -3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, -128, 255, 256, 257,
        2049, 32767, 32768, 65519, 65520, 65535, 65536, 0x1000001, 0x40400001, INT32_MAX, INT32_MIN,
        UINT32_MAX, 0x100000000, 0x100000001, 0x20000000000001, -0x20000000000001, 0x4040000000000001,
        -0x4040000000000001, 0x40bfffffffffffff, 0x4000004000000001, INT64_MAX, INT64_MIN,
        INT64_MIN + 0x80000000000001};
    /* clang-format on */
    return type_in(type, INTEGERS) ? scalar_of_int(type, integers[index])
                                   : scalar_of_double(type, reals[index]);
}

static Scalar random_value(Type type, uint64_t *state) {
    uint64_t bits[2], kind = next_random(state);
    for (int i = 0; i < 2; i++) bits[i] = next_random(state);
    if (type == ARR_BOOL) return scalar_of_int(type, kind & 1);
    Scalar any = scalar_load(type, bits); /* libm tells signalling NaNs apart, and nothing else does */
    if (kind & 1 && !(type_in(type, FLOATS) && isnan(scalar_to_double(type, any)))) return any;
    if (type_in(type, INTEGERS)) return scalar_of_int(type, (int64_t)bits[0] >> bits[1] % 64);
    return scalar_of_double(type, ldexp((double)(int64_t)bits[0], (int)(bits[1] % 32) - 80));
}

/* Every pair of edges comes first. */
static Scalar *make_rows(Rig *rig, Type type) {
    Scalar *rows = NEW(&rig->arena, Scalar, ROWS * OPERANDS);
    uint64_t state = type;
    for (int row = 0; row < ROWS; row++)
        for (int k = 0; k < OPERANDS; k++) {
            bool on_edge = row < EDGES * EDGES && k != 2 && k != CONDITION;
            rows[row * OPERANDS + k] = on_edge ? edge(column_type(k, type), k ? row % EDGES : row / EDGES)
                                               : random_value(column_type(k, type), &state);
        }
    return rows;
}

/* ---- Results */

/* In units of the last place. A library may be 4 from the truth, and the reference 2. */
static uint64_t allowance(Op op, Type type) {
    if (op == OP_ERFC || op == OP_TGAMMA || op == OP_LGAMMA) return 16;
    return type_in(type, FLOATS) && (op == OP_POW || op >= OP_RSQRT) ? 6 : 0;
}

static bool agree(Op op, Type type, Scalar got, Scalar want) {
    if (got.words[0] == want.words[0] && got.words[1] == want.words[1]) return true;
    if (!type_in(type, FLOATS | HALVES)) return false;
    double x = scalar_to_double(type, got), y = scalar_to_double(type, want);
    if (isnan(x) || isnan(y)) return isnan(x) && isnan(y);
    return (got.u > want.u ? got.u - want.u : want.u - got.u) <= allowance(op, type);
}

static bool is_right(const Case *c, Type type, const Scalar *in, Scalar got) {
    if ((c->op == OP_IDIV || c->op == OP_IMOD) && (in[0].i < 0 || in[1].i <= 0)) return true;
    if (c->op == OP_LGAMMA && scalar_to_double(type, in[0]) < 0) return true; /* loses all near its zeros */
    if (agree(c->op, c->result, got, scalar_apply(c->op, c->result, type, in))) return true;
    if (c->op != OP_MULADD) return false;
    Scalar unfused[] = {scalar_apply(OP_MUL, type, type, in), in[2]};
    return agree(c->op, type, got, scalar_apply(OP_ADD, type, type, unfused));
}

static int count_wrong(const Case *c, Type type, const Scalar *rows, const Scalar *results, int stride) {
    int wrong = 0;
    for (int i = 0; i < ROWS; i++) {
        const Scalar *row = rows + i * OPERANDS;
        Scalar in[] = {row[column_of(c->op, 0)], row[column_of(c->op, 1)], row[2]};
        if (c->constant) in[1] = scalar_of_int(column_type(column_of(c->op, 1), type), c->value);
        Scalar got = scalar_load(c->result, &results[i * stride]);
        if (!is_right(c, type, in, got) && !wrong++)
            print_error("%s of %s %#" PRIx64 ", %#" PRIx64 " gave %s %#" PRIx64 ", not %#" PRIx64 "\n",
                        op_table[c->op].name, arr_type_name(type), in[0].u, in[1].u, arr_type_name(c->result),
                        got.u, scalar_apply(c->op, c->result, type, in).u);
    }
    return wrong;
}

void ops_check_kernels(Rig *rig) {
    int wrong = 0;
    for (Type type = 0; (int)type < TYPE_COUNT; type++) {
        Cases cases = cases_of(rig, type);
        Scalar *rows = make_rows(rig, type), *results = NEW(&rig->arena, Scalar, ROWS * cases.count);
        rig_run(rig, type, ROWS, (Bytes){rows, ROWS * OPERANDS * sizeof(Scalar)},
                (Bytes){results, ROWS * cases.count * sizeof(Scalar)});
        for (int k = 0; k < cases.count; k++)
            wrong += count_wrong(&cases.items[k], type, rows, results + k, cases.count);
    }
    assert_int_equal(wrong, 0);
}
