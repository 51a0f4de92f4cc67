/* Builds kernels by hand with gen.h and runs them. */
#include "tests/gen/rig.h"

#include <string.h>

typedef struct Trial {
    Rig rig;
    void (*body)(Rig *, Gen *);
} Trial;

static void attempt(void *env) {
    Trial *trial = env;
    trial->body(&trial->rig, &trial->rig.g);
}

Error rig_try(void (*body)(Rig *, Gen *)) {
    Trial trial = {.body = body};
    Rig *rig = &trial.rig;
    rig->arena.error = rig->plan.arena.error = &rig->error;
    error_catch(&rig->error, attempt, &trial);
    gen_close(&rig->g);
    if (rig->module) rig->device->ops->unload(rig->device, rig->module);
    if (rig->device) rig->device->ops->close(rig->device);
    plan_free(&rig->plan);
    arena_free(&rig->arena);
    return rig->error;
}

void rig_expect(Error error, const char *words) {
    if (words ? !strstr(error.message, words) : error.failed)
        fail_msg("wanted \"%s\", got \"%s\"", words ? words : "", error.message);
}

static void stop_if_failed(Rig *rig) {
    if (rig->error.failed) error_throw(&rig->error, NOWHERE, "failed");
}

void rig_open(Rig *rig) {
    rig->device = device_open(NULL, 0, &rig->error);
    stop_if_failed(rig);
    gen_open(&rig->g, &rig->arena, rig->device->target);
}

void rig_open_for(Rig *rig, int capability) {
    gen_open(&rig->g, &rig->arena, (Target){.capability = capability});
}

static void begin_on_gpu(Rig *rig, const Kernel *kernel) {
    Gen *g = &rig->g;
    LLVMTypeRef pointer = LLVMPointerTypeInContext(g->context, GLOBAL_SPACE);
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(g->context), (LLVMTypeRef[]){pointer, pointer}, 2, false);
    gen_begin_function(g, LLVMAddFunction(g->module, kernel->name, type));
    gpu_mark_kernel(g, g->function, kernel->threads);
    rig->in.ref = LLVMGetParam(g->function, 0);
    rig->out.ref = LLVMGetParam(g->function, 1);
    rig->place = gen_add(g, gen_with(g, OP_MUL, gpu_block(g), kernel->threads), gpu_thread(g));
}

static LLVMValueRef host_operand(Gen *g, int index) {
    LLVMTypeRef pointer = LLVMPointerTypeInContext(g->context, 0);
    Ptr slot = gen_offset(g, (Ptr){LLVMGetParam(g->function, 0), ARR_U64}, gen_int(g, index));
    return LLVMBuildLoad2(g->builder, pointer, LLVMBuildLoad2(g->builder, pointer, slot.ref, ""), "");
}

/* Here a block is one thread. */
static void begin_on_cpu(Rig *rig, const Kernel *kernel) {
    Gen *g = &rig->g;
    LLVMTypeRef i64 = gen_type(g, ARR_I64), params[] = {LLVMPointerTypeInContext(g->context, 0), i64, i64};
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(g->context), params, 3, false);
    gen_begin_function(g, LLVMAddFunction(g->module, kernel->name, type));
    rig->in.ref = host_operand(g, 0);
    rig->out.ref = host_operand(g, 1);
    Val first = {LLVMGetParam(g->function, 1), ARR_I64}, end = {LLVMGetParam(g->function, 2), ARR_I64};
    rig->place = gen_begin_for(g, first, end, gen_int(g, 1));
}

void rig_begin(Rig *rig, int threads, Type in, Type out) {
    Plan *plan = &rig->plan;
    Kernel kernel = {.name = arena_printf(&plan->arena, "kernel_%d", plan->kernels.count),
                     .threads = gen_on_gpu(&rig->g) ? threads : 1};
    PUSH(&plan->arena, plan->kernels, kernel);
    rig->in.type = in;
    rig->out.type = out;
    (gen_on_gpu(&rig->g) ? begin_on_gpu : begin_on_cpu)(rig, &kernel);
}

void rig_end(Rig *rig) {
    if (!gen_on_gpu(&rig->g)) gen_end(&rig->g);
    gen_end_function(&rig->g);
}

void rig_compile(Rig *rig) {
    gen_polish(&rig->g);
    rig->unit = gen_finish(&rig->g, true);
    rig->unit.kernel_count = rig->plan.kernels.count;
    PUSH(&rig->arena, rig->plan.units, rig->unit);
    gen_close(&rig->g);
    if (rig->device) rig->device->ops->load(rig->device, &rig->plan, &rig->module);
    stop_if_failed(rig);
}

static bool upload(Device *device, Bytes bytes, void **address) {
    return !bytes.size || (device->ops->allocate(device, bytes.size, address) &&
                           device->ops->copy(device, *address, bytes.start, bytes.size, UPLOAD));
}

void rig_run(Rig *rig, int kernel, int64_t count, Bytes in, Bytes out) {
    Device *device = rig->device;
    const DeviceOps *ops = device->ops;
    void *source = NULL, *result = NULL;
    int64_t blocks = count / rig->plan.kernels.items[kernel].threads;
    if (upload(device, in, &source) && upload(device, out, &result) &&
        ops->launch(device, rig->module, kernel, blocks, (void *[]){&source, &result}) &&
        ops->copy(device, out.start, result, out.size, DOWNLOAD))
        ops->wait(device);
    if (source) ops->release(device, source);
    if (result) ops->release(device, result);
    stop_if_failed(rig);
}
