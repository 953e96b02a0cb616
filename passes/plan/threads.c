/* Shares work among threads: the columns or rows of one statement, and loops that do not depend on
 * each other. How many threads take part is a formula of the sizes, worked out at run time.
 *
 * Work is counted in multiply-adds of a matrix kernel, of which a core does some 40 a nanosecond.
 */
#include "passes/plan/planner.h"

enum {
    GRAIN = 200000,        /* the least work that repays handing a part to a waiting thread */
    WAKING = 10 * GRAIN,   /* and to one that may be asleep */
    LOADING_A_WEIGHT = 3,  /* as many rows' worth of work, since one row is bound by loads */
    FUNCTION_WORK = 16,    /* of exp and its kind, per element */
    MOVING_A_RESULT = 112, /* to the cache of the core that uses it */
    ROWS_MOVED_FREE = 8,   /* while the threads meet anyway */
    COLUMN_SPLIT_BYTES = 1 << 17, /* weights from this size on stay in each core's own cache */
    PANELS_PER_SHARE = 4,
    ROWS_PER_SHARE = 6,
    ELEMENTS_PER_SHARE = 64,
};

static Size number(const Planner *planner, int64_t value) {
    return size_constant(planner->pool, value);
}

static Size product_rows(const Planner *planner, const PlanStatement *product) {
    const IrType *result = &product->refs.items[2].type;
    Size rows = number(planner, 1);
    for (int k = product->batch; k < result->rank - 1; k++)
        rows = size_mul(rows, result->shape[k]);
    return rows;
}

static Size product_work(const Planner *planner, const PlanStatement *product) {
    return size_mul(size_plus(product_rows(planner, product), LOADING_A_WEIGHT),
                    ir_element_count(planner->pool, &product->refs.items[1].type));
}

static Size nest_work(const Planner *planner, const PlanStatement *statement) {
    const PlanNest *nest = statement->nest;
    int64_t work = 0;
    for (int i = 0; i < nest->stages.count; i++) {
        const PlanStage *stage = &nest->stages.items[i];
        for (int k = stage->first; k < stage->end && (stage->is_sweep || !nest->inner); k++)
            work +=
                op_info(nest->steps.items[k].op)->class == OP_CLASS_FUNCTION ? FUNCTION_WORK : 1;
    }
    return size_times(ir_element_count(planner->pool, &statement->refs.items[0].type), work);
}

static PlanStatement *new_statement(Planner *planner, PlanBlock *into, PlanKind kind, int site,
                                    Size size) {
    PlanStatement *statement = ARENA_NEW(planner->arena, PlanStatement);
    *statement = (PlanStatement){.kind = kind, .site = site};
    VEC_PUSH(planner->arena, &statement->sizes, size);
    VEC_PUSH(planner->arena, into, statement);
    return statement;
}

static PlanStatement *new_parallel(Planner *planner, PlanBlock *into, int site, Size parts) {
    PlanStatement *parallel = new_statement(planner, into, PLAN_PARALLEL, site, parts);
    VEC_PUSH(planner->arena, &parallel->symbols,
             size_new_symbol(planner->pool, "part", number(planner, 0), NULL));
    return parallel;
}

static bool is_fixed_in_call(Size symbol, void *function) {
    return symbol == ((const PlanFunction *)function)->threads ||
           plan_is_own_symbol(symbol, function);
}

/* A formula that holds for a whole call is worked out once, at its start. */
static Size named(Planner *planner, const char *name, Size formula) {
    if (!size_each_symbol(formula, is_fixed_in_call, planner->function))
        return formula;
    for (int i = 0; i < planner->block->count; i++) {
        if (planner->block->items[i]->sizes.items[0] == formula)
            return planner->block->items[i]->symbols.items[0];
    }
    Size symbol = size_new_symbol(planner->pool, name, number(planner, 0), NULL);
    plan_assign(planner, &symbol, &formula, 1);
    return symbol;
}

