/* What inlets and outlets share. */
#include "runtime/flow/flow.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum {
    LEAST_BYTES = 8,         /* counted for an element, even if nothing of it is stored */
    MOST_BYTES = 1 << 30,    /* larger chunks would be no faster */
    MOST_CROSSING = 32 << 20 /* long beside a launch, and short beside a pass */
};

/* Chunks of a multiple of VECTOR_BYTES all start on a vector's boundary. */
static int64_t elements_in(double room, double bytes) {
    int64_t count = (int64_t)(room / bytes);
    return count >= VECTOR_BYTES ? count & -VECTOR_BYTES : count > 0 ? count : 1;
}

/* A chunk gets half of what is free: the rest is for scratch, and for buffers that lie idle. */
int64_t elements_that_fit(const Pool *pool, double bytes) {
    double room = fmin(((double)pool_cap(pool) - (double)pool->live) / 2, MOST_BYTES);
    if (pool->budget) room = fmin(room, (double)pool->budget / 2);
    return elements_in(room, fmax(bytes, LEAST_BYTES));
}

int64_t elements_to_cross(int64_t size, double bytes) {
    return (double)size * bytes > MOST_CROSSING ? elements_in(MOST_CROSSING, bytes) : size;
}

/* ---- Callbacks */

void arr_context_set_observer(arr_context *context, arr_observer *observer, void *env) {
    HOLD(context);
    if (!context) return;
    context->observer = observer;
    context->observer_env = env;
}

/* A pass with no ports would otherwise learn of a failure only at its end. */
bool report_progress(arr_context *context, int64_t done, int64_t length) {
    if ((context->soundings == context->reported_soundings && !still_sound(context)) ||
        !others_are_sound(context))
        return false;
    context->reported_soundings = context->soundings;
    return !context->observer ||
           context->observer(&(arr_pass){done, length, context->bytes_passed}, context->observer_env) ||
           error_set(context_error(context), NOWHERE, CANCELLED);
}

bool callback_failed(arr_context *context, const char *doing, const char *name) {
    return error_set(context_error(context), NOWHERE, "cannot %s %s: %s", doing, name,
                     errno ? strerror(errno) : "its callback failed");
}

bool still_sound(arr_context *context) {
    context->soundings++;
    return !context->unchecked || context_settle(context);
}

/* ---- Lanes */

Lane *next_lane(Port *port, int lanes) {
    if (!port->side) port->side = cuda_open_beside(port->context->device);
    return port->side ? &port->lanes[port->turns++ % lanes] : NULL;
}

static void unpin(Port *port, Lane *lane) {
    if (lane->host) port->side->ops->unpin(port->side, lane->host);
    lane->host = NULL;
    lane->capacity = 0;
}

bool lane_pin(Port *port, Lane *lane, size_t bytes) {
    if (bytes <= lane->capacity) return true;
    unpin(port, lane);
    if (!(lane->host = pinned_alloc(port->side, bytes))) return false;
    lane->capacity = bytes;
    return true;
}

bool lane_copy(Port *port, Lane *lane, void *to, const void *from, size_t bytes, Direction direction) {
    Device *side = port->side;
    lane->bytes = bytes;
    return side->ops->events->follow(side, lane->reached) &&
           side->ops->copy(side, to, from, bytes, direction) &&
           side->ops->events->record(side, &lane->copied);
}

bool lane_wait(Port *port, const Lane *lane) {
    return !lane->copied || port->side->ops->events->wait(port->side, lane->copied);
}

/* The pool knows only the main stream, so copies must be over before their buffers go back. */
void port_release(Port *port) {
    await_delivery(&port->delivery);
    if (port->turns) port->side->ops->wait(port->side);
    for (int k = 0; k < COUNT_OF(port->lanes); k++) {
        pool_drop(&port->context->pool, port->lanes[k].buffer);
        port->lanes[k].buffer = NULL;
    }
    port->turns = 0;
}

void port_free(Port *port) {
    Device *side = port->side;
    if (!side) return;
    for (int k = 0; k < COUNT_OF(port->lanes); k++) {
        unpin(port, &port->lanes[k]);
        side->ops->events->destroy(side, port->lanes[k].reached);
        side->ops->events->destroy(side, port->lanes[k].copied);
    }
    side->ops->close(side);
}
