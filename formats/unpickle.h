/* The two halves of the pickle reader: pickle.c runs the instructions, and rebuild.c says what each
 * call among them stands for. Private to this folder. */
#ifndef RNNC_FORMATS_UNPICKLE_H
#define RNNC_FORMATS_UNPICKLE_H

#include "formats/storage.h"

/* Reads the pickle at `*position` of `file` and moves past it. NULL on an error. */
Pickle *pickle_read(PickleStore *store, const FormatFile *file, size_t *position);

Pickle *pickle_new(Arena *arena, PickleKind kind);

/* The value that calling `callable` with the tuple `arguments` would make. NULL on an error. */
Pickle *pickle_rebuild(PickleStore *store, const Pickle *callable, const Pickle *arguments);

#endif
