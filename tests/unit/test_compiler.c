/* The compiler's half of the public API. */
#include "rnnc/compiler.h"
#include "support/text.h"
#include "tests/unit/suite.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "def f(x):\n    return 2 * x + 1\n";
static const RnncEntry entry = {NULL, "f32[N]"};

static RnncOptions usual_options(void) {
    RnncOptions options = RNNC_OPTIONS_INIT;
    options.source = (RnncFile){"net.py", source, sizeof(source) - 1};
    options.model = "f";
    options.entries = &entry;
    options.entry_count = 1;
    return options;
}

static void expect_failure(const RnncOptions *options, RnncStatus status, const char *fragment) {
    RnncError error;
    RnncModel *model = (RnncModel *)&error;
    ck_assert_int_eq(rnnc_compile(options, RNNC_ENGINE_VM, &model, &error), status);
    ck_assert_msg(strstr(error.message, fragment), "no '%s' in: %s", fragment, error.message);
    ck_assert_int_eq(rnnc_compile(options, RNNC_ENGINE_VM, &model, NULL), status);
    ck_assert_ptr_null(model);
}

static void check_engine(RnncEngine engine) {
    enum { COUNT = 37, BYTES = COUNT * sizeof(float) };
    RnncOptions options = usual_options();
    RnncModel *model = NULL;
    RnncInstance *instance = NULL;
    ck_assert_int_eq(rnnc_compile(&options, engine, &model, NULL), RNNC_OK);
    ck_assert_int_eq(rnnc_instance_create(model, &instance, NULL), RNNC_OK);

    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    char *memory = malloc(1 + 2 * BYTES);
    RnncTensor input = {memcpy(memory + 1, values, BYTES), RNNC_F32, 1, {COUNT}};
    RnncTensor output = {memory + 1 + BYTES, RNNC_F32, 1, {COUNT}};
    ck_assert_int_eq(rnnc_call(instance, 0, &input, &output, NULL), RNNC_OK);
    memcpy(values, output.data, BYTES);
    for (int i = 0; i < COUNT; i++)
        ck_assert_float_eq(values[i], 2 * (float)i + 1);
    free(memory);
    rnnc_instance_destroy(instance);
    rnnc_model_destroy(model);
}

START_TEST(compiles_from_memory_and_takes_any_alignment) {
    check_engine(RNNC_ENGINE_VM);
#ifndef RNNC_WITHOUT_LLVM
    check_engine(RNNC_ENGINE_JIT);
#endif
}

START_TEST(gives_each_kind_of_fault_its_status) {
    RnncOptions options = usual_options();
    options.source.length -= strlen("1\n");
    expect_failure(&options, RNNC_ERROR_MODEL, "net.py:2:");
    options.source = (RnncFile){.path = "no such file.py"};
    expect_failure(&options, RNNC_ERROR_FILE, "no such file.py");
    options.source.path = NULL;
    expect_failure(&options, RNNC_ERROR_ARGUMENT, "no source");

    options = usual_options();
    options.cpu = "abacus";
    expect_failure(&options, RNNC_ERROR_UNSUPPORTED, "abacus");

    options = usual_options();
    options.import_paths = (const char *[]){NULL};
    options.import_path_count = 1;
    expect_failure(&options, RNNC_ERROR_ARGUMENT, "import path");

    const RnncEntry twice[] = {entry, {"forward", "f32[3]"}};
    options = usual_options();
    options.entries = twice;
    options.entry_count = COUNT_OF(twice);
    expect_failure(&options, RNNC_ERROR_ARGUMENT, "twice");
    expect_failure(NULL, RNNC_ERROR_ARGUMENT, "RNNC_OPTIONS_INIT");
}

START_TEST(takes_a_later_releases_options_while_the_new_fields_are_unset) {
    struct {
        RnncOptions known;
        int64_t later;
    } options = {usual_options(), 0};
    options.known.size = sizeof(options);
    RnncModel *model = NULL;
    ck_assert_int_eq(rnnc_compile(&options.known, RNNC_ENGINE_VM, &model, NULL), RNNC_OK);
    rnnc_model_destroy(model);
    options.later = 1;
    expect_failure(&options.known, RNNC_ERROR_UNSUPPORTED, rnnc_version());
    options.known.size = 0;
    expect_failure(&options.known, RNNC_ERROR_ARGUMENT, "RNNC_OPTIONS_INIT");
}

static void append_to_text(void *text, const char *bytes, size_t length) {
    text_append_bytes(text, bytes, length);
}

static const char *ir_of(const char *model) {
    RnncOptions options = usual_options();
    options.model = model;
    Text text = {.arena = test_arena};
    ck_assert_int_eq(rnnc_compile_to_text(&options, RNNC_FORMAT_IR, append_to_text, &text, NULL),
                     RNNC_OK);
    return text_string(&text);
}

START_TEST(the_hosts_floating_point_mode_changes_nothing) {
    static const char model[] = "lambda x: x.double() * (1 / 3) + 1e308 * 10";
    const char *usual = ir_of(model);
    fesetround(FE_UPWARD);
    feenableexcept(FE_OVERFLOW);
    const char *unusual = ir_of(model);
    int rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    ck_assert_str_eq(unusual, usual);
    ck_assert_int_eq(rounding, FE_UPWARD);
}

START_TEST(a_long_message_is_cut_between_characters) {
    for (int shift = 0; shift < 2; shift++) {
        Text path = {.arena = test_arena};
        text_append(&path, shift ? "x" : "");
        while (path.length < sizeof(RnncError))
            text_append(&path, "\xc3\xa9");
        RnncModel *model;
        RnncError error;
        ck_assert_int_eq(rnnc_model_load(text_string(&path), &model, &error), RNNC_ERROR_FILE);
        ck_assert_ptr_nonnull(strstr(error.message, "\xc3\xa9..."));
    }
}

int main(void) {
    return SUITE_RUN("compiler", compiles_from_memory_and_takes_any_alignment,
                     gives_each_kind_of_fault_its_status,
                     takes_a_later_releases_options_while_the_new_fields_are_unset,
                     the_hosts_floating_point_mode_changes_nothing,
                     a_long_message_is_cut_between_characters);
}
