/* Gradients through loops, conditions and custom nodes.
 *
 * The backward block starts with a copy of the forward one, and sweeps over that. A loop keeps the
 * carried values and the costly results of every step, and the copy reads those in place of its
 * own; so cheap work is done again, and what the backward code does not need is dead. */
#include "passes/gradient.h"

typedef struct {
    const Sweep *sweep;
    const IrMapping *mapping;
} Copy;

static void inherit_activity(const Copy *copy, const IrValues *values) {
    for (int i = 0; i < values->count; i++) {
        IrValue *twin = ir_mapped(copy->mapping, values->items[i]);
        if (gradient_is_active(copy->sweep, values->items[i]))
            map_put(copy->mapping->module->arena, copy->sweep->active, twin, twin);
    }
}

static void inherit_node_activity(IrNode *node, void *data) {
    inherit_activity(data, &node->results);
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        inherit_activity(data, &node->blocks[i]->arguments);
}

static void erase_effect(IrNode *node, void *data) {
    (void)data;
    if (node->op == OP_STORE)
        ir_erase(node);
}

/* Checks stay, since they tell later passes that what follows them may not move ahead. */
static void copy_block(Sweep *inner, IrBlock *block, IrMapping *mapping) {
    for (const IrNode *node = block->first; node != block->last; node = node->next)
        ir_clone(&inner->builder, node, mapping);
    ir_walk(inner->builder.block, erase_effect, NULL);
    Copy copy = {inner, mapping};
    inherit_activity(&copy, &block->arguments);
    ir_walk(block, inherit_node_activity, &copy);
}

static Sweep sweep_inside(const Sweep *sweep, IrBlock *block) {
    return (Sweep){
        sweep->context, sweep->request, ir_builder_at_end(block, sweep->builder.location),
        sweep->active,  sweep->unkept,  {0}};
}

typedef struct {
    const Sweep *sweep;
    const IrNode *owner;
    IrValues values;
    Map seen;
} Captures;

static void note_captures(IrNode *node, void *data) {
    Captures *captures = data;
    Arena *arena = captures->sweep->builder.module->arena;
    for (int i = 0; i < node->operands.count; i++) {
        IrValue *value = ir_operand(node, i);
        if (gradient_is_active(captures->sweep, value) && !map_get(&captures->seen, value) &&
            ir_block_encloses(ir_defining_block(value), captures->owner->parent)) {
            map_put(arena, &captures->seen, value, value);
            VEC_PUSH(arena, &captures->values, value);
        }
    }
}

/* The active values from outside that the node's blocks use. */
static IrValues captures_of(const Sweep *sweep, const IrNode *node) {
    Captures captures = {.sweep = sweep, .owner = node};
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        ir_walk(node->blocks[i], note_captures, &captures);
    return captures.values;
}

static void add_to_yielded(Sweep *inner, const IrMapping *mapping, IrValue *yielded,
                           IrValue *gradient) {
    yielded = ir_mapped(mapping, yielded);
    gradient_add(inner, yielded, rewrite_conform(&inner->builder, gradient, &yielded->type));
}

/* Conditions. */

static bool reverse_branch(const Sweep *sweep, IrBlock *branch, IrBlock *backward,
                           const IrValues *captures) {
    Sweep inner = sweep_inside(sweep, backward);
    IrModule *module = inner.builder.module;
    IrMapping mapping = {.module = module};
    copy_block(&inner, branch, &mapping);
    IrNode *last = backward->last;
    for (int i = 0; i < captures->count; i++)
        if (gradient_of(sweep, captures->items[i]))
            gradient_set(&inner, captures->items[i], gradient_of(sweep, captures->items[i]));
    for (int i = 0; i < branch->owner->results.count; i++) {
        IrValue *gradient = gradient_of(sweep, branch->owner->results.items[i]);
        if (gradient)
            add_to_yielded(&inner, &mapping, ir_operand(branch->last, i), gradient);
    }
    if (!gradient_sweep(&inner, last))
        return false;
    IrValue **yields = ARENA_ARRAY(module->arena, IrValue *, captures->count);
    for (int i = 0; i < captures->count; i++)
        yields[i] = gradient_or_zeros(&inner, captures->items[i]);
    ir_yield(&inner.builder, yields, captures->count);
    return true;
}

