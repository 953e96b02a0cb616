/* Entry points: sizes, references and statements. */
#include "codegen/llvm/lower.h"

/* A function that holds statements: an entry point, or the body of a parallel loop. */
typedef struct {
    Emitter *e;
    Value call;
    Sizes symbols; /* in order of first assignment */
    Map variables; /* by symbol */
    Map evaluated; /* by size, for the current statement: equal sizes become one argument */
    bool in_step;  /* of an innermost loop */
} Frame;

static void lower_block(Frame *frame, const PlanBlock *block);

/* The runtime's structures have the same layout on every target. */
static Value field(Emitter *e, Value structure, size_t offset) {
    return emit_offset(e, e->i8, structure, emit_int(e, (int64_t)offset));
}

static Value item(Emitter *e, Type type, Value array, int index) {
    return emit_offset(e, type, array, emit_int(e, index));
}

/* A pointer that does not change during the call, so that its load may leave a loop. */
static Value load_fixed(Emitter *e, Value address) {
    static const char kind[] = "invariant.load";
    Value load = emit_load(e, e->pointer, address);
    LLVMSetMetadata(load, LLVMGetMDKindIDInContext(e->context, kind, sizeof(kind) - 1),
                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, NULL, 0)));
    return load;
}

static Value call_pointer(const Frame *frame, size_t offset) {
    return load_fixed(frame->e, field(frame->e, frame->call, offset));
}

static Value array_of(Emitter *e, const Value *values, int count) {
    Value array = emit_array(e, e->i64, count);
    for (int i = 0; i < count; i++)
        emit_store(e, values[i], item(e, e->i64, array, i));
    return array;
}

/* Sizes. */

static void assign(Frame *frame, Size symbol, Value value) {
    Value variable = map_get(&frame->variables, symbol);
    if (variable) {
        emit_set(frame->e, variable, value);
        return;
    }
    map_put(frame->e->arena, &frame->variables, symbol, emit_variable(frame->e, value));
    VEC_PUSH(frame->e->arena, &frame->symbols, symbol);
}

static Value floor_divide(Emitter *e, Value a, Value b) {
    Value quotient = lower_pointwise(e, OP_DIV, DTYPE_I64, (Value[]){a, b});
    Value rest = lower_pointwise(e, OP_FMOD, DTYPE_I64, (Value[]){a, b});
    Value zero = emit_int(e, 0);
    Value is_too_high =
        emit_select(e, emit_less(e, b, zero), emit_less(e, zero, rest), emit_less(e, rest, zero));
    return emit_sub(e, quotient, emit_convert(e, LLVMZExt, is_too_high, e->i64));
}

static Value combine_sizes(Emitter *e, SizeKind kind, Value a, Value b) {
    switch (kind) {
    case SIZE_ADD: return emit_add(e, a, b);
    case SIZE_MUL: return emit_mul(e, a, b);
    case SIZE_DIV: return floor_divide(e, a, b);
    case SIZE_MINIMUM: return emit_min(e, a, b);
    case SIZE_MAXIMUM: return emit_max(e, a, b);
    case SIZE_LE: return emit_convert(e, LLVMZExt, emit_at_most(e, a, b), e->i64);
    default: return emit_convert(e, LLVMZExt, emit_equal(e, a, b), e->i64);
    }
}

static Value evaluate(Frame *frame, Size size) {
    Emitter *e = frame->e;
    if (size_is_constant(size))
        return emit_int(e, size->value);
    Value value = map_get(&frame->evaluated, size);
    if (value)
        return value;
    if (size->kind == SIZE_SYMBOL) {
        value = emit_get(e, map_get(&frame->variables, size));
    } else {
        Value left = evaluate(frame, size->left);
        value = combine_sizes(e, size->kind, left, evaluate(frame, size->right));
    }
    map_put(e->arena, &frame->evaluated, size, value);
    return value;
}

static Value holds(Frame *frame, Size condition) {
    return emit_unequal(frame->e, evaluate(frame, condition), emit_int(frame->e, 0));
}

static Value *evaluate_all(Frame *frame, const Size *sizes, int count) {
    Value *values = ARENA_ARRAY(frame->e->arena, Value, count);
    for (int i = 0; i < count; i++)
        values[i] = evaluate(frame, sizes[i]);
    return values;
}

