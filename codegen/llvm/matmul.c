/* Matrix products on packed panels: the loops around the register tiles of tile.c.
 *
 * From the outside in: batches; blocks of rows and blocks of the depth, which together stay in the
 * second-level cache; groups of panels; tiles of rows. Rows are reached through a table of their
 * addresses, so that a tile need not know how many axes they come from. */
#include "codegen/llvm/tile.h"

enum {
    BLOCK_ROWS = 22 * TILE_MAX_ROWS,
    LONG_PANEL_BYTES = 4096,
    STREAMED_PANEL_ELEMENTS = 3072,
    RUN_BYTES = 1 << 17,
    BLOCK_DEPTH = 512,
    LONG_BLOCK_DEPTH = 2048,
    BLOCK_PAIRS = 256, /* the most whose sum fits an i32 */
};

typedef struct {
    Emitter *e;
    Strided *left, *packed, *result;
    int batch_rank, row_rank;
    Value backwards;
    Value row_count, panel_count, column_count;
    int64_t row_factor;                           /* the count is a multiple of this */
    Value left_first, packed_first, result_first; /* of the current batch */
    Tile tile; /* what all tiles share; the loops fill in the rest */
} Matmul;

/* Tiles of any height from `least` to `most` rows. */
typedef struct {
    int least, most;
} Heights;

static Value advance(Emitter *e, const Strided *ref, Value address, Value elements) {
    return emit_offset(e, lower_stored_type(e, ref->dtype), address, elements);
}

static Value product_of(Emitter *e, const Value *factors, int count) {
    Value product = emit_int(e, 1);
    for (int i = 0; i < count; i++)
        product = emit_mul(e, product, factors[i]);
    return product;
}

/* 0 if that is not known. */
static int64_t panel_elements(const Matmul *m) {
    int64_t elements = 0;
    emit_is_constant(m->tile.panel_stride, &elements);
    return elements;
}

/* Few rows are bound by reading. Where one load takes a whole cache line, the second-level cache
 * keeps up only with a single ascending stream, at up to twice the rate of several. */
static bool is_streamed(const Matmul *m, int rows) {
    return rows <= FEW_ROWS && tile_loads_whole_lines(m->e) &&
           panel_elements(m) >= STREAMED_PANEL_ELEMENTS;
}

/* A panel is two registers wide. Beside the sums, registers hold one panel's weights and, if there
 * is a second panel to use them on, every row's factor. With long panels a single narrow row takes
 * few at once, so that more of them are still cached when it turns back. */
static int panels_per_tile(const Matmul *m, int rows) {
    if (is_streamed(m, rows))
        return 1;
    if (rows == 1 && !tile_loads_whole_lines(m->e) &&
        panel_elements(m) * dtype_bytes(m->tile.packed_dtype) >= LONG_PANEL_BYTES)
        return 2;
    int panels = (m->e->options->target.registers - rows - 2) / (2 * rows);
    return panels < 1 ? 1 : panels < TILE_MAX_PANELS ? panels : TILE_MAX_PANELS;
}

static void fill_row_entry(const Matmul *m, Value table, Value entry, Value row) {
    Emitter *e = m->e;
    int first = m->batch_rank;
    Value position[MAX_RANK] = {NULL};
    for (int axis = m->row_rank - 1; axis > 0; axis--) {
        position[axis] = emit_rem(e, row, m->left->shape[first + axis]);
        row = emit_div(e, row, m->left->shape[first + axis]);
    }
    position[0] = row;
    Value left = lower_distance(e, position, m->left->strides + first, m->row_rank);
    Value result = lower_distance(e, position, m->result->strides + first, m->row_rank);
    Value slot = emit_offset(e, e->pointer, table, emit_times(e, entry, 2));
    emit_store(e, advance(e, m->left, m->left_first, left), slot);
    emit_store(e, advance(e, m->result, m->result_first, result),
               emit_offset(e, e->pointer, slot, emit_int(e, 1)));
}

/* `spare` entries repeat the last row, for a tile that is higher than what is left. */
static Value fill_row_table(const Matmul *m, Value first_row, Value rows, int spare) {
    Emitter *e = m->e;
    int64_t most = BLOCK_ROWS;
    emit_is_constant(rows, &most);
    Value table = emit_array(e, e->pointer, 2 * ((int)most + spare));
    Loop entry = emit_loop_begin(e, emit_int(e, 0), emit_plus(e, rows, spare), 1);
    Value row = emit_min(e, entry.index, emit_plus(e, rows, -1));
    fill_row_entry(m, table, entry.index, emit_add(e, first_row, row));
    emit_loop_end(e, &entry);
    return table;
}

