/* Every op on every element type: native code against the VM, on all pairs of awkward values. */
#include "codegen/bytecode.h"
#include "ir/builder.h"
#include "passes/passes.h"
#include "runtime/element.h"
#include "tests/unit/native_rig.h"

static const double awkward[] = {
    0,      -0.0,    1,       -1,       2,         -3,    0.5,   -1.5,    2.5,
    7,      127,     -128,    200,      32767,     65519, 65520, 1.00391, 6.1e-05,
    3.1e-8, -0x1p31, -0x1p63, INFINITY, -INFINITY, 1e30,  NAN,
};

enum { SIDE = COUNT_OF(awkward), MOST_RESULTS = 64 };

static bool takes(Op op, DType dtype) {
    switch (op_info(op)->types) {
    case OP_TYPES_NUMBER: return !dtype_is_half(dtype) && dtype != DTYPE_BOOL;
    case OP_TYPES_FLOAT: return dtype_is_float(dtype) && !dtype_is_half(dtype);
    case OP_TYPES_BITS: return !dtype_is_float(dtype);
    default: return true;
    }
}

typedef struct {
    IrValue *values[MOST_RESULTS];
    const char *names[MOST_RESULTS];
    int count;
} Results;

static void add_result(Results *results, const char *name, IrValue *value) {
    ck_assert_int_lt(results->count, MOST_RESULTS);
    results->names[results->count] = name;
    results->values[results->count++] = value;
}

/* Functions of f32 have a test of their own, as have sums and products of floats, which depend on
 * their order. */
static void apply_all(IrBuilder *builder, IrValue *a, IrValue *b, Results *results) {
    DType dtype = a->type.dtype;
    for (Op op = 0; op < OP_COUNT; op++) {
        const OpInfo *info = op_info(op);
        bool is_ordered = dtype_is_float(dtype) && (op == OP_REDUCE_SUM || op == OP_REDUCE_PROD);
        if (!takes(op, dtype) || op == OP_CAST || op == OP_SELECT || is_ordered ||
            (info->class == OP_CLASS_FUNCTION && dtype == DTYPE_F32))
            continue;
        if (op_is_pointwise(op))
            add_result(results, info->name, ir_pointwise(builder, op, (IrValue *[]){a, b}));
        for (unsigned axes = 1; axes <= 2 && op_is_reduction(op); axes++)
            add_result(results, info->name, ir_reduce(builder, op, a, axes));
    }
    add_result(results, "select", ir_where(builder, ir_cast(builder, b, DTYPE_BOOL), a, b));
    for (DType to = 0; to < DTYPE_COUNT; to++)
        add_result(results, dtype_name(to), ir_cast(builder, a, to));
}

static const Plan *plan_for(DType dtype, Results *results) {
    IrModule *module = ir_new_module(test_arena);
    IrFunction *function = ir_new_function(module, "forward");
    IrBuilder builder = ir_builder_at_end(function->body, NULL);
    IrValue *side =
        ir_add_argument(function->body, ir_new_size(module, "n", ir_int(&builder, 2), NULL));
    IrValue *inputs[2];
    for (int i = 0; i < 2; i++) {
        IrType type = ir_type(dtype, 2, (Size[]){side->symbol, side->symbol});
        inputs[i] = ir_add_argument(function->body, ir_new_tensor(module, type));
        VEC_PUSH(test_arena, &function->inputs,
                 (IrPort){.name = i ? "b" : "a", .value = inputs[i]});
    }
    apply_all(&builder, inputs[0], inputs[1], results);
    ir_yield(&builder, results->values, results->count);
    for (int i = 0; i < results->count; i++)
        VEC_PUSH(test_arena, &function->outputs, (IrPort){.name = results->names[i]});
    Diag diag = {.arena = test_arena};
    const Plan *plan = passes_run(module, &(PassOptions){.vector_bytes = 16}, &diag);
    ck_assert_msg(plan, "%s", diag.message);
    return plan;
}

