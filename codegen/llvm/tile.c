#include "codegen/llvm/tile.h"

enum {
    /* Two multiply-add units with a latency of four cycles need this many independent sums. */
    CHAINS = 8,
    MAX_WAYS = CHAINS / 2,
    PREFETCH_BYTES = 1024,
};

/* A tile with too few sums keeps several sets of them, and deals the depth out among those ways. */
typedef struct {
    Emitter *e;
    const Tile *tile;
    Type element, left_element, packed_element;
    int ways;
    Value left[TILE_MAX_ROWS];
    Value sums[MAX_WAYS][TILE_MAX_ROWS][TILE_MAX_PANELS]; /* variables, each a panel wide */
} Product;

static Value row_address(const Product *product, int row, bool of_result, Value offset) {
    Emitter *e = product->e;
    Value entry = emit_int(e, 2 * row + of_result);
    Value address =
        emit_load(e, e->pointer, emit_offset(e, e->pointer, product->tile->row_table, entry));
    return emit_offset(e, of_result ? product->element : product->left_element, address, offset);
}

static bool is_paired(const Tile *tile) {
    return tile->left_dtype == DTYPE_I16;
}

/* A last panel that is known to be half empty takes one register instead of two. */
static bool is_halved(const Tile *tile, int panel) {
    int64_t columns = 0;
    return panel == tile->panels - 1 && emit_is_constant(tile->is_ragged, NULL) &&
           !emit_is(tile->is_ragged, 0) && emit_is_constant(tile->ragged_width, &columns) &&
           columns <= tile->width / 2;
}

/* bf16 widens fastest in place, as the two halves of an i32. That gives the even columns and then
 * the odd ones, so the sums are in this order too until they are finished. */
static bool is_dealt(const Tile *tile) {
    return tile->packed_dtype == DTYPE_BF16 && tile->dtype == DTYPE_F32;
}

static Value widen_and_deal(Emitter *e, Value halves) {
    int lanes = emit_lanes(halves);
    Value pairs = LLVMBuildBitCast(e->builder, halves, emit_vector_type(e->i32, lanes / 2), "");
    Value even = emit_shift(e, pairs, 16);
    return emit_bits(e, emit_concat(e, even, emit_mask(e, pairs, -0x10000)), e->f32);
}

static Value undeal(Emitter *e, Value sums) {
    int lanes = emit_lanes(sums);
    int picks[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = lane / 2 + lane % 2 * (lanes / 2);
    return emit_shuffle(e, sums, sums, picks, lanes);
}

static Value load_weights(const Product *product, int panel, Value packed_row) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    Type element = product->packed_element;
    Value first = emit_offset(e, element, tile->packed, emit_times(e, tile->panel_stride, panel));
    Value address = emit_offset(e, element, first, emit_times(e, packed_row, tile->packed_width));
    /* Prefetches take the load units' turns, and a low tile has none to spare. */
    if (tile->rows > (tile_loads_whole_lines(e) ? FEW_ROWS : 1))
        emit_prefetch(e, emit_offset(e, e->i8, address, emit_int(e, PREFETCH_BYTES)));
    int lanes = tile->packed_width >> is_halved(tile, panel);
    Value packed = emit_load(e, emit_vector_type(element, lanes), address);
    return is_dealt(tile) ? widen_and_deal(e, packed)
                          : lower_cast(e, packed, tile->packed_dtype, tile->left_dtype);
}

/* An element of the left operand, or a pair of them, repeated for each column. */
static Value load_factor(const Product *product, int row, Value offset) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    Value address = emit_offset(e, product->left_element, product->left[row], offset);
    if (!is_paired(tile))
        return emit_splat(e, emit_load(e, product->element, address), tile->width);
    Strided left = {.dtype = DTYPE_I16, .first = address};
    Value pair = lower_load(e, &left, NULL, tile->pair_stride, (Lanes){.count = 2});
    Value pairs = emit_splat(e, LLVMBuildBitCast(e->builder, pair, e->i32, ""), tile->width);
    return LLVMBuildBitCast(e->builder, pairs, emit_vector_type(e->i16, tile->packed_width), "");
}

/* LLVM knows this pattern as x86's pmaddwd. */
static Value add_pair_products(Emitter *e, Value a, Value b, Value sums) {
    Value products =
        emit_mul(e, emit_convert(e, LLVMSExt, a, e->i32), emit_convert(e, LLVMSExt, b, e->i32));
    int lanes = emit_lanes(sums);
    Value firsts = emit_slice(e, products, 0, 2, lanes);
    return emit_add(e, emit_add(e, firsts, emit_slice(e, products, 1, 2, lanes)), sums);
}

