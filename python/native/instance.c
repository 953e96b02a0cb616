/* The Instance type. */
#include "python/native/native.h"

#include <string.h>

typedef struct {
    PyObject base;
    PyObject *owner; /* a capsule that holds the model */
    const RnncModel *model;
    RnncInstance *instance;
    PyThread_type_lock lock; /* Python threads that share an instance take turns */
} Instance;

static const Module *module_of(const Instance *self) {
    return PyType_GetModuleState(Py_TYPE((PyObject *)self));
}

static void lock(const Instance *self) {
    if (PyThread_acquire_lock(self->lock, NOWAIT_LOCK))
        return;
    PyThreadState *thread = PyEval_SaveThread();
    PyThread_acquire_lock(self->lock, WAIT_LOCK);
    PyEval_RestoreThread(thread);
}

static void unlock(const Instance *self) {
    PyThread_release_lock(self->lock);
}

static void destroy(Instance *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    rnnc_instance_destroy(self->instance);
    if (self->lock)
        PyThread_free_lock(self->lock);
    Py_XDECREF(self->owner);
    PyObject_Free(self);
    Py_DECREF(type);
}

static Instance *create(const Module *module, PyObject *owner) {
    Instance *self = (Instance *)PyType_GenericAlloc((PyTypeObject *)module->instance_type, 0);
    if (!self)
        return NULL;
    self->owner = Py_NewRef(owner);
    self->model = PyCapsule_GetPointer(owner, NULL);
    self->lock = PyThread_allocate_lock();
    RnncError error;
    RnncStatus status =
        self->lock ? rnnc_instance_create(self->model, &self->instance, &error) : RNNC_ERROR_MEMORY;
    if (status == RNNC_OK)
        return self;
    native_raise(module, status, self->lock ? &error : NULL);
    Py_DECREF(self);
    return NULL;
}

static void release_model(PyObject *capsule) {
    rnnc_model_destroy(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *native_adopt(const Module *module, RnncModel *model) {
    PyObject *owner = PyCapsule_New(model, NULL, release_model);
    if (!owner) {
        rnnc_model_destroy(model);
        return NULL;
    }
    Instance *self = create(module, owner);
    Py_DECREF(owner);
    return (PyObject *)self;
}

/* One call's ports: the inputs, then the outputs. */
typedef struct {
    Instance *self;
    const Module *module;
    int index;
    const RnncMethod *method;
    RnncTensor *tensors;
    Loan *loans;
    bool as_torch;
} Call;

/* Copies out a tensor that the instance owns. */
static bool copy_out(const Module *module, const RnncPort *port, bool as_torch, RnncTensor *tensor,
                     Loan *loan) {
    const void *data = tensor->data;
    size_t bytes = rnnc_tensor_bytes(tensor);
    if (!native_allocate(module, port, as_torch, tensor, loan))
        return false;
    if (bytes > 0)
        memcpy(tensor->data, data, bytes);
    return true;
}

static bool run(const Call *call) {
    const RnncMethod *method = call->method;
    RnncInstance *instance = call->self->instance;
    RnncTensor *outputs = call->tensors + method->input_count;
    Loan *loans = call->loans + method->input_count;
    RnncError error;
    RnncStatus status = rnnc_result_shapes(instance, call->index, call->tensors, outputs, &error);
    if (status != RNNC_OK)
        return native_raise(call->module, status, &error);
    for (int i = 0; i < method->output_count; i++)
        if (!method->outputs[i].is_data_dependent &&
            !native_allocate(call->module, &method->outputs[i], call->as_torch, &outputs[i],
                             &loans[i]))
            return false;

    PyThreadState *thread = PyEval_SaveThread();
    status = rnnc_call(instance, call->index, call->tensors, outputs, &error);
    PyEval_RestoreThread(thread);
    if (status != RNNC_OK)
        return native_raise(call->module, status, &error);

    for (int i = 0; i < method->output_count; i++)
        if (method->outputs[i].is_data_dependent &&
            !copy_out(call->module, &method->outputs[i], call->as_torch, &outputs[i], &loans[i]))
            return false;
    return true;
}

static PyObject *borrow_and_run(Call *call, PyObject *const *inputs) {
    const RnncMethod *method = call->method;
    for (int i = 0; i < method->input_count; i++) {
        if (!native_borrow(call->module, &method->inputs[i], inputs[i], &call->tensors[i],
                           &call->loans[i]))
            return NULL;
        call->as_torch |= call->loans[i].is_torch;
    }
    lock(call->self);
    bool succeeded = run(call);
    unlock(call->self);

    PyObject *results = succeeded ? PyTuple_New(method->output_count) : NULL;
    for (int i = 0; results && i < method->output_count; i++) {
        int port = method->input_count + i;
        PyObject *result = native_result(&call->tensors[port], &call->loans[port]);
        if (!result || PyTuple_SetItem(results, i, result) != 0)
            Py_CLEAR(results);
    }
    return results;
}

static PyObject *instance_call(Instance *self, PyObject *const *arguments, Py_ssize_t count) {
    const RnncInfo *info = rnnc_model_info(self->model);
    long index = count > 0 ? PyLong_AsLong(arguments[0]) : -1;
    if (index < 0 || index >= info->method_count || count != 1 + info->methods[index].input_count)
        return PyErr_Format(PyExc_TypeError, "call takes a method's index and then its inputs");
    const RnncMethod *method = &info->methods[index];
    int ports = method->input_count + method->output_count;
    RnncTensor *tensors = PyMem_Calloc((size_t)ports, sizeof(RnncTensor) + sizeof(Loan));
    if (!tensors)
        return PyErr_NoMemory();
    Call call = {self,    module_of(self),           (int)index, method,
                 tensors, (Loan *)(tensors + ports), false};
    PyObject *results = borrow_and_run(&call, arguments + 1);
    for (int i = 0; i < ports; i++)
        native_release(&call.loans[i]);
    PyMem_Free(tensors);
    return results;
}

static PyObject *instance_reset(Instance *self, PyObject *unused) {
    (void)unused;
    lock(self);
    rnnc_instance_reset(self->instance);
    unlock(self);
    Py_RETURN_NONE;
}

static PyObject *instance_copy(Instance *self, PyObject *unused) {
    (void)unused;
    Instance *copy = create(module_of(self), self->owner);
    if (!copy)
        return NULL;
    RnncError error;
    lock(self);
    RnncStatus status = rnnc_instance_copy(copy->instance, self->instance, &error);
    unlock(self);
    if (status == RNNC_OK)
        return (PyObject *)copy;
    Py_DECREF(copy);
    return native_raise(module_of(self), status, &error);
}

static PyObject *instance_set_threads(Instance *self, PyObject *arguments) {
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "i", &threads))
        return NULL;
    RnncError error;
    lock(self);
    RnncStatus status = rnnc_instance_set_threads(self->instance, threads, &error);
    unlock(self);
    return status == RNNC_OK ? Py_NewRef(Py_None) : native_raise(module_of(self), status, &error);
}

