/* The register tiles of runtime/vm/matmul.c, which includes this once per element type and vector
 * width. It defines NAME(suffix), Real, REAL_DTYPE, VECTOR_BYTES and TARGET first. */

#define REAL_BYTES ((int)sizeof(Real))
#define LANES (VECTOR_BYTES / REAL_BYTES)
#define Element NAME(Element)
#define Vector NAME(Vector)
typedef Real RT_ELEMENT Element;
typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* Without a WIDEN of its own, a narrower type is converted lane by lane, out of line. */
#ifndef WIDEN
#define WIDEN NAME(convert)
#define IS_SLOW_TO_WIDEN
TARGET __attribute__((noinline)) static Vector NAME(convert)(const char *packed, DType dtype) {
    Vector vector = {0};
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = rt_real_at(packed, dtype, lane);
    return vector;
}
#endif

TARGET RT_INLINE Vector NAME(widen)(const char *packed, DType dtype) {
    if (dtype == REAL_DTYPE)
        return *(const Vector *)packed;
    return WIDEN(packed, dtype);
}

/* Writes those of a tile's sums that lie inside the result. */
TARGET __attribute__((noinline)) static void NAME(write)(const Block *block, const Vector *sums,
                                                         int height, int vectors, int row,
                                                         int64_t column) {
    int count = (int)smaller(block->columns - column, (int64_t)vectors * LANES);
    for (int r = 0; r < height && row + r < block->row_count; r++, sums += vectors) {
        Vector *result =
            (Vector *)(block->result + (block->result_rows[row + r] + column) * REAL_BYTES);
        for (int v = 0; v < count / LANES; v++) {
            Vector sum = sums[v];
            if (block->adds)
                sum += result[v];
            result[v] = sum;
        }
        for (int i = count - count % LANES; i < count; i++) {
            Real before = block->adds ? ((Element *)result)[i] : 0;
            ((Element *)result)[i] = before + ((const Element *)sums)[i];
        }
    }
}

/* `height` rows by `width` strips, both constants. Past an edge, it reads the last row or strip
 * again and writes nothing. */
TARGET RT_INLINE void NAME(tile)(const Block *block, DType dtype, int height, int width, int row,
                                 int64_t strip) {
    const char *rows[MAX_TILE_HEIGHT], *strips[MAX_TILE_WIDTH];
    for (int r = 0; r < height; r++)
        rows[r] = block->a + block->a_rows[smaller(row + r, block->row_count - 1)] * REAL_BYTES;
    for (int s = 0; s < width; s++)
        strips[s] = strip_address(block, strip + s, (int64_t)2 * LANES);

    Vector sums[MAX_TILE_VECTORS] = {0}, finished[MAX_TILE_VECTORS];
    int vectors = 2 * width;
    int64_t vector_bytes = (int64_t)LANES * dtype_bytes(dtype);
    int64_t step = block->panel_width * dtype_bytes(dtype);
    for (int k = 0; k < block->depth; k++) {
        int64_t offset = block->a_depths[k];
#pragma GCC unroll 12
        for (int place = 0; place < height * vectors; place++) {
            int r = place / vectors, v = place % vectors;
            const char *packed = strips[v / 2] + k * step + v % 2 * vector_bytes;
            sums[place] += ((const Element *)rows[r])[offset] * NAME(widen)(packed, dtype);
        }
    }
    /* The address of `sums` is never taken, so it stays in registers. */
#pragma GCC unroll 12
    for (int place = 0; place < height * vectors; place++)
        finished[place] = sums[place];
    NAME(write)(block, finished, height, vectors, row, strip * 2 * LANES);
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
#ifndef IS_SLOW_TO_WIDEN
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
#undef Element
#undef Vector
#undef NAME
#undef Real
#undef REAL_DTYPE
#undef WIDEN
#undef IS_SLOW_TO_WIDEN
#undef REAL_BYTES