/* One position of the depth. */
static void multiply(const Product *product, int way, Value left_offset, Value packed_row) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    Value (*mul_add)(Emitter *, Value, Value, Value) =
        is_paired(tile) ? add_pair_products : emit_mul_add;
    Value factors[TILE_MAX_ROWS] = {NULL};
    for (int panel = 0; panel < tile->panels; panel++) {
        Value weights = load_weights(product, panel, packed_row);
        for (int row = 0; row < tile->rows; row++) {
            if (!factors[row])
                factors[row] = load_factor(product, row, left_offset);
            Value sum = product->sums[way][row][panel];
            Value factor = is_halved(tile, panel)
                               ? emit_slice(e, factors[row], 0, 1, emit_lanes(weights))
                               : factors[row];
            emit_set(e, sum, mul_add(e, factor, weights, emit_get(e, sum)));
        }
    }
}

/* Positions [start, end) of the last axis, `unroll` at a time. */
static void multiply_span(const Product *product, Value left_offset, Value packed_row, Value start,
                          Value end, int unroll) {
    Emitter *e = product->e;
    Value stride = product->tile->left_strides[product->tile->depth_rank - 1];
    Loop loop = emit_loop_begin(e, start, end, unroll);
    for (int copy = 0; copy < unroll; copy++) {
        Value k = emit_plus(e, loop.index, copy);
        multiply(product, copy % product->ways, emit_mul_add(e, k, stride, left_offset),
                 emit_add(e, packed_row, k));
    }
    emit_loop_end(e, &loop);
}

static void multiply_all(const Product *product) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    int last = tile->depth_rank - 1;
    Value position[MAX_RANK];
    Loops loops = emit_loops_begin(e, last, tile->depth, position);
    Value left_offset = lower_distance(e, position, tile->left_strides, last);
    Value packed_row = emit_int(e, 0);
    for (int axis = 0; axis < last; axis++)
        packed_row = emit_mul(e, emit_add(e, packed_row, position[axis]), tile->depth[axis + 1]);

    int unroll = product->ways;
    bool is_exact = tile->depth_factor % unroll == 0;
    Value whole = is_exact ? tile->depth[last] : emit_round_down(e, tile->depth[last], unroll);
    multiply_span(product, left_offset, packed_row, emit_int(e, 0), whole, unroll);
    if (!is_exact)
        multiply_span(product, left_offset, packed_row, whole, tile->depth[last], 1);
    emit_loops_end(e, &loops);
}

static Value total(const Product *product, int row, int panel, int first_way, int ways) {
    if (ways == 1)
        return emit_get(product->e, product->sums[first_way][row][panel]);
    return emit_add(product->e, total(product, row, panel, first_way, ways / 2),
                    total(product, row, panel, first_way + ways / 2, ways / 2));
}

static Value columns_of(const Product *product, int row, int panel) {
    Value sums = total(product, row, panel, 0, product->ways);
    if (is_paired(product->tile))
        return emit_convert(product->e, LLVMSIToFP, sums, product->element);
    return is_dealt(product->tile) ? undeal(product->e, sums) : sums;
}

static void transfer_masked(const Product *product, Value sum, Value address, Value width,
                            bool is_store) {
    Emitter *e = product->e;
    int full = product->tile->width;
    Strided row = {.dtype = product->tile->dtype, .first = address};
    Lanes lanes = {full, lower_first_lanes(e, width, full)};
    if (is_store)
        lower_store(e, &row, NULL, emit_int(e, 1), lanes, emit_get(e, sum));
    else
        emit_set(e, sum, lower_load(e, &row, NULL, emit_int(e, 1), lanes));
}

/* Moves between a sum and the result. A ragged one of a width that is not known goes through the
 * stack on targets that cannot mask, or only slowly. */
static void transfer(const Product *product, Value sum, Value address, Value width, bool is_store) {
    Emitter *e = product->e;
    int64_t lanes = 0;
    bool is_known = emit_is_constant(width, &lanes);
    if (!is_known && e->options->target.level >= 4) {
        transfer_masked(product, sum, address, width, is_store);
    } else if (!is_known) {
        Value bytes = emit_times(e, width, dtype_bytes(product->tile->dtype));
        Value copy = emit_variable(e, emit_get(e, sum));
        LLVMBuildMemCpy(e->builder, is_store ? address : copy, 1, is_store ? copy : address, 1,
                        bytes);
        emit_set(e, sum, emit_get(e, copy));
    } else if (is_store) {
        emit_store(e, emit_slice(e, emit_get(e, sum), 0, 1, (int)lanes), address);
    } else {
        Value loaded = emit_load(e, emit_vector_type(product->element, (int)lanes), address);
        int full = emit_lanes(emit_get(e, sum));
        emit_set(e, sum, emit_pad(e, loaded, LLVMConstNull(product->element), full));
    }
}

