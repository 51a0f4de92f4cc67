/* What the files that stand in for the driver's calls share. Include it first, so that those are exported. */
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "tests/simulator/simulator.h"

#include <pthread.h>

enum { MAX_DEVICES = 8, MAX_SHARED = 227 << 10 };

struct CUctx_st {
    CUdevice device;
    int retains;
    unsigned flags;
};

typedef enum Kind { STREAM, EVENT, MODULE, PINNED, GRAPH, INSTANCE } Kind;

/* What a handle points at. */
typedef struct Object {
    struct Object *next;
    Kind kind;
    CUcontext context;
    Translation translation; /* of a module */
    char *bytes;             /* of pinned memory, or a graph's nodes */
    size_t size;
    double time; /* of an event, in launches; negative until it is recorded */
    long work;   /* how much the event follows */
} Object;

/* The devices have one memory, one clock and one sticky fault between them. */
typedef struct Machine {
    pthread_mutex_t lock;
    bool initialised, failed_as_asked;
    int devices, prohibited, capability, processors;
    size_t memory;
    long until_failure;
    long launches, work, work_seen; /* work counts copies too; the host has seen so much of it done */
    Fault fault;
    Object *objects;
} Machine;

extern Machine gpu;

static inline void unlock(pthread_mutex_t **lock) { pthread_mutex_unlock(*lock); }

#define LOCK()                                                                                               \
    [[gnu::cleanup(unlock)]] pthread_mutex_t *held = &gpu.lock;                                              \
    pthread_mutex_lock(held)

#define REQUIRE(condition, code)                                                                             \
    if (!(condition)) return CUDA_ERROR_##code

enum { NEEDS_CONTEXT = 1, MAY_FAIL = 2, WORKS = NEEDS_CONTEXT | MAY_FAIL };

CUresult admit(int traits);

/* Opens every call. */
#define ENTER(traits)                                                                                        \
    LOCK();                                                                                                  \
    CUresult admitted = admit(traits);                                                                       \
    if (admitted != CUDA_SUCCESS) return admitted

Object *object_new(Kind kind);                      /* in the current context */
Object *object_find(Kind kind, const void *handle); /* in any context, or NULL */
bool object_is_here(Kind kind, const void *handle); /* in the current one */
CUresult object_destroy(Kind kind, void *handle);

/* ---- devices.c */

CUcontext current_context(void); /* NULL unless it is alive */
int processors_of(CUdevice device);

/* ---- streams.c */

bool is_stream(CUstream stream);

/* A copy to pinned memory lands only once the host has waited for it, or something reads that memory. */
bool defer_download(void *to, const void *from, size_t size);
void land_downloads(long work);

/* ---- driver.c */

void reset_machine(void); /* when the last context goes */
