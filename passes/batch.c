/* Batches a loop over time: products that no recurrence runs through are done for many steps at
 * once, ahead of the stepwise work that needs them or behind the work that they need.
 *
 *     loop over tiles
 *         stage 0   x[tile] @ W
 *         stage 1   loop over the tile's steps; keeps h of each
 *         stage 2   h[tile] @ V, written to the result, or fed to a further layer in stage 3
 *
 * A tile has enough rows to keep a matrix kernel busy, so scratch does not grow with the count. */
#include "passes/batch.h"

enum { TILE_ROWS = 128 };

typedef struct {
    Staging staging;
    Tile tile;
    IrValue **current; /* each carried value, as far as the tile's stages have brought it */
    Map totals;        /* a link or a summed product -> its value after all the tile's steps */
} Batcher;

static const Role *role_of(const Batcher *batcher, const IrValue *value) {
    const Vertex *vertex = recurrence_vertex(&batcher->staging.recurrence, value);
    return vertex ? &batcher->staging.roles[vertex->id] : NULL;
}

static void copy_fixed_bounds(const IrValue *from, const IrValue *to, const IrBlock *body) {
    if (!from->symbol)
        return;
    const Symbol *source = from->symbol->symbol;
    if (source->lower && rewrite_size_is_fixed(source->lower, body, NULL))
        to->symbol->symbol->lower = source->lower;
    if (source->upper && rewrite_size_is_fixed(source->upper, body, NULL))
        to->symbol->symbol->upper = source->upper;
}

static IrValue *carry_like(IrNode *loop, IrValue *first, const IrValue *original) {
    IrValue *carried = ir_carry(loop, first, NULL);
    copy_fixed_bounds(original, carried, original->block);
    return carried;
}

static IrValue *widen_link(Batcher *batcher, const IrNode *link) {
    const Role *first = role_of(batcher, ir_operand(link, 0));
    int side = first && first->is_link ? 0 : 1;
    IrValue *operand = ir_operand(link, 1 - side);
    return batch_widen_link(&batcher->tile, link, map_get(&batcher->totals, ir_operand(link, side)),
                            operand, map_get(&batcher->totals, operand));
}

static void emit_batched(Batcher *batcher, int stage) {
    const Recurrence *recurrence = &batcher->staging.recurrence;
    Arena *arena = recurrence->module->arena;
    Tile *tile = &batcher->tile;
    for (int i = recurrence->loop->operands.count; i < recurrence->vertices.count; i++) {
        const IrNode *node = recurrence->vertices.items[i]->node;
        const Role *role = &batcher->staging.roles[i];
        if (role->stage != stage)
            continue;
        tile->builder.location = node->location;
        if (role->is_link)
            map_put(arena, &batcher->totals, ir_result(node), widen_link(batcher, node));
        else if (role->is_summed)
            map_put(arena, &batcher->totals, ir_result(node), batch_sum_product(tile, node));
        else
            map_put(arena, &tile->wide, ir_result(node), batch_widen(tile, node));
    }
    tile->builder.location = recurrence->loop->location;
}

/* The values that this stage defines and later ones use. */
static IrValues exports_of(const Batcher *batcher, int stage) {
    const Recurrence *recurrence = &batcher->staging.recurrence;
    IrValues exports = {0};
    Map seen = {0};
    for (int i = 0; i < recurrence->vertices.count; i++) {
        const IrValues *inputs = &recurrence->vertices.items[i]->inputs;
        for (int k = 0; batcher->staging.roles[i].stage > stage && k < inputs->count; k++) {
            IrValue *input = inputs->items[k];
            if (role_of(batcher, input)->stage == stage && !map_get(&seen, input)) {
                map_put(recurrence->module->arena, &seen, input, input);
                VEC_PUSH(recurrence->module->arena, &exports, input);
            }
        }
    }
    return exports;
}

/* Copies the stage's vertices into `inner`, whose step is mapped already. */
static void copy_stage(Batcher *batcher, int stage, IrNode *inner, IrMapping *mapping) {
    const Recurrence *recurrence = &batcher->staging.recurrence;
    IrBuilder builder = ir_builder_at_end(inner->blocks[0], inner->location);
    for (int i = 0; i < recurrence->vertices.count; i++) {
        const Vertex *vertex = recurrence->vertices.items[i];
        if (batcher->staging.roles[i].stage != stage)
            continue;
        for (int k = 0; k < vertex->inputs.count; k++) {
            IrValue *input = vertex->inputs.items[k], *wide = map_get(&batcher->tile.wide, input);
            if (wide && ir_mapped(mapping, input) == input)
                ir_map(mapping, input, ir_select(&builder, wide, 0, ir_loop_index(inner)));
        }
        if (vertex->node) {
            ir_clone(&builder, vertex->node, mapping);
        } else {
            const IrValue *carried = ir_carried(recurrence->loop, i);
            ir_map(mapping, carried, carry_like(inner, batcher->current[i], carried));
        }
    }
}

