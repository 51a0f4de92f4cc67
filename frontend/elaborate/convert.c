/* The command line's rule for arguments: round to a float, and become an integer only by fitting exactly. */
#include "frontend/elaborate/evaluator.h"

#include <math.h>

static Value *as(Builder *b, Type type, Value *value) { return CALL(b, arr_type_name(type), value); }

static void require(Builder *b, Value *fits, Type type) {
    build_assert(b, CALL(b, "all", fits),
                 arena_printf(b->arena, "a value does not fit the type %s exactly", arr_type_name(type)));
}

/* A trip there and back misses two things: a change of sign, and a float just past the largest integer, which
 * saturates and then rounds back to itself. */
static Value *fits_exactly(Builder *b, Value *value, Value *converted) {
    Value *same = CALL(b, "==", as(b, value->type, converted), value);
    if (value->type == ARR_BOOL || converted->type == ARR_BOOL) return same;
    if (type_in(value->type, INTEGERS)) {
        Value *zero = build_int(b, 0), *was_negative = CALL(b, "<", value, zero);
        return CALL(b, "&", same, CALL(b, "==", was_negative, CALL(b, "<", converted, zero)));
    }
    Value *limit = build_float(b, ldexp(1, type_bits(converted->type) - type_in(converted->type, SIGNED)));
    return CALL(b, "&", same, CALL(b, "<", value, limit));
}

Value *convert_exactly(Builder *b, Value *value, Type type) {
    if (value->kind != VALUE_ARRAY)
        build_fail(b, "an argument of type %s is needed, but this is %s", arr_type_name(type),
                   build_describe(b, value));
    value = as(b, value->type, value); /* an untyped number stops adapting */
    if (type_in(value->type, COMPLEXES) && !type_in(type, COMPLEXES)) {
        require(b, CALL(b, "==", CALL(b, "imag", value), build_int(b, 0)), type);
        value = CALL(b, "real", value);
    }
    if (value->type == type || !type_in(type, BOOLS | INTEGERS)) return as(b, type, value);
    if (type_in(value->type, HALVES)) value = as(b, ARR_F32, value);
    Value *converted = as(b, type, value);
    require(b, fits_exactly(b, value, converted), type);
    return converted;
}
