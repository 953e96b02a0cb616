/* Computes values at compile time, node by node, with the runtime's kernels. */
#include "passes/evaluate.h"

#include "runtime/array.h"
#include "runtime/call.h"

#include <string.h>

/* What loops may spend before they are left to run time. */
enum { MAX_LOOP_STEPS = 1 << 20, MAX_LOOP_BYTES = 1 << 29, MAX_CALL_ARGUMENTS = 16 };

/* The operations that one evaluation may do, and the elements that it may hold, beyond a multiple
 * of the elements of the constants that it reads. */
static const double MAX_WORK = 0x1p32, MAX_ELEMENTS = 0x1p28, PER_CONSTANT = 16;

/* A tensor whose elements are known. */
typedef struct {
    RtArray array;
    int rank;
    int64_t shape[MAX_RANK];
    bool is_owned; /* dense, and no other tensor shares its memory */
} Known;

typedef struct {
    IrModule *module;
    const IrValue *goal;
    bool read_globals;
    Arena *scratch;
    Map known; /* value -> Known, or for a size its symbol -> a constant Size */
    int steps; /* of all loops */
    double work, constants;
    void *saved; /* memory for the goal, in the module's arena */
} Evaluator;

static bool run_block(Evaluator *evaluator, const IrBlock *block);

static Known *known(const Evaluator *evaluator, const IrValue *value) {
    return map_get(&evaluator->known, value);
}

static Size bound_symbol(Size variable, void *data) {
    Size value = map_get(&((Evaluator *)data)->known, variable);
    return value ? value : variable;
}

static Size resolve(Evaluator *evaluator, Size size) {
    return size_rewrite(size, bound_symbol, evaluator);
}

static int64_t integer(Evaluator *evaluator, Size size) {
    return resolve(evaluator, size)->value;
}

static void bind_size(Evaluator *evaluator, const IrValue *value, int64_t number) {
    map_put(evaluator->scratch, &evaluator->known, value->symbol,
            size_constant(&evaluator->module->sizes, number));
}

static void bind(Evaluator *evaluator, const IrValue *value, Known tensor) {
    Known *slot = known(evaluator, value);
    if (!slot) {
        slot = ARENA_NEW(evaluator->scratch, Known);
        map_put(evaluator->scratch, &evaluator->known, value, slot);
    }
    *slot = tensor;
}

static size_t byte_count(Evaluator *evaluator, const Known *tensor) {
    size_t bytes = (size_t)dtype_bytes(tensor->array.dtype);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (__builtin_mul_overflow(bytes, tensor->shape[axis], &bytes))
            arena_fail(evaluator->scratch);
    return bytes;
}

/* The value's type laid densely over `data`. */
static Known dense(Evaluator *evaluator, const IrValue *value, const void *data) {
    Known tensor = {.array = {.data = (void *)data, .dtype = value->type.dtype},
                    .rank = value->type.rank};
    uint64_t stride = 1;
    for (int axis = tensor.rank - 1; axis >= 0; axis--) {
        tensor.shape[axis] = integer(evaluator, value->type.shape[axis]);
        tensor.array.strides[axis] = (int64_t)stride;
        stride *= (uint64_t)tensor.shape[axis];
    }
    return tensor;
}

/* Zeros. Only the goal's outlive the evaluation. */
static Known allocate(Evaluator *evaluator, const IrValue *value) {
    Known tensor = dense(evaluator, value, NULL);
    bool is_goal = value == evaluator->goal;
    Arena *arena = is_goal ? evaluator->module->arena : evaluator->scratch;
    tensor.array.data = arena_alloc(arena, byte_count(evaluator, &tensor), 1);
    tensor.is_owned = true;
    if (is_goal)
        evaluator->saved = tensor.array.data;
    return tensor;
}

static void copy_into(const RtArray *target, const Known *source) {
    rt_array_pointwise(OP_CAST, source->rank, source->shape, target, &source->array);
}

static Known copy_as(Evaluator *evaluator, const IrValue *value, const Known *source) {
    Known tensor = allocate(evaluator, value);
    copy_into(&tensor.array, source);
    return tensor;
}

/* Adds `scale` times an affine index to the position that `array` gives. */
static void add_index(Evaluator *evaluator, RtArray *array, int rank, Size index, int64_t scale) {
    Size rest = resolve(evaluator, index);
    Size zero = size_constant(rest->pool, 0);
    for (int axis = 0; axis < rank; axis++) {
        Size position = size_axis(rest->pool, axis);
        array->strides[axis] += scale * size_coefficient(rest, position)->value;
        rest = size_substitute(rest, position, zero);
    }
    array->offset += scale * rest->value;
}