static void emit_tile_of_height(Emitter *e, Tile tile, Value height, Heights heights) {
    tile.rows = heights.most;
    if (heights.least == heights.most) {
        lower_tile(e, tile);
        return;
    }
    Branch is_highest = emit_if(e, emit_equal(e, height, emit_int(e, heights.most)));
    lower_tile(e, tile);
    emit_else(e, &is_highest);
    emit_tile_of_height(e, tile, height, (Heights){heights.least, heights.most - 1});
    emit_end_if(e, &is_highest);
}

/* The last two tiles share their rows, so that neither is much too low: 8 rows are 4 + 4. */
static void emit_column_of_tiles(Emitter *e, Tile tile, Value rows, Heights heights) {
    if (heights.least == heights.most) {
        emit_tile_of_height(e, tile, rows, heights);
        return;
    }
    Value least = emit_int(e, heights.least);
    Value most = emit_int(e, heights.most);
    Value done = emit_variable(e, emit_int(e, 0));
    LLVMBasicBlockRef again = emit_label(e);
    Value row = emit_get(e, done);
    Value left = emit_sub(e, rows, row);
    Value height = emit_select(e, emit_at_most(e, left, most), left, emit_sub(e, left, least));
    height = emit_max(e, least, emit_min(e, most, height));
    tile.row_table = emit_offset(e, e->pointer, tile.row_table, emit_times(e, row, 2));
    emit_tile_of_height(e, tile, height, heights);
    emit_set(e, done, emit_add(e, row, height));
    emit_repeat_while(e, emit_less(e, emit_get(e, done), rows), again);
}

static void emit_group(const Matmul *m, Tile tile, Value panel, int panels, Value rows,
                       Heights heights) {
    Emitter *e = m->e;
    tile.panels = panels;
    tile.column = emit_times(e, panel, tile.width);
    tile.packed = advance(e, m->packed, tile.packed, emit_mul(e, panel, tile.panel_stride));
    if (!emit_is(tile.ragged_width, 0))
        tile.is_ragged =
            emit_less(e, m->column_count, emit_plus(e, tile.column, (int64_t)panels * tile.width));
    emit_column_of_tiles(e, tile, rows, heights);
}

/* Which of `turns` groups comes at `index` on the way back. A stream goes back in runs of panels,
 * and forwards within each. */
static Value turn_backwards(const Matmul *m, int rows, Value index, Value turns) {
    Emitter *e = m->e;
    if (!is_streamed(m, rows))
        return emit_sub(e, emit_plus(e, turns, -1), index);
    int64_t run = 1;
    while (run <= RUN_BYTES / 2 / dtype_bytes(m->tile.packed_dtype) / panel_elements(m))
        run *= 2;
    Value passed = emit_round_down(e, index, run);
    Value start = emit_max(e, emit_plus(e, emit_sub(e, turns, passed), -run), emit_int(e, 0));
    return emit_add(e, start, emit_sub(e, index, passed));
}

/* Whole groups of panels, then the rest: as one group if their number is known, else singly. */
static void emit_groups(const Matmul *m, Tile tile, Value rows, Heights heights) {
    Emitter *e = m->e;
    int group = panels_per_tile(m, heights.most);
    Value whole = emit_round_down(e, m->panel_count, group);
    int64_t rest = group > 1;
    emit_is_constant(emit_sub(e, m->panel_count, whole), &rest);

    /* The rest takes its turn in the same loop, so that going backwards starts with it. */
    Value turns = emit_div(e, whole, emit_int(e, group));
    if (rest > 0)
        turns =
            emit_add(e, turns, emit_div(e, emit_sub(e, m->panel_count, whole), emit_int(e, rest)));
    Loop loop = emit_loop_begin(e, emit_int(e, 0), turns, 1);
    Value turn = emit_select(e, m->backwards, turn_backwards(m, heights.most, loop.index, turns),
                             loop.index);
    Value panel = emit_times(e, turn, group);
    Branch is_whole = emit_if(e, rest > 0 ? emit_less(e, panel, whole) : LLVMConstAllOnes(e->i1));
    bool rest_is_last = rest > 0 && emit_is_constant(whole, NULL);
    if (!emit_is(whole, 0)) {
        Tile inner = tile;
        inner.ragged_width = rest_is_last ? emit_int(e, 0) : tile.ragged_width;
        emit_group(m, inner, panel, group, rows, heights);
    }
    emit_else(e, &is_whole);
    if (rest_is_last) {
        emit_group(m, tile, whole, (int)rest, rows, heights);
    } else if (rest > 0) {
        Value past = emit_div(e, emit_sub(e, panel, whole), emit_int(e, group));
        emit_group(m, tile, emit_add(e, whole, past), (int)rest, rows, heights);
    }
    emit_end_if(e, &is_whole);
    emit_loop_end(e, &loop);
}

