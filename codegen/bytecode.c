#include "codegen/bytecode.h"

#include "codegen/bytecode_nest.h"
#include "runtime/vm/matmul.h"

typedef VEC(VmInstruction) Instructions;

/* A size that depends only on the method's symbols is computed once, in the prologue. Any other is
 * computed by each statement that needs it, in temporary registers. */
typedef struct {
    Arena *arena, *scratch;
    VmCode *code;
    Instructions prologue, body;
    VEC(int64_t) registers;
    Map fixed;            /* Size -> register: the method's symbols, and what follows from them */
    Map variables;        /* the other symbols */
    VEC(Size) computed;   /* by the current statement... */
    VEC(int) temporaries; /* ...into these */
} Emitter;

/* Registers. */

static int new_register(Emitter *emitter, int64_t first_value) {
    VEC_PUSH(emitter->arena, &emitter->registers, first_value);
    return emitter->registers.count - 1;
}

static int remember(Emitter *emitter, Map *map, Size size, int number) {
    map_put(emitter->scratch, map, size, arena_copy(emitter->scratch, &number, sizeof(number)));
    return number;
}

static int new_temporary(Emitter *emitter, Size size) {
    int index = emitter->computed.count;
    if (index == emitter->temporaries.count)
        VEC_PUSH(emitter->scratch, &emitter->temporaries, new_register(emitter, 0));
    VEC_PUSH(emitter->scratch, &emitter->computed, size);
    return emitter->temporaries.items[index];
}

static int emit(Emitter *emitter, VmInstruction instruction) {
    VEC_PUSH(emitter->scratch, &emitter->body, instruction);
    return emitter->body.count - 1;
}

static int register_of(Emitter *emitter, Size size) {
    const int *known = map_get(&emitter->fixed, size);
    if (!known)
        known = map_get(&emitter->variables, size);
    if (known)
        return *known;
    if (size_is_constant(size))
        return remember(emitter, &emitter->fixed, size, new_register(emitter, size->value));
    if (size->kind == SIZE_SYMBOL)
        return remember(emitter, &emitter->variables, size, new_register(emitter, 0));
    for (int index = 0; index < emitter->computed.count; index++)
        if (emitter->computed.items[index] == size)
            return emitter->temporaries.items[index];

    VmInstruction instruction = {.opcode = VM_SIZE, .kind = codegen_size_kind(size->kind)};
    instruction.left = register_of(emitter, size->left);
    instruction.right = register_of(emitter, size->right);
    if (map_get(&emitter->fixed, size->left) && map_get(&emitter->fixed, size->right)) {
        instruction.target = remember(emitter, &emitter->fixed, size, new_register(emitter, 0));
        VEC_PUSH(emitter->scratch, &emitter->prologue, instruction);
    } else {
        instruction.target = new_temporary(emitter, size);
        emit(emitter, instruction);
    }
    return instruction.target;
}

static int constant(Emitter *emitter, SizePool *pool, int64_t value) {
    return register_of(emitter, size_constant(pool, value));
}

static void emit_move(Emitter *emitter, int target, int source) {
    emit(emitter, (VmInstruction){.opcode = VM_MOVE, .target = target, .left = source});
}

/* Operands. */

static VmRef lower_ref(Emitter *emitter, const PlanRef *ref) {
    static const VmSpace spaces[] = {
        [PLAN_INPUT] = VM_INPUT,         [PLAN_OUTPUT] = VM_OUTPUT, [PLAN_WEIGHTS] = VM_WEIGHTS,
        [PLAN_WORKSPACE] = VM_WORKSPACE, [PLAN_HEAP] = VM_HEAP,
    };
    VmRef lowered = {.space = VM_NOWHERE, .dtype = ref->type.dtype, .rank = ref->type.rank};
    if (ref->buffer) {
        lowered.space = spaces[ref->buffer->space];
        lowered.index = ref->buffer->index;
    }
    if (lowered.space == VM_WEIGHTS || lowered.space == VM_WORKSPACE)
        lowered.start = register_of(emitter, ref->buffer->offset);
    lowered.offset = register_of(emitter, ref->offset);
    for (int axis = 0; axis < ref->type.rank; axis++) {
        lowered.shape[axis] = register_of(emitter, ref->type.shape[axis]);
        lowered.strides[axis] = register_of(emitter, ref->strides[axis]);
    }
    return lowered;
}

static VmOperands *lower_operands(Emitter *emitter, const PlanStatement *statement,
                                  const Size *sizes, int size_count) {
    VmOperands *operands = ARENA_NEW(emitter->arena, VmOperands);
    VmRef *refs = ARENA_ARRAY(emitter->arena, VmRef, statement->refs.count);
    for (int index = 0; index < statement->refs.count; index++)
        refs[index] = lower_ref(emitter, &statement->refs.items[index]);
    *operands = (VmOperands){.site = statement->site,
                             .refs = refs,
                             .ref_count = statement->refs.count,
                             .size_count = size_count < VM_MAX_SIZES ? size_count : VM_MAX_SIZES,
                             .batch = statement->batch,
                             .depth = statement->depth};
    for (int index = 0; index < operands->size_count; index++)
        operands->sizes[index] = register_of(emitter, sizes[index]);
    return operands;
}

