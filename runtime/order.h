/* The order that sorts use, as a map from the bits of a real key to an unsigned integer of the same size.
 *
 * Some bits are flipped, and for an integer that is all. A float then goes to the middle of the range plus or
 * minus its magnitude, so that its two zeros meet; a NaN goes to the very end. */
#pragma once

#include "runtime/scalar.h"

typedef struct KeyOrder {
    uint64_t flips;
    uint64_t infinity; /* its bits; 0 for an integer */
} KeyOrder;

static inline KeyOrder key_order(Type type, bool descending) {
    uint64_t top = (uint64_t)1 << (type_bits(type) - 1), all = top | (top - 1);
    if (type_in(type, FLOATS | HALVES))
        return (KeyOrder){descending ? top : 0, scalar_of_double(type, __builtin_inf()).u};
    return (KeyOrder){(type_in(type, SIGNED) ? top : 0) ^ (descending ? all : 0)};
}
