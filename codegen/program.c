#include "codegen/program.h"

#include "codegen/bounds.h"

#include <string.h>

/* The size table of one method, under construction. */
typedef struct {
    Arena *arena;
    const PlanFunction *function;
    VEC(RtSize) sizes;
    Map indices; /* Size -> int */
} Tables;

RtSizeKind codegen_size_kind(SizeKind kind) {
    switch (kind) {
    case SIZE_ADD: return RT_SIZE_ADD;
    case SIZE_MUL: return RT_SIZE_MUL;
    case SIZE_DIV: return RT_SIZE_DIV;
    case SIZE_MINIMUM: return RT_SIZE_MINIMUM;
    case SIZE_MAXIMUM: return RT_SIZE_MAXIMUM;
    case SIZE_LE: return RT_SIZE_LE;
    default: return RT_SIZE_EQ;
    }
}

static const char *copy_string(Arena *arena, const char *string) {
    return string ? arena_strdup(arena, string) : NULL;
}

/* Sizes. */

static Arena *scratch(const Tables *tables) {
    return tables->function->source->module->arena;
}

static int add_size(Tables *tables, Size size, RtSize entry) {
    int index = tables->sizes.count;
    VEC_PUSH(tables->arena, &tables->sizes, entry);
    map_put(scratch(tables), &tables->indices, size,
            arena_copy(scratch(tables), &index, sizeof(index)));
    return index;
}

static bool is_own_symbol(Size symbol, void *tables) {
    return map_get(&((Tables *)tables)->indices, symbol) != NULL;
}

static bool is_known(Tables *tables, Size size) {
    return size_each_symbol(size, is_own_symbol, tables);
}

/* `size` is known before the call. */
static int size_index(Tables *tables, Size size) {
    const int *index = map_get(&tables->indices, size);
    if (index)
        return *index;
    if (size_is_constant(size))
        return add_size(tables, size, (RtSize){.kind = RT_SIZE_CONSTANT, .value = size->value});
    int left = size_index(tables, size->left);
    int right = size_index(tables, size->right);
    return add_size(tables, size, (RtSize){codegen_size_kind(size->kind), left, right, 0});
}

static RtSymbol find_symbol(const IrFunction *function, Size symbol) {
    for (int input = 0; input < function->inputs.count; input++) {
        const IrPort *port = &function->inputs.items[input];
        if (port->symbol == symbol)
            return (RtSymbol){input, -1};
        for (int axis = 0; axis < port->value->type.rank; axis++)
            if (port->value->type.shape[axis] == symbol)
                return (RtSymbol){input, axis};
    }
    return (RtSymbol){0, 0}; /* the verifier rules this out */
}

static void add_symbols(Tables *tables, RtMethod *method) {
    const PlanFunction *function = tables->function;
    RtSymbol *symbols = ARENA_ARRAY(tables->arena, RtSymbol, function->symbols.count);
    for (int index = 0; index < function->symbols.count; index++) {
        symbols[index] = find_symbol(function->source, function->symbols.items[index]);
        add_size(tables, function->symbols.items[index], (RtSize){.kind = RT_SIZE_SYMBOL});
    }
    if (function->threads)
        add_size(tables, function->threads, (RtSize){.kind = RT_SIZE_THREADS});
    method->symbols = symbols;
    method->symbol_count = function->symbols.count;
}

static void add_requirements(Tables *tables, RtMethod *method) {
    const PlanBlock *checks = &tables->function->requirements;
    RtRequirement *requirements = ARENA_ARRAY(tables->arena, RtRequirement, checks->count);
    for (int index = 0; index < checks->count; index++) {
        const Sizes *sizes = &checks->items[index]->sizes;
        requirements[index].condition = size_index(tables, sizes->items[0]);
        requirements[index].site = checks->items[index]->site;
        for (int value = 1; value < sizes->count && value <= RT_MAX_MESSAGE_VALUES; value++)
            requirements[index].values[value - 1] = size_index(tables, sizes->items[value]);
    }
    method->requirements = requirements;
    method->requirement_count = checks->count;
}

