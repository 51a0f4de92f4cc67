/* Real values as the low bits of an unsigned word, for atomics. */
#pragma once

#include "compiler/codegen/gen.h"

static inline Type bits_type(Type type) {
    size_t size = arr_type_size(type);
    return size == 1 ? ARR_U8 : size == 2 ? ARR_U16 : size == 4 ? ARR_U32 : ARR_U64;
}

static inline Val to_bits(Gen *g, Type word, Val value) {
    return gen_convert(g, word,
                       value.type == ARR_BOOL ? value : gen_bitcast(g, bits_type(value.type), value));
}

static inline Val from_bits(Gen *g, Type type, Val word) {
    Val bits = gen_convert(g, bits_type(type), word);
    return type == ARR_BOOL ? gen_convert(g, type, bits) : gen_bitcast(g, type, bits);
}