/* Sharing one statement. */

typedef struct {
    int axis;     /* of the result of a product, or of a nest; -1 if none will do */
    int64_t unit; /* each share but the last is a multiple of this */
} Cut;

static int longest_axis(const Size *shape, int count) {
    int longest = -1;
    for (int k = 0; k < count; k++) {
        /* An outer axis keeps each share's memory together, so it wins unless it is short. */
        if (longest < 0 || (plan_estimate(shape[longest]) < 8 * ROWS_PER_SHARE &&
                            plan_estimate(shape[k]) > plan_estimate(shape[longest])))
            longest = k;
    }
    return longest;
}

static int64_t panel_columns(const PlanStatement *product) {
    const IrType *packed = &product->refs.items[1].type;
    bool in_pairs = product->refs.items[0].type.dtype == DTYPE_I16;
    return packed->shape[packed->rank - 1]->value / (in_pairs ? 2 : 1);
}

static Cut choose_cut(const Planner *planner, const PlanStatement *statement) {
    const PlanNest *nest = statement->nest;
    if (nest) {
        int axis = longest_axis(nest->shape, nest->rank - nest->inner);
        return (Cut){axis, axis == nest->rank - 1 ? ELEMENTS_PER_SHARE : 1};
    }
    const IrType *packed = &statement->refs.items[1].type;
    const IrType *result = &statement->refs.items[2].type;
    double bytes =
        plan_estimate(ir_element_count(planner->pool, packed)) * dtype_bytes(packed->dtype);
    if (statement->batch == 0 && bytes >= COLUMN_SPLIT_BYTES &&
        plan_estimate(packed->shape[0]) >= 2 * PANELS_PER_SHARE)
        return (Cut){result->rank - 1, PANELS_PER_SHARE * panel_columns(statement)};
    int axis = longest_axis(result->shape, result->rank - 1);
    return (Cut){axis, axis >= statement->batch && axis == result->rank - 2 ? ROWS_PER_SHARE : 1};
}

static PlanStatement *sliced(Planner *planner, const PlanStatement *whole, int axis, Size first,
                             Size count) {
    PlanStatement *share = arena_copy(planner->arena, whole, sizeof *whole);
    PlanRef *refs = arena_copy(planner->arena, whole->refs.items, whole->refs.count * sizeof *refs);
    share->refs.items = refs;
    share->refs.capacity = share->refs.count;
    if (whole->nest) {
        share->nest = arena_copy(planner->arena, whole->nest, sizeof *whole->nest);
        share->nest->shape[axis] = count;
    } else if (axis == refs[2].type.rank - 1) {
        Size width = number(planner, panel_columns(whole));
        refs[1] = ref_slice(&refs[1], 0, size_div(first, width), size_ceil_div(count, width));
        refs[2] = ref_slice(&refs[2], axis, first, count);
        return share;
    }
    for (int i = 0; i < share->refs.count; i++) {
        if (whole->nest || i != 1 || axis < whole->batch)
            refs[i] = ref_slice(&refs[i], axis, first, count);
    }
    return share;
}

/* In a loop, one thread goes on with a product's results, which a shallow product computes faster
 * than it could fetch them. */
static Size work_to_share(const Planner *planner, const PlanStatement *statement, bool in_loop) {
    if (statement->nest)
        return nest_work(planner, statement);
    Size work = product_work(planner, statement);
    if (!in_loop)
        return work;
    const IrType *result = &statement->refs.items[2].type;
    Size rows = size_plus(product_rows(planner, statement), -ROWS_MOVED_FREE);
    Size moved = size_mul(size_max(rows, number(planner, 0)), result->shape[result->rank - 1]);
    return size_sub(work, size_times(moved, MOVING_A_RESULT));
}