static bool add_state(const Instance *self, int index, PyObject *states) {
    const RnncPort *port = &rnnc_model_info(self->model)->states[index];
    RnncTensor tensor;
    RnncError error;
    RnncStatus status = rnnc_instance_state(self->instance, index, &tensor, &error);
    if (status != RNNC_OK)
        return native_raise(module_of(self), status, &error);
    Loan loan = {0};
    bool as_torch = tensor.type == RNNC_BF16 && module_of(self)->from_capsule;
    bool copied = copy_out(module_of(self), port, as_torch, &tensor, &loan);
    PyObject *state = copied ? native_result(&tensor, &loan) : NULL;
    native_release(&loan);
    bool added = state && PyDict_SetItemString(states, port->name, state) == 0;
    Py_XDECREF(state);
    return added;
}

static PyObject *instance_state(Instance *self, PyObject *unused) {
    (void)unused;
    PyObject *states = PyDict_New();
    lock(self);
    for (int i = 0; states && i < rnnc_model_info(self->model)->state_count; i++)
        if (!add_state(self, i, states))
            Py_CLEAR(states);
    unlock(self);
    return states;
}

static PyObject *describe_ports(const RnncPort *ports, int count) {
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *port = Py_BuildValue("(ss)", ports[i].name, ports[i].type_text);
        if (!port || PyList_SetItem(list, i, port) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *instance_methods(Instance *self, PyObject *unused) {
    (void)unused;
    const RnncInfo *info = rnnc_model_info(self->model);
    PyObject *list = PyList_New(info->method_count);
    for (int i = 0; list && i < info->method_count; i++) {
        const RnncMethod *method = &info->methods[i];
        PyObject *row = Py_BuildValue("(ssNN)", method->name, method->nesting,
                                      describe_ports(method->inputs, method->input_count),
                                      describe_ports(method->outputs, method->output_count));
        if (!row || PyList_SetItem(list, i, row) != 0)
            Py_CLEAR(list);
    }
    return list;
}

#define METHOD(name, flags) {#name, (PyCFunction)(void (*)(void))instance_##name, flags, NULL}

static PyMethodDef methods[] = {
    METHOD(call, METH_FASTCALL), METHOD(reset, METH_NOARGS),
    METHOD(copy, METH_NOARGS),   METHOD(set_threads, METH_VARARGS),
    METHOD(state, METH_NOARGS),  METHOD(methods, METH_NOARGS),
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec native_instance_spec = {"rnnc._native.Instance", sizeof(Instance), 0,
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
