#include "formats/zip.h"

#include <errno.h>
#include <string.h>
#include <zip.h>

static void discard_archive(void *archive) {
    zip_discard(archive);
}

static zip_t *open_archive(const FormatReader *reader) {
    zip_error_t error;
    zip_error_init(&error);
    errno = 0;
    zip_source_t *source =
        zip_source_buffer_create(reader->file.bytes, reader->file.length, 0, &error);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    zip_error_fini(&error);
    if (archive) {
        arena_defer(reader->arena, discard_archive, archive);
        return archive;
    }
    zip_source_free(source);
    format_check_memory(reader);
    format_fail(reader, "the zip file is damaged or cut short");
    return NULL;
}

FormatZip *format_open_zip(FormatReader *reader) {
    FormatZip *zip = ARENA_NEW(reader->arena, FormatZip);
    zip->reader = reader;
    zip->archive = open_archive(reader);
    if (!zip->archive)
        return NULL;
    zip_int64_t count = zip_get_num_entries(zip->archive, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        const char *name = zip_get_name(zip->archive, (zip_uint64_t)i, ZIP_FL_ENC_RAW);
        name = name ? name : "";
        const char *slash = strchr(name, '/');
        VEC_PUSH(reader->arena, &zip->names, slash ? slash + 1 : name);
    }
    for (int i = 0; i < zip->names.count; i++)
        map_put_string(reader->arena, &zip->slots, zip->names.items[i],
                       (const void *)&zip->names.items[i]);
    return zip;
}

bool format_zip_has(const FormatZip *zip, const char *name) {
    return map_get_string(&zip->slots, name) != NULL;
}

static bool inflate_entry(zip_t *archive, const zip_stat_t *status, unsigned char *bytes) {
    zip_file_t *file = zip_fopen_index(archive, status->index, 0);
    if (!file)
        return false;
    zip_uint64_t done = 0;
    zip_int64_t got = 1;
    while (done < status->size && got > 0) {
        got = zip_fread(file, bytes + done, status->size - done);
        done += got > 0 ? (zip_uint64_t)got : 0;
    }
    /* Reading past the end is what checks the sum. PyTorch can be told to leave the sum 0. */
    char beyond = 0;
    bool whole = done == status->size && (status->crc == 0 || zip_fread(file, &beyond, 1) == 0);
    (void)zip_fclose(file);
    return whole;
}

bool format_read_zip_entry(const FormatZip *zip, const char *name, FormatFile *entry) {
    FormatReader *reader = zip->reader;
    const char **slot = (const char **)map_get_string(&zip->slots, name);
    zip_stat_t status;
    if (!slot ||
        zip_stat_index(zip->archive, (zip_uint64_t)(slot - zip->names.items), 0, &status) != 0)
        return format_fail(reader, "the entry '%s' is missing", name);
    if (!format_spend(reader, status.size))
        return false;
    unsigned char *bytes = arena_alloc(reader->arena, status.size + 1, 1);
    errno = 0;
    if (!inflate_entry(zip->archive, &status, bytes)) {
        format_check_memory(reader);
        return format_fail(reader, "the entry '%s' is damaged; fetch the file again", name);
    }
    *entry = (FormatFile){arena_printf(reader->arena, "%s/%s", reader->file.path, name), bytes,
                          status.size};
    return true;
}
