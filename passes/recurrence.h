/* How the nodes of a loop's body depend on each other, within a step and from one to the next. */
#ifndef RNNC_PASSES_RECURRENCE_H
#define RNNC_PASSES_RECURRENCE_H

#include "passes/rewrite.h"

/* A node of the body, or a carried value. A set of carried values has bit k % 64 for the kth. */
typedef struct {
    int id;          /* the position in `vertices` */
    IrNode *node;    /* NULL for a carried value, whose input is its next value */
    IrValues inputs; /* those that the body defines, but for the index */
    uint64_t reads;  /* the carried values that it depends on, over any number of steps */
    uint64_t feeds;  /* the carried values whose next value depends on it */
} Vertex;

typedef struct {
    IrModule *module;
    IrNode *loop;
    VEC(Vertex *) vertices; /* the carried values, then the nodes in order, but for the yield */
    Map definitions;
} Recurrence;

Recurrence recurrence_of(IrModule *module, IrNode *loop);

/* The vertex that defines `value`; NULL if it is the index, or comes from outside the body. */
static inline Vertex *recurrence_vertex(const Recurrence *recurrence, const IrValue *value) {
    return map_get(&recurrence->definitions, value);
}

/* Whether `value` may depend on what `vertex` gave in an earlier step. */
bool recurrence_feeds_back(const Recurrence *recurrence, const Vertex *vertex,
                           const IrValue *value);

/* Whether a step of this vertex may have to wait for its previous one. */
static inline bool recurrence_is_cyclic(const Vertex *vertex) {
    return (vertex->reads & vertex->feeds) != 0;
}

#endif
