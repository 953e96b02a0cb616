/* A temporary folder in which a toolchain runs. */
#ifndef RNNC_CODEGEN_LINK_SCRATCH_H
#define RNNC_CODEGEN_LINK_SCRATCH_H

#include "support/diag.h"

typedef struct Scratch Scratch;

/* The folder is removed with diag->arena, or when the process dies. NULL after an error. */
Scratch *scratch_create(Diag *diag);

/* Writes `length` bytes at `offset` of the file `name`, making it and its folders if need be. */
bool scratch_write(Scratch *scratch, const char *name, size_t offset, const void *bytes,
                   size_t length);

/* Runs a program in the folder, with no shell. `arguments` ends with NULL. If the program fails,
 * the error holds what it printed. */
bool scratch_run(Scratch *scratch, const char *const *arguments);

/* Passes the file `name` to `take`, a piece at a time, until that returns false. */
bool scratch_read(Scratch *scratch, const char *name,
                  bool (*take)(void *data, const void *bytes, size_t length), void *data);

#endif
