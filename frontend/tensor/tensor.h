/* Tensors as PyTorch has them, over an IR that has no mutation.
 *
 * A tensor object shows a view of a storage, and a storage holds the IR value of its elements as
 * they are now. Reading emits the view; writing gives the storage a new value. */
#ifndef RNNC_FRONTEND_TENSOR_TENSOR_H
#define RNNC_FRONTEND_TENSOR_TENSOR_H

#include "frontend/eval/interpreter.h"

typedef struct View {
    Object *storage;
    const struct View *parent; /* NULL for the whole storage */
    const Size *index;         /* into the parent; NULL for a reshape of it */
    IrType type;
    bool is_detached;
    int born_at; /* the id of the next IR value, when it was made */
} View;

/* tensor.c */

void tensor_check_rank(Eval *eval, int rank);
const View *tensor_view(Eval *eval, Value tensor); /* raises TypeError for anything else */
const IrType *tensor_type(Eval *eval, Value tensor);
Value tensor_of_view(Eval *eval, const View *view, Object *cls); /* `cls` may be NULL */

/* A tensor with storage of its own. tensor_result is for what a primitive has computed: under
 * `no_grad` it cuts the value off from gradients. */
Value tensor_wrap(Eval *eval, IrValue *elements);
Value tensor_result(Eval *eval, IrValue *elements);

IrValue *tensor_read(Eval *eval, Value tensor);
IrValue *view_read(Eval *eval, const View *view);
void tensor_write(Eval *eval, Value tensor, IrValue *elements); /* of the tensor's own type */
void tensor_rebind(Eval *eval, Value tensor, Value other);

/* Views that a list gives as its items, which `no_grad` has no say in. */
Value tensor_part(Eval *eval, Value tensor, int rank, const Size *shape, const Size *index);
Value tensor_select(Eval *eval, Value tensor, Size position); /* along axis 0 */

/* Views that an operation gives, which are detached under `no_grad`. */
Value tensor_in_mode(Eval *eval, Value tensor);
Value tensor_index(Eval *eval, Value tensor, int rank, const Size *shape, const Size *index);
Value tensor_reshape(Eval *eval, Value tensor, int rank, const Size *shape);
Value tensor_detach(Eval *eval, Value tensor);
bool view_strides(Eval *eval, const View *view, Size *strides); /* false if they are not known */
bool view_same_layout(const View *a, const View *b);            /* whatever their storage */
bool view_is_contiguous(Eval *eval, const View *view);

/* `x` under another name for the same sizes. */
IrValue *tensor_relabel(Eval *eval, IrValue *x, const Size *shape);

/* "f32[T, 3]", with marks for the sizes that are not known. */
const char *tensor_describe(Eval *eval, const IrType *type);

/* layout.c: tensors that may or may not share their elements in PyTorch. */

typedef enum { LAYOUT_ROW_MAJOR, LAYOUT_WITH_GAPS, LAYOUT_REORDERED } Layout; /* by rising doubt */

Layout layout_of(Eval *eval, const View *view);
void layout_mark(Eval *eval, Value tensor, Layout layout);    /* of its storage */
void layout_inherit(Eval *eval, Value result, Value operand); /* of an elementwise operation */
extern const Native prim_layout_functions[];

/* setup.c: tensors from __init__ and from the top level of modules. */

/* `value` itself, or in an entry point, a copy of the work that setup did for it. */
IrValue *setup_import(Eval *eval, IrValue *value);
IrValue *setup_placeholder(Eval *eval, IrType type, bool is_normal);

/* The elements of a value of setup. If they are uninitialised, or random and not to be drawn, it
 * gives NULL; or if it `must` give some, zeros or an error. */
const void *setup_evaluate(Eval *eval, IrValue *value, bool must);
void *setup_allocate(Eval *eval, int64_t count, DType dtype); /* zeros, outside the budget */

/* number.c: ints, bools and floats that are known only at run time. */

Value number_binary(Eval *eval, AstOperator op, Value a, Value b);
Value number_unary(Eval *eval, AstOperator op, Value a);
Size number_condition(Eval *eval, Value number);
IrValue *number_tensor(Eval *eval, Value number, DType dtype); /* of rank 0 */
Value number_of_float(IrValue *scalar);

/* The one element of `x` as a Python number. The bounds may be NULL. */
Value number_item(Eval *eval, IrValue *x, Size lower, Size upper);

/* The module `_prim`, which lib/_prim.pyi describes, and helpers for its arguments. */

extern const Native *const prim_tables[]; /* ends in NULL */
extern const Native prim_compute_functions[], prim_list_functions[];

DType prim_dtype(Eval *eval, Value name);
IrType prim_type(Eval *eval, Value shape, DType dtype);
int prim_axis(Eval *eval, Value axis, int rank);
void prim_index(Eval *eval, Value index, int count, int axes, Size *out);

/* Raises, or checks at run time, with a message that shows both types. */
void prim_require(Eval *eval, Size condition, const char *problem, const IrType *a,
                  const IrType *b);

/* Of two sizes that are equal, the one to keep: it is known earlier. */
Size prim_common_size(Size a, Size b);

#endif
