/* The safetensors format: a JSON table of contents, then the data. */
#ifndef RNNC_FORMATS_SAFETENSORS_H
#define RNNC_FORMATS_SAFETENSORS_H

#include "formats/file.h"
#include "formats/tensor.h"

/* Appends to `tensors`, whose data may point into `file`. Another kind of file is named for what
 * it is. */
bool format_read_safetensors(Diag *diag, const FormatFile *file, FormatTensors *tensors);

/* Replaces `path` atomically. Equal tensors give an identical file. */
bool format_write_safetensors(Diag *diag, const char *path, const FormatTensors *tensors);

#endif
