#include "formats/identify.h"

#include "formats/checkpoint.h"

#include <string.h>

#define SIGNATURE(offset, bytes, kind) {offset, bytes, sizeof(bytes) - 1, kind}

/* The first pickle of a legacy checkpoint holds this number, after a frame from protocol 4 on. */
#define LEGACY_MAGIC "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

static const struct {
    size_t offset;
    const char *bytes;
    size_t length;
    FormatKind kind;
} signatures[] = {
    SIGNATURE(4, "\0\0\0\0{", FORMAT_SAFETENSORS), /* first, as it may start with any bytes */
    SIGNATURE(0, "\x93NUMPY", FORMAT_NPY),
    SIGNATURE(0, "PK\3\4", FORMAT_OTHER_ZIP),
    SIGNATURE(2, LEGACY_MAGIC, FORMAT_LEGACY_CHECKPOINT),
    SIGNATURE(11, LEGACY_MAGIC, FORMAT_LEGACY_CHECKPOINT),
    SIGNATURE(0, "\x80\2", FORMAT_PICKLE),
    SIGNATURE(0, "\x80\3", FORMAT_PICKLE),
    SIGNATURE(0, "\x80\4", FORMAT_PICKLE),
    SIGNATURE(0, "\x80\5", FORMAT_PICKLE),
    SIGNATURE(0, "version https://git-lfs", FORMAT_LFS_POINTER),
    SIGNATURE(0, "\x89HDF\r\n", FORMAT_HDF5),
    SIGNATURE(0, "\177ELF", FORMAT_LIBRARY),
    SIGNATURE(0, "!<arch>\n", FORMAT_STATIC_LIBRARY),
    SIGNATURE(0, "\x1f\x8b", FORMAT_COMPRESSED),
    SIGNATURE(0, "\3757zXZ", FORMAT_COMPRESSED),
    SIGNATURE(0, "\x28\xb5\x2f\xfd", FORMAT_COMPRESSED),
    SIGNATURE(257, "ustar\0", FORMAT_COMPRESSED),
    SIGNATURE(257, "ustar  \0", FORMAT_COMPRESSED),
};

/* A zip is known by an entry. The first row that matches wins. */
static const struct {
    const char *entry;
    FormatKind kind;
} zip_kinds[] = {
    {"constants.pkl", FORMAT_TORCHSCRIPT},
    {"data.pkl", FORMAT_CHECKPOINT},
    {"archive_format", FORMAT_EXPORTED_PROGRAM},
    {"serialized_exported_program.json", FORMAT_EXPORTED_PROGRAM},
    {"model.weights.h5", FORMAT_KERAS},
};

#define FROM_PYTORCH                                                                               \
    "Give rnnc the PyTorch source that it was exported from with its state_dict as --weights, or " \
    "a TorchScript archive"
#define FROM_ARRAYS "Save its arrays under PyTorch's state_dict names, with safetensors"
#define AS_WEIGHTS "Give it as --weights, beside the Python file that defines the model"

static const struct {
    const char *what, *advice;
} explanations[] = {
    [FORMAT_UNKNOWN] = {"a file of no known format", "Check the path, and that the file is whole"},
    [FORMAT_EMPTY] = {"an empty file", "Save or fetch it again"},
    [FORMAT_SAFETENSORS] = {"a safetensors file",
                            "Give it as --weights FILE, or as --data FILE without a name"},
    [FORMAT_NPY] = {"one NumPy array", "Give it as --data NAME=FILE, or save it with safetensors"},
    [FORMAT_CHECKPOINT] = {"a PyTorch checkpoint", AS_WEIGHTS},
    [FORMAT_LEGACY_CHECKPOINT] = {"a PyTorch checkpoint", AS_WEIGHTS},
    [FORMAT_TORCHSCRIPT] = {"a TorchScript archive", "Give it as the source to compile"},
    [FORMAT_LFS_POINTER] = {"a Git LFS pointer", "Run 'git lfs pull' to fetch the file itself"},
    [FORMAT_WEB_PAGE] = {"an HTML page", "Download the raw file, not the page that shows it"},
    [FORMAT_ONNX] = {"an ONNX model", FROM_PYTORCH},
    [FORMAT_HDF5] = {"an HDF5 file, such as Keras saves", FROM_ARRAYS},
    [FORMAT_KERAS] = {"a Keras model", FROM_ARRAYS},
    [FORMAT_NPZ] = {"a NumPy .npz archive",
                    "Unzip it to get .npy files, or save its arrays with safetensors"},
    [FORMAT_EXPORTED_PROGRAM] = {"a program from torch.export", FROM_PYTORCH},
    [FORMAT_PICKLE] = {"a plain pickle",
                       "Load it in Python, and save its tensors with torch.save or safetensors"},
    [FORMAT_COMPRESSED] = {"a compressed file or a tar archive", "Unpack it first"},
    [FORMAT_OTHER_ZIP] = {"a zip archive of other files", "Unpack it first"},
    [FORMAT_DAMAGED_ZIP] = {"a zip archive that is damaged or cut short", "Save or fetch it again"},
    [FORMAT_LIBRARY] = {"a compiled library",
                        "Give it alone, as the target of run, check, bench or inspect"},
    [FORMAT_STATIC_LIBRARY] = {"a static library",
                               "Link it into a program, or compile the model to a .so"},
};

