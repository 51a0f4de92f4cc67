/* The ways of arrays to and from the device. */
#include "runtime/context.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Copies the axes from `axis` on into row-major order, and gives the end of what it wrote. */
static char *pack(char *to, const char *from, const Argument *layout, int axis) {
    size_t size = arr_type_size(layout->type);
    if (axis == layout->rank) return mempcpy(to, from, size);
    int64_t extent = layout->extents[axis], stride = layout->strides[axis];
    if (axis == layout->rank - 1 && stride == 1) return mempcpy(to, from, (size_t)extent * size);
    for (int64_t i = 0; i < extent; i++) to = pack(to, from + i * stride * (int64_t)size, layout, axis + 1);
    return to;
}

static bool copy(arr_context *context, void *to, const void *from, size_t bytes, Direction direction) {
    return context->device->ops->copy(context->device, to, from, bytes, direction);
}

static bool transfer(arr_context *context, void *to, const void *from, size_t bytes, Direction direction) {
    return copy(context, to, from, bytes, direction) && context_wait(context);
}

/* Such a number is never part of a copy that is still under way. */
static bool holds_its_value(const arr_array *array) { return array->data == &array->layout.value; }

/* ---- To the host */

static bool download_strided(const arr_array *array, void *out) {
    Span span;
    array_span(&array->layout, &span);
    const char *lowest = (const char *)array->data - span.before;
    char *staged = host_alloc(array->context, (size_t)span.bytes);
    bool ok = staged && transfer(array->context, staged, lowest, (size_t)span.bytes, DOWNLOAD);
    if (ok) pack(out, staged + span.before, &array->layout, 0);
    free(staged);
    return ok;
}

bool array_read(const arr_array *array, void *out) {
    arr_context *context = array->context;
    if (!array_has_data(array)) return false;
    if (!array->bytes) return true;
    if (array->memory == ARR_DEVICE)
        return array->row_major ? transfer(context, out, array->data, array->bytes, DOWNLOAD)
                                : download_strided(array, out);
    if (context->downloading && !holds_its_value(array) && !context_wait(context)) return false;
    if (array->row_major)
        memmove(out, array->data, array->bytes);
    else
        pack(out, array->data, &array->layout, 0);
    return true;
}

bool arr_array_read(const arr_array *array, void *out) {
    HOLD_FOR(array);
    if (!array) return false;
    arr_context *context = array->context;
    Error *error = context_begin(context);
    if (array->bytes && !out) error_set(error, NOWHERE, "there is nowhere to read the array to");
    bool in_doubt = context->unchecked || context->late.error.failed;
    return (!error->failed && (!in_doubt || context_settle(context)) && array_read(array, out)) ||
           context_fail(context);
}

static bool copy_to_host(arr_array *to, const arr_array *from) {
    arr_context *context = to->context;
    if (from->memory == ARR_DEVICE && from->row_major && !holds_its_value(to)) {
        context->downloading = true;
        return copy(context, (void *)to->data, from->data, to->bytes, DOWNLOAD);
    }
    bool in_use = (context->uploading || context->downloading) && !holds_its_value(to);
    return (!in_use || context_wait(context)) && array_read(from, (void *)to->data);
}

/* ---- To the device */

static bool copy_to_device(arr_context *context, void *address, const arr_array *array) {
    if (array->row_major) {
        bool crosses = array->memory != context->device->memory;
        context->uploading |= crosses && !holds_its_value(array);
        return copy(context, address, array->data, array->bytes, crosses ? UPLOAD : WITHIN);
    }
    char *staged = host_alloc(context, array->bytes);
    bool ok = staged && array_read(array, staged) && transfer(context, address, staged, array->bytes, UPLOAD);
    free(staged);
    return ok;
}

Buffer *array_upload(arr_context *context, const arr_array *array) {
    Buffer *buffer = pool_take(&context->pool, array->bytes);
    if (!buffer || copy_to_device(context, buffer->address, array)) return buffer;
    pool_drop(&context->pool, buffer);
    return NULL;
}

/* ---- From one array to another */

bool arrays_overlap(const arr_array *a, const arr_array *b) {
    Span in_a, in_b;
    if (!a->bytes || !b->bytes || a->memory != b->memory) return false;
    array_span(&a->layout, &in_a);
    array_span(&b->layout, &in_b);
    int64_t gap = (int64_t)((uintptr_t)b->data - in_b.before - ((uintptr_t)a->data - in_a.before));
    return gap < in_a.bytes && gap > -in_b.bytes;
}

/* Two results of one run may be one buffer. The elements are kept, since the array may be an argument too. */
bool array_claim(arr_context *context, arr_array *array) {
    Error *error = context_error(context);
    if (array->context != context) return error_set(error, NOWHERE, "the output belongs to another context");
    if (!array_has_data(array)) return false;
    if (!array->row_major) return error_set(error, NOWHERE, "an array that is written to must be row-major");
    if (!array->buffer || array->buffer->references == 1) return true;
    Buffer *own = array_upload(context, array);
    if (!own) return false;
    pool_drop(&context->pool, array->buffer);
    array->buffer = own;
    array->data = own->address;
    return true;
}

static bool check_alike(const Argument *to, const Argument *from, const char *what, Error *error) {
    if (to->type != from->type)
        return error_set(error, NOWHERE, "%s has type %s, and its destination has type %s", what,
                         arr_type_name(from->type), arr_type_name(to->type));
    if (to->rank != from->rank)
        return error_set(error, NOWHERE,
                         "the shape of %s has rank %d, and that of its destination has rank %d", what,
                         from->rank, to->rank);
    for (int k = 0; k < to->rank; k++)
        if (to->extents[k] != from->extents[k])
            return error_set(error, NOWHERE,
                             "the shape of %s has %" PRId64
                             " along axis %d, and that of its destination has %" PRId64,
                             what, from->extents[k], k, to->extents[k]);
    return true;
}

bool array_copy(arr_array *to, const arr_array *from, const char *what) {
    Error *error = context_error(to->context);
    if (from->flows) return error_set(error, NOWHERE, "a source can only be an argument of a run");
    if (!check_alike(&to->layout, &from->layout, what, error)) return false;
    if (!to->bytes || (to->data == from->data && from->row_major)) return true;
    if (arrays_overlap(to, from)) return error_set(error, NOWHERE, "%s overlaps its destination", what);
    return to->memory == ARR_DEVICE ? copy_to_device(to->context, (void *)to->data, from)
                                    : copy_to_host(to, from);
}

bool arr_array_copy(arr_array *to, const arr_array *from) {
    HOLD_FOR(to);
    if (!to) return false;
    arr_context *context = to->context;
    Error *error = context_begin(context);
    bool ok = from ? array_is_reachable(context, from) && array_claim(context, to) &&
                         array_copy(to, from, "the source")
                   : error_set(error, NOWHERE, "there is no array to copy");
    return ok || context_fail(context);
}
