/* Moves a view of a tensor ahead of an earlier write to that tensor.
 *
 * In `old = buffer[i].clone(); buffer[i] = new; use(old)`, the view stands with its user, and so
 * keeps the whole of the old buffer alive. Ahead of the write, the planner can copy just the view,
 * and let the write happen in place. */
#include "passes/lowering.h"
#include "passes/rewrite.h"

/* A node of the block, which may have a write deep inside. */
typedef struct {
    IrNode *node;
    int position;
} Place;

typedef struct {
    Arena *arena;
    Place *current;
    Map places;  /* by node */
    Map writers; /* by tensor: its first write since the last check, which may guard a view */
} Lifter;

static void note_writes(IrNode *node, void *data) {
    Lifter *lifter = data;
    bool writes_first = node->op == OP_UPDATE || node->op == OP_ACCUMULATE ||
                        (node->op == OP_CALL && node->kernel->in_place);
    int count = rewrite_is_loop(node) ? node->operands.count : writes_first;
    for (int i = 0; i < count; i++) {
        const IrValue *tensor = ir_operand(node, i);
        if (ir_defined_by(tensor, OP_RESHAPE))
            tensor = ir_operand(tensor->node, 0);
        if (!map_get(&lifter->writers, tensor))
            map_put(lifter->arena, &lifter->writers, tensor, lifter->current);
    }
}

typedef struct {
    const Map *places;
    const Place *writer;
} Target;

static bool is_defined_ahead(IrValue *input, void *data) {
    const Target *target = data;
    const Place *place = input->node ? map_get(target->places, input->node) : NULL;
    return !place || place->position < target->writer->position;
}

static void lift(Lifter *lifter, IrNode *view) {
    Target target = {&lifter->places, map_get(&lifter->writers, ir_operand(view, 0))};
    if (target.writer && ir_each_input(view, is_defined_ahead, &target))
        ir_insert(view->parent, target.writer->node, view);
}

static void lift_in_block(Arena *arena, IrBlock *block) {
    Lifter lifter = {.arena = arena};
    int position = 0;
    for (IrNode *node = block->first, *next = NULL; node; node = next) {
        next = node->next;
        lifter.current = arena_copy(arena, &(Place){node, position++}, sizeof(Place));
        map_put(arena, &lifter.places, node, lifter.current);
        if (node->op == OP_VIEW)
            lift(&lifter, node);
        note_writes(node, &lifter);
        for (int i = 0; i < 2 && node->blocks[i] && node->op != OP_FUSED; i++) {
            lift_in_block(arena, node->blocks[i]);
            ir_walk(node->blocks[i], note_writes, &lifter);
        }
        if (node->op != OP_STORE && ir_has_effect(node))
            lifter.writers = (Map){0};
    }
}

bool pass_lift_views(PassContext *context) {
    for (int i = 0; i < context->module->functions.count; i++)
        lift_in_block(context->module->arena, context->module->functions.items[i]->body);
    return true;
}