static void add_bounds(Tables *tables, const Plan *plan, RtMethod *method) {
    const Size *bytes = codegen_heap_bounds(plan, tables->function);
    RtBound *bounds = ARENA_ARRAY(tables->arena, RtBound, plan->heap_count);
    for (int heap = 0; heap < plan->heap_count; heap++)
        if (bytes[heap])
            bounds[method->bound_count++] = (RtBound){heap, size_index(tables, bytes[heap])};
    method->bounds = bounds;
}

/* Ports. */

static RnncPort describe_port(Tables *tables, const IrPort *port, const IrType *type,
                              RtPort *sizes) {
    static const RnncPortKind kinds[] = {[IR_PORT_TENSOR] = RNNC_PORT_TENSOR,
                                         [IR_PORT_SCALAR] = RNNC_PORT_SCALAR,
                                         [IR_PORT_SEQUENCE] = RNNC_PORT_SEQUENCE};
    RnncPort result = {.name = copy_string(tables->arena, port->name),
                       .kind = kinds[port->kind],
                       .type = (RnncType)type->dtype,
                       .rank = type->rank};
    Text text = {.arena = scratch(tables)};
    text_printf(&text, "%s[", dtype_name(type->dtype));
    for (int axis = 0; axis < type->rank; axis++) {
        Size size = type->shape[axis];
        result.shape[axis] = size_is_constant(size) ? size->value : -1;
        sizes->shape[axis] = is_known(tables, size) ? size_index(tables, size) : -1;
        text_append(&text, axis > 0 ? ", " : "");
        if (sizes->shape[axis] < 0)
            text_append(&text, "?");
        else
            size_print(&text, size, NULL);
    }
    result.type_text = arena_printf(tables->arena, "%s]", text_string(&text));
    sizes->heap = -1;
    return result;
}

static void add_inputs(Tables *tables, RnncMethod *signature, RtMethod *method) {
    const IrFunction *source = tables->function->source;
    RnncPort *ports = ARENA_ARRAY(tables->arena, RnncPort, source->inputs.count);
    RtPort *sizes = ARENA_ARRAY(tables->arena, RtPort, source->inputs.count);
    for (int index = 0; index < source->inputs.count; index++) {
        const IrPort *port = &source->inputs.items[index];
        ports[index] = describe_port(tables, port, &port->value->type, &sizes[index]);
    }
    signature->inputs = ports;
    signature->input_count = source->inputs.count;
    method->inputs = sizes;
}

static void add_outputs(Tables *tables, RnncMethod *signature, RtMethod *method) {
    const PlanFunction *function = tables->function;
    RnncPort *ports = ARENA_ARRAY(tables->arena, RnncPort, function->outputs.count);
    RtPort *sizes = ARENA_ARRAY(tables->arena, RtPort, function->outputs.count);
    for (int index = 0; index < function->outputs.count; index++) {
        const PlanOutput *output = &function->outputs.items[index];
        ports[index] = describe_port(tables, &function->source->outputs.items[index], &output->type,
                                     &sizes[index]);
        ports[index].is_data_dependent = output->heap >= 0;
        sizes[index].heap = output->heap;
    }
    signature->outputs = ports;
    signature->output_count = function->outputs.count;
    method->outputs = sizes;
}

/* Methods. */

static const char *size_text(const Tables *tables, Size size) {
    Text text = {.arena = scratch(tables)};
    size_print(&text, size, NULL);
    return arena_strdup(tables->arena, text_string(&text));
}

static void add_method(Arena *arena, const Plan *plan, const PlanFunction *function,
                       RnncMethod *signature, RtMethod *method) {
    Tables tables = {.arena = arena, .function = function};
    add_symbols(&tables, method);
    add_inputs(&tables, signature, method);
    add_requirements(&tables, method);
    add_outputs(&tables, signature, method);
    method->workspace = size_index(&tables, function->workspace);
    method->call_size_count = tables.sizes.count;

    add_bounds(&tables, plan, method);
    method->sizes = tables.sizes.items;
    method->size_count = tables.sizes.count;

    signature->name = copy_string(arena, function->source->name);
    signature->nesting = copy_string(arena, function->source->nesting);
    signature->workspace = size_text(&tables, function->workspace);
    signature->flops = arena_strdup(arena, function->source->flops ? function->source->flops : "?");
}

/* The model as a whole. */