/* The elements of `base` that the node's index reaches from `domain`. */
static bool reach(Evaluator *evaluator, const IrNode *node, const Known *base, Known *domain) {
    RtArray array = {base->array.data, base->array.dtype, base->array.offset, {0}};
    for (int k = 0; k < base->rank; k++) {
        RtArray position = {0};
        add_index(evaluator, &position, domain->rank, node->sizes.items[k], 1);
        int64_t low = position.offset, high = low;
        array.offset += base->array.strides[k] * position.offset;
        for (int axis = 0; axis < domain->rank; axis++) {
            int64_t span = position.strides[axis] * (domain->shape[axis] - 1);
            *(span < 0 ? &low : &high) += span;
            array.strides[axis] += base->array.strides[k] * position.strides[axis];
        }
        /* The check that guards this index is no input of the node, and may not have run. */
        if ((low < 0 || high >= base->shape[k]) && byte_count(evaluator, domain) > 0)
            return false;
    }
    domain->array = array;
    domain->is_owned = false;
    return true;
}

static bool run_write(Evaluator *evaluator, const IrNode *node, Known *result) {
    const IrValue *old = ir_operand(node, 0);
    const Known *base = known(evaluator, old), *source = known(evaluator, ir_operand(node, 1));
    bool in_place =
        base->is_owned && rewrite_sole_user(old) && ir_defining_block(old) == node->parent;
    *result = in_place ? *base : copy_as(evaluator, ir_result(node), base);
    Known target = *source;
    if (!reach(evaluator, node, result, &target))
        return false;
    if (node->op == OP_UPDATE)
        copy_into(&target.array, source);
    else
        rt_array_accumulate(source->rank, source->shape, &target.array, &source->array);
    return true;
}

static void run_concat(Evaluator *evaluator, const IrNode *node, const Known *result) {
    RtArray target = result->array;
    for (int i = 0; i < node->operands.count; i++) {
        const Known *part = known(evaluator, ir_operand(node, i));
        copy_into(&target, part);
        target.offset += part->shape[node->axis] * target.strides[node->axis];
    }
}

static void run_pointwise(Evaluator *evaluator, const IrNode *node, const Known *result) {
    RtArray operands[3];
    for (int i = 0; i < node->operands.count; i++) {
        const Known *operand = known(evaluator, ir_operand(node, i));
        operands[i] = operand->array;
        for (int axis = 0; axis < operand->rank; axis++)
            if (operand->shape[axis] == 1)
                operands[i].strides[axis] = 0;
    }
    rt_array_pointwise(node->op, result->rank, result->shape, &result->array, operands);
}

static void run_matmul(Evaluator *evaluator, const IrNode *node, const Known *result) {
    const Known *a = known(evaluator, ir_operand(node, 0));
    const Known *b = known(evaluator, ir_operand(node, 1));
    int64_t shape[MAX_RANK + 1];
    memcpy(shape, a->shape, sizeof(a->shape));
    shape[a->rank] = b->shape[b->rank - 1];
    rt_array_matmul(node->batch, a->rank - node->batch - node->depth, node->depth, shape,
                    &result->array, &a->array, &b->array);
}

/* A panel at a time, so that a transposed operand is read from few cache lines. */
static void run_pack(const IrNode *node, const Known *source, const Known *result) {
    int last = source->rank - 1;
    int64_t width = result->shape[last + 1], columns = source->shape[last];
    Known panel = *source;
    RtArray target = result->array;
    for (int axis = node->batch; axis <= last; axis++)
        target.strides[axis] = result->array.strides[axis + 1];
    for (int64_t start = 0; start < columns; start += width) {
        panel.shape[last] = columns - start < width ? columns - start : width;
        copy_into(&target, &panel);
        panel.array.offset += width * panel.array.strides[last];
        target.offset += result->array.strides[node->batch];
    }
}

