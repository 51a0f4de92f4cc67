/* The driver's calls for streams, events and pinned memory.
 *
 * All work is done by the time its call returns, but the host is not let to see that until it has waited: the
 * first query after new work answers "not ready", and a copy to pinned memory is held back. */
#include "tests/simulator/driver.h"

#include <stdlib.h>
#include <string.h>

#define LAUNCH_MILLISECONDS 0.125

typedef struct Download {
    struct Download *next;
    long work;
    void *to;
    size_t size;
    char bytes[];
} Download;

static Download *downloads, **last_download = &downloads;

static const Object *pinned_at(const char *address) {
    for (const Object *object = gpu.objects; object; object = object->next)
        if (object->kind == PINNED && address >= object->bytes && address < object->bytes + object->size)
            return object;
    return NULL;
}

bool is_pinned(const char *address) { return pinned_at(address); }

bool defer_download(void *to, const void *from, size_t size) {
    if (!is_pinned(to)) return false;
    Download *download = malloc(sizeof *download + size);
    if (!download) abort();
    *download = (Download){NULL, gpu.work, to, size};
    memcpy(download->bytes, from, size);
    *last_download = download;
    last_download = &download->next;
    return true;
}

void land_downloads(long work) {
    while (downloads && downloads->work <= work) {
        Download *download = downloads;
        memcpy(download->to, download->bytes, download->size);
        downloads = download->next;
        free(download);
    }
    if (!downloads) last_download = &downloads;
}

static CUresult wait_for(long work) {
    land_downloads(work);
    if (work > gpu.work_seen) gpu.work_seen = work;
    return CUDA_SUCCESS;
}

static CUresult query(long work) {
    if (work <= gpu.work_seen) return wait_for(work);
    gpu.work_seen = work;
    return CUDA_ERROR_NOT_READY;
}

/* ---- Streams */

static bool is_default(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

bool is_stream(CUstream stream) { return is_default(stream) || object_is_here(STREAM, stream); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER(WORKS);
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *stream = (CUstream)object_new(STREAM);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return object_destroy(STREAM, stream);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    ENTER(is_default(stream) ? WORKS : MAY_FAIL);
    REQUIRE(is_default(stream) || object_find(STREAM, stream), INVALID_HANDLE);
    *context = is_default(stream) ? current_context() : ((Object *)stream)->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER(WORKS);
    REQUIRE(is_stream(stream), INVALID_HANDLE);
    return wait_for(gpu.work);
}

CUresult cuStreamQuery(CUstream stream) {
    ENTER(WORKS);
    REQUIRE(is_stream(stream), INVALID_HANDLE);
    return query(gpu.work);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER(WORKS);
    REQUIRE(is_stream(stream) && object_find(EVENT, event), INVALID_HANDLE);
    return flags ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

/* ---- Events */

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    ENTER(WORKS);
    REQUIRE(flags <= CU_EVENT_BLOCKING_SYNC, NOT_SUPPORTED);
    Object *object = object_new(EVENT);
    object->time = -1;
    *event = (CUevent)object;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    ENTER(NEEDS_CONTEXT);
    return object_destroy(EVENT, event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER(WORKS);
    REQUIRE(object_is_here(EVENT, event) && is_stream(stream), INVALID_HANDLE);
    ((Object *)event)->time = (double)gpu.launches;
    ((Object *)event)->work = gpu.work;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER(WORKS);
    REQUIRE(object_find(EVENT, event), INVALID_HANDLE);
    return wait_for(((Object *)event)->work);
}

CUresult cuEventQuery(CUevent event) {
    ENTER(WORKS);
    REQUIRE(object_find(EVENT, event), INVALID_HANDLE);
    return query(((Object *)event)->work);
}

#undef cuEventElapsedTime
__attribute__((visibility("default"))) CUresult cuEventElapsedTime(float *milliseconds, CUevent start,
                                                                   CUevent end);

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    ENTER(WORKS);
    const Object *first = object_find(EVENT, start), *second = object_find(EVENT, end);
    REQUIRE(first && second && first->time >= 0 && second->time >= 0, INVALID_HANDLE);
    REQUIRE(first->work <= gpu.work_seen && second->work <= gpu.work_seen, NOT_READY);
    *milliseconds = (float)((second->time - first->time) * LAUNCH_MILLISECONDS);
    return CUDA_SUCCESS;
}

/* ---- Pinned memory */

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    ENTER(WORKS);
    REQUIRE(size, INVALID_VALUE);
    REQUIRE(flags == CU_MEMHOSTALLOC_PORTABLE, NOT_SUPPORTED);
    REQUIRE(size <= gpu.memory && (*address = malloc(size)), OUT_OF_MEMORY);
    Object *object = object_new(PINNED);
    object->bytes = memset(*address, POISON, size);
    object->size = size;
    return CUDA_SUCCESS;
}

/* It knows only pinned memory. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *names, void **values,
                                CUdeviceptr address) {
    ENTER(NEEDS_CONTEXT);
    const Object *object = pinned_at((const char *)address);
    for (unsigned k = 0; object && k < count; k++) {
        if (names[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *(unsigned *)values[k] = CU_MEMORYTYPE_HOST;
        if (names[k] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
            *(CUdeviceptr *)values[k] = (CUdeviceptr)object->bytes;
        if (names[k] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *(size_t *)values[k] = object->size;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
    ENTER(NEEDS_CONTEXT);
    land_downloads(gpu.work);
    for (Object *object = gpu.objects; object; object = object->next)
        if (object->kind == PINNED && object->bytes == address) return object_destroy(PINNED, object);
    return CUDA_ERROR_INVALID_VALUE;
}
