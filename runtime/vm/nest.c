/* One axis, the lane axis, is cut into rows. If it is an inner axis, a reduction folds each row
 * into one total. If it is an outer axis, each lane has a total of its own. */
#include "runtime/vm/nest.h"

#include "runtime/element.h"

typedef struct {
    const VmNest *nest;
    RtArray *arrays;
    VmRow *rows;
    const void **values; /* the current result of each step */

    int rank, outer;                          /* once axes are merged */
    int lane_axis;                            /* or -1, if there is only one position */
    int64_t length;                           /* of the lane axis */
    int64_t shape[MAX_RANK], index[MAX_RANK]; /* along the lane axis, these count rows */
} Run;

/* Choosing the loops. */

static bool continues(const Run *run, int axis, int previous, int64_t length) {
    for (int array = 0; array < run->nest->array_count; array++) {
        const int64_t *strides = run->arrays[array].strides;
        if ((uint64_t)strides[previous] != (uint64_t)strides[axis] * (uint64_t)length)
            return false;
    }
    return true;
}

/* Appends axes [first, end), leaving out those of size 1 and merging those that run on. */
static void add_axes(Run *run, const int64_t *shape, int first, int end) {
    int start = run->rank;
    for (int axis = first; axis < end; axis++) {
        if (shape[axis] == 1)
            continue;
        if (run->rank > start && continues(run, axis, run->rank - 1, shape[axis]))
            run->shape[run->rank - 1] *= shape[axis];
        else
            run->shape[run->rank++] = shape[axis];
        for (int array = 0; array < run->nest->array_count; array++)
            run->arrays[array].strides[run->rank - 1] = run->arrays[array].strides[axis];
    }
}

/* Roughly, nanoseconds per position: the start of each step, and each strided access. */
static double lane_cost(const Run *run, int axis) {
    int64_t count = run->shape[axis] < VM_ROW_LENGTH ? run->shape[axis] : VM_ROW_LENGTH;
    double cost = 8.0 * run->nest->step_count / (double)(count > 0 ? count : 1);
    for (int array = 0; array < run->nest->array_count; array++) {
        int64_t stride = run->arrays[array].strides[axis];
        cost += stride == 0 || stride == 1 ? 0 : stride > -16 && stride < 16 ? 0.5 : 2;
    }
    return cost;
}

static void choose_lane_axis(Run *run) {
    run->lane_axis = run->rank - 1;
    run->length = 1;
    if (run->rank == 0)
        return;
    for (int axis = run->rank - 2; axis >= 0; axis--)
        if (lane_cost(run, axis) < lane_cost(run, run->lane_axis))
            run->lane_axis = axis;
    run->length = run->shape[run->lane_axis];
    run->shape[run->lane_axis] = (run->length + VM_ROW_LENGTH - 1) / VM_ROW_LENGTH;
}

static bool lanes_are_inner(const Run *run) {
    return run->lane_axis >= run->outer;
}

static int longest_row(const Run *run) {
    return run->length < VM_ROW_LENGTH ? (int)run->length : VM_ROW_LENGTH;
}

static int current_row_length(const Run *run) {
    int64_t left = run->length - (run->rank > 0 ? run->index[run->lane_axis] * VM_ROW_LENGTH : 0);
    return left < VM_ROW_LENGTH ? (int)left : VM_ROW_LENGTH;
}

/* Steps. */

typedef struct {
    int64_t first, stride;
} Span;

/* Sums wrap, since those of an array without data are values and not addresses. */
static Span current_span(const Run *run, const RtArray *array) {
    uint64_t first = (uint64_t)array->offset;
    for (int axis = 0; axis < run->rank; axis++) {
        uint64_t position = run->index[axis] * (axis == run->lane_axis ? VM_ROW_LENGTH : 1);
        first += position * (uint64_t)array->strides[axis];
    }
    return (Span){(int64_t)first, run->rank > 0 ? array->strides[run->lane_axis] : 1};
}

static const void *load(const Run *run, const VmStep *step, int count, VmRow *row) {
    const RtArray *array = &run->arrays[step->array];
    Span span = current_span(run, array);
    if (!array->data) {
        for (int i = 0; i < count; i++)
            row->room[i].integer = (int64_t)((uint64_t)span.first + i * (uint64_t)span.stride);
        return row;
    }
    int bytes = dtype_bytes(array->dtype);
    const char *first = (const char *)array->data + span.first * bytes;
    if (step->may_borrow && span.stride == 1 && array->dtype != DTYPE_BOOL)
        return first;
    vm_row_move(bytes, count, row, 1, first, span.stride);
    if (array->dtype == DTYPE_BOOL)
        for (int i = 0; i < count; i++)
            ((uint8_t *)row)[i] = ((uint8_t *)row)[i] != 0;
    return row;
}