static bool run_call(Evaluator *evaluator, const IrNode *node) {
    static RtKernel *const kernels[] = {
#define KERNEL(name, operands, results, sizes, in_place) rt_kernel_##name,
#include "runtime/kernels.def"
#undef KERNEL
    };
    int operands = node->operands.count, count = operands + node->results.count;
    if (count > MAX_CALL_ARGUMENTS || node->sizes.count > MAX_CALL_ARGUMENTS)
        return false;
    Known arrays[MAX_CALL_ARGUMENTS];
    RtTensor tensors[MAX_CALL_ARGUMENTS];
    int64_t sizes[MAX_CALL_ARGUMENTS];
    for (int i = 0; i < count; i++) {
        IrValue *value = i < operands ? ir_operand(node, i) : node->results.items[i - operands];
        Known *array = &arrays[i];
        if (i < operands && known(evaluator, value)->is_owned)
            *array = *known(evaluator, value);
        else if (i < operands)
            *array = copy_as(evaluator, value, known(evaluator, value));
        else
            bind(evaluator, value, *array = allocate(evaluator, value));
        if (i == operands && node->kernel->in_place)
            copy_into(&array->array, &arrays[0]);
        tensors[i] = (RtTensor){array->array.data, array->array.dtype, array->rank, array->shape};
    }
    for (int i = 0; i < node->sizes.count; i++)
        sizes[i] = integer(evaluator, node->sizes.items[i]);
    return kernels[node->kernel->id](NULL, 0, tensors, sizes);
}

static bool run_reshape(Evaluator *evaluator, const IrNode *node, Known *result) {
    const Known *source = known(evaluator, ir_operand(node, 0));
    if (byte_count(evaluator, source) != byte_count(evaluator, result))
        return false;
    *result = allocate(evaluator, ir_result(node));
    Known target = dense(evaluator, ir_operand(node, 0), result->array.data);
    copy_into(&target.array, source);
    return true;
}

static bool run_computation(Evaluator *evaluator, const IrNode *node, Known *result) {
    const Known *x = known(evaluator, ir_operand(node, 0));
    *result = allocate(evaluator, ir_result(node));
    if (op_is_pointwise(node->op))
        run_pointwise(evaluator, node, result);
    else if (op_is_reduction(node->op))
        rt_array_reduce(node->op, x->rank, x->shape, node->axes, &result->array, &x->array);
    else if (node->op == OP_CONCAT)
        run_concat(evaluator, node, result);
    else if (node->op == OP_MATMUL)
        run_matmul(evaluator, node, result);
    else if (node->op == OP_PACK)
        run_pack(node, x, result);
    else
        return false;
    return true;
}

static Known filled(Evaluator *evaluator, Known tensor, Scalar number) {
    memset(tensor.array.strides, 0, sizeof(tensor.array.strides));
    tensor.array.data = ARENA_NEW(evaluator->scratch, Scalar);
    rt_array_fill(0, tensor.shape, &tensor.array, number);
    return tensor;
}

/* A node with one result, a tensor. */
static bool run_tensor(Evaluator *evaluator, const IrNode *node) {
    Known result = dense(evaluator, ir_result(node), node->data);
    bool succeeded = true;
    for (int axis = 0; axis < result.rank; axis++)
        if (result.shape[axis] < 0)
            return false;
    switch (node->op) {
    case OP_CONSTANT: succeeded = node->data != NULL; break;
    case OP_FULL: result = filled(evaluator, result, node->number); break;
    case OP_EMPTY: result = allocate(evaluator, ir_result(node)); break;
    case OP_IOTA:
        result.array = (RtArray){.dtype = DTYPE_I64};
        add_index(evaluator, &result.array, result.rank, node->sizes.items[0], 1);
        break;
    case OP_VIEW:
        succeeded = reach(evaluator, node, known(evaluator, ir_operand(node, 0)), &result);
        break;
    case OP_RESHAPE: succeeded = run_reshape(evaluator, node, &result); break;
    case OP_UPDATE:
    case OP_ACCUMULATE: succeeded = run_write(evaluator, node, &result); break;
    default: succeeded = run_computation(evaluator, node, &result); break;
    }
    bind(evaluator, ir_result(node), result);
    return succeeded;
}

static bool run_load(Evaluator *evaluator, const IrNode *node) {
    const IrGlobal *global = node->global;
    if (!evaluator->read_globals || !global->data)
        return false;
    for (int axis = 0, symbols = 0; axis < global->rank; axis++)
        if (global->varying >> axis & 1)
            bind_size(evaluator, node->results.items[symbols++], global->shape[axis]);
    const IrValue *tensor = VEC_LAST(&node->results);
    bind(evaluator, tensor, dense(evaluator, tensor, global->data));
    return true;
}

