/* The op table as an enumeration and as data. Header only; the IR and the VM share it. */
#ifndef RNNC_RUNTIME_OP_H
#define RNNC_RUNTIME_OP_H

#include <stdbool.h>

typedef enum {
#define OP(id, name, class, operands, types) OP_##id,
#include "runtime/ops.def"
#undef OP
    OP_COUNT
} Op;

typedef enum {
    OP_CLASS_SOURCE,
    OP_CLASS_LAYOUT,
    OP_CLASS_POINTWISE,
    OP_CLASS_FUNCTION,   /* pointwise and costly; but for sigmoid, libm has it under this name */
    OP_CLASS_COMPARISON, /* pointwise, with a bool result */
    OP_CLASS_REDUCTION,
    OP_CLASS_PRODUCT,
    OP_CLASS_CALL,
    OP_CLASS_SIZE,
    OP_CLASS_STATE,
    OP_CLASS_CONTROL,
    OP_CLASS_GRADIENT,
} OpClass;

typedef enum {
    OP_TYPES_ANY,
    OP_TYPES_NUMBER, /* f32, f64 and the integers */
    OP_TYPES_FLOAT,  /* f32 and f64 */
    OP_TYPES_BITS,   /* the integers and bool */
} OpTypes;

typedef struct {
    const char *name;
    OpClass class;
    int operands;
    OpTypes types;
} OpInfo;

static inline const OpInfo *op_info(Op op) {
    static const OpInfo table[] = {
#define OP(id, name, class, operands, types) {name, OP_CLASS_##class, operands, OP_TYPES_##types},
#include "runtime/ops.def"
#undef OP
    };
    return &table[op];
}

static inline bool op_is_pointwise(Op op) {
    OpClass class = op_info(op)->class;
    return class == OP_CLASS_POINTWISE || class == OP_CLASS_FUNCTION ||
           class == OP_CLASS_COMPARISON;
}

static inline bool op_is_reduction(Op op) {
    return op_info(op)->class == OP_CLASS_REDUCTION;
}

#endif
