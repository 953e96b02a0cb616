/* Cuts a product into blocks that fit the caches. Tables of offsets stand for the rows and depths
 * of a block, so the tiles need not know how many axes those have: a convolution's windows cost no
 * more than a matrix. A strip is two vectors' worth of a panel's columns. */
#include "runtime/vm/matmul.h"

#include "runtime/clone.h"
#include "runtime/element.h"
#include "runtime/vm/nest.h"

enum { MAX_TILE_HEIGHT = 6, MAX_TILE_WIDTH = 4, MAX_TILE_VECTORS = 12 };
enum { BLOCK_ROWS = 96, BLOCK_DEPTH = 256 };

typedef struct {
    const char *a, *packed; /* the latter at the block's first depth */
    char *result;
    DType dtype; /* of `packed` */
    int64_t columns, panel_width, panel_stride;
    int row_count, depth;
    bool adds; /* to the sums of earlier depths */
    int64_t a_rows[BLOCK_ROWS], result_rows[BLOCK_ROWS], a_depths[BLOCK_DEPTH];
} Block;

typedef void Multiply(const Block *block, int64_t first_strip);

RT_INLINE int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

RT_INLINE const char *strip_address(const Block *block, int64_t strip, int64_t strip_width) {
    strip = smaller(strip, (block->columns - 1) / strip_width);
    int64_t column = strip * strip_width;
    int64_t panel = block->panel_width == strip_width ? strip : column / block->panel_width;
    int64_t element = panel * block->panel_stride + column - panel * block->panel_width;
    return block->packed + element * dtype_bytes(block->dtype);
}

#define TARGET
#define VECTOR_BYTES 16

#define NAME(name) name##_f32
#define Real float
#define REAL_DTYPE DTYPE_F32
#include "runtime/vm/tiles.inc"

#define NAME(name) name##_f64
#define Real double
#define REAL_DTYPE DTYPE_F64
#include "runtime/vm/tiles.inc"

#if defined(__x86_64__)
#include <immintrin.h>

RT_WIDE RT_INLINE __m256 widen_avx2(const void *packed, DType dtype) {
    if (dtype == DTYPE_I8)
        return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(packed)));
    __m128i halves = _mm_loadu_si128(packed);
    if (dtype == DTYPE_F16)
        return _mm256_cvtph_ps(halves);
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
}

#undef TARGET
#undef VECTOR_BYTES
#define TARGET RT_WIDE
#define VECTOR_BYTES 32

#define NAME(name) name##_wide_f32
#define Real float
#define REAL_DTYPE DTYPE_F32
#define WIDEN widen_avx2
#include "runtime/vm/tiles.inc"

#define NAME(name) name##_wide_f64
#define Real double
#define REAL_DTYPE DTYPE_F64
#include "runtime/vm/tiles.inc"
#endif

int vm_vector_bytes(void) {
    return rt_has_wide_vectors() ? 32 : 16;
}

typedef struct {
    Multiply *multiply;
    int64_t strip_width;
} Tiles;

static Tiles choose_tiles(const VmMatmul *product) {
    bool is_f32 = product->a.dtype == DTYPE_F32;
    int64_t strip_width = 2 * 16 / dtype_bytes(product->a.dtype);
#if defined(__x86_64__)
    if (rt_has_wide_vectors() && product->panel_width >= 2 * strip_width)
        return (Tiles){is_f32 ? multiply_wide_f32 : multiply_wide_f64, 2 * strip_width};
#endif
    return (Tiles){is_f32 ? multiply_f32 : multiply_f64, strip_width};
}

/* The offsets of `count` positions of some axes, starting from position number `first`. */
static void list_offsets(int64_t *offsets, int count, int64_t first, int rank, const int64_t *shape,
                         const int64_t *strides) {
    if (rank <= 1) {
        int64_t stride = rank == 1 ? strides[0] : 0;
        for (int64_t place = 0, offset = first * stride; place < count; place++, offset += stride)
            offsets[place] = offset;
        return;
    }
    int64_t index[MAX_RANK] = {0};
    for (int axis = rank - 1; first > 0 && axis >= 0; axis--) {
        index[axis] = first % shape[axis];
        first /= shape[axis];
    }
    for (int place = 0; place < count; place++) {
        offsets[place] = vm_dot(index, strides, rank);
        vm_advance(index, shape, 0, rank);
    }
}

static char *matrix_at(const RtArray *array, const int64_t *index, int batch) {
    int64_t element = array->offset + vm_dot(index, array->strides, batch);
    return (char *)array->data + element * dtype_bytes(array->dtype);
}

/* The block's rows, through all depths. With none, one empty block still writes the zeros. */
static void multiply_rows(const VmMatmul *product, Block *block, const char *packed) {
    Tiles tiles = choose_tiles(product);
    int axis = product->batch + product->rows;
    int64_t depth = vm_product(product->shape + axis, product->depth);
    int64_t groups = (product->columns - 1) / (tiles.strip_width * MAX_TILE_WIDTH) + 1;
    block->panel_stride = depth * product->panel_width;
    for (int64_t first = 0; first == 0 || first < depth; first += BLOCK_DEPTH) {
        block->depth = (int)smaller(depth - first, BLOCK_DEPTH);
        block->adds = first > 0;
        block->packed = packed + first * product->panel_width * dtype_bytes(block->dtype);
        list_offsets(block->a_depths, block->depth, first, product->depth, product->shape + axis,
                     product->a.strides + axis);
        for (int64_t group = 0; group < groups; group++)
            tiles.multiply(block,
                           (product->backwards ? groups - 1 - group : group) * MAX_TILE_WIDTH);
    }
}

void vm_matmul(const VmMatmul *product) {
    int batch = product->batch;
    const int64_t *row_shape = product->shape + batch;
    int64_t rows = vm_product(row_shape, product->rows);
    if (rows == 0 || product->columns == 0 || vm_product(product->shape, batch) == 0)
        return;

    Block block; /* too large to clear at every time step */
    block.dtype = product->packed.dtype;
    block.columns = product->columns;
    block.panel_width = product->panel_width;
    int64_t index[MAX_RANK] = {0};
    do {
        block.a = matrix_at(&product->a, index, batch);
        block.result = matrix_at(&product->result, index, batch);
        for (int64_t first = 0; first < rows; first += BLOCK_ROWS) {
            block.row_count = (int)smaller(rows - first, BLOCK_ROWS);
            list_offsets(block.a_rows, block.row_count, first, product->rows, row_shape,
                         product->a.strides + batch);
            list_offsets(block.result_rows, block.row_count, first, product->rows, row_shape,
                         product->result.strides + batch);
            multiply_rows(product, &block, matrix_at(&product->packed, index, batch));
        }
    } while (vm_advance(index, product->shape, 0, batch));
}
