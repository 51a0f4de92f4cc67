/* Element types and the operations on them. One evaluator serves constant folding and the plan's own
 * arithmetic; generated code gives the same answers. */
#pragma once

#include <arr/runtime.h>

typedef arr_type Type;
enum { TYPE_COUNT = ARR_C128 + 1 };

/* Sets of types, as masks of (1 << type). */
enum {
    BOOLS = 1 << ARR_BOOL,
    SIGNED = 1 << ARR_I8 | 1 << ARR_I16 | 1 << ARR_I32 | 1 << ARR_I64,
    UNSIGNED = 1 << ARR_U8 | 1 << ARR_U16 | 1 << ARR_U32 | 1 << ARR_U64,
    INTEGERS = SIGNED | UNSIGNED,
    HALVES = 1 << ARR_F16 | 1 << ARR_BF16,
    FLOATS = 1 << ARR_F32 | 1 << ARR_F64,
    COMPLEXES = 1 << ARR_C64 | 1 << ARR_C128,
    DOUBLES = 1 << ARR_F64 | 1 << ARR_C128,
    NUMBERS = INTEGERS | FLOATS,
    REALS = BOOLS | NUMBERS | HALVES,
    ANY_TYPE = REALS | COMPLEXES,
};

static inline bool type_in(Type type, int set) { return set >> type & 1; }
static inline int type_bits(Type type) { return 8 * (int)arr_type_size(type); }

/* A value's first bytes are the element as it lies in memory. Integers and bools are extended to 64 bits by
 * their sign, and all other unused bytes are 0, so equal values have equal `words`. */
typedef union Scalar {
    uint64_t words[2];
    int64_t i;
    uint64_t u;
    uint16_t half;
    float f32, c64[2];
    double f64, c128[2];
} Scalar;

/* Every operation is total. Operands share one type, which is also the result's, unless the row says
 * otherwise. Halves and complex numbers are only moved, chosen and converted: the builder spells out their
 * arithmetic.
 *
 *    name       text     operands  types   commutes */
#define OPS(X)                                                                                               \
    X(ADD, "add", 2, NUMBERS, true) /* integers wrap */                                                      \
    X(SUB, "sub", 2, NUMBERS, false)                                                                         \
    X(MUL, "mul", 2, NUMBERS, true)                                                                          \
    X(DIV, "div", 2, FLOATS, false)                                                                          \
    X(QUOT, "quot", 2, INTEGERS, false)     /* truncates; by 0 gives 0, and MIN by -1 wraps */               \
    X(REM, "rem", 2, NUMBERS, false)        /* has the sign of the left; an integer by 0 gives 0 */          \
    X(IDIV, "idiv", 2, 1 << ARR_I64, false) /* quot, for indices: unspecified if left < 0 or right <= 0 */   \
    X(IMOD, "imod", 2, 1 << ARR_I64, false) /* rem, likewise */                                              \
    X(MULHI, "mulhi", 2, 1 << ARR_U32 | 1 << ARR_U64, true) /* the upper half of the product */              \
    X(POW, "pow", 2, NUMBERS, false) /* integers wrap, and read the exponent as unsigned */                  \
    X(MIN, "min", 2, NUMBERS, true)  /* NaN wins, and -0.0 is below 0.0 */                                   \
    X(MAX, "max", 2, NUMBERS, true)                                                                          \
    X(NEG, "neg", 1, NUMBERS, false)                                                                         \
    X(ABS, "abs", 1, NUMBERS, false)                                                                         \
    X(FMA, "fma", 3, FLOATS, false)                                                                          \
    X(MULADD, "muladd", 3, FLOATS, false) /* an fma where the device has one, else a mul and an add */       \
    X(NOT, "not", 1, BOOLS | INTEGERS, false)                                                                \
    X(AND, "and", 2, BOOLS | INTEGERS, true)                                                                 \
    X(OR, "or", 2, BOOLS | INTEGERS, true)                                                                   \
    X(XOR, "xor", 2, BOOLS | INTEGERS, true)                                                                 \
    X(SHL, "shl", 2, INTEGERS, false) /* the count is an i64; outside the width, every bit leaves */         \
    X(SHR, "shr", 2, INTEGERS, false)                                                                        \
    X(POPCOUNT, "popcount", 1, INTEGERS, false)                                                              \
    X(CLZ, "clz", 1, INTEGERS, false) /* of 0: the width */                                                  \
    X(CTZ, "ctz", 1, INTEGERS, false)                                                                        \
    X(EQ, "eq", 2, BOOLS | NUMBERS, true) /* the four comparisons give a bool */                             \
    X(NE, "ne", 2, BOOLS | NUMBERS, true)                                                                    \
    X(LT, "lt", 2, BOOLS | NUMBERS, false)                                                                   \
    X(LE, "le", 2, BOOLS | NUMBERS, false)                                                                   \
    X(SELECT, "select", 3, ANY_TYPE, false) /* the first operand is a bool */                                \
    X(CONVERT, "convert", 1, REALS, false)  /* to any of REALS; to an integer saturates from a float */      \
    X(BITCAST, "bitcast", 1, NUMBERS | HALVES, false) /* to a type of the same size */                       \
    X(COMPLEX, "complex", 2, FLOATS, false)                                                                  \
    X(REAL, "real", 1, COMPLEXES, false)                                                                     \
    X(IMAG, "imag", 1, COMPLEXES, false)                                                                     \
    X(COPYSIGN, "copysign", 2, FLOATS, false)                                                                \
    X(FLOOR, "floor", 1, FLOATS, false)                                                                      \
    X(CEIL, "ceil", 1, FLOATS, false)                                                                        \
    X(ROUND, "round", 1, FLOATS, false) /* half to even */                                                   \
    X(TRUNC, "trunc", 1, FLOATS, false)                                                                      \
    X(SQRT, "sqrt", 1, FLOATS, false)                                                                        \
    X(RSQRT, "rsqrt", 1, FLOATS, false)                                                                      \
    MATH_OPS(X)

