#include "frontend/syntax/unicode.h"

static int continuations_for(uint32_t code) {
    return (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

void utf8_append(Text *text, uint32_t code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned char bytes[4];
    int continuations = continuations_for(code);
    for (int i = continuations; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3F);
    bytes[0] = leads[continuations] | code;
    text_append_bytes(text, bytes, (size_t)continuations + 1);
}

int32_t utf8_next(const char **at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)(*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    int continuations = (bytes[0] >= 0xC0) + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (continuations == 0 || continuations > end - *at || bytes[0] >= 0xF8)
        return -1;
    uint32_t code = bytes[0] & (0x3FU >> continuations);
    for (int i = 1; i <= continuations; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return -1;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code > UNICODE_MAX || continuations_for(code) != continuations)
        return -1;
    *at += continuations;
    return (int32_t)code;
}
