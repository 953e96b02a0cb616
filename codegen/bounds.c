/* A symbol is guessed at the most that is assigned to it, an axis of a buffer at the most that is
 * reserved for it, and a size that depends on data at 0. */
#include "codegen/bounds.h"

enum { HEAVIEST_GUESS = 200 };

typedef struct {
    const Plan *plan;
    Map guesses;              /* symbol -> Size */
    Size (*shapes)[MAX_RANK]; /* per heap buffer */
    Size *bytes;
} Bounds;

static Size guess_symbol(Size symbol, void *bounds) {
    Size guess = map_get(&((Bounds *)bounds)->guesses, symbol);
    return guess ? guess : size_constant(symbol->pool, 0);
}

/* The larger of a guess so far, which may be NULL, and a guess at `size`. */
static Size raised(Bounds *bounds, Size guess, Size size) {
    Size next = size_rewrite(size, guess_symbol, bounds);
    next = guess ? size_max(guess, next) : next;
    return next->weight <= HEAVIEST_GUESS ? next : guess;
}

static void raise_symbol(Bounds *bounds, Size symbol, Size size) {
    if (size)
        map_put(bounds->plan->module->arena, &bounds->guesses, symbol,
                raised(bounds, map_get(&bounds->guesses, symbol), size));
}

static void raise_buffer(Bounds *bounds, int heap, const IrType *type) {
    Size count = ir_element_count(&bounds->plan->module->sizes, type);
    bounds->bytes[heap] =
        raised(bounds, bounds->bytes[heap], size_times(count, dtype_bytes(type->dtype)));
    for (int axis = 0; axis < type->rank; axis++)
        bounds->shapes[heap][axis] = raised(bounds, bounds->shapes[heap][axis], type->shape[axis]);
}

static void visit(Bounds *bounds, const PlanStatement *statement) {
    const Size *symbols = statement->symbols.items, *sizes = statement->sizes.items;
    if (statement->kind == PLAN_ASSIGN) {
        for (int index = 0; index < statement->symbols.count; index++)
            raise_symbol(bounds, symbols[index], sizes[index]);
    } else if (statement->kind == PLAN_SHAPE) {
        const Size *shape = bounds->shapes[statement->refs.items[0].buffer->index];
        for (int index = 0; index < statement->symbols.count; index++)
            raise_symbol(bounds, symbols[index], shape[sizes[index]->value]);
    } else if (statement->kind == PLAN_RESERVE) {
        const PlanRef *ref = &statement->refs.items[0];
        raise_buffer(bounds, ref->buffer->index, &ref->type);
        if (ref->buffer->index < 2 * bounds->plan->states.count) /* the two of a pair take turns */
            raise_buffer(bounds, ref->buffer->index ^ 1, &ref->type);
    }
    for (int side = 0; side < 2; side++)
        for (int index = 0; index < statement->blocks[side].count; index++)
            visit(bounds, statement->blocks[side].items[index]);
}

static void start_from_first_state(Bounds *bounds) {
    for (int state = 0, heap = 0; state < bounds->plan->states.count; state++, heap += 2) {
        const IrGlobal *global = bounds->plan->states.items[state].global;
        for (int axis = 0; axis < global->rank; axis++)
            bounds->shapes[heap][axis] =
                size_constant(&bounds->plan->module->sizes, global->shape[axis]);
    }
}

Size *codegen_heap_bounds(const Plan *plan, const PlanFunction *function) {
    Arena *arena = plan->module->arena;
    Bounds bounds = {.plan = plan, .bytes = ARENA_ARRAY(arena, Size, plan->heap_count)};
    bounds.shapes = arena_alloc(arena, plan->heap_count, sizeof(*bounds.shapes));
    map_put(arena, &bounds.guesses, function->threads, function->threads);
    for (int index = 0; index < function->symbols.count; index++)
        map_put(arena, &bounds.guesses, function->symbols.items[index],
                function->symbols.items[index]);
    start_from_first_state(&bounds);

    /* The first call, and a later one that finds its state. */
    for (int call = 0; call < 2 && plan->heap_count > 0; call++)
        for (int index = 0; index < function->body.count; index++)
            visit(&bounds, function->body.items[index]);
    return bounds.bytes;
}