/* One thread runs the statement as it was, with all that was known of its sizes. */
static void share_statement(Planner *planner, PlanStatement *statement, bool in_loop,
                            PlanBlock *into) {
    Size work = work_to_share(planner, statement, in_loop);
    Cut cut = choose_cut(planner, statement);
    Size parts = number(planner, 1);
    Size extent = NULL;
    Size units = NULL;
    if (cut.axis >= 0 && plan_estimate(work) >= 2 * GRAIN) {
        extent = VEC_LAST(&statement->refs).type.shape[cut.axis];
        units = size_ceil_div(extent, number(planner, cut.unit));
        parts = size_min(planner->function->threads,
                         size_min(units, size_div(work, number(planner, GRAIN))));
    }
    if (!units || size_proves_le(parts, number(planner, 1))) {
        VEC_PUSH(planner->arena, into, statement);
        return;
    }
    parts = named(planner, "parts", parts);
    PlanStatement *choice =
        new_statement(planner, into, PLAN_IF, statement->site, size_le(number(planner, 2), parts));
    VEC_PUSH(planner->arena, &choice->blocks[1], statement);
    PlanStatement *parallel = new_parallel(planner, &choice->blocks[0], statement->site, parts);
    Size done = size_mul(units, parallel->symbols.items[0]);
    Size first = size_times(size_div(done, parts), cut.unit);
    Size end = size_times(size_div(size_add(done, units), parts), cut.unit);
    if (size_times(units, cut.unit) != extent)
        end = size_min(end, extent);
    VEC_PUSH(planner->arena, &parallel->blocks[0],
             sliced(planner, statement, cut.axis, first, size_sub(end, first)));
}

static void share_statements(Planner *planner, PlanBlock *block, bool in_loop) {
    PlanBlock shared = {0};
    for (int i = 0; i < block->count; i++) {
        PlanStatement *statement = block->items[i];
        bool loops = statement->kind == PLAN_LOOP || statement->kind == PLAN_WHILE;
        share_statements(planner, &statement->blocks[0], in_loop || loops);
        share_statements(planner, &statement->blocks[1], in_loop);
        if (statement->kind == PLAN_NEST || statement->kind == PLAN_MATMUL)
            share_statement(planner, statement, in_loop, &shared);
        else
            VEC_PUSH(planner->arena, &shared, statement);
    }
    *block = shared;
}

/* Running two loops side by side. */

typedef struct {
    const PlanRef *ref;
    bool writes;
} Access;

typedef struct {
    VEC(Access) accesses;
    Size step_work; /* of the product that is nested deepest */
    int step_depth;
} Footprint;

static bool is_stored(const PlanStatement *statement, int ref) {
    for (int i = 0; statement->nest && i < statement->nest->steps.count; i++) {
        const PlanStep *step = &statement->nest->steps.items[i];
        if (step->op == OP_STORE && step->ref == ref)
            return true;
    }
    return statement->kind == PLAN_MATMUL && ref == 2;
}

/* The most work that the statements do; NULL if that is unknown, or if a task may not run them. */
static Size survey(Planner *planner, PlanStatement *const *statements, int count, int depth,
                   Footprint *footprint) {
    Size total = number(planner, 0);
    for (int i = 0; i < count; i++) {
        const PlanStatement *statement = statements[i];
        const PlanBlock *body = &statement->blocks[0];
        Size work = NULL;
        if (statement->kind == PLAN_NEST)
            work = nest_work(planner, statement);
        else if (statement->kind == PLAN_MATMUL)
            work = product_work(planner, statement);
        else if (statement->kind == PLAN_LOOP)
            work = survey(planner, body->items, body->count, depth + 1, footprint);
        if (work && statement->kind == PLAN_LOOP)
            work = size_mul(work, statement->sizes.items[0]);
        work = work ? size_upper_bound(work, plan_is_own_symbol, planner->function) : NULL;
        if (!work)
            return NULL;
        if (statement->kind == PLAN_MATMUL && depth > footprint->step_depth) {
            footprint->step_work = work;
            footprint->step_depth = depth;
        }
        for (int k = 0; k < statement->refs.count; k++)
            VEC_PUSH(planner->arena, &footprint->accesses,
                     (Access){&statement->refs.items[k], is_stored(statement, k)});
        /* The largest statement stands for all, which keeps the formula short. */
        total = plan_estimate(work) > plan_estimate(total) ? work : total;
    }
    return total;
}

