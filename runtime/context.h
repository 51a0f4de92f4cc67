/* What contexts and arrays are made of. Only the runtime looks inside. */
#pragma once

#include "runtime/executor.h"
#include "runtime/pool.h"

/* An error, and its wording for arr_error: "" until a call has failed. */
typedef struct Report {
    Error error;
    char text[4096];
} Report;

struct arr_context {
    int references;
    Device *device;
    Pool pool;
    Buffer *status; /* a zeroed Status between runs, or NULL */
    Report report;
};

struct arr_array {
    arr_context *context;
    Argument layout; /* its value is the storage of a single number on the host */
    bool row_major;
    size_t bytes; /* when row-major */
    arr_memory memory;
    const void *data;
    Buffer *buffer; /* NULL unless it holds the data */
};

/* A row-major array in `buffer`, to which it takes another reference. */
arr_array *array_of_buffer(arr_context *context, Type type, int rank, const int64_t *shape, Buffer *buffer);
arr_array *array_of_scalar(arr_context *context, Type type, Scalar value);

/* A row-major copy, on the context's device, of an array in host memory. */
Buffer *array_upload(arr_context *context, const arr_array *array);
