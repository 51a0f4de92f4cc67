/* The extension module, and its programs. */
#include "python/core.h"

void object_free(PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

/* ---- Programs */

static void program_free(PyObject *self) {
    Program *p = (Program *)self;
    PyThreadState *thread = session_enter(p->session);
    arr_program_free(p->program);
    session_leave(p->session, thread, true, NULL);
    session_release(p->session);
    object_free(self);
}

static PyObject *program_parameters(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const arr_program *program = ((Program *)self)->program;
    PyObject *all = PyTuple_New(arr_program_parameter_count(program));
    for (int i = 0; all && i < arr_program_parameter_count(program); i++) {
        const arr_parameter *p = arr_program_parameter(program, i);
        PyObject *one = Py_BuildValue("sizN", p->name, p->position, p->typed ? arr_type_name(p->type) : NULL,
                                      PyBool_FromLong(p->has_default));
        if (!one || PyTuple_SetItem(all, i, one)) Py_CLEAR(all);
    }
    return all;
}

static PyMethodDef program_methods[] = {{"parameters", program_parameters, METH_NOARGS}, {0}};

static PyType_Spec program_spec = {
    "arrlang._core.Program", sizeof(Program), .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_methods, program_methods}, {Py_tp_dealloc, program_free}, {0}}};

static PyObject *program_compile(PyObject *module, PyObject *arguments) {
    const State *state = PyModule_GetState(module);
    PyObject *capsule;
    const char *name;
    Session *session = PyArg_ParseTuple(arguments, "Os", &capsule, &name) ? session_of(capsule) : NULL;
    Program *p = session ? PyObject_New(Program, (PyTypeObject *)state->program_type) : NULL;
    if (!p) return NULL;
    p->session = session_retain(session);
    PyThreadState *thread = session_enter(session);
    p->program = arr_compile_function(session->module, name);
    if (!session_leave(session, thread, p->program, NULL)) Py_CLEAR(p);
    return (PyObject *)p;
}

/* ---- The module */

static bool find_main_thread(State *state) {
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *number = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (number) state->main_thread = PyLong_AsUnsignedLong(number);
    Py_XDECREF(number);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    return !PyErr_Occurred();
}

static int start(PyObject *module) {
    State *state = PyModule_GetState(module);
    bool ok = find_main_thread(state) &&
              (state->error = PyErr_NewExceptionWithDoc(
                   "arrlang.Error", "An error in a program, its arguments or the device.", NULL, NULL)) &&
              (state->program_type = PyType_FromModuleAndSpec(module, &program_spec, NULL)) &&
              (state->result_type = PyType_FromModuleAndSpec(module, &result_spec, NULL)) &&
              PyModule_AddObjectRef(module, "Error", state->error) == 0 &&
              PyModule_AddObjectRef(module, "Program", state->program_type) == 0 &&
              PyModule_AddStringConstant(module, "version", ARR_VERSION) == 0;
    return ok ? 0 : -1;
}

static PyMethodDef functions[] = {{"open", session_open, METH_VARARGS},
                                  {"compile", program_compile, METH_VARARGS},
                                  {"call", (PyCFunction)(void (*)(void))call, METH_FASTCALL},
                                  {"can_exchange", can_exchange, METH_O},
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "arrlang._core", .m_size = sizeof(State),
                                 .m_methods = functions,
                                 .m_slots = (PyModuleDef_Slot[]){{Py_mod_exec, start}, {0}}};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
