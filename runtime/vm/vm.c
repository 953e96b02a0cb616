#include "runtime/vm/vm.h"

#include "runtime/element.h"
#include "runtime/vm/matmul.h"

/* What one thread runs with. Frame 0 is the method's, and the others serve parallel parts. */
typedef struct {
    RtCall *call;
    const VmCode *code;
    volatile int64_t *at; /* NULL inside a parallel part */
    VmRow *rows;
    int64_t *registers;
    RtArray *arrays;
    const void **values;
} Frame;

int64_t vm_frame_bytes(const VmCode *code) {
    size_t bytes = code->row_count * sizeof(VmRow) + code->register_count * sizeof(int64_t) +
                   code->array_count * sizeof(RtArray) + code->step_count * sizeof(void *);
    return (int64_t)(bytes / RT_ALIGNMENT + 1) * RT_ALIGNMENT;
}

static Frame frame_at(RtCall *call, int64_t index) {
    const VmCode *code = call->code;
    Frame frame = {.call = call, .code = code};
    frame.rows = (VmRow *)(call->frames + index * vm_frame_bytes(code));
    frame.registers = (int64_t *)(frame.rows + code->row_count);
    frame.arrays = (RtArray *)(frame.registers + code->register_count);
    frame.values = (const void **)(frame.arrays + code->array_count);
    return frame;
}

/* Operands. */

static void read_registers(const Frame *frame, int64_t *values, const int *registers, int count) {
    for (int index = 0; index < count; index++)
        values[index] = frame->registers[registers[index]];
}

static void *buffer_of(const Frame *frame, const VmRef *ref) {
    const RtCall *call = frame->call;
    switch (ref->space) {
    case VM_INPUT: return (void *)call->inputs[ref->index];
    case VM_OUTPUT: return call->outputs[ref->index];
    case VM_WEIGHTS: return (char *)call->weights + frame->registers[ref->start];
    case VM_WORKSPACE: return call->workspace + frame->registers[ref->start];
    case VM_HEAP: return call->heap[ref->index].data;
    default: return NULL;
    }
}

static void read_array(const Frame *frame, RtArray *array, const VmRef *ref) {
    array->data = buffer_of(frame, ref);
    array->dtype = ref->dtype;
    array->offset = frame->registers[ref->offset];
    read_registers(frame, array->strides, ref->strides, ref->rank);
}

/* Instructions. */

static void run_nest(const Frame *frame, const VmOperands *operands) {
    int64_t shape[MAX_RANK];
    read_registers(frame, shape, operands->sizes, operands->size_count);
    for (int index = 0; index < operands->ref_count; index++)
        read_array(frame, &frame->arrays[index], &operands->refs[index]);
    vm_run_nest(&operands->nest, shape, frame->arrays, frame->rows, frame->values);
}

static void run_matmul(const Frame *frame, const VmOperands *operands) {
    const VmRef *a = &operands->refs[0], *packed = &operands->refs[1], *result = &operands->refs[2];
    VmMatmul product;
    product.batch = operands->batch;
    product.depth = operands->depth;
    product.rows = a->rank - operands->batch - operands->depth;
    product.columns = frame->registers[result->shape[result->rank - 1]];
    product.panel_width = frame->registers[packed->shape[packed->rank - 1]];
    product.backwards = operands->size_count > 0 && frame->registers[operands->sizes[0]];
    read_registers(frame, product.shape, a->shape, a->rank);
    read_array(frame, &product.a, a);
    read_array(frame, &product.packed, packed);
    read_array(frame, &product.result, result);
    vm_matmul(&product);
}

static bool run_kernel(const Frame *frame, const VmOperands *operands) {
    RtTensor tensors[VM_MAX_TENSORS];
    int64_t shapes[VM_MAX_TENSORS][MAX_RANK], sizes[VM_MAX_SIZES];
    for (int index = 0; index < operands->ref_count; index++) {
        const VmRef *ref = &operands->refs[index];
        int64_t skipped = frame->registers[ref->offset] * dtype_bytes(ref->dtype);
        read_registers(frame, shapes[index], ref->shape, ref->rank);
        tensors[index] = (RtTensor){(char *)buffer_of(frame, ref) + skipped, ref->dtype, ref->rank,
                                    shapes[index]};
    }
    read_registers(frame, sizes, operands->sizes, operands->size_count);
    return operands->kernel(frame->call, operands->site, tensors, sizes);
}