bool gradient_of_if(Sweep *sweep, const IrNode *node) {
    IrValues captures = captures_of(sweep, node);
    IrNode *backward = ir_begin_if(&sweep->builder, node->sizes.items[0]);
    for (int i = 0; i < 2; i++)
        if (!reverse_branch(sweep, node->blocks[i], backward->blocks[i], &captures))
            return false;
    ir_finish(backward);
    for (int i = 0; i < captures.count; i++)
        gradient_set(sweep, captures.items[i], backward->results.items[i]);
    return true;
}

/* Loops. */

typedef struct {
    Sweep *outer;
    Sweep inner;
    IrNode *forward, *backward;
    int carried_count; /* of the forward loop, before it kept anything */
    Size step;         /* the forward step that the backward one undoes */
    IrMapping mapping; /* from the forward body to its copy */
    IrValues kept;     /* values of the forward body */
} Reversal;

/* A part of a carried buffer is kept so that the whole need not be. */
static bool is_worth_keeping(const IrNode *node) {
    Size inverse[MAX_RANK];
    if (node->op != OP_VIEW)
        return node->op == OP_MATMUL || node->op == OP_CALL || op_is_reduction(node->op);
    const IrValue *x = ir_operand(node, 0);
    return ir_defining_block(x) == node->parent && (x->block || ir_defined_by(x, OP_UPDATE)) &&
           !ir_view_inverse(node, inverse) &&
           ir_index_is_injective(node->sizes.items, node->sizes.count, &ir_result(node)->type);
}

/* Makes the loop stack `value`, padded to its largest shape. False if that is unknown. */
static bool stack_every_step(IrNode *loop, IrValue *value) {
    IrBlock *body = loop->blocks[0];
    IrBuilder outside = ir_builder_before(loop), inside = ir_builder_before(body->last);
    if (value->symbol)
        value = ir_iota(&inside, 0, NULL, value->symbol);
    IrType item = value->type;
    for (int axis = 0; axis < item.rank; axis++) {
        Size bound = rewrite_fixed_bound(item.shape[axis], body);
        if (!bound || item.rank == MAX_RANK)
            return false;
        if (bound != item.shape[axis])
            item.shape[axis] = size_max(bound, ir_int(&outside, 0));
    }
    IrValue *stack = ir_empty(&outside, rewrite_stack_type(&item, loop->sizes.items[0]));
    stack = rewrite_stack_write(&inside, ir_carry(loop, stack, NULL), ir_loop_index(loop), value);
    ir_add_operand(inside.module, body->last, stack);
    ir_finish(loop);
    return true;
}

static void choose_kept(Reversal *reversal) {
    Arena *arena = reversal->mapping.module->arena;
    for (int i = 0; i < reversal->carried_count; i++)
        VEC_PUSH(arena, &reversal->kept, ir_carried(reversal->forward, i));
    for (const IrNode *node = reversal->forward->blocks[0]->first; node; node = node->next)
        for (int i = 0; i < node->results.count && is_worth_keeping(node); i++)
            VEC_PUSH(arena, &reversal->kept, node->results.items[i]);
}

static IrValue *read_step(IrBuilder *builder, IrValue *stack, Size step, const IrType *type) {
    return rewrite_conform(builder, ir_select(builder, stack, 0, step), type);
}

/* Stand-ins for the carried values, until the stacks that hold them exist. */
static void declare_carried(Reversal *reversal) {
    IrBuilder *builder = &reversal->inner.builder;
    IrMapping *mapping = &reversal->mapping;
    ir_map_symbol(mapping, ir_loop_index(reversal->forward), reversal->step);
    for (int i = 0; i < reversal->carried_count; i++) {
        const IrValue *carried = ir_carried(reversal->forward, i);
        if (!carried->symbol) {
            ir_map(mapping, carried, ir_empty(builder, ir_mapped_type(mapping, &carried->type)));
            continue;
        }
        IrValue *number = ir_empty(builder, (IrType){.dtype = DTYPE_I64});
        IrNode *item = ir_emit(builder, OP_ITEM, &number, 1);
        ir_map(mapping, carried,
               ir_add_result(builder->module, item, ir_mapped_twin(mapping, carried)));
    }
}

