/* Arrays whose elements come from a callback. */
#include "runtime/flow/flow.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1 << 20 };

struct Feed {
    arr_reader *read;
    arr_seeker *seek; /* or NULL */
    void *env;
    size_t row_bytes;
    int64_t rows; /* the next to be given out */
    bool used, ended;
    bool follows; /* its length was not given, and must turn out to be that of another */
    bool holds;   /* a byte was read ahead, to learn that the end is not yet */
    char ahead;
    char *whole; /* its elements, if they had to be held */
    char name[];
};

static bool is_open(const arr_array *array) { return array->layout.extents[0] == ARR_UNKNOWN; }

/* Gives how many bytes came, which is fewer than asked only at the end; or -1. */
static int64_t read_bytes(const arr_array *array, char *to, size_t bytes) {
    Feed *feed = array->feed;
    size_t done = 0;
    if (bytes && feed->holds) {
        to[done++] = feed->ahead;
        feed->holds = false;
    }
    while (done < bytes && !feed->ended) {
        if (!context_goes_on(array->context)) return -1;
        errno = 0;
        int64_t got = feed->read(to + done, bytes - done, feed->env);
        if (got < 0 || (size_t)got > bytes - done)
            return callback_failed(array->context, "read", feed->name), -1;
        feed->ended = !got;
        done += (size_t)got;
    }
    for (size_t i = 0; array->layout.type == ARR_BOOL && i < done; i++) to[i] = to[i] != 0;
    return (int64_t)done;
}

static bool look_ahead(const arr_array *array) {
    Feed *feed = array->feed;
    int64_t got = read_bytes(array, &feed->ahead, 1);
    feed->holds = got > 0;
    return got >= 0;
}

static bool cut_short(const arr_array *array, int64_t got) {
    const Feed *feed = array->feed;
    int64_t row = (int64_t)feed->row_bytes, total = feed->rows * row + got;
    Error *error = context_error(array->context);
    if (is_open(array))
        return error_set(error, NOWHERE,
                         "%s is cut short: its %" PRId64 " bytes are not whole elements of %" PRId64,
                         feed->name, total, row);
    return error_set(error, NOWHERE, "%s is cut short: it has %" PRId64 " bytes, and its shape needs %zu",
                     feed->name, total, array->bytes);
}

static bool unequal(const arr_array *array, const char *than) {
    return error_set(context_error(array->context), NOWHERE,
                     "the shapes do not match: %s is %s than what it is zipped with", array->feed->name,
                     than);
}

static bool go_to(const arr_array *array, int64_t row) {
    Feed *feed = array->feed;
    feed->rows = row;
    feed->ended = false;
    errno = 0;
    return feed->seek(row, feed->env) || callback_failed(array->context, "read", feed->name);
}

bool source_read(const arr_array *array, void *to, int64_t first, int64_t *rows, int64_t *length) {
    Feed *feed = array->feed;
    if (first != feed->rows && !go_to(array, first)) return false;
    int64_t row = (int64_t)feed->row_bytes, got = read_bytes(array, to, (size_t)(*rows * row));
    if (got < 0) return false;
    if (feed->follows && got < *rows * row) return unequal(array, "shorter");
    if (is_open(array) ? got % row : got < *rows * row) return cut_short(array, got);
    if (is_open(array)) *rows = got / row;
    feed->rows += *rows;
    if (!is_open(array) && !feed->follows) return true;
    if (!look_ahead(array)) return false;
    if (feed->follows)
        return feed->holds == (feed->rows < *length) || unequal(array, feed->holds ? "longer" : "shorter");
    if (!feed->holds) *length = feed->rows;
    return true;
}

/* ---- Reading one whole */

static bool too_large(const arr_array *array) {
    return error_set(
        context_error(array->context), NOWHERE,
        "out of memory: %s is too large to be held, and this program needs all of it or its length",
        array->feed->name);
}

static bool absorb(arr_array *array) {
    Feed *feed = array->feed;
    size_t row = feed->row_bytes, cap = pool_cap(&array->context->pool);
    int64_t length = array->layout.extents[0];
    if (is_open(array) && !feed->holds) length = 0;
    while (feed->rows < length) {
        size_t held = (size_t)feed->rows * row;
        int64_t rows = is_open(array) ? (int64_t)((held / 4 + FIRST_CAPACITY) / row) + 1 : length;
        size_t bytes = held + (size_t)rows * row;
        char *grown = (is_open(array) ? held : bytes) <= cap ? realloc(feed->whole, bytes + 1) : NULL;
        if (!grown) return too_large(array);
        feed->whole = grown;
        if (!source_read(array, grown + held, feed->rows, &rows, &length)) return false;
    }
    array->layout.extents[0] = length;
    array->bytes = (size_t)length * row;
    array->data = feed->whole;
    array->flows = false;
    return true;
}