/* Along the first axis, each position of which stands for `inner` of the depth. A product that is
 * one tile high reads no panel twice, so only rounding limits its blocks. */
static Value block_depth(Emitter *e, const Tile *tile, Value inner, Heights heights) {
    if (tile->left_dtype == DTYPE_I16)
        return emit_int(e, BLOCK_PAIRS);
    Value one = emit_int(e, 1);
    Value most = emit_int(e, heights.least == heights.most ? LONG_BLOCK_DEPTH : BLOCK_DEPTH);
    Value step = emit_max(e, emit_div(e, most, emit_max(e, inner, one)), one);
    /* A little too deep is better than a second, shallow block. */
    Value fits = emit_less(e, tile->depth[0], emit_times(e, step, 2));
    return emit_is_constant(fits, NULL) ? emit_select(e, fits, emit_times(e, step, 2), step) : step;
}

/* Blocks divide the first axis of the depth. Even an empty depth has one, which writes zeros. */
static void emit_depth_blocks(const Matmul *m, Value table, Value rows, Heights heights) {
    Emitter *e = m->e;
    Tile tile = m->tile;
    Value inner = product_of(e, tile.depth + 1, tile.depth_rank - 1);
    Value extent = tile.depth[0];
    Value step = block_depth(e, &tile, inner, heights);
    Value end = emit_max(e, extent, emit_int(e, 1));
    Loop block = emit_loop_begin_by(e, emit_int(e, 0), end, step);
    tile.row_table = table;
    tile.depth[0] = emit_is(emit_rem(e, end, step), 0) && end == extent
                        ? step
                        : emit_min(e, emit_sub(e, extent, block.index), step);
    tile.adds = emit_unequal(e, block.index, emit_int(e, 0));
    tile.left_start = emit_mul(e, block.index, tile.left_strides[0]);
    tile.packed = advance(e, m->packed, m->packed_first,
                          emit_times(e, emit_mul(e, block.index, inner), tile.packed_width));
    emit_groups(m, tile, rows, heights);
    emit_loop_end(e, &block);
}

static void emit_one_tile_high(const Matmul *m, int rows) {
    Value count = emit_int(m->e, rows);
    emit_depth_blocks(m, fill_row_table(m, emit_int(m->e, 0), count, 0), count,
                      (Heights){rows, rows});
}

static void emit_row_blocks(const Matmul *m) {
    Emitter *e = m->e;
    Heights heights = {FEW_ROWS + 1, TILE_MAX_ROWS};
    Loop block = emit_loop_begin(e, emit_int(e, 0), m->row_count, BLOCK_ROWS);
    Value rows = emit_min(e, emit_sub(e, m->row_count, block.index), emit_int(e, BLOCK_ROWS));
    emit_depth_blocks(m, fill_row_table(m, block.index, rows, FEW_ROWS), rows, heights);
    emit_loop_end(e, &block);
}

/* For a count of rows that is not known, and not from 1 to `least` - 1. */
static void emit_by_row_count(const Matmul *m, int least) {
    if (least > FEW_ROWS) {
        emit_row_blocks(m);
        return;
    }
    if (least % m->row_factor != 0) {
        emit_by_row_count(m, least + 1);
        return;
    }
    Branch is_least = emit_if(m->e, emit_equal(m->e, m->row_count, emit_int(m->e, least)));
    emit_one_tile_high(m, least);
    emit_else(m->e, &is_least);
    emit_by_row_count(m, least + 1);
    emit_end_if(m->e, &is_least);
}

