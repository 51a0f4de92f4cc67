#include "runtime/built.h"

#include "runtime/context.h"
#include "runtime/cpu/identity.h"

#include <stdlib.h>

/* ---- Packing */

static void pack_built_plan(Packer *p, BuiltPlan *plan) {
    PACK(p, plan->target);
    pack_blob(p, &plan->packed);
}

static void pack_function(Packer *p, BuiltFunction *function) {
    PACK(p, function->parameter_count);
    PACK_LIST(p, function->values, PACK_PLAIN);
    PACK_LIST(p, function->plans, pack_built_plan);
}

void pack_built(Packer *p, BuiltFunctions *functions) { PACK_LIST(p, *functions, pack_function); }

/* ---- Sessions */

/* A result that the library allocated. With no array, the data is from malloc. */
typedef struct Loan {
    void *data;
    arr_array *array;
    struct Loan *next;
} Loan;

typedef struct Session {
    arr_context *context;
    Arena arena;
    Blob packed;
    BuiltFunctions functions;
    Loan *loans;
} Session;

static void unpack(void *session) {
    Session *s = session;
    pack_built(&(Packer){&s->arena, .unpacks = true, .bytes = s->packed}, &s->functions);
}

static bool can_run(const arr_context *context, Target target) {
    int capability = context_target(context).capability;
    if (!capability) return !target.capability && target.level <= cpu_level();
    return target.capability && target.capability <= capability;
}

static bool serves_device(const Session *s) {
    EACH (plan, s->functions.items->plans)
        if (can_run(s->context, plan->target)) return true;
    return false;
}

static Session *open_on(Blob packed, const char *device) {
    arr_context *context = arr_context_new(device);
    if (!context) return NULL;
    Error *error = context_error(NULL);
    Session *s = malloc(sizeof *s);
    if (s) *s = (Session){context, {error}, packed};
    if (s && error_catch(error, unpack, s)) return s;
    error_set(error, NOWHERE, "out of memory");
    context_fail(NULL);
    if (s) arena_free(&s->arena);
    arr_context_free(context);
    free(s);
    return NULL;
}

/* Where the caller left the choice open, the CPU stands in for a GPU that the library has no code for. */
void *arr_built_open(const char *packed, size_t size, const char *device) {
    Session *s = open_on((Blob){packed, size}, device);
    if (!s || serves_device(s)) return s;
    int capability = context_target(s->context).capability;
    arr_built_close(s);
    if (!device) return open_on((Blob){packed, size}, "cpu");
    error_set(context_begin(NULL), NOWHERE, "the library was built with no code for an sm_%d GPU",
              capability);
    context_fail(NULL);
    return NULL;
}

void arr_built_free(void *session, void *data) {
    if (!session) return;
    HOLD_FOR((Session *)session);
    Loan **link = &((Session *)session)->loans;
    while (*link && (*link)->data != data) link = &(*link)->next;
    Loan *loan = *link;
    if (!loan) return;
    *link = loan->next;
    if (!loan->array) free(loan->data);
    arr_array_free(loan->array);
    free(loan);
}

void arr_built_close(void *session) {
    Session *s = session;
    if (!s) return;
    while (s->loans) arr_built_free(s, s->loans->data);
    EACH (function, s->functions)
        EACH (plan, function->plans) executable_free(plan->executable);
    arr_context_free(s->context);
    arena_free(&s->arena);
    free(s);
}

const char *arr_built_error(const void *session) {
    return arr_error(session ? ((const Session *)session)->context : NULL);
}

/* ---- Calls. The lists have an item for each of the function's values. */

typedef struct Call {
    Session *session;
    arr_context *context;
    BuiltFunction *function;
    void *const *values;
    arr_array *drafts; /* over the caller's memory */
    arr_array **given; /* those drafts; NULL for a result that is to be allocated */
    arr_array **made;  /* what the call itself holds: aligned copies of arguments, and results */
    Argument *arguments;
} Call;

