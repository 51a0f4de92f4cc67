/* The run-time side of sequences: the size of chunks, and their way in and out.
 *
 * On a GPU, chunks cross through a few lanes in turn, on a stream of their own. So while the device works on
 * one chunk, the next is being filled and uploaded, and the last downloaded and written. */
#pragma once

#include "runtime/context.h"

#include <pthread.h>

/* With a third lane out, the host seldom waits for a download when it could be starting an upload. */
enum { LANES_IN = 2, LANES_OUT = 3 };

typedef struct Lane {
    Buffer *buffer;
    void *host; /* pinned; it lasts from pass to pass */
    size_t capacity, bytes;
    void *reached;     /* an event of the main stream, after which the copy may start */
    void *copied;      /* an event of the port's */
    int64_t soundings; /* the context's, once the work on its chunk had been started */
} Lane;

/* A piece on its way to a sink, perhaps on a thread of its own. */
typedef struct Delivery {
    const arr_sink *sink;
    const void *data;
    size_t bytes;
    pthread_t thread;
    bool under_way, failed;
    int cause; /* errno */
} Delivery;

/* Where an argument's chunks come in, or a result's go out. Start one as `{context}`. */
typedef struct Port {
    arr_context *context;
    Device *side; /* the stream for its copies */
    Lane lanes[LANES_OUT];
    int64_t turns, rows;
    size_t row_bytes;

    const arr_array *array;
    unsigned axes; /* those that are fixed to give one of its rows */
    bool staged;   /* they pass through the lanes' pinned memory, having none of their own */
    Buffer lent;   /* rows of an array that is on the device already */
    const arr_sink *sink;
    Delivery delivery;
} Port;

/* ---- flow.c */

/* How many elements make a chunk, if each needs so many bytes on the device. */
int64_t elements_that_fit(const Pool *pool, double bytes);

/* `size`, or fewer if chunks of it would be too large to overlap well as they cross. */
int64_t elements_to_cross(int64_t size, double bytes);

bool report_progress(arr_context *context, int64_t done, int64_t length);
bool callback_failed(arr_context *context, const char *doing, const char *name); /* with errno */

/* Fails if a kernel has, so that a pass ends soon and nothing wrong is written. */
bool still_sound(arr_context *context);

Lane *next_lane(Port *port, int lanes); /* NULL on failure */
bool lane_pin(Port *port, Lane *lane, size_t bytes);
bool lane_copy(Port *port, Lane *lane, void *to, const void *from, size_t bytes, Direction direction);
bool lane_wait(Port *port, const Lane *lane);

void port_release(Port *port); /* after a pass, or a run that failed */
void port_free(Port *port);

/* ---- ranks.c */

/* The elements of a sequence that one rank takes. */
typedef struct Stint {
    int64_t first, end;
} Stint;

Stint own_stint(const arr_context *context, int64_t length);
bool agree_on_pass(arr_context *context, int64_t length); /* waits for all ranks */
bool others_are_sound(arr_context *context);              /* waits only if they are not */
bool tell_rank(arr_context *context, const Invocation *call);
bool gather_rows(arr_context *context, const Invocation *call);

/* ---- source.c */

/* As executable_prepare_sources. One that is read whole becomes an ordinary array. */
bool prepare_sources(arr_context *context, const Intake *intakes, arr_array *const *arrays,
                     Argument *arguments, int count, bool *resized);

/* Reads `*rows` rows, from `first` on. A source of unknown length may give fewer, and sets `*length` once it
 * has no more. */
bool source_read(const arr_array *array, void *to, int64_t first, int64_t *rows, int64_t *length);
void source_free(arr_array *array);

/* ---- slices.c. A slice is what is left of an array when `axes` are fixed. */

int64_t count_slices(const Argument *layout, unsigned axes);
void copy_slices(void *to, const arr_array *array, unsigned axes, int64_t first, int64_t rows, int threads);

/* ---- inlet.c */

/* Gives the size of chunks. */
int64_t inlet_open(Port *port, unsigned axes, int64_t size, double element_bytes);

/* A new reference to those rows of the port's array, on the device; or NULL. */
Buffer *inlet_read(Port *port, int64_t first, int64_t rows, int64_t *length);

/* ---- outlet.c */

bool outlet_open(Port *port, Type type, int rank, const int64_t *shape, int64_t *size);
bool outlet_write(Port *port, Buffer *buffer, int64_t rows);
bool outlet_close(Port *port);
void await_delivery(Delivery *delivery);

bool sink_take(const arr_sink *sink, const arr_array *array); /* a result that was made whole */
