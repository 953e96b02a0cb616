#include "frontend/syntax/unicode.h"

#include <string.h>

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

/* Subscripts, superscripts and other variants of Latin and Greek letters, and what each is. */
static const char variants[] =
    "\u00AA\u00B5\u00BA\u017F\u02B0\u02B2\u02B3\u02B7\u02B8\u02E1\u02E2\u02E3\u03D0\u03D1\u03D2"
    "\u03D4\u03D5\u03D6\u03F0\u03F1\u03F2\u03F4\u03F5\u03F9\u1D2C\u1D2E\u1D30\u1D31\u1D33\u1D34"
    "\u1D35\u1D36\u1D37\u1D38\u1D39\u1D3A\u1D3C\u1D3E\u1D3F\u1D40\u1D41\u1D42\u1D43\u1D47\u1D48"
    "\u1D49\u1D4D\u1D4F\u1D50\u1D52\u1D56\u1D57\u1D58\u1D5B\u1D5D\u1D5E\u1D5F\u1D60\u1D61\u1D62"
    "\u1D63\u1D64\u1D65\u1D66\u1D67\u1D68\u1D69\u1D6A\u1D9C\u1DA0\u1DBB\u1DBF\u1F71\u1F73\u1F75"
    "\u1F77\u1FBE\u1FE3\u2071\u207F\u2090\u2091\u2092\u2093\u2095\u2096\u2097\u2098\u2099\u209A"
    "\u209B\u209C\u2102\u210A\u210B\u210C\u210D\u210E\u2110\u2111\u2112\u2113\u2115\u2119\u211A"
    "\u211B\u211C\u211D\u2124\u2126\u2128\u212A\u212C\u212D\u212F\u2130\u2131\u2133\u2134\u2139"
    "\u213C\u213D\u213E\u213F\u2145\u2146\u2147\u2148\u2149\u2160\u2164\u2169\u216C\u216D\u216E"
    "\u216F\u2170\u2174\u2179\u217C\u217D\u217E\u217F\u2C7C\u2C7D\uA7F2\uA7F3\uA7F4";
static const char normals[] = "aμoshjrwylsxβθΥΫφπκρςΘεΣABDEGHIJKLMNOPRT"
                              "UWabdegkmoptuvβγδφχiruvβγρφχcfzθάέήίιΰin"
                              "aeoxhklmnpstCgHHHhIILlNPQRRRZΩZKBCeEFMoi"
                              "πγΓΠDdeijIVXLCDMivxlcdmjVCFQ";

static uint32_t letter_at(const char *letters, uint32_t position) {
    const char *end = letters + strlen(letters);
    for (; position > 0; position--)
        utf8_next(&letters, end);
    return (uint32_t)utf8_next(&letters, end);
}

/* The bold, italic and other alphabets of mathematics repeat one order. */
static uint32_t mathematical_letter(uint32_t code) {
    static const char latin[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    static const char greek[] = "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΘΣΤΥΦΧΨΩ∇αβγδεζηθικλμνξοπρςστυφχψω∂εθκφρπ";
    if (code <= 0x1D6A3)
        return letter_at(latin, (code - 0x1D400) % 52);
    if (code >= 0x1D6A8 && code <= 0x1D7C9)
        return letter_at(greek, (code - 0x1D6A8) % 58);
    return code >= 0x1D7CE ? '0' + (code - 0x1D7CE) % 10 : code;
}

uint32_t unicode_normal_letter(uint32_t code) {
    if (code >= 0xFF10 && code <= 0xFF5A)
        return code - 0xFF10 + '0'; /* of full width */
    if (code >= 0x1D400 && code <= 0x1D7FF)
        return mathematical_letter(code);
    const char *end = variants + strlen(variants);
    uint32_t position = 0;
    for (const char *at = variants; code >= 0x80 && at < end; position++) {
        if (utf8_next(&at, end) == (int32_t)code)
            return letter_at(normals, position);
    }
    return code;
}

/* Capitals, each with its small letter at a fixed distance. At a distance of 1 the two alternate,
 * and at 0 there is no case. */
static const struct {
    int32_t first, last, distance;
} case_ranges[] = {
    {'A', 'Z', 32},      {0, 0xB4, 0},        {0xB6, 0xBF, 0},     {0xC0, 0xD6, 32},
    {0xD8, 0xDE, 32},    {0x100, 0x12E, 1},   {0x132, 0x136, 1},   {0x139, 0x147, 1},
    {0x14A, 0x176, 1},   {0x179, 0x17D, 1},   {0x391, 0x3A1, 32},  {0x3A3, 0x3AB, 32},
    {0x400, 0x40F, 80},  {0x410, 0x42F, 32},  {0x590, 0x109F, 0},  {0x2000, 0x20FF, 0},
    {0x2190, 0x23FF, 0}, {0x2E80, 0x9FFF, 0}, {0xAC00, 0xD7A3, 0},
};

int32_t unicode_recase(int32_t code, bool to_upper) {
    enum { SHARP_S = 0xDF, CAPITAL_SIGMA = 0x3A3 };
    if (!to_upper && (code == SHARP_S || code == CAPITAL_SIGMA))
        return code == SHARP_S ? code : -1;
    for (size_t i = 0; i < sizeof case_ranges / sizeof *case_ranges; i++) {
        int32_t first = case_ranges[i].first;
        int32_t distance = case_ranges[i].distance;
        bool is_small = distance == 1 ? (code - first) % 2 != 0 : code >= first + distance;
        int32_t capital = is_small ? code - distance : code;
        if (capital >= first && capital <= case_ranges[i].last)
            return to_upper ? capital : capital + distance;
    }
    return -1;
}
