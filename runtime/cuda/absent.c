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

bool cuda_describe(int, arr_device_info *, Error *error) { return refuse(error); }

Device *cuda_open(int, Error *error) {
    refuse(error);
    return NULL;
}

Device *cuda_open_beside(const Device *device) { return cuda_open(0, device->error); }

bool cuda_is_pinned(Device *, const void *, size_t) { return false; }

Device *cuda_adopt(void *, void *, Error *error) { return cuda_open(0, error); }

bool cuda_get_scheduling(int, arr_scheduling *, Error *error) { return refuse(error); }

bool cuda_set_scheduling(int, arr_scheduling, Error *error) { return refuse(error); }

bool cuda_wait_for(Device *, void *, Error *error) { return refuse(error); }

arr_cuda_module *arr_cuda_load(arr_context *context, const void *, size_t, const arr_jit_options *,
                               arr_jit_report *report) {
    if (report) *report = (arr_jit_report){0};
    if (context && !refuse(context_begin(context))) context_fail(context);
    return NULL;
}

void arr_cuda_module_free(arr_cuda_module *) {}

const arr_cuda_kernel *arr_cuda_find(arr_cuda_module *, const char *) { return NULL; }

bool arr_cuda_launch(const arr_cuda_kernel *, const arr_launch *, void *const *, int) { return false; }
