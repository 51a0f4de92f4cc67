/* Turns a step into a call to the device's libraries, and keeps their plans. */
#include "runtime/flow/flow.h"

#include <string.h>

static const Vendor *vendor_of(const Device *device) {
    return device->target.capability ? &gpu_vendor : &cpu_vendor;
}

/* ---- Transforms */

static Fourier read_fourier(const Invocation *call) {
    const ForeignStep *step = call->step;
    Type type = step->arrays.items[0].type;
    Fourier fourier = {step->routine, (int16_t)step->numbers.count, type_in(type, DOUBLES), call->batch};
    for (int k = 0; k < fourier.rank; k++) fourier.lengths[k] = call->numbers[k].i;
    return fourier;
}

static bool drop_oldest_plan(Device *device, ForeignState *state) {
    bool idle = device->ops->wait(device);
    vendor_of(device)->free_plan(&state->plans[--state->plan_count]);
    return idle;
}

/* Puts the transform's plan first among those kept. */
static bool find_plan(Device *device, ForeignState *state, Fourier fourier, void *to, void *from) {
    FourierPlan plan = {fourier};
    int place = 0;
    while (place < state->plan_count && memcmp(&state->plans[place].fourier, &fourier, sizeof fourier) != 0)
        place++;
    if (place < state->plan_count) {
        plan = state->plans[place];
    } else {
        if (place == MAX_FOURIER_PLANS && !drop_oldest_plan(device, state)) return false;
        if (!vendor_of(device)->plan(device, &plan, to, from)) return false;
        place = state->plan_count++;
    }
    memmove(state->plans + 1, state->plans, (size_t)place * sizeof plan);
    state->plans[0] = plan;
    return true;
}

static bool transform(arr_context *context, const Invocation *call) {
    Device *device = context->device;
    Fourier fourier = read_fourier(call);
    for (int k = 0; k < fourier.rank; k++)
        if (!fourier.lengths[k]) return true; /* a check fails, unless the result is not chosen */
    void *to = call->arrays[0], *from = call->arrays[1];
    while (!find_plan(device, &context->foreign, fourier, to, from))
        if (!pool_reclaim(&context->pool)) return false;
    const FourierPlan *plan = context->foreign.plans;
    context->foreign.plans_in_use = 1;
    Buffer *work = pool_take(&context->pool, plan->work_bytes);
    context->foreign.plans_in_use = 0;
    bool ok = work && vendor_of(device)->transform(device, plan, to, from, work->address);
    pool_drop(&context->pool, work);
    return ok;
}

/* ---- Products */

static Factor read_factor(const Scalar *numbers, Type type, const char *data) {
    return (Factor){(FactorForm)numbers[FACTOR_FORM].i,
                    data + numbers[FACTOR_OFFSET].i * (int64_t)arr_type_size(type), numbers[FACTOR_LEAD].i,
                    numbers[FACTOR_STRIDE].i};
}

static Scalar read_scale(Scalar wide, Type type) {
    return type_in(type, DOUBLES) ? wide : (Scalar){.c64 = {(float)wide.c128[0], (float)wide.c128[1]}};
}

static bool multiply(arr_context *context, const Invocation *call) {
    Device *device = context->device;
    const Scalar *numbers = call->numbers;
    Product p = {call->step->arrays.items[0].type,
                 call->step->arrays.items[1].type,
                 call->batch,
                 numbers[PRODUCT_ROWS].i,
                 numbers[PRODUCT_COLUMNS].i,
                 numbers[PRODUCT_DEPTH].i,
                 .data = call->arrays[0],
                 .bias = call->step->arrays.count > 3 ? call->arrays[3] : NULL};
    p.alpha = read_scale(numbers[PRODUCT_ALPHA], p.type);
    p.beta = read_scale(numbers[PRODUCT_BETA], p.type);
    size_t bytes = (size_t)(p.batch * p.rows * p.columns) * arr_type_size(p.type);
    if (!bytes || !p.depth) return device->ops->zero(device, p.data, bytes); /* then nothing is scaled */
    p.left = read_factor(numbers + PRODUCT_LEFT, p.factor_type, call->arrays[1]);
    p.right = read_factor(numbers + PRODUCT_RIGHT, p.factor_type, call->arrays[2]);
    return vendor_of(device)->multiply(&context->pool, &context->foreign.blas, &p);
}

/* ---- Any routine */

static bool invoke(arr_context *context, const Invocation *call) {
    switch (call->step->routine) {
    case ROUTINE_FFT:
    case ROUTINE_IFFT:
    case ROUTINE_RFFT:
    case ROUTINE_IRFFT: return transform(context, call);
    case ROUTINE_PRODUCT: return multiply(context, call);
    case ROUTINE_USER: return call_registered(context, call);
    case ROUTINE_RANK: return tell_rank(context, call);
    case ROUTINE_GATHER: return gather_rows(context, call);
    }
    unreachable();
}

bool foreign_run(arr_context *context, const Invocation *call) {
    Device *device = context->device;
    if (!call->batch) return true;
    if (!vendor_of(device)->enter(device)) return false;
    bool ok = invoke(context, call);
    vendor_of(device)->leave(device);
    if (!ok) device->error->loc = call->step->loc;
    return ok;
}

bool foreign_trim(arr_context *context) {
    Device *device = context->device;
    ForeignState *state = &context->foreign;
    if (state->plan_count == state->plans_in_use || !vendor_of(device)->enter(device)) return false;
    while (state->plan_count > state->plans_in_use) drop_oldest_plan(device, state);
    vendor_of(device)->leave(device);
    return true;
}

void foreign_close(arr_context *context) {
    Device *device = context->device;
    ForeignState *state = &context->foreign;
    const Vendor *vendor = vendor_of(device);
    if (!state->registrations && !state->plan_count && !state->blas) return;
    bool entered = vendor->enter(device);
    device->ops->wait(device);
    while (state->plan_count) drop_oldest_plan(device, state);
    if (state->blas) vendor->free_blas(state->blas);
    state->blas = NULL;
    release_registered(state);
    if (entered) vendor->leave(device);
}
