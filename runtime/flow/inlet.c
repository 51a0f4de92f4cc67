/* Brings an argument to the device a chunk at a time. */
#include "runtime/flow/flow.h"

enum { FIRST_AXIS = 1 };

/* Then its rows lie along the first axis: kernels read any other slices where they are. */
static bool is_resident(const Port *port) {
    return !port->array->flows && port->array->memory == port->context->device->memory;
}

static bool can_upload_as_it_is(const Port *port) {
    const arr_array *array = port->array;
    return port->axes == FIRST_AXIS && !array->flows && array->row_major &&
           (array->pinned || cuda_is_pinned(port->context->device, array->data, array->bytes));
}

int64_t inlet_open(Port *port, unsigned axes, int64_t size, double element_bytes) {
    const Argument *layout = &port->array->layout;
    port->axes = axes;
    port->row_bytes = (size_t)count_slices(layout, ~axes) * arr_type_size(layout->type);
    if (is_resident(port)) return size;
    port->staged = port->context->device->memory == ARR_DEVICE && !can_upload_as_it_is(port);
    return elements_to_cross(size, element_bytes);
}

/* Some rows of an array in memory, as an array that borrows them. */
static arr_array rows_of(const Port *port, int64_t first, int64_t rows) {
    arr_array part = *port->array;
    part.context = port->context;
    part.layout.extents[0] = rows;
    part.bytes = (size_t)rows * port->row_bytes;
    if (part.bytes)
        part.data = (const char *)part.data +
                    first * part.layout.strides[0] * (int64_t)arr_type_size(part.layout.type);
    return part;
}

static Buffer *take_resident(Port *port, int64_t first, int64_t rows) {
    arr_array part = rows_of(port, first, rows);
    if ((uintptr_t)part.data % VECTOR_BYTES || !part.bytes) return array_upload(port->context, &part);
    port->lent = (Buffer){.address = (void *)part.data, .bytes = part.bytes, .references = 2};
    return &port->lent;
}

static bool fill(const Port *port, void *to, int64_t first, int64_t *rows, int64_t *length) {
    if (port->array->flows) return source_read(port->array, to, first, rows, length);
    copy_slices(to, port->array, port->axes, first, *rows, port->context->host_threads);
    return true;
}

static Buffer *take_directly(Port *port, int64_t first, int64_t rows, int64_t *length) {
    Pool *pool = &port->context->pool;
    Buffer *buffer = pool_take(pool, (size_t)rows * port->row_bytes);
    if (!buffer || fill(port, buffer->address, first, &rows, length)) return buffer;
    pool_drop(pool, buffer);
    return NULL;
}

/* A lane may be overwritten once the work so far is done: for the other lane, that is the last chunk's. The
 * first chunk of a pass is the largest. */
static bool ready_lane(Port *port, Lane *lane, size_t bytes) {
    Device *device = port->context->device;
    Lane *other = &port->lanes[lane == port->lanes];
    if (!device->ops->events->record(device, &other->reached)) return false;
    if (lane->buffer) return lane_wait(port, lane);
    lane->buffer = pool_take(&port->context->pool, bytes);
    return lane->buffer && device->ops->events->record(device, &lane->reached);
}

static Buffer *take_through_lane(Port *port, int64_t first, int64_t rows, int64_t *length) {
    arr_context *context = port->context;
    Device *device = context->device;
    Lane *lane = next_lane(port, LANES_IN);
    size_t most = (size_t)rows * port->row_bytes;
    if (!lane || !ready_lane(port, lane, most) || (context->downloading && !context_wait(context)))
        return NULL;
    if (port->staged && !(lane_pin(port, lane, most) && fill(port, lane->host, first, &rows, length)))
        return NULL;
    const void *from = port->staged ? lane->host : rows_of(port, first, rows).data;
    if (!lane_copy(port, lane, lane->buffer->address, from, (size_t)rows * port->row_bytes, UPLOAD) ||
        !still_sound(context) || !device->ops->events->follow(device, lane->copied))
        return NULL;
    lane->buffer->references++;
    return lane->buffer;
}

Buffer *inlet_read(Port *port, int64_t first, int64_t rows, int64_t *length) {
    arr_context *context = port->context;
    if (rows > count_slices(&port->array->layout, port->axes) - first) {
        error_set(context_error(context), NOWHERE, "a sequence is longer than the shape of its argument");
        return NULL;
    }
    context->bytes_passed += (double)rows * (double)port->row_bytes;
    if (is_resident(port)) return take_resident(port, first, rows);
    if (context->device->memory == ARR_DEVICE) return take_through_lane(port, first, rows, length);
    return still_sound(context) ? take_directly(port, first, rows, length) : NULL;
}
