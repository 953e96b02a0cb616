/* Shares elements with NumPy through the buffer protocol, and with PyTorch through DLPack. */
#include "python/native/native.h"

#include <stdlib.h>
#include <string.h>

/* The layout of DLPack's DLManagedTensor, which a capsule of this name holds. */
static const char capsule_name[] = "dltensor";

typedef struct Exchanged {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *context;
    void (*release)(struct Exchanged *self);
} Exchanged;

enum {
    DEVICE_CPU = 1,
    CODE_INT = 0,
    CODE_UINT = 1,
    CODE_FLOAT = 2,
    CODE_BFLOAT = 4,
    CODE_BOOL = 6
};
enum { ALIGNMENT = 64, TYPE_COUNT = RNNC_BOOL + 1 };

static const struct {
    uint8_t code, bytes;
    const char *formats; /* of the buffer protocol */
} types[TYPE_COUNT] = {
    [RNNC_F32] = {CODE_FLOAT, 4, "f"}, [RNNC_F64] = {CODE_FLOAT, 8, "d"},
    [RNNC_F16] = {CODE_FLOAT, 2, "e"}, [RNNC_BF16] = {CODE_BFLOAT, 2, ""},
    [RNNC_I64] = {CODE_INT, 8, "lq"},  [RNNC_I32] = {CODE_INT, 4, "il"},
    [RNNC_I16] = {CODE_INT, 2, "h"},   [RNNC_I8] = {CODE_INT, 1, "b"},
    [RNNC_U8] = {CODE_UINT, 1, "B"},   [RNNC_BOOL] = {CODE_BOOL, 1, "?"},
};

void native_release(Loan *loan) {
    if (loan->view.obj)
        PyBuffer_Release(&loan->view);
    Py_CLEAR(loan->owner);
}

static bool borrow_scalar(const RnncPort *port, PyObject *value, RnncTensor *tensor, Loan *loan) {
    *tensor = (RnncTensor){.data = &loan->scalar, .type = port->type};
    switch (port->type) {
    case RNNC_F64: loan->scalar.real = PyFloat_AsDouble(value); break;
    case RNNC_F32: loan->scalar.single = (float)PyFloat_AsDouble(value); break;
    case RNNC_BOOL: loan->scalar.truth = PyFloat_AsDouble(value) != 0; break;
    default: loan->scalar.integer = PyLong_AsLongLong(value); break;
    }
    return !PyErr_Occurred();
}

static bool borrow_capsule(RnncTensor *tensor, const Loan *loan) {
    const Exchanged *given = PyCapsule_GetPointer(loan->owner, capsule_name);
    if (!given || given->device_type != DEVICE_CPU || given->rank > RNNC_MAX_RANK)
        return false;
    tensor->data = given->data ? (char *)given->data + given->byte_offset : NULL;
    tensor->rank = given->rank;
    int64_t stride = 1;
    bool is_dense = true;
    for (int axis = given->rank - 1; axis >= 0; axis--) {
        tensor->shape[axis] = given->shape[axis];
        is_dense &= !given->strides || given->shape[axis] == 1 || given->strides[axis] == stride;
        stride *= given->shape[axis];
    }
    for (tensor->type = RNNC_F32; (int)tensor->type < TYPE_COUNT; tensor->type++)
        if (types[tensor->type].code == given->code && types[tensor->type].bytes * 8 == given->bits)
            return is_dense || stride == 0;
    return false;
}