static RnncPort describe_global(Arena *arena, const IrGlobal *global) {
    RnncPort port = {.name = copy_string(arena, global->name),
                     .type = (RnncType)global->dtype,
                     .rank = global->rank,
                     .is_weight = global->is_weight};
    Text text = {.arena = arena};
    text_printf(&text, "%s[", dtype_name(global->dtype));
    for (int axis = 0; axis < global->rank; axis++) {
        port.shape[axis] = global->varying >> axis & 1 ? -1 : global->shape[axis];
        text_append(&text, axis > 0 ? ", " : "");
        if (port.shape[axis] < 0)
            text_append(&text, "?");
        else
            text_printf(&text, "%lld", (long long)port.shape[axis]);
    }
    text_append(&text, "]");
    port.type_text = text_string(&text);
    return port;
}

static void add_globals(Arena *arena, const Plan *plan, RtProgram *program) {
    const IrModule *module = plan->module;
    RnncPort *ports = ARENA_ARRAY(arena, RnncPort, plan->states.count);
    RtState *states = ARENA_ARRAY(arena, RtState, plan->states.count);
    Map is_state = {0};
    for (int index = 0; index < plan->states.count; index++) {
        const IrGlobal *global = plan->states.items[index].global;
        ports[index] = describe_global(arena, global);
        states[index].offset = plan->states.items[index].initial;
        memcpy(states[index].shape, global->shape, (size_t)global->rank * sizeof(int64_t));
        map_put(module->arena, &is_state, global, global);
    }
    program->states = states;
    program->info.states = ports;
    program->info.state_count = plan->states.count;

    RnncPort *weights = ARENA_ARRAY(arena, RnncPort, module->globals.count);
    for (int index = 0; index < module->globals.count; index++) {
        const IrGlobal *global = module->globals.items[index];
        if (global->is_weight && !map_get(&is_state, global))
            weights[program->info.weight_count++] = describe_global(arena, global);
    }
    program->info.weights = weights;
    program->info.weight_bytes = plan->weight_bytes;
}

/* A site names its file without the directory, so that a library does not depend on where it was
 * compiled. */
static void add_sites(Arena *arena, const Plan *plan, RtProgram *program) {
    RtSite *sites = ARENA_ARRAY(arena, RtSite, plan->sites.count);
    for (int index = 0; index < plan->sites.count; index++) {
        const PlanSite *site = &plan->sites.items[index];
        const Location *where = site->location ? location_for_user(site->location) : NULL;
        if (where && where->source && where->source->path) {
            const char *slash = strrchr(where->source->path, '/');
            const char *name = arena_strdup(arena, slash ? slash + 1 : where->source->path);
            sites[index] = (RtSite){name, where->line, where->column, NULL};
        }
        sites[index].message = copy_string(arena, site->message);
    }
    program->sites = sites;
    program->site_count = plan->sites.count;
}

CodegenProgram codegen_program(Arena *arena, const Plan *plan) {
    RtProgram *program = ARENA_NEW(arena, RtProgram);
    RnncMethod *signatures = ARENA_ARRAY(arena, RnncMethod, plan->functions.count);
    RtMethod *methods = ARENA_ARRAY(arena, RtMethod, plan->functions.count);
    for (int index = 0; index < plan->functions.count; index++)
        add_method(arena, plan, plan->functions.items[index], &signatures[index], &methods[index]);
    add_globals(arena, plan, program);
    add_sites(arena, plan, program);

    program->descriptor = (RnncDescriptor)RT_DESCRIPTOR(program);
    program->methods = methods;
    program->heap_count = plan->heap_count;
    program->info.methods = signatures;
    program->info.method_count = plan->functions.count;
    program->info.outline = arena_strdup(arena, plan->module->outline ? plan->module->outline : "");
    program->info.cpu_features = "";
    return (CodegenProgram){program, methods};
}

const char *codegen_weights(Arena *arena, const Plan *plan) {
    char *weights = arena_alloc(arena, (size_t)plan->weight_bytes + RT_ALIGNMENT, 1);
    weights += -(uintptr_t)weights % RT_ALIGNMENT;
    for (int index = 0; index < plan->weights.count; index++) {
        const PlanWeight *piece = &plan->weights.items[index];
        if (piece->data)
            memcpy(weights + piece->offset, piece->data, (size_t)piece->bytes);
    }
    return weights;
}