static Value array_of_sizes(Frame *frame, const Size *sizes, int count) {
    return array_of(frame->e, evaluate_all(frame, sizes, count), count);
}

/* References. */

static Value heap_field(const Frame *frame, const PlanBuffer *buffer, size_t offset) {
    return field(frame->e, call_pointer(frame, offsetof(RtCall, heap)),
                 (size_t)buffer->index * sizeof(RtBuffer) + offset);
}

static Value buffer_start(Frame *frame, const PlanBuffer *buffer) {
    Emitter *e = frame->e;
    if (buffer->space == PLAN_HEAP)
        return emit_load(e, e->pointer, heap_field(frame, buffer, offsetof(RtBuffer, data)));
    if (buffer->space == PLAN_INPUT || buffer->space == PLAN_OUTPUT) {
        size_t list =
            buffer->space == PLAN_INPUT ? offsetof(RtCall, inputs) : offsetof(RtCall, outputs);
        return load_fixed(e, item(e, e->pointer, call_pointer(frame, list), buffer->index));
    }
    size_t base =
        buffer->space == PLAN_WEIGHTS ? offsetof(RtCall, weights) : offsetof(RtCall, workspace);
    return emit_offset(e, e->i8, call_pointer(frame, base), evaluate(frame, buffer->offset));
}

static Value first_element(Frame *frame, const PlanRef *ref) {
    Value offset = evaluate(frame, ref->offset);
    if (!ref->buffer)
        return offset;
    return emit_offset(frame->e, lower_stored_type(frame->e, ref->type.dtype),
                       buffer_start(frame, ref->buffer), offset);
}

static Strided *evaluate_refs(Frame *frame, const PlanStatement *statement) {
    Strided *refs = ARENA_ARRAY(frame->e->arena, Strided, statement->refs.count);
    for (int i = 0; i < statement->refs.count; i++) {
        const PlanRef *ref = &statement->refs.items[i];
        refs[i] = (Strided){ref->type.dtype, ref->type.rank, first_element(frame, ref), {0}, {0}};
        for (int axis = 0; axis < ref->type.rank; axis++) {
            refs[i].shape[axis] = evaluate(frame, ref->type.shape[axis]);
            refs[i].strides[axis] = evaluate(frame, ref->strides[axis]);
        }
    }
    return refs;
}

/* Calls into the runtime. */

static void call_or_return(Emitter *e, const char *name, Value *arguments, int count) {
    Value succeeded = emit_call_external(e, name, e->i8, arguments, count);
    Branch failed =
        emit_if_rarely(e, emit_equal(e, emit_mask(e, succeeded, 1), LLVMConstNull(e->i8)));
    emit_early_return(e, LLVMConstNull(e->i8));
    emit_end_if(e, &failed);
}

static void lower_call(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    int words = (int)(sizeof(RtTensor) / sizeof(int64_t));
    Value tensors = emit_array(e, e->i64, statement->refs.count * words);
    for (int i = 0; i < statement->refs.count; i++) {
        const PlanRef *ref = &statement->refs.items[i];
        Value tensor = item(e, e->i64, tensors, i * words);
        emit_store(e, first_element(frame, ref), field(e, tensor, offsetof(RtTensor, data)));
        emit_store(e, emit_int(e, ref->type.dtype), field(e, tensor, offsetof(RtTensor, dtype)));
        emit_store(e, emit_int(e, ref->type.rank), field(e, tensor, offsetof(RtTensor, rank)));
        emit_store(e, array_of_sizes(frame, ref->type.shape, ref->type.rank),
                   field(e, tensor, offsetof(RtTensor, shape)));
    }
    Value arguments[] = {frame->call, emit_int(e, statement->site), tensors,
                         array_of_sizes(frame, statement->sizes.items, statement->sizes.count)};
    call_or_return(e, arena_printf(e->arena, "rt_kernel_%s", statement->kernel->name), arguments,
                   COUNT_OF(arguments));
}

