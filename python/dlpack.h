/* The layouts that DLPack 1.3 fixes, as far as they are used here. Debian's header predates version 1. */
#pragma once

#include <stdint.h>

enum { DLPACK_MAJOR = 1, DLPACK_MINOR = 0 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_LEGACY_STREAM = 1 }; /* CUDA's own handle for it, too */

#define DL_CAPSULE "dltensor"
#define DL_VERSIONED_CAPSULE "dltensor_versioned"
#define DL_EXCHANGE_CAPSULE "dlpack_exchange_api"

typedef struct DlTensor {
    void *data;
    int32_t device_type, device;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; NULL strides are row-major */
    uint64_t offset;          /* bytes */
} DlTensor;

typedef struct DlManaged {
    DlTensor tensor;
    void *owner;
    void (*deleter)(struct DlManaged *);
} DlManaged;

typedef struct DlVersioned {
    uint32_t major, minor;
    void *owner;
    void (*deleter)(struct DlVersioned *);
    uint64_t flags;
    DlTensor tensor;
} DlVersioned;

/* An array type's own C functions, which order no streams. They give 0, or -1 with a Python exception. */
typedef struct DlExchange {
    uint32_t major, minor;
    void *older, *allocate, *take;
    int (*adopt)(DlVersioned *tensor, void **object);
    int (*view)(void *object, DlTensor *tensor); /* may be NULL */
    int (*current_stream)(int32_t device_type, int32_t device, void **stream);
} DlExchange;
