#include "formats/catalog.h"

#include "formats/checkpoint.h"
#include "formats/safetensors.h"

#include <inttypes.h>
#include <string.h>

/* A container on the way down from the root. */
typedef struct Level {
    const struct Level *outer;
    const Pickle *container;
    const char *prefix;
    size_t home;
    int depth;
} Level;

static bool starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

static bool is_script_module(const Pickle *value) {
    return value->kind == PICKLE_OBJECT && starts_with(value->text, "__torch__.") && value->state;
}

/* Quantised, sparse and meta tensors count too, so that the error can say what they are. */
static bool is_tensor(const Pickle *value) {
    return value->kind == PICKLE_TENSOR ||
           (value->kind == PICKLE_OBJECT && starts_with(value->text, "torch._utils._rebuild_"));
}

static bool is_container(const Pickle *value) {
    return value->kind == PICKLE_DICT || value->kind == PICKLE_LIST ||
           value->kind == PICKLE_TUPLE || is_script_module(value);
}

static bool is_on_the_way(const Level *level, const Pickle *container) {
    for (; level; level = level->outer)
        if (level->container == container)
            return true;
    return false;
}

static bool take_steps(Catalog *catalog, int count) {
    if (count > FORMAT_MOST_PICKLE_STEPS - catalog->steps)
        return format_fail(catalog->reader, "it holds more than %d values",
                           FORMAT_MOST_PICKLE_STEPS);
    catalog->steps += count;
    return true;
}

static bool check_path(const Catalog *catalog, size_t length) {
    if (length > FORMAT_MOST_KEY_BYTES)
        return format_fail(catalog->reader, "a key is longer than %d bytes", FORMAT_MOST_KEY_BYTES);
    return format_spend(catalog->reader, length + sizeof(CatalogEntry));
}

static bool add_container(Catalog *catalog, const Level *level);

static bool add_value(Catalog *catalog, const Level *level, const Pickle *key,
                      const Pickle *value) {
    Arena *arena = catalog->reader->arena;
    if (!catalog->module && value->state) {
        if (!take_steps(catalog, value->state->items.count))
            return false;
        catalog->module = format_is_pickled_module(value) ? value : NULL;
    }
    bool descends =
        is_container(value) && level->depth < FORMAT_MOST_NESTING && !is_on_the_way(level, value);
    if ((!descends && !is_tensor(value)) || (key->kind != PICKLE_STRING && key->kind != PICKLE_INT))
        return true;
    if (!check_path(catalog, strlen(level->prefix) + key->length))
        return false;
    const char *name = key->text ? key->text : arena_printf(arena, "%" PRId64, key->integer);
    const char *path = arena_printf(arena, "%s%s%s", level->prefix, name, descends ? "." : "");
    if (descends) {
        size_t home = is_script_module(value) ? level->home : strlen(path);
        return add_container(catalog, &(Level){level, value, path, home, level->depth + 1});
    }
    bool is_optional = is_script_module(level->container) && !value->is_parameter;
    VEC_PUSH(arena, &catalog->entries, (CatalogEntry){path, level->home, is_optional, value, NULL});
    return true;
}

static void close_group(Catalog *catalog, const char *prefix, int first) {
    if (catalog->entries.count > first)
        VEC_PUSH(catalog->reader->arena, &catalog->groups,
                 (CatalogGroup){prefix, first, catalog->entries.count});
}

static bool add_container(Catalog *catalog, const Level *level) {
    const Pickle *holder =
        is_script_module(level->container) ? level->container->state : level->container;
    if (!take_steps(catalog, holder->items.count))
        return false;
    int first = catalog->entries.count;
    bool has_keys = holder->kind == PICKLE_DICT;
    for (int i = has_keys; i < holder->items.count; i += 1 + has_keys) {
        const Pickle position = {.kind = PICKLE_INT, .integer = i};
        const Pickle *key = has_keys ? holder->items.items[i - 1] : &position;
        if (!add_value(catalog, level, key, holder->items.items[i]))
            return false;
    }
    if (strlen(level->prefix) == level->home)
        close_group(catalog, level->prefix, first);
    return true;
}

static bool add_safetensors(Catalog *catalog) {
    const FormatReader *reader = catalog->reader;
    FormatTensors tensors = {0};
    if (!format_read_safetensors(reader->diag, &reader->file, &tensors))
        return false;
    for (int i = 0; i < tensors.count; i++) {
        const FormatTensor *tensor = &tensors.items[i];
        if (!check_path(catalog, strlen(tensor->name)))
            return false;
        VEC_PUSH(reader->arena, &catalog->entries,
                 (CatalogEntry){.path = tensor->name, .tensor = tensor});
    }
    close_group(catalog, "", 0);
    return true;
}

bool format_read_catalog(Diag *diag, const FormatFile *file, Catalog *catalog) {
    *catalog = (Catalog){.reader = format_new_reader(diag, file)};
    FormatKind kind = format_identify(diag->arena, file);
    if (kind == FORMAT_SAFETENSORS)
        return add_safetensors(catalog);
    if (kind != FORMAT_CHECKPOINT && kind != FORMAT_LEGACY_CHECKPOINT && kind != FORMAT_TORCHSCRIPT)
        return format_refuse(diag, file, "weights from safetensors or torch.save");
    const Pickle *root = format_read_checkpoint(catalog->reader, kind);
    if (!root)
        return false;
    catalog->module = format_is_pickled_module(root) ? root : NULL;
    return !is_container(root) || add_container(catalog, &(Level){.container = root, .prefix = ""});
}
