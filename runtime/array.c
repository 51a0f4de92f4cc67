/* Arrays: their layouts and their lifetimes. */
#include "runtime/flow/flow.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

/* ---- Layouts */

static void set_row_major(Argument *layout) {
    int64_t stride = 1;
    for (int k = layout->rank - 1; k >= 0; k--) {
        layout->strides[k] = stride;
        stride *= layout->extents[k];
    }
}

/* Describes a row-major array that has no data yet. */
static bool lay_out(arr_array *array, arr_context *context, Type type, int rank, const int64_t *shape) {
    Error *error = context_error(context);
    *array = (arr_array){.context = context, .layout = {.type = type, .rank = rank}, .row_major = true};
    if (!arr_type_size(type)) return error_set(error, NOWHERE, "unknown element type %d", (int)type);
    if (rank < 0 || rank > ARR_MAX_RANK)
        return error_set(error, NOWHERE, "an array's rank must be from 0 to %d, not %d", ARR_MAX_RANK, rank);
    if (rank && !shape) return error_set(error, NOWHERE, "an array of rank %d needs a shape", rank);
    if (!array_bytes(type, rank, shape, &array->bytes, error)) return false;
    for (int k = 0; k < rank; k++) array->layout.extents[k] = shape[k];
    set_row_major(&array->layout);
    return true;
}

bool array_span(const Argument *layout, Span *span) {
    int64_t size = (int64_t)arr_type_size(layout->type);
    *span = (Span){.bytes = size};
    for (int k = 0; k < layout->rank; k++) {
        int64_t stride = layout->strides[k], reach;
        if (ckd_mul(&reach, stride, (stride < 0 ? -size : size) * (layout->extents[k] - 1)) ||
            ckd_add(&span->bytes, span->bytes, reach))
            return false;
        if (stride < 0) span->before += reach;
    }
    return true;
}

/* A stride that is never taken keeps its row-major value. */
static bool set_strides(arr_array *array, const int64_t *strides) {
    Argument *layout = &array->layout;
    if (!strides || !array->bytes) return true;
    for (int k = 0; k < layout->rank; k++)
        if (layout->extents[k] > 1 && strides[k] != layout->strides[k]) {
            layout->strides[k] = strides[k];
            array->row_major = false;
        }
    return array_span(layout, &(Span){0}) ||
           error_set(context_error(array->context), NOWHERE, "the strides reach past the end of any memory");
}

/* C aligns a complex number as its parts; a GPU loads it whole. */
static bool set_data(arr_array *array, const void *data, arr_memory memory) {
    Error *error = context_error(array->context);
    Type type = array->layout.type;
    if (memory != ARR_HOST && memory != ARR_DEVICE)
        return error_set(error, NOWHERE, "unknown kind of memory %d", (int)memory);
    array->data = data;
    array->memory = memory == ARR_HOST ? ARR_HOST : array->context->device->memory;
    size_t alignment = arr_type_size(type) >> (type_in(type, COMPLEXES) && array->memory == ARR_HOST);
    if (array->bytes && !data) return error_set(error, NOWHERE, "the array has elements, but no data");
    return (uintptr_t)data % alignment == 0 ||
           error_set(error, NOWHERE, "%s data must be aligned to %zu bytes", arr_type_name(type), alignment);
}

/* ---- Making arrays */

arr_array *array_publish(const arr_array *draft) {
    arr_array *array = host_alloc(draft->context, sizeof *array);
    if (!array) return NULL;
    *array = *draft;
    if (draft->data == &draft->layout.value) array->data = &array->layout.value;
    context_retain(array->context);
    if (array->buffer) array->buffer->references++;
    return array;
}

bool draft_of_buffer(arr_array *draft, arr_context *context, Type type, int rank, const int64_t *shape,
                     Buffer *buffer) {
    if (!lay_out(draft, context, type, rank, shape)) return false;
    draft->memory = context->device->memory;
    draft->data = buffer->address;
    draft->buffer = buffer;
    return true;
}

bool draft_of_memory(arr_array *draft, arr_context *context, Type type, int rank, const int64_t *shape,
                     const int64_t *strides, const void *data, arr_memory memory) {
    return lay_out(draft, context, type, rank, shape) && set_strides(draft, strides) &&
           set_data(draft, data, memory);
}

void draft_of_scalar(arr_array *draft, arr_context *context, Type type, Scalar value) {
    lay_out(draft, context, type, 0, NULL);
    draft->layout.value = value;
    draft->data = &draft->layout.value;
}

arr_array *array_of_buffer(arr_context *context, Type type, int rank, const int64_t *shape, Buffer *buffer) {
    arr_array draft;
    return draft_of_buffer(&draft, context, type, rank, shape, buffer) ? array_publish(&draft) : NULL;
}

arr_array *array_without_data(arr_context *context, Type type, int rank, const int64_t *shape) {
    arr_array draft;
    return lay_out(&draft, context, type, rank, shape) ? array_publish(&draft) : NULL;
}