static FormatKind identify_zip(Arena *arena, const FormatFile *file) {
    Diag ignored = {.arena = arena};
    const FormatZip *zip = format_open_zip(format_new_reader(&ignored, file));
    if (!zip)
        return FORMAT_DAMAGED_ZIP;
    for (int i = 0; i < COUNT_OF(zip_kinds); i++)
        if (format_zip_has(zip, zip_kinds[i].entry))
            return zip_kinds[i].kind;
    const char *suffix = zip->names.count > 0 ? strrchr(zip->names.items[0], '.') : NULL;
    return suffix && strcmp(suffix, ".npy") == 0 ? FORMAT_NPZ : FORMAT_OTHER_ZIP;
}

/* ONNX has no signature, but starts with protobuf's field 1, a small version, and a later field. */
static bool is_onnx(const FormatFile *file) {
    static const char later_fields[] = "\x12\x1a\x22\x28\x32\x3a\x42";
    return file->length > 2 && file->bytes[0] == 0x08 && file->bytes[1] < 0x20 &&
           memchr(later_fields, file->bytes[2], sizeof later_fields - 1);
}

static bool is_web_page(const FormatFile *file) {
    static const char *const openings[] = {"<!doctype html", "<html"};
    size_t start = 0;
    while (start < file->length && file->bytes[start] <= ' ')
        start++;
    for (int i = 0; i < COUNT_OF(openings); i++) {
        size_t length = strlen(openings[i]);
        if (length <= file->length - start &&
            strncasecmp((const char *)file->bytes + start, openings[i], length) == 0)
            return true;
    }
    return false;
}

FormatKind format_identify(Arena *arena, const FormatFile *file) {
    if (file->length == 0)
        return FORMAT_EMPTY;
    for (int i = 0; i < COUNT_OF(signatures); i++) {
        size_t offset = signatures[i].offset;
        if (offset + signatures[i].length <= file->length &&
            memcmp(file->bytes + offset, signatures[i].bytes, signatures[i].length) == 0)
            return signatures[i].kind == FORMAT_OTHER_ZIP ? identify_zip(arena, file)
                                                          : signatures[i].kind;
    }
    if (is_onnx(file))
        return FORMAT_ONNX;
    return is_web_page(file) ? FORMAT_WEB_PAGE : FORMAT_UNKNOWN;
}

bool format_refuse(Diag *diag, const FormatFile *file, const char *wanted) {
    const FormatReader *reader = format_new_reader(diag, file);
    FormatKind kind = format_identify(diag->arena, file);
    if (kind == FORMAT_CHECKPOINT || kind == FORMAT_LEGACY_CHECKPOINT) {
        Diag ignored = {.arena = diag->arena};
        const Pickle *root = format_read_checkpoint(format_new_reader(&ignored, file), kind);
        if (root && format_is_pickled_module(root))
            return format_refuse_pickled_module(reader, root);
    }
    return format_fail(reader, "expected %s, but this is %s. %s", wanted, explanations[kind].what,
                       explanations[kind].advice);
}
