/* Lays the scratch buffers out in one workspace. Buffers that are never live together share a
 * cell, whose size is the larger of theirs, so the layout holds for every value of the symbols. */
#include "passes/plan/planner.h"

#include <stdlib.h>

/* Keeps the formula of a cell's size short. */
enum { MOST_CELL_WEIGHT = 48 };

typedef struct {
    PlanBuffer *buffer;
    int first, last; /* statements; first is 0 for a buffer that none uses */
    int cell;
} Span;

typedef struct {
    Size bytes;
    int busy_until;
} Cell;

typedef struct Scope {
    const struct Scope *outer;
    int first, last;
    int depth; /* buffers that are no deeper than this are live all through the scope */
} Scope;

static int count_statements(const PlanBlock *block) {
    int count = block->count;
    for (int i = 0; i < block->count; i++)
        count += count_statements(&block->items[i]->blocks[0]) +
                 count_statements(&block->items[i]->blocks[1]);
    return count;
}

static void note_use(Span *span, int position, const Scope *scope) {
    int first = position;
    int last = position;
    for (; scope; scope = scope->outer) {
        if (span->buffer->depth <= scope->depth) {
            first = scope->first;
            last = scope->last;
        }
    }
    span->first = span->first && span->first < first ? span->first : first;
    span->last = span->last > last ? span->last : last;
}

static int find_spans(const PlanBlock *block, Span *spans, int position, int depth,
                      const Scope *outer) {
    for (int i = 0; i < block->count; i++) {
        const PlanStatement *statement = block->items[i];
        position++;
        for (int k = 0; k < statement->refs.count; k++) {
            const PlanBuffer *buffer = statement->refs.items[k].buffer;
            if (buffer)
                note_use(&spans[buffer->id], position, outer);
        }
        bool loops = statement->kind == PLAN_LOOP || statement->kind == PLAN_WHILE;
        bool parallel = statement->kind == PLAN_PARALLEL;
        Scope scope = {outer, position, position + count_statements(&statement->blocks[0]),
                       parallel ? INT32_MAX : depth};
        for (int k = 0; k < 2; k++)
            position = find_spans(&statement->blocks[k], spans, position, depth + loops,
                                  loops || parallel ? &scope : outer);
    }
    return position;
}

static int by_first_use(const void *left, const void *right) {
    const Span *a = left;
    const Span *b = right;
    return a->first != b->first ? a->first - b->first : a->buffer->id - b->buffer->id;
}

/* The free cell that is nearest in size, or -1. */
static int choose_cell(const Cell *cells, int count, const Span *span) {
    Size bytes = span->buffer->bytes;
    double wanted = plan_estimate(bytes) + 1;
    int best = -1;
    double best_misfit = 0;
    for (int i = 0; i < count; i++) {
        const Cell *cell = &cells[i];
        if (cell->busy_until >= span->first ||
            (cell->bytes != bytes && cell->bytes->weight + bytes->weight > MOST_CELL_WEIGHT))
            continue;
        double offered = plan_estimate(cell->bytes) + 1;
        double misfit = offered > wanted ? offered / wanted : wanted / offered;
        if (best < 0 || misfit < best_misfit) {
            best = i;
            best_misfit = misfit;
        }
    }
    return best;
}

void plan_workspace(Planner *planner) {
    PlanFunction *function = planner->function;
    int count = function->buffers.count;
    Span *spans = ARENA_ARRAY(planner->arena, Span, count);
    for (int i = 0; i < count; i++)
        spans[i] = (Span){.buffer = function->buffers.items[i], .cell = -1};
    find_spans(&function->body, spans, 0, 0, NULL);
    qsort(spans, count, sizeof *spans, by_first_use);

    VEC(Cell) cells = {0};
    for (Span *span = spans; span < spans + count; span++) {
        if (span->buffer->space != PLAN_WORKSPACE || span->first == 0)
            continue;
        span->cell = choose_cell(cells.items, cells.count, span);
        if (span->cell < 0) {
            span->cell = cells.count;
            VEC_PUSH(planner->arena, &cells, (Cell){.bytes = span->buffer->bytes});
        }
        Cell *cell = &cells.items[span->cell];
        *cell = (Cell){size_max(cell->bytes, span->buffer->bytes), span->last};
    }

    /* Cells of a fixed size come first, where their offsets are fixed too. */
    Size *offsets = (Size *)arena_alloc(planner->arena, cells.count, sizeof(Size));
    Size alignment = size_constant(planner->pool, RT_ALIGNMENT);
    function->workspace = size_constant(planner->pool, 0);
    for (int fixed = 1; fixed >= 0; fixed--) {
        for (int i = 0; i < cells.count; i++) {
            if (size_is_constant(cells.items[i].bytes) != fixed)
                continue;
            offsets[i] = function->workspace;
            Size lines = size_ceil_div(cells.items[i].bytes, alignment);
            function->workspace = size_add(function->workspace, size_mul(lines, alignment));
        }
    }
    for (const Span *span = spans; span < spans + count; span++) {
        if (span->cell >= 0)
            span->buffer->offset = offsets[span->cell];
    }
}
