#include "formats/archive.h"

#include "formats/checkpoint.h"

#include <string.h>

static const char code_folder[] = "code/";
static const char code_suffix[] = ".py";

/* "code/a/b.py" holds the module "a.b". NULL for any other entry. */
static const char *module_name(Arena *arena, const char *entry) {
    size_t start = strlen(code_folder);
    const char *dot = strrchr(entry, '.');
    if (strncmp(entry, code_folder, start) != 0 || !dot || strcmp(dot, code_suffix) != 0)
        return NULL;
    char *name = arena_strndup(arena, entry + start, (size_t)(dot - entry) - start);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    return name;
}

bool format_read_archive(Diag *diag, const FormatFile *file, FormatArchive *archive) {
    *archive = (FormatArchive){0};
    const FormatZip *zip = format_open_zip(format_new_reader(diag, file));
    if (!zip)
        return false;
    for (int i = 0; i < zip->names.count; i++) {
        const char *module = module_name(diag->arena, zip->names.items[i]);
        FormatFile entry;
        if (!module)
            continue;
        if (!format_read_zip_entry(zip, zip->names.items[i], &entry))
            return false;
        Source source = {
            .path = entry.path, .text = (const char *)entry.bytes, .length = entry.length};
        VEC_PUSH(diag->arena, &archive->code, (FormatCode){module, source});
    }
    archive->constants = format_read_zipped_pickle(zip, "constants");
    archive->root = archive->constants ? format_read_zipped_pickle(zip, "data") : NULL;
    if (!archive->root)
        return false;
    if (archive->root->kind != PICKLE_OBJECT || archive->constants->kind != PICKLE_TUPLE)
        return format_fail(zip->reader, "the archive holds no TorchScript module");
    return true;
}
