/* The elements of a host array, whatever their type. */
#include "frontend/formats/tensor.h"

#include <math.h>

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
