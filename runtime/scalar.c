/* The meaning of each operation on single elements. */
#include "runtime/scalar.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} type_table[TYPE_COUNT] = {
    [ARR_BOOL] = {"bool", 1}, [ARR_I8] = {"i8", 1},   [ARR_I16] = {"i16", 2},    [ARR_I32] = {"i32", 4},
    [ARR_I64] = {"i64", 8},   [ARR_U8] = {"u8", 1},   [ARR_U16] = {"u16", 2},    [ARR_U32] = {"u32", 4},
    [ARR_U64] = {"u64", 8},   [ARR_F16] = {"f16", 2}, [ARR_BF16] = {"bf16", 2},  [ARR_F32] = {"f32", 4},
    [ARR_F64] = {"f64", 8},   [ARR_C64] = {"c64", 8}, [ARR_C128] = {"c128", 16},
};

const char *arr_type_name(arr_type type) { return (unsigned)type < TYPE_COUNT ? type_table[type].name : "?"; }
size_t arr_type_size(arr_type type) { return (unsigned)type < TYPE_COUNT ? type_table[type].size : 0; }

const OpInfo op_table[] = {
#define X(name, text, arity, types, commutes) [OP_##name] = {text, arity, types, commutes},
    OPS(X)
#undef X
};

static bool compares(Op op) { return op == OP_EQ || op == OP_NE || op == OP_LT || op == OP_LE; }

Type op_result(Op op, Type operand) {
    if (compares(op)) return ARR_BOOL;
    if (op == OP_COMPLEX) return operand == ARR_F32 ? ARR_C64 : ARR_C128;
    if (op == OP_REAL || op == OP_IMAG) return operand == ARR_C64 ? ARR_F32 : ARR_F64;
    return operand;
}

/* ---- Conversions */

/* The integer or bool that has the low bits of `bits`. */
static Scalar wrap(Type type, uint64_t bits) {
    int unused = type == ARR_BOOL ? 63 : 64 - type_bits(type);
    bits <<= unused;
    return (Scalar){{type_in(type, SIGNED) ? (uint64_t)((int64_t)bits >> unused) : bits >> unused}};
}

Scalar scalar_load(Type type, const void *element) {
    Scalar value = {0};
    memcpy(&value, element, arr_type_size(type));
    if (type == ARR_BOOL) return wrap(type, value.u != 0);
    return type_in(type, SIGNED) ? wrap(type, value.u) : value;
}

typedef struct HalfFormat {
    int fraction_bits, bias;
    unsigned infinity;
} HalfFormat;

static HalfFormat half_format(Type type) {
    return type == ARR_F16 ? (HalfFormat){10, 15, 0x7c00} : (HalfFormat){7, 127, 0x7f80};
}

static double half_to_double(HalfFormat format, unsigned bits) {
    unsigned magnitude = bits & 0x7fff, one = 1u << format.fraction_bits;
    int exponent = (int)(magnitude >> format.fraction_bits);
    double x = exponent ? ldexp(one + magnitude % one, exponent - format.bias - format.fraction_bits)
                        : ldexp(magnitude, 1 - format.bias - format.fraction_bits);
    if (magnitude >= format.infinity) x = magnitude == format.infinity ? INFINITY : NAN;
    return copysign(x, bits >> 15 ? -1 : 1);
}

/* Counts `x` in units of its last place. A count that rounds up to a power of two carries into the exponent,
 * and from the largest finite number to infinity. */
static unsigned half_of_double(HalfFormat format, double x) {
    unsigned sign = signbit(x) ? 0x8000 : 0;
    if (isnan(x)) return sign | format.infinity | 1u << (format.fraction_bits - 1);
    int lowest = 1 - format.bias, exponent = ilogb(fmax(fabs(x), ldexp(1, lowest)));
    if (exponent > format.bias) return sign | format.infinity;
    unsigned units = (unsigned)nearbyint(ldexp(fabs(x), format.fraction_bits - exponent));
    return sign | (((unsigned)(exponent - lowest) << format.fraction_bits) + units);
}

static uint64_t saturate(Type type, double x) {
    bool is_signed = type_in(type, SIGNED);
    int bits = type_bits(type) - is_signed;
    uint64_t highest = UINT64_MAX >> (64 - bits);
    if (isnan(x)) return 0;
    if (x >= ldexp(1, bits)) return highest;
    if (!is_signed) return x > 0 ? (uint64_t)x : 0;
    return x > -ldexp(1, bits) ? (uint64_t)(int64_t)x : ~highest;
}

Scalar scalar_of_double(Type type, double value) {
    Scalar result = {0};
    if (type_in(type, DOUBLES))
        result.f64 = value;
    else if (type == ARR_F32 || type == ARR_C64)
        result.f32 = (float)value;
    else if (type_in(type, HALVES))
        result.u = half_of_double(half_format(type), value);
    else
        result.u = type == ARR_BOOL ? value != 0 : saturate(type, value);
    return result;
}

