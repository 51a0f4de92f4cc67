/* NumPy's .npy files. */
#pragma once

#include "frontend/formats/tensor.h"

#include <stdio.h>

/* A file's array, aligned and in this machine's byte order. */
typedef struct Npy {
    arr_type type;
    int rank;
    int64_t shape[ARR_MAX_RANK], strides[ARR_MAX_RANK]; /* strides count elements */
    char *data;
    void *mapping;
    size_t mapped;
} Npy;

/* Maps the file, which is never changed. Gives NULL, or what is wrong with it. Close it either way. */
const char *npy_open(Npy *npy, const char *path);
void npy_close(Npy *npy);

/* NumPy has no bf16, so that is written as f32. A failure shows in the stream's error flag. */
void npy_write(FILE *file, const Tensor *tensor);
