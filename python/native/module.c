/* The module's functions: compiling, loading, and being told of the array libraries. */
#include "python/native/native.h"

#include <string.h>

PyObject *native_raise(const Module *module, RnncStatus status, const RnncError *error) {
    if (!error)
        return PyErr_NoMemory();
    return PyErr_Format(status == RNNC_ERROR_MEMORY ? PyExc_MemoryError : module->error, "%s",
                        error->message);
}

/* These point into the argument, a tuple of immutable values, and so stay valid without the GIL. */
typedef struct {
    RnncOptions options;
    RnncEntry *entries;
    const char **paths;
} Request;

static bool read_lists(PyObject *entries, PyObject *paths, Request *request) {
    RnncOptions *options = &request->options;
    options->entry_count = (int)PyTuple_Size(entries);
    options->import_path_count = (int)PyTuple_Size(paths);
    options->entries = request->entries = PyMem_Calloc(options->entry_count, sizeof(RnncEntry));
    options->import_paths = request->paths =
        (const char **)PyMem_Calloc(options->import_path_count, sizeof(const char *));
    if (!request->entries || !request->paths)
        return PyErr_NoMemory();
    for (int i = 0; i < options->entry_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(entries, i), "(sz)", &request->entries[i].method,
                         &request->entries[i].inputs))
            return false;
    for (int i = 0; i < options->import_path_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(paths, i), "s", &request->paths[i]))
            return false;
    return true;
}

/* `fields` is an rnnc._recipe.Options. */
static bool read_request(PyObject *fields, Request *request) {
    *request = (Request){.options = RNNC_OPTIONS_INIT};
    RnncOptions *options = &request->options;
    PyObject *entries = NULL, *paths = NULL, *seed = NULL;
    Py_ssize_t source_length = 0, weights_length = 0;
    int weight_type = 0;
    if (!PyArg_ParseTuple(fields, "zz#zO!O!zz#zOizzz", &options->source.path, &options->source.data,
                          &source_length, &options->model, &PyTuple_Type, &entries, &PyTuple_Type,
                          &paths, &options->weights.path, &options->weights.data, &weights_length,
                          &options->weights_key, &seed, &weight_type, &options->cpu,
                          &options->target, &options->prefix))
        return false;
    options->source.length = (size_t)source_length;
    options->weights.length = (size_t)weights_length;
    options->weight_type = (RnncType)weight_type;
    options->random_weights = seed != Py_None;
    options->seed = seed != Py_None ? PyLong_AsUnsignedLongLong(seed) : 0;
    return !PyErr_Occurred() && read_lists(entries, paths, request);
}

/* The compiler's warnings, which wait here for the GIL. What does not fit is dropped. */
typedef struct {
    char text[2048];
    size_t length;
} Warnings;

static void collect(void *data, const char *text, size_t length) {
    Warnings *warnings = data;
    if (length < sizeof warnings->text - warnings->length) {
        memcpy(warnings->text + warnings->length, text, length);
        warnings->length += length;
    }
}

/* `choice` is an engine for a model, or else the format of the file at `path`. */
static PyObject *build(const Module *module, PyObject *fields, int choice, const char *path) {
    Request request;
    PyObject *result = NULL;
    if (read_request(fields, &request)) {
        RnncModel *model = NULL;
        RnncError error;
        Warnings warnings = {0};
        request.options.log = collect;
        request.options.log_data = &warnings;
        PyThreadState *thread = PyEval_SaveThread();
        RnncStatus status =
            path ? rnnc_compile_to_file(&request.options, (RnncFormat)choice, path, &error)
                 : rnnc_compile(&request.options, (RnncEngine)choice, &model, &error);
        PyEval_RestoreThread(thread);
        if (status != RNNC_OK)
            native_raise(module, status, &error);
        else
            result = path ? Py_NewRef(Py_None) : native_adopt(module, model);
        if (result && warnings.length > 0 &&
            PyErr_WarnFormat(PyExc_UserWarning, 1, "%s", warnings.text) != 0)
            Py_CLEAR(result);
    }
    PyMem_Free(request.entries);
    PyMem_Free((void *)request.paths);
    return result;
}