static void read_kept(Reversal *reversal) {
    IrModule *module = reversal->mapping.module;
    for (int i = 0; i < reversal->kept.count; i++) {
        IrValue *value = reversal->kept.items[i], *copy = ir_mapped(&reversal->mapping, value);
        if (value->symbol)
            copy = ir_operand(copy->node, 0);
        if (stack_every_step(reversal->forward, value)) {
            IrBuilder builder = ir_builder_before(copy->node);
            IrValue *stack = VEC_LAST(&reversal->forward->results);
            ir_replace_uses(module, copy, read_step(&builder, stack, reversal->step, &copy->type));
        } else if (value->block) {
            VEC_PUSH(module->arena, reversal->outer->unkept, copy);
        }
    }
}

/* Whether each step only writes its own part of this carried value, whose first contents have no
 * gradient. Every step can then read the gradient of the result as it is. */
static bool is_stacked_output(const Reversal *reversal, int index) {
    return rewrite_stacking_update(reversal->forward, index) &&
           !gradient_is_active(reversal->outer, ir_operand(reversal->forward, index));
}

static bool carries_gradient(const Reversal *reversal, int index) {
    const IrNode *loop = reversal->forward;
    return (gradient_is_active(reversal->outer, ir_carried(loop, index)) ||
            gradient_is_active(reversal->outer, loop->results.items[index])) &&
           !is_stacked_output(reversal, index);
}

/* The backward loop carries the gradient of each next value, and the sizes in their types. */
static void carry_gradients(Reversal *reversal, IrValue *const *firsts) {
    IrNode *forward = reversal->forward;
    IrMapping after = {.module = reversal->mapping.module};
    ir_map_symbol(&after, ir_loop_index(forward), size_plus(reversal->step, 1));
    for (int i = 0; i < reversal->carried_count; i++) {
        const IrValue *carried = ir_carried(forward, i);
        IrValue *gradient = gradient_of(reversal->outer, forward->results.items[i]);
        if (carried->symbol) {
            IrValue *size = ir_carry(reversal->backward, forward->results.items[i], NULL);
            size->symbol->symbol->lower = ir_mapped_size(&after, carried->symbol->symbol->lower);
            size->symbol->symbol->upper = ir_mapped_size(&after, carried->symbol->symbol->upper);
            ir_map(&after, carried, size);
            continue;
        }
        if (firsts[i]) {
            IrType type = ir_mapped_type(&after, &carried->type);
            gradient = ir_carry(reversal->backward, firsts[i], &type);
        }
        if (gradient)
            add_to_yielded(&reversal->inner, &reversal->mapping, rewrite_next(forward, i),
                           gradient);
    }
}

static void finish_reversal(Reversal *reversal, const IrValues *captures, IrValue *const *firsts) {
    Arena *arena = reversal->mapping.module->arena;
    IrValues yields = {0};
    for (int i = 0; i < captures->count; i++)
        VEC_PUSH(arena, &yields, gradient_of(&reversal->inner, captures->items[i]));
    for (int i = 0; i < reversal->carried_count; i++) {
        IrValue *copy = ir_mapped(&reversal->mapping, ir_carried(reversal->forward, i));
        if (copy->symbol || firsts[i])
            VEC_PUSH(arena, &yields,
                     copy->symbol ? copy : gradient_or_zeros(&reversal->inner, copy));
    }
    ir_yield(&reversal->inner.builder, yields.items, yields.count);
    ir_finish(reversal->backward);

    IrValue **result = reversal->backward->results.items;
    for (int i = 0; i < captures->count; i++)
        gradient_set(reversal->outer, captures->items[i], *result++);
    for (int i = 0; i < reversal->carried_count; i++) {
        const IrValue *first = ir_operand(reversal->forward, i);
        if (firsts[i])
            gradient_add(reversal->outer, first, *result);
        result += first->symbol || firsts[i];
    }
}

