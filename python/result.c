/* Hands a result to an array library, with no copy: through DLPack, or as a buffer. */
#include "python/core.h"

enum { ALIGNMENT = 64 }; /* JAX copies what is aligned less well */

static void describe(Held *held, const arr_array *array) {
    bool on_gpu = !held->fetched && held->session->gpu >= 0;
    int64_t size = (int64_t)arr_type_size(held->type), stride = 1;
    held->tensor = (DlTensor){.data = held->fetched ? held->fetched : (void *)arr_array_data(held->array),
                              .device_type = on_gpu ? DL_CUDA : DL_CPU,
                              .device = on_gpu ? held->session->gpu : 0,
                              .rank = arr_array_rank(array),
                              .code = elements[held->type].code,
                              .bits = 8 * size,
                              .lanes = 1,
                              .shape = held->shape,
                              .strides = held->strides};
    for (int k = held->tensor.rank - 1; k >= 0; k--) {
        held->shape[k] = arr_array_shape(array)[k];
        held->strides[k] = stride;
        held->byte_strides[k] = stride * size;
        stride *= held->shape[k];
    }
}

static void *fetch(const arr_array *array) {
    size_t bytes = (size_t)arr_array_size(array) * arr_type_size(arr_array_type(array));
    void *data = aligned_alloc(ALIGNMENT, (bytes + ALIGNMENT) & -(size_t)ALIGNMENT);
    if (data && arr_array_read(array, data)) return data;
    free(data);
    return NULL;
}

/* A vector, since a new single number would be kept on the host. */
static arr_array *copy_on_device(arr_context *context, const arr_array *array) {
    arr_type type = arr_array_type(array);
    int64_t size = arr_array_size(array);
    if (arr_array_memory(array) == ARR_HOST)
        return arr_array_new(context, type, 1, &size, arr_array_data(array));
    arr_array *from = arr_array_wrap(context, type, 1, &size, NULL, arr_array_data(array), ARR_DEVICE);
    arr_array *to = from ? arr_array_new(context, type, 1, &size, NULL) : NULL;
    if (to && !arr_array_copy(to, from)) arr_array_free(to), to = NULL;
    arr_array_free(from);
    return to;
}

Held *held_new(Session *session, arr_array *array, bool fetches, bool is_shared) {
    Held *held = malloc(sizeof *held);
    if (!held) return NULL;
    *held = (Held){1, session, .type = arr_array_type(array)};
    if (fetches)
        held->fetched = fetch(array);
    else if (is_shared || (session->gpu >= 0 && arr_array_memory(array) == ARR_HOST))
        held->array = copy_on_device(session->context, array);
    else
        held->array = array;
    if (!held->fetched && !held->array) return free(held), NULL;
    describe(held, array);
    session_retain(session);
    return held;
}

/* ---- DLPack */

static void delete_managed(DlManaged *managed) {
    held_release(managed->owner);
    free(managed);
}

static void delete_versioned(DlVersioned *versioned) {
    held_release(versioned->owner);
    free(versioned);
}

static DlManaged *new_managed(Held *held) {
    DlManaged *managed = malloc(sizeof *managed);
    if (!managed) return (void *)PyErr_NoMemory();
    held->references++;
    *managed = (DlManaged){held->tensor, held, delete_managed};
    return managed;
}

static DlVersioned *new_versioned(Held *held) {
    DlVersioned *versioned = malloc(sizeof *versioned);
    if (!versioned) return (void *)PyErr_NoMemory();
    held->references++;
    *versioned = (DlVersioned){DLPACK_MAJOR, DLPACK_MINOR, held, delete_versioned, .tensor = held->tensor};
    return versioned;
}

static void delete_either(void *tensor, bool versioned) {
    if (versioned)
        delete_versioned(tensor);
    else
        delete_managed(tensor);
}

/* A consumer renames the capsule when it takes the tensor. */
static void drop_unclaimed(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    bool versioned = strcmp(name, DL_VERSIONED_CAPSULE) == 0;
    if (versioned || strcmp(name, DL_CAPSULE) == 0)
        delete_either(PyCapsule_GetPointer(capsule, name), versioned);
}

/* ---- The object that a library's from_dlpack or asarray is given, and no user sees */

typedef struct Result {
    PyObject ob_base;
    Held *held;
} Result;

static Held *held_of(PyObject *result) { return ((Result *)result)->held; }

/* The stream needs no care: the result is complete, or was made on the consumer's own. */
static PyObject *result_dlpack(PyObject *self, PyObject *Py_UNUSED(arguments), PyObject *keywords) {
    PyObject *version = keywords ? PyDict_GetItemString(keywords, "max_version") : NULL;
    bool versioned = version && version != Py_None;
    void *tensor = versioned ? (void *)new_versioned(held_of(self)) : new_managed(held_of(self));
    if (!tensor) return NULL;
    PyObject *capsule = PyCapsule_New(tensor, versioned ? DL_VERSIONED_CAPSULE : DL_CAPSULE, drop_unclaimed);
    if (!capsule) delete_either(tensor, versioned);
    return capsule;
}

static PyObject *result_device(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("ii", held_of(self)->tensor.device_type, held_of(self)->tensor.device);
}

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "a buffer's shape is the tensor's");

static int result_buffer(PyObject *self, Py_buffer *view, int Py_UNUSED(flags)) {
    Held *held = held_of(self);
    const DlTensor *t = &held->tensor;
    Py_ssize_t size = t->bits / 8;
    *view = (Py_buffer){.buf = t->data,
                        .obj = Py_NewRef(self),
                        .len = t->rank ? held->byte_strides[0] * held->shape[0] : size,
                        .itemsize = size,
                        .ndim = t->rank,
                        .format = (char *)elements[held->type].format,
                        .shape = (Py_ssize_t *)held->shape,
                        .strides = held->byte_strides};
    return 0;
}

static void result_free(PyObject *self) {
    held_release(held_of(self));
    object_free(self);
}

static PyMethodDef result_methods[] = {
    {"__dlpack__", (PyCFunction)(void (*)(void))result_dlpack, METH_VARARGS | METH_KEYWORDS},
    {"__dlpack_device__", result_device, METH_NOARGS},
    {0}};

PyType_Spec result_spec = {"arrlang._core.Result", sizeof(Result), .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
                           .slots = (PyType_Slot[]){{Py_tp_methods, result_methods},
                                                    {Py_bf_getbuffer, result_buffer},
                                                    {Py_tp_dealloc, result_free},
                                                    {0}}};

PyObject *held_give(Held *held, PyObject *library) {
    const DlExchange *exchange = library_exchange(library);
    void *given = NULL;
    if (exchange) {
        DlVersioned *tensor = new_versioned(held);
        return tensor && exchange->adopt(tensor, &given) == 0 ? given : NULL;
    }
    if (!library_field(library, LIBRARY_EXPORT) && !elements[held->type].format)
        return PyErr_Format(PyExc_TypeError, "NumPy has no %s: convert the result",
                            arr_type_name(held->type));
    Result *result = PyObject_New(Result, (PyTypeObject *)held->session->state->result_type);
    if (!result) return NULL;
    held->references++;
    result->held = held;
    given = PyObject_CallFunctionObjArgs(library_field(library, LIBRARY_ADOPT), result, NULL);
    Py_DECREF(result);
    return given;
}
