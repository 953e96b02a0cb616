/* The transducer's lattice (Graves, 2012). From node (t, u) a blank leads to (t + 1, u) and the
 * next label to (t, u + 1); an alignment ends with a blank from the last node. */
#include "runtime/kernels/probability.h"
#include "runtime/kernels/sample.h"

enum { SKIP, EMIT, LABELS, FRAMES, COUNTS, COST, FIRST, SECOND, SCRATCH };

typedef struct {
    const RtTensor *tensors;
    bool wants_logs;
    int64_t start, stride; /* of the sample's nodes in the tensors */
    int64_t frames, width; /* of its own lattice */
    RtProbability *skip, *emit, *alphas;
} Lattice;

static int64_t place_of(const Lattice *lattice, int64_t t, int64_t u) {
    return lattice->start + t * lattice->stride + u;
}

static RtProbability read_step(const RtTensor *scores, int64_t place) {
    return rt_from_log(scores->data, (DType)scores->dtype, place);
}

static void write_node(const Lattice *lattice, int64_t place, double first, double second) {
    const RtTensor *tensors = lattice->tensors;
    rt_set_real(tensors[FIRST].data, (DType)tensors[FIRST].dtype, place, first);
    rt_set_real(tensors[SECOND].data, (DType)tensors[SECOND].dtype, place, second);
}

/* The probability of the labels. */
static RtProbability run_forward(const Lattice *lattice) {
    RtProbability *skip = lattice->skip, *emit = lattice->emit, *alphas = lattice->alphas;
    int64_t width = lattice->width, node = 0;
    for (int64_t t = 0; t < lattice->frames; t++) {
        for (int64_t u = 0; u < width; u++, node++) {
            int64_t place = place_of(lattice, t, u);
            skip[node] = read_step(&lattice->tensors[SKIP], place);
            emit[node] = u + 1 < width ? read_step(&lattice->tensors[EMIT], place) : RT_NEVER;
            RtProbability above =
                t > 0 ? rt_both(alphas[node - width], skip[node - width]) : RT_NEVER;
            RtProbability left = u > 0 ? rt_both(alphas[node - 1], emit[node - 1]) : RT_NEVER;
            alphas[node] = node == 0 ? RT_CERTAIN : rt_either(above, left);
        }
    }
    return rt_both(alphas[node - 1], skip[node - 1]);
}

/* A node's beta takes the place of its alpha, which is then no longer needed. */
static void run_backward(const Lattice *lattice, RtProbability total) {
    RtProbability *betas = lattice->alphas, scale = rt_reciprocal(total);
    int64_t width = lattice->width, last = lattice->frames * width - 1, node = last;
    for (int64_t t = lattice->frames - 1; t >= 0; t--) {
        for (int64_t u = width - 1; u >= 0; u--, node--) {
            RtProbability below = node + width <= last ? betas[node + width] : RT_NEVER;
            RtProbability by_blank =
                rt_both(lattice->skip[node], node == last ? RT_CERTAIN : below);
            RtProbability by_label =
                u + 1 < width ? rt_both(lattice->emit[node], betas[node + 1]) : RT_NEVER;
            RtProbability alpha = lattice->alphas[node];
            betas[node] = rt_either(by_blank, by_label);
            if (lattice->wants_logs)
                write_node(lattice, place_of(lattice, t, u), rt_to_log(alpha),
                           rt_to_log(betas[node]));
            else
                write_node(lattice, place_of(lattice, t, u), rt_share(alpha, by_blank, scale),
                           rt_share(alpha, by_label, scale));
        }
    }
}

static void write_padding(const Lattice *lattice, int64_t length) {
    double padding = lattice->wants_logs ? -INFINITY : 0;
    for (int64_t t = 0; t < length; t++)
        for (int64_t u = t < lattice->frames ? lattice->width : 0; u < lattice->stride; u++)
            write_node(lattice, place_of(lattice, t, u), padding, padding);
}

bool rt_kernel_transducer(RtCall *call, int64_t site, const RtTensor *tensors,
                          const int64_t *sizes) {
    const int64_t *shape = tensors[SKIP].shape;
    const RtI64 *frames = tensors[FRAMES].data, *counts = tensors[COUNTS].data;
    int64_t nodes = shape[1] * shape[2], columns = tensors[LABELS].shape[1];
    int64_t most_labels = columns < shape[2] - 1 ? columns : shape[2] - 1;
    RtProbability *scratch = tensors[SCRATCH].data;

    for (int64_t index = 0; index < shape[0]; index++) {
        RtSample sample = {call, site, index};
        const RtI64 *labels = (const RtI64 *)tensors[LABELS].data + index * columns;
        int64_t length = frames[index / (shape[0] / tensors[FRAMES].shape[0])];
        if (!rt_check_length(sample, "input", length, 1, shape[1]) ||
            !rt_check_length(sample, "target", counts[index], 0, most_labels) ||
            !rt_check_labels(sample, labels, counts[index], sizes[0], sizes[1]))
            return false;
        Lattice lattice = {.tensors = tensors,
                           .wants_logs = sizes[2],
                           .start = index * nodes,
                           .stride = shape[2],
                           .frames = length,
                           .width = counts[index] + 1,
                           .skip = scratch,
                           .emit = scratch + nodes,
                           .alphas = scratch + 2 * nodes};
        RtProbability total = run_forward(&lattice);
        run_backward(&lattice, total);
        write_padding(&lattice, shape[1]);
        rt_set_real(tensors[COST].data, (DType)tensors[COST].dtype, index, 0 - rt_to_log(total));
    }
    return true;
}
