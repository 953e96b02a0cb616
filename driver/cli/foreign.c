/* Reads the RnncInfo of a library that this machine cannot load, from the file.
 *
 * The file's tables are those that a host would see, except that their pointers are still relative
 * to the library's start. Both architectures lay the structs out alike. */
#include "codegen/link.h"
#include "driver/cli/cli.h"
#include "formats/file.h"

#include <elf.h>
#include <string.h>

typedef struct {
    Arena *arena;
    FormatFile file;
    const Elf64_Shdr *sections;
    int section_count;
    bool is_damaged;
} Library;

static void *damaged(Library *library) {
    library->is_damaged = true;
    return NULL;
}

/* These give NULL unless all that is asked for lies in the file. */

static char *at_offset(Library *library, uint64_t offset, uint64_t bytes) {
    size_t length = library->file.length;
    return offset <= length && bytes <= length - offset ? (char *)library->file.bytes + offset
                                                        : damaged(library);
}

static char *at_address(Library *library, uint64_t address, uint64_t bytes) {
    for (int i = 0; i < library->section_count; i++) {
        const Elf64_Shdr *section = &library->sections[i];
        if (section->sh_flags & SHF_ALLOC && address - section->sh_addr < section->sh_size)
            return at_offset(library, section->sh_offset + (address - section->sh_addr), bytes);
    }
    return damaged(library);
}

static void *read_table(Library *library, const void *pointer, int count, size_t item_size) {
    size_t bytes = (unsigned)count * item_size;
    const char *items = count ? at_address(library, (uintptr_t)pointer, bytes) : NULL;
    return items ? arena_copy(library->arena, items, bytes) : NULL;
}

/* The file's bytes are terminated, so any string ends. */
static void resolve_string(Library *library, const char **string) {
    *string = at_address(library, (uintptr_t)*string, 1);
}

static void resolve_ports(Library *library, const RnncPort **pointer, int count) {
    RnncPort *ports = read_table(library, *pointer, count, sizeof(*ports));
    for (int i = 0; ports && i < count; i++) {
        resolve_string(library, &ports[i].name);
        resolve_string(library, &ports[i].type_text);
        library->is_damaged |= (unsigned)ports[i].rank > RNNC_MAX_RANK;
    }
    *pointer = ports;
}

static void resolve_info(Library *library, RnncInfo *info) {
    RnncMethod *methods = read_table(library, info->methods, info->method_count, sizeof(*methods));
    for (int i = 0; methods && i < info->method_count; i++) {
        RnncMethod *method = &methods[i];
        resolve_string(library, &method->name);
        resolve_string(library, &method->nesting);
        resolve_string(library, &method->workspace);
        resolve_string(library, &method->flops);
        resolve_ports(library, &method->inputs, method->input_count);
        resolve_ports(library, &method->outputs, method->output_count);
    }
    info->methods = methods;
    resolve_ports(library, &info->weights, info->weight_count);
    resolve_ports(library, &info->states, info->state_count);
    resolve_string(library, &info->outline);
    resolve_string(library, &info->cpu_features);
}

/* As if the library were loaded at address 0. Only pointers into itself matter here. */
static void relocate(Library *library, const Elf64_Shdr *section) {
    const char *entries = at_offset(library, section->sh_offset, section->sh_size);
    for (size_t i = 0; entries && i < section->sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela entry;
        memcpy(&entry, entries + i * sizeof(entry), sizeof(entry));
        char *place = at_address(library, entry.r_offset, sizeof(entry.r_addend));
        if (place && ELF64_R_SYM(entry.r_info) == STN_UNDEF)
            memcpy(place, &entry.r_addend, sizeof(entry.r_addend));
    }
}

static RnncInfo *find_info(Library *library, uint64_t names) {
    for (int i = 0; i < library->section_count; i++) {
        const Elf64_Shdr *section = &library->sections[i];
        const char *name = at_offset(library, names + section->sh_name, 1);
        if (!name || strcmp(name, LINK_INFO_SECTION) != 0)
            continue;
        const void *pointer = NULL,
                   *bytes = at_offset(library, section->sh_offset, sizeof(pointer));
        if (bytes)
            memcpy(&pointer, bytes, sizeof(pointer));
        return read_table(library, pointer, 1, sizeof(RnncInfo));
    }
    return NULL;
}

const RnncInfo *cli_read_foreign_info(Arena *arena, const char *path) {
    Library library = {.arena = arena};
    if (!format_read_file(&(Diag){.arena = arena}, path, &library.file))
        return NULL;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)at_offset(&library, 0, sizeof(*header));
    if (!header || header->e_shstrndx >= header->e_shnum)
        return NULL;
    size_t bytes = header->e_shnum * sizeof(Elf64_Shdr);
    const char *sections = at_offset(&library, header->e_shoff, bytes);
    if (!sections)
        return NULL;
    library.sections = arena_copy(arena, sections, bytes);
    library.section_count = header->e_shnum;
    uint64_t names = library.sections[header->e_shstrndx].sh_offset;
    for (int i = 0; i < library.section_count; i++)
        if (library.sections[i].sh_type == SHT_RELA)
            relocate(&library, &library.sections[i]);
    RnncInfo *info = find_info(&library, names);
    if (info)
        resolve_info(&library, info);
    return library.is_damaged ? NULL : info;
}
