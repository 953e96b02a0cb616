/* Tells what a file is from its contents, never from its name. */
#ifndef RNNC_FORMATS_IDENTIFY_H
#define RNNC_FORMATS_IDENTIFY_H

#include "formats/file.h"

typedef enum {
    FORMAT_UNKNOWN, /* which includes source code */
    FORMAT_EMPTY,
    FORMAT_SAFETENSORS,
    FORMAT_NPY,
    FORMAT_CHECKPOINT,        /* torch.save */
    FORMAT_LEGACY_CHECKPOINT, /* torch.save before PyTorch 1.6 */
    FORMAT_TORCHSCRIPT,       /* torch.jit.save */

    /* Recognised only to say what to do about them. */
    FORMAT_LFS_POINTER,
    FORMAT_WEB_PAGE,
    FORMAT_ONNX,
    FORMAT_HDF5,
    FORMAT_KERAS,
    FORMAT_NPZ,
    FORMAT_EXPORTED_PROGRAM,
    FORMAT_PICKLE,
    FORMAT_COMPRESSED,
    FORMAT_OTHER_ZIP,
    FORMAT_DAMAGED_ZIP,
    FORMAT_LIBRARY, /* ELF */
    FORMAT_STATIC_LIBRARY,
} FormatKind;

FormatKind format_identify(Arena *arena, const FormatFile *file);

/* Fails with an error that says what the file is, that it is not `wanted` (such as "a Python file
 * or a TorchScript archive"), and what to do next. */
bool format_refuse(Diag *diag, const FormatFile *file, const char *wanted);

#endif