static RnncTensor *run(const RtProgram *program, DType dtype) {
    RnncTensor inputs[2];
    for (int i = 0; i < 2; i++) {
        void *data = ARENA_ARRAY(test_arena, double, SIDE *SIDE);
        for (int k = 0; k < SIDE * SIDE; k++)
            rt_set_real(data, dtype, k, awkward[i ? k / SIDE : k % SIDE]);
        inputs[i] = (RnncTensor){data, (RnncType)dtype, 2, {SIDE, SIDE}};
    }
    const RnncDescriptor *model = &program->descriptor;
    RnncTensor *outputs = ARENA_ARRAY(test_arena, RnncTensor, MOST_RESULTS);
    RnncInstance *instance = NULL;
    ck_assert_int_eq(model->create(model->context, &instance, NULL), RNNC_OK);
    ck_assert_int_eq(model->result_shapes(instance, 0, inputs, outputs, NULL), RNNC_OK);
    for (int i = 0; i < model->info->methods[0].output_count; i++)
        outputs[i].data = ARENA_ARRAY(test_arena, double, SIDE *SIDE);
    ck_assert_int_eq(model->call(instance, 0, inputs, outputs, NULL), RNNC_OK);
    model->destroy(instance);
    return outputs;
}

static RnncTensor *run_native(const Plan *plan, int target, DType dtype) {
    Diag diag = {.arena = test_arena};
    CodegenProgram tables = codegen_program(test_arena, plan);
    NativeJit *jit =
        native_jit(&tables.methods[0].entry, plan, &rig_create(target, PLAN_NEST)->options, &diag);
    ck_assert_msg(jit, "%s", diag.message);
    RnncTensor *outputs = run(tables.program, dtype);
    native_jit_destroy(jit);
    return outputs;
}

/* The index of the first element that differs, or -1. */
static int first_difference(const RnncTensor *got, const RnncTensor *wanted) {
    DType dtype = (DType)wanted->type;
    for (int k = 0; k < wanted->shape[0] * wanted->shape[1]; k++) {
        Scalar a = rt_scalar_at(got->data, dtype, k);
        Scalar b = rt_scalar_at(wanted->data, dtype, k);
        bool is_close =
            dtype_is_float(dtype) && (a.real == b.real || (isnan(a.real) && isnan(b.real)) ||
                                      fabs(a.real / b.real - 1) < 1e-15);
        if (a.integer != b.integer && !is_close)
            return k;
    }
    return -1;
}

START_TEST(native_code_agrees_with_the_vm) {
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        Results results = {0};
        const Plan *plan = plan_for(dtype, &results);
        const RnncTensor *wanted = run(codegen_bytecode(test_arena, plan), dtype);
        for (int target = 0; target < RIG_TARGETS; target++) {
            const RnncTensor *got = run_native(plan, target, dtype);
            for (int i = 0; i < results.count; i++) {
                int at = first_difference(&got[i], &wanted[i]);
                ck_assert_msg(at < 0, "%s of %s differs on target %d for %g and %g",
                              results.names[i], dtype_name(dtype), target,
                              awkward[(at + SIDE) % SIDE], awkward[at / SIDE]);
            }
        }
    }
}

/* These cannot run here, but LLVM must find instructions for all of it. */
START_TEST(other_targets_compile) {
    static const char *const targets[][2] = {{"x86_64-linux-gnu", "sapphirerapids"},
                                             {"aarch64-linux-gnu", "neoverse-n1"}};
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        for (int i = 0; i < COUNT_OF(targets); i++) {
            Diag diag = {.arena = test_arena};
            NativeOptions options = {0};
            Text assembly = {.arena = test_arena};
            ck_assert(target_resolve(&options.target, targets[i][0], targets[i][1], 0, &diag));
            const Plan *plan = plan_for(dtype, &(Results){0});
            ck_assert(native_emit(&assembly, plan, &options, NATIVE_ASSEMBLY, &diag));
            ck_assert_msg(!strstr(text_string(&assembly), "\t__"), "a call to the support library");
            ck_assert(i != 0 || strstr(text_string(&assembly), "%zmm"));
        }
}

START_TEST(unknown_targets_are_refused) {
    Target target;
    Diag diag = {.arena = test_arena};
    ck_assert(!target_resolve(&target, "aarch64-linux-gnu", "haswell", 0, &diag));
    ck_assert(strstr(diag.message, "'haswell'") && strstr(diag.message, "cortex-a72"));
    diag.message = NULL;
    ck_assert(!target_resolve(&target, "x86_64-apple-darwin", NULL, 0, &diag));
    ck_assert(strstr(diag.message, "x86_64-apple-darwin"));
}

int main(void) {
    return SUITE_RUN("native ops", native_code_agrees_with_the_vm, other_targets_compile,
                     unknown_targets_are_refused);
}