static Value batch_start(const Matmul *m, const Strided *ref, const Value *position) {
    return advance(m->e, ref, ref->first,
                   lower_distance(m->e, position, ref->strides, m->batch_rank));
}

static void count_in_pairs(Emitter *e, Tile *tile) {
    tile->width /= 2;
    tile->depth[0] = emit_div(e, tile->depth[0], emit_int(e, 2));
    tile->depth_factor = tile->depth_factor % 2 == 0 ? tile->depth_factor / 2 : 1;
    tile->pair_stride = tile->left_strides[0];
    tile->left_strides[0] = emit_times(e, tile->pair_stride, 2);
}

static void describe(Matmul *m, const PlanStatement *statement) {
    Emitter *e = m->e;
    const IrType *left = &statement->refs.items[0].type;
    const IrType *packed = &statement->refs.items[1].type;
    int last = m->result->rank - 1;
    Tile *tile = &m->tile;
    *tile = (Tile){
        .dtype = m->result->dtype,
        .packed_dtype = m->packed->dtype,
        .left_dtype = m->left->dtype,
        .packed_width = (int)packed->shape[packed->rank - 1]->value,
        .depth_rank = statement->depth > 0 ? statement->depth : 1,
        .depth_factor = statement->depth > 0 ? lower_known_factor(left->shape[left->rank - 1]) : 1,
        .depth = {emit_int(e, 1)},
        .left_strides = {emit_int(e, 0)},
        .pair_stride = emit_int(e, 0),
        .is_ragged = LLVMConstNull(e->i1),
    };
    for (int axis = 0; axis < statement->depth; axis++) {
        tile->depth[axis] = m->left->shape[last + axis];
        tile->left_strides[axis] = m->left->strides[last + axis];
    }
    tile->width = tile->packed_width;
    if (tile->left_dtype == DTYPE_I16)
        count_in_pairs(e, tile);
    tile->panel_stride =
        emit_times(e, product_of(e, tile->depth, tile->depth_rank), tile->packed_width);
    m->row_count = product_of(e, m->left->shape + m->batch_rank, m->row_rank);
    m->row_factor = 1;
    for (int axis = m->batch_rank; axis < last; axis++) {
        int64_t factor = lower_known_factor(left->shape[axis]);
        m->row_factor = factor > m->row_factor ? factor : m->row_factor;
    }
    m->column_count = m->result->shape[last];
    m->panel_count =
        emit_div(e, emit_plus(e, m->column_count, tile->width - 1), emit_int(e, tile->width));
    bool may_be_ragged =
        lower_known_factor(statement->refs.items[2].type.shape[last]) % tile->width != 0;
    tile->ragged_width =
        may_be_ragged ? emit_rem(e, m->column_count, emit_int(e, tile->width)) : emit_int(e, 0);
}

static void emit_batches(Matmul *m) {
    Emitter *e = m->e;
    Value position[MAX_RANK];
    Loops batches = emit_loops_begin(e, m->batch_rank, m->left->shape, position);
    m->left_first = batch_start(m, m->left, position);
    m->packed_first = batch_start(m, m->packed, position);
    m->result_first = batch_start(m, m->result, position);
    int64_t rows = 0;
    if (!emit_is_constant(m->row_count, &rows))
        emit_by_row_count(m, 1);
    else if (rows > TILE_MAX_ROWS)
        emit_row_blocks(m);
    else if (rows > 0)
        emit_one_tile_high(m, (int)rows);
    emit_loops_end(e, &batches);
}

void lower_matmul(Emitter *e, const PlanStatement *statement, Strided *refs, Value backwards) {
    Matmul m = {
        .e = e,
        .left = &refs[0],
        .packed = &refs[1],
        .result = &refs[2],
        .batch_rank = statement->batch,
        .row_rank = refs[2].rank - statement->batch - 1,
        .backwards = backwards,
    };
    Outline outline = {0};
    for (int i = 0; i < 3; i++) {
        emit_capture(e, &outline, &refs[i].first, 1);
        emit_capture(e, &outline, refs[i].strides, refs[i].rank);
    }
    emit_capture(e, &outline, m.left->shape, m.left->rank);
    emit_capture(e, &outline, &m.result->shape[m.result->rank - 1], 1);
    emit_capture(e, &outline, &m.backwards, 1);
    emit_outline_begin(e, &outline, "matmul");
    describe(&m, statement);
    emit_batches(&m);
    emit_outline_end(e, &outline);
}
