/* Each op of runtime/array.h is a small loop nest. */
#include "runtime/array.h"

#include "runtime/vm/nest.h"

enum { MAX_STEPS = 6, MAX_ARRAYS = 4 };

typedef struct {
    VmStep steps[MAX_STEPS];
    RtArray arrays[MAX_ARRAYS];
    int step_count, array_count;
} Builder;

static int add_step(Builder *builder, VmStep step) {
    step.row = 2 * builder->step_count;
    builder->steps[builder->step_count] = step;
    return builder->step_count++;
}

static int add_load(Builder *builder, const RtArray *array) {
    builder->arrays[builder->array_count] = *array;
    return add_step(builder, (VmStep){.op = OP_LOAD,
                                      .dtype = array->dtype,
                                      .array = builder->array_count++,
                                      .may_borrow = true});
}

/* Stores the last step, and runs. With a reduction, the store is a stage of its own. */
static void finish(Builder *builder, int rank, int inner, const int64_t *shape,
                   const RtArray *result) {
    int last = builder->step_count - 1;
    bool reduces = op_is_reduction(builder->steps[last].op);
    builder->steps[last].is_shared = reduces;
    builder->arrays[builder->array_count] = *result;
    add_step(builder,
             (VmStep){.op = OP_STORE, .operands = {last}, .array = builder->array_count++});

    int end = builder->step_count;
    VmStage stages[] = {{true, 0, end - reduces}, {false, end - 1, end}};
    VmNest nest = {rank, inner, builder->array_count, end, 1 + reduces, builder->steps, stages};
    VmRow rows[2 * MAX_STEPS];
    const void *values[MAX_STEPS];
    vm_run_nest(&nest, shape, builder->arrays, rows, values);
}

void rt_array_pointwise(Op op, int rank, const int64_t *shape, const RtArray *result,
                        const RtArray *operands) {
    Builder builder = {0};
    VmStep step = {.op = op, .dtype = result->dtype};
    for (int index = 0; index < op_info(op)->operands; index++)
        step.operands[index] = add_load(&builder, &operands[index]);
    if (op != OP_CAST || result->dtype != operands[0].dtype)
        add_step(&builder, step);
    finish(&builder, rank, 0, shape, result);
}

void rt_array_fill(int rank, const int64_t *shape, const RtArray *result, Scalar number) {
    Builder builder = {0};
    add_step(&builder, (VmStep){.op = OP_FULL, .dtype = result->dtype, .number = number});
    finish(&builder, rank, 0, shape, result);
}

void rt_array_accumulate(int rank, const int64_t *shape, const RtArray *result, const RtArray *x) {
    /* One line at a time, along an axis on which the result's positions differ. */
    int64_t lines[MAX_RANK], index[MAX_RANK] = {0}, length = 1;
    int along = rank - 1;
    while (along >= 0 && result->strides[along] == 0)
        along--;
    if (vm_product(shape, rank) == 0)
        return;
    for (int axis = 0; axis < rank; axis++)
        lines[axis] = axis == along ? 1 : shape[axis];
    RtArray line[] = {{.data = result->data, .dtype = result->dtype},
                      {.data = x->data, .dtype = x->dtype}};
    if (along >= 0) {
        length = shape[along];
        line[0].strides[0] = result->strides[along];
        line[1].strides[0] = x->strides[along];
    }
    do {
        line[0].offset = result->offset + vm_dot(index, result->strides, rank);
        line[1].offset = x->offset + vm_dot(index, x->strides, rank);
        rt_array_pointwise(OP_ADD, 1, &length, &line[0], line);
    } while (vm_advance(index, lines, 0, rank));
}

/* Reduces the builder's last step along `axes`, which become the nest's inner ones. */
static void finish_reduction(Builder *builder, Op op, int rank, const int64_t *shape, unsigned axes,
                             const RtArray *result) {
    const Builder unsorted = *builder;
    RtArray totals = *result;
    int64_t sorted_shape[MAX_RANK];
    int inner = __builtin_popcount(axes & ((1U << rank) - 1));
    int next[] = {0, rank - inner};
    for (int axis = 0; axis < rank; axis++) {
        bool is_reduced = axes >> axis & 1;
        int place = next[is_reduced]++;
        sorted_shape[place] = shape[axis];
        totals.strides[place] = is_reduced ? 0 : result->strides[axis];
        for (int array = 0; array < builder->array_count; array++)
            builder->arrays[array].strides[place] = unsorted.arrays[array].strides[axis];
    }
    add_step(builder,
             (VmStep){.op = op, .dtype = result->dtype, .operands = {builder->step_count - 1}});
    finish(builder, rank, inner, sorted_shape, &totals);
}

void rt_array_reduce(Op op, int rank, const int64_t *shape, unsigned axes, const RtArray *result,
                     const RtArray *x) {
    Builder builder = {0};
    add_load(&builder, x);
    finish_reduction(&builder, op, rank, shape, axes, result);
}

/* The array with `count` axes of stride 0 inserted at `axis`. */
static RtArray broadcast(const RtArray *array, int rank, int axis, int count) {
    RtArray wider = *array;
    for (int place = axis; place < rank; place++)
        wider.strides[place] = place < axis + count ? 0 : array->strides[place - count];
    return wider;
}

void rt_array_matmul(int batch, int rows, int depth, const int64_t *shape, const RtArray *result,
                     const RtArray *a, const RtArray *b) {
    int rank = batch + rows + depth + 1;
    RtArray left = broadcast(a, rank, rank - 1, 1), right = broadcast(b, rank, batch, rows);
    RtArray sums = broadcast(result, rank, batch + rows, depth);
    Builder builder = {0};
    int x = add_load(&builder, &left), y = add_load(&builder, &right);
    if (b->dtype != a->dtype)
        y = add_step(&builder, (VmStep){.op = OP_CAST, .dtype = a->dtype, .operands = {y}});
    add_step(&builder, (VmStep){.op = OP_MUL, .dtype = a->dtype, .operands = {x, y}});
    unsigned axes = ((1U << depth) - 1) << (batch + rows);
    finish_reduction(&builder, OP_REDUCE_SUM, rank, shape, axes, &sums);
}
