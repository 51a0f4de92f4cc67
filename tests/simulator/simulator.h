/* What the simulator's files share. The driver's lock covers all of their state. */
#pragma once

#include "compiler/codegen/gpu/gpu.h"

#include <cuda.h>

enum { MAX_THREADS = 1024, THREADS_PER_PROCESSOR = 2048, MAX_RESIDENT = 64, POISON = 0xf5 };

/* ---- Fibers (fiber.c) */

typedef struct Fiber Fiber;

Fiber *fiber_of_caller(void);
Fiber *fiber_take(void (*body)(void)); /* an idle one, which goes on where it was; or a new one */
void fiber_retire(Fiber *fiber);       /* makes it idle */
void fiber_free(Fiber *fiber);
void fiber_switch(Fiber *from, Fiber *to);
bool fiber_holds(const Fiber *fiber, uint64_t address, uint64_t size); /* on its stack */

/* ---- Threads (scheduler.c) */

typedef struct Thread Thread;

/* Sets the result of each lane in `group` from their operands. */
typedef void WarpOp(Thread *lanes, uint32_t group);

struct Thread {
    Fiber *fiber; /* from its start to its end */
    WarpOp *op;
    uint32_t members, value, source, limit, result;
};

/* The sets of lanes are masks. */
typedef struct Warp {
    struct Block *block;
    uint32_t alive, ready, at_barrier, at_op;
    int first_thread;
    Thread lanes[WARP];
} Warp;

typedef struct Block {
    uint32_t index;
    uint64_t serial; /* differs for every block that ever runs */
    int seat;        /* among the resident blocks */
    int alive, at_barrier, barrier;
    Warp warps[MAX_THREADS / WARP];
} Block;

typedef struct Launch {
    const Kernel *kernel;
    void **operands;
    uint32_t blocks;
    int threads, processors;
    bool together; /* all its blocks are resident at once */
} Launch;

typedef struct Fault {
    CUresult code;
    char message[400];
} Fault;

typedef struct Running {
    Launch launch;
    Warp *warp;
    int lane;
    int until_interrupt; /* accesses */
    long spins;          /* since anything changed */
} Running;

extern Running running;

void scheduler_seed(uint64_t seed);
void scheduler_run(Launch launch, Fault *fault);

void thread_wait(void); /* until its lane is woken */
void thread_interrupt(void);
void thread_spin(void);
void warp_wake(Warp *warp, uint32_t lanes);
[[noreturn]] void thread_fault(CUresult code, const char *format, ...) PRINTF_LIKE(2);

/* ---- Intrinsics (collectives.c) */

#define BARRIER_INTRINSIC "llvm.nvvm.barrier.cta.sync.aligned.all"

void *intrinsic_find(const char *name);
void release_waiters(Warp *warp); /* those that waited only for a thread that has now ended */

/* ---- Memory (memory.c). A device address names a region and a place in it, and is no host address. */

typedef enum Space { SPACE_FREE, SPACE_GLOBAL, SPACE_SHARED, SPACE_TABLE } Space;

CUdeviceptr region_new(Space space, size_t size); /* 0 if there is no room */
bool region_free(Space space, CUdeviceptr address);
void region_free_all(void);
size_t region_total(Space space); /* bytes */
void *region_find(CUdeviceptr address,
                  size_t size); /* NULL unless all of it lies in one that is not shared */
bool is_pinned(const char *address);
bool is_device_address(uint64_t address);

/* Kernels call these. The first two give the host address for an access, or fault. */
void *access_read(uint64_t address, uint64_t size, uint64_t alignment);
void *access_write(uint64_t address, uint64_t size, uint64_t alignment);
void access_swapped(uint64_t succeeded);
float access_add_f32(uint64_t address, float value);

/* ---- Modules (translate.c) */

typedef struct Translation {
    Plan plan; /* its kernels run one thread each, and `threads` is 0 where any number will do */
    LIST(struct Variable) variables;
} Translation;

bool translate(const char *ptx, Translation *translation, Error *error);
void translation_free(Translation *translation);