/* A double that rounds to any narrower float as `magnitude` itself would: the bits that it cannot hold leave
 * their mark in the last one that it can. */
static double round_to_odd(uint64_t magnitude) {
    if (magnitude >> 53 == 0) return (double)magnitude;
    uint64_t lost = 0x7ff;
    return (double)((magnitude & ~lost) | (magnitude & lost ? lost + 1 : 0));
}

static Scalar of_integer(Type type, uint64_t bits, bool negative) {
    if (type_in(type, BOOLS | INTEGERS)) return wrap(type, type == ARR_BOOL ? bits != 0 : bits);
    uint64_t magnitude = negative ? -bits : bits;
    double x = type_in(type, DOUBLES) ? (double)magnitude : round_to_odd(magnitude);
    return scalar_of_double(type, negative ? -x : x);
}

Scalar scalar_of_int(Type type, int64_t value) { return of_integer(type, (uint64_t)value, value < 0); }

double scalar_to_double(Type type, Scalar value) {
    if (type_in(type, FLOATS)) return type == ARR_F32 ? value.f32 : value.f64;
    if (type_in(type, HALVES)) return half_to_double(half_format(type), value.half);
    return type_in(type, SIGNED) ? (double)value.i : (double)value.u;
}

static Scalar convert(Type to, Type from, Scalar value) {
    if (to == from) return value;
    if (type_in(from, FLOATS | HALVES)) return scalar_of_double(to, scalar_to_double(from, value));
    return of_integer(to, value.u, type_in(from, SIGNED) && value.i < 0);
}

/* ---- Integers. The results are 64 bits, still to be wrapped. */

static bool below(Type type, Scalar a, Scalar b) { return type_in(type, SIGNED) ? a.i < b.i : a.u < b.u; }

static uint64_t unextended(Type type, Scalar a) { return a.u & UINT64_MAX >> (64 - type_bits(type)); }

static uint64_t quotient(Type type, Scalar a, Scalar b) {
    if (b.u == 0) return 0;
    if (!type_in(type, SIGNED)) return a.u / b.u;
    return b.i == -1 ? -a.u : (uint64_t)(a.i / b.i);
}

static uint64_t leftover(Type type, Scalar a, Scalar b) { return b.u ? a.u - quotient(type, a, b) * b.u : 0; }

static uint64_t upper_product(Type type, Scalar a, Scalar b) {
    return (uint64_t)((unsigned __int128)a.u * b.u >> type_bits(type));
}

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t product = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) product *= base;
    return product;
}

static uint64_t shift_right(Type type, Scalar a, uint64_t count) {
    if (type_in(type, SIGNED)) return (uint64_t)(a.i >> (count < 63 ? count : 63));
    return count < 64 ? a.u >> count : 0;
}

static uint64_t leading_zeros(Type type, Scalar a) {
    return (uint64_t)(type_bits(type) - (a.u ? 64 - __builtin_clzll(unextended(type, a)) : 0));
}

/* ---- Floats. A double holds any f32, and rounds + - * / and sqrt of two just as f32 arithmetic would. */

static double minimum(double x, double y) { return isnan(x) || x < y || (x == y && signbit(x)) ? x : y; }
static double maximum(double x, double y) { return isnan(x) || x > y || (x == y && signbit(y)) ? x : y; }

/* lgamma itself writes to a global. */
static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }
static float log_gammaf(float x) { return lgammaf_r(x, &(int){0}); }

static Scalar pair(Type part, Scalar re, Scalar im) {
    memcpy((char *)&re + arr_type_size(part), &im, arr_type_size(part));
    return re;
}

static Scalar part_of(Type part, Scalar z, size_t place) {
    return scalar_load(part, (const char *)&z + place * arr_type_size(part));
}

static uint64_t sign_bit(Type type) { return (uint64_t)1 << (type_bits(type) - 1); }

static Scalar with_sign(Type type, Scalar a, uint64_t sign) {
    return (Scalar){{(a.u & ~sign_bit(type)) | (sign & sign_bit(type))}};
}

#define A in[0]
#define B in[1]
#define X scalar_to_double(operand, A)
#define Y scalar_to_double(operand, B)
#define INTEGER(bits) wrap(result, bits)
#define FLOAT(value) scalar_of_double(result, value)
#define EITHER(bits, value) (floats ? FLOAT(value) : INTEGER(bits))
#define LIBM1(name) FLOAT(single ? name##f(A.f32) : name(A.f64))
#define LIBM2(name) FLOAT(single ? name##f(A.f32, B.f32) : name(A.f64, B.f64))