static arr_array *array_of_scalar(arr_context *context, Type type, Scalar value) {
    arr_array draft;
    draft_of_scalar(&draft, context, type, value);
    return array_publish(&draft);
}

static arr_array *copy_of(arr_context *context, Type type, int rank, const int64_t *shape, const void *data) {
    arr_array draft;
    if (!lay_out(&draft, context, type, rank, shape)) return NULL;
    if (rank == 0) return array_of_scalar(context, type, data ? scalar_load(type, data) : (Scalar){0});
    Buffer *buffer = pool_take(&context->pool, draft.bytes);
    if (!buffer) return NULL;
    Device *device = context->device;
    bool filled =
        data ? device->ops->copy(device, buffer->address, data, draft.bytes, UPLOAD) && context_wait(context)
             : device->ops->zero(device, buffer->address, draft.bytes);
    arr_array *array = filled ? array_of_buffer(context, type, rank, shape, buffer) : NULL;
    pool_drop(&context->pool, buffer);
    return array;
}

arr_array *arr_array_new(arr_context *context, arr_type type, int rank, const int64_t *shape,
                         const void *data) {
    HOLD(context);
    if (!context) return NULL;
    context_begin(context);
    arr_array *array = copy_of(context, type, rank, shape, data);
    if (!array) context_fail(context);
    return array;
}

arr_array *arr_array_wrap(arr_context *context, arr_type type, int rank, const int64_t *shape,
                          const int64_t *strides, const void *data, arr_memory memory) {
    HOLD(context);
    if (!context) return NULL;
    context_begin(context);
    arr_array draft;
    bool ok = draft_of_memory(&draft, context, type, rank, shape, strides, data, memory);
    arr_array *array = ok ? array_publish(&draft) : NULL;
    if (!array) context_fail(context);
    return array;
}

static bool pin(arr_array *draft) {
    void *data = pinned_alloc(draft->context->device, draft->bytes);
    if (data) draft->data = memset(data, 0, draft->bytes);
    return draft->pinned = data;
}

arr_array *arr_array_pinned(arr_context *context, arr_type type, int rank, const int64_t *shape,
                            void **data) {
    HOLD(context);
    if (data) *data = NULL;
    if (!context) return NULL;
    context_begin(context);
    arr_array draft;
    arr_array *array =
        lay_out(&draft, context, type, rank, shape) && pin(&draft) ? array_publish(&draft) : NULL;
    if (array && data) *data = (void *)array->data;
    if (!array && draft.pinned) context->device->ops->unpin(context->device, (void *)draft.data);
    if (!array) context_fail(context);
    return array;
}

void arr_array_free(arr_array *array) {
    HOLD_FOR(array);
    if (!array) return;
    Device *device = array->context->device;
    if (array->pinned) device->ops->unpin(device, (void *)array->data);
    source_free(array);
    pool_drop(&array->context->pool, array->buffer);
    arr_context_free(array->context);
    free(array);
}

void arr_array_set_untyped(arr_array *array) {
    Type type = array ? array->layout.type : ARR_BOOL;
    if (type == ARR_I64 || type_in(type, DOUBLES)) array->layout.untyped = !array->layout.rank;
}

/* ---- Reading arrays */

arr_type arr_array_type(const arr_array *array) { return array ? array->layout.type : ARR_BOOL; }
int arr_array_rank(const arr_array *array) { return array ? array->layout.rank : -1; }
const int64_t *arr_array_shape(const arr_array *array) { return array ? array->layout.extents : NULL; }
const void *arr_array_data(const arr_array *array) { return array ? array->data : NULL; }
arr_memory arr_array_memory(const arr_array *array) { return array ? array->memory : ARR_HOST; }

int64_t arr_array_size(const arr_array *array) {
    return array ? (int64_t)(array->bytes / arr_type_size(array->layout.type)) : 0;
}

bool array_has_data(const arr_array *array) {
    return !array->flows ||
           error_set(context_error(array->context), NOWHERE, "a source can only be an argument of a run");
}

bool array_is_reachable(arr_context *context, const arr_array *array) {
    return array->memory == ARR_HOST || array->context == context ||
           error_set(context_error(context), NOWHERE, "the array is on the device of another context (%s)",
                     array->context->device->info.id);
}

bool array_describe(arr_context *context, const arr_array *array, Argument *argument) {
    if (!array_is_reachable(context, array)) return false;
    *argument = array->layout;
    if (argument->rank == 0) {
        Scalar element;
        if (!array_read(array, &element)) return false;
        argument->value = scalar_load(argument->type, &element);
    }
    bool in_place = argument->rank > 0 && array->bytes && array->memory == context->device->memory;
    argument->remote = array->memory != context->device->memory;
    if (!in_place) set_row_major(argument);
    argument->dense = !in_place || (array->row_major && (uintptr_t)array->data % VECTOR_BYTES == 0);
    return true;
}
