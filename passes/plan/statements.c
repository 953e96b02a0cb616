/* The planner's walk over a module, and the nodes that need no file of their own. */
#include "passes/plan/planner.h"

static int site_for(Planner *planner, const char *message) {
    PlanSite site = {planner->node->location, message};
    const int *known = map_get_bytes(&planner->sites, &site, sizeof site);
    if (known)
        return *known;
    int index = planner->plan->sites.count;
    VEC_PUSH(planner->arena, &planner->plan->sites, site);
    map_put_bytes(planner->arena, &planner->sites, &site, sizeof site,
                  arena_copy(planner->arena, &index, sizeof index));
    return index;
}

PlanStatement *plan_emit(Planner *planner, PlanKind kind, const char *message) {
    PlanStatement *statement = ARENA_NEW(planner->arena, PlanStatement);
    statement->kind = kind;
    statement->site = site_for(planner, message);
    VEC_PUSH(planner->arena, planner->block, statement);
    return statement;
}

void plan_add_ref(Planner *planner, PlanStatement *statement, const PlanRef *ref) {
    VEC_PUSH(planner->arena, &statement->refs, *ref);
}

void plan_assign(Planner *planner, const Size *symbols, const Size *sizes, int count) {
    PlanStatement *assign = count ? plan_emit(planner, PLAN_ASSIGN, NULL) : NULL;
    for (int i = 0; i < count; i++) {
        VEC_PUSH(planner->arena, &assign->symbols, symbols[i]);
        VEC_PUSH(planner->arena, &assign->sizes, sizes[i]);
    }
}

static void plan_source(Planner *planner, const IrNode *node) {
    const IrValue *result = ir_result(node);
    if (node->op == OP_CONSTANT) {
        PlanRef ref = plan_weights(planner, &result->type, node->data);
        plan_settle(planner, result, &ref);
    } else if (node->op == OP_IOTA) {
        IrType line = {.dtype = DTYPE_I64, .rank = 1, .shape = {size_constant(planner->pool, 1)}};
        PlanRef integers = ref_dense(planner->pool, &line, NULL);
        PlanRef ref = ref_view(&integers, &result->type, node->sizes.items);
        plan_settle(planner, result, &ref);
    } else {
        Home *home = plan_home(planner, result);
        home->kind = node->op == OP_FULL ? HOME_UNIFORM : HOME_UNDEFINED;
        home->number = node->number;
    }
}

static int state_index(const Plan *plan, const IrGlobal *global) {
    for (int i = 0; i < plan->states.count; i++) {
        if (plan->states.items[i].global == global)
            return i;
    }
    return -1;
}

static PlanRef first_value(Planner *planner, const IrGlobal *global) {
    IrType type = {.dtype = global->dtype, .rank = global->rank};
    for (int k = 0; k < type.rank; k++)
        type.shape[k] = size_constant(planner->pool, global->shape[k]);
    return plan_weights(planner, &type, global->data);
}

static void plan_load(Planner *planner, const IrNode *node) {
    const IrGlobal *global = node->global;
    const IrValue *result = VEC_LAST(&node->results);
    int state = state_index(planner->plan, global);
    PlanRef ref = state < 0 ? first_value(planner, global)
                            : plan_in_buffer(planner, PLAN_HEAP, 2 * state, &result->type);
    plan_settle(planner, result, &ref);
    if (!global->varying)
        return;
    PlanStatement *shape = plan_emit(planner, state < 0 ? PLAN_ASSIGN : PLAN_SHAPE, NULL);
    if (state >= 0)
        plan_add_ref(planner, shape, &ref);
    for (int k = 0; k < global->rank; k++) {
        if (global->varying >> k & 1) {
            VEC_PUSH(planner->arena, &shape->symbols, result->type.shape[k]);
            VEC_PUSH(planner->arena, &shape->sizes,
                     size_constant(planner->pool, state < 0 ? global->shape[k] : k));
        }
    }
}

static void plan_store(Planner *planner, const IrNode *node) {
    const IrValue *value = ir_operand(node, 0);
    int state = state_index(planner->plan, node->global);
    PlanRef next = plan_in_buffer(planner, PLAN_HEAP, 2 * state + 1, &value->type);
    plan_reserve(planner, &next);
    plan_write(planner, value, &next);
}

static void plan_item(Planner *planner, const IrNode *node) {
    PlanRef ref = plan_in_memory(planner, ir_operand(node, 0));
    PlanStatement *item = plan_emit(planner, PLAN_ITEM, NULL);
    plan_add_ref(planner, item, &ref);
    VEC_PUSH(planner->arena, &item->symbols, ir_result(node)->symbol);
}

