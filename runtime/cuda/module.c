/* The user's own kernels: loading, finding and launching them. */
#include "runtime/context.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/image.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_REGISTERS = 16, MOST_REGISTERS = 255 };

typedef struct UserKernel {
    arr_cuda_kernel view; /* first, so that the one is the other */
    arr_context *context;
    int dynamic_bytes; /* the most shared memory that a launch may ask for, so far */
    struct UserKernel *next;
    char name[];
} UserKernel;

struct arr_cuda_module {
    arr_context *context;
    CUmodule handle;
    UserKernel *kernels;
};

/* ---- Loading */

static bool check_options(const arr_jit_options *options, Error *error) {
    int registers = options->max_registers;
    if (registers && (registers < FEWEST_REGISTERS || registers > MOST_REGISTERS))
        return error_set(error, NOWHERE, "the register limit must be from %d to %d, not %d", FEWEST_REGISTERS,
                         MOST_REGISTERS, registers);
    return (unsigned)options->optimisation <= ARR_O4 ||
           error_set(error, NOWHERE, "unknown level of optimisation %d", (int)options->optimisation);
}

static bool load_copy(Gpu *gpu, const void *image, size_t size, const arr_jit_options *options,
                      arr_jit_report *report, CUmodule *handle) {
    char *copy = image_copy(image, size, report != NULL);
    if (!copy) return error_set(gpu->device.error, NOWHERE, "out of memory");
    double start = host_milliseconds();
    bool ok = gpu_load(gpu, copy, options, report ? report : &(arr_jit_report){0}, handle);
    if (report) report->milliseconds = host_milliseconds() - start;
    free(copy);
    return ok;
}

static bool load(arr_cuda_module *module, const void *image, size_t size, const arr_jit_options *options,
                 arr_jit_report *report) {
    Device *device = module->context->device;
    if (device->memory != ARR_DEVICE)
        return error_set(device->error, NOWHERE, "CUDA kernels need a GPU, and the context is on the CPU");
    return check_options(options, device->error) && image_check(image, size, device->error) &&
           load_copy(gpu_of(device), image, size, options, report, &module->handle);
}

arr_cuda_module *arr_cuda_load(arr_context *context, const void *image, size_t size,
                               const arr_jit_options *options, arr_jit_report *report) {
    HOLD(context);
    if (report) *report = (arr_jit_report){0};
    if (!context) return NULL;
    context_begin(context);
    arr_cuda_module *module = host_alloc(context, sizeof *module);
    if (module) *module = (arr_cuda_module){context_retain(context)};
    context->modules += module != NULL;
    if (module && load(module, image, size, options ? options : &(arr_jit_options){0}, report)) return module;
    context_fail(context);
    arr_cuda_module_free(module);
    return NULL;
}

void arr_cuda_module_free(arr_cuda_module *module) {
    HOLD_FOR(module);
    if (!module) return;
    if (module->handle) gpu_unload(gpu_of(module->context->device), module->handle);
    for (UserKernel *kernel = module->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        free(kernel);
    }
    module->context->modules--;
    arr_context_free(module->context);
    free(module);
}

/* ---- Finding kernels */

/* The driver only tells that an index is past the last. */
static bool count_parameters(Gpu *gpu, arr_cuda_kernel *kernel) {
    kernel->parameter_count = -1;
    if (!gpu->driver->cuFuncGetParamInfo) return true;
    CUresult result;
    size_t offset, size;
    do
        result =
            TRY(gpu, cuFuncGetParamInfo, kernel->function, (size_t)++kernel->parameter_count, &offset, &size);
    while (result == CUDA_SUCCESS);
    return result == CUDA_ERROR_INVALID_VALUE || gpu_check(gpu, result, "cuFuncGetParamInfo");
}

static bool describe(Gpu *gpu, CUmodule module, UserKernel *kernel) {
    arr_cuda_kernel *view = &kernel->view;
    CUfunction function = NULL;
    CUresult result = TRY(gpu, cuModuleGetFunction, &function, module, view->name);
    if (result == CUDA_ERROR_NOT_FOUND)
        return error_set(gpu->device.error, NOWHERE, "the module has no kernel named '%s'", view->name);
    view->function = function;
#define READ(name, place) CALL(gpu, cuFuncGetAttribute, &(place), CU_FUNC_ATTRIBUTE_##name, function)
    return gpu_check(gpu, result, "cuModuleGetFunction") && READ(NUM_REGS, view->registers) &&
           READ(LOCAL_SIZE_BYTES, view->local_bytes) && READ(MAX_THREADS_PER_BLOCK, view->max_threads) &&
           READ(SHARED_SIZE_BYTES, view->shared_bytes) &&
           READ(MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel->dynamic_bytes) && count_parameters(gpu, view);
#undef READ
}