static void store(const Run *run, const VmStep *step, int count) {
    const RtArray *array = &run->arrays[step->array];
    Span span = current_span(run, array);
    int bytes = dtype_bytes(array->dtype);
    vm_row_move(bytes, count, (char *)array->data + span.first * bytes, span.stride,
                run->values[step->operands[0]], 1);
}

static DType operand_type(const Run *run, const VmStep *step) {
    return run->nest->steps[step->operands[0]].dtype;
}

static void compute(const Run *run, const VmStep *step, int count, VmRow *row) {
    const void *a = run->values[step->operands[0]];
    const void *b = op_info(step->op)->operands > 1 ? run->values[step->operands[1]] : NULL;
    if (step->op == OP_CAST)
        vm_row_cast(step->dtype, operand_type(run, step), count, row, a);
    else if (step->op == OP_SELECT)
        vm_row_select(dtype_bytes(step->dtype), count, row, a, b, run->values[step->operands[2]]);
    else
        vm_row_compute(step->op, operand_type(run, step), count, row, a, b);
}

static void reduce(const Run *run, const VmStep *step, int count) {
    Scalar *totals = run->rows[step->row + 1].room;
    (lanes_are_inner(run) ? vm_row_fold : vm_row_combine)(step->op, step->dtype, count, totals,
                                                          run->values[step->operands[0]]);
}

static void run_steps(const Run *run, const VmStage *stage, int count) {
    for (int index = stage->first; index < stage->end; index++) {
        const VmStep *step = &run->nest->steps[index];
        VmRow *row = &run->rows[step->row];
        if (step->op == OP_LOAD)
            run->values[index] = load(run, step, count, row);
        else if (step->op == OP_STORE)
            store(run, step, count);
        else if (op_is_reduction(step->op))
            reduce(run, step, count);
        else if (step->op != OP_FULL)
            compute(run, step, count, row);
    }
}

/* Stages. `width` is the number of outer positions that run at once. */

static void start_totals(const Run *run, const VmStage *stage, int width) {
    for (int index = stage->first; index < stage->end; index++) {
        const VmStep *step = &run->nest->steps[index];
        if (!op_is_reduction(step->op))
            continue;
        Scalar identity = vm_identity(step->op, step->dtype);
        for (int lane = 0; lane < width; lane++)
            run->rows[step->row + 1].room[lane] = identity;
    }
}

/* Leaves the stage's results as later stages expect them: in their own type, and in every lane. */
static void share_results(const Run *run, const VmStage *stage, int width) {
    for (int index = stage->first; index < stage->end; index++) {
        const VmStep *step = &run->nest->steps[index];
        if (!step->is_shared || step->op == OP_FULL)
            continue;
        VmRow *row = &run->rows[step->row];
        if (op_is_reduction(step->op))
            for (int lane = 0; lane < width; lane++)
                rt_set_scalar(row, step->dtype, lane, row[1].room[lane]);
        if (lanes_are_inner(run))
            vm_row_move(dtype_bytes(step->dtype), longest_row(run), row, 1, row, 0);
    }
}

static void run_stage(Run *run, const VmStage *stage, int width) {
    start_totals(run, stage, width);
    if (!stage->is_sweep)
        run_steps(run, stage, width);
    else if (vm_product(run->shape + run->outer, run->rank - run->outer) > 0)
        do
            run_steps(run, stage, current_row_length(run));
        while (vm_advance(run->index, run->shape, run->outer, run->rank));
    share_results(run, stage, width);
}

static void start_values(const Run *run) {
    int count = run->length > 0 ? longest_row(run) : 1;
    for (int index = 0; index < run->nest->step_count; index++) {
        const VmStep *step = &run->nest->steps[index];
        VmRow *row = &run->rows[step->row];
        run->values[index] = row;
        if (step->op != OP_FULL)
            continue;
        rt_set_scalar(row, step->dtype, 0, step->number);
        vm_row_move(dtype_bytes(step->dtype), count, row, 1, row, 0);
    }
}

void vm_run_nest(const VmNest *nest, const int64_t *shape, RtArray *arrays, VmRow *rows,
                 const void **values) {
    int outer = nest->rank - nest->inner;
    for (int axis = 0; axis < outer; axis++)
        if (shape[axis] <= 0)
            return;
    Run run = {.nest = nest, .arrays = arrays, .rows = rows, .values = values};
    add_axes(&run, shape, 0, outer);
    run.outer = run.rank;
    add_axes(&run, shape, outer, nest->rank);
    choose_lane_axis(&run);

    start_values(&run);
    do {
        int width = lanes_are_inner(&run) ? 1 : current_row_length(&run);
        for (int stage = 0; stage < nest->stage_count; stage++)
            run_stage(&run, &nest->stages[stage], width);
    } while (vm_advance(run.index, run.shape, 0, run.outer));
}
