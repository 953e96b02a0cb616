/* Decoding the scores of a CTC model. */
#include "runtime/kernels/combine.h"
#include "runtime/kernels/sample.h"
#include "runtime/kernels/sort.h"

typedef struct {
    const RtTensor *scores;
    int64_t length, classes, blank;
    bool merges;
} Decoder;

static Decoder decoder_of(const RtTensor *scores, const int64_t *sizes) {
    return (Decoder){scores, scores->shape[1], scores->shape[2], sizes[0], sizes[1] != 0};
}

/* Frames are numbered through the whole batch. */
RT_INLINE double score_at(const Decoder *decoder, int64_t frame, int64_t label) {
    DType dtype = decoder->scores->dtype == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64;
    return rt_real_at(decoder->scores->data, dtype, frame * decoder->classes + label);
}

static void pad(RtI32 *path, int64_t used, int64_t length) {
    for (; used < length; used++)
        path[used] = -1;
}

/* Greedy decoding. */

static int64_t best_label(const Decoder *decoder, int64_t frame) {
    int64_t best = 0;
    double highest = -INFINITY;
    for (int64_t label = 0; label < decoder->classes && !isnan(highest); label++) {
        double score = score_at(decoder, frame, label);
        if (!(score <= highest)) {
            highest = score;
            best = label;
        }
    }
    return best;
}

bool rt_kernel_ctc_greedy(RtCall *call, int64_t site, const RtTensor *tensors,
                          const int64_t *sizes) {
    Decoder decoder = decoder_of(tensors, sizes);
    const RtI64 *frames = tensors[1].data;
    for (int64_t sample = 0; sample < tensors[0].shape[0]; sample++) {
        if (!rt_check_length((RtSample){call, site, sample}, "input", frames[sample], 0,
                             decoder.length))
            return false;
        int64_t first = sample * decoder.length, used = 0, previous = -1;
        RtI32 *path = (RtI32 *)tensors[2].data + first;
        double total = 0;
        for (int64_t frame = first; frame < first + frames[sample]; frame++) {
            int64_t label = best_label(&decoder, frame);
            total += score_at(&decoder, frame, label);
            if (label != decoder.blank && !(decoder.merges && label == previous))
                path[used++] = (int32_t)label;
            previous = label;
        }
        pad(path, used, decoder.length);
        rt_set_real(tensors[3].data, (DType)tensors[3].dtype, sample, total);
    }
    return true;
}

/* Prefix beam search. Every prefix that was ever kept is a node of one tree, so two hypotheses have
 * the same labels only if they have the same node. */

enum { NONE = -1 };

typedef struct {
    int64_t parent, label, first_child, next_sibling;
    int64_t slot; /* in the beam, or NONE */
} Prefix;

/* The log-probabilities of a prefix's alignments that end in a blank, and in its last label. */
typedef struct {
    double blank, label;
} Endings;

typedef struct {
    int64_t prefix;
    Endings endings;
} Hypothesis;

typedef struct {
    Decoder decoder;
    int64_t width, count, prefix_count;
    Prefix *prefixes;
    Hypothesis *beam, *next;
    Endings *unchanged; /* per slot: its prefix, one frame on */
    RtRanked *labels;
    RtRanked *candidates; /* at slot * classes + label, where a blank stands for no new label */
} Search;

static double total_of(Endings endings) {
    return rt_log_add_exp(endings.blank, endings.label);
}

/* The log-probability of the hypothesis with one more label, which this frame gives. */
static double extended(const Search *search, const Hypothesis *from, double total, int64_t frame,
                       int64_t label) {
    bool needs_blank = search->decoder.merges && label == search->prefixes[from->prefix].label;
    return (needs_blank ? from->endings.blank : total) + score_at(&search->decoder, frame, label);
}

static Endings carry_on(const Search *search, const Hypothesis *hypothesis, int64_t frame) {
    const Decoder *decoder = &search->decoder;
    const Prefix *prefix = &search->prefixes[hypothesis->prefix];
    Endings endings = {total_of(hypothesis->endings) + score_at(decoder, frame, decoder->blank),
                       -INFINITY};
    if (prefix->parent == NONE)
        return endings;
    if (decoder->merges)
        endings.label = hypothesis->endings.label + score_at(decoder, frame, prefix->label);
    int64_t slot = search->prefixes[prefix->parent].slot;
    if (slot != NONE) {
        const Hypothesis *parent = &search->beam[slot];
        double arriving = extended(search, parent, total_of(parent->endings), frame, prefix->label);
        endings.label = rt_log_add_exp(endings.label, arriving);
    }
    return endings;
}

static int64_t find_child(const Search *search, int64_t parent, int64_t label) {
    int64_t child = search->prefixes[parent].first_child;
    while (child != NONE && search->prefixes[child].label != label)
        child = search->prefixes[child].next_sibling;
    return child;
}

static int64_t find_or_add_child(Search *search, int64_t parent, int64_t label) {
    int64_t child = find_child(search, parent, label);
    if (child != NONE)
        return child;
    Prefix *node = &search->prefixes[parent];
    search->prefixes[search->prefix_count] = (Prefix){parent, label, NONE, node->first_child, NONE};
    node->first_child = search->prefix_count;
    return search->prefix_count++;
}

