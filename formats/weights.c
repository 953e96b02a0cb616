/* Finds the model's state_dict among the tensors of a file. */
#include "formats/weights.h"

#include "formats/catalog.h"
#include "formats/checkpoint.h"

#include <string.h>

enum { MOST_LISTED_KEYS = 8 };

/* What DataParallel, DistributedDataParallel and torch.compile put into a key. */
static const char *const wrappers[] = {"module.", "_orig_mod."};

typedef struct {
    Catalog catalog;
    const FormatWeightsQuery *query;
    Arena *arena;
    Map names;     /* the model's keys, each to its tensor */
    Map unwrapped; /* those keys without any wrapper, likewise */
    Map heads;     /* the first part of each of those */
} Search;

/* The tensors of one group, under the names that the model would know them by. */
typedef struct {
    const char *prefix;
    VEC(CatalogEntry) entries;
    int matches; /* of the model's keys */
    int shaped;  /* those of them that have the model's shape */
} Choice;

static size_t wrapper_length(const char *name) {
    for (int i = 0; i < COUNT_OF(wrappers); i++)
        if (strncmp(name, wrappers[i], strlen(wrappers[i])) == 0)
            return strlen(wrappers[i]);
    return 0;
}

static const char *without_wrappers(Arena *arena, const char *name) {
    if (!strstr(name, wrappers[0]) && !strstr(name, wrappers[1]))
        return name;
    char *plain = arena_alloc(arena, strlen(name) + 1, 1);
    for (char *end = plain; *name;) {
        size_t length = strcspn(name, ".");
        length += name[length] == '.';
        if (wrapper_length(name) == 0)
            end = mempcpy(end, name, length);
        name += length;
    }
    return plain;
}

static void index_model(Search *search) {
    for (int i = 0; i < search->query->wanted.count; i++) {
        const FormatTensor *tensor = &search->query->wanted.items[i];
        const char *plain = without_wrappers(search->arena, tensor->name);
        map_put_string(search->arena, &search->names, tensor->name, tensor);
        map_put_string(search->arena, &search->unwrapped, plain, tensor);
        map_put_bytes(search->arena, &search->heads, plain, strcspn(plain, "."), tensor);
    }
}

static bool has_shape(const CatalogEntry *entry, const FormatTensor *wanted) {
    if (entry->pickled)
        return pickle_has_shape(entry->pickled, wanted);
    return entry->tensor->rank == wanted->rank &&
           memcmp(entry->tensor->shape, wanted->shape, (size_t)wanted->rank * sizeof(int64_t)) == 0;
}

/* A dict inside the chosen one counts if it is named after a submodule, as in
 * {"encoder": ..., "decoder": ..., "optimizer": ...}. */
static void consider(const Search *search, Choice *choice, CatalogEntry entry) {
    size_t prefix_length = strlen(choice->prefix);
    const char *name = entry.path + prefix_length;
    const char *plain = without_wrappers(search->arena, name);
    const FormatTensor *match = map_get_string(&search->names, name);
    match = match ? match : map_get_string(&search->unwrapped, plain);
    bool belongs =
        entry.home <= prefix_length || map_get_bytes(&search->heads, plain, strcspn(plain, "."));
    if (!match && (entry.is_optional || !belongs))
        return;
    entry.path = match ? match->name : plain;
    choice->matches += match != NULL;
    choice->shaped += match && has_shape(&entry, match);
    VEC_PUSH(search->arena, &choice->entries, entry);
}

static bool choose(const Search *search, CatalogGroup group, Choice *choice) {
    *choice = (Choice){.prefix = group.prefix};
    for (int i = group.first; i < group.end; i++) {
        CatalogEntry entry = search->catalog.entries.items[i];
        if (!format_spend(search->catalog.reader, strlen(entry.path) + sizeof entry))
            return false;
        if (strncmp(entry.path, group.prefix, strlen(group.prefix)) == 0)
            consider(search, choice, entry);
    }
    return true;
}

static bool same_tensors(const Choice *a, const Choice *b) {
    for (int i = 0; i < a->entries.count; i++)
        if (a->entries.items[i].pickled != b->entries.items[i].pickled ||
            a->entries.items[i].tensor != b->entries.items[i].tensor)
            return false;
    return true;
}

/* Positive if `a` fits better: it has more of the model's keys, then of its shapes, then fewer
 * other keys. Where nothing matches, the largest dict makes the most useful list of missing and
 * extra keys. */
static int compare_fit(const Choice *a, const Choice *b) {
    if (a->matches != b->matches)
        return a->matches - b->matches;
    if (a->shaped != b->shaped)
        return a->shaped - b->shaped;
    int surplus = a->entries.count - b->entries.count;
    return a->matches > 0 ? -surplus : surplus;
}

static void list_key(Text *list, int *count, const char *prefix) {
    int length = (int)strlen(prefix);
    if (*count < MOST_LISTED_KEYS)
        text_printf(list, "%s'%.*s'", *count > 0 ? ", " : "", length > 0 ? length - 1 : 0, prefix);
    else if (*count == MOST_LISTED_KEYS)
        text_append(list, ", ...");
    ++*count;
}

