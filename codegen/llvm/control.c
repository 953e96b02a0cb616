/* The control flow of emit.h: loops, branches, functions and outlining. */
#include "codegen/llvm/emit.h"

#include <string.h>

static LLVMBasicBlockRef new_block(Emitter *e, const char *name) {
    Value function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(e->builder));
    return LLVMAppendBasicBlockInContext(e->context, function, name);
}

/* Also keeps the blocks in the order in which they are filled, for readers of the text. */
static void continue_in(Emitter *e, LLVMBasicBlockRef block) {
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->builder));
    LLVMPositionBuilderAtEnd(e->builder, block);
}

Loop emit_loop_begin(Emitter *e, Value start, Value end, int64_t step) {
    return emit_loop_begin_by(e, start, end, emit_int(e, step));
}

Loop emit_loop_begin_by(Emitter *e, Value start, Value end, Value step) {
    int64_t span = 0, known_step = 0;
    emit_is_constant(step, &known_step);
    if (emit_is_constant(emit_sub(e, end, start), &span) && span > 0 && span <= known_step)
        return (Loop){.index = start};
    Loop loop = {.end = end, .step = step};
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    loop.body = new_block(e, "loop");
    loop.exit = new_block(e, "done");
    LLVMBuildCondBr(e->builder, emit_less(e, start, end), loop.body, loop.exit);
    continue_in(e, loop.body);
    loop.index = LLVMBuildPhi(e->builder, e->i64, "i");
    LLVMAddIncoming(loop.index, &start, &before, 1);
    return loop;
}

void emit_loop_end(Emitter *e, const Loop *loop) {
    if (!loop->body)
        return;
    Value next = LLVMBuildNSWAdd(e->builder, loop->index, loop->step, "");
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->builder);
    LLVMAddIncoming(loop->index, &next, &latch, 1);
    LLVMBuildCondBr(e->builder, emit_less(e, next, loop->end), loop->body, loop->exit);
    continue_in(e, loop->exit);
}

Loops emit_loops_begin(Emitter *e, int rank, const Value *shape, Value *position) {
    Loops loops = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        loops.axes[axis] = emit_loop_begin(e, emit_int(e, 0), shape[axis], 1);
        position[axis] = loops.axes[axis].index;
    }
    return loops;
}

void emit_loops_end(Emitter *e, const Loops *loops) {
    for (int axis = loops->rank - 1; axis >= 0; axis--)
        emit_loop_end(e, &loops->axes[axis]);
}

Branch emit_if(Emitter *e, Value condition) {
    LLVMBasicBlockRef taken = new_block(e, "then");
    Branch branch = {new_block(e, "else")};
    LLVMBuildCondBr(e->builder, condition, taken, branch.next);
    continue_in(e, taken);
    return branch;
}

Branch emit_if_rarely(Emitter *e, Value condition) {
    Value arguments[] = {condition, LLVMConstNull(e->i1)};
    return emit_if(e, emit_intrinsic(e, "llvm.expect", &e->i1, 1, arguments, 2));
}

void emit_else(Emitter *e, Branch *branch) {
    LLVMBasicBlockRef join = new_block(e, "join");
    LLVMBuildBr(e->builder, join);
    continue_in(e, branch->next);
    branch->next = join;
}

void emit_end_if(Emitter *e, const Branch *branch) {
    LLVMBuildBr(e->builder, branch->next);
    continue_in(e, branch->next);
}

LLVMBasicBlockRef emit_label(Emitter *e) {
    Branch label = {new_block(e, "again")};
    emit_end_if(e, &label);
    return label.next;
}

void emit_repeat_while(Emitter *e, Value condition, LLVMBasicBlockRef label) {
    LLVMBasicBlockRef exit = new_block(e, "done");
    LLVMBuildCondBr(e->builder, condition, label, exit);
    continue_in(e, exit);
}

void emit_early_return(Emitter *e, Value result) {
    LLVMBuildRet(e->builder, result);
    continue_in(e, new_block(e, "unreachable"));
}

