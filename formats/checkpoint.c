#include "formats/checkpoint.h"

#include "formats/unpickle.h"

#include <string.h>

/* The legacy format is these pickles, one after another, and then the storages. */
enum { LEGACY_MAGIC, LEGACY_VERSION, LEGACY_SYSTEM, LEGACY_OBJECT, LEGACY_KEYS, LEGACY_PICKLES };

static PickleStore *new_store(FormatReader *reader) {
    PickleStore *store = ARENA_NEW(reader->arena, PickleStore);
    store->reader = reader;
    return store;
}

Pickle *format_read_zipped_pickle(const FormatZip *zip, const char *name) {
    Arena *arena = zip->reader->arena;
    PickleStore *store = new_store(zip->reader);
    store->zip = zip;
    store->folder = arena_printf(arena, "%s/", name);
    FormatFile entry;
    if (format_zip_has(zip, "byteorder")) {
        if (!format_read_zip_entry(zip, "byteorder", &entry))
            return NULL;
        store->big_endian = strcmp((const char *)entry.bytes, "big") == 0;
    }
    if (!format_read_zip_entry(zip, arena_printf(arena, "%s.pkl", name), &entry))
        return NULL;
    size_t position = 0;
    return pickle_read(store, &entry, &position);
}

static Pickle *read_legacy(FormatReader *reader) {
    PickleStore *store = new_store(reader);
    Pickle *parts[LEGACY_PICKLES];
    size_t position = 0;
    for (int i = 0; i < LEGACY_PICKLES; i++) {
        parts[i] = pickle_read(store, &reader->file, &position);
        if (!parts[i])
            return NULL;
    }
    return pickle_locate_storages(store, parts[LEGACY_KEYS], position) ? parts[LEGACY_OBJECT]
                                                                       : NULL;
}

Pickle *format_read_checkpoint(FormatReader *reader, FormatKind kind) {
    if (kind == FORMAT_LEGACY_CHECKPOINT)
        return read_legacy(reader);
    const FormatZip *zip = format_open_zip(reader);
    return zip ? format_read_zipped_pickle(zip, "data") : NULL;
}

bool format_is_pickled_module(const Pickle *value) {
    return value->kind == PICKLE_OBJECT && pickle_get(value->state, "_parameters") &&
           pickle_get(value->state, "_modules");
}

bool format_refuse_pickled_module(const FormatReader *reader, const Pickle *module) {
    return format_fail(
        reader,
        "this is a whole pickled module (%s), which holds neither source code nor a "
        "state_dict. Load it in PyTorch, run torch.save(model.state_dict(), "
        "'weights.pt'), and give rnnc the model's Python file with --weights weights.pt",
        module->text);
}
