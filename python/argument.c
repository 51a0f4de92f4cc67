/* Views a Python value as an array, with no copy. */
#include "python/core.h"

PyObject *library_field(PyObject *library, int field) {
    PyObject *value = PyTuple_GetItem(library, field);
    return value == Py_None ? NULL : value;
}

const DlExchange *library_exchange(PyObject *library) {
    PyObject *capsule = library_field(library, LIBRARY_EXCHANGE);
    return capsule ? PyCapsule_GetPointer(capsule, DL_EXCHANGE_CAPSULE) : NULL;
}

PyObject *can_exchange(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const DlExchange *exchange = PyCapsule_IsValid(capsule, DL_EXCHANGE_CAPSULE)
                                     ? PyCapsule_GetPointer(capsule, DL_EXCHANGE_CAPSULE)
                                     : NULL;
    return PyBool_FromLong(exchange && exchange->major == DLPACK_MAJOR && exchange->view);
}

static bool refuse(PyObject *kind, const char *message) {
    PyErr_SetString(kind, message);
    return false;
}

/* ---- Python's numbers */

static bool take_integer(Argument *a, PyObject *value) {
    int overflow;
    a->number.integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    a->type = overflow ? ARR_U64 : ARR_I64;
    if (overflow) a->number.integer = (int64_t)PyLong_AsUnsignedLongLong(value);
    return !overflow || !PyErr_Occurred() || refuse(PyExc_OverflowError, "an integer must fit in 64 bits");
}

/* NumPy's float64 is a subclass of float, and has a type of its own. */
static bool is_number(PyObject *value) {
    return PyFloat_CheckExact(value) || PyLong_Check(value) || PyComplex_CheckExact(value);
}

static bool take_number(Argument *a, PyObject *value) {
    a->data = &a->number;
    if (PyBool_Check(value)) {
        a->type = ARR_BOOL;
        a->number.truth = value == Py_True;
        return true;
    }
    if (PyLong_Check(value)) return take_integer(a, value);
    a->type = PyFloat_CheckExact(value) ? ARR_F64 : ARR_C128;
    a->number.parts[0] = PyComplex_RealAsDouble(value);
    a->number.parts[1] = a->type == ARR_C128 ? PyComplex_ImagAsDouble(value) : 0;
    return true;
}

/* ---- Arrays */

static bool refuse_elements(void) {
    return refuse(PyExc_TypeError, "arr has no type for the elements of this array");
}

static bool take_rank(Argument *a, int rank) {
    a->rank = rank;
    return rank <= ARR_MAX_RANK || refuse(PyExc_ValueError, "an array has at most 8 axes");
}

static bool take_tensor(Argument *a, const DlTensor *t) {
    bool on_gpu = t->device_type == DL_CUDA || t->device_type == DL_CUDA_MANAGED;
    if (!on_gpu && t->device_type != DL_CPU && t->device_type != DL_CUDA_HOST)
        return refuse(PyExc_ValueError, "an array must be on the CPU or on a CUDA device");
    if (t->lanes != 1 || t->bits % 8 || !type_of_code(t->code, t->bits / 8, &a->type))
        return refuse_elements();
    if (!take_rank(a, t->rank)) return false;
    a->gpu = on_gpu ? t->device : -1;
    a->data = t->offset ? (const char *)t->data + t->offset : t->data;
    a->strided = t->strides;
    for (int k = 0; k < a->rank; k++) {
        a->shape[k] = t->shape[k];
        if (a->strided) a->strides[k] = t->strides[k];
    }
    return true;
}

/* The capsule stays unclaimed, so that dropping it lets go of the array. */
static bool take_capsule(Argument *a, PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, DL_CAPSULE))
        return take_tensor(a, &((DlManaged *)PyCapsule_GetPointer(capsule, DL_CAPSULE))->tensor);
    const DlVersioned *versioned = PyCapsule_GetPointer(capsule, DL_VERSIONED_CAPSULE);
    if (versioned && versioned->major != DLPACK_MAJOR)
        return refuse(PyExc_BufferError, "the array is in an unknown version of DLPack");
    return versioned && take_tensor(a, &versioned->tensor);
}