static PyObject *compile(PyObject *self, PyObject *arguments) {
    PyObject *fields = NULL;
    int engine = 0;
    return PyArg_ParseTuple(arguments, "O!i", &PyTuple_Type, &fields, &engine)
               ? build(PyModule_GetState(self), fields, engine, NULL)
               : NULL;
}

static PyObject *compile_to_file(PyObject *self, PyObject *arguments) {
    PyObject *fields = NULL;
    int format = 0;
    const char *path = NULL;
    return PyArg_ParseTuple(arguments, "O!iy", &PyTuple_Type, &fields, &format, &path)
               ? build(PyModule_GetState(self), fields, format, path)
               : NULL;
}

static PyObject *load(PyObject *self, PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    RnncModel *model = NULL;
    RnncError error;
    RnncStatus status = rnnc_model_load(path, &model, &error);
    const Module *module = PyModule_GetState(self);
    return status == RNNC_OK ? native_adopt(module, model) : native_raise(module, status, &error);
}

/* Keeps the three arguments, unless an earlier call has given them. */
static PyObject *keep(PyObject *arguments, PyObject **first, PyObject **second, PyObject **third) {
    if (*first)
        Py_RETURN_NONE;
    PyObject *a = NULL, *b = NULL, *c = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO", &a, &b, &c))
        return NULL;
    *first = Py_NewRef(a);
    *second = Py_NewRef(b);
    *third = Py_NewRef(c);
    Py_RETURN_NONE;
}

static PyObject *use_numpy(PyObject *self, PyObject *arguments) {
    Module *module = PyModule_GetState(self);
    return keep(arguments, &module->make_dense, &module->new_array, &module->array_types);
}

static PyObject *use_torch(PyObject *self, PyObject *arguments) {
    Module *module = PyModule_GetState(self);
    PyObject *tensor_type = PyTuple_GetItem(arguments, 0);
    if (tensor_type && !module->is_negated)
        module->is_negated = PyObject_GetAttrString(tensor_type, "is_neg");
    if (PyErr_Occurred())
        return NULL;
    return keep(arguments, &module->tensor_type, &module->to_capsule, &module->from_capsule);
}

static int start_module(PyObject *self) {
    Module *module = PyModule_GetState(self);
    module->error = PyErr_NewExceptionWithDoc(
        "rnnc.Error", "A model could not be loaded, or a call failed.", PyExc_RuntimeError, NULL);
    if (PyModule_AddObjectRef(self, "Error", module->error) != 0)
        return -1;
    module->instance_type = PyType_FromModuleAndSpec(self, &native_instance_spec, NULL);
    if (PyModule_AddObjectRef(self, "Instance", module->instance_type) != 0)
        return -1;
    return PyModule_AddStringConstant(self, "version", rnnc_version());
}

#define LIST_REFERENCE(name) &module->name,

static int visit_module(PyObject *self, visitproc visit, void *data) {
    Module *module = PyModule_GetState(self);
    PyObject **references[] = {MODULE_REFERENCES(LIST_REFERENCE) NULL};
    int outcome = 0;
    for (int i = 0; references[i] && outcome == 0; i++)
        outcome = *references[i] ? visit(*references[i], data) : 0;
    return outcome;
}

static int clear_module(PyObject *self) {
    Module *module = PyModule_GetState(self);
    PyObject **references[] = {MODULE_REFERENCES(LIST_REFERENCE) NULL};
    for (int i = 0; references[i]; i++)
        Py_CLEAR(*references[i]);
    return 0;
}

#define FUNCTION(name) {#name, name, METH_VARARGS, NULL}

static PyMethodDef functions[] = {
    FUNCTION(compile),   FUNCTION(compile_to_file), FUNCTION(load),
    FUNCTION(use_numpy), FUNCTION(use_torch),       {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, start_module}, {0, NULL}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "rnnc._native",
    .m_size = sizeof(Module),
    .m_methods = functions,
    .m_slots = slots,
    .m_traverse = visit_module,
    .m_clear = clear_module,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
