#include "codegen/bytecode_nest.h"

typedef struct {
    Arena *scratch;
    VmStep *steps;
    int *last_use;
    VEC(int) free_rows;
    int row_count;
} Rows;

static int operand_count(Op op) {
    return op == OP_STORE ? 1 : op == OP_LOAD || op == OP_FULL ? 0 : op_info(op)->operands;
}

static void find_uses(Rows *rows, const PlanStage *stage) {
    for (int index = stage->first; index < stage->end; index++) {
        const VmStep *step = &rows->steps[index];
        rows->last_use[index] = index;
        for (int operand = 0; operand < operand_count(step->op); operand++) {
            int used = step->operands[operand];
            rows->last_use[used] = index;
            rows->steps[used].is_shared |= used < stage->first;
        }
    }
}

/* Any store might be to the memory that was loaded. */
static bool may_borrow(const Rows *rows, int load) {
    for (int index = load + 1; index < rows->last_use[load]; index++)
        if (rows->steps[index].op == OP_STORE)
            return false;
    return !rows->steps[load].is_shared;
}

static bool keeps_row(const VmStep *step) {
    return step->is_shared || step->op == OP_FULL || op_is_reduction(step->op);
}

/* Rows are reused as soon as they are free, so that a long nest stays in the first-level cache. */
static void assign_row(Rows *rows, int index) {
    VmStep *step = &rows->steps[index];
    if (keeps_row(step) || (step->op != OP_STORE && rows->free_rows.count == 0)) {
        step->row = rows->row_count;
        rows->row_count += op_is_reduction(step->op) ? 2 : 1;
    } else if (step->op != OP_STORE) {
        step->row = rows->free_rows.items[--rows->free_rows.count];
    }
    for (int operand = 0; operand < operand_count(step->op); operand++) {
        int used = step->operands[operand];
        if (rows->last_use[used] != index || keeps_row(&rows->steps[used]))
            continue;
        VEC_PUSH(rows->scratch, &rows->free_rows, rows->steps[used].row);
        rows->last_use[used] = -1; /* it may be the other operand too */
    }
}

static void raise_to(int *count, int needed) {
    *count = needed > *count ? needed : *count;
}

VmNest codegen_bytecode_nest(Arena *arena, Arena *scratch, const PlanStatement *statement,
                             VmCode *code) {
    const PlanNest *nest = statement->nest;
    int count = nest->steps.count;
    Rows rows = {.scratch = scratch,
                 .steps = ARENA_ARRAY(arena, VmStep, count),
                 .last_use = ARENA_ARRAY(scratch, int, count)};
    for (int index = 0; index < count; index++) {
        const PlanStep *step = &nest->steps.items[index];
        const int *operands = step->operands;
        rows.steps[index] = (VmStep){.op = step->op,
                                     .dtype = step->dtype,
                                     .operands = {operands[0], operands[1], operands[2]},
                                     .array = step->ref,
                                     .number = step->number};
    }

    VmStage *stages = ARENA_ARRAY(arena, VmStage, nest->stages.count);
    for (int index = 0; index < nest->stages.count; index++) {
        const PlanStage *stage = &nest->stages.items[index];
        stages[index] = (VmStage){stage->is_sweep, stage->first, stage->end};
        find_uses(&rows, stage);
    }
    for (int index = 0; index < count; index++) {
        rows.steps[index].may_borrow = rows.steps[index].op == OP_LOAD && may_borrow(&rows, index);
        assign_row(&rows, index);
    }

    raise_to(&code->row_count, rows.row_count);
    raise_to(&code->array_count, statement->refs.count);
    raise_to(&code->step_count, count);
    return (VmNest){nest->rank, nest->inner, statement->refs.count, count, nest->stages.count,
                    rows.steps, stages};
}