static bool borrow_buffer(PyObject *value, RnncTensor *tensor, Loan *loan) {
    Py_buffer *view = &loan->view;
    if (PyObject_GetBuffer(value, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0 ||
        view->ndim > RNNC_MAX_RANK)
        return false;
    tensor->data = view->buf;
    tensor->rank = view->ndim;
    for (int axis = 0; axis < view->ndim; axis++)
        tensor->shape[axis] = view->shape[axis];
    const char *format = view->format + strspn(view->format, "@=<");
    for (tensor->type = RNNC_F32; (int)tensor->type < TYPE_COUNT; tensor->type++)
        if (strlen(format) == 1 && strchr(types[tensor->type].formats, *format) &&
            types[tensor->type].bytes == view->itemsize)
            return true;
    return false;
}

/* PyTorch may put a negation off, as in z.conj().imag, and its capsule does not say so. */
static PyObject *capsule_of(const Module *module, PyObject *tensor) {
    PyObject *is_negated = PyObject_CallFunctionObjArgs(module->is_negated, tensor, NULL);
    bool is_plain = is_negated == Py_False;
    Py_XDECREF(is_negated);
    return is_plain ? PyObject_CallFunctionObjArgs(module->to_capsule, tensor, NULL) : NULL;
}

/* Fails, with no exception, unless the value is a dense array of a known type. */
static bool borrow_dense(const Module *module, PyObject *value, RnncTensor *tensor, Loan *loan) {
    loan->is_torch =
        module->tensor_type && PyObject_TypeCheck(value, (PyTypeObject *)module->tensor_type);
    if (loan->is_torch)
        loan->owner = capsule_of(module, value);
    if (loan->is_torch ? loan->owner && borrow_capsule(tensor, loan)
                       : borrow_buffer(value, tensor, loan))
        return true;
    PyErr_Clear();
    native_release(loan);
    return false;
}

bool native_borrow(const Module *module, const RnncPort *port, PyObject *value, RnncTensor *tensor,
                   Loan *loan) {
    if (port->kind == RNNC_PORT_SCALAR)
        return borrow_scalar(port, value, tensor, loan);
    if (borrow_dense(module, value, tensor, loan))
        return true;
    PyObject *dense = PyObject_CallFunctionObjArgs(module->make_dense, value, NULL);
    if (!dense)
        return false;
    bool borrowed = borrow_dense(module, dense, tensor, loan);
    if (!borrowed)
        PyErr_Format(PyExc_TypeError, "'%s' must be a CPU tensor or array of type %s, not %.200R",
                     port->name, port->type_text, dense);
    Py_DECREF(dense);
    return borrowed;
}

typedef struct {
    Exchanged exchanged;
    int64_t shape[RNNC_MAX_RANK];
    char room[];
} Allocation;

static void free_allocation(Exchanged *self) {
    free(self);
}

/* A consumer that takes the tensor over renames the capsule. */
static void release_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, capsule_name))
        free(PyCapsule_GetPointer(capsule, capsule_name));
}

static bool allocate_tensor(const Module *module, RnncTensor *tensor, Loan *loan) {
    size_t bytes = rnnc_tensor_bytes(tensor);
    Allocation *memory =
        bytes < PTRDIFF_MAX ? malloc(sizeof(Allocation) + ALIGNMENT + bytes) : NULL;
    if (!memory)
        return PyErr_NoMemory();
    tensor->data = memory->room + (-(uintptr_t)memory->room % ALIGNMENT);
    memcpy(memory->shape, tensor->shape, sizeof(memory->shape));
    memory->exchanged = (Exchanged){
        .data = tensor->data,
        .device_type = DEVICE_CPU,
        .rank = tensor->rank,
        .code = types[tensor->type].code,
        .bits = types[tensor->type].bytes * 8,
        .lanes = 1,
        .shape = memory->shape,
        .release = free_allocation,
    };
    PyObject *capsule = PyCapsule_New(memory, capsule_name, release_capsule);
    if (!capsule) {
        free(memory);
        return false;
    }
    loan->owner = PyObject_CallFunctionObjArgs(module->from_capsule, capsule, NULL);
    Py_DECREF(capsule);
    return loan->owner;
}

static bool allocate_array(const Module *module, RnncTensor *tensor, Loan *loan) {
    if (tensor->type == RNNC_BF16) {
        PyErr_SetString(PyExc_TypeError,
                        "NumPy has no bfloat16 for the result; pass torch tensors");
        return false;
    }
    PyObject *shape = PyTuple_New(tensor->rank);
    for (int axis = 0; shape && axis < tensor->rank; axis++)
        PyTuple_SetItem(shape, axis, PyLong_FromLongLong(tensor->shape[axis]));
    if (!PyErr_Occurred())
        loan->owner = PyObject_CallFunctionObjArgs(
            module->new_array, shape, PyTuple_GetItem(module->array_types, tensor->type), NULL);
    Py_XDECREF(shape);
    if (!loan->owner || PyObject_GetBuffer(loan->owner, &loan->view, PyBUF_WRITABLE) != 0)
        return false;
    tensor->data = loan->view.buf;
    return true;
}

bool native_allocate(const Module *module, const RnncPort *port, bool as_torch, RnncTensor *tensor,
                     Loan *loan) {
    if (port->kind != RNNC_PORT_SCALAR)
        return as_torch ? allocate_tensor(module, tensor, loan)
                        : allocate_array(module, tensor, loan);
    tensor->data = &loan->scalar;
    return true;
}

PyObject *native_result(const RnncTensor *tensor, const Loan *loan) {
    if (loan->owner)
        return Py_NewRef(loan->owner);
    switch (tensor->type) {
    case RNNC_F64: return PyFloat_FromDouble(loan->scalar.real);
    case RNNC_F32: return PyFloat_FromDouble(loan->scalar.single);
    case RNNC_BOOL: return PyBool_FromLong(loan->scalar.truth);
    default: return PyLong_FromLongLong(loan->scalar.integer);
    }
}
