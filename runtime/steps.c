/* Interprets a plan's steps. */
#include "runtime/steps.h"

#include "runtime/cpu/sort.h"

void gather_ints(const Executable *e, const int *registers, int count, int64_t *values) {
    for (int k = 0; k < count; k++) values[k] = register_int(e, registers[k]);
}

bool slot_fill(Executable *e, int index, Buffer *buffer) {
    Slot *slot = &e->slots[index];
    pool_drop(e->pool, slot->buffer);
    slot->buffer = buffer;
    slot->address = buffer ? buffer->address : NULL;
    return buffer;
}

void slot_share(Executable *e, int index, Buffer *buffer) {
    if (buffer) buffer->references++;
    slot_fill(e, index, buffer);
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
    gather_ints(e, step->list.items, step->list.count, details);
    return site_fail(&e->plan->sites.items[step->site], details, e->device->error);
}

static bool alloc(Executable *e, const Step *step) {
    int64_t extents[step->list.count + 1];
    size_t bytes;
    gather_ints(e, step->list.items, step->list.count, extents);
    slot_fill(e, step->to, NULL); /* first, so that its buffer can serve again */
    if (!array_bytes(step->type, step->list.count, extents, &bytes, e->device->error)) return false;
    Buffer *output = &e->slots[step->to].lent;
    if (!output->address || output->references || output->bytes != bytes)
        return slot_fill(e, step->to, pool_take(e->pool, bytes));
    slot_share(e, step->to, output);
    return true;
}

static bool zero(Executable *e, const Buffer *buffer) {
    return e->device->ops->zero(e->device, buffer->address, buffer->bytes);
}

bool slot_own(Executable *e, int index) {
    const Buffer *shared = e->slots[index].buffer;
    if (shared->references == 1) return true;
    return slot_fill(e, index, pool_take(e->pool, shared->bytes)) &&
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
                .rows = register_int(e, step->list.items[0]),
                .length = register_int(e, step->list.items[1]),
                .keys = e->slots[step->in[0]].address,
                .places = step->to < 0 ? NULL : e->slots[step->to].address,
                .threads = e->context->host_threads};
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
    Invocation call = {step, arrays, numbers, register_int(e, step->batch)};
    return profile_enter(e->context, step->name, bytes) &&
           profile_leave(e->context, foreign_run(e->context, &call));
}

static void fit(Executable *e, const Step *step) {
    e->context->bytes_passed = 0;
    e->registers[step->to].i = elements_that_fit(e->pool, e->registers[step->in[0]].f64);
}

static bool open_outlet(Executable *e, const Step *step) {
    int64_t shape[ARR_MAX_RANK];
    gather_ints(e, step->list.items, step->list.count, shape);
    return outlet_open(&e->ports[step->in[0]], step->type, step->list.count, shape,
                       &e->registers[step->to].i);
}

static bool take_stint(Executable *e, const Step *step) {
    int64_t length = register_int(e, step->in[1]);
    Stint stint = own_stint(e->context, length);
    e->registers[step->in[0]].i = stint.first;
    e->registers[step->in[1]].i = stint.end;
    e->registers[step->to].i &= stint.first < stint.end;
    return agree_on_pass(e->context, length);
}

static bool read_rows(Executable *e, const Step *step) {
    const int *in = step->in;
    slot_fill(e, step->to, NULL);
    return slot_fill(e, step->to,
                     inlet_read(&e->ports[step->to], register_int(e, in[0]), register_int(e, in[1]),
                                &e->registers[in[2]].i));
}

static bool close_port(Port *port) {
    bool ok = !port->sink || outlet_close(port);
    port_release(port);
    return ok && !context_error(port->context)->failed;
}

static bool repeat(Executable *e, const Step *step) {
    int batch = e->context->profiling ? 0 : step->in[1];
    bool ok = true;
    while (ok && register_int(e, step->in[0]))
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
    case STEP_SHARE: slot_share(e, step->to, e->slots[in[0]].buffer); break;
    case STEP_DROP: slot_fill(e, step->to, NULL); break;
    case STEP_FETCH: return fetch(e, step);
    case STEP_CHECK: return register_int(e, in[0]) || fail_check(e, step);
    case STEP_ALLOC: return alloc(e, step);
    case STEP_ZERO: return zero(e, e->slots[step->to].buffer);
    case STEP_OWN: return slot_own(e, step->to);
    case STEP_LAUNCH: return launch(e, step->kernel, register_int(e, in[0]));
    case STEP_SORT: return sort(e, step);
    case STEP_FOREIGN: return call_foreign(e, step->foreign);
    case STEP_WHILE: return repeat(e, step);
    case STEP_IF: return !register_int(e, in[0]) || run_steps(e, &step->body);
    case STEP_FIT: fit(e, step); break;
    case STEP_INLET:
        e->registers[step->to].i =
            inlet_open(&e->ports[in[0]], (unsigned)in[2], register_int(e, step->to), e->registers[in[1]].f64);
        break;
    case STEP_OUTLET: return open_outlet(e, step);
    case STEP_STINT: return take_stint(e, step);
    case STEP_READ: return read_rows(e, step);
    case STEP_WRITE: return outlet_write(&e->ports[in[0]], e->slots[in[1]].buffer, register_int(e, in[2]));
    case STEP_PROGRESS:
        return report_progress(e->context, register_int(e, in[0]) - register_int(e, in[2]),
                               register_int(e, in[1]) - register_int(e, in[2]));
    case STEP_CLOSE: return close_port(&e->ports[in[0]]);
    }
    return true;
}

bool run_steps(Executable *e, const Steps *steps) {
    EACH (step, *steps)
        if (!run_step(e, step)) return false;
    return true;
}
