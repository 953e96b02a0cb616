/* The flat buffers that a pickle's tensors are views of. Private to this folder. */
#ifndef RNNC_FORMATS_STORAGE_H
#define RNNC_FORMATS_STORAGE_H

#include "formats/pickle.h"
#include "formats/zip.h"

/* Where the storages of one pickle are. */
typedef struct {
    FormatReader *reader;
    const FormatZip *zip; /* NULL in the legacy format, where they follow the pickle */
    const char *folder;   /* inside the zip: "data/" */
    bool big_endian;
    Map storages; /* by key */
    Map copies;   /* by view: the data of those that are not dense */
} PickleStore;

/* A tensor as it was pickled. Nothing is checked or read before pickle_tensor, so that one which
 * the model does not need, such as an optimiser's, can neither cost nor fail. */
typedef struct PickleView {
    PickleStore *store;
    const Pickle *storage; /* ("storage", class, key, device, element count) */
    const Pickle *offset, *shape, *strides;
    const Pickle *dtype; /* overrides the storage's class; or NULL */
    const Pickle *flags; /* a dict of lazy negation and conjugation; or NULL */
} PickleView;

/* Records the storage that a pickle refers to by `id`. */
bool pickle_declare_storage(PickleStore *store, const Pickle *id);

/* Finds the storages of the legacy format, which lie from `position` on in the order of `keys`. */
bool pickle_locate_storages(PickleStore *store, const Pickle *keys, size_t position);

#endif
