/* Makes a plan ready on a context, and takes each run from its arguments to its results. */
#include "runtime/steps.h"

#include <stdlib.h>

/* ---- Runs */

bool executable_fits(Executable *e, const Argument *arguments) {
    e->arguments = arguments;
    return run_steps(e, &e->plan->entry) && register_int(e, e->plan->fits);
}

static bool bind_arguments(Executable *e, const arr_array *const *arrays, int count) {
    for (int k = 0; k < count && k < e->plan->slot_count; k++) {
        if (e->arguments[k].rank == 0) continue;
        const arr_array *array = arrays[k];
        if (k < e->plan->argument_count && e->plan->intakes[k].way != READ_WHOLE) {
            e->ports[k].array = array;
        } else if (!array_has_data(array)) {
            return false;
        } else if (array->memory == e->device->memory) {
            e->slots[k].lent =
                (Buffer){.address = (void *)array->data, .bytes = array->bytes, .references = 1};
            slot_share(e, k, &e->slots[k].lent);
        } else if (!slot_fill(e, k, array_upload(e->context, array))) {
            return false;
        }
    }
    return true;
}

static bool draft_result(Executable *e, const Result *result, arr_array *draft) {
    int index = result->source.index;
    if (result->source.kind == OPERAND_REGISTER) {
        draft_of_scalar(draft, e->context, result->type, e->registers[index]);
        return true;
    }
    int64_t shape[ARR_MAX_RANK];
    gather_ints(e, result->extents, result->rank, shape);
    bool lent = e->slots[index].buffer->capacity == 0;
    return (!lent || slot_own(e, index)) &&
           draft_of_buffer(draft, e->context, result->type, result->rank, shape, e->slots[index].buffer);
}

/* The drafts last until `clear`. */
static bool run_to_drafts(Executable *e, const arr_array *const *arrays, const Argument *arguments,
                          int count) {
    const Plan *plan = e->plan;
    e->arguments = arguments;
    bool ok = context_goes_on(e->context) && (!e->context->profiling || run_steps(e, &plan->measure)) &&
              bind_arguments(e, arrays, count) && run_steps(e, &plan->steps);
    for (int k = 0; ok && k < plan->results.count; k++)
        ok = plan->results.items[k].let_out || draft_result(e, &plan->results.items[k], &e->drafts[k]);
    return ok;
}

static void clear(Executable *e) {
    for (int k = 0; k < e->plan->slot_count; k++) slot_fill(e, k, NULL);
    for (int k = 0; k < e->port_count; k++) port_release(&e->ports[k]);
}

/* A kernel's failure came before the host's, and may well be its cause; so it takes the place of that. */
static bool abandon(Executable *e, arr_array **results) {
    if (e->watch.unchecked) context_settle(e->context);
    for (int k = 0; results && k < e->plan->results.count; k++) {
        arr_array_free(results[k]);
        results[k] = NULL;
    }
    return false;
}

bool executable_start(Executable *e, const arr_array *const *arrays, const Argument *arguments, int count,
                      arr_array **results) {
    for (int k = 0; k < e->plan->results.count; k++) results[k] = NULL;
    bool ok = run_to_drafts(e, arrays, arguments, count);
    for (int k = 0; ok && k < e->plan->results.count; k++)
        ok = e->plan->results.items[k].let_out || (results[k] = array_publish(&e->drafts[k]));
    clear(e);
    return ok || abandon(e, results);
}

bool executable_run(Executable *e, const arr_array *const *arrays, const Argument *arguments, int count,
                    arr_array **results) {
    if (!executable_start(e, arrays, arguments, count, results)) return false;
    return !e->watch.unchecked || context_settle(e->context) || abandon(e, results);
}

/* ---- Sources and sinks */

bool executable_prepare_sources(const Executable *e, const arr_array *const *arrays, Argument *arguments,
                                int count, bool *resized) {
    return prepare_sources(e->context, e->plan->intakes, (arr_array *const *)arrays, arguments, count,
                           resized);
}

void executable_set_sinks(Executable *e, const arr_sink *sinks) {
    for (int k = 0; k < e->plan->results.count; k++)
        e->ports[e->plan->argument_count + k].sink = sinks ? &sinks[k] : NULL;
}

bool executable_run_to_sinks(Executable *e, const arr_array *const *arrays, const Argument *arguments,
                             int count, arr_array **results) {
    if (!executable_run(e, arrays, arguments, count, results)) return false;
    for (int k = 0; k < e->plan->results.count; k++) {
        const arr_sink *sink = e->ports[e->plan->argument_count + k].sink;
        if (!results[k] || !sink || !sink->write) continue;
        if (!sink_take(sink, results[k])) return abandon(e, results);
        arr_array_free(results[k]);
        results[k] = NULL;
    }
    return true;
}

/* ---- Runs into the caller's arrays. An output is lent to its result's slot, to be used if a step allocates
 * just that much there; any other result is copied. */

