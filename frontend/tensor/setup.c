/* The tensor work of setup. It is kept as IR and not computed, since a weight file replaces most of
 * it; an entry point copies just what it uses. */
#include "formats/tensor.h"
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

#include <math.h>
#include <stdlib.h>

/* The names of the globals that stand for random numbers. */
static const char uniform[] = "uniform";
static const char normal[] = "normal";

static bool is_of_setup(Eval *eval, const IrValue *value) {
    const IrBlock *block = value->node ? value->node->parent : value->block;
    return block && block->function == eval->setup;
}

typedef struct {
    Eval *eval;
    const IrMapping *known; /* values that need not be visited; or NULL */
    Map seen;
    IrNodes nodes;
} Cone;

static bool add_to_cone(IrValue *value, void *data) {
    Cone *cone = data;
    if (!map_get(&cone->seen, value->node) &&
        !(cone->known && map_get(&cone->known->values, value))) {
        map_put(cone->eval->arena, &cone->seen, value->node, value->node);
        VEC_PUSH(cone->eval->arena, &cone->nodes, value->node);
    }
    return true;
}

static int compare_age(const void *a, const void *b) {
    return ir_result(*(IrNode *const *)a)->id - ir_result(*(IrNode *const *)b)->id;
}

/* The nodes that a value depends on, oldest first. */
static IrNodes cone_of(Eval *eval, IrValue *value, const IrMapping *known) {
    Cone cone = {.eval = eval, .known = known};
    add_to_cone(value, &cone);
    for (int i = 0; i < cone.nodes.count; i++)
        ir_each_input(cone.nodes.items[i], add_to_cone, &cone);
    eval_spend(eval, cone.nodes.count);
    if (cone.nodes.count > 1)
        qsort((void *)cone.nodes.items, (size_t)cone.nodes.count, sizeof(IrNode *), compare_age);
    return cone.nodes;
}

IrValue *setup_placeholder(Eval *eval, IrType type, bool is_normal) {
    IrGlobal *global = ARENA_NEW(eval->arena, IrGlobal);
    *global = (IrGlobal){is_normal ? normal : uniform, type.dtype, .rank = type.rank};
    for (int k = 0; k < type.rank; k++)
        global->shape[k] = flow_known(eval, type.shape[k]);
    return ir_load(eval_builder(eval), global);
}

/* SplitMix64, as a fraction of 24 bits, which a float holds exactly. */
static double next_fraction(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return (double)((bits ^ (bits >> 31)) >> 40) * 0x1p-24;
}

static void draw(Eval *eval, IrGlobal *global, const IrValue *value) {
    FormatTensor tensor = {.name = "", .dtype = DTYPE_F32, .rank = 1};
    int64_t count = tensor.shape[0] = ir_static_count(&value->type);
    float *numbers = setup_allocate(eval, count, DTYPE_F32);
    uint64_t state = trace_mix(eval->options->seed, (uint64_t)value->id);
    for (int64_t i = 0; i < count; i++) {
        double number = next_fraction(&state);
        if (global->name == normal)
            number = sqrt(-2 * log(1 - number)) * cos(2 * M_PI * next_fraction(&state));
        numbers[i] = (float)number;
    }
    tensor.data = numbers;
    if (!format_convert(eval->arena, &tensor, global->dtype))
        eval_unsupported(eval, "random numbers need a floating-point type");
    global->data = tensor.data;
}

void *setup_allocate(Eval *eval, int64_t count, DType dtype) {
    const int64_t most = INT64_C(1) << 32;
    if (count < 0 || count > most)
        eval_limit(eval, "a constant tensor has more than %lld elements", (long long)most);
    eval->most_bytes += 4 * (size_t)count * (size_t)dtype_bytes(dtype);
    return arena_alloc(eval->arena, (size_t)count, (size_t)dtype_bytes(dtype));
}

static bool is_placeholder(const IrNode *node) {
    return node->op == OP_LOAD && (node->global->name == uniform || node->global->name == normal);
}

/* Whether a load has data, after drawing it if that is allowed. */
static bool fill(Eval *eval, const IrNode *load) {
    if (!load->global->data && is_placeholder(load) && eval->options->random_weights)
        draw(eval, load->global, ir_result(load));
    return load->global->data != NULL;
}

static _Noreturn void unfilled(Eval *eval, const IrNode *load) {
    if (!is_placeholder(load))
        eval_limit(eval,
                   "the weight '%s' has no value; give --weights FILE, or --random-weights SEED to "
                   "try the model",
                   load->global->name);
    const Location *where = location_for_user(load->location);
    eval_limit(
        eval,
        "this depends on random numbers drawn at %s:%d, which are not in the model's state_dict; "
        "make them a parameter or a buffer, or give --random-weights SEED",
        where->source->path, where->line);
}

const void *setup_evaluate(Eval *eval, IrValue *value, bool must) {
    IrNodes nodes = cone_of(eval, value, NULL);
    for (int i = 0; i < nodes.count; i++) {
        const IrNode *node = nodes.items[i];
        if (node->op == OP_LOAD && !fill(eval, node)) {
            if (must)
                unfilled(eval, node);
            return NULL;
        }
    }
    const IrNode *source = value->node;
    if (source->op == OP_LOAD || source->op == OP_CONSTANT)
        return source->op == OP_LOAD ? source->global->data : source->data;
    int64_t count = ir_static_count(&value->type);
    if (source->op == OP_EMPTY && count != 0 && !must)
        return NULL;
    if (source->op == OP_EMPTY || count == 0)
        return setup_allocate(eval, count, value->type.dtype);
    size_t before = arena_footprint(eval->arena);
    const void *data = eval->options->evaluate(eval->module, value, true);
    eval->most_bytes += arena_footprint(eval->arena) - before;
    if (!data && must)
        eval_unsupported(
            eval,
            "a tensor of setup cannot be computed: an index is out of range, or it is too large");
    return data;
}

IrValue *setup_import(Eval *eval, IrValue *value) {
    bool of_setup = is_of_setup(eval, value);
    if (eval->now.in_setup && !of_setup)
        eval_unsupported(eval, "a module's top level uses a tensor that a call has changed");
    if (eval->now.in_setup || !of_setup)
        return value;
    IrNodes nodes = cone_of(eval, value, &eval->imported);
    for (int i = 0; i < nodes.count; i++) {
        const IrNode *node = nodes.items[i];
        IrBuilder builder = ir_builder_before(eval->prologue);
        builder.location = node->location;
        if (node->op == OP_LOAD && !fill(eval, node))
            unfilled(eval, node);
        if (is_placeholder(node))
            ir_map(&eval->imported, ir_result(node),
                   ir_constant(&builder, ir_result(node)->type, node->global->data));
        else
            ir_clone(&builder, node, &eval->imported);
    }
    return ir_mapped(&eval->imported, value);
}
