/* The arithmetic table, at its edges. */
#include "runtime/base/error.h"
#include "runtime/scalar.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int64_t on_ints(Op op, Type type, int64_t a, int64_t b) {
    Type second = op == OP_SHL || op == OP_SHR ? ARR_I64 : type;
    Scalar in[] = {scalar_of_int(type, a), scalar_of_int(second, b)};
    return scalar_apply(op, op_result(op, type), type, in).i;
}

static double on_floats(Op op, Type type, double a, double b) {
    Scalar in[] = {scalar_of_double(type, a), scalar_of_double(type, b)};
    return scalar_to_double(op_result(op, type), scalar_apply(op, op_result(op, type), type, in));
}

static Scalar convert(Type to, Type from, Scalar value) { return scalar_apply(OP_CONVERT, to, from, &value); }

static double rounded(Type type, double x) { return scalar_to_double(type, scalar_of_double(type, x)); }

static void integers_are_total(void **) {
    static const struct {
        Op op;
        Type type;
        int64_t a, b, want;
    } rows[] = {
        {OP_ADD, ARR_I8, 127, 1, -128},
        {OP_SUB, ARR_U16, 0, 1, 65535},
        {OP_MUL, ARR_I64, INT64_MAX, 2, -2},
        {OP_QUOT, ARR_I64, INT64_MIN, -1, INT64_MIN},
        {OP_QUOT, ARR_I32, INT32_MIN, -1, INT32_MIN},
        {OP_QUOT, ARR_I32, -7, 2, -3},
        {OP_QUOT, ARR_U64, -2, 2, INT64_MAX},
        {OP_QUOT, ARR_U8, 7, 0, 0},
        {OP_REM, ARR_I64, INT64_MIN, -1, 0},
        {OP_REM, ARR_I16, -7, 2, -1},
        {OP_REM, ARR_I16, 7, 0, 0},
        {OP_MULHI, ARR_U32, -1, -1, 0xfffffffe},
        {OP_MULHI, ARR_U64, -1, 16, 15},
        {OP_POW, ARR_I64, 3, 39, 4052555153018976267},
        {OP_POW, ARR_I8, -1, -1, -1},
        {OP_POW, ARR_I32, 0, 0, 1},
        {OP_MIN, ARR_U64, -1, 1, 1},
        {OP_MAX, ARR_I8, -1, 1, 1},
        {OP_ABS, ARR_I8, -128, 0, -128},
        {OP_ABS, ARR_U64, -1, 0, -1},
        {OP_NOT, ARR_BOOL, 1, 0, 0},
        {OP_NOT, ARR_U8, 1, 0, 254},
        {OP_SHL, ARR_I32, 1, 31, INT32_MIN},
        {OP_SHL, ARR_I32, 1, 32, 0},
        {OP_SHL, ARR_I64, 1, -1, 0},
        {OP_SHR, ARR_I8, -8, 64, -1},
        {OP_SHR, ARR_I64, -8, -1, -1},
        {OP_SHR, ARR_U64, -8, 64, 0},
        {OP_POPCOUNT, ARR_I16, -1, 0, 16},
        {OP_CLZ, ARR_I16, -1, 0, 0},
        {OP_CLZ, ARR_U32, 1, 0, 31},
        {OP_CLZ, ARR_I8, 0, 0, 8},
        {OP_CTZ, ARR_I64, 0, 0, 64},
        {OP_LT, ARR_U64, 1, -1, 1},
        {OP_LE, ARR_I64, 1, -1, 0},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (on_ints(rows[i].op, rows[i].type, rows[i].a, rows[i].b) != rows[i].want)
            fail_msg("row %zu, a %s", i, op_table[rows[i].op].name);
}

static void floats_keep_nans_and_signs(void **) {
    for (Type type = ARR_F32; type <= ARR_F64; type++) {
        assert_true(isnan(on_floats(OP_MIN, type, NAN, 1)) && isnan(on_floats(OP_MIN, type, 1, NAN)));
        assert_true(isnan(on_floats(OP_MAX, type, NAN, 1)) && isnan(on_floats(OP_MAX, type, 1, NAN)));
        assert_true(signbit(on_floats(OP_MIN, type, 0.0, -0.0)) &&
                    signbit(on_floats(OP_MIN, type, -0.0, 0.0)));
        assert_false(signbit(on_floats(OP_MAX, type, 0.0, -0.0)) ||
                     signbit(on_floats(OP_MAX, type, -0.0, 0.0)));
        assert_true(signbit(on_floats(OP_NEG, type, 0.0, 0)));
        assert_true(on_floats(OP_ROUND, type, 2.5, 0) == 2 && on_floats(OP_ROUND, type, -3.5, 0) == -4);
        assert_true(on_floats(OP_REM, type, -7.5, 2) == -1.5 && on_floats(OP_COPYSIGN, type, 3, -0.0) == -3);
        assert_true(on_floats(OP_NE, type, NAN, NAN) == 1 && on_floats(OP_LE, type, NAN, NAN) == 0);
    }
    assert_true(on_floats(OP_ADD, ARR_F32, 0x1p24, 1) == 0x1p24);
}

static void conversions_to_integers_saturate(void **) {
    assert_int_equal(scalar_of_double(ARR_I8, 510).i, 127);
    assert_int_equal(scalar_of_double(ARR_I8, -1.9).i, -1);
    assert_int_equal(scalar_of_double(ARR_U8, -200).i, 0);
    assert_int_equal(scalar_of_double(ARR_I32, NAN).i, 0);
    assert_int_equal(scalar_of_double(ARR_I64, 0x1p63).i, INT64_MAX);
    assert_int_equal(scalar_of_double(ARR_I64, -INFINITY).i, INT64_MIN);
    assert_int_equal(scalar_of_double(ARR_U64, 0x1p64).u, UINT64_MAX);
    assert_int_equal(scalar_of_double(ARR_BOOL, NAN).u, 1);
    assert_int_equal(scalar_of_int(ARR_BOOL, 256).u, 1);
}

/* Between each pair of neighbours: the midpoint goes to the even one, and any other number to the nearer. */
static void halves_round_to_nearest_even(void **) {
    for (Type type = ARR_F16; type <= ARR_BF16; type++)
        for (uint64_t bits = 0; bits + 1 < scalar_of_double(type, INFINITY).u; bits++) {
            double low = scalar_to_double(type, (Scalar){{bits}}),
                   high = scalar_to_double(type, (Scalar){{bits + 1}});
            double middle = (low + high) / 2;
            assert_int_equal(scalar_of_double(type, -low).u, bits | 0x8000);
            assert_int_equal(scalar_of_double(type, nextafter(middle, low)).u, bits);
            assert_int_equal(scalar_of_double(type, middle).u, bits + bits % 2);
            assert_int_equal(scalar_of_double(type, nextafter(middle, high)).u, bits + 1);
        }
    assert_int_equal(scalar_of_double(ARR_F16, 1).u, 0x3c00);
    assert_int_equal(scalar_of_double(ARR_BF16, 1).u, 0x3f80);
    assert_true(rounded(ARR_F16, 65519) == 65504 && isinf(rounded(ARR_F16, 65520)));
    assert_true(isinf(rounded(ARR_BF16, 1e300)) && isnan(rounded(ARR_BF16, NAN)));
}

/* Each is just past a midpoint, by less than a double can hold. */
static void integers_round_once(void **) {
    uint64_t top = (uint64_t)1 << 62;
    assert_true(convert(ARR_F32, ARR_I64, (Scalar){{top + (top >> 24) + 1}}).f32 == 0x1.000002p62f);
    assert_true(convert(ARR_F32, ARR_U64, (Scalar){{2 * top + (top >> 23) + 1}}).f32 == 0x1.000002p63f);
    assert_true(scalar_to_double(ARR_BF16, scalar_of_int(ARR_BF16, -(int64_t)(top + (top >> 8) + 1))) ==
                -0x1.02p62);
    assert_true(scalar_of_int(ARR_F64, INT64_MIN).f64 == -0x1p63);
}

static void equal_values_have_equal_words(void **) {
    Scalar z = scalar_apply(OP_COMPLEX, ARR_C64, ARR_F32, (Scalar[]){{.u = 0x3f800000}, {.u = 0xc0000000}});
    assert_true(z.c64[0] == 1 && z.c64[1] == -2 && z.words[1] == 0);
    Scalar imaginary = scalar_apply(OP_IMAG, ARR_F32, ARR_C64, &z);
    assert_int_equal(imaginary.u, 0xc0000000);
    assert_int_equal(scalar_apply(OP_BITCAST, ARR_I32, ARR_F32, &imaginary).i, -0x40000000);
    assert_int_equal(scalar_apply(OP_BITCAST, ARR_F32, ARR_I32, &(Scalar){.i = -1}).u, 0xffffffff);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_total),
        cmocka_unit_test(floats_keep_nans_and_signs),
        cmocka_unit_test(conversions_to_integers_saturate),
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(integers_round_once),
        cmocka_unit_test(equal_values_have_equal_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
