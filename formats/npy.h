/* NumPy's file of one array, in either byte order and either axis order. */
#ifndef RNNC_FORMATS_NPY_H
#define RNNC_FORMATS_NPY_H

#include "formats/file.h"
#include "formats/tensor.h"

/* The tensor is named "" and keeps the file's element type: see format_convert. Its data may point
 * into `file`. Another kind of file is named for what it is. */
bool format_read_npy(Diag *diag, const FormatFile *file, FormatTensor *tensor);

#endif
