/* Trains a compiled model on made-up utterances, and saves its weights for PyTorch or rnnc.
 *
 *     rnnc compile examples/training/learner.py -I models --model 'Learner(4, 16, 5)' \
 *         --random-weights 0 --method train_step --inputs 'f32[T,B,4], i64[B,U]' -o liblearner.so
 *     cc examples/training/host.c $(pkg-config --cflags --libs rnnc-runtime) -o train
 *     ./train ./liblearner.so trained.safetensors
 */
#include <rnnc/runtime.h>

#include <inttypes.h>
#include <stdio.h>

enum { FEATURES = 4, BATCH = 4, LABELS = 3, FRAMES_PER_LABEL = 4, STEPS = 40 };
enum { FRAMES = LABELS * FRAMES_PER_LABEL };

typedef struct {
    float frames[FRAMES][BATCH][FEATURES];
    int64_t labels[BATCH][LABELS];
} Batch;

/* Class k sounds as feature k - 1 for a few frames, followed by silence. Class 0 is the blank. */
static Batch make_batch(int step) {
    Batch batch = {0};
    for (int row = 0; row < BATCH; row++) {
        for (int label = 0; label < LABELS; label++) {
            int feature = (step + row + label * (step / 3 + row)) % FEATURES;
            batch.labels[row][label] = feature + 1;
            for (int frame = 0; frame < FRAMES_PER_LABEL - 1; frame++)
                batch.frames[label * FRAMES_PER_LABEL + frame][row][feature] = 1;
        }
    }
    return batch;
}

static bool train(RnncInstance *learner, RnncError *error) {
    for (int step = 0; step < STEPS; step++) {
        Batch batch = make_batch(step);
        float loss = 0;
        RnncTensor inputs[] = {{batch.frames, RNNC_F32, 3, {FRAMES, BATCH, FEATURES}},
                               {batch.labels, RNNC_I64, 2, {BATCH, LABELS}}};
        RnncTensor output = {&loss, RNNC_F32, 0, {0}};
        if (rnnc_call(learner, 0, inputs, &output, error) != RNNC_OK)
            return false;
        printf("step %d: loss %.6f\n", step, loss);
    }
    return true;
}

/* False for the optimiser's state, which is not saved. */
static bool read_weight(const RnncInfo *info, const RnncInstance *learner, int index,
                        RnncTensor *weight) {
    return info->states[index].is_weight &&
           rnnc_instance_state(learner, index, weight, NULL) == RNNC_OK;
}

/* A safetensors file is the length of a JSON header, that header, and the data. */
static bool write_weights(FILE *file, const RnncInfo *info, const RnncInstance *learner) {
    RnncTensor weight;
    uint64_t length = 0;
    size_t offset = 0;
    fwrite(&length, sizeof(length), 1, file);
    fputs("{\"__metadata__\":{}", file);
    for (int i = 0; i < info->state_count; i++) {
        if (!read_weight(info, learner, i, &weight))
            continue;
        fprintf(file, ",\"%s\":{\"dtype\":\"F32\",\"shape\":[", info->states[i].name);
        for (int axis = 0; axis < weight.rank; axis++)
            fprintf(file, "%s%" PRId64, axis ? "," : "", weight.shape[axis]);
        size_t end = offset + rnnc_tensor_bytes(&weight);
        fprintf(file, "],\"data_offsets\":[%zu,%zu]}", offset, end);
        offset = end;
    }
    fputc('}', file);
    length = (uint64_t)ftell(file) - sizeof(length);
    for (int i = 0; i < info->state_count; i++)
        if (read_weight(info, learner, i, &weight))
            fwrite(weight.data, 1, rnnc_tensor_bytes(&weight), file);
    return fseek(file, 0, SEEK_SET) == 0 && fwrite(&length, sizeof(length), 1, file) == 1 &&
           !ferror(file);
}

static bool save(const char *path, const RnncInfo *info, const RnncInstance *learner) {
    FILE *file = fopen(path, "wb");
    bool saved = file && write_weights(file, info, learner);
    if ((file && fclose(file) != 0) || !saved) {
        perror(path);
        return false;
    }
    return true;
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: train LIBRARY WEIGHTS\n");
        return 2;
    }
    RnncModel *model = NULL;
    RnncInstance *learner = NULL;
    RnncError error;
    bool succeeded = rnnc_model_load(arguments[1], &model, &error) == RNNC_OK &&
                     rnnc_instance_create(model, &learner, &error) == RNNC_OK &&
                     train(learner, &error);
    if (succeeded)
        succeeded = save(arguments[2], rnnc_model_info(model), learner);
    else
        fprintf(stderr, "%s\n", error.message);
    rnnc_instance_destroy(learner);
    rnnc_model_destroy(model);
    return !succeeded;
}