/* False, with or without an exception, if it cannot be used as it lies. */
static bool take_buffer(Argument *a, PyObject *value) {
    const Py_buffer *b = &a->buffer;
    if (PyObject_GetBuffer(value, &a->buffer, PyBUF_RECORDS_RO) || !take_rank(a, b->ndim)) return false;
    bool fits = type_of_format(b->format, b->itemsize, &a->type) && (uintptr_t)b->buf % b->itemsize == 0;
    a->data = b->buf;
    a->strided = b->strides;
    for (int k = 0; fits && k < a->rank; k++) {
        a->shape[k] = b->shape[k];
        if (a->strided) a->strides[k] = b->strides[k] / b->itemsize;
        fits = !a->strided || b->strides[k] % b->itemsize == 0;
    }
    return fits;
}

static bool take_converted(Argument *a, int place, PyObject *route) {
    PyErr_Clear();
    PyBuffer_Release(&a->buffer);
    a->owner = PyObject_CallFunction(PyTuple_GetItem(route, ROUTE_CONVERT), "Oi", a->value, place);
    return a->owner && (take_buffer(a, a->owner) || (!PyErr_Occurred() && refuse_elements()));
}

bool argument_take(Argument *a, PyObject *value, int place, PyObject *route) {
    *a = (Argument){value == Py_None ? NULL : value, .gpu = -1};
    if (!a->value) return true;
    if (is_number(value)) return take_number(a, value);
    a->library = PyObject_GetItem(PyTuple_GetItem(route, ROUTE_LIBRARIES), (PyObject *)Py_TYPE(value));
    if (!a->library) return false;
    PyObject *export = library_field(a->library, LIBRARY_EXPORT);
    if (!export) return take_buffer(a, value) || take_converted(a, place, route);
    a->owner = PyObject_CallFunctionObjArgs(export, value, NULL);
    if (!a->owner) return false;
    const DlExchange *exchange = library_exchange(a->library);
    if (!exchange) return take_capsule(a, a->owner);
    a->value = a->owner;
    DlTensor tensor;
    return exchange->view(a->owner, &tensor) == 0 && take_tensor(a, &tensor);
}

void argument_release(Argument *a) {
    PyBuffer_Release(&a->buffer);
    Py_XDECREF(a->owner);
    Py_XDECREF(a->library);
}

/* ---- As arr's arrays */

/* arr_convert gives the same, but compiles to do it. */
static arr_array *common_conversion(const Argument *a, arr_context *context, arr_type type) {
    if (a->type != ARR_I64 && a->type != ARR_F64) return NULL;
    bool whole = a->type == ARR_I64;
    int64_t integer = whole ? *(const int64_t *)a->data : 0;
    if (type == ARR_F32)
        return arr_array_new(context, type, 0, NULL,
                             &(float){whole ? (float)integer : (float)*(const double *)a->data});
    if (whole && type == ARR_F64) return arr_array_new(context, type, 0, NULL, &(double){(double)integer});
    size_t bits = 8 * arr_type_size(type);
    bool is_signed = elements[type].code == DL_INT, is_integer = is_signed || elements[type].code == DL_UINT;
    int64_t excess = integer >> (bits < 64 ? bits - is_signed : 63);
    if (!whole || !is_integer || (excess && !(is_signed && excess == -1))) return NULL;
    return arr_array_new(context, type, 0, NULL, (const char *)&integer + PY_BIG_ENDIAN * (8 - bits / 8));
}

arr_array *argument_wrap(const Argument *a, arr_context *context, const arr_parameter *parameter) {
    bool is_wide = a->type == ARR_I64 || a->type == ARR_F64; /* as NumPy's numbers usually are */
    bool is_plain = !a->library || (is_wide && a->rank == 0 && a->gpu < 0);
    bool converts = is_plain && parameter->typed && parameter->type != a->type;
    arr_array *converted = converts ? common_conversion(a, context, parameter->type) : NULL;
    if (converted) return converted;
    arr_array *array = arr_array_wrap(context, a->type, a->rank, a->shape, a->strided ? a->strides : NULL,
                                      a->data, a->gpu < 0 ? ARR_HOST : ARR_DEVICE);
    if (!a->library) arr_array_set_untyped(array);
    if (!converts) return array;
    converted = arr_convert(context, array, parameter->type);
    arr_array_free(array);
    return converted;
}
