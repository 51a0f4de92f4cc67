/* Hands results to their sinks. */
#include "runtime/flow/flow.h"

#include <errno.h>
#include <stdlib.h>

static bool accepted(arr_context *context, const arr_sink *sink, bool ok) {
    return ok || callback_failed(context, "write", sink->name ? sink->name : "a result");
}

static bool begin(arr_context *context, const arr_sink *sink, Type type, int rank, const int64_t *shape) {
    errno = 0;
    return accepted(context, sink, !sink->begin || sink->begin(type, rank, shape, sink->env));
}

static bool deliver(arr_context *context, const arr_sink *sink, const void *data, size_t bytes) {
    errno = 0;
    return accepted(context, sink, !bytes || sink->write(data, bytes, sink->env));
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
    Stint part;
    if (!still_sound(port->context) || !begin(port->context, port->sink, type, rank, shape) ||
        !find_part(port->context, port->sink, shape[0], &part))
        return false;
    port->rows = shape[0] - (part.end - part.first); /* those of other ranks */
    return true;
}

static bool empty_lane(Port *port, Lane *lane) {
    if (!lane->buffer) return true;
    if (!lane_wait(port, lane)) return false;
    pool_drop(&port->context->pool, lane->buffer);
    lane->buffer = NULL;
    return deliver(port->context, port->sink, lane->host, lane->bytes);
}

/* Starts this chunk's download, and meanwhile writes the one before. */
static bool write_through_lane(Port *port, Buffer *buffer, size_t bytes) {
    Device *device = port->context->device;
    Lane *lane = next_lane(port);
    if (!lane) return false;
    buffer->references++;
    lane->buffer = buffer;
    return lane_pin(port, lane, bytes) && device->ops->events->record(device, &lane->reached) &&
           lane_copy(port, lane, lane->host, buffer->address, bytes, DOWNLOAD) &&
           empty_lane(port, &port->lanes[port->turns % 2]);
}

bool outlet_write(Port *port, Buffer *buffer, int64_t rows) {
    arr_context *context = port->context;
    size_t bytes = (size_t)rows * port->row_bytes;
    port->rows += rows;
    context->bytes_passed += (double)bytes;
    if (!still_sound(context)) return false;
    return context->device->memory == ARR_DEVICE ? write_through_lane(port, buffer, bytes)
                                                 : deliver(context, port->sink, buffer->address, bytes);
}

bool outlet_close(Port *port) {
    return empty_lane(port, &port->lanes[(port->turns + 1) % 2]) &&
           end(port->context, port->sink, port->rows);
}
