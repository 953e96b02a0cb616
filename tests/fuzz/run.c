#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    FuzzReader *reader;
    Diag diag;
    FormatFile file;
} Job;

static bool run_job(void *data) {
    Job *job = data;
    return job->reader(&job->diag, &job->file);
}

int fuzz_run(FuzzReader *reader, const uint8_t *bytes, size_t length) {
    /* libFuzzer learns these words from the comparison, and a message may quote its input. */
    if (memmem(bytes, length, FUZZ_INVALID_IR, strlen(FUZZ_INVALID_IR)))
        return -1;
    /* Not arena memory, where a read past the end would go unseen. */
    unsigned char *copy = calloc(length + 1, 1);
    Arena *arena = arena_create();
    if (!copy || !arena)
        abort();
    Job job = {
        reader, {.arena = arena}, {"/nonexistent/input", memcpy(copy, bytes, length), length}};
    if (!arena_guard(arena, run_job, &job) && !job.diag.message && !arena_exhausted(arena))
        abort();
    arena_destroy(arena);
    free(copy);
    return 0;
}

bool fuzz_touch(const FormatTensor *tensors, int count) {
    volatile double sum = 0;
    for (int i = 0; i < count; i++) {
        int64_t elements = format_element_count(&tensors[i]);
        if (elements < 0)
            abort();
        if (elements > 0)
            sum += format_element(&tensors[i], 0) + format_element(&tensors[i], elements - 1);
    }
    (void)sum;
    return true;
}

bool fuzz_parse_fstrings(Syntax *syntax, const Ast *node) {
    if (node && node->kind == AST_FSTRING) {
        const Ast *parts = syntax_fstring(syntax, node);
        return parts && fuzz_parse_fstrings(syntax, parts);
    }
    for (int i = 0; node && i < node->count; i++)
        if (!fuzz_parse_fstrings(syntax, node->items[i]))
            return false;
    return true;
}
