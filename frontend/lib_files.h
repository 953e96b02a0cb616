/* The op library's source text. */
#ifndef RNNC_FRONTEND_LIB_FILES_H
#define RNNC_FRONTEND_LIB_FILES_H

#include "support/embedded.h"

/* Every Python file below frontend/lib, by a path such as "torch/nn/__init__.py". */
extern const EmbeddedFile frontend_lib_files[];

#endif
