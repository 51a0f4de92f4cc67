/* A call: takes the arguments, finds their device and stream, runs the program there, and gives the results.
 */
#include "python/core.h"

typedef struct Call {
    PyObject *route;
    Argument *arguments;   /* the last is the module's `like`, which only helps to place the call */
    unsigned count, taken; /* of the others; of them all */

    PyObject *library; /* of the results */
    int gpu;           /* where the arrays are, or -1 */
    void *stream;
    bool has_arrays;
    bool waits; /* for the GPU, since some memory is not under that stream's order */

    Held **results;
    int result_count;
    bool interrupted;
} Call;

static bool take_arguments(Call *c, PyObject *values) {
    while (c->taken <= c->count) {
        unsigned i = c->taken++;
        PyObject *value = i < c->count ? PyTuple_GetItem(values, i) : PyTuple_GetItem(c->route, ROUTE_LIKE);
        if (!argument_take(&c->arguments[i], value, i, c->route)) return false;
    }
    return true;
}

/* ---- Placing it */

/* With no stream to tell, a library has exported the array for the default one. */
static bool find_stream(Call *c, const Argument *a, void **stream) {
    const DlExchange *exchange = library_exchange(a->library);
    if (exchange) return exchange->current_stream(DL_CUDA, a->gpu, stream) == 0;
    PyObject *current = library_field(a->library, LIBRARY_STREAM);
    PyObject *found = current ? PyObject_CallFunction(current, "i", a->gpu) : Py_NewRef(Py_None);
    if (!found) return false;
    c->waits |= found == Py_None;
    *stream = found == Py_None ? NULL : PyLong_AsVoidPtr(found);
    Py_DECREF(found);
    return true;
}

/* An export for a stream makes that wait for the array. */
static bool follow(Call *c, const Argument *a) {
    c->waits = true;
    PyObject *ordered = PyObject_CallMethod(PyTuple_GetItem(c->route, ROUTE_LIBRARIES), "order", "On",
                                            a->value, c->stream ? (Py_ssize_t)c->stream : DL_LEGACY_STREAM);
    Py_XDECREF(ordered);
    return ordered;
}

static bool place_on_gpu(Call *c, const Argument *a) {
    if (c->gpu >= 0 && a->gpu != c->gpu)
        return PyErr_Format(PyExc_ValueError, "the arrays are on two GPUs, cuda:%d and cuda:%d", c->gpu,
                            a->gpu);
    if (c->gpu >= 0 && a->library == c->library) return true;
    void *stream;
    if (!find_stream(c, a, &stream)) return false;
    if (c->gpu >= 0) return stream == c->stream || follow(c, a);
    c->library = a->library, c->gpu = a->gpu, c->stream = stream;
    return true;
}

/* The first array on a GPU decides; or else the first that is not NumPy's. */
static bool place(Call *c) {
    for (unsigned i = 0; i <= c->count; i++) {
        const Argument *a = &c->arguments[(i + c->count) % (c->count + 1)];
        c->has_arrays |= a->rank > 0;
        c->waits |= a->rank > 0 && a->gpu < 0;
        if (a->gpu >= 0 && !place_on_gpu(c, a)) return false;
        if (!c->library && a->library && library_field(a->library, LIBRARY_EXPORT)) c->library = a->library;
    }
    if (!c->library) c->library = PyDict_GetItem(PyTuple_GetItem(c->route, ROUTE_LIBRARIES), Py_None);
    return true;
}

/* ---- Running it, without the GIL */

static bool is_shared(arr_array *const *results, int k) {
    for (int earlier = 0; earlier < k; earlier++)
        if (arr_array_data(results[earlier]) == arr_array_data(results[k])) return true;
    return false;
}

