/* Stopping runs from outside. The executor reads the context's flag, and kernels a copy in pinned memory. */
#include "runtime/context.h"

static void set_cancelled(arr_context *context, bool cancelled) {
    if (!context) return;
    context->cancelled = cancelled;
    _Atomic uint32_t *signal = context->signal;
    if (signal) *signal = cancelled;
}

void arr_cancel(arr_context *context) { set_cancelled(context, true); }
void arr_resume(arr_context *context) { set_cancelled(context, false); }

bool context_goes_on(arr_context *context) {
    return !context->cancelled || error_set(context_error(context), NOWHERE, CANCELLED);
}

/* If arr_cancel misses the new word, the executor sees the flag before it launches anything. */
void *context_signal(arr_context *context) {
    void *word = context->signal;
    if (word || !(word = pinned_alloc(context->device, sizeof *context->signal))) return word;
    *(uint32_t *)word = false;
    context->signal = word;
    return word;
}