void plan_node(Planner *planner, const IrNode *node) {
    switch (node->op) {
    case OP_PACK: plan_pack(planner, node); break;
    case OP_PACKED_MATMUL: plan_product(planner, node); break;
    case OP_CALL: plan_call(planner, node); break;
    case OP_SIZE: plan_assign(planner, &ir_result(node)->symbol, node->sizes.items, 1); break;
    case OP_ITEM: plan_item(planner, node); break;
    case OP_LOAD: plan_load(planner, node); break;
    case OP_STORE: plan_store(planner, node); break;
    case OP_LOOP:
    case OP_WHILE: plan_loop(planner, node); break;
    case OP_IF: plan_if(planner, node); break;
    case OP_YIELD: plan_deliver(planner, node); break;
    case OP_CHECK: plan_emit(planner, PLAN_CHECK, node->text)->sizes = node->sizes; break;
    default:
        if (op_info(node->op)->class == OP_CLASS_SOURCE)
            plan_source(planner, node);
        else if (op_info(node->op)->class == OP_CLASS_LAYOUT)
            plan_layout(planner, node);
        else
            plan_computation(planner, node);
    }
}

void plan_block(Planner *planner, const IrBlock *block, PlanBlock *into) {
    planner->block = into;
    for (const IrNode *node = block->first; node; node = node->next) {
        planner->node = node;
        plan_node(planner, node);
    }
}

static bool has_own_shape(Planner *planner, const IrType *type) {
    for (int k = 0; k < type->rank; k++) {
        if (!size_each_symbol(type->shape[k], plan_is_own_symbol, planner->function))
            return false;
    }
    return true;
}

static void plan_ports(Planner *planner, const IrFunction *source) {
    PlanFunction *function = planner->function;
    const IrNode *yield = source->body->last;
    for (int i = 0; i < source->body->arguments.count; i++) {
        if (source->body->arguments.items[i]->symbol)
            VEC_PUSH(planner->arena, &function->symbols, source->body->arguments.items[i]->symbol);
    }
    for (int i = 0; i < source->inputs.count; i++) {
        const IrValue *input = source->inputs.items[i].value;
        PlanRef ref = plan_in_buffer(planner, PLAN_INPUT, i, &input->type);
        plan_settle(planner, input, &ref);
    }
    Slot *slots = ARENA_ARRAY(planner->arena, Slot, yield->operands.count);
    for (int i = 0; i < yield->operands.count; i++) {
        const IrType *type = &ir_operand(yield, i)->type;
        Slot *slot = &slots[i];
        slot->varies = !has_own_shape(planner, type);
        slot->ref = slot->varies ? plan_new_heap(planner, type)
                                 : plan_in_buffer(planner, PLAN_OUTPUT, i, type);
        VEC_PUSH(planner->arena, &function->outputs,
                 (PlanOutput){*type, slot->varies ? slot->ref.buffer->index : -1});
    }
    plan_facts(planner, yield)->slots = slots;
}

static void plan_function(Planner *planner, const IrFunction *source) {
    PlanFunction *function = ARENA_NEW(planner->arena, PlanFunction);
    function->source = source;
    function->threads =
        size_new_symbol(planner->pool, "threads", size_constant(planner->pool, 1), NULL);
    VEC_PUSH(planner->arena, &planner->plan->functions, function);
    planner->function = function;

    planner->block = &function->requirements;
    for (int i = 0; i < source->requirements.count; i++) {
        planner->node = source->requirements.items[i];
        plan_node(planner, planner->node);
    }
    plan_number_nodes(planner, source->body);
    plan_ports(planner, source);
    plan_block(planner, source->body, &function->body);
    if (planner->options->threads && planner->options->optimise)
        plan_threads(planner);
    plan_workspace(planner);
}

typedef struct {
    Planner *planner;
    Diag *diag;
} Survey;

static void survey_node(IrNode *node, void *data) {
    const Survey *survey = data;
    Plan *plan = survey->planner->plan;
    if (node->op == OP_STORE && state_index(plan, node->global) < 0)
        VEC_PUSH(survey->planner->arena, &plan->states, (PlanState){.global = node->global});
    if (node->op == OP_MATMUL || op_info(node->op)->class == OP_CLASS_GRADIENT)
        diag_error(survey->diag, node->location, "%s must be lowered before planning",
                   op_info(node->op)->name);
}

Plan *plan_module(PassContext *context) {
    IrModule *module = context->module;
    Plan *plan = ARENA_NEW(module->arena, Plan);
    plan->module = module;
    Planner planner = {
        .arena = module->arena, .pool = &module->sizes, .options = context->options, .plan = plan};
    planner.homes = (Home **)arena_alloc(module->arena, module->value_count, sizeof(Home *));
    for (int i = 0; i < module->functions.count; i++)
        ir_walk(module->functions.items[i]->body, survey_node, &(Survey){&planner, context->diag});
    if (context->diag->message)
        return NULL;

    plan->heap_count = 2 * plan->states.count;
    for (int i = 0; i < module->functions.count; i++)
        plan_function(&planner, module->functions.items[i]);
    for (int i = 0; i < plan->states.count; i++) {
        PlanState *state = &plan->states.items[i];
        state->initial = first_value(&planner, state->global).buffer->offset->value;
    }
    return plan;
}