static bool choose_by_fit(const Search *search, const CatalogGroups *groups, Choice *best) {
    Text rivals = {.arena = search->arena};
    int rival_count = 0;
    for (int i = 0; i < groups->count; i++) {
        Choice choice;
        if (!choose(search, groups->items[i], &choice))
            return false;
        int fit = compare_fit(&choice, best);
        if (fit > 0) {
            *best = choice;
            rivals = (Text){.arena = search->arena};
            rival_count = 0;
        }
        if (fit > 0 || (fit == 0 && !same_tensors(&choice, best)))
            list_key(&rivals, &rival_count, choice.prefix);
    }
    if (best->matches > 0 && rival_count > 1)
        return format_fail(search->catalog.reader,
                           "several dicts fit the model: %s. Choose one with --weights-key",
                           text_string(&rivals));
    return true;
}

/* The parts of a larger model that could be this one: each prefix under which its first key is. */
static CatalogGroups find_parts(const Search *search) {
    const Catalog *catalog = &search->catalog;
    const char *name = without_wrappers(search->arena, search->query->wanted.items[0].name);
    CatalogGroups parts = {0};
    for (int i = 0; i < catalog->entries.count; i++) {
        const char *path = catalog->entries.items[i].path;
        int length = (int)strlen(path) - (int)strlen(name);
        if (length > 0 && path[length - 1] == '.' && strcmp(path + length, name) == 0) {
            const char *prefix = arena_strndup(search->arena, path, (size_t)length);
            VEC_PUSH(search->arena, &parts, (CatalogGroup){prefix, 0, catalog->entries.count});
        }
    }
    return parts;
}

static bool choose_without_key(const Search *search, Choice *choice) {
    if (!choose_by_fit(search, &search->catalog.groups, choice))
        return false;
    if (choice->matches > 0 || search->query->wanted.count == 0)
        return true;
    CatalogGroups parts = find_parts(search);
    return choose_by_fit(search, &parts, choice);
}

static bool choose_by_key(const Search *search, Choice *choice) {
    const Catalog *catalog = &search->catalog;
    const char *key = search->query->key;
    const char *prefix = arena_printf(search->arena, "%s%s", key, *key ? "." : "");
    if (!choose(search, (CatalogGroup){prefix, 0, catalog->entries.count}, choice))
        return false;
    if (choice->entries.count > 0)
        return true;
    Text keys = {.arena = search->arena};
    int count = 0;
    for (int i = catalog->groups.count - 1; i >= 0; i--) {
        const char *dot = strchr(catalog->groups.items[i].prefix, '.');
        if (dot && !dot[1])
            list_key(&keys, &count, catalog->groups.items[i].prefix);
    }
    return format_fail(catalog->reader, "there are no weights under --weights-key '%s'; %s%s", key,
                       count > 0 ? "the keys that hold tensors are " : "leave the option out",
                       text_string(&keys));
}

/* Says why no key matches, where the file shows it. Otherwise the caller will list the keys. */
static bool explain_mismatch(const Search *search) {
    const Catalog *catalog = &search->catalog;
    if (catalog->module)
        return format_refuse_pickled_module(catalog->reader, catalog->module);
    if (catalog->entries.count == 0)
        return format_fail(catalog->reader,
                           "it holds no dict of tensors; save the model's state_dict()");
    CatalogGroups parts = find_parts(search);
    Text keys = {.arena = search->arena};
    for (int i = 0, count = 0; i < parts.count; i++)
        list_key(&keys, &count, parts.items[i].prefix);
    return parts.count == 0 ||
           format_fail(catalog->reader, "no key matches under that --weights-key; try %s",
                       text_string(&keys));
}

static bool read_entry(const FormatReader *reader, const CatalogEntry *entry,
                       FormatTensor *tensor) {
    if (entry->tensor)
        *tensor = *entry->tensor;
    else if (entry->pickled->kind != PICKLE_TENSOR)
        return format_fail(reader,
                           "'%s' is not a plain dense tensor (it is made by %s); save the "
                           "weights as they were before quantising or making them sparse",
                           entry->path, entry->pickled->text);
    else if (!pickle_tensor(reader->diag, entry->pickled, tensor))
        return false;
    tensor->name = entry->path;
    return true;
}

static bool read_choice(const Search *search, const Choice *choice, FormatTensors *weights) {
    Map seen = {0};
    for (int i = 0; i < choice->entries.count; i++) {
        const CatalogEntry *entry = &choice->entries.items[i];
        if (map_get_string(&seen, entry->path))
            return format_fail(search->catalog.reader, "two of its keys stand for '%s'",
                               entry->path);
        map_put_string(search->arena, &seen, entry->path, entry);
        FormatTensor tensor;
        if (!read_entry(search->catalog.reader, entry, &tensor))
            return false;
        VEC_PUSH(search->arena, weights, tensor);
    }
    return true;
}

bool format_read_weights(Diag *diag, const FormatFile *file, const FormatWeightsQuery *query,
                         FormatTensors *weights) {
    Search search = {.query = query, .arena = diag->arena};
    if (!format_read_catalog(diag, file, &search.catalog))
        return false;
    if (search.catalog.module && search.catalog.entries.count == 0)
        return format_refuse_pickled_module(search.catalog.reader, search.catalog.module);
    index_model(&search);
    Choice choice = {0};
    if (!(query->key ? choose_by_key(&search, &choice) : choose_without_key(&search, &choice)))
        return false;
    if (choice.matches == 0 && query->wanted.count > 0 && !explain_mismatch(&search))
        return false;
    return read_choice(&search, &choice, weights);
}
