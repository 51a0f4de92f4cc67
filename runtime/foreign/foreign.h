/* Calls to vendors' libraries and to registered functions. What gives false has left the reason in the
 * device's error. */
#pragma once

#include "runtime/foreign/library.h"
#include "runtime/pool.h"

#include <arr/foreign.h>

enum { MAX_FOURIER_PLANS = 16 };

/* A step, with what its slots and registers hold. */
typedef struct Invocation {
    const ForeignStep *step;
    void *const *arrays;
    const Scalar *numbers;
    int64_t batch;
} Invocation;

/* All that tells two transforms apart. It has no padding, so it is compared as bytes. */
typedef struct Fourier {
    Routine routine;
    int16_t rank, is_double;
    int64_t batch, lengths[MAX_FOURIER_RANK];
} Fourier;

typedef struct FourierPlan {
    Fourier fourier;
    intptr_t handle;
    size_t work_bytes;
} FourierPlan;

typedef struct Factor {
    FactorForm form;
    const char *data;
    int64_t lead, stride;
} Factor;

typedef struct Product {
    Type type, factor_type;
    int64_t batch, rows, columns, depth; /* none is 0 */
    Scalar alpha, beta; /* c64s, or c128s for doubles; a real factor is the first half of one */
    Factor left, right;
    char *data;
    const char *bias; /* or NULL */
} Product;

/* What a context keeps from call to call. Start one zeroed. */
typedef struct ForeignState {
    struct Registration *registrations;
    FourierPlan plans[MAX_FOURIER_PLANS]; /* the latest used first */
    int plan_count, plans_in_use;
    void *blas;
} ForeignState;

/* The libraries for one kind of device. The rest is called only between `enter` and `leave`. */
typedef struct Vendor {
    bool (*enter)(Device *device);
    void (*leave)(Device *device);

    bool (*plan)(Device *device, FourierPlan *plan, void *to, void *from);
    bool (*transform)(Device *device, const FourierPlan *plan, void *to, void *from, void *work);
    void (*free_plan)(const FourierPlan *plan);

    bool (*multiply)(Pool *pool, void **blas, const Product *product);
    void (*free_blas)(void *blas);

    SharedLibrary *fourier_library, *product_library;
} Vendor;

extern const Vendor cpu_vendor, gpu_vendor;

/* ---- foreign.c */

bool foreign_run(arr_context *context, const Invocation *call);
bool foreign_trim(arr_context *context); /* drops the idle plans, and tells whether there were any */
void foreign_close(arr_context *context);

/* ---- registry.c */

bool call_registered(arr_context *context, const Invocation *call);
void release_registered(ForeignState *state);
