/* Batching over time, in three parts: batch_stages.c chooses what to batch, batch_widen.c makes a
 * node do the work of many steps, and batch.c builds the loops. */
#ifndef RNNC_PASSES_BATCH_H
#define RNNC_PASSES_BATCH_H

#include "passes/recurrence.h"

/* What becomes of a vertex. Stages run in order: even ones once for a tile of steps, and odd ones
 * as a loop over those steps. */
typedef struct {
    bool is_batched;
    bool is_link;   /* of a chain that only writes or adds to a carried value, or that value */
    bool is_summed; /* a product that only a link adds up, so that steps become more depth */
    int stage;
} Role;

typedef struct {
    Recurrence recurrence;
    Role *roles; /* by a vertex's id */
    int stage_count;
    Size rows; /* that a step gives the largest product */
} Staging;

/* False if nothing in the loop is worth batching. */
bool batch_choose_stages(IrModule *module, IrNode *loop, Staging *staging);

/* The steps [start, start + steps) of a loop. */
typedef struct {
    IrBuilder builder;
    const IrNode *loop;
    Size start, steps;
    Map wide; /* a value of the body -> that value at every step, along a new first axis */
} Tile;

bool batch_can_widen(const IrNode *loop, const IrNode *node);

/* These need the node's operands from the body in tile->wide. */
IrValue *batch_widen(Tile *tile, const IrNode *node);
IrValue *batch_sum_product(Tile *tile, const IrNode *product);

/* Applies every step of a link to `total`. `sum` is its other operand, if already summed. */
IrValue *batch_widen_link(Tile *tile, const IrNode *link, IrValue *total, IrValue *operand,
                          IrValue *sum);

#endif
