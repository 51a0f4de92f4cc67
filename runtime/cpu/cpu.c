/* The CPU as a device. Its stream is the calling thread, which shares out the blocks of each launch. */
#include "runtime/base/jobs.h"
#include "runtime/cpu/identity.h"
#include "runtime/cpu/object.h"
#include "runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, CHUNKS_PER_THREAD = 8 };

static void cpu_close(Device *device) { free(device); }

static bool cpu_wait(Device *) { return true; }

/* Huge pages make the first touch of a large buffer several times quicker. */
static bool cpu_allocate(Device *, size_t bytes, void **address) {
    bool large = bytes >= 2 * (size_t)HUGE_PAGE;
    if (posix_memalign(address, large ? HUGE_PAGE : CACHE_LINE, bytes) != 0) *address = NULL;
    if (*address && large) madvise(*address, bytes, MADV_HUGEPAGE);
    return true;
}

static void cpu_release(Device *, void *address) { free(address); }

static bool cpu_zero(Device *, void *address, size_t bytes) {
    memset(address, 0, bytes);
    return true;
}

static bool cpu_copy(Device *, void *to, const void *from, size_t bytes, Direction) {
    if (bytes) memcpy(to, from, bytes);
    return true;
}

/* The plan holds its loaded kernels, so it is its own module. */
static bool cpu_load(Device *device, Plan *plan, Module **module) {
    *module = (Module *)plan;
    if (plan->target.capability)
        return error_set(device->error, NOWHERE, "the program was compiled for a GPU, not the CPU");
    return object_load(plan, device->error);
}

static void cpu_unload(Device *, Module *) {}

typedef struct Blocks {
    HostKernel *run;
    void **operands;
    int64_t count, chunk;
} Blocks;

static void run_chunk(void *env, int64_t index) {
    const Blocks *b = env;
    int64_t first = index * b->chunk;
    b->run(b->operands, first, b->count - first < b->chunk ? b->count : first + b->chunk);
}

static bool cpu_launch(Device *device, const Module *module, int kernel, int64_t blocks, void **operands) {
    HostKernel *run = ((const Plan *)module)->kernels.items[kernel].host;
    int threads = device->target.processors;
    if (blocks == 1 || threads == 1) {
        run(operands, 0, blocks);
        return true;
    }
    int64_t chunk = (blocks - 1) / ((int64_t)threads * CHUNKS_PER_THREAD) + 1;
    run_jobs(run_chunk, &(Blocks){run, operands, blocks, chunk}, (blocks - 1) / chunk + 1, threads);
    return true;
}

static void cpu_identify(Device *, Packer *key) { pack_cpu_model(key); }

static const DeviceOps cpu_ops = {cpu_close,   cpu_wait,       cpu_allocate, cpu_release, cpu_zero,
                                  cpu_copy,    cpu_load,       cpu_unload,   cpu_launch,  cpu_allocate,
                                  cpu_release, &cpu_event_ops, cpu_identify};

arr_device_info cpu_describe(void) {
    arr_device_info info = {.id = "cpu",
                            .processors = host_threads(),
                            .memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE)};
    struct utsname system = {0};
    uname(&system);
    snprintf(info.name, sizeof info.name, "%s CPU", system.machine);
    return info;
}

Device *cpu_open(Error *error) {
    Device *device = malloc(sizeof *device);
    if (!device) {
        error_set(error, NOWHERE, "out of memory");
        return NULL;
    }
    arr_device_info info = cpu_describe();
    *device = (Device){&cpu_ops, error, info, {0, info.processors, 1}, ARR_HOST};
    return device;
}