static void add_attribute(Emitter *e, Value function, const char *key, const char *value) {
    LLVMAttributeRef attribute =
        value ? LLVMCreateStringAttribute(e->context, key, (unsigned)strlen(key), value,
                                          (unsigned)strlen(value))
              : LLVMCreateEnumAttribute(e->context,
                                        LLVMGetEnumAttributeKindForName(key, strlen(key)), 0);
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute);
}

Value emit_function(Emitter *e, const char *name, Type result, Type *parameters, int count) {
    Type type = LLVMFunctionType(result, parameters, (unsigned)count, false);
    Value function = LLVMAddFunction(e->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetUnnamedAddress(function, LLVMGlobalUnnamedAddr);
    add_attribute(e, function, "nounwind", NULL);
    add_attribute(e, function, "target-cpu", e->options->target.cpu);
    add_attribute(e, function, "tune-cpu", e->options->target.tuning);
    /* Otherwise LLVM halves 512-bit vectors on CPUs that it tunes for 256. */
    add_attribute(e, function, "min-legal-vector-width", "512");
    LLVMPositionBuilderAtEnd(e->builder,
                             LLVMAppendBasicBlockInContext(e->context, function, "entry"));
    return function;
}

Value emit_call(Emitter *e, Value function, Value *arguments, int count) {
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments,
                          (unsigned)count, "");
}

static Type *types_of(Emitter *e, const Value *values, int count) {
    Type *types = ARENA_ARRAY(e->arena, Type, count);
    for (int i = 0; i < count; i++)
        types[i] = LLVMTypeOf(values[i]);
    return types;
}

Value emit_call_external(Emitter *e, const char *name, Type result, Value *arguments, int count) {
    Value function = LLVMGetNamedFunction(e->module, name);
    if (!function) {
        Type type = LLVMFunctionType(result, types_of(e, arguments, count), (unsigned)count, false);
        function = LLVMAddFunction(e->module, name, type);
        add_attribute(e, function, "nounwind", NULL);
    }
    return emit_call(e, function, arguments, count);
}

Value emit_intrinsic(Emitter *e, const char *name, Type *types, int type_count, Value *arguments,
                     int count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    Value function = LLVMGetIntrinsicDeclaration(e->module, id, types, (size_t)type_count);
    return emit_call(e, function, arguments, count);
}

Value emit_unary(Emitter *e, const char *name, Value operand) {
    return emit_intrinsic(e, name, (Type[]){LLVMTypeOf(operand)}, 1, &operand, 1);
}

void emit_capture(Emitter *e, Outline *outline, Value *slots, int count) {
    for (int i = 0; i < count; i++)
        if (!LLVMIsConstant(slots[i]))
            VEC_PUSH(e->arena, &outline->captures, (Capture){&slots[i], slots[i]});
}

void emit_outline_begin(Emitter *e, Outline *outline, const char *name) {
    Value *arguments = ARENA_ARRAY(e->arena, Value, outline->captures.count);
    unsigned *parameter_of = ARENA_ARRAY(e->arena, unsigned, outline->captures.count);
    int count = 0;
    for (int i = 0; i < outline->captures.count; i++) {
        Value value = outline->captures.items[i].outside;
        int known = 0;
        while (known < count && arguments[known] != value)
            known++;
        if (known == count)
            arguments[count++] = value;
        parameter_of[i] = (unsigned)known;
    }
    outline->caller = LLVMGetInsertBlock(e->builder);
    Value function = emit_function(e, name, e->none, types_of(e, arguments, count), count);
    LLVMPositionBuilderAtEnd(e->builder, outline->caller);
    emit_call(e, function, arguments, count);
    LLVMPositionBuilderAtEnd(e->builder, LLVMGetEntryBasicBlock(function));
    for (int i = 0; i < outline->captures.count; i++)
        *outline->captures.items[i].slot = LLVMGetParam(function, parameter_of[i]);
}

void emit_outline_end(Emitter *e, const Outline *outline) {
    LLVMBuildRetVoid(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, outline->caller);
    for (int i = 0; i < outline->captures.count; i++)
        *outline->captures.items[i].slot = outline->captures.items[i].outside;
}
