/* Turns a block of a reference around in registers, where a loop would otherwise gather it element
 * by element. The shuffles stay within groups of four lanes, which every target does cheaply. */
#include "codegen/llvm/lower.h"

enum { QUAD = 4 };

/* Within each group of four lanes, takes `picks` from a (0 to 3) and b (4 to 7). */
static Value shuffle_quads(Emitter *e, Value a, Value b, const int picks[QUAD]) {
    int lanes = emit_lanes(a);
    int all[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        int pick = picks[lane % QUAD];
        all[lane] = lane - lane % QUAD + pick % QUAD + (pick < QUAD ? 0 : lanes);
    }
    return emit_shuffle(e, a, b, all, lanes);
}

static void transpose_quads(Emitter *e, Value rows[QUAD]) {
    static const int interleaved[2][QUAD] = {{0, 4, 1, 5}, {2, 6, 3, 7}};
    static const int joined[2][QUAD] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
    Value upper[2], lower[2];
    for (int half = 0; half < 2; half++) {
        upper[half] = shuffle_quads(e, rows[0], rows[1], interleaved[half]);
        lower[half] = shuffle_quads(e, rows[2], rows[3], interleaved[half]);
    }
    for (int row = 0; row < QUAD; row++)
        rows[row] = shuffle_quads(e, upper[row / 2], lower[row / 2], joined[row % 2]);
}

/* Four elements from each of `count` places, `step` apart. */
static Value load_quads(Emitter *e, Type element, Value address, Value step, int count) {
    if (count == 1)
        return emit_load(e, emit_vector_type(element, QUAD), address);
    Value later = emit_offset(e, element, address, emit_times(e, step, count / 2));
    Value first = load_quads(e, element, address, step, count / 2);
    return emit_concat(e, first, load_quads(e, element, later, step, count / 2));
}

/* One register's worth of lanes, for each of `rows` rows of the copy. */
static void copy_strip(Emitter *e, const Strided *from, const Strided *to, Value rows, int lanes) {
    Type element = lower_stored_type(e, from->dtype);
    Value one = emit_int(e, 1);
    Value stride = from->strides[1];
    Value whole = emit_round_down(e, rows, QUAD);
    Loop quad = emit_loop_begin(e, emit_int(e, 0), whole, QUAD);
    Value vectors[QUAD];
    for (int i = 0; i < QUAD; i++) {
        Value offset = emit_add(e, quad.index, emit_times(e, stride, i));
        vectors[i] = load_quads(e, element, emit_offset(e, element, from->first, offset),
                                emit_times(e, stride, QUAD), lanes / QUAD);
    }
    transpose_quads(e, vectors);
    for (int i = 0; i < QUAD; i++)
        lower_store(e, to, (Value[]){emit_plus(e, quad.index, i), emit_int(e, 0)}, one,
                    (Lanes){.count = lanes}, vectors[i]);
    emit_loop_end(e, &quad);

    Loop row = emit_loop_begin(e, whole, rows, 1);
    Value position[] = {row.index, emit_int(e, 0)};
    Value gathered = lower_load(e, from, position, stride, (Lanes){.count = lanes});
    lower_store(e, to, position, one, (Lanes){.count = lanes}, gathered);
    emit_loop_end(e, &row);
}

Strided lower_transposed_copy(Emitter *e, const Strided *ref, const Value *position,
                              Crossing crossing) {
    Type element = lower_stored_type(e, ref->dtype);
    int register_lanes = e->options->target.vector_bytes / dtype_bytes(ref->dtype);
    Value copy = emit_array(e, element, CROSSING_ROWS * crossing.lanes);
    Value corner =
        emit_offset(e, element, ref->first, lower_distance(e, position, ref->strides, ref->rank));
    Value stride = ref->strides[crossing.along];
    Value one = emit_int(e, 1);
    Value pitch = emit_int(e, crossing.lanes);

    Loop strip = emit_loop_begin(e, emit_int(e, 0), pitch, register_lanes);
    Value source = emit_offset(e, element, corner, emit_mul(e, strip.index, stride));
    Strided from = {.dtype = ref->dtype, .rank = 2, .first = source, .strides = {one, stride}};
    Strided to = {ref->dtype, 2, emit_offset(e, element, copy, strip.index), {0}, {pitch, one}};
    copy_strip(e, &from, &to, crossing.rows, register_lanes);
    emit_loop_end(e, &strip);

    Strided result = *ref;
    for (int axis = 0; axis < ref->rank; axis++)
        result.strides[axis] = emit_int(e, 0);
    result.strides[crossing.along] = one;
    result.strides[crossing.across] = pitch;
    Value distance = lower_distance(e, position, result.strides, ref->rank);
    result.first = emit_offset(e, element, copy, emit_neg(e, distance));
    return result;
}