/* Gives each of `targets` the value of that operand of `source`, all at once. */
static void pass_on(Evaluator *evaluator, const IrNode *source, IrValue *const *targets, int count,
                    Known *staging) {
    for (int i = 0; i < count; i++) {
        const IrValue *value = ir_operand(source, i);
        if (value->symbol) {
            staging[i].array.offset = integer(evaluator, value->symbol);
            continue;
        }
        staging[i] = *known(evaluator, value);
        staging[i].is_owned &=
            rewrite_sole_user(value) && ir_defining_block(value) == source->parent;
    }
    for (int i = 0; i < count; i++) {
        if (targets[i]->symbol)
            bind_size(evaluator, targets[i], staging[i].array.offset);
        else
            bind(evaluator, targets[i], staging[i]);
    }
}

static bool run_loop(Evaluator *evaluator, const IrNode *loop, Known *staging) {
    const IrBlock *body = loop->blocks[0];
    bool is_counted = loop->op == OP_LOOP;
    for (int64_t step = 0;; step++) {
        const IrNode *source = step == 0 ? loop : body->last;
        if (is_counted ? step >= integer(evaluator, loop->sizes.items[0])
                       : integer(evaluator, ir_operand(source, 0)->symbol) == 0) {
            pass_on(evaluator, source, loop->results.items, loop->results.count, staging);
            return true;
        }
        pass_on(evaluator, source, body->arguments.items + is_counted, loop->results.count,
                staging);
        if (is_counted)
            bind_size(evaluator, body->arguments.items[0], step);
        if (++evaluator->steps > MAX_LOOP_STEPS ||
            arena_footprint(evaluator->scratch) > MAX_LOOP_BYTES || !run_block(evaluator, body))
            return false;
    }
}

static bool run_forwarding(Evaluator *evaluator, const IrNode *node) {
    Known *staging = ARENA_ARRAY(evaluator->scratch, Known, node->results.count);
    if (rewrite_is_loop(node))
        return run_loop(evaluator, node, staging);
    const IrNode *source = node;
    if (node->op == OP_IF) {
        const IrBlock *taken = node->blocks[integer(evaluator, node->sizes.items[0]) ? 0 : 1];
        if (!run_block(evaluator, taken))
            return false;
        source = taken->last;
    }
    pass_on(evaluator, source, node->results.items, node->results.count, staging);
    return true;
}

static double element_count(Evaluator *evaluator, const IrValue *value) {
    double count = 1;
    for (int axis = 0; axis < value->type.rank; axis++)
        count *= (double)integer(evaluator, value->type.shape[axis]);
    return count;
}

/* False if the node is more than the budget has left. */
static bool spend(Evaluator *evaluator, const IrNode *node) {
    if (node->op == OP_CONSTANT || (node->op == OP_LOAD && !node->global->varying))
        evaluator->constants += element_count(evaluator, ir_result(node));
    bool is_free = node->op == OP_VIEW || op_info(node->op)->class > OP_CLASS_CALL ||
                   (op_info(node->op)->class == OP_CLASS_SOURCE && node->op != OP_EMPTY);
    if (is_free)
        return true;
    double made = 0, read = 0;
    for (int i = 0; i < node->results.count; i++)
        made += element_count(evaluator, node->results.items[i]);
    bool writes = node->op == OP_UPDATE || node->op == OP_ACCUMULATE; /* mostly in place */
    for (int i = writes; i < node->operands.count; i++)
        read += element_count(evaluator, ir_operand(node, i));
    if (node->op == OP_MATMUL) {
        const Known *b = known(evaluator, ir_operand(node, 1));
        read = element_count(evaluator, ir_operand(node, 0)) * (double)b->shape[b->rank - 1];
    }
    evaluator->work += read + (writes ? 0 : made);
    double held = (double)arena_footprint(evaluator->scratch) / sizeof(float);
    double earned = PER_CONSTANT * evaluator->constants;
    return evaluator->work <= MAX_WORK + earned &&
           held + made + (node->op == OP_CALL ? read : 0) <= MAX_ELEMENTS + earned;
}

static bool run_node(Evaluator *evaluator, const IrNode *node) {
    int64_t item = 0;
    if (!spend(evaluator, node))
        return false;
    switch (node->op) {
    case OP_SIZE:
        bind_size(evaluator, ir_result(node), integer(evaluator, node->sizes.items[0]));
        return true;
    case OP_ITEM:
        copy_into(&(RtArray){.data = &item, .dtype = DTYPE_I64},
                  known(evaluator, ir_operand(node, 0)));
        bind_size(evaluator, ir_result(node), item);
        return true;
    case OP_CHECK: return integer(evaluator, node->sizes.items[0]) != 0;
    case OP_LOAD: return run_load(evaluator, node);
    case OP_CALL: return run_call(evaluator, node);
    case OP_LOOP:
    case OP_WHILE:
    case OP_IF:
    case OP_DETACH:
    case OP_CUSTOM: return run_forwarding(evaluator, node);
    case OP_STORE:
    case OP_FUSED:
    case OP_GRAD: return false;
    default: return run_tensor(evaluator, node);
    }
}