static bool wrap(Call *call, int k) {
    ValueType type = call->function->values.items[k];
    const BuiltArray *array = call->values[k];
    int result = k - call->function->parameter_count;
    if (!array)
        return error_set(context_error(call->context), NOWHERE, "result %d has nowhere to go", result + 1);
    if (type.rank && result >= 0 && !array->data) return true;
    call->given[k] = &call->drafts[k];
    if (!type.rank)
        return draft_of_memory(call->given[k], call->context, type.type, 0, NULL, NULL, call->values[k],
                               ARR_HOST);
    return draft_of_memory(call->given[k], call->context, type.type, type.rank, array->shape, NULL,
                           array->data, array->on_device ? ARR_DEVICE : ARR_HOST);
}

/* The plans are all for dense arguments. */
static bool describe(Call *call, int k) {
    Argument *argument = &call->arguments[k];
    if (!array_describe(call->context, call->given[k], argument)) return false;
    if (argument->dense) return true;
    Buffer *copy = array_upload(call->context, call->given[k]);
    if (!copy) return false;
    call->given[k] = call->made[k] =
        array_of_buffer(call->context, argument->type, argument->rank, argument->extents, copy);
    pool_drop(&call->context->pool, copy);
    argument->dense = true;
    return call->made[k];
}

static Executable *find_executable(const Call *call) {
    Error *error = context_error(call->context);
    EACH (plan, call->function->plans) {
        if (!can_run(call->context, plan->target)) continue;
        if (!plan->executable) plan->executable = executable_unpack(call->context, plan->packed);
        if (!plan->executable) return NULL;
        if (executable_fits(plan->executable, call->arguments))
            return executable_load(plan->executable) ? plan->executable : NULL;
    }
    error_set(error, NOWHERE, "internal error: no plan fits the arguments");
    return NULL;
}

static bool lend(Call *call, int k) {
    arr_array *result = call->made[k];
    BuiltArray *out = call->values[k];
    bool stays = out->on_device || result->memory == ARR_HOST;
    Loan *loan = host_alloc(call->context, sizeof *loan);
    void *copy = stays ? NULL : host_alloc(call->context, result->bytes + 1);
    if (!loan || !(stays ? array_claim(call->context, result) : copy && array_read(result, copy))) {
        free(loan);
        free(copy);
        return false;
    }
    *loan = (Loan){stays ? (void *)result->data : copy, stays ? result : NULL, call->session->loans};
    call->session->loans = loan;
    if (stays) call->made[k] = NULL;
    out->data = loan->data;
    for (int axis = 0; axis < result->layout.rank; axis++) out->shape[axis] = result->layout.extents[axis];
    return true;
}

/* Those that can fail by the caller's fault come first. */
static bool deliver(Call *call) {
    int first = call->function->parameter_count, end = call->function->values.count;
    for (int k = first; k < end; k++)
        if (call->given[k] && !array_copy(call->given[k], call->made[k], "a result")) return false;
    for (int k = first; k < end; k++)
        if (!call->given[k] && !lend(call, k)) return false;
    return true;
}

static bool run(Call *call) {
    int count = call->function->parameter_count;
    bool all_given = true;
    for (int k = 0; k < call->function->values.count; k++) {
        if (!wrap(call, k) || (k < count && !describe(call, k))) return false;
        all_given &= call->given[k] != NULL;
    }
    Executable *e = find_executable(call);
    const arr_array *const *arrays = (const arr_array *const *)call->given;
    if (!e) return false;
    if (all_given) return executable_start_into(e, arrays, call->arguments, count, call->given + count);
    return executable_run(e, arrays, call->arguments, count, call->made + count) && deliver(call);
}

bool arr_built_call(void *session, int function, void *const *values) {
    Session *s = session;
    if (!s) return false;
    HOLD_FOR(s);
    int count = s->functions.items[function].values.count;
    arr_array drafts[count + 1], *given[count + 1], *made[count + 1];
    Argument arguments[count + 1];
    for (int k = 0; k < count; k++) given[k] = made[k] = NULL;
    context_begin(s->context);
    bool ok =
        run(&(Call){s, s->context, &s->functions.items[function], values, drafts, given, made, arguments});
    ok = context_settle(s->context) && ok; /* either way, the device is done with the caller's memory */
    for (int k = 0; k < count; k++) arr_array_free(made[k]);
    return ok || context_fail(s->context);
}