Scalar scalar_apply(Op op, Type result, Type operand, const Scalar *in) {
    bool floats = type_in(operand, FLOATS), single = operand == ARR_F32;
    switch (op) {
    case OP_ADD: return EITHER(A.u + B.u, X + Y);
    case OP_SUB: return EITHER(A.u - B.u, X - Y);
    case OP_MUL: return EITHER(A.u * B.u, X * Y);
    case OP_DIV: return FLOAT(X / Y);
    case OP_QUOT:
    case OP_IDIV: return INTEGER(quotient(operand, A, B));
    case OP_REM:
    case OP_IMOD: return EITHER(leftover(operand, A, B), fmod(X, Y));
    case OP_MULHI: return INTEGER(upper_product(operand, A, B));
    case OP_POW: return floats ? LIBM2(pow) : INTEGER(power(A.u, unextended(operand, B)));
    case OP_MIN: return EITHER(below(operand, A, B) ? A.u : B.u, minimum(X, Y));
    case OP_MAX: return EITHER(below(operand, A, B) ? B.u : A.u, maximum(X, Y));
    case OP_NEG: return floats ? with_sign(operand, A, ~A.u) : INTEGER(-A.u);
    case OP_ABS:
        return floats ? with_sign(operand, A, 0) : INTEGER(below(operand, A, (Scalar){0}) ? -A.u : A.u);
    case OP_FMA:
    case OP_MULADD: return FLOAT(single ? fmaf(A.f32, B.f32, in[2].f32) : fma(A.f64, B.f64, in[2].f64));
    case OP_NOT: return INTEGER(~A.u);
    case OP_AND: return INTEGER(A.u & B.u);
    case OP_OR: return INTEGER(A.u | B.u);
    case OP_XOR: return INTEGER(A.u ^ B.u);
    case OP_SHL: return INTEGER(B.u < 64 ? A.u << B.u : 0);
    case OP_SHR: return INTEGER(shift_right(operand, A, B.u));
    case OP_POPCOUNT: return INTEGER((uint64_t)__builtin_popcountll(unextended(operand, A)));
    case OP_CLZ: return INTEGER(leading_zeros(operand, A));
    case OP_CTZ: return INTEGER((uint64_t)(A.u ? __builtin_ctzll(A.u) : type_bits(operand)));
    case OP_EQ: return INTEGER(floats ? X == Y : A.u == B.u);
    case OP_NE: return INTEGER(floats ? X != Y : A.u != B.u);
    case OP_LT: return INTEGER(floats ? X < Y : below(operand, A, B));
    case OP_LE: return INTEGER(floats ? X <= Y : !below(operand, B, A));
    case OP_SELECT: return A.u ? B : in[2];
    case OP_CONVERT: return convert(result, operand, A);
    case OP_BITCAST: return scalar_load(result, &A);
    case OP_COMPLEX: return pair(operand, A, B);
    case OP_REAL: return part_of(result, A, 0);
    case OP_IMAG: return part_of(result, A, 1);
    case OP_COPYSIGN: return with_sign(operand, A, B.u);
    case OP_FLOOR: return LIBM1(floor);
    case OP_CEIL: return LIBM1(ceil);
    case OP_ROUND: return LIBM1(nearbyint);
    case OP_TRUNC: return LIBM1(trunc);
    case OP_SQRT: return LIBM1(sqrt);
    case OP_RSQRT: return FLOAT(single ? 1 / sqrtf(A.f32) : 1 / sqrt(A.f64));
    case OP_CBRT: return LIBM1(cbrt);
    case OP_EXP: return LIBM1(exp);
    case OP_EXP2: return LIBM1(exp2);
    case OP_EXPM1: return LIBM1(expm1);
    case OP_LOG: return LIBM1(log);
    case OP_LOG2: return LIBM1(log2);
    case OP_LOG10: return LIBM1(log10);
    case OP_LOG1P: return LIBM1(log1p);
    case OP_SIN: return LIBM1(sin);
    case OP_COS: return LIBM1(cos);
    case OP_TAN: return LIBM1(tan);
    case OP_ASIN: return LIBM1(asin);
    case OP_ACOS: return LIBM1(acos);
    case OP_ATAN: return LIBM1(atan);
    case OP_SINH: return LIBM1(sinh);
    case OP_COSH: return LIBM1(cosh);
    case OP_TANH: return LIBM1(tanh);
    case OP_ASINH: return LIBM1(asinh);
    case OP_ACOSH: return LIBM1(acosh);
    case OP_ATANH: return LIBM1(atanh);
    case OP_ERF: return LIBM1(erf);
    case OP_ERFC: return LIBM1(erfc);
    case OP_TGAMMA: return LIBM1(tgamma);
    case OP_LGAMMA: return LIBM1(log_gamma);
    case OP_ATAN2: return LIBM2(atan2);
    case OP_HYPOT: return LIBM2(hypot);
    }
    unreachable();
}
