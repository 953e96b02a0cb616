#include "passes/recurrence.h"

static Vertex *add_vertex(Recurrence *recurrence, IrNode *node, IrValue *const *values, int count) {
    Arena *arena = recurrence->module->arena;
    Vertex *vertex = ARENA_NEW(arena, Vertex);
    *vertex = (Vertex){.id = recurrence->vertices.count, .node = node};
    VEC_PUSH(arena, &recurrence->vertices, vertex);
    for (int i = 0; i < count; i++)
        map_put(arena, &recurrence->definitions, values[i], vertex);
    return vertex;
}

static void add_input(Recurrence *recurrence, Vertex *vertex, IrValue *input) {
    if (recurrence_vertex(recurrence, input))
        VEC_PUSH(recurrence->module->arena, &vertex->inputs, input);
}

static bool add_input_to_last(IrValue *input, void *data) {
    Recurrence *recurrence = data;
    add_input(recurrence, VEC_LAST(&recurrence->vertices), input);
    return true;
}

static void find_reads(Recurrence *recurrence) {
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < recurrence->vertices.count; i++) {
            Vertex *vertex = recurrence->vertices.items[i];
            for (int k = 0; k < vertex->inputs.count; k++) {
                uint64_t reads = recurrence_vertex(recurrence, vertex->inputs.items[k])->reads;
                changed |= (reads & ~vertex->reads) != 0;
                vertex->reads |= reads;
            }
        }
    }
}

static void find_feeds(Recurrence *recurrence) {
    for (int i = recurrence->vertices.count - 1; i >= recurrence->loop->operands.count; i--) {
        const Vertex *vertex = recurrence->vertices.items[i];
        for (int k = 0; k < vertex->inputs.count; k++)
            recurrence_vertex(recurrence, vertex->inputs.items[k])->feeds |= vertex->feeds;
    }
}

Recurrence recurrence_of(IrModule *module, IrNode *loop) {
    Recurrence recurrence = {.module = module, .loop = loop};
    const IrBlock *body = loop->blocks[0];
    for (int i = 0; i < loop->operands.count; i++) {
        IrValue *carried = ir_carried(loop, i);
        add_vertex(&recurrence, NULL, &carried, 1)->reads = UINT64_C(1) << i % 64;
    }
    for (IrNode *node = body->first; node != body->last; node = node->next) {
        add_vertex(&recurrence, node, node->results.items, node->results.count);
        ir_each_input(node, add_input_to_last, &recurrence);
    }
    for (int i = 0; i < loop->operands.count; i++) {
        Vertex *next = recurrence_vertex(&recurrence, rewrite_next(loop, i));
        add_input(&recurrence, recurrence.vertices.items[i], rewrite_next(loop, i));
        if (next)
            next->feeds |= UINT64_C(1) << i % 64;
    }
    find_reads(&recurrence);
    find_feeds(&recurrence);
    return recurrence;
}

bool recurrence_feeds_back(const Recurrence *recurrence, const Vertex *vertex,
                           const IrValue *value) {
    const Vertex *source = recurrence_vertex(recurrence, value);
    return source && (source->reads & vertex->feeds) != 0;
}
