/* The parts of a TorchScript archive, as torch.jit.save writes it. */
#ifndef RNNC_FORMATS_ARCHIVE_H
#define RNNC_FORMATS_ARCHIVE_H

#include "formats/pickle.h"

typedef struct {
    const char *module; /* "__torch__.torch.nn.modules.linear" */
    Source source;      /* its path is "ARCHIVE/code/__torch__/torch/nn/modules/linear.py" */
} FormatCode;

typedef struct {
    VEC(FormatCode) code;
    Pickle *root;      /* data.pkl: an object whose state is usually a dict of its attributes */
    Pickle *constants; /* constants.pkl: a tuple; the code calls item 0 CONSTANTS.c0 */
} FormatArchive;

/* For a file that format_identify calls FORMAT_TORCHSCRIPT. The result refers to `file`'s bytes. */
bool format_read_archive(Diag *diag, const FormatFile *file, FormatArchive *archive);

#endif
