/* The readers on bytes made by hand. tests/test_files.py gives them what PyTorch and NumPy write.
 */
#include "formats/identify.h"
#include "formats/npy.h"
#include "formats/safetensors.h"
#include "formats/unpickle.h"
#include "formats/weights.h"
#include "tests/unit/suite.h"

#include <string.h>

#define FILE_OF(literal) file_of(literal, sizeof(literal) - 1)
#define APPEND(text, literal) text_append_bytes(text, literal, sizeof(literal) - 1)

static const float elements[] = {1, 2, 3, 4, 5, 6};

static Diag *new_diag(void) {
    Diag *diag = ARENA_NEW(test_arena, Diag);
    diag->arena = test_arena;
    return diag;
}

static FormatFile *file_of(const void *bytes, size_t length) {
    FormatFile file = {"sample", arena_copy(test_arena, bytes, length), length};
    return arena_copy(test_arena, &file, sizeof file);
}

static void expect_error(bool succeeded, const Diag *diag, const char *fragment) {
    ck_assert_msg(!succeeded, "expected an error with '%s'", fragment);
    ck_assert_msg(strstr(diag->message, fragment), "'%s' is not in: %s", fragment, diag->message);
}

static void expect_tensor(const FormatTensor *tensor, const char *expected) {
    Text text = {.arena = test_arena};
    text_append(&text, format_describe_type(test_arena, tensor));
    for (int64_t i = 0; i < format_element_count(tensor); i++)
        text_printf(&text, " %g", format_element(tensor, i));
    ck_assert_str_eq(text_string(&text), expected);
    ck_assert_uint_eq((uintptr_t)tensor->data % (uintptr_t)dtype_bytes(tensor->dtype), 0);
}

static FormatFile *safetensors_of(const char *shape, const char *offsets, int padding) {
    const char *header =
        arena_printf(test_arena, "{\"w\":{\"dtype\":\"F32\",\"shape\":%s,\"data_offsets\":%s}}%*s",
                     shape, offsets, padding, "");
    uint64_t length = strlen(header);
    Text text = {.arena = test_arena};
    text_append_bytes(&text, &length, sizeof length);
    text_append(&text, header);
    text_append_bytes(&text, elements, sizeof elements);
    return file_of(text.bytes, text.length);
}

