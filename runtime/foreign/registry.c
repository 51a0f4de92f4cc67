/* The functions that the host registers, from its own code or from a plug-in, and the calls to them. */
#include "runtime/context.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Registration {
    struct Registration *next;
    arr_foreign foreign;
    char name[];
} Registration;

static const arr_foreign *find(const arr_context *context, const char *name) {
    for (const Registration *each = context->foreign.registrations; each; each = each->next)
        if (strcmp(each->name, name) == 0) return &each->foreign;
    return NULL;
}

static arr_foreign_function *function_for(const arr_context *context, const arr_foreign *foreign) {
    return !foreign ? NULL : context->device->target.capability ? foreign->cuda : foreign->cpu;
}

bool context_implements(const arr_context *context, const char *name) {
    return context && function_for(context, find(context, name));
}

static bool add(arr_context *context, const arr_foreign *foreign, Error *error) {
    if (!foreign || !foreign->name) return error_set(error, NOWHERE, "a foreign function needs a name");
    if (find(context, foreign->name))
        return error_set(error, NOWHERE, "the foreign function %s is registered already", foreign->name);
    size_t size = strlen(foreign->name) + 1;
    Registration *added = host_alloc(context, sizeof *added + size);
    if (!added) return false;
    *added = (Registration){context->foreign.registrations, *foreign};
    added->foreign.name = memcpy(added->name, foreign->name, size);
    context->foreign.registrations = added;
    return true;
}

bool arr_foreign_register(arr_context *context, const arr_foreign *foreign) {
    HOLD(context);
    return context && (add(context, foreign, context_begin(context)) || context_fail(context));
}

void release_registered(ForeignState *state) {
    while (state->registrations) {
        Registration *first = state->registrations;
        state->registrations = first->next;
        if (first->foreign.release) first->foreign.release(first->foreign.env);
        free(first);
    }
}

/* Rewords whatever error the host's code has left. */
static bool blame(Error *error, const char *what, const char *name) {
    Error cause = *error;
    error_clear(error);
    return error_set(error, NOWHERE, "the %s %s failed: %s", what, name,
                     cause.failed ? cause.message : "it gave no reason");
}

/* ---- Plug-ins */

/* With no slash in its name, the loader would look for the file everywhere but here. */
static bool load_plugin(arr_context *context, const char *path, Error *error) {
    if (!path) return error_set(error, NOWHERE, "a plug-in needs a path");
    char local[NAME_MAX + sizeof "./x"];
    snprintf(local, sizeof local, "./%s", path);
    void *library = dlopen(strchr(path, '/') ? path : local, RTLD_NOW | RTLD_LOCAL);
    if (!library) return error_set(error, NOWHERE, "cannot load the plug-in %s: %s", path, dlerror());
    typeof(arr_plugin) *start = (typeof(start))dlsym(library, "arr_plugin");
    if (!start) {
        dlclose(library);
        return error_set(error, NOWHERE, "%s is no plug-in: it does not define arr_plugin", path);
    }
    return start(context) ? context_begin(context) != NULL : blame(error, "plug-in", path);
}

bool arr_plugin_load(arr_context *context, const char *path) {
    HOLD(context);
    return context && (load_plugin(context, path, context_begin(context)) || context_fail(context));
}

/* ---- Calls */

bool arr_foreign_fail(const arr_foreign_call *call, const char *format, ...) {
    char message[sizeof(Error){0}.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return error_set(context_begin(call->context), NOWHERE, "%s", message);
}

static void read_arrays(const Invocation *call, arr_foreign_array *arrays) {
    const Scalar *number = call->numbers + 1;
    for (int i = 0; i < call->step->arrays.count; i++) {
        bool shared = number++->i;
        arr_foreign_array array = {call->step->arrays.items[i].type, (int)number++->i,
                                   .data = call->arrays[i], .batch_stride = !shared};
        for (int k = 0; k < array.rank; k++) array.batch_stride *= array.shape[k] = number++->i;
        arrays[i] = array;
    }
}

static size_t stride_bytes(const arr_foreign_array *array) {
    return (size_t)array->batch_stride * arr_type_size(array->type);
}

static bool clear_outputs(Device *device, const arr_foreign_call *call) {
    bool ok = true;
    for (int i = 0; ok && i < call->output_count; i++)
        ok = device->ops->zero(device, call->outputs[i].data,
                               (size_t)call->batch * stride_bytes(&call->outputs[i]));
    return ok;
}

bool call_registered(arr_context *context, const Invocation *invocation) {
    const ForeignStep *step = invocation->step;
    Device *device = context->device;
    arr_foreign_array arrays[step->arrays.count];
    read_arrays(invocation, arrays);
    arr_foreign_call call = {context,
                             device->stream,
                             invocation->batch,
                             step->arrays.count - step->outputs,
                             step->outputs,
                             arrays + step->outputs,
                             arrays};
    if (!invocation->numbers[0].i) return clear_outputs(device, &call);

    const arr_foreign *foreign = find(context, step->name);
    arr_foreign_function *function = function_for(context, foreign);
    if (!function)
        return error_set(device->error, NOWHERE, "the foreign function %s has no implementation", step->name);
    if (!foreign->batched) call.batch = 1;
    for (int64_t done = 0; done < invocation->batch; done += call.batch) {
        if (!function(&call, foreign->env)) return blame(device->error, "foreign function", step->name);
        context_begin(context); /* it has dealt with any failure of its own */
        for (int i = 0; i < step->arrays.count; i++)
            arrays[i].data = (char *)arrays[i].data + stride_bytes(&arrays[i]);
    }
    return true;
}
