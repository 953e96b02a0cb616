/* Reverse-mode differentiation. gradient.c sweeps over nodes from last to first, and hands each to
 * its rule in gradient_rules.c, gradient_kernels.c or gradient_control.c. */
#ifndef RNNC_PASSES_GRADIENT_H
#define RNNC_PASSES_GRADIENT_H

#include "passes/rewrite.h"

/* The backward code of one block. */
typedef struct {
    PassContext *context;
    const Location *request; /* where the gradient was asked for */
    IrBuilder builder;
    Map *active;      /* the values on a path from an input to the output */
    IrValues *unkept; /* stand-ins for values that a loop cannot keep; none may be used */
    Map gradients;    /* a value -> the sum of its gradients so far */
} Sweep;

static inline bool gradient_is_active(const Sweep *sweep, const IrValue *value) {
    return map_get(sweep->active, value) != NULL;
}

/* The gradient so far; NULL if there is none. */
static inline IrValue *gradient_of(const Sweep *sweep, const IrValue *value) {
    return map_get(&sweep->gradients, value);
}

IrValue *gradient_or_zeros(Sweep *sweep, const IrValue *value);
void gradient_set(Sweep *sweep, const IrValue *value, IrValue *gradient);

/* Adds to the gradient of `value` if that is active, summing over the axes that it broadcasts. */
void gradient_add(Sweep *sweep, const IrValue *value, IrValue *gradient);

/* Passes the gradients of the results of `last`, and of the nodes before it, on to their operands.
 * Here and below, false follows an error. */
bool gradient_sweep(Sweep *sweep, IrNode *last);

bool gradient_of_primitive(Sweep *sweep, const IrNode *node);
bool gradient_of_call(Sweep *sweep, const IrNode *node);
bool gradient_of_loop(Sweep *sweep, IrNode *loop);
bool gradient_of_if(Sweep *sweep, const IrNode *node);
bool gradient_of_custom(Sweep *sweep, const IrNode *node);

/* Turns a while into a loop, whose count a copy of the while finds first. */
void gradient_count_steps(IrNode *loop);

/* Short forms, so that a rule reads like its formula. */

static inline IrValue *gradient_unary(Sweep *sweep, Op op, IrValue *x) {
    return ir_unary(&sweep->builder, op, x);
}

static inline IrValue *gradient_binary(Sweep *sweep, Op op, IrValue *a, IrValue *b) {
    return ir_binary(&sweep->builder, op, a, b);
}

static inline IrValue *gradient_number(Sweep *sweep, const IrValue *like, double number) {
    return ir_full_of(&sweep->builder, (IrType){.dtype = like->type.dtype}, number);
}

/* `x` where the condition holds, and 0 elsewhere. */
static inline IrValue *gradient_mask(Sweep *sweep, IrValue *condition, IrValue *x) {
    return ir_where(&sweep->builder, condition, x, gradient_number(sweep, x, 0));
}

/* 1 where a == b, and 0 elsewhere, in their type. */
static inline IrValue *gradient_matches(Sweep *sweep, IrValue *a, IrValue *b) {
    return ir_cast(&sweep->builder, gradient_binary(sweep, OP_EQ, a, b), a->type.dtype);
}

/* The factors of a product, split so that one of them can be divided out even if it is 0. */
typedef struct {
    IrValue *is_zero; /* 1 or 0 */
    IrValue *safe;    /* with 1 in place of 0 */
} Factors;

Factors gradient_split_factors(Sweep *sweep, IrValue *x);

/* The product of the other factors, times dy; from dy * prod(safe) and sum(is_zero). */
IrValue *gradient_of_factors(Sweep *sweep, Factors factors, IrValue *scaled, IrValue *zeros);

#endif
