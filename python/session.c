/* Opens sessions, and lets threads share them. */
#include "python/core.h"

#define CAPSULE "arrlang.session"

/* ---- Lifetimes */

static void free_dropped(Session *session) {
    if (!atomic_load(&session->dropped)) return;
    for (Held *held = atomic_exchange(&session->dropped, NULL), *next; held; held = next) {
        next = held->next;
        arr_array_free(held->array);
        free(held->fetched);
        free(held);
    }
}

/* A thread that drops a result while the lock is taken leaves it to this. */
static void unlock(Session *session) {
    do {
        free_dropped(session);
        pthread_mutex_unlock(&session->lock);
    } while (atomic_load(&session->dropped) && pthread_mutex_trylock(&session->lock) == 0);
}

Session *session_retain(Session *session) {
    session->references++;
    return session;
}

void session_release(Session *session) {
    if (--session->references) return;
    free_dropped(session);
    arr_module_free(session->module);
    arr_context_free(session->context);
    arr_context_free(session->primary);
    if (session->stream_owner && Py_IsInitialized()) {
        PyGILState_STATE gil = PyGILState_Ensure();
        Py_DECREF(session->stream_owner);
        PyGILState_Release(gil);
    }
    free(session);
}

/* It never waits for a run, which may itself be waiting for this thread. */
void held_release(Held *held) {
    if (--held->references) return;
    Session *session = held->session;
    Held *first = session->dropped;
    do held->next = first;
    while (!atomic_compare_exchange_weak(&session->dropped, &first, held));
    if (pthread_mutex_trylock(&session->lock) == 0) unlock(session);
    session_release(session);
}

/* ---- Using the context */

PyThreadState *session_enter(Session *session) {
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&session->lock);
    free_dropped(session);
    return thread;
}

bool session_leave(Session *session, PyThreadState *thread, bool ok, const char *argument) {
    const char *error = ok ? NULL : (argument ? arr_error_message : arr_error)(session->context);
    char *text = error ? strdup(error) : NULL;
    unlock(session);
    PyEval_RestoreThread(thread);
    if (text && argument)
        PyErr_Format(session->state->error, "error: the argument %s: %s", argument, text);
    else if (text)
        PyErr_Format(session->state->error, "%s", text);
    else if (!ok)
        PyErr_NoMemory();
    free(text);
    return ok;
}

/* ---- Opening one */

static bool open_context(Session *session, const char *device, void *stream, size_t memory) {
    session->context = arr_context_new(device);
    if (!session->context) return false;
    const arr_device_info *info = arr_context_device(session->context);
    session->gpu = info->capability ? (int)strtol(info->id + strlen("cuda:"), NULL, 10) : -1;
    if (info->capability) {
        session->primary = session->context;
        session->context = arr_cuda_adopt(arr_cuda_context(session->primary), stream);
    }
    arr_context_set_memory(session->context, memory);
    return session->context;
}

static void drop_capsule(PyObject *capsule) { session_release(session_of(capsule)); }

Session *session_of(PyObject *capsule) { return PyCapsule_GetPointer(capsule, CAPSULE); }

static bool load_plugins(Session *session, PyObject *paths) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(paths); i++) {
        const char *path = PyBytes_AsString(PyTuple_GetItem(paths, i));
        if (!path) return false;
        PyThreadState *thread = session_enter(session);
        if (!session_leave(session, thread, arr_plugin_load(session->context, path), NULL)) return false;
    }
    return true;
}

static PyObject *function_names(const arr_module *module) {
    PyObject *names = PyTuple_New(arr_module_function_count(module));
    for (int i = 0; names && i < arr_module_function_count(module); i++) {
        PyObject *name = PyUnicode_FromString(arr_module_function(module, i)->name);
        if (!name || PyTuple_SetItem(names, i, name)) Py_CLEAR(names);
    }
    return names;
}

PyObject *session_open(PyObject *module, PyObject *arguments) {
    const char *text, *name, *device;
    Py_ssize_t memory, stream;
    PyObject *plugins, *owner;
    if (!PyArg_ParseTuple(arguments, "yyO!nsnO", &text, &name, &PyTuple_Type, &plugins, &memory, &device,
                          &stream, &owner))
        return NULL;
    Session *session = malloc(sizeof *session);
    if (!session) return PyErr_NoMemory();
    *session = (Session){1, PTHREAD_MUTEX_INITIALIZER, .state = PyModule_GetState(module),
                         .stream_owner = owner == Py_None ? NULL : Py_NewRef(owner)};
    PyThreadState *thread = session_enter(session);
    if (open_context(session, device, (void *)stream, memory))
        session->module = arr_module_parse(session->context, text, name);
    bool ok = session_leave(session, thread, session->module, NULL) && load_plugins(session, plugins);
    PyObject *capsule = ok ? PyCapsule_New(session, CAPSULE, drop_capsule) : NULL;
    if (capsule) return Py_BuildValue("NN", capsule, function_names(session->module));
    session_release(session);
    return NULL;
}
