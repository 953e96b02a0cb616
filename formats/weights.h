/* A state_dict from any file that holds one: safetensors, a torch.save checkpoint in either format,
 * or a TorchScript archive. */
#ifndef RNNC_FORMATS_WEIGHTS_H
#define RNNC_FORMATS_WEIGHTS_H

#include "formats/file.h"
#include "formats/tensor.h"

typedef struct {
    const char *key;      /* --weights-key: a dotted path into the file; or NULL */
    FormatTensors wanted; /* the names and shapes of the model's state_dict */
} FormatWeightsQuery;

/* Appends the tensors of one dict of the file, in their stored element types. Without a key, that
 * is the dict that fits `wanted` best, and a tie is an error that lists the keys to choose from.
 * If no dict has any of its keys, the parts of a larger model are tried in the same way.
 * Wrappers' prefixes ("module.", "_orig_mod.") are dropped unless the model has them too.
 *
 * Reporting missing, extra and misshapen weights is left to the caller. */
bool format_read_weights(Diag *diag, const FormatFile *file, const FormatWeightsQuery *query,
                         FormatTensors *weights);

#endif