static VmOperands *emit_with_operands(Emitter *emitter, VmOpcode opcode,
                                      const PlanStatement *statement, const Size *sizes,
                                      int size_count) {
    VmOperands *operands = lower_operands(emitter, statement, sizes, size_count);
    emit(emitter, (VmInstruction){.opcode = opcode, .operands = operands});
    return operands;
}

/* Control. */

static void emit_block(Emitter *emitter, const PlanBlock *block);

static int emit_jump_unless(Emitter *emitter, int condition) {
    return emit(emitter, (VmInstruction){.opcode = VM_JUMP_UNLESS, .left = condition});
}

static void land_jump(Emitter *emitter, int jump) {
    emitter->body.items[jump].target = emitter->body.count;
}

static void emit_loop(Emitter *emitter, const PlanStatement *loop) {
    SizePool *pool = loop->symbols.items[0]->pool;
    int index = register_of(emitter, loop->symbols.items[0]);
    int count = new_register(emitter, 0), has_more = new_temporary(emitter, NULL);
    int one = constant(emitter, pool, 1);
    emit_move(emitter, count, register_of(emitter, loop->sizes.items[0]));
    emit_move(emitter, index, constant(emitter, pool, 0));
    int top = emit(emitter, (VmInstruction){VM_SIZE, RT_SIZE_ADD, has_more, index, one, NULL});
    emit(emitter, (VmInstruction){VM_SIZE, RT_SIZE_LE, has_more, has_more, count, NULL});
    int leave = emit_jump_unless(emitter, has_more);
    emit_block(emitter, &loop->blocks[0]);
    emit(emitter, (VmInstruction){VM_SIZE, RT_SIZE_ADD, index, index, one, NULL});
    emit(emitter, (VmInstruction){.opcode = VM_JUMP, .target = top});
    land_jump(emitter, leave);
}

static void emit_parallel(Emitter *emitter, const PlanStatement *loop) {
    VmInstruction parallel = {.opcode = VM_PARALLEL};
    parallel.left = register_of(emitter, loop->sizes.items[0]);
    parallel.right = register_of(emitter, loop->symbols.items[0]);
    parallel.operands = lower_operands(emitter, loop, NULL, 0);
    int start = emit(emitter, parallel);
    emit_block(emitter, &loop->blocks[0]);
    emit(emitter, (VmInstruction){.opcode = VM_RETURN});
    land_jump(emitter, start);
}

static void emit_while(Emitter *emitter, const PlanStatement *loop) {
    int top = emitter->body.count;
    int leave = emit_jump_unless(emitter, register_of(emitter, loop->sizes.items[0]));
    emit_block(emitter, &loop->blocks[0]);
    emit(emitter, (VmInstruction){.opcode = VM_JUMP, .target = top});
    land_jump(emitter, leave);
}

static void emit_if(Emitter *emitter, const PlanStatement *branch) {
    int to_else = emit_jump_unless(emitter, register_of(emitter, branch->sizes.items[0]));
    emit_block(emitter, &branch->blocks[0]);
    int to_end = emit(emitter, (VmInstruction){.opcode = VM_JUMP});
    land_jump(emitter, to_else);
    emit_block(emitter, &branch->blocks[1]);
    land_jump(emitter, to_end);
}

static void emit_check(Emitter *emitter, const PlanStatement *check) {
    Size condition = check->sizes.items[0];
    VmInstruction test = {.opcode = VM_SIZE, .kind = RT_SIZE_EQ};
    test.left = register_of(emitter, condition);
    test.right = constant(emitter, condition->pool, 0);
    test.target = new_temporary(emitter, NULL);
    emit(emitter, test);
    int passed = emit_jump_unless(emitter, test.target);
    emit_with_operands(emitter, VM_FAIL, check, check->sizes.items + 1, check->sizes.count - 1);
    land_jump(emitter, passed);
}

/* Symbols. */

static void emit_assign(Emitter *emitter, const PlanStatement *assign) {
    int *values = ARENA_ARRAY(emitter->scratch, int, assign->sizes.count);
    for (int index = 0; index < assign->sizes.count; index++) {
        values[index] = new_temporary(emitter, NULL);
        emit_move(emitter, values[index], register_of(emitter, assign->sizes.items[index]));
    }
    for (int index = 0; index < assign->sizes.count; index++)
        emit_move(emitter, register_of(emitter, assign->symbols.items[index]), values[index]);
}

