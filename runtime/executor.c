/* Interprets a plan's steps. All that a run needs on the host is laid out beforehand, so that a launch is one
 * call to the device. */
#include "runtime/cpu/sort.h"
#include "runtime/flow/flow.h"

#include <stdlib.h>

typedef struct Slot {
    Buffer *buffer;
    void *address; /* the buffer's, where a kernel's operand can point at it */
    Buffer lent; /* the caller's memory: an output's, or an argument's with a reference kept against writes */
} Slot;

typedef struct Launch {
    void **operands; /* into the executable's registers and slots */
    bool may_fail;
} Launch;

struct Executable {
    arr_context *context;
    Device *device;
    Pool *pool;
    Plan *plan;
    Module *module;
    Arena arena;
    Scalar *registers;
    Slot *slots;
    Launch *launches; /* by kernel */
    Port *ports;
    int port_count;
    Watch watch;
    void *signal;
    arr_array *drafts; /* of the results */

    /* The run in progress. */
    const Argument *arguments;
    void *status;
};

/* ---- Steps */

static int64_t integer(const Executable *e, int index) { return e->registers[index].i; }

static void gather(const Executable *e, const int *registers, int count, int64_t *values) {
    for (int k = 0; k < count; k++) values[k] = integer(e, registers[k]);
}

/* Hands the slot a reference, and tells whether there was one. */
static bool fill(Executable *e, int index, Buffer *buffer) {
    Slot *slot = &e->slots[index];
    pool_drop(e->pool, slot->buffer);
    slot->buffer = buffer;
    slot->address = buffer ? buffer->address : NULL;
    return buffer;
}

static void share(Executable *e, int index, Buffer *buffer) {
    if (buffer) buffer->references++;
    fill(e, index, buffer);
}

static Scalar apply(const Executable *e, const Step *step) {
    Scalar in[COUNT_OF(step->in)];
    for (int k = 0; k < op_table[step->op].arity; k++) in[k] = e->registers[step->in[k]];
    return scalar_apply(step->op, step->type, step->operand, in);
}

static bool fetch(Executable *e, const Step *step) {
    Scalar element;
    const void *address = e->slots[step->in[0]].address;
    if (!e->device->ops->copy(e->device, &element, address, arr_type_size(step->type), DOWNLOAD) ||
        !context_settle(e->context))
        return false;
    e->registers[step->to] = scalar_load(step->type, &element);
    return true;
}

static bool fail_check(Executable *e, const Step *step) {
    int64_t details[MAX_DETAILS] = {0};
    gather(e, step->list.items, step->list.count, details);
    return site_fail(&e->plan->sites.items[step->site], details, e->device->error);
}

static bool alloc(Executable *e, const Step *step) {
    int64_t extents[step->list.count + 1];
    size_t bytes;
    gather(e, step->list.items, step->list.count, extents);
    fill(e, step->to, NULL); /* first, so that its buffer can serve again */
    if (!array_bytes(step->type, step->list.count, extents, &bytes, e->device->error)) return false;
    Buffer *output = &e->slots[step->to].lent;
    if (!output->address || output->references || output->bytes != bytes)
        return fill(e, step->to, pool_take(e->pool, bytes));
    share(e, step->to, output);
    return true;
}

static bool zero(Executable *e, const Buffer *buffer) {
    return e->device->ops->zero(e->device, buffer->address, buffer->bytes);
}

static bool own(Executable *e, int index) {
    const Buffer *shared = e->slots[index].buffer;
    if (shared->references == 1) return true;
    return fill(e, index, pool_take(e->pool, shared->bytes)) &&
           e->device->ops->copy(e->device, e->slots[index].address, shared->address, shared->bytes, WITHIN);
}

/* Where the planner could not tell, all that the kernel is given counts. */
static double bytes_moved(const Executable *e, const Kernel *kernel) {
    if (kernel->measured) return e->registers[kernel->bytes].f64;
    double bytes = 0;
    EACH (operand, kernel->operands)
        if (operand->kind == OPERAND_SLOT && e->slots[operand->index].buffer)
            bytes += (double)e->slots[operand->index].buffer->bytes;
    return bytes;
}

static bool launch(Executable *e, int index, int64_t blocks) {
    arr_context *context = e->context;
    const Kernel *kernel = &e->plan->kernels.items[index];
    const Launch *ready = &e->launches[index];
    if (blocks <= 0) return true;
    if (ready->may_fail && !(e->status = watch_begin(context, &e->watch))) return false;
    if (context->profiling && !profile_enter(context, kernel->name, bytes_moved(e, kernel))) return false;
    bool launched = e->device->ops->launch(e->device, e->module, index, blocks, ready->operands);
    if (context->unchecked) context->ordinal++;
    return profile_leave(context, launched);
}

static bool sort(Executable *e, const Step *step) {
    Sort job = {.key_size = arr_type_size(step->type),
                .order = key_order(step->type, step->in[1]),
                .rows = integer(e, step->list.items[0]),
                .length = integer(e, step->list.items[1]),
                .keys = e->slots[step->in[0]].address,
                .places = step->to < 0 ? NULL : e->slots[step->to].address};
    Buffer *scratch = pool_take(e->pool, sort_scratch_bytes(&job));
    bool ok = scratch && profile_enter(e->context, "sort", 0);
    if (ok) sort_rows(&job, scratch->address);
    pool_drop(e->pool, scratch);
    return ok && profile_leave(e->context, true);
}