static FormatFile *npy_of(const char *type, const char *fortran, const char *shape,
                          const char *data, size_t bytes) {
    const char *header = arena_printf(
        test_arena, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", type, fortran, shape);
    uint16_t length = (uint16_t)strlen(header);
    Text text = {.arena = test_arena};
    APPEND(&text, "\x93NUMPY\1\0");
    text_append_bytes(&text, &length, sizeof length);
    text_append(&text, header);
    text_append_bytes(&text, data, bytes);
    return file_of(text.bytes, text.length);
}

/* A legacy checkpoint of {"w": a view of `elements`}; `view` pickles its offset, shape, strides. */
static FormatFile *checkpoint_of(const FormatFile *view) {
    Text text = {.arena = test_arena};
    APPEND(&text, "\x80\2\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\3.}.");
    APPEND(&text, "}U\1wctorch._utils\n_rebuild_tensor_v2\n((U\7storagectorch\nFloatStorage\n"
                  "U\1kU\6cuda:0K\6NtQ");
    text_append_bytes(&text, view->bytes, view->length);
    APPEND(&text, "tRs.]U\1ka.\6\0\0\0\0\0\0\0");
    text_append_bytes(&text, elements, sizeof elements);
    return file_of(text.bytes, text.length);
}

static bool read_weights(Diag *diag, const FormatFile *file, FormatTensors *weights) {
    FormatWeightsQuery query = {.wanted = {.items = &(FormatTensor){.name = "w"}, .count = 1}};
    return format_read_weights(diag, file, &query, weights);
}

static Pickle *unpickle(Diag *diag, const FormatFile *file) {
    PickleStore store = {.reader = format_new_reader(diag, file)};
    size_t position = 0;
    return pickle_read(&store, file, &position);
}

START_TEST(safetensors_load_at_every_alignment) {
    for (int padding = 0; padding < 8; padding++) {
        FormatTensors tensors = {0};
        ck_assert(format_read_safetensors(new_diag(), safetensors_of("[2,3]", "[0,24]", padding),
                                          &tensors));
        expect_tensor(format_find_tensor(&tensors, "w"), "f32[2, 3] 1 2 3 4 5 6");
    }
}

START_TEST(safetensors_refuse_a_header_that_lies) {
    static const char *const cases[][3] = {
        {"[7]", "[0,28]", "cut short"},
        {"[5]", "[0,24]", "takes 20 bytes, but it has 24"},
        {"[-6]", "[0,24]", "impossible shape"},
        {"[4294967296,4294967296]", "[0,0]", "impossible shape"},
        {"6", "[0,4]", "impossible shape"},
        {"[1,1,1,1,1,1,1,1,1,1,1,1,1]", "[0,4]", "13 axes"},
        {"[6]", "[-24,0]", "data_offsets"},
        {"[6", "[0,24]", "cannot read its header"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag *diag = new_diag();
        const FormatFile *file = safetensors_of(cases[i][0], cases[i][1], 0);
        expect_error(format_read_safetensors(diag, file, &(FormatTensors){0}), diag, cases[i][2]);
    }
}

START_TEST(npy_takes_either_order_of_axes_and_bytes) {
    FormatTensor tensor;
    const char big[] = {0, 1, 0, 2, 0, 3, 0, 4, 0, 5, -1, -2};
    ck_assert(
        format_read_npy(new_diag(), npy_of(">i2", "True", "(2, 3)", big, sizeof big), &tensor));
    expect_tensor(&tensor, "i16[2, 3] 1 3 5 2 4 -2");
    ck_assert(format_read_npy(new_diag(), npy_of("<u2", "False", "(1L,)", big + 10, 2), &tensor));
    expect_tensor(&tensor, "i32[1] 65279");
    ck_assert(format_read_npy(new_diag(), npy_of("|b1", "False", "()", big + 1, 1), &tensor));
    expect_tensor(&tensor, "bool[] 1");
}

START_TEST(npy_refuses_what_it_cannot_read) {
    static const char *const cases[][3] = {
        {"|O", "(1,)", "'|O' is not supported"},
        {"<c8", "(1,)", "'<c8' is not supported"},
        {"<f4", "(2,)", "cut short"},
        {"<f4", "(99999999999999999999,)", "impossible"},
        {"<f4", "(1, x)", "impossible"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag *diag = new_diag();
        const FormatFile *file = npy_of(cases[i][0], "False", cases[i][1], "1234", 4);
        expect_error(format_read_npy(diag, file, &(FormatTensor){0}), diag, cases[i][2]);
    }
}

START_TEST(conversion_keeps_meaning) {
    const int64_t integers[] = {-128, 127, 128};
    FormatTensor tensor = {.dtype = DTYPE_I64, .rank = 1, .shape = {3}, .data = integers};
    ck_assert(!format_convert(test_arena, &tensor, DTYPE_I8));
    ck_assert(!format_convert(test_arena, &tensor, DTYPE_U8));
    tensor.shape[0] = 2;
    ck_assert(format_convert(test_arena, &tensor, DTYPE_I8));
    ck_assert(format_convert(test_arena, &tensor, DTYPE_F16));
    expect_tensor(&tensor, "f16[2] -128 127");
    ck_assert(!format_convert(test_arena, &tensor, DTYPE_I32));
}

START_TEST(a_pickle_becomes_data) {
    const Pickle *dict =
        unpickle(new_diag(), FILE_OF("\x80\2}(U\1nJ\xfe\xff\xff\xffU\1l\x8a\2\0\x80"
                                     "U\1xG\x3f\xf8\0\0\0\0\0\0U\1p]q\0U\1qh\0u."));
    ck_assert_int_eq(pickle_get(dict, "n")->integer, -2);
    ck_assert_int_eq(pickle_get(dict, "l")->integer, -32768);
    ck_assert_double_eq(pickle_get(dict, "x")->real, 1.5);
    ck_assert_int_eq(pickle_get(dict, "p")->kind, PICKLE_LIST);
    ck_assert_ptr_eq(pickle_get(dict, "p"), pickle_get(dict, "q"));
    ck_assert_ptr_null(pickle_get(dict, "absent"));
}

START_TEST(an_unknown_call_is_only_recorded) {
    const Pickle *call = unpickle(new_diag(), FILE_OF("\x80\2csys\nexit\nK\3\x85RK\7b."));
    ck_assert_int_eq(call->kind, PICKLE_OBJECT);
    ck_assert_str_eq(call->text, "sys.exit");
    ck_assert_int_eq(call->items.items[0]->integer, 3);
    ck_assert_int_eq(call->state->integer, 7);
}

START_TEST(a_broken_pickle_is_an_error) {
    static const char *const cases[] = {".",     "N",       "R.",    "t.",      "h\5.",
                                        "NNa.",  "}Ns.",    "}(Nu.", "N(\x85.", "U\7a.",
                                        "ca\nb", "NN\x93.", "NQ.",   "\xff."};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag *diag = new_diag();
        expect_error(unpickle(diag, file_of(cases[i], strlen(cases[i]))), diag, "pickle");
    }
}

START_TEST(an_endless_pickle_meets_the_limit) {
    size_t length = FORMAT_MOST_PICKLE_STEPS + 2;
    Diag *diag = new_diag();
    const FormatFile *file =
        file_of(memset(arena_alloc(test_arena, length, 1), '(', length), length);
    expect_error(unpickle(diag, file), diag, "past the limit");
}

START_TEST(a_strided_view_becomes_dense) {
    FormatTensors weights = {0};
    ck_assert(
        read_weights(new_diag(), checkpoint_of(FILE_OF("K\1K\2K\2\x86K\1K\3\x86")), &weights));
    expect_tensor(&weights.items[0], "f32[2, 2] 2 5 3 6");
}

START_TEST(a_view_stays_inside_its_storage) {
    const FormatFile *views[] = {
        FILE_OF("K\1K\6\x85K\1\x85"),                        /* one past the end */
        FILE_OF("K\5K\2\x85J\xff\xff\xff\xff\x85"),          /* a negative stride */
        FILE_OF("K\0K\5\x85\x8a\x08\0\0\0\0\0\0\0\x40\x85"), /* a reach that overflows */
        FILE_OF("K\0K\2K\2\x86K\1\x85"),                     /* too few strides */
    };
    for (int i = 0; i < COUNT_OF(views); i++) {
        Diag *diag = new_diag();
        expect_error(read_weights(diag, checkpoint_of(views[i]), &(FormatTensors){0}), diag,
                     "does not fit");
    }
}

START_TEST(a_vast_expansion_meets_the_limit) {
    Diag *diag = new_diag();
    const FormatFile *file = checkpoint_of(FILE_OF("K\0J\0\0\0\x40\x85K\0\x85"));
    expect_error(read_weights(diag, file, &(FormatTensors){0}), diag, "expand past the limit");
}

START_TEST(every_truncation_is_an_error) {
    const FormatFile *files[] = {checkpoint_of(FILE_OF("K\0K\6\x85K\1\x85")),
                                 safetensors_of("[6]", "[0,24]", 0)};
    for (int i = 0; i < COUNT_OF(files); i++) {
        for (size_t length = 0; length < files[i]->length; length++) {
            Diag *diag = new_diag();
            expect_error(read_weights(diag, file_of(files[i]->bytes, length), &(FormatTensors){0}),
                         diag, "sample: ");
        }
    }
}

START_TEST(files_are_known_by_their_contents) {
    const struct {
        const FormatFile *file;
        FormatKind kind;
    } cases[] = {
        {FILE_OF(""), FORMAT_EMPTY},
        {FILE_OF("import torch\n"), FORMAT_UNKNOWN},
        {FILE_OF("version https://git-lfs.github.com/spec/v1\n"), FORMAT_LFS_POINTER},
        {FILE_OF("\n\n<!DOCTYPE html>"), FORMAT_WEB_PAGE},
        {FILE_OF("\x08\x09\x12\7pytorch"), FORMAT_ONNX},
        {FILE_OF("\x89HDF\r\n\x1a\n"), FORMAT_HDF5},
        {FILE_OF("\x80\4N."), FORMAT_PICKLE},
        {FILE_OF("\x80\4\0\0\0\0\0\0{"), FORMAT_SAFETENSORS},
        {FILE_OF("PK\3\4 and no more"), FORMAT_DAMAGED_ZIP},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        ck_assert_int_eq(format_identify(test_arena, cases[i].file), cases[i].kind);
}

int main(void) {
    return SUITE_RUN("formats", safetensors_load_at_every_alignment,
                     safetensors_refuse_a_header_that_lies,
                     npy_takes_either_order_of_axes_and_bytes, npy_refuses_what_it_cannot_read,
                     conversion_keeps_meaning, a_pickle_becomes_data,
                     an_unknown_call_is_only_recorded, a_broken_pickle_is_an_error,
                     an_endless_pickle_meets_the_limit, a_strided_view_becomes_dense,
                     a_view_stays_inside_its_storage, a_vast_expansion_meets_the_limit,
                     every_truncation_is_an_error, files_are_known_by_their_contents);
}