static int64_t add_candidate(Search *search, int64_t count, int64_t slot, int64_t label,
                             double score) {
    if (score == -INFINITY)
        return count;
    search->candidates[count] =
        (RtRanked){~rt_sort_key(score), slot * search->decoder.classes + label};
    return count + 1;
}

/* Lists all that might be kept, and returns how many. Extensions are tried best label first, and
 * only while they could beat a full beam of unchanged prefixes. */
static int64_t list_candidates(Search *search, int64_t frame) {
    const Decoder *decoder = &search->decoder;
    int64_t count = 0;
    double bar = search->count == search->width ? INFINITY : -INFINITY;
    for (int64_t slot = 0; slot < search->count; slot++) {
        search->unchanged[slot] = carry_on(search, &search->beam[slot], frame);
        double total = total_of(search->unchanged[slot]);
        bar = total < bar ? total : bar;
        count = add_candidate(search, count, slot, decoder->blank, total);
    }

    for (int64_t label = 0; label < decoder->classes; label++)
        search->labels[label] = (RtRanked){~rt_sort_key(score_at(decoder, frame, label)), label};
    /* A full beam of labels, beside the blank and a repeat, beats all that follow. */
    int64_t useful = search->width + 2 < decoder->classes ? search->width + 2 : decoder->classes;
    const RtRanked *labels = rt_rank(search->labels, decoder->classes, useful);

    for (int64_t slot = 0; slot < search->count; slot++) {
        const Hypothesis *from = &search->beam[slot];
        double total = total_of(from->endings);
        for (int64_t rank = 0; rank < useful; rank++) {
            int64_t label = labels[rank].position;
            if (total + score_at(decoder, frame, label) < bar)
                break;
            int64_t child = find_child(search, from->prefix, label);
            if (label != decoder->blank && (child == NONE || search->prefixes[child].slot == NONE))
                count = add_candidate(search, count, slot, label,
                                      extended(search, from, total, frame, label));
        }
    }
    return count;
}

/* Leaves the beam in order, the likeliest first. */
static void advance(Search *search, int64_t frame) {
    int64_t count = list_candidates(search, frame);
    int64_t kept = count < search->width ? count : search->width;
    const RtRanked *best = rt_rank(search->candidates, count, kept);
    for (int64_t rank = 0; rank < kept; rank++) {
        int64_t slot = best[rank].position / search->decoder.classes;
        int64_t label = best[rank].position % search->decoder.classes;
        const Hypothesis *from = &search->beam[slot];
        Hypothesis *to = &search->next[rank];
        if (label == search->decoder.blank) {
            *to = (Hypothesis){from->prefix, search->unchanged[slot]};
        } else {
            double score = extended(search, from, total_of(from->endings), frame, label);
            *to = (Hypothesis){find_or_add_child(search, from->prefix, label), {-INFINITY, score}};
        }
    }
    for (int64_t slot = 0; slot < search->count; slot++)
        search->prefixes[search->beam[slot].prefix].slot = NONE;
    for (int64_t slot = 0; slot < kept; slot++) {
        search->beam[slot] = search->next[slot];
        search->prefixes[search->beam[slot].prefix].slot = slot;
    }
    search->count = kept;
}

static Search start_search(Decoder decoder, int64_t width, void *scratch) {
    Search search = {decoder, width, .count = 1, .prefix_count = 1, .prefixes = scratch};
    search.beam = (Hypothesis *)(search.prefixes + decoder.length * width + 1);
    search.next = search.beam + width;
    search.unchanged = (Endings *)(search.next + width);
    search.labels = (RtRanked *)(search.unchanged + width);
    search.candidates = search.labels + 2 * decoder.classes;
    search.prefixes[0] = (Prefix){NONE, NONE, NONE, NONE, 0};
    search.beam[0] = (Hypothesis){0, {0, -INFINITY}};
    return search;
}

static void write_path(const Search *search, int64_t prefix, RtI32 *path) {
    int64_t length = 0;
    for (int64_t node = prefix; node != 0; node = search->prefixes[node].parent)
        length++;
    pad(path, length, search->decoder.length);
    for (int64_t node = prefix; node != 0; node = search->prefixes[node].parent)
        path[--length] = (int32_t)search->prefixes[node].label;
}

bool rt_kernel_ctc_beam(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    Decoder decoder = decoder_of(tensors, sizes);
    const RtI64 *frames = tensors[1].data;
    int64_t samples = tensors[0].shape[0], paths = tensors[2].shape[0];
    for (int64_t sample = 0; sample < samples; sample++) {
        if (!rt_check_length((RtSample){call, site, sample}, "input", frames[sample], 0,
                             decoder.length))
            return false;
        Search search = start_search(decoder, sizes[2], tensors[4].data);
        for (int64_t frame = 0; frame < frames[sample]; frame++)
            advance(&search, sample * decoder.length + frame);
        for (int64_t rank = 0; rank < paths; rank++) {
            /* Where there are too few labellings, the rest are empty and impossible. */
            Hypothesis found =
                rank < search.count ? search.beam[rank] : (Hypothesis){0, {-INFINITY, -INFINITY}};
            write_path(&search, found.prefix,
                       (RtI32 *)tensors[2].data + (rank * samples + sample) * decoder.length);
            rt_set_real(tensors[3].data, (DType)tensors[3].dtype, sample * paths + rank,
                        total_of(found.endings));
        }
    }
    return true;
}
