/* rnnc._native: the C API for the Python package, which is its only user. See _native.pyi. */
#ifndef RNNC_PYTHON_NATIVE_H
#define RNNC_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "rnnc/compiler.h"

#define MODULE_REFERENCES(X)                                                                       \
    X(error)                                                                                       \
    X(instance_type)                                                                               \
    X(make_dense)  /* gives a row-major equivalent of any array */                                 \
    X(new_array)   /* numpy.empty */                                                               \
    X(array_types) /* NumPy's dtypes, by RnncType */                                               \
    X(tensor_type) /* these four are PyTorch's, and NULL until it is used */                       \
    X(is_negated)                                                                                  \
    X(to_capsule)                                                                                  \
    X(from_capsule)

#define DECLARE_REFERENCE(name) PyObject *name;

typedef struct {
    MODULE_REFERENCES(DECLARE_REFERENCE)
} Module;

/* Raises rnnc.Error or MemoryError, and returns NULL. */
PyObject *native_raise(const Module *module, RnncStatus status, const RnncError *error);

/* instance.c */
extern PyType_Spec native_instance_spec;

/* The first instance of a model, which it and its copies then own. */
PyObject *native_adopt(const Module *module, RnncModel *model);

/* arrays.c. A Loan keeps the elements of an RnncTensor alive; a zeroed one holds nothing. */
typedef struct {
    PyObject *owner;
    Py_buffer view;
    union {
        int64_t integer;
        double real;
        float single;
        bool truth;
    } scalar;
    bool is_torch;
} Loan;

/* Points `tensor` at the value's own elements, unless they are not dense. */
bool native_borrow(const Module *module, const RnncPort *port, PyObject *value, RnncTensor *tensor,
                   Loan *loan);

/* Gives `tensor` the data of a new array or scalar. */
bool native_allocate(const Module *module, const RnncPort *port, bool as_torch, RnncTensor *tensor,
                     Loan *loan);

/* A new reference to what native_allocate made. */
PyObject *native_result(const RnncTensor *tensor, const Loan *loan);

void native_release(Loan *loan);

#endif