static UserKernel *find(arr_cuda_module *module, const char *name) {
    for (UserKernel *kernel = module->kernels; kernel; kernel = kernel->next)
        if (strcmp(kernel->name, name) == 0) return kernel;
    UserKernel *kernel = host_alloc(module->context, sizeof *kernel + strlen(name) + 1);
    if (!kernel) return NULL;
    *kernel = (UserKernel){{kernel->name}, module->context, .next = module->kernels};
    memcpy(kernel->name, name, strlen(name) + 1);
    if (describe(gpu_of(module->context->device), module->handle, kernel)) return module->kernels = kernel;
    free(kernel);
    return NULL;
}

const arr_cuda_kernel *arr_cuda_find(arr_cuda_module *module, const char *name) {
    HOLD_FOR(module);
    if (!module) return NULL;
    Error *error = context_begin(module->context);
    if (!name) error_set(error, NOWHERE, "a kernel needs a name");
    const UserKernel *kernel = name ? find(module, name) : NULL;
    if (!kernel) context_fail(module->context);
    return kernel ? &kernel->view : NULL;
}

/* ---- Launching. The driver would say only "invalid argument", or read past the arguments. */

static bool check_arguments(const arr_cuda_kernel *kernel, void *const *arguments, int count, Error *error) {
    if (kernel->parameter_count >= 0 && count != kernel->parameter_count)
        return error_set(error, NOWHERE, "%d arguments were given, and the kernel %s takes %d", count,
                         kernel->name, kernel->parameter_count);
    for (int k = 0; k < count; k++)
        if (!arguments || !arguments[k])
            return error_set(error, NOWHERE, "argument %d of the kernel %s must point at its value", k + 1,
                             kernel->name);
    return true;
}

static bool check_shape(const arr_cuda_kernel *kernel, const arr_launch *launch, const Device *device) {
    const arr_device_info *info = &device->info;
    for (int k = 0; k < 3; k++) {
        if (launch->grid[k] < 0 || launch->grid[k] > info->max_grid[k])
            return error_set(device->error, NOWHERE, "a grid has from 0 to %d blocks along %c, not %" PRId64,
                             info->max_grid[k], 'x' + k, launch->grid[k]);
        if (launch->block[k] < 1 || launch->block[k] > info->max_block[k])
            return error_set(device->error, NOWHERE, "a block has from 1 to %d threads along %c, not %d",
                             info->max_block[k], 'x' + k, launch->block[k]);
    }
    int threads = launch->block[0] * launch->block[1] * launch->block[2];
    return threads <= kernel->max_threads ||
           error_set(device->error, NOWHERE, "a block of the kernel %s has at most %d threads, not %d",
                     kernel->name, kernel->max_threads, threads);
}

/* A kernel gets more than 48 KiB only by asking first. */
static bool allow_shared(Gpu *gpu, UserKernel *kernel, size_t bytes) {
    if (bytes <= (size_t)kernel->dynamic_bytes) return true;
    int most = gpu->device.info.shared_per_block - kernel->view.shared_bytes;
    if (bytes > (size_t)most)
        return error_set(gpu->device.error, NOWHERE,
                         "the kernel %s can have at most %d bytes of dynamic shared memory, not %zu",
                         kernel->name, most, bytes);
    if (!CALL(gpu, cuFuncSetAttribute, kernel->view.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              (int)bytes))
        return false;
    kernel->dynamic_bytes = (int)bytes;
    return true;
}

static bool start(UserKernel *kernel, const arr_launch *launch, void *const *arguments, int count) {
    arr_context *context = kernel->context;
    Gpu *gpu = gpu_of(context->device);
    if (!launch) return error_set(gpu->device.error, NOWHERE, "a launch needs a grid and a block");
    if (!check_arguments(&kernel->view, arguments, count, gpu->device.error) ||
        !check_shape(&kernel->view, launch, &gpu->device) || !allow_shared(gpu, kernel, launch->shared_bytes))
        return false;
    if (!launch->grid[0] || !launch->grid[1] || !launch->grid[2]) return true;
    return profile_enter(context, kernel->name, 0) &&
           profile_leave(context,
                         gpu_launch(gpu, kernel->view.function, kernel->name, launch, (void **)arguments));
}

bool arr_cuda_launch(const arr_cuda_kernel *view, const arr_launch *launch, void *const *arguments,
                     int count) {
    if (!view) return false;
    UserKernel *kernel = (UserKernel *)view;
    HOLD_FOR(kernel);
    context_begin(kernel->context);
    return start(kernel, launch, arguments, count) || context_fail(kernel->context);
}