static bool run(Call *c, const Program *p, arr_array *const *arrays) {
    Session *session = p->session;
    int count = arr_program_check(p->program, arrays, c->count);
    c->results = count < 0 ? NULL : calloc((size_t)count + 1, sizeof(Held *));
    if (!c->results) return false;
    arr_array *results[count + 1];
    if (!arr_run(p->program, arrays, c->count, results, count)) return false;
    bool ok = true, fetches = session->gpu >= 0 && c->gpu < 0;
    for (int k = 0; ok && k < count; k++) {
        ok = (c->results[k] = held_new(session, results[k], fetches, is_shared(results, k)));
        c->result_count += ok;
    }
    for (int k = 0; k < count; k++)
        if (!c->results[k] || c->results[k]->array != results[k]) arr_array_free(results[k]);
    return ok && (session->gpu < 0 || !c->waits || arr_wait(session->context));
}

static bool wrap_and_run(Call *c, const Program *p) {
    arr_array *arrays[c->count + 1];
    const char *refused = NULL;
    PyThreadState *thread = session_enter(p->session);
    for (unsigned i = 0; i < c->count; i++) {
        const arr_parameter *parameter = arr_program_parameter(p->program, i);
        bool wanted = c->arguments[i].value && !refused;
        arrays[i] = wanted ? argument_wrap(&c->arguments[i], p->session->context, parameter) : NULL;
        if (wanted && !arrays[i]) refused = parameter->name;
    }
    bool on_main = PyThread_get_thread_ident() == p->session->state->main_thread;
    if (on_main) interrupt_watch(p->session->context);
    bool ok = !refused && run(c, p, arrays);
    c->interrupted = on_main && interrupt_came();
    for (unsigned i = 0; i < c->count; i++) arr_array_free(arrays[i]);
    return session_leave(p->session, thread, ok, refused);
}

static void drop_results(Call *c) {
    while (c->result_count) held_release(c->results[--c->result_count]);
    free((void *)c->results);
    c->results = NULL;
}

/* As with a system call, it starts again if the signal's handler raises nothing. */
static bool run_to_the_end(Call *c, const Program *p) {
    for (unsigned i = 0; i < c->count; i++) {
        const arr_parameter *parameter = arr_program_parameter(p->program, i);
        if (!c->arguments[i].value && !parameter->has_default)
            return PyErr_Format(PyExc_TypeError, "the argument %s is None, and has no default",
                                parameter->name);
    }
    while (!wrap_and_run(c, p)) {
        if (!c->interrupted) return false;
        PyErr_Clear();
        drop_results(c);
        if (PyErr_CheckSignals()) return false;
    }
    return true;
}

static PyObject *give_results(const Call *c) {
    if (c->result_count == 0) Py_RETURN_NONE;
    if (c->result_count == 1) return held_give(c->results[0], c->library);
    PyObject *tuple = PyTuple_New(c->result_count);
    for (int k = 0; tuple && k < c->result_count; k++) {
        PyObject *result = held_give(c->results[k], c->library);
        if (!result || PyTuple_SetItem(tuple, k, result)) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *call(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 2 || !PyTuple_Check(arguments[0]) || !PyTuple_Check(arguments[1]))
        return PyErr_Format(PyExc_TypeError, "expected a route and a tuple of values");
    Argument taken[PyTuple_Size(arguments[1]) + 1];
    Call c = {arguments[0], taken, PyTuple_Size(arguments[1]), .gpu = -1};
    PyObject *program = take_arguments(&c, arguments[1]) && place(&c)
                            ? PyObject_CallFunction(PyTuple_GetItem(c.route, ROUTE_LOCATE), "inO", c.gpu,
                                                    (Py_ssize_t)c.stream, c.has_arrays ? Py_True : Py_False)
                            : NULL;
    PyObject *results = program && run_to_the_end(&c, (Program *)program) ? give_results(&c) : NULL;
    drop_results(&c);
    for (unsigned i = 0; i < c.taken; i++) argument_release(&taken[i]);
    Py_XDECREF(program);
    return results;
}
