/* Every tensor of a weight file under its dotted path, before any is read. Private to this folder.
 */
#ifndef RNNC_FORMATS_CATALOG_H
#define RNNC_FORMATS_CATALOG_H

#include "formats/pickle.h"
#include "formats/reader.h"

typedef struct {
    const char *path;      /* "state_dict.rnn.weight" */
    size_t home;           /* the length of the path to its own dict: of "state_dict." */
    bool is_optional;      /* a TorchScript attribute, which may be no part of the state_dict */
    const Pickle *pickled; /* one of these two is set */
    const FormatTensor *tensor;
} CatalogEntry;

/* A dict or a list, with the range of entries that are inside it at any depth. */
typedef struct {
    const char *prefix; /* "" or "state_dict." */
    int first, end;
} CatalogGroup;

typedef VEC(CatalogGroup) CatalogGroups;

typedef struct {
    FormatReader *reader;
    VEC(CatalogEntry) entries;
    CatalogGroups groups; /* only those with entries; inner ones come first */
    const Pickle *module; /* a whole pickled module that was met, or NULL */
    int steps;
} Catalog;

bool format_read_catalog(Diag *diag, const FormatFile *file, Catalog *catalog);

#endif
