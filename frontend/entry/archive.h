/* A TorchScript archive as a model. lib/torchscript holds what its code runs on. */
#ifndef RNNC_FRONTEND_ENTRY_ARCHIVE_H
#define RNNC_FRONTEND_ENTRY_ARCHIVE_H

#include "formats/file.h"
#include "frontend/value.h"

/* The saved module, with its weights in place. Call it during setup. */
Value archive_load(Eval *eval, const FormatFile *file);

#endif