static void lower_reserve(Frame *frame, const PlanRef *ref) {
    Emitter *e = frame->e;
    Value arguments[] = {frame->call, emit_int(e, ref->buffer->index),
                         emit_int(e, dtype_bytes(ref->type.dtype)), emit_int(e, ref->type.rank),
                         array_of_sizes(frame, ref->type.shape, ref->type.rank)};
    call_or_return(e, "rt_reserve", arguments, COUNT_OF(arguments));
}

static void lower_check(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    const Sizes *sizes = &statement->sizes;
    Branch failed = emit_if_rarely(e, emit_not(e, holds(frame, sizes->items[0])));
    Value arguments[] = {frame->call, emit_int(e, statement->site),
                         array_of_sizes(frame, sizes->items + 1, sizes->count - 1)};
    emit_call_external(e, "rt_fail", e->none, arguments, COUNT_OF(arguments));
    emit_early_return(e, LLVMConstNull(e->i8));
    emit_end_if(e, &failed);
}

/* Control flow. */

/* Hides a counter from strength reduction. Between kernels that saves nothing, and its search
 * takes seconds in a loop that holds hundreds of addresses. */
static Value opaque(Emitter *e, Value counter) {
    if (LLVMIsConstant(counter))
        return counter;
    Value hidden = emit_get(e, emit_variable(e, counter));
    LLVMSetVolatile(hidden, true);
    return hidden;
}

static bool has_loop(const PlanBlock *block) {
    for (int i = 0; i < block->count; i++) {
        const PlanStatement *statement = block->items[i];
        if (statement->kind == PLAN_LOOP || statement->kind == PLAN_WHILE ||
            has_loop(&statement->blocks[0]) || has_loop(&statement->blocks[1]))
            return true;
    }
    return false;
}

static void lower_loop_body(Frame *frame, const PlanBlock *body) {
    frame->in_step = !has_loop(body);
    lower_block(frame, body);
    frame->in_step = false;
}

static void lower_loop(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    Loop loop = emit_loop_begin(e, emit_int(e, 0), evaluate(frame, statement->sizes.items[0]), 1);
    assign(frame, statement->symbols.items[0], opaque(e, loop.index));
    lower_loop_body(frame, &statement->blocks[0]);
    emit_loop_end(e, &loop);
}

static void lower_while(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    Branch enters = emit_if(e, holds(frame, statement->sizes.items[0]));
    LLVMBasicBlockRef again = emit_label(e);
    lower_loop_body(frame, &statement->blocks[0]);
    emit_repeat_while(e, holds(frame, statement->sizes.items[0]), again);
    emit_end_if(e, &enters);
}

static void lower_if(Frame *frame, const PlanStatement *statement) {
    Branch branch = emit_if(frame->e, holds(frame, statement->sizes.items[0]));
    lower_block(frame, &statement->blocks[0]);
    emit_else(frame->e, &branch);
    lower_block(frame, &statement->blocks[1]);
    emit_end_if(frame->e, &branch);
}

static void assign_from(Frame *frame, const Sizes *symbols, Value array) {
    Emitter *e = frame->e;
    for (int i = 0; i < symbols->count; i++)
        assign(frame, symbols->items[i], emit_load(e, e->i64, item(e, e->i64, array, i)));
}

/* An RtTask whose closure holds the values of the outer symbols. Like an entry point it returns
 * whether it succeeded, which the runtime may ignore, since the plan promises that it does. */
static Value lower_task(const Frame *outer, const PlanStatement *statement) {
    Emitter *e = outer->e;
    LLVMBasicBlockRef caller = LLVMGetInsertBlock(e->builder);
    Value task = emit_function(e, "task", e->i8, (Type[]){e->pointer, e->pointer, e->i64}, 3);
    Frame frame = {.e = e, .call = LLVMGetParam(task, 0), .in_step = outer->in_step};
    assign_from(&frame, &outer->symbols, LLVMGetParam(task, 1));
    assign(&frame, statement->symbols.items[0], LLVMGetParam(task, 2));
    lower_block(&frame, &statement->blocks[0]);
    LLVMBuildRet(e->builder, LLVMConstInt(e->i8, 1, false));
    LLVMPositionBuilderAtEnd(e->builder, caller);
    return task;
}

static Value thread_count(const Frame *frame) {
    Emitter *e = frame->e;
    return emit_load(e, e->i64, field(e, frame->call, offsetof(RtCall, threads)));
}

