/* Hands results to their sinks. */
#include "runtime/flow/flow.h"

#include <errno.h>
#include <stdlib.h>

enum { WORTH_A_THREAD = 128 << 10 }; /* bytes */

static bool accepted(arr_context *context, const arr_sink *sink, bool ok) {
    return ok || callback_failed(context, "write", sink->name ? sink->name : "a result");
}

static bool begin(arr_context *context, const arr_sink *sink, Type type, int rank, const int64_t *shape) {
    errno = 0;
    return accepted(context, sink, !sink->begin || sink->begin(type, rank, shape, sink->env));
}

static void *run_delivery(void *env) {
    Delivery *d = env;
    errno = 0;
    d->failed = d->bytes && !d->sink->write(d->data, d->bytes, d->sink->env);
    d->cause = errno;
    return NULL;
}

static bool deliver(arr_context *context, const arr_sink *sink, const void *data, size_t bytes) {
    Delivery delivery = {sink, data, bytes};
    run_delivery(&delivery);
    return accepted(context, sink, !delivery.failed);
}

static bool end(arr_context *context, const arr_sink *sink, int64_t length) {
    errno = 0;
    return accepted(context, sink, !sink->end || sink->end(length, sink->env));
}

/* Gives the rows that the sink is to get. */
static bool find_part(arr_context *context, const arr_sink *sink, int64_t length, Stint *part) {
    *part = sink->seek ? own_stint(context, length) : (Stint){0, length};
    errno = 0;
    return !sink->seek || !context->ranks || accepted(context, sink, sink->seek(part->first, sink->env));
}

static bool deliver_whole(const arr_sink *sink, const arr_array *array, const char *data) {
    arr_context *context = array->context;
    const Argument *layout = &array->layout;
    int64_t length = layout->rank ? layout->extents[0] : 1;
    size_t row_bytes = length ? array->bytes / (size_t)length : 0;
    Stint part;
    return begin(context, sink, layout->type, layout->rank, layout->extents) &&
           find_part(context, sink, length, &part) &&
           (!row_bytes || deliver(context, sink, data + (size_t)part.first * row_bytes,
                                  (size_t)(part.end - part.first) * row_bytes)) &&
           end(context, sink, length);
}

bool sink_take(const arr_sink *sink, const arr_array *array) {
    if (array->memory == ARR_HOST) return deliver_whole(sink, array, array->data);
    void *copy = host_alloc(array->context, array->bytes + 1);
    bool ok = copy && array_read(array, copy) && deliver_whole(sink, array, copy);
    free(copy);
    return ok;
}

/* ---- A chunk at a time */

bool outlet_open(Port *port, Type type, int rank, const int64_t *shape, int64_t *size) {
    if (!array_bytes(type, rank - 1, shape + 1, &port->row_bytes, context_error(port->context))) return false;
    *size = elements_to_cross(*size, (double)port->row_bytes);
    port->delivery = (Delivery){0};
    Stint part;
    if (!still_sound(port->context) || !begin(port->context, port->sink, type, rank, shape) ||
        !find_part(port->context, port->sink, shape[0], &part))
        return false;
    port->rows = shape[0] - (part.end - part.first); /* those of other ranks */
    return true;
}

void await_delivery(Delivery *delivery) {
    if (delivery->under_way) pthread_join(delivery->thread, NULL);
    delivery->under_way = false;
}

static bool finish_delivery(Port *port) {
    await_delivery(&port->delivery);
    errno = port->delivery.cause;
    return accepted(port->context, port->sink, !port->delivery.failed);
}

static bool start_delivery(Port *port, const void *data, size_t bytes) {
    Delivery *delivery = &port->delivery;
    *delivery = (Delivery){port->sink, data, bytes};
    delivery->under_way = port->sink->concurrent && bytes >= WORTH_A_THREAD &&
                          pthread_create(&delivery->thread, NULL, run_delivery, delivery) == 0;
    return delivery->under_way || deliver(port->context, port->sink, data, bytes);
}

/* The next chunk's inlet has usually made sure of this one, with no wait for any later work. */
static bool empty_lane(Port *port, Lane *lane) {
    arr_context *context = port->context;
    if (!lane->buffer) return true;
    if ((lane->soundings == context->soundings && !still_sound(context)) || !lane_wait(port, lane))
        return false;
    pool_drop(&context->pool, lane->buffer);
    lane->buffer = NULL;
    return start_delivery(port, lane->host, lane->bytes);
}

/* Starts this chunk's download, and meanwhile writes the oldest. */
static bool write_through_lane(Port *port, Buffer *buffer, size_t bytes) {
    Device *device = port->context->device;
    Lane *lane = next_lane(port, LANES_OUT);
    if (!lane) return false;
    buffer->references++;
    lane->buffer = buffer;
    lane->soundings = port->context->soundings;
    return lane_pin(port, lane, bytes) && device->ops->events->record(device, &lane->reached) &&
           lane_copy(port, lane, lane->host, buffer->address, bytes, DOWNLOAD) &&
           empty_lane(port, &port->lanes[port->turns % LANES_OUT]);
}

/* A lane holds the buffer for as long as it may be being written. */
static bool write_directly(Port *port, Buffer *buffer, size_t bytes) {
    pool_drop(&port->context->pool, port->lanes->buffer);
    port->lanes->buffer = buffer;
    buffer->references++;
    return still_sound(port->context) && start_delivery(port, buffer->address, bytes);
}

static bool has_lanes(const Port *port) { return port->context->device->memory == ARR_DEVICE; }

bool outlet_write(Port *port, Buffer *buffer, int64_t rows) {
    size_t bytes = (size_t)rows * port->row_bytes;
    port->rows += rows;
    port->context->bytes_passed += (double)bytes;
    return finish_delivery(port) &&
           (has_lanes(port) ? write_through_lane : write_directly)(port, buffer, bytes);
}

bool outlet_close(Port *port) {
    for (int k = 1; has_lanes(port) && k < LANES_OUT; k++)
        if (!finish_delivery(port) || !empty_lane(port, &port->lanes[(port->turns + k) % LANES_OUT]))
            return false;
    return finish_delivery(port) && end(port->context, port->sink, port->rows);
}
