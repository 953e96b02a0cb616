/* A host of the first release, which uses every function. It must never change: it has to go on
 * working with each later librnnc, and with the libraries that each one compiles.
 *
 * Its argument is abi_1.c, built. It writes libdoubler.so. */
#include "abi_1.h"

#include <assert.h>
#include <dlfcn.h>
#include <string.h>

static const char source[] = "import torch\n"
                             "class Doubler(torch.nn.Module):\n"
                             "    def __init__(self):\n"
                             "        super().__init__()\n"
                             "        self.total = torch.zeros(())\n"
                             "    def forward(self, x):\n"
                             "        self.total = self.total + x.sum()\n"
                             "        return 2 * x\n";

static float total_of(const V1Instance *instance) {
    V1Tensor state;
    assert(rnnc_instance_state(instance, 0, &state, NULL) == V1_OK && state.rank == 0);
    return *(const float *)state.data;
}

static void ignore_line(void *data, const char *line, double share) {
}

static void count_text(void *total, const char *text, size_t length) {
    *(size_t *)total += length;
}

static void use_and_destroy(V1Model *model) {
    int method = rnnc_model_find_method(model, "forward");
    const V1Info *info = rnnc_model_info(model);
    const V1Port *port = &info->methods[method].outputs[0];
    assert(strcmp(port->type_text, "f32[N]") == 0 && port->shape[0] == -1);
    assert(strcmp(rnnc_type_name(port->type), "f32") == 0);
    assert(info->state_count == 1 && strcmp(info->states[0].name, "total") == 0);

    float x[] = {1, 2, 3}, doubled[3];
    V1Tensor input = {x, V1_F32, 1, {3}}, output = {doubled};
    V1Instance *instance, *twin;
    V1Error error;
    assert(rnnc_instance_create(model, &instance, &error) == V1_OK);
    assert(rnnc_instance_create(model, &twin, &error) == V1_OK);
    assert(rnnc_instance_set_threads(instance, 0, &error) == V1_ERROR_ARGUMENT);
    assert(strstr(error.message, "thread"));
    assert(rnnc_reserve(instance, method, &input, &error) == V1_OK);
    assert(rnnc_result_shapes(instance, method, &input, &output, &error) == V1_OK);
    assert(rnnc_tensor_bytes(&output) == sizeof(doubled));
    assert(rnnc_call(instance, method, &input, &output, &error) == V1_OK && doubled[2] == 6);
    assert(rnnc_instance_copy(twin, instance, &error) == V1_OK);
    rnnc_instance_reset(instance);
    assert(total_of(instance) == 0 && total_of(twin) == 6);
    assert(rnnc_profile(twin, method, &input, &output, 0, ignore_line, NULL, &error) == V1_OK);
    assert(total_of(twin) == 12);
    rnnc_instance_destroy(instance);
    rnnc_instance_destroy(twin);
    rnnc_model_destroy(model);
}

/* What the first release's runtime does with a library. */
static void use_without_runtime(const V1Descriptor *descriptor) {
    float x[] = {1, 2}, doubled[2];
    V1Tensor input = {x, V1_F32, 1, {2}}, output = {doubled};
    V1Instance *instance;
    assert(descriptor->abi_version == 1 && descriptor->info->method_count == 1);
    assert(descriptor->create(descriptor->context, &instance, NULL) == V1_OK);
    assert(*(const V1Descriptor **)instance == descriptor);
    assert(descriptor->result_shapes(instance, 0, &input, &output, NULL) == V1_OK);
    assert(descriptor->call(instance, 0, &input, &output, NULL) == V1_OK && doubled[1] == 4);
    descriptor->destroy(instance);
}

int main(int count, char **arguments) {
    V1Options options = {
        .size = sizeof(options),
        .source = {"doubler.py", source, sizeof(source) - 1},
        .model = "Doubler()",
        .entries = &(V1Entry){"forward", "f32[N]"},
        .entry_count = 1,
        .profile = true,
    };
    V1Model *model;
    for (int engine = V1_ENGINE_JIT; engine <= V1_ENGINE_VM; engine++) {
        assert(rnnc_compile(&options, engine, &model, NULL) == V1_OK);
        use_and_destroy(model);
    }
    size_t length = 0;
    assert(rnnc_compile_to_text(&options, V1_FORMAT_IR, count_text, &length, NULL) == V1_OK);
    assert(length > 0 && *rnnc_version());

    assert(rnnc_model_load(arguments[1], &model, NULL) == V1_OK);
    use_and_destroy(model);
    assert(rnnc_compile_to_file(&options, V1_FORMAT_SHARED, "libdoubler.so", NULL) == V1_OK);
    assert(rnnc_model_load("libdoubler.so", &model, NULL) == V1_OK);
    use_and_destroy(model);

    const V1Descriptor *(*describe)(void) =
        dlsym(dlopen("./libdoubler.so", RTLD_NOW), "rnnc_descriptor");
    use_without_runtime(describe());
    assert(rnnc_model_from_descriptor(describe(), &model, NULL) == V1_OK);
    use_and_destroy(model);
}
