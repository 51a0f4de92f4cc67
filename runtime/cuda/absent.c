/* Takes the place of this folder in a build without the CUDA toolkit: there are no GPUs. */
#include "runtime/device.h"
#include "runtime/executor.h"
#include "runtime/foreign/foreign.h"

#include <arr/cuda.h>

const Vendor gpu_vendor = {0};

static bool refuse(Error *error) {
    return error_set(error, NOWHERE,
                     "this build of arr has no CUDA support: it was made without the toolkit");
}

int cuda_count(Error *error) { return refuse(error); }

bool cuda_describe(int index UNUSED, arr_device_info *info UNUSED, Error *error) { return refuse(error); }

Device *cuda_open(int index UNUSED, Error *error) {
    refuse(error);
    return NULL;
}

Device *cuda_open_beside(const Device *device) { return cuda_open(0, device->error); }

bool cuda_is_pinned(Device *device UNUSED, const void *address UNUSED, size_t bytes UNUSED) { return false; }

Device *cuda_adopt(void *context UNUSED, void *stream UNUSED, Error *error) { return cuda_open(0, error); }

bool cuda_get_scheduling(int index UNUSED, arr_scheduling *scheduling UNUSED, Error *error) {
    return refuse(error);
}

bool cuda_set_scheduling(int index UNUSED, arr_scheduling scheduling UNUSED, Error *error) {
    return refuse(error);
}

bool cuda_wait_for(Device *device UNUSED, void *event UNUSED, Error *error) { return refuse(error); }

arr_cuda_module *arr_cuda_load(arr_context *context, const void *image UNUSED, size_t size UNUSED,
                               const arr_jit_options *options UNUSED, arr_jit_report *report) {
    if (report) *report = (arr_jit_report){0};
    if (context && !refuse(context_begin(context))) context_fail(context);
    return NULL;
}

void arr_cuda_module_free(arr_cuda_module *module UNUSED) {}

const arr_cuda_kernel *arr_cuda_find(arr_cuda_module *module UNUSED, const char *name UNUSED) { return NULL; }

bool arr_cuda_launch(const arr_cuda_kernel *kernel UNUSED, const arr_launch *launch UNUSED,
                     void *const *arguments UNUSED, int count UNUSED) {
    return false;
}
