/* The elements of a host array, whatever their type. */
#include "frontend/formats/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

int64_t tensor_size(const Tensor *tensor) {
    uint64_t size = 1; /* the extents before a 0 may overflow */
    for (int axis = 0; axis < tensor->rank; axis++) size *= (uint64_t)tensor->shape[axis];
    return (int64_t)size;
}

/* Decodes a 16-bit IEEE float that keeps `precision` bits of fraction. */
static double half_value(uint16_t bits, int precision) {
    int top = (1 << (15 - precision)) - 1, one = 1 << precision;
    int exponent = bits >> precision & top, fraction = bits & (one - 1);
    double magnitude = exponent == top ? (fraction ? NAN : INFINITY)
                       : exponent      ? ldexp(one + fraction, exponent - top / 2 - precision)
                                       : ldexp(fraction, 1 - top / 2 - precision);
    return bits >> 15 ? -magnitude : magnitude;
}

Number tensor_get(const Tensor *tensor, int64_t index) {
#define AT(type, i) ((const type *)tensor->data)[i]
    switch (tensor->type) {
    case ARR_BOOL:
    case ARR_U8: return (Number){AT(uint8_t, index), 0};
    case ARR_U16: return (Number){AT(uint16_t, index), 0};
    case ARR_U32: return (Number){AT(uint32_t, index), 0};
    case ARR_U64: return (Number){AT(uint64_t, index), 0};
    case ARR_I8: return (Number){AT(int8_t, index), 0};
    case ARR_I16: return (Number){AT(int16_t, index), 0};
    case ARR_I32: return (Number){AT(int32_t, index), 0};
    case ARR_I64: return (Number){AT(int64_t, index), 0};
    case ARR_F16: return (Number){half_value(AT(uint16_t, index), 10), 0};
    case ARR_BF16: return (Number){half_value(AT(uint16_t, index), 7), 0};
    case ARR_F32: return (Number){AT(float, index), 0};
    case ARR_F64: return (Number){AT(double, index), 0};
    case ARR_C64: return (Number){AT(float, 2 * index), AT(float, 2 * index + 1)};
    case ARR_C128: return (Number){AT(double, 2 * index), AT(double, 2 * index + 1)};
    }
    return (Number){0};
#undef AT
}

bool tensor_set_integer(const Tensor *tensor, int64_t index, long double value) {
#define SET(type, least, most)                                                                               \
    (value >= (least) && value <= (most) && (type)value == value &&                                          \
     (((type *)tensor->data)[index] = (type)value, true))
    switch (tensor->type) {
    case ARR_BOOL: return SET(uint8_t, 0, 1);
    case ARR_U8: return SET(uint8_t, 0, UINT8_MAX);
    case ARR_U16: return SET(uint16_t, 0, UINT16_MAX);
    case ARR_U32: return SET(uint32_t, 0, UINT32_MAX);
    case ARR_U64: return SET(uint64_t, 0, UINT64_MAX);
    case ARR_I8: return SET(int8_t, INT8_MIN, INT8_MAX);
    case ARR_I16: return SET(int16_t, INT16_MIN, INT16_MAX);
    case ARR_I32: return SET(int32_t, INT32_MIN, INT32_MAX);
    case ARR_I64: return SET(int64_t, INT64_MIN, INT64_MAX);
    default: return false;
    }
#undef SET
}

Span tensor_span(const Tensor *tensor) {
    Span span = {INFINITY, -INFINITY};
    for (int64_t i = 0, count = tensor_size(tensor); i < count; i++) {
        long double value = tensor_get(tensor, i).real;
        span.has_nan |= isnan(value) != 0, span.has_infinity |= isinf(value) != 0;
        if (isfinite(value) && value < span.low) span.low = value;
        if (isfinite(value) && value > span.high) span.high = value;
    }
    if (span.low > span.high) span.low = span.high = 0;
    return span;
}

Word tensor_shape(const Tensor *tensor) {
    Word word = {"["};
    char *end = word.text + 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        end += sprintf(end, "%s%" PRId64, axis ? ", " : "", tensor->shape[axis]);
    *end = ']';
    return word;
}