bool gradient_of_loop(Sweep *sweep, IrNode *loop) {
    IrModule *module = sweep->builder.module;
    Reversal reversal = {sweep, .forward = loop, .carried_count = loop->operands.count,
                         .mapping.module = module};
    IrValue **firsts = ARENA_ARRAY(module->arena, IrValue *, loop->operands.count);
    for (int i = 0; i < loop->operands.count; i++)
        if (carries_gradient(&reversal, i))
            firsts[i] = gradient_or_zeros(sweep, loop->results.items[i]);
    IrValues captures = captures_of(sweep, loop);
    for (int i = 0; i < captures.count; i++)
        gradient_set(sweep, captures.items[i], gradient_or_zeros(sweep, captures.items[i]));

    Size count = loop->sizes.items[0];
    reversal.backward = ir_begin_loop(&sweep->builder, count);
    reversal.inner = sweep_inside(sweep, reversal.backward->blocks[0]);
    reversal.step = size_sub(size_plus(count, -1), ir_loop_index(reversal.backward));
    choose_kept(&reversal);
    declare_carried(&reversal);
    copy_block(&reversal.inner, loop->blocks[0], &reversal.mapping);
    IrNode *last = reversal.inner.builder.block->last;
    for (int i = 0; i < captures.count; i++)
        gradient_set(&reversal.inner, captures.items[i],
                     ir_carry(reversal.backward, gradient_of(sweep, captures.items[i]), NULL));
    carry_gradients(&reversal, firsts);
    if (!gradient_sweep(&reversal.inner, last))
        return false;
    finish_reversal(&reversal, &captures, firsts);
    read_kept(&reversal);
    return true;
}

void gradient_count_steps(IrNode *loop) {
    IrBuilder outside = ir_builder_before(loop);
    IrModule *module = outside.module;
    Size zero = ir_int(&outside, 0);
    IrValue *first = ir_size_value(&outside, zero);
    IrNode *counter = ir_clone(&outside, loop, &(IrMapping){.module = module});
    Size steps = ir_carry(counter, first, NULL)->symbol;
    steps->symbol->lower = zero;
    IrNode *yield = counter->blocks[0]->last;
    IrBuilder inside = ir_builder_before(yield);
    ir_add_operand(module, yield, ir_size_value(&inside, size_plus(steps, 1)));
    ir_finish(counter);

    Size count = VEC_LAST(&counter->results)->symbol;
    IrValues *arguments = &loop->blocks[0]->arguments;
    IrValue *index =
        ir_add_argument(loop->blocks[0], ir_new_size(module, "t", zero, size_plus(count, -1)));
    for (int i = arguments->count - 1; i >= 0; i--)
        arguments->items[i] = i > 0 ? arguments->items[i - 1] : index;
    loop->op = OP_LOOP;
    ir_add_sizes(module, loop, &count, 1);
}

/* Custom nodes. */

bool gradient_of_custom(Sweep *sweep, const IrNode *node) {
    if (node->text) /* why its block could not be compiled */
        return diag_error(sweep->context->diag, node->location ? node->location : sweep->request,
                          "%s", node->text);
    const IrBlock *block = node->blocks[0];
    IrMapping mapping = {.module = sweep->builder.module};
    for (int i = 0; i < node->results.count; i++)
        ir_map(&mapping, block->arguments.items[i],
               gradient_or_zeros(sweep, node->results.items[i]));
    for (const IrNode *inner = block->first; inner != block->last; inner = inner->next)
        ir_clone(&sweep->builder, inner, &mapping);
    for (int i = 0; i < block->last->operands.count; i++)
        gradient_add(sweep, ir_operand(node, node->results.count + i),
                     ir_mapped(&mapping, ir_operand(block->last, i)));
    return true;
}