static bool may_overlap(const PlanRef *a, const PlanRef *b) {
    if (!a->buffer || a->buffer != b->buffer)
        return false;
    for (const PlanRegion *mine = a->region; mine->parent; mine = mine->parent) {
        for (const PlanRegion *other = b->region; other->parent; other = other->parent) {
            if (mine != other && mine->split == other->split)
                return false;
        }
    }
    return true;
}

static bool conflict(const Footprint *first, const Footprint *second) {
    for (int i = 0; i < first->accesses.count; i++) {
        for (int k = 0; k < second->accesses.count; k++) {
            Access a = first->accesses.items[i];
            Access b = second->accesses.items[k];
            if ((a.writes || b.writes) && may_overlap(a.ref, b.ref))
                return true;
        }
    }
    return false;
}

/* When the first statement should run beside the others, or NULL for never. */
static Size side_by_side_condition(Planner *planner, PlanStatement *const *statements, int count) {
    Footprint first = {.step_work = number(planner, 0)};
    Footprint second = first;
    Size first_work = survey(planner, statements, 1, 0, &first);
    Size second_work = first_work ? survey(planner, statements + 1, count - 1, 0, &second) : NULL;
    if (!second_work || conflict(&first, &second))
        return NULL;
    /* Sharing each step instead is better once it keeps more than two threads busy. */
    Size threads = planner->function->threads;
    Size sharers = size_min(threads, size_div(first.step_work, number(planner, GRAIN)));
    Size worthwhile = size_le(number(planner, WAKING), size_min(first_work, second_work));
    Size condition = size_and(size_and(size_le(number(planner, 2), threads), worthwhile),
                              size_le(sharers, number(planner, 2)));
    return size_is(condition, 0) ? NULL : named(planner, "paired", condition);
}

static void pair_loops(Planner *planner, PlanBlock *block) {
    PlanBlock paired = {0};
    for (int i = 0; i < block->count; i++) {
        PlanStatement **statements = block->items + i;
        int count = 2;
        while (statements[0]->kind == PLAN_LOOP && i + count <= block->count &&
               statements[count - 1]->kind != PLAN_LOOP)
            count++;
        Size condition = statements[0]->kind == PLAN_LOOP && i + count <= block->count
                             ? side_by_side_condition(planner, statements, count)
                             : NULL;
        if (!condition) {
            VEC_PUSH(planner->arena, &paired, statements[0]);
            continue;
        }
        /* With one part, that part runs both, and its statements may still use every thread. */
        int site = statements[0]->site;
        PlanStatement *parallel = new_parallel(planner, &paired, site, size_plus(condition, 1));
        Size turn[] = {number(planner, 0), condition};
        for (int side = 0; side < 2; side++) {
            PlanStatement *mine = new_statement(planner, &parallel->blocks[0], PLAN_IF, site,
                                                size_eq(parallel->symbols.items[0], turn[side]));
            for (int k = side; k < (side ? count : 1); k++)
                VEC_PUSH(planner->arena, &mine->blocks[0], statements[k]);
        }
        i += count - 1;
    }
    *block = paired;
}

void plan_threads(Planner *planner) {
    PlanBlock body = planner->function->body;
    planner->block = &planner->function->body;
    *planner->block = (PlanBlock){0};
    pair_loops(planner, &body);
    share_statements(planner, &body, false);
    for (int i = 0; i < body.count; i++)
        VEC_PUSH(planner->arena, planner->block, body.items[i]);
}
