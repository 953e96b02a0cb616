/* Connectionist temporal classification (Graves et al., 2006).
 *
 * A row of the lattice has a state for each blank and each label in turn: blank, first label,
 * blank, and so on. The backward recursion is the forward one over the reversed labels. */
#include "runtime/kernels/probability.h"
#include "runtime/kernels/sample.h"

#include <inttypes.h>

typedef struct {
    const RtI64 *first;
    int64_t count, step;
} Labels;

typedef struct {
    const RtTensor *log_probs, *posterior;
    int64_t blank;
    RtProbability *rows; /* two to work in, then one per frame if the posterior is wanted */
    int64_t sample, frames;
} Lattice;

static int64_t label_at(Labels labels, int64_t place) {
    return labels.first[place * labels.step];
}

static int64_t state_count(Labels labels) {
    return 2 * labels.count + 1;
}

static int64_t frame_start(const Lattice *lattice, int64_t frame) {
    const int64_t *shape = lattice->log_probs->shape;
    return (frame * shape[1] + lattice->sample) * shape[2];
}

/* Before the first frame, every alignment is in the first blank. */
static void start(RtProbability *row, Labels labels) {
    row[0] = RT_CERTAIN;
    for (int64_t state = 1; state < state_count(labels); state++)
        row[state] = RT_NEVER;
}

/* An alignment stays, moves on by one state, or skips the blank between two different labels. */
static void move_on(RtProbability *restrict next, const RtProbability *row, Labels labels) {
    next[0] = row[0];
    for (int64_t place = 0; place < labels.count; place++) {
        int64_t state = 2 * place + 1;
        bool may_skip = place > 0 && label_at(labels, place) != label_at(labels, place - 1);
        next[state] = rt_either(row[state], may_skip ? next[state - 1] : row[state - 1]);
        next[state + 1] = rt_either(row[state + 1], row[state]);
    }
}

static void emit(const Lattice *lattice, RtProbability *row, Labels labels, int64_t frame) {
    const void *scores = lattice->log_probs->data;
    DType dtype = (DType)lattice->log_probs->dtype;
    int64_t first = frame_start(lattice, frame);
    RtProbability blank = rt_from_log(scores, dtype, first + lattice->blank);
    row[0] = rt_both(row[0], blank);
    for (int64_t place = 0; place < labels.count; place++) {
        RtProbability label = rt_from_log(scores, dtype, first + label_at(labels, place));
        row[2 * place + 1] = rt_both(row[2 * place + 1], label);
        row[2 * place + 2] = rt_both(row[2 * place + 2], blank);
    }
}

static bool wants_posterior(const Lattice *lattice) {
    return lattice->posterior->shape[0] > 0;
}

static RtProbability *alphas_at(const Lattice *lattice, Labels labels, int64_t frame) {
    return lattice->rows +
           (wants_posterior(lattice) ? 2 + frame : (frame + 1) % 2) * state_count(labels);
}

/* The probability of the labels. */
static RtProbability run_forward(const Lattice *lattice, Labels labels) {
    RtProbability *row = lattice->rows;
    start(row, labels);
    for (int64_t frame = 0; frame < lattice->frames; frame++) {
        RtProbability *next = alphas_at(lattice, labels, frame);
        move_on(next, row, labels);
        emit(lattice, next, labels, frame);
        row = next;
    }
    int64_t last = state_count(labels) - 1;
    return rt_either(row[last], last > 0 ? row[last - 1] : RT_NEVER);
}

static void add_posterior(const Lattice *lattice, int64_t index, double share) {
    void *data = lattice->posterior->data;
    DType dtype = lattice->posterior->dtype == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64;
    rt_set_real(data, dtype, index, rt_real_at(data, dtype, index) + share);
}

/* `betas` is in reverse order, and leaves out the frame's own scores, which the alphas have. */
static void add_frame(const Lattice *lattice, Labels labels, int64_t frame,
                      const RtProbability *betas, RtProbability scale) {
    const RtProbability *alphas = alphas_at(lattice, labels, frame);
    int64_t first = frame_start(lattice, frame), last = state_count(labels) - 1;
    double blanks = rt_share(alphas[0], betas[last], scale);
    for (int64_t place = 0; place < labels.count; place++) {
        int64_t state = 2 * place + 1;
        add_posterior(lattice, first + label_at(labels, place),
                      rt_share(alphas[state], betas[last - state], scale));
        blanks += rt_share(alphas[state + 1], betas[last - state - 1], scale);
    }
    add_posterior(lattice, first + lattice->blank, blanks);
}

static void run_backward(const Lattice *lattice, Labels labels, RtProbability total) {
    Labels reversed = {labels.first + (labels.count > 0 ? labels.count - 1 : 0), labels.count, -1};
    RtProbability *row = lattice->rows, *next = row + state_count(labels);
    start(row, reversed);
    for (int64_t frame = lattice->frames - 1; frame >= 0; frame--) {
        move_on(next, row, reversed);
        add_frame(lattice, labels, frame, next, rt_reciprocal(total));
        emit(lattice, next, reversed, frame);
        RtProbability *spare = row;
        row = next;
        next = spare;
    }
}

/* The loss of one sample; it adds to the posterior where the labels are possible. */
static double run(const Lattice *lattice, Labels labels) {
    if (labels.count > lattice->frames)
        return INFINITY;
    RtProbability total = run_forward(lattice, labels);
    if (wants_posterior(lattice) && total.mantissa != 0)
        run_backward(lattice, labels, total);
    return 0 - rt_to_log(total);
}

bool rt_kernel_ctc(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    const RtI64 *labels = tensors[1].data, *frames = tensors[2].data, *counts = tensors[3].data;
    const RtTensor *loss = &tensors[4], *posterior = &tensors[5];
    const int64_t *shape = tensors[0].shape;
    int64_t stride = sizes[1], used = 0, available = tensors[1].shape[0];
    Lattice lattice = {tensors, posterior, sizes[0], tensors[6].data, 0, 0};
    if (wants_posterior(&lattice))
        memset(posterior->data, 0,
               shape[0] * shape[1] * shape[2] * dtype_bytes((DType)loss->dtype));

    for (int64_t index = 0; index < shape[1]; index++) {
        RtSample sample = {call, site, index};
        if (!rt_check_length(sample, "input", frames[index], 0, shape[0]) ||
            !rt_check_length(sample, "target", counts[index], 0,
                             stride < 0 ? available - used : stride) ||
            !rt_check_labels(sample, labels + used, counts[index], shape[2], lattice.blank))
            return false;
        lattice.sample = index;
        lattice.frames = frames[index];
        double value = run(&lattice, (Labels){labels + used, counts[index], 1});
        rt_set_real(loss->data, (DType)loss->dtype, index, value);
        used += stride < 0 ? counts[index] : stride;
    }
    return used == available ||
           rt_reject(call, site,
                     "the target lengths add up to %" PRId64 ", but there are %" PRId64 " labels",
                     used, available);
}
