/* The register tiles of runtime/vm/matmul.c, which includes this once per element type and vector
 * width. It defines NAME(suffix), Real, REAL_DTYPE, VECTOR_BYTES and TARGET first. */

#define LANES (VECTOR_BYTES / (int)sizeof(Real))
#define Vector NAME(Vector)
typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

TARGET RT_INLINE Vector NAME(widen)(const char *packed, DType dtype) {
    if (dtype == REAL_DTYPE)
        return *(const Vector *)packed;
#ifdef WIDEN
    return WIDEN(packed, dtype);
#else
    Vector vector;
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = (Real)rt_real_at(packed, dtype, lane);
    return vector;
#endif
}

TARGET RT_INLINE void NAME(write)(const Block *block, int row, int64_t column, Vector sums) {
    char *result = block->result + (block->result_rows[row] + column) * (int64_t)sizeof(Real);
    if (column + LANES <= block->columns) {
        if (block->adds)
            sums += *(Vector *)result;
        *(Vector *)result = sums;
        return;
    }
    Real lanes[LANES];
    memcpy(lanes, &sums, sizeof(lanes));
    for (int lane = 0; column + lane < block->columns; lane++) {
        double before = block->adds ? rt_real_at(result, REAL_DTYPE, lane) : 0;
        rt_set_real(result, REAL_DTYPE, lane, (Real)before + lanes[lane]);
    }
}

/* `height` rows by `width` strips, both constants. Past an edge, it reads the last row or strip
 * again and writes nothing. */
TARGET RT_INLINE void NAME(tile)(const Block *block, DType dtype, int height, int width, int row,
                                 int64_t strip) {
    const char *rows[MAX_TILE_HEIGHT], *strips[MAX_TILE_WIDTH];
    for (int r = 0; r < height; r++)
        rows[r] = block->a +
                  block->a_rows[smaller(row + r, block->row_count - 1)] * (int64_t)sizeof(Real);
    for (int s = 0; s < width; s++)
        strips[s] = strip_address(block, strip + s, (int64_t)2 * LANES);

    Vector sums[MAX_TILE_HEIGHT][2 * MAX_TILE_WIDTH] = {0};
    int64_t vector_bytes = (int64_t)LANES * dtype_bytes(dtype);
    int64_t step = block->panel_width * dtype_bytes(dtype);
    for (int k = 0; k < block->depth; k++) {
        int64_t offset = block->a_depths[k];
        UNROLLED for (int r = 0; r < height; r++) {
            Real x = (Real)rt_real_at(rows[r], REAL_DTYPE, offset);
            UNROLLED for (int v = 0; v < 2 * width; v++) sums[r][v] +=
                x * NAME(widen)(strips[v / 2] + k * step + v % 2 * vector_bytes, dtype);
        }
    }
    UNROLLED for (int r = 0; r < height; r++)
        UNROLLED for (int v = 0; v < 2 * width; v++) if (row + r < block->row_count)
            NAME(write)(block, row + r, (2 * strip + v) * LANES, sums[r][v]);
}

/* All rows, by MAX_TILE_WIDTH strips. Fewer rows take more strips at once, so that there are
 * always enough independent sums to hide the latency of a multiply-add. */
TARGET RT_INLINE void NAME(tiles)(const Block *block, DType dtype, int64_t first) {
    int64_t end = smaller(first + MAX_TILE_WIDTH, (block->columns - 1) / ((int64_t)2 * LANES) + 1);
    int row = 0;
    for (; block->row_count - row > 4; row += MAX_TILE_HEIGHT)
        for (int64_t strip = first; strip < end; strip++)
            NAME(tile)(block, dtype, MAX_TILE_HEIGHT, 1, row, strip);
    int left = block->row_count - row;
    if (left > 2)
        for (int64_t strip = first; strip < end; strip++)
            NAME(tile)(block, dtype, 4, 1, row, strip);
    else if (left == 2)
        for (int64_t strip = first; strip < end; strip += 2)
            NAME(tile)(block, dtype, 2, 2, row, strip);
    else if (left == 1)
        NAME(tile)(block, dtype, 1, MAX_TILE_WIDTH, row, first);
}

TARGET static void NAME(multiply)(const Block *block, int64_t first) {
    if (block->dtype == REAL_DTYPE)
        NAME(tiles)(block, REAL_DTYPE, first);
#ifdef WIDEN
    else if (block->dtype == DTYPE_F16)
        NAME(tiles)(block, DTYPE_F16, first);
    else if (block->dtype == DTYPE_BF16)
        NAME(tiles)(block, DTYPE_BF16, first);
    else
        NAME(tiles)(block, DTYPE_I8, first);
#else
    else
        NAME(tiles)(block, block->dtype, first);
#endif
}

#undef LANES
#undef Vector
#undef NAME
#undef Real
#undef REAL_DTYPE
#undef WIDEN
