/* Compiles a recurrence from a string, inside this process, and calls it.
 *
 *     cc examples/jit/host.c $(pkg-config --cflags --libs rnnc) -o host
 */
#include <rnnc/compiler.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "import torch\n"
                             "\n"
                             "def smooth(samples, rate):\n"
                             "    level, levels = samples[0], []\n"
                             "    for sample in samples:\n"
                             "        level = level + rate * (sample - level)\n"
                             "        levels.append(level)\n"
                             "    return torch.stack(levels)\n";

static RnncStatus compile(RnncModel **model, RnncError *error) {
    RnncEntry entry = {NULL, "f32[T], rate=0.5"};
    RnncOptions options = RNNC_OPTIONS_INIT;
    options.source = (RnncFile){"smooth.py", source, strlen(source)};
    options.model = "smooth";
    options.entries = &entry;
    options.entry_count = 1;
    return rnnc_compile(&options, RNNC_ENGINE_JIT, model, error);
}

static RnncStatus call(RnncInstance *instance, RnncError *error) {
    float samples[] = {0, 8, 8, 8, 0};
    RnncTensor input = {samples, RNNC_F32, 1, {5}}, output;
    RnncStatus status = rnnc_result_shapes(instance, 0, &input, &output, error);
    if (status != RNNC_OK)
        return status;

    float *levels = output.data = malloc(rnnc_tensor_bytes(&output));
    status = rnnc_call(instance, 0, &input, &output, error);
    for (int64_t t = 0; status == RNNC_OK && t < output.shape[0]; t++)
        printf("%g\n", levels[t]);
    free(levels);
    return status;
}

int main(void) {
    RnncModel *model = NULL;
    RnncInstance *instance = NULL;
    RnncError error;
    int failed = compile(&model, &error) != RNNC_OK ||
                 rnnc_instance_create(model, &instance, &error) != RNNC_OK ||
                 call(instance, &error) != RNNC_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    rnnc_instance_destroy(instance);
    rnnc_model_destroy(model);
    return failed;
}
