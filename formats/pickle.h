/* Python's pickle, read as plain data. Nothing is imported and nothing is called: the callables
 * that PyTorch rebuilds tensors and containers with are known by name, and any other call is
 * recorded. */
#ifndef RNNC_FORMATS_PICKLE_H
#define RNNC_FORMATS_PICKLE_H

#include "formats/file.h"
#include "formats/tensor.h"

typedef enum {
    PICKLE_NONE,
    PICKLE_BOOL,   /* integer */
    PICKLE_INT,    /* integer */
    PICKLE_FLOAT,  /* real; also an int past 64 bits */
    PICKLE_STRING, /* text, length */
    PICKLE_BYTES,  /* text, length */
    PICKLE_TUPLE,  /* items */
    PICKLE_LIST,   /* items; also a set, and TorchScript's typed lists */
    PICKLE_DICT,   /* items = key, value, key, value, ...; also an OrderedDict */
    PICKLE_TENSOR, /* see pickle_tensor; is_parameter */
    PICKLE_GLOBAL, /* text = "module.name", such as "torch.float32" */
    PICKLE_OBJECT, /* text = the class or callable, such as "__torch__.Net" or "torch.device";
                      items = its arguments; state = what __setstate__ would get, or NULL */
} PickleKind;

typedef struct Pickle Pickle;

/* Values may be shared, and then pointers are equal. They may also nest to any depth and form
 * cycles, so a walk needs a limit. */
struct Pickle {
    PickleKind kind;
    bool is_parameter; /* an nn.Parameter, or saved with requires_grad */
    int64_t integer;
    double real;
    const char *text; /* terminated */
    size_t length;
    VEC(Pickle *) items;
    Pickle *state;
    struct PickleView *view;
};

/* The value of a dict for a string key; NULL if there is none, or if `dict` is no dict or NULL. */
Pickle *pickle_get(const Pickle *dict, const char *key);

/* Whether `value` is a tensor of the same shape as `tensor`. Reads no data. */
bool pickle_has_shape(const Pickle *value, const FormatTensor *tensor);

/* Reads the elements of a tensor, and names it "". Equal views of one storage get the same data. */
bool pickle_tensor(Diag *diag, const Pickle *value, FormatTensor *tensor);

#endif