static bool claim_outputs(Executable *e, arr_array **outputs) {
    for (int k = 0; k < e->plan->results.count; k++) {
        if (!outputs[k]) return error_set(e->device->error, NOWHERE, "output %d is missing", k + 1);
        if (!array_claim(e->context, outputs[k])) return false;
        for (int earlier = 0; earlier < k; earlier++)
            if (arrays_overlap(outputs[earlier], outputs[k]))
                return error_set(e->device->error, NOWHERE, "outputs %d and %d overlap", earlier + 1, k + 1);
    }
    return true;
}

static bool can_lend(const Executable *e, const arr_array *output, const arr_array *const *arrays,
                     int count) {
    bool suits = output->memory == e->device->memory && output->bytes && output->bytes % WORD_BYTES == 0 &&
                 (uintptr_t)output->data % VECTOR_BYTES == 0;
    for (int k = 0; suits && k < count; k++) suits = !arrays_overlap(output, arrays[k]);
    return suits;
}

static void lend(Executable *e, const Result *result, const arr_array *output) {
    if (result->source.kind != OPERAND_SLOT) return;
    e->slots[result->source.index].lent =
        output ? (Buffer){.address = (void *)output->data, .bytes = output->bytes} : (Buffer){0};
}

bool executable_start_into(Executable *e, const arr_array *const *arrays, const Argument *arguments,
                           int count, arr_array **outputs) {
    const Result *results = e->plan->results.items;
    int result_count = e->plan->results.count;
    if (!claim_outputs(e, outputs)) return false;
    for (int k = 0; k < result_count; k++)
        if (can_lend(e, outputs[k], arrays, count)) lend(e, &results[k], outputs[k]);
    bool ok = run_to_drafts(e, arrays, arguments, count);
    for (int k = 0; ok && k < result_count; k++) ok = array_copy(outputs[k], &e->drafts[k], "a result");
    clear(e);
    for (int k = 0; k < result_count; k++) lend(e, &results[k], NULL);
    return ok || abandon(e, NULL);
}

/* ---- Executables */

static void *operand_place(Executable *e, Operand operand) {
    switch (operand.kind) {
    case OPERAND_REGISTER: return &e->registers[operand.index];
    case OPERAND_SLOT: return &e->slots[operand.index].address;
    case OPERAND_STATUS: return &e->status;
    case OPERAND_ORDINAL: return &e->context->ordinal;
    case OPERAND_SIGNAL: e->signal = context_signal(e->context); return &e->signal;
    }
    unreachable();
}

static Launch prepare_launch(Executable *e, const Kernel *kernel) {
    Launch ready = {.operands = NEW(&e->arena, void *, kernel->operands.count)};
    for (int k = 0; k < kernel->operands.count; k++) {
        ready.operands[k] = operand_place(e, kernel->operands.items[k]);
        ready.may_fail |= kernel->operands.items[k].kind == OPERAND_STATUS;
    }
    return ready;
}

static void prepare(void *executable) {
    Executable *e = executable;
    const Plan *plan = e->plan;
    e->registers = NEW(&e->arena, Scalar, plan->register_count);
    e->slots = NEW(&e->arena, Slot, plan->slot_count);
    e->drafts = NEW(&e->arena, arr_array, plan->results.count);
    e->launches = NEW(&e->arena, Launch, plan->kernels.count);
    for (int k = 0; k < plan->kernels.count; k++) e->launches[k] = prepare_launch(e, &plan->kernels.items[k]);
    e->ports = NEW(&e->arena, Port, plan->argument_count + plan->results.count);
    e->port_count = plan->argument_count + plan->results.count;
    for (int k = 0; k < e->port_count; k++) e->ports[k].context = e->context;
}

static Executable *unloaded(arr_context *context, Plan *plan) {
    Error *error = context_error(context);
    Executable *e = host_alloc(context, sizeof *e);
    if (!e) {
        plan_free(plan);
        return NULL;
    }
    *e = (Executable){.context = context_retain(context),
                      .device = context->device,
                      .pool = &context->pool,
                      .plan = plan,
                      .arena = {.error = error},
                      .watch = {plan}};
    if (error_catch(error, prepare, e)) return e;
    executable_free(e);
    return NULL;
}

Executable *executable_unpack(arr_context *context, Blob packed) {
    Plan *plan = plan_unpack(packed, context_error(context));
    return plan ? unloaded(context, plan) : NULL;
}

static void unload(Executable *e) {
    if (e->module) e->device->ops->unload(e->device, e->module);
    e->module = NULL;
}

static bool load(Executable *e) {
    if (e->device->ops->load(e->device, e->plan, &e->module)) return true;
    unload(e);
    return false;
}

bool executable_load(Executable *e) {
    return e->module || !e->plan->kernels.count || load(e) || (pool_reclaim(e->pool) && load(e));
}

Executable *executable_new(arr_context *context, Plan *plan) {
    Executable *e = unloaded(context, plan);
    if (e && executable_load(e)) return e;
    executable_free(e);
    return NULL;
}

void executable_free(Executable *e) {
    if (!e) return;
    watch_end(e->context, &e->watch);
    for (int k = 0; k < e->port_count; k++) port_free(&e->ports[k]);
    unload(e);
    plan_free(e->plan);
    arena_free(&e->arena);
    arr_context_free(e->context);
    free(e);
}

const Plan *executable_plan(const Executable *e) { return e->plan; }