static bool run_block(Evaluator *evaluator, const IrBlock *block) {
    for (const IrNode *node = block->first; node != block->last; node = node->next)
        if (!run_node(evaluator, node))
            return false;
    return true;
}

typedef struct {
    Evaluator *evaluator;
    VEC(const IrValue *) stack;
} Demand;

static bool is_known(const Evaluator *evaluator, const IrValue *value) {
    return map_get(&evaluator->known, value->symbol ? (const void *)value->symbol : value) != NULL;
}

/* Outside the setup, an item exists only because it could not be evaluated. Stopping there saves
 * each condition of a long chain from going through all those before it. */
static bool demand(IrValue *input, void *data) {
    Demand *demands = data;
    if (!demands->evaluator->read_globals && ir_defined_by(input, OP_ITEM))
        return false;
    if (!is_known(demands->evaluator, input))
        VEC_PUSH(demands->evaluator->scratch, &demands->stack, input);
    return input->node != NULL;
}

/* With a stack of its own, since a chain of nodes may be longer than the host's is deep. */
static bool reach_goal(void *data) {
    Evaluator *evaluator = data;
    Demand demands = {.evaluator = evaluator};
    if (!demand((IrValue *)evaluator->goal, &demands))
        return false;
    while (demands.stack.count > 0) {
        int count = demands.stack.count;
        const IrValue *value = VEC_LAST(&demands.stack);
        if (is_known(evaluator, value))
            demands.stack.count--;
        else if (!ir_each_input(value->node, demand, &demands) ||
                 (demands.stack.count == count && !run_node(evaluator, value->node)))
            return false;
    }
    if (evaluator->saved)
        return true;
    if (element_count(evaluator, evaluator->goal) >
        MAX_ELEMENTS + PER_CONSTANT * evaluator->constants)
        return false;
    copy_as(evaluator, evaluator->goal, known(evaluator, evaluator->goal));
    return true;
}

static bool reach_goal_guarded(void *data) {
    Evaluator *evaluator = data;
    return arena_guard(evaluator->scratch, reach_goal, evaluator);
}

const void *passes_evaluate(IrModule *module, const IrValue *value, bool read_globals) {
    if (value->symbol || ir_static_count(&value->type) < 0)
        return NULL;
    if (ir_defined_by(value, OP_CONSTANT))
        return value->node->data;
    Evaluator evaluator = {module, value, read_globals, .scratch = arena_create()};
    if (!evaluator.scratch)
        arena_fail(module->arena);
    bool succeeded = arena_guard(module->arena, reach_goal_guarded, &evaluator);
    bool exhausted = arena_exhausted(evaluator.scratch) || arena_exhausted(module->arena);
    arena_destroy(evaluator.scratch);
    if (exhausted)
        arena_fail(module->arena);
    return succeeded ? evaluator.saved : NULL;
}

Scalar evaluate_element(const void *data, DType dtype, int64_t position) {
    Scalar number = {0};
    RtArray target = {.data = &number, .dtype = dtype_is_float(dtype) ? DTYPE_F64 : DTYPE_I64};
    RtArray source = {.data = (void *)data, .dtype = dtype, .offset = position};
    rt_array_pointwise(OP_CAST, 0, &position, &target, &source);
    return number;
}

Scalar evaluate_on_numbers(const IrNode *node) {
    Scalar storage[4] = {{0}};
    RtArray arrays[4];
    int64_t no_shape = 0;
    int count = node->operands.count;
    for (int i = 0; i < count; i++) {
        arrays[i] = (RtArray){.data = &storage[i], .dtype = ir_operand(node, i)->type.dtype};
        rt_array_fill(0, &no_shape, &arrays[i], ir_operand(node, i)->node->number);
    }
    arrays[count] = (RtArray){.data = &storage[count], .dtype = ir_result(node)->type.dtype};
    rt_array_pointwise(node->op, 0, &no_shape, &arrays[count], arrays);
    return evaluate_element(&storage[count], arrays[count].dtype, 0);
}