static void lower_parallel(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    Value parts = evaluate(frame, statement->sizes.items[0]);
    Value closure = array_of_sizes(frame, frame->symbols.items, frame->symbols.count);
    Value task = lower_task(frame, statement);
    Branch is_alone =
        emit_if(e, emit_at_most(e, emit_min(e, parts, thread_count(frame)), emit_int(e, 1)));
    Loop part = emit_loop_begin(e, emit_int(e, 0), parts, 1);
    emit_call(e, task, (Value[]){frame->call, closure, part.index}, 3);
    emit_loop_end(e, &part);
    emit_else(e, &is_alone);
    emit_call_external(e, "rt_parallel", e->none, (Value[]){frame->call, task, closure, parts}, 4);
    emit_end_if(e, &is_alone);
}

/* Statements. */

static void lower_assign(Frame *frame, const PlanStatement *statement) {
    Value *values = evaluate_all(frame, statement->sizes.items, statement->sizes.count);
    for (int i = 0; i < statement->symbols.count; i++)
        assign(frame, statement->symbols.items[i], opaque(frame->e, values[i]));
}

static void lower_shape(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    Value shape = heap_field(frame, statement->refs.items[0].buffer, offsetof(RtBuffer, shape));
    for (int i = 0; i < statement->symbols.count; i++) {
        Value address = item(e, e->i64, shape, (int)statement->sizes.items[i]->value);
        assign(frame, statement->symbols.items[i], emit_load(e, e->i64, address));
    }
}

static void lower_statement(Frame *frame, const PlanStatement *statement) {
    Emitter *e = frame->e;
    if (e->options->profile) {
        Value at = call_pointer(frame, offsetof(RtCall, at));
        LLVMSetVolatile(emit_store(e, emit_int(e, statement->site), at), true);
    }
    switch (statement->kind) {
    case PLAN_NEST:
        lower_nest(e, statement, evaluate_refs(frame, statement), frame->in_step);
        break;
    case PLAN_MATMUL: {
        Strided *refs = evaluate_refs(frame, statement);
        lower_matmul(e, statement, refs, holds(frame, statement->sizes.items[0]));
        break;
    }
    case PLAN_CALL: lower_call(frame, statement); break;
    case PLAN_LOOP: lower_loop(frame, statement); break;
    case PLAN_PARALLEL: lower_parallel(frame, statement); break;
    case PLAN_WHILE: lower_while(frame, statement); break;
    case PLAN_IF: lower_if(frame, statement); break;
    case PLAN_ASSIGN: lower_assign(frame, statement); break;
    case PLAN_ITEM:
        assign_from(frame, &statement->symbols, first_element(frame, &statement->refs.items[0]));
        break;
    case PLAN_SHAPE: lower_shape(frame, statement); break;
    case PLAN_RESERVE: lower_reserve(frame, &statement->refs.items[0]); break;
    case PLAN_CHECK: lower_check(frame, statement); break;
    }
}

static void lower_block(Frame *frame, const PlanBlock *block) {
    frame->evaluated = (Map){0};
    for (int i = 0; i < block->count; i++) {
        lower_statement(frame, block->items[i]);
        frame->evaluated = (Map){0};
    }
}

const char *lower_entry_name(Arena *arena, const NativeOptions *options, int index) {
    return arena_printf(arena, "%sentry%d", options->prefix ? options->prefix : "", index);
}

void lower_plan(Emitter *e, const Plan *plan) {
    for (int i = 0; i < plan->functions.count; i++) {
        const PlanFunction *function = plan->functions.items[i];
        Value entry =
            emit_function(e, lower_entry_name(e->arena, e->options, i), e->i8, &e->pointer, 1);
        LLVMSetLinkage(entry, LLVMExternalLinkage);
        LLVMSetVisibility(entry, LLVMHiddenVisibility);
        Frame frame = {.e = e, .call = LLVMGetParam(entry, 0)};
        assign_from(&frame, &function->symbols, call_pointer(&frame, offsetof(RtCall, sizes)));
        if (function->threads)
            assign(&frame, function->threads, thread_count(&frame));
        lower_block(&frame, &function->body);
        LLVMBuildRet(e->builder, LLVMConstInt(e->i8, 1, false));
    }
}
