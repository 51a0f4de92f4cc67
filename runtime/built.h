/* The inside of a library that arr_build wrote: its plans, and the calls that its typed functions make. */
#pragma once

#include "runtime/pack.h"

typedef struct ValueType {
    Type type;
    int rank;
} ValueType;

typedef struct BuiltPlan {
    Target target;
    Blob packed;
    struct Executable *executable; /* once a call has needed it */
} BuiltPlan;

typedef struct BuiltFunction {
    int parameter_count;
    LIST(ValueType) values; /* the parameters, and then the results */
    LIST(BuiltPlan) plans;  /* a call takes the first that its device can run and its arguments fit */
} BuiltFunction;

typedef LIST(BuiltFunction) BuiltFunctions;

void pack_built(Packer *p, BuiltFunctions *functions);

/* Each array type of the header is laid out like this. */
typedef struct BuiltArray {
    void *data;
    bool on_device;
    int64_t shape[];
} BuiltArray;

/* The header describes these. Each of `values` points at a single number or a BuiltArray. The generated code
 * is given the declarations as text. */
#define BUILT_CALLS(X)                                                                                       \
    X(void *arr_built_open(const char *packed, size_t size, const char *device))                             \
    X(void arr_built_close(void *session))                                                                   \
    X(const char *arr_built_error(const void *session))                                                      \
    X(bool arr_built_call(void *session, int function, void *const *values))                                 \
    X(void arr_built_free(void *session, void *data))

#define X(declaration) declaration;
BUILT_CALLS(X)
#undef X