static void transfer_panel(const Product *product, Value (*sums)[TILE_MAX_PANELS], int panel,
                           Value width, bool is_store) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    Value column = emit_plus(e, tile->column, (int64_t)panel * tile->width);
    for (int row = 0; row < tile->rows; row++)
        transfer(product, sums[row][panel], row_address(product, row, true, column), width,
                 is_store);
}

static void transfer_all(const Product *product, Value (*sums)[TILE_MAX_PANELS], bool is_store) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    Value full = emit_int(e, tile->width);
    for (int panel = 0; panel < tile->panels - 1; panel++)
        transfer_panel(product, sums, panel, full, is_store);
    int last = tile->panels - 1;
    if (emit_is_constant(tile->is_ragged, NULL)) {
        transfer_panel(product, sums, last,
                       emit_select(e, tile->is_ragged, tile->ragged_width, full), is_store);
        return;
    }
    Branch ragged = emit_if(e, tile->is_ragged);
    transfer_panel(product, sums, last, tile->ragged_width, is_store);
    emit_else(e, &ragged);
    transfer_panel(product, sums, last, full, is_store);
    emit_end_if(e, &ragged);
}

static void new_sums(const Product *product, Value (*sums)[TILE_MAX_PANELS], Type element) {
    const Tile *tile = product->tile;
    for (int panel = 0; panel < tile->panels; panel++) {
        Type type = emit_vector_type(element, tile->width >> is_halved(tile, panel));
        for (int row = 0; row < tile->rows; row++)
            sums[row][panel] = emit_variable(product->e, LLVMConstNull(type));
    }
}

/* The earlier blocks' result is added last, so that rounding errors grow with the block only. */
static void finish(const Product *product) {
    Emitter *e = product->e;
    const Tile *tile = product->tile;
    Value sums[TILE_MAX_ROWS][TILE_MAX_PANELS];
    for (int row = 0; row < tile->rows; row++)
        for (int panel = 0; panel < tile->panels; panel++)
            sums[row][panel] = emit_variable(e, columns_of(product, row, panel));
    if (!emit_is(tile->adds, 0)) {
        Value earlier[TILE_MAX_ROWS][TILE_MAX_PANELS];
        Branch adds = emit_if(e, tile->adds);
        new_sums(product, earlier, product->element);
        transfer_all(product, earlier, false);
        for (int row = 0; row < tile->rows; row++)
            for (int panel = 0; panel < tile->panels; panel++)
                emit_set(
                    e, sums[row][panel],
                    emit_add(e, emit_get(e, sums[row][panel]), emit_get(e, earlier[row][panel])));
        emit_end_if(e, &adds);
    }
    transfer_all(product, sums, true);
}

static void emit_tile(Emitter *e, const Tile *tile) {
    Product product = {
        .e = e,
        .tile = tile,
        .element = lower_stored_type(e, tile->dtype),
        .left_element = lower_stored_type(e, tile->left_dtype),
        .packed_element = lower_stored_type(e, tile->packed_dtype),
        .ways = 1,
    };
    int registers = tile->rows * (2 * tile->panels - is_halved(tile, tile->panels - 1));
    while (registers * product.ways < CHAINS && product.ways < MAX_WAYS)
        product.ways *= 2;
    for (int way = 0; way < product.ways; way++)
        new_sums(&product, product.sums[way], is_paired(tile) ? e->i32 : product.element);
    for (int row = 0; row < tile->rows; row++)
        product.left[row] = row_address(&product, row, false, tile->left_start);
    multiply_all(&product);
    finish(&product);
}

void lower_tile(Emitter *e, Tile tile) {
    Outline outline = {0};
    Value *singles[] = {&tile.row_table, &tile.left_start,   &tile.column,
                        &tile.packed,    &tile.panel_stride, &tile.adds,
                        &tile.is_ragged, &tile.ragged_width, &tile.pair_stride};
    for (int i = 0; i < COUNT_OF(singles); i++)
        emit_capture(e, &outline, singles[i], 1);
    emit_capture(e, &outline, tile.depth, tile.depth_rank);
    emit_capture(e, &outline, tile.left_strides, tile.depth_rank);
    emit_outline_begin(e, &outline, arena_printf(e->arena, "tile_%dx%d", tile.rows, tile.panels));
    emit_tile(e, &tile);
    emit_outline_end(e, &outline);
}
