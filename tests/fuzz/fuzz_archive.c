/* TorchScript archives: their pickles and their code.
 *
 * Nearly every change to a zip stops at an offset or a checksum, so the input is a list of members,
 * each "\n@@ NAME\n" and its bytes, and is zipped here. The `pickle` target reads damaged zips. */
#include "support/text.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const char separator[] = "\n@@ ";

typedef struct {
    Text members, directory;
    int count;
} Zip;

static void append_number(Text *text, size_t number, int bytes) {
    for (int i = 0; i < bytes; i++, number >>= 8)
        text_append_bytes(text, &(char){(char)number}, 1);
}

/* What a member's two headers share. It is stored, and a checksum of 0 is not checked. */
static void append_sizes(Text *text, size_t name_length, size_t length) {
    append_number(text, 0, 14); /* version, flags, method, time, checksum */
    append_number(text, length, 4);
    append_number(text, length, 4);
    append_number(text, name_length, 2);
    append_number(text, 0, 2);
}

static void add_member(Zip *zip, const char *start, const char *end) {
    const char *newline = memchr(start, '\n', (size_t)(end - start));
    if (!newline)
        return;
    size_t name_length = (size_t)(newline - start), length = (size_t)(end - newline - 1);
    text_append(&zip->directory, "PK\1\2");
    append_number(&zip->directory, 0, 2);
    append_sizes(&zip->directory, name_length, length);
    append_number(&zip->directory, 0, 10); /* comment, disk, attributes */
    append_number(&zip->directory, zip->members.length, 4);
    text_append_bytes(&zip->directory, start, name_length);

    text_append(&zip->members, "PK\3\4");
    append_sizes(&zip->members, name_length, length);
    text_append_bytes(&zip->members, start, name_length);
    text_append_bytes(&zip->members, newline + 1, length);
    zip->count++;
}

static FormatFile zipped(Arena *arena, const FormatFile *file) {
    Zip zip = {.members = {.arena = arena}, .directory = {.arena = arena}};
    const char *start = (const char *)file->bytes, *end = start + file->length;
    while (start < end) {
        const char *next = memmem(start, (size_t)(end - start), separator, strlen(separator));
        add_member(&zip, start, next ? next : end);
        start = next ? next + strlen(separator) : end;
    }
    Text whole = zip.members;
    text_append_bytes(&whole, text_string(&zip.directory), zip.directory.length);
    text_append(&whole, "PK\5\6");
    append_number(&whole, 0, 4); /* disks */
    append_number(&whole, (size_t)zip.count, 2);
    append_number(&whole, (size_t)zip.count, 2);
    append_number(&whole, zip.directory.length, 4);
    append_number(&whole, zip.members.length, 4);
    append_number(&whole, 0, 2);
    return (FormatFile){file->path, (const unsigned char *)text_string(&whole), whole.length};
}

static bool read_archive(Diag *diag, const FormatFile *file) {
    FormatFile archive = zipped(diag->arena, file);
    return fuzz_compile(diag, &archive, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_archive, bytes, length);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
    return fuzz_mutate_python(bytes, length, room, seed);
}
