/* NumPy's .npy files. */
#pragma once

#include "frontend/formats/tensor.h"

#include <stdio.h>

/* A file's array, aligned and in this machine's byte order. */
typedef struct Npy {
    arr_type type;
    int rank;
    int64_t shape[ARR_MAX_RANK], strides[ARR_MAX_RANK]; /* strides count elements */
    bool column_major;
    char *data;
    void *mapping;
    size_t mapped;
    void *owned;
} Npy;

/* Maps the file, which is never changed. Gives NULL, or what is wrong with it. Close it either way. */
const char *npy_open(Npy *npy, const char *path);
const char *npy_open_raw(Npy *npy, const char *path, arr_type type); /* has no header, and so sets no shape */
void npy_adopt(Npy *npy, const Tensor *tensor); /* from a file of another format; closing frees its data */
void npy_close(Npy *npy);

/* NumPy has no bf16, so that is written as f32. A failure shows in the stream's error flag. The header
 * gives its size, which is `least` or more, so that it can take the place of an earlier one. */
int npy_write_header(FILE *file, const Tensor *tensor, int least);
void npy_write_elements(FILE *file, arr_type type, const void *data, size_t bytes);
