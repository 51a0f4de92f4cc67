/* Row-major arrays in host memory, as files, literals and tests see them. */
#pragma once

#include <arr/runtime.h>

typedef struct Tensor {
    arr_type type;
    int rank;
    int64_t shape[ARR_MAX_RANK];
    const void *data;
} Tensor;

/* Wide enough to hold an element of any type exactly. */
typedef struct Number {
    long double real, imag;
} Number;

static inline bool is_complex(arr_type type) { return type >= ARR_C64; }
static inline bool is_inexact(arr_type type) { return type >= ARR_F16; }

int64_t tensor_size(const Tensor *tensor);
Number tensor_get(const Tensor *tensor, int64_t index);

/* For a tensor of integers or bools. Gives false, and stores nothing, unless the value fits exactly. */
bool tensor_set_integer(const Tensor *tensor, int64_t index, long double value);

/* The range of the finite elements of a real tensor; from 0 to 0 if there are none. */
typedef struct Span {
    long double low, high;
    bool has_nan, has_infinity;
} Span;

Span tensor_span(const Tensor *tensor);

typedef struct Word {
    char text[ARR_MAX_RANK * 24];
} Word;

Word tensor_shape(const Tensor *tensor); /* such as "[2, 3]" */
