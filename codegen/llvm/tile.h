/* The register tile at the centre of a matrix product. */
#ifndef RNNC_CODEGEN_LLVM_TILE_H
#define RNNC_CODEGEN_LLVM_TILE_H

#include "codegen/llvm/lower.h"

enum {
    FEW_ROWS = 3, /* up to here a product is one tile high, and bound by reading its panels */
    TILE_MAX_ROWS = 6,
    TILE_MAX_PANELS = 4,
};

static inline bool tile_loads_whole_lines(const Emitter *e) {
    return e->options->target.vector_bytes == 64;
}

/* Multiplies `rows` rows by `panels` neighbouring panels, over a block of the depth. Where the left
 * operand is i16, each position of the depth is a pair, and the sums are exact. */
typedef struct {
    DType dtype, left_dtype, packed_dtype;
    int rows, panels;
    int width;        /* columns in a panel */
    int packed_width; /* elements in a row of a panel */
    int depth_rank;
    int64_t depth_factor; /* the last axis of the depth is a multiple of this */

    Value row_table;  /* for each row, its address in the left operand and then in the result */
    Value left_start; /* elements from the first of those addresses to the block */
    Value column;     /* elements from the second to the tile */
    Value packed;     /* the block's start in the first panel */
    Value panel_stride;
    Value depth[MAX_RANK], left_strides[MAX_RANK]; /* of the block */
    Value pair_stride;                             /* from the first of a pair to the second */
    Value adds;      /* an i1: whether to add to the result instead of replacing it */
    Value is_ragged; /* an i1: whether the last panel is cut short, to: */
    Value ragged_width;
} Tile;

/* Emits a call to a function of its own. */
void lower_tile(Emitter *e, Tile tile);

#endif