static bool call_foreign(Executable *e, const ForeignStep *step) {
    void *arrays[step->arrays.count];
    Scalar numbers[step->numbers.count];
    double bytes = 0;
    for (int i = 0; i < step->arrays.count; i++) {
        const Buffer *buffer = e->slots[step->arrays.items[i].slot].buffer;
        arrays[i] = buffer->address;
        bytes += (double)buffer->bytes;
    }
    for (int i = 0; i < step->numbers.count; i++) numbers[i] = e->registers[step->numbers.items[i]];
    Invocation call = {step, arrays, numbers, integer(e, step->batch)};
    return profile_enter(e->context, step->name, bytes) &&
           profile_leave(e->context, foreign_run(e->context, &call));
}

static void fit(Executable *e, const Step *step) {
    e->context->bytes_passed = 0;
    e->registers[step->to].i = elements_that_fit(e->pool, e->registers[step->in[0]].f64);
}

static bool open_outlet(Executable *e, const Step *step) {
    int64_t shape[ARR_MAX_RANK];
    gather(e, step->list.items, step->list.count, shape);
    return outlet_open(&e->ports[step->in[0]], step->type, step->list.count, shape,
                       &e->registers[step->to].i);
}

static bool take_stint(Executable *e, const Step *step) {
    int64_t length = integer(e, step->in[1]);
    Stint stint = own_stint(e->context, length);
    e->registers[step->in[0]].i = stint.first;
    e->registers[step->in[1]].i = stint.end;
    e->registers[step->to].i &= stint.first < stint.end;
    return agree_on_pass(e->context, length);
}

static bool read_rows(Executable *e, const Step *step) {
    const int *in = step->in;
    fill(e, step->to, NULL);
    return fill(
        e, step->to,
        inlet_read(&e->ports[step->to], integer(e, in[0]), integer(e, in[1]), &e->registers[in[2]].i));
}

static bool close_port(Port *port) {
    bool ok = !port->sink || outlet_close(port);
    port_release(port);
    return ok && !context_error(port->context)->failed;
}

static bool run_steps(Executable *e, const Steps *steps);

static bool repeat(Executable *e, const Step *step) {
    int batch = e->context->profiling ? 0 : step->in[1];
    bool ok = true;
    while (ok && integer(e, step->in[0]))
        ok = context_goes_on(e->context) && (!batch || e->device->ops->replay(e->device, e->module, batch)) &&
             run_steps(e, &step->body);
    return (!batch || e->device->ops->replay(e->device, e->module, 0)) && ok;
}

static bool run_step(Executable *e, const Step *step) {
    const int *in = step->in;
    switch (step->kind) {
    case STEP_CONST: e->registers[step->to] = step->value; break;
    case STEP_ARGUMENT:
        e->registers[step->to] = argument_property(&e->arguments[in[0]], step->property, in[1]);
        break;
    case STEP_OP: e->registers[step->to] = apply(e, step); break;
    case STEP_SET: e->registers[step->to] = e->registers[in[0]]; break;
    case STEP_SHARE: share(e, step->to, e->slots[in[0]].buffer); break;
    case STEP_DROP: fill(e, step->to, NULL); break;
    case STEP_FETCH: return fetch(e, step);
    case STEP_CHECK: return integer(e, in[0]) || fail_check(e, step);
    case STEP_ALLOC: return alloc(e, step);
    case STEP_ZERO: return zero(e, e->slots[step->to].buffer);
    case STEP_OWN: return own(e, step->to);
    case STEP_LAUNCH: return launch(e, step->kernel, integer(e, in[0]));
    case STEP_SORT: return sort(e, step);
    case STEP_FOREIGN: return call_foreign(e, step->foreign);
    case STEP_WHILE: return repeat(e, step);
    case STEP_IF: return !integer(e, in[0]) || run_steps(e, &step->body);
    case STEP_FIT: fit(e, step); break;
    case STEP_INLET:
        e->registers[step->to].i =
            inlet_open(&e->ports[in[0]], (unsigned)in[2], integer(e, step->to), e->registers[in[1]].f64);
        break;
    case STEP_OUTLET: return open_outlet(e, step);
    case STEP_STINT: return take_stint(e, step);
    case STEP_READ: return read_rows(e, step);
    case STEP_WRITE: return outlet_write(&e->ports[in[0]], e->slots[in[1]].buffer, integer(e, in[2]));
    case STEP_PROGRESS:
        return report_progress(e->context, integer(e, in[0]) - integer(e, in[2]),
                               integer(e, in[1]) - integer(e, in[2]));
    case STEP_CLOSE: return close_port(&e->ports[in[0]]);
    }
    return true;
}

static bool run_steps(Executable *e, const Steps *steps) {
    EACH (step, *steps)
        if (!run_step(e, step)) return false;
    return true;
}

/* ---- Runs */

bool executable_fits(Executable *e, const Argument *arguments) {
    e->arguments = arguments;
    return run_steps(e, &e->plan->entry) && integer(e, e->plan->fits);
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
            share(e, k, &e->slots[k].lent);
        } else if (!fill(e, k, array_upload(e->context, array))) {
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
    gather(e, result->extents, result->rank, shape);
    bool lent = e->slots[index].buffer->capacity == 0;
    return (!lent || own(e, index)) &&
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
    for (int k = 0; k < e->plan->slot_count; k++) fill(e, k, NULL);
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
    __builtin_unreachable();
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
    Executable *e = malloc(sizeof *e);
    if (!e) {
        plan_free(plan);
        error_set(error, NOWHERE, "out of memory");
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
