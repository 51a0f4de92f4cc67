/* What contexts and arrays are made of. Only the runtime looks inside. */
#pragma once

#include "runtime/base/float_mode.h"
#include "runtime/executor.h"
#include "runtime/foreign/foreign.h"
#include "runtime/pool.h"

#include <pthread.h>

/* An error, and its wording for arr_error: "" until a call has failed. */
typedef struct Report {
    Error error;
    char text[4096];
    bool settled; /* the wording is final, and the error has no place any more */
} Report;

void report_settle(Report *report);

/* Where the kernels of one executable record a failure. Start one as `{plan}`. */
typedef struct Watch {
    const Plan *plan;
    Buffer *buffer; /* a Status, or NULL */
    Status seen;
    bool unchecked; /* a kernel that may fail has been launched since the status was last read */
    struct Watch *next;
} Watch;

typedef struct Profile Profile;
typedef struct Feed Feed;

struct arr_context {
    pthread_mutex_t turn;
    int holds, references;
    femode_t callers_mode;
    int modules; /* the references that the user's CUDA modules hold */
    Device *device;
    int host_threads; /* for copies and sorts */
    Pool pool;
    ForeignState foreign;
    Report report;

    Watch *unchecked; /* a list */
    int64_t ordinal;  /* launches since that was last empty */
    Report late;      /* a failure that has been found, and not yet told */

    _Atomic bool cancelled;
    _Atomic uint32_t *_Atomic signal; /* the same for kernels, once one needs it */

    bool uploading, downloading; /* a copy from or to the caller's host memory may be under way */
    bool profiling;
    Profile *profile;

    arr_ranks *ranks; /* of the run in progress, if it is shared */
    arr_observer *observer;
    void *observer_env;
    int64_t soundings;          /* how often a pass has made sure that no kernel has failed */
    int64_t reported_soundings; /* as of the end of the last chunk */
    double bytes_passed;        /* in the latest pass over a sequence */
};

void *host_alloc(arr_context *context, size_t bytes); /* as malloc, but NULL comes with an error */

/* Both wait for the device. The second also makes any failure of a kernel the context's error. */
bool context_wait(arr_context *context);
bool context_settle(arr_context *context);

bool context_goes_on(arr_context *context); /* fails if it is cancelled */
void *context_signal(arr_context *context); /* NULL on failure */

/* Gives the status for a kernel that is about to be launched, or NULL. */
void *watch_begin(arr_context *context, Watch *watch);
void watch_end(arr_context *context, Watch *watch); /* keeps any failure for the next context_settle */

/* They stand around a launch or a library call: `profile_enter(...) && profile_leave(context, launch(...))`.
 */
bool profile_enter(arr_context *context, const char *name, double bytes);
bool profile_leave(arr_context *context, bool succeeded);
void profile_free(arr_context *context);

struct arr_array {
    arr_context *context;
    Argument layout; /* its value is the storage of a single number on the host */
    bool row_major;
    size_t bytes; /* when row-major */
    arr_memory memory;
    const void *data;
    Buffer *buffer; /* NULL unless it holds the data */
    bool pinned;    /* it holds the data, in host memory */
    Feed *feed;     /* of a source */
    bool flows;     /* it is a source, and has no data */
};

/* A draft is an array in the caller's own memory, which holds no references. Publishing makes a real one. */
bool draft_of_buffer(arr_array *draft, arr_context *context, Type type, int rank, const int64_t *shape,
                     Buffer *buffer);
bool draft_of_memory(arr_array *draft, arr_context *context, Type type, int rank, const int64_t *shape,
                     const int64_t *strides, const void *data, arr_memory memory);
void draft_of_scalar(arr_array *draft, arr_context *context, Type type, Scalar value);
arr_array *array_publish(const arr_array *draft);

/* A row-major array in `buffer`, to which it takes another reference. */
arr_array *array_of_buffer(arr_context *context, Type type, int rank, const int64_t *shape, Buffer *buffer);
arr_array *array_without_data(arr_context *context, Type type, int rank, const int64_t *shape);

/* The bytes that an array reaches over, and how many of them lie before its first element. */
typedef struct Span {
    int64_t bytes, before;
} Span;

bool array_span(const Argument *layout, Span *span);                   /* false if they cannot be counted */
bool array_is_reachable(arr_context *context, const arr_array *array); /* fails if not */
bool array_has_data(const arr_array *array);                           /* likewise */

/* ---- Copies (transfer.c) */

bool array_read(const arr_array *array, void *out); /* waits if it must */
bool arrays_overlap(const arr_array *a, const arr_array *b);

/* Fails unless the context can write to the array. If that shares its buffer, it gets one of its own. */
bool array_claim(arr_context *context, arr_array *array);

/* To an array that has been claimed. `what` names the source in an error. */
bool array_copy(arr_array *to, const arr_array *from, const char *what);

/* A row-major copy, on the context's device, of an array in host memory. */
Buffer *array_upload(arr_context *context, const arr_array *array);
