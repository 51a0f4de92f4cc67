/* The device's memory. Each allocation, shared array and table is a region, far from all others. */
#include "tests/simulator/simulator.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OFFSET_BITS = 38, MAX_REGIONS = 1 << 16 };

/* No process has anything mapped here. A region starts in the middle of its addresses, aligned to no more
 * than the driver promises. */
#define FIRST_ADDRESS (UINT64_C(1) << 55)
#define START ((UINT64_C(1) << (OFFSET_BITS - 1)) + 256)

typedef struct Region {
    Space space;
    size_t size;
    char *bytes;      /* if shared, a copy for each resident block */
    uint64_t *owners; /* the serial of the block that last used each copy */
} Region;

static const char *const space_names[] = {"freed memory", "a buffer", "a shared array", "a table"};
static Region regions[MAX_REGIONS];
static size_t totals[COUNT_OF(space_names)];

static uint64_t number_of(uint64_t address) { return (address - FIRST_ADDRESS) >> OFFSET_BITS; }
static uint64_t offset_of(uint64_t address) { return address % (UINT64_C(1) << OFFSET_BITS) - START; }
static size_t padded(size_t size) { return (size + VECTOR_BYTES - 1) / VECTOR_BYTES * VECTOR_BYTES; }

bool is_device_address(uint64_t address) { return number_of(address) < MAX_REGIONS; }
size_t region_total(Space space) { return totals[space]; }

static bool holds(const Region *region, uint64_t offset, uint64_t size) {
    return offset < region->size && size <= region->size - offset;
}

/* Numbers are used in rotation, so that a stale address stays invalid for long. */
static Region *unused_region(void) {
    static unsigned next;
    for (int tries = 0; tries < MAX_REGIONS; tries++) {
        Region *region = &regions[next++ % MAX_REGIONS];
        if (region->space == SPACE_FREE) return region;
    }
    return NULL;
}

CUdeviceptr region_new(Space space, size_t size) {
    Region *region = unused_region();
    size_t shared_bytes = MAX_RESIDENT * padded(size), owner_bytes = MAX_RESIDENT * sizeof(uint64_t);
    char *bytes = region ? malloc(space == SPACE_SHARED ? shared_bytes + owner_bytes : size) : NULL;
    if (!bytes) return 0;
    *region = (Region){.space = space, .size = size, .bytes = bytes};
    if (space == SPACE_SHARED)
        region->owners = memset(bytes + shared_bytes, 0, owner_bytes);
    else
        memset(bytes, POISON, size);
    totals[space] += size;
    return FIRST_ADDRESS + ((uint64_t)(region - regions) << OFFSET_BITS) + START;
}

static void clear(Region *region) {
    totals[region->space] -= region->size;
    free(region->bytes);
    *region = (Region){0};
}

bool region_free(Space space, CUdeviceptr address) {
    if (!is_device_address(address) || offset_of(address) || regions[number_of(address)].space != space)
        return false;
    clear(&regions[number_of(address)]);
    return true;
}

void region_free_all(void) {
    for (int i = 0; i < MAX_REGIONS && totals[SPACE_GLOBAL]; i++)
        if (regions[i].space == SPACE_GLOBAL) clear(&regions[i]);
}

void *region_find(CUdeviceptr address, size_t size) {
    if (!is_device_address(address)) return NULL;
    Region *region = &regions[number_of(address)];
    return !region->owners && holds(region, offset_of(address), size) ? region->bytes + offset_of(address)
                                                                      : NULL;
}

/* ---- Accesses from kernels */

static char *shared_copy(Region *region) {
    const Block *block = running.warp->block;
    char *copy = region->bytes + block->seat * padded(region->size);
    if (region->owners[block->seat] != block->serial) memset(copy, POISON, region->size);
    region->owners[block->seat] = block->serial;
    return copy;
}

/* For all but a good access to a region. */
[[gnu::noinline]] static void *unusual(uint64_t address, uint64_t size, uint64_t alignment,
                                       const char *verb) {
    if (!size) return (void *)address;
    if (address & (alignment - 1))
        thread_fault(CUDA_ERROR_MISALIGNED_ADDRESS, "%s at %#" PRIx64 " is not aligned to %" PRIu64 " bytes",
                     verb, address, alignment);
    if (fiber_holds(running.warp->lanes[running.lane].fiber, address, size)) return (void *)address;
    if (is_pinned((const char *)address)) return (void *)address;
    if (!is_device_address(address))
        thread_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s at %#" PRIx64 ", which is not device memory", verb,
                     address);
    const Region *region = &regions[number_of(address)];
    thread_fault(CUDA_ERROR_ILLEGAL_ADDRESS,
                 "%s of %" PRIu64 " bytes at offset %" PRId64 " is out of bounds of %s of %zu bytes", verb,
                 size, (int64_t)offset_of(address), space_names[region->space], region->size);
}

static inline void *locate(uint64_t address, uint64_t size, uint64_t alignment, bool writes) {
    if (--running.until_interrupt == 0) thread_interrupt();
    Region *region = &regions[number_of(address) % MAX_REGIONS];
    uint64_t offset = offset_of(address);
    if (!is_device_address(address) || !holds(region, offset, size) || address & (alignment - 1))
        return unusual(address, size, alignment, writes ? "a write" : "a read");
    if (region->owners) return shared_copy(region) + offset;
    if (writes) running.spins = 0;
    return region->bytes + offset;
}

void *access_read(uint64_t address, uint64_t size, uint64_t alignment) {
    return locate(address, size, alignment, false);
}
void *access_write(uint64_t address, uint64_t size, uint64_t alignment) {
    return locate(address, size, alignment, true);
}

void access_swapped(uint64_t succeeded) {
    if (succeeded)
        running.spins = 0;
    else
        thread_spin();
}

static float flushed(float x) { return fabsf(x) < FLT_MIN ? copysignf(0, x) : x; }

/* In global memory the hardware flushes subnormals. */
float access_add_f32(uint64_t address, float value) {
    float *cell = access_write(address, sizeof *cell, sizeof *cell), old = *cell;
    *cell = regions[number_of(address) % MAX_REGIONS].owners ? old + value
                                                             : flushed(flushed(old) + flushed(value));
    return old;
}
