/* Builds kernels by hand with gen.h and runs them. A kernel takes two buffers, `in` and `out`. */
#pragma once

#include "compiler/codegen/gpu/gpu.h"
#include "runtime/device.h"

#include <stdarg.h>

#include <cmocka.h>

typedef struct Rig {
    Error error;
    Arena arena;
    Gen g;
    Plan plan;
    Unit unit;
    Device *device;
    Module *module;
    Ptr in, out; /* of the kernel being written */
    Val place;   /* of the thread, among all that run */
} Rig;

/* Calls `body` with a new rig, and frees that. Gives the error that it ended with. */
Error rig_try(void (*body)(Rig *, Gen *));

/* Defines a test that must end with no error; or with one that holds `words`. */
#define RIG_TEST(name) RIG_FAILURE(name, NULL)
#define RIG_FAILURE(name, words)                                                                             \
    static void name##_body(Rig *rig, Gen *g);                                                               \
    static void name(void **) { rig_expect(rig_try(name##_body), words); }                                   \
    static void name##_body(Rig *rig, [[maybe_unused]] Gen *g)

void rig_expect(Error error, const char *words);

void rig_open(Rig *rig);                     /* for the device of $ARR_DEVICE */
void rig_open_for(Rig *rig, int capability); /* for none: kernels can only be compiled */

#define RIG_KERNEL(rig, threads, in, out) GEN_BETWEEN(rig_begin(rig, threads, in, out), rig_end(rig))

void rig_begin(Rig *rig, int threads, Type in, Type out);
void rig_end(Rig *rig);
void rig_compile(Rig *rig);

typedef struct Bytes {
    void *start;
    size_t size;
} Bytes;

#define BYTES(array) ((Bytes){array, sizeof(array)})

/* Runs a kernel on `count` threads, a multiple of its block. `out` goes to the device too, and comes back. */
void rig_run(Rig *rig, int kernel, int64_t count, Bytes in, Bytes out);