/* The operations that are the C library's function of the same name. */
#define MATH_OPS(X)                                                                                          \
    X(CBRT, "cbrt", 1, FLOATS, false)                                                                        \
    X(EXP, "exp", 1, FLOATS, false)                                                                          \
    X(EXP2, "exp2", 1, FLOATS, false)                                                                        \
    X(EXPM1, "expm1", 1, FLOATS, false)                                                                      \
    X(LOG, "log", 1, FLOATS, false)                                                                          \
    X(LOG2, "log2", 1, FLOATS, false)                                                                        \
    X(LOG10, "log10", 1, FLOATS, false)                                                                      \
    X(LOG1P, "log1p", 1, FLOATS, false)                                                                      \
    X(SIN, "sin", 1, FLOATS, false)                                                                          \
    X(COS, "cos", 1, FLOATS, false)                                                                          \
    X(TAN, "tan", 1, FLOATS, false)                                                                          \
    X(ASIN, "asin", 1, FLOATS, false)                                                                        \
    X(ACOS, "acos", 1, FLOATS, false)                                                                        \
    X(ATAN, "atan", 1, FLOATS, false)                                                                        \
    X(SINH, "sinh", 1, FLOATS, false)                                                                        \
    X(COSH, "cosh", 1, FLOATS, false)                                                                        \
    X(TANH, "tanh", 1, FLOATS, false)                                                                        \
    X(ASINH, "asinh", 1, FLOATS, false)                                                                      \
    X(ACOSH, "acosh", 1, FLOATS, false)                                                                      \
    X(ATANH, "atanh", 1, FLOATS, false)                                                                      \
    X(ERF, "erf", 1, FLOATS, false)                                                                          \
    X(ERFC, "erfc", 1, FLOATS, false)                                                                        \
    X(TGAMMA, "tgamma", 1, FLOATS, false)                                                                    \
    X(LGAMMA, "lgamma", 1, FLOATS, false)                                                                    \
    X(ATAN2, "atan2", 2, FLOATS, false)                                                                      \
    X(HYPOT, "hypot", 2, FLOATS, false)

typedef enum Op {
#define X(name, ...) OP_##name,
    OPS(X)
#undef X
} Op;

typedef struct OpInfo {
    const char *name;
    int arity, types;
    bool commutes;
} OpInfo;

extern const OpInfo op_table[];

/* The type that `op` gives for operands of type `operand` (for a select, its last). Not for a conversion or
 * a bitcast, whose result is the caller's choice. */
Type op_result(Op op, Type operand);

Scalar scalar_apply(Op op, Type result, Type operand, const Scalar *in);

Scalar scalar_load(Type type, const void *element);
Scalar scalar_of_int(Type type, int64_t value);   /* converted as by OP_CONVERT; to a complex type too */
Scalar scalar_of_double(Type type, double value); /* likewise */
double scalar_to_double(Type type, Scalar value); /* from any of REALS */
