/* Runs plans of one statement, built by hand, through the JIT. */
#ifndef RNNC_TESTS_UNIT_NATIVE_RIG_H
#define RNNC_TESTS_UNIT_NATIVE_RIG_H

#include "codegen/native.h"
#include "tests/unit/suite.h"

enum { RIG_MAX_SIZES = 4, RIG_MAX_REFS = 32 };

/* The targets to test: the host at 4, 8 and 16 lanes, then the baseline CPU. */
enum { RIG_TARGETS = 4 };

typedef struct {
    SizePool pool;
    NativeOptions options;
    PlanFunction function;
    PlanStatement statement;
    RtEntry entry;
    int64_t sizes[RIG_MAX_SIZES]; /* of the symbols */
    void *data[RIG_MAX_REFS];     /* by reference */
    bool guards_start;
} Rig;

Rig *rig_create(int target, PlanKind kind);

Size rig_constant(Rig *rig, int64_t value);
Size rig_symbol(Rig *rig); /* takes its value from the next of rig->sizes */

/* Adds a reference with a buffer of its own, and gives its index. NULL strides are dense. */
int rig_ref(Rig *rig, DType dtype, int rank, const Size *shape, const Size *strides, Size offset);

/* For a nest. Steps join the latest stage, and each gives its index. */
void rig_nest(Rig *rig, int rank, int inner, const Size *shape);
void rig_stage(Rig *rig, bool is_sweep);
int rig_load(Rig *rig, int ref);
int rig_step(Rig *rig, Op op, DType dtype, int first, int second);
void rig_store(Rig *rig, int ref, int step);

/* Gives the reference `count` elements, filled with NaN's bits, between pages that fault. They
 * touch the page after them; once rig->guards_start is set, the one before. */
void *rig_memory(Rig *rig, int ref, int64_t count);

/* Compiles the statement if it has not yet, and runs it. */
void rig_run(Rig *rig);

#endif
