/* What the readers share: their limits, their errors, and turning stored elements into dense ones.
 * Private to this folder. */
#ifndef RNNC_FORMATS_READER_H
#define RNNC_FORMATS_READER_H

#include "formats/file.h"
#include "formats/tensor.h"

/* docs/files.md states these. */
enum {
    FORMAT_MOST_HEADER_BYTES = 16 << 20,  /* of a safetensors file */
    FORMAT_MOST_STREAM_BYTES = 256 << 20, /* of a pipe, whose size cannot be asked */
    FORMAT_MOST_PICKLE_STEPS = 4 << 20,   /* instructions in a pickle; values in a walk over it */
    FORMAT_MOST_KEY_BYTES = 4096,         /* of a weight's name, with the path to its dict */
    FORMAT_MOST_NESTING = 64,             /* of the containers around a weight */
    FORMAT_FREE_GROWTH_BYTES = 256 << 20, /* what any file may expand to ... */
    FORMAT_GROWTH_FACTOR = 16,            /* ... plus this many times its own size */
};

typedef struct {
    Diag *diag;
    Arena *arena;
    FormatFile file;
    uint64_t allowance; /* bytes left for what is inflated or expanded from the file */
} FormatReader;

FormatReader *format_new_reader(Diag *diag, const FormatFile *file);

/* Records "PATH: message", with the file's control characters defused, and returns false. */
bool format_fail(const FormatReader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes `bytes` from the allowance, or fails. */
bool format_spend(FormatReader *reader, uint64_t bytes);

/* An unsigned little-endian number of up to 8 bytes. */
/* After a function of jansson or libzip has failed: leaves the arena's guard if it ran out of
 * memory, so that a sound file is not blamed. Set errno to 0 before the function. */
void format_check_memory(const FormatReader *reader);

uint64_t format_little_endian(const unsigned char *bytes, size_t count);

typedef struct {
    const unsigned char *first; /* element [0, 0, ...]; at any alignment */
    int64_t strides[MAX_RANK];  /* in elements */
    int width;                  /* in bytes; an integer narrower than the tensor's is unsigned */
    bool big_endian;
} FormatLayout;

/* Strides for a tensor whose last axis varies fastest, or with `fortran`, its first. */
FormatLayout format_dense_layout(const FormatTensor *tensor, const unsigned char *first,
                                 bool fortran);

/* Whether the stored bytes can serve as the tensor's data as they are. */
bool format_is_dense(const FormatTensor *tensor, const FormatLayout *layout);

/* Sets the tensor's data, with a copy unless it is dense. The caller has checked the bounds. */
void format_gather(Arena *arena, FormatTensor *tensor, const FormatLayout *layout);

#endif
