/* The containers that PyTorch saves a pickle and its storages in. Private to this folder. */
#ifndef RNNC_FORMATS_CHECKPOINT_H
#define RNNC_FORMATS_CHECKPOINT_H

#include "formats/identify.h"
#include "formats/pickle.h"
#include "formats/zip.h"

/* Reads NAME.pkl, whose storages are under NAME/. NULL on an error. */
Pickle *format_read_zipped_pickle(const FormatZip *zip, const char *name);

/* The object that was given to torch.save or torch.jit.save. NULL on an error. */
Pickle *format_read_checkpoint(FormatReader *reader, FormatKind kind);

/* Whether `value` is a whole nn.Module, as torch.save(model) leaves it. */
bool format_is_pickled_module(const Pickle *value);

/* Fails with what to do about such a module. */
bool format_refuse_pickled_module(const FormatReader *reader, const Pickle *module);

#endif