static int64_t read_item(const Frame *frame, const VmRef *ref) {
    int64_t offset = frame->registers[ref->offset];
    return ref->space == VM_NOWHERE ? offset
                                    : rt_integer_at(buffer_of(frame, ref), ref->dtype, offset);
}

static bool reserve(const Frame *frame, const VmRef *ref) {
    int64_t shape[MAX_RANK];
    read_registers(frame, shape, ref->shape, ref->rank);
    return rt_reserve(frame->call, ref->index, dtype_bytes(ref->dtype), ref->rank, shape);
}

static bool fail(const Frame *frame, const VmOperands *operands) {
    int64_t values[VM_MAX_SIZES] = {0};
    read_registers(frame, values, operands->sizes, operands->size_count);
    rt_fail(frame->call, operands->site, values);
    return false;
}

static bool run(const Frame *frame, const VmInstruction *next);

typedef struct {
    const Frame *parent;
    const VmInstruction *instruction;
} Parallel;

static void run_part(RtCall *call, void *closure, int64_t part) {
    const Parallel *parallel = closure;
    Frame frame = frame_at(call, 1 + part % call->threads);
    memcpy(frame.registers, parallel->parent->registers,
           frame.code->register_count * sizeof(int64_t));
    frame.registers[parallel->instruction->right] = part;
    run(&frame, parallel->instruction + 1);
}

static void run_parallel(const Frame *frame, const VmInstruction *instruction) {
    int64_t parts = frame->registers[instruction->left];
    if (frame->at && frame->call->threads > 1 && parts > 1) {
        rt_parallel(frame->call, run_part, &(Parallel){frame, instruction}, parts);
        return;
    }
    for (int64_t part = 0; part < parts; part++) {
        frame->registers[instruction->right] = part;
        run(frame, instruction + 1);
    }
}

static bool run(const Frame *frame, const VmInstruction *next) {
    int64_t *registers = frame->registers;
    for (;;) {
        const VmInstruction *it = next++;
        const VmOperands *operands = it->operands;
        if (operands && frame->at)
            *frame->at = operands->site;
        switch (it->opcode) {
        case VM_SIZE:
            rt_size_apply(it->kind, registers[it->left], registers[it->right],
                          &registers[it->target]);
            break;
        case VM_MOVE: registers[it->target] = registers[it->left]; break;
        case VM_JUMP: next = frame->code->instructions + it->target; break;
        case VM_JUMP_UNLESS:
            if (!registers[it->left])
                next = frame->code->instructions + it->target;
            break;
        case VM_PARALLEL:
            run_parallel(frame, it);
            next = frame->code->instructions + it->target;
            break;
        case VM_RETURN: return true;
        case VM_NEST: run_nest(frame, operands); break;
        case VM_MATMUL: run_matmul(frame, operands); break;
        case VM_KERNEL:
            if (!run_kernel(frame, operands))
                return false;
            break;
        case VM_ITEM: registers[it->target] = read_item(frame, operands->refs); break;
        case VM_SHAPE:
            registers[it->target] =
                frame->call->heap[operands->refs->index].shape[registers[it->left]];
            break;
        case VM_RESERVE:
            if (!reserve(frame, operands->refs))
                return false;
            break;
        case VM_FAIL: return fail(frame, operands);
        }
    }
}

bool vm_entry(RtCall *call) {
    Frame frame = frame_at(call, 0);
    const VmCode *code = frame.code;
    frame.at = call->at;
    memcpy(frame.registers, code->registers, code->register_count * sizeof(int64_t));
    frame.registers[0] = call->threads;
    memcpy(frame.registers + 1, call->sizes, code->symbol_count * sizeof(int64_t));
    return run(&frame, code->instructions);
}