static void emit_reads(Emitter *emitter, VmOpcode opcode, const PlanStatement *statement) {
    VmInstruction read = {.opcode = opcode,
                          .operands = lower_operands(emitter, statement, NULL, 0)};
    for (int index = 0; index < statement->symbols.count; index++) {
        read.target = register_of(emitter, statement->symbols.items[index]);
        if (opcode == VM_SHAPE)
            read.left = register_of(emitter, statement->sizes.items[index]);
        emit(emitter, read);
    }
}

/* Statements. */

static RtKernel *find_kernel(const IrKernel *kernel) {
    static RtKernel *const kernels[] = {
#define KERNEL(name, operands, results, sizes, in_place) rt_kernel_##name,
#include "runtime/kernels.def"
#undef KERNEL
    };
    return kernels[kernel->id];
}

static void emit_nest(Emitter *emitter, const PlanStatement *statement) {
    VmOperands *operands = emit_with_operands(emitter, VM_NEST, statement, statement->nest->shape,
                                              statement->nest->rank);
    operands->nest =
        codegen_bytecode_nest(emitter->arena, emitter->scratch, statement, emitter->code);
}

static void emit_statement(Emitter *emitter, const PlanStatement *statement) {
    const Size *sizes = statement->sizes.items;
    int count = statement->sizes.count;
    emitter->computed.count = 0;
    switch (statement->kind) {
    case PLAN_NEST: emit_nest(emitter, statement); break;
    case PLAN_MATMUL: emit_with_operands(emitter, VM_MATMUL, statement, sizes, count); break;
    case PLAN_CALL:
        emit_with_operands(emitter, VM_KERNEL, statement, sizes, count)->kernel =
            find_kernel(statement->kernel);
        break;
    case PLAN_LOOP: emit_loop(emitter, statement); break;
    case PLAN_PARALLEL: emit_parallel(emitter, statement); break;
    case PLAN_WHILE: emit_while(emitter, statement); break;
    case PLAN_IF: emit_if(emitter, statement); break;
    case PLAN_ASSIGN: emit_assign(emitter, statement); break;
    case PLAN_ITEM: emit_reads(emitter, VM_ITEM, statement); break;
    case PLAN_SHAPE: emit_reads(emitter, VM_SHAPE, statement); break;
    case PLAN_RESERVE: emit_with_operands(emitter, VM_RESERVE, statement, NULL, 0); break;
    case PLAN_CHECK: emit_check(emitter, statement); break;
    }
}

static void emit_block(Emitter *emitter, const PlanBlock *block) {
    for (int index = 0; index < block->count; index++)
        emit_statement(emitter, block->items[index]);
}

static const VmInstruction *join_prologue_and_body(const Emitter *emitter) {
    int start = emitter->prologue.count;
    VmInstruction *all = ARENA_ARRAY(emitter->arena, VmInstruction, start + emitter->body.count);
    for (int index = 0; index < start; index++)
        all[index] = emitter->prologue.items[index];
    for (int index = 0; index < emitter->body.count; index++) {
        VmInstruction instruction = emitter->body.items[index];
        VmOpcode opcode = instruction.opcode;
        if (opcode == VM_JUMP || opcode == VM_JUMP_UNLESS || opcode == VM_PARALLEL)
            instruction.target += start;
        all[start + index] = instruction;
    }
    return all;
}

static const VmCode *emit_function(Arena *arena, Arena *scratch, const PlanFunction *function) {
    VmCode *code = ARENA_NEW(arena, VmCode);
    Emitter emitter = {.arena = arena, .scratch = scratch, .code = code};
    remember(&emitter, &emitter.fixed, function->threads, new_register(&emitter, 0));
    for (int index = 0; index < function->symbols.count; index++)
        remember(&emitter, &emitter.fixed, function->symbols.items[index],
                 new_register(&emitter, 0));
    emit_block(&emitter, &function->body);
    emit(&emitter, (VmInstruction){.opcode = VM_RETURN});

    code->instructions = join_prologue_and_body(&emitter);
    code->registers = emitter.registers.items;
    code->register_count = emitter.registers.count;
    code->symbol_count = function->symbols.count;
    return code;
}

int codegen_bytecode_vector_bytes(void) {
    return vm_vector_bytes();
}

const RtProgram *codegen_bytecode(Arena *arena, const Plan *plan) {
    CodegenProgram result = codegen_program(arena, plan);
    for (int index = 0; index < plan->functions.count; index++) {
        const VmCode *code =
            emit_function(arena, plan->module->arena, plan->functions.items[index]);
        result.methods[index].entry = vm_entry;
        result.methods[index].code = code;
        result.methods[index].frame_bytes = vm_frame_bytes(code);
    }
    result.program->weights = codegen_weights(arena, plan);
    result.program->stores_sites = true;
    return result.program;
}