/* ---- Before a run */

static bool prepare(arr_context *context, arr_array *array, ReadWay way) {
    Feed *feed = array->feed;
    if (array->context != context)
        return error_set(context_error(context), NOWHERE, "%s belongs to another context", feed->name);
    if (feed->seek) return go_to(array, 0) && (way >= READ_IN_CHUNKS || absorb(array));
    if (feed->used)
        return error_set(context_error(array->context), NOWHERE, "%s has been read already", feed->name);
    feed->used = true;
    if (is_open(array) && !look_ahead(array)) return false;
    bool streams = is_open(array) ? way == READ_TO_THE_END && feed->holds : way >= READ_ONCE;
    return streams || absorb(array);
}

/* Of the arguments that are zipped with `k`, one whose length is known; or else the first. */
static int leader_of(const Intake *intakes, const Argument *arguments, int count, int k) {
    int leader = k;
    for (int other = count - 1; other >= 0; other--) {
        if (intakes[other].way != READ_TO_THE_END || intakes[other].pass != intakes[k].pass) continue;
        if (arguments[other].extents[0] != ARR_UNKNOWN) return other;
        leader = other;
    }
    return leader;
}

static bool follow(arr_array *array, Argument *argument, int64_t length) {
    array->feed->follows = true;
    array->layout.extents[0] = argument->extents[0] = length;
    return length || unequal(array, "longer");
}

bool prepare_sources(arr_context *context, const Intake *intakes, arr_array *const *arrays,
                     Argument *arguments, int count, bool *resized) {
    for (int k = 0; k < count; k++) {
        if (!arrays[k]->feed) continue;
        if (arrays[k]->flows && !prepare(context, arrays[k], intakes[k].way)) return false;
        *resized |= arguments[k].extents[0] != arrays[k]->layout.extents[0];
        arguments[k].extents[0] = arrays[k]->layout.extents[0];
    }
    for (int k = 0; k < count; k++) {
        int leader = arrays[k]->flows && is_open(arrays[k]) ? leader_of(intakes, arguments, count, k) : k;
        if (leader == k) continue;
        if (!follow(arrays[k], &arguments[k], arguments[leader].extents[0])) return false;
        *resized = true;
    }
    return true;
}

/* ---- Lifetimes */

static bool check_source(arr_context *context, int rank, const int64_t *shape, arr_reader *read) {
    Error *error = context_error(context);
    if (!read) return error_set(error, NOWHERE, "a source needs a function to read it");
    if (rank < 1 || rank > ARR_MAX_RANK || !shape)
        return error_set(error, NOWHERE, "a source needs a shape, of rank 1 to %d", ARR_MAX_RANK);
    for (int k = 1; k < rank && shape[0] == ARR_UNKNOWN; k++)
        if (!shape[k]) return error_set(error, NOWHERE, "a source of empty elements needs a length");
    return true;
}

static arr_array *new_source(arr_context *context, const char *name, Type type, int rank,
                             const int64_t *shape) {
    int64_t counted[ARR_MAX_RANK];
    memcpy(counted, shape, (size_t)rank * sizeof *shape);
    if (shape[0] == ARR_UNKNOWN) counted[0] = 1;
    Feed *feed = host_alloc(context, sizeof *feed + strlen(name) + 1);
    arr_array *array = feed ? array_without_data(context, type, rank, counted) : NULL;
    if (!array) {
        free(feed);
        return NULL;
    }
    *feed = (Feed){.row_bytes = (size_t)array->layout.strides[0] * arr_type_size(type)};
    memcpy(feed->name, name, strlen(name) + 1);
    array->layout.extents[0] = shape[0];
    array->feed = feed;
    array->flows = true;
    return array;
}

arr_array *arr_array_source(arr_context *context, const char *name, arr_type type, int rank,
                            const int64_t *shape, arr_reader *read, void *env) {
    HOLD(context);
    if (!context) return NULL;
    context_begin(context);
    arr_array *array = check_source(context, rank, shape, read)
                           ? new_source(context, name ? name : "a source", type, rank, shape)
                           : NULL;
    if (!array) return context_fail(context), NULL;
    array->feed->read = read;
    array->feed->env = env;
    return array;
}

bool arr_array_set_seeker(arr_array *source, arr_seeker *seek) {
    HOLD_FOR(source);
    if (!source) return false;
    Error *error = context_begin(source->context);
    if (!source->feed || is_open(source) || source->feed->used) {
        error_set(error, NOWHERE, "only an unread source whose length is given can seek");
        return context_fail(source->context);
    }
    source->feed->seek = seek;
    return true;
}

void source_free(arr_array *array) {
    if (!array->feed) return;
    if (array->feed->whole && array->context->uploading) context_wait(array->context);
    free(array->feed->whole);
    free(array->feed);
}