static void emit_stepwise(Batcher *batcher, int stage) {
    Tile *tile = &batcher->tile;
    const IrNode *loop = tile->loop;
    IrModule *module = tile->builder.module;
    IrNode *inner = ir_begin_loop(&tile->builder, tile->steps);
    IrBuilder builder = ir_builder_at_end(inner->blocks[0], loop->location);
    IrBuilder ahead = ir_builder_before(inner);
    Size position = ir_loop_index(inner);
    IrMapping mapping = {.module = module};
    ir_map(&mapping, loop->blocks[0]->arguments.items[0],
           ir_size_value(&builder, size_add(tile->start, position)));
    ir_map_symbol(&mapping, ir_loop_index(loop), size_add(tile->start, position));
    copy_stage(batcher, stage, inner, &mapping);

    IrValues yields = {0}, exports = exports_of(batcher, stage);
    for (int i = 0; i < loop->operands.count; i++)
        if (batcher->staging.roles[i].stage == stage)
            VEC_PUSH(module->arena, &yields, ir_mapped(&mapping, rewrite_next(loop, i)));
    for (int i = 0; i < exports.count; i++) {
        IrValue *value = ir_mapped(&mapping, exports.items[i]);
        IrValue *kept = ir_empty(&ahead, rewrite_stack_type(&value->type, tile->steps));
        VEC_PUSH(module->arena, &yields,
                 rewrite_stack_write(&builder, ir_carry(inner, kept, NULL), position, value));
    }
    ir_yield(&builder, yields.items, yields.count);
    ir_finish(inner);

    IrValue **result = inner->results.items;
    for (int i = 0; i < loop->operands.count; i++)
        if (batcher->staging.roles[i].stage == stage)
            batcher->current[i] = *result++;
    for (int i = 0; i < exports.count; i++)
        map_put(module->arena, &tile->wide, exports.items[i], *result++);
}

static void emit_tiles(Batcher *batcher, IrNode *loop, Size tile_steps) {
    IrBuilder builder = ir_builder_before(loop);
    Arena *arena = builder.module->arena;
    Size count = loop->sizes.items[0];
    IrNode *outer = ir_begin_loop(&builder, size_ceil_div(count, tile_steps));
    Size start = size_mul(ir_loop_index(outer), tile_steps);
    batcher->tile = (Tile){.builder = ir_builder_at_end(outer->blocks[0], loop->location),
                           .loop = loop,
                           .start = start,
                           .steps = size_min(tile_steps, size_sub(count, start))};
    batcher->current = ARENA_ARRAY(arena, IrValue *, loop->operands.count);
    for (int i = 0; i < loop->operands.count; i++) {
        batcher->current[i] = carry_like(outer, ir_operand(loop, i), ir_carried(loop, i));
        if (batcher->staging.roles[i].is_batched)
            map_put(arena, &batcher->totals, ir_carried(loop, i), batcher->current[i]);
    }
    for (int stage = 0; stage < batcher->staging.stage_count; stage++)
        (stage % 2 ? emit_stepwise : emit_batched)(batcher, stage);
    for (int i = 0; i < loop->operands.count; i++)
        if (batcher->staging.roles[i].is_batched)
            batcher->current[i] = map_get(&batcher->totals, rewrite_next(loop, i));
    ir_yield(&batcher->tile.builder, batcher->current, loop->operands.count);
    ir_finish(outer);
    for (int i = 0; i < loop->operands.count; i++)
        copy_fixed_bounds(loop->results.items[i], outer->results.items[i], loop->blocks[0]);
    rewrite_replace_node(builder.module, loop, outer->results.items);
}

static void find_store(IrNode *node, void *found) {
    *(bool *)found |= node->op == OP_STORE;
}

static bool can_tile(const IrNode *loop) {
    bool has_store = false;
    for (int i = 0; i < loop->operands.count; i++)
        if (!rewrite_type_is_fixed(&ir_carried(loop, i)->type, loop->blocks[0]))
            return false;
    ir_walk(loop->blocks[0], find_store, &has_store);
    return !has_store;
}

static void batch_loop(IrNode *loop, void *data) {
    IrModule *module = ((PassContext *)data)->module;
    Batcher batcher = {0};
    if (loop->op != OP_LOOP || !can_tile(loop) ||
        !batch_choose_stages(module, loop, &batcher.staging))
        return;
    Size one = size_constant(&module->sizes, 1);
    Size tile_steps =
        size_max(one, size_div(size_constant(&module->sizes, TILE_ROWS), batcher.staging.rows));
    if (tile_steps != one)
        emit_tiles(&batcher, loop, tile_steps);
}

bool pass_batch(PassContext *context) {
    rewrite_each_node(context, batch_loop);
    return true;
}
