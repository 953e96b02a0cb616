/* Changes Python source by words and lines. Changed by bytes, it would seldom get past the parser.
 */
#include "frontend/lib_files.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);

typedef struct {
    const char *start;
    size_t length;
} Span;

static const char *const operands[] = {
    "0",
    "1",
    "2",
    "(-1)",
    "(-3)",
    "13",
    "2**31",
    "(2**63-1)",
    "(-2**63)",
    "0.5",
    "1e400",
    "None",
    "True",
    "...",
    "''",
    "b'a'",
    "()",
    "[]",
    "{}",
    "(1, 2)",
    "[x, x]",
    "range(3)",
    "slice(1)",
    "int",
    "x",
    "x[0]",
    "x[:0]",
    "x.size(0)",
    "x.shape",
    "x.long()",
    "(x > 0)",
    "x.sum()",
    "x.sum().item()",
    "int(x.sum())",
    "list(x)",
    "torch.ones(2)",
    "torch.int64",
    "(lambda *a: a)",
};

static const char *const statements[] = {
    "break",
    "continue",
    "return x",
    "yield x",
    "raise KeyError",
    "del x",
    "x += 1",
    "x = x[1:]",
    "if x.sum() > 0: break",
    "if x.sum() > 0: return x",
    "if x.size(0) > 2: x = None",
};

static size_t below(unsigned *seed, size_t count) {
    return count ? (size_t)rand_r(seed) % count : 0;
}

static Span span_of(const char *string) {
    return (Span){string, strlen(string)};
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_in_line(char c) {
    return c != '\n';
}

/* The longest run of such characters around a random place, without any indentation. */
static Span pick(unsigned *seed, Span text, bool (*belongs)(char c)) {
    const char *limit = text.start + text.length;
    const char *start = text.start + below(seed, text.length);
    while (start < limit && !belongs(*start))
        start++;
    const char *end = start;
    while (start > text.start && belongs(start[-1]))
        start--;
    while (end < limit && belongs(*end))
        end++;
    while (start < end && *start == ' ')
        start++;
    return (Span){start, (size_t)(end - start)};
}

static Span library_function(unsigned *seed) {
    size_t count = 0;
    while (frontend_lib_files[count].path)
        count++;
    const EmbeddedFile *file = &frontend_lib_files[below(seed, count)];
    const char *name = strstr(file->text + below(seed, embedded_length(file)), "def ");
    name = name ? name + strlen("def ") : "view(";
    return (Span){name, strcspn(name, "(")};
}

size_t fuzz_mutate_python(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
    Span text = {(const char *)bytes, length}, old = pick(&seed, text, is_in_word), fresh;
    bool is_attribute = old.start > text.start && old.start[-1] == '.';
    switch (below(&seed, 8)) {
    case 0: return LLVMFuzzerMutate(bytes, length, room);
    case 1:
        old = pick(&seed, text, is_in_line);
        fresh = below(&seed, 2) ? pick(&seed, text, is_in_line)
                                : span_of(statements[below(&seed, COUNT_OF(statements))]);
        break;
    case 2: fresh = pick(&seed, text, is_in_word); break;
    default:
        fresh = is_attribute ? library_function(&seed)
                             : span_of(operands[below(&seed, COUNT_OF(operands))]);
    }
    char copy[256];
    if (fresh.length > sizeof(copy) || length - old.length + fresh.length > room)
        return LLVMFuzzerMutate(bytes, length, room);
    memcpy(copy, fresh.start, fresh.length);
    size_t at = (size_t)(old.start - text.start);
    memmove(bytes + at + fresh.length, bytes + at + old.length, length - at - old.length);
    memcpy(bytes + at, copy, fresh.length);
    return length - old.length + fresh.length;
}
