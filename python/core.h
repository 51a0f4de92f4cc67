/* arrlang._core: the part of a call that must be quick. The Python beside it makes every decision. */
#pragma once

#define Py_LIMITED_API 0x030b0000
#include "python/dlpack.h"

#include <Python.h>
#include <arr/arr.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct State {
    PyObject *error, *program_type, *result_type;
    unsigned long main_thread;
} State;

void object_free(PyObject *object); /* the end of a destructor */

/* ---- Sessions (session.c): a module on one stream of one device. Any thread may drop a result at any time,
 * without the GIL, so a session is not a Python object.
 *
 * The context takes turns call by call. The session's lock spans all those of one Python call, so that Ctrl-C
 * cancels no other thread's run; and it can be tried, so that dropping a result never waits for a run. */

typedef struct Held Held;

typedef struct Session {
    atomic_int references;
    pthread_mutex_t lock;    /* never wait for the GIL while holding it */
    _Atomic(Held *) dropped; /* a list, for the next thread that has the lock to free */
    arr_context *context;
    arr_context *primary; /* keeps the CUDA context of an adopted stream; or NULL */
    arr_module *module;
    int gpu; /* or -1 */
    const State *state;
    PyObject *stream_owner; /* keeps the stream; or NULL */
} Session;

/* A result's elements, which live until the last library that shares them has let go. */
struct Held {
    atomic_int references;
    Session *session;
    arr_array *array; /* has them, unless they were fetched from a GPU */
    void *fetched;
    Held *next;
    arr_type type;
    DlTensor tensor;
    int64_t shape[ARR_MAX_RANK], strides[ARR_MAX_RANK];
    Py_ssize_t byte_strides[ARR_MAX_RANK];
};

PyObject *session_open(PyObject *module, PyObject *arguments);
Session *session_of(PyObject *capsule);
Session *session_retain(Session *session);
void session_release(Session *session);

/* These stand around each use of the context, and the GIL is released between them. If the use was not `ok`,
 * the second raises the context's error: as one in that argument, if it is named. */
PyThreadState *session_enter(Session *session);
bool session_leave(Session *session, PyThreadState *thread, bool ok, const char *argument);

void held_release(Held *held);

/* ---- Element types (elements.c) */

typedef struct Element {
    uint8_t code;       /* DLPack's */
    const char *format; /* the buffer protocol's; or NULL */
} Element;

extern const Element elements[ARR_C128 + 1];
bool type_of_code(int code, size_t bytes, arr_type *type);
bool type_of_format(const char *format, size_t bytes, arr_type *type);

/* ---- Arguments (argument.c) */

/* The fields of a Library in _libraries.py. */
enum { LIBRARY_EXPORT, LIBRARY_ADOPT, LIBRARY_EXCHANGE, LIBRARY_STREAM };

PyObject *library_field(PyObject *library, int field); /* borrowed; NULL for None */
const DlExchange *library_exchange(PyObject *library);
PyObject *can_exchange(PyObject *module, PyObject *capsule);

/* A view of the caller's memory. */
typedef struct Argument {
    PyObject *value;   /* NULL if the parameter takes its default */
    PyObject *library; /* NULL for a Python number */
    PyObject *owner;
    Py_buffer buffer;
    arr_type type;
    int rank, gpu;
    int64_t shape[ARR_MAX_RANK], strides[ARR_MAX_RANK];
    bool strided;
    const void *data;
    union {
        bool truth;
        int64_t integer;
        double parts[2];
    } number;
} Argument;

/* The fields of a Route in _function.py. */
enum { ROUTE_LIBRARIES, ROUTE_CONVERT, ROUTE_LOCATE, ROUTE_LIKE };

/* For the parameter at `place`. Release the argument even if this fails. */
bool argument_take(Argument *argument, PyObject *value, int place, PyObject *route);
void argument_release(Argument *argument);
arr_array *argument_wrap(const Argument *argument, arr_context *context, const arr_parameter *parameter);

/* ---- Results (result.c) */

extern PyType_Spec result_spec;

/* Under the session's lock. The elements are fetched to the host, or else are on the session's device, and
 * are a copy if another result shares them. The array is taken only if it becomes the `array` of what is
 * given. */
Held *held_new(Session *session, arr_array *array, bool fetches, bool is_shared);

/* As one of the library's arrays. */
PyObject *held_give(Held *held, PyObject *library);

/* ---- Ctrl-C (interrupt.c): these stand around a run on the main thread */

void interrupt_watch(arr_context *context);
bool interrupt_came(void);

/* ---- Programs (core.c) and calls (call.c) */

typedef struct Program {
    PyObject ob_base;
    Session *session;
    arr_program *program;
} Program;

PyObject *call(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
