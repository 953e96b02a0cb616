/* str and bytes as sequences, and their methods that need no search. */
#include "frontend/builtins/natives.h"
#include "frontend/syntax/unicode.h"

#include <string.h>
#include <strings.h>

/* The marks of run-time numbers stay in this piece, so it is only fit to be copied. */
static Piece piece_as_is(Eval *eval, Value string) {
    string = builtin_plain(string);
    if (!builtin_is_string(string))
        eval_raise(eval, "TypeError", "expected a string, not '%s'", value_type_name(eval, string));
    eval_spend(eval, (int64_t)string.string->length / 16);
    return (Piece){string.string->bytes, string.string->length, string.kind};
}

Piece piece_of(Eval *eval, Value string) {
    if (string.kind == VALUE_STR)
        string.string = value_string(eval, string);
    return piece_as_is(eval, string);
}

static Piece matching(Eval *eval, Piece like, Piece piece) {
    if (piece.kind != like.kind)
        eval_raise(eval, "TypeError", "cannot mix str and bytes");
    return piece;
}

Piece piece_like(Eval *eval, Piece like, Value string) {
    return matching(eval, like, piece_of(eval, string));
}

Piece piece_part(Piece piece, size_t start, size_t stop) {
    return (Piece){piece.bytes + start, stop - start, piece.kind};
}

Value piece_value(Eval *eval, Piece piece) {
    eval_spend(eval, 1 + (int64_t)piece.length / 16);
    return (piece.kind == VALUE_STR ? value_str_sized : value_bytes)(eval, piece.bytes,
                                                                     piece.length);
}

size_t piece_next(Piece piece, size_t offset) {
    do
        offset++;
    while (piece.kind == VALUE_STR && offset < piece.length &&
           (piece.bytes[offset] & 0xC0) == 0x80);
    return offset;
}

int64_t piece_characters(Piece piece) {
    int64_t count = 0;
    for (size_t offset = 0; offset < piece.length; offset = piece_next(piece, offset))
        count++;
    return count;
}

size_t piece_offset(Piece piece, int64_t characters) {
    size_t offset = 0;
    for (; characters > 0 && offset < piece.length; characters--)
        offset = piece_next(piece, offset);
    return offset;
}

static void append_piece(Text *text, Piece piece) {
    text_append_bytes(text, piece.bytes, piece.length);
}

static Value finish(Eval *eval, const Text *text, Piece like) {
    return piece_value(eval, (Piece){text_string(text), text->length, like.kind});
}

/* An item of bytes is an int. */
static Value item_at(Eval *eval, Piece self, size_t offset) {
    if (self.kind == VALUE_BYTES)
        return value_int((unsigned char)self.bytes[offset]);
    return piece_value(eval, piece_part(self, offset, piece_next(self, offset)));
}

static Value string_length(Eval *eval, const Arguments *arguments) {
    return value_int(piece_characters(piece_of(eval, arguments->items[0])));
}

static Value string_iterate(Eval *eval, const Arguments *arguments) {
    Piece self = piece_of(eval, arguments->items[0]);
    eval_spend(eval, (int64_t)self.length);
    Value *items = ARENA_ARRAY(eval_arena(eval), Value, self.length);
    int count = 0;
    for (size_t offset = 0; offset < self.length; offset = piece_next(self, offset))
        items[count++] = item_at(eval, self, offset);
    return eval_iterator_over(eval, (Values){items, count});
}

static Value string_get_item(Eval *eval, const Arguments *arguments) {
    Piece self = piece_of(eval, arguments->items[0]);
    Value index = arguments->items[1];
    int64_t length = piece_characters(self);
    if (index.kind != VALUE_SLICE) {
        int64_t position = builtin_position(eval, arguments->items[0], index, length);
        return item_at(eval, self, piece_offset(self, position));
    }
    Span span = builtin_span(eval, index, length);
    eval_spend(eval, length);
    size_t *offsets = ARENA_ARRAY(eval_arena(eval), size_t, length + 1);
    for (int64_t i = 0; i < length; i++)
        offsets[i + 1] = piece_next(self, offsets[i]);
    Text text = {.arena = eval_arena(eval)};
    for (int64_t i = 0; i < span.count; i++) {
        int64_t position = span.start + i * span.step;
        append_piece(&text, piece_part(self, offsets[position], offsets[position + 1]));
    }
    return finish(eval, &text, self);
}

static bool are_alike(const Arguments *arguments) {
    return builtin_plain(arguments->items[0]).kind == builtin_plain(arguments->items[1]).kind;
}

static Value string_add(Eval *eval, const Arguments *arguments) {
    if (!are_alike(arguments))
        return value_not_implemented();
    Text text = {.arena = eval_arena(eval)};
    Piece self = piece_as_is(eval, arguments->items[0]);
    append_piece(&text, self);
    append_piece(&text, piece_as_is(eval, arguments->items[1]));
    return finish(eval, &text, self);
}

static Value string_repeat(Eval *eval, const Arguments *arguments) {
    Piece self = piece_as_is(eval, arguments->items[0]);
    int64_t times = value_integer(eval, arguments->items[1]);
    int64_t bytes = 0;
    if (times > 0 && __builtin_mul_overflow(times, self.length, &bytes))
        builtin_overflow(eval);
    eval_spend(eval, bytes / 4);
    Text text = {.arena = eval_arena(eval)};
    while ((int64_t)text.length < bytes)
        append_piece(&text, self);
    return finish(eval, &text, self);
}

/* UTF-8 sorts by bytes as it does by characters. */
static Value string_compare(Eval *eval, const Arguments *arguments, AstOperator op) {
    if (!are_alike(arguments))
        return value_not_implemented();
    Piece a = piece_of(eval, arguments->items[0]);
    Piece b = piece_of(eval, arguments->items[1]);
    int order = memcmp(a.bytes, b.bytes, a.length < b.length ? a.length : b.length);
    return value_bool(
        builtin_satisfies(op, order ? order : (a.length > b.length) - (a.length < b.length)));
}

static NATIVE_VARIANT(string_eq, string_compare, AST_EQ);
static NATIVE_VARIANT(string_lt, string_compare, AST_LT);
static NATIVE_VARIANT(string_le, string_compare, AST_LE);
static NATIVE_VARIANT(string_gt, string_compare, AST_GT);
static NATIVE_VARIANT(string_ge, string_compare, AST_GE);

static Value string_itself(Eval *eval, const Arguments *arguments) {
    return piece_value(eval, piece_as_is(eval, arguments->items[0]));
}

static Value string_hash(Eval *eval, const Arguments *arguments) {
    return value_int((int64_t)value_hash(eval, string_itself(eval, arguments)));
}

static Value string_join(Eval *eval, const Arguments *arguments) {
    Values items = value_items(eval, arguments->items[1]);
    Text text = {.arena = eval_arena(eval)};
    Piece self = piece_as_is(eval, arguments->items[0]);
    for (int i = 0; i < items.count; i++) {
        if (i > 0)
            append_piece(&text, piece_as_is(eval, arguments->items[0]));
        append_piece(&text, matching(eval, self, piece_as_is(eval, items.items[i])));
    }
    return finish(eval, &text, self);
}

static Value string_pad(Eval *eval, const Arguments *arguments, char align) {
    Piece self = piece_of(eval, arguments->items[0]);
    int64_t width = value_integer(eval, arguments->items[1]);
    int64_t length = piece_characters(self);
    int64_t padding = width > length ? width - length : 0;
    Piece fill = {align == '=' ? "0" : " ", 1, self.kind};
    if (arguments->count > 2)
        fill = piece_like(eval, self, arguments->items[2]);
    if (piece_characters(fill) != 1)
        eval_raise(eval, "TypeError", "The fill character must be exactly one character long");
    eval_spend(eval, padding);
    int64_t before = align == '<'   ? 0
                     : align == '^' ? padding / 2 + (padding & width & 1)
                                    : padding;
    size_t sign = align == '=' && (self.bytes[0] == '-' || self.bytes[0] == '+');
    Text text = {.arena = eval_arena(eval)};
    append_piece(&text, piece_part(self, 0, sign));
    for (int64_t i = 0; i <= padding; i++)
        append_piece(&text, i == before ? piece_part(self, sign, self.length) : fill);
    return finish(eval, &text, self);
}

static NATIVE_VARIANT(string_ljust, string_pad, '<');
static NATIVE_VARIANT(string_rjust, string_pad, '>');
static NATIVE_VARIANT(string_center, string_pad, '^');
static NATIVE_VARIANT(string_zfill, string_pad, '=');

enum { LOWER = 1, UPPER = 2, DIGIT = 4, SPACE = 8, UNDERSCORE = 16, OTHER = 32, FOREIGN = 64 };

static unsigned classify(char character) {
    if (character >= 'a' && character <= 'z')
        return LOWER;
    if (character >= 'A' && character <= 'Z')
        return UPPER;
    if (character >= '0' && character <= '9')
        return DIGIT;
    if (character == ' ' || (character >= '\t' && character <= '\r'))
        return SPACE;
    return character == '_' ? UNDERSCORE : character & 0x80 ? FOREIGN : OTHER;
}

static unsigned classes_in(Piece piece) {
    unsigned classes = 0;
    for (size_t i = 0; i < piece.length; i++)
        classes |= classify(piece.bytes[i]);
    return classes;
}

static Piece ascii_self(Eval *eval, const Arguments *arguments) {
    Piece self = piece_of(eval, arguments->items[0]);
    if (self.kind == VALUE_STR && (classes_in(self) & FOREIGN))
        eval_unsupported(eval, "the case and class of characters outside ASCII are not known");
    return self;
}

static Value string_is(Eval *eval, const Arguments *arguments, unsigned needed, unsigned allowed) {
    unsigned classes = classes_in(ascii_self(eval, arguments));
    return value_bool((classes & needed) && !(classes & ~(needed | allowed)));
}

static NATIVE_VARIANT(string_isalnum, string_is, LOWER | UPPER | DIGIT, 0);
static NATIVE_VARIANT(string_isalpha, string_is, LOWER | UPPER, 0);
static NATIVE_VARIANT(string_isdigit, string_is, DIGIT, 0);
static NATIVE_VARIANT(string_isspace, string_is, SPACE, 0);
static NATIVE_VARIANT(string_islower, string_is, LOWER, ~(unsigned)UPPER);
static NATIVE_VARIANT(string_isupper, string_is, UPPER, ~(unsigned)LOWER);

static Value string_isascii(Eval *eval, const Arguments *arguments) {
    return value_bool(!(classes_in(piece_of(eval, arguments->items[0])) & FOREIGN));
}

static Value string_isidentifier(Eval *eval, const Arguments *arguments) {
    Piece self = piece_of(eval, arguments->items[0]);
    return value_bool(self.length > 0 && classify(self.bytes[0]) != DIGIT &&
                      !(classes_in(self) & (SPACE | OTHER)));
}

/* Each argument is the case that letters get: the first of all, the first of a word, the others. */
static Value string_recase(Eval *eval, const Arguments *arguments, unsigned first, unsigned initial,
                           unsigned other) {
    Piece self = ascii_self(eval, arguments);
    char *bytes = arena_strndup(eval_arena(eval), self.bytes, self.length);
    for (size_t i = 0; i < self.length; i++) {
        unsigned wanted = i == 0                                     ? first
                          : classify(bytes[i - 1]) & (LOWER | UPPER) ? other
                                                                     : initial;
        if (classify(bytes[i]) & (LOWER | UPPER) & ~wanted)
            bytes[i] ^= 'a' - 'A';
    }
    return piece_value(eval, (Piece){bytes, self.length, self.kind});
}

static Value string_in_case(Eval *eval, const Arguments *arguments, unsigned wanted) {
    Piece self = piece_of(eval, arguments->items[0]);
    if (self.kind != VALUE_STR)
        return string_recase(eval, arguments, wanted, wanted, wanted);
    Text text = {.arena = eval_arena(eval)};
    for (const char *at = self.bytes; at < self.bytes + self.length;) {
        int32_t code = utf8_next(&at, self.bytes + self.length);
        int32_t other = unicode_recase(code, wanted == UPPER);
        if (other < 0)
            eval_unsupported(eval, "the case of the character U+%04X is not known", (unsigned)code);
        utf8_append(&text, (uint32_t)other);
    }
    return builtin_text(eval, &text);
}

static NATIVE_VARIANT(string_lower, string_in_case, LOWER);
static NATIVE_VARIANT(string_upper, string_in_case, UPPER);
static NATIVE_VARIANT(string_title, string_recase, UPPER, UPPER, LOWER);
static NATIVE_VARIANT(string_capitalize, string_recase, UPPER, LOWER, LOWER);
static NATIVE_VARIANT(string_swapcase, string_recase, 0, 0, 0);

/* Between str and bytes, in UTF-8; other encodings agree with it on ASCII alone. */
static Value recode(Eval *eval, Value string, Value encoding, ValueKind kind) {
    Piece piece = piece_of(eval, string);
    const char *name = value_is_set(encoding) ? value_string(eval, encoding)->bytes : "utf-8";
    bool is_utf8 = strcasecmp(name, "utf-8") == 0 || strcasecmp(name, "utf8") == 0;
    if (!is_utf8 && (strcasecmp(name, "ascii") != 0 || (classes_in(piece) & FOREIGN)))
        eval_unsupported(eval, "the encoding '%s' is not supported here; UTF-8 is", name);
    for (const char *at = piece.bytes; at < piece.bytes + piece.length;)
        if (utf8_next(&at, piece.bytes + piece.length) < 0)
            eval_raise(eval, "UnicodeError", "these bytes are not valid UTF-8");
    piece.kind = kind;
    return piece_value(eval, piece);
}

static Value string_recode(Eval *eval, const Arguments *arguments, ValueKind kind) {
    Value encoding;
    builtin_bind(eval, arguments, 1, (const char *[]){"encoding", NULL}, &encoding);
    return recode(eval, arguments->items[0], encoding, kind);
}

static NATIVE_VARIANT(str_encode, string_recode, VALUE_BYTES);
static NATIVE_VARIANT(bytes_decode, string_recode, VALUE_STR);

static Value str_new(Eval *eval, const Arguments *arguments) {
    Value source = arguments->items[1];
    Value result = arguments->count == 1   ? value_str(eval, "")
                   : arguments->count == 2 ? builtin_str(eval, source)
                                           : recode(eval, source, arguments->items[2], VALUE_STR);
    return builtin_instance(eval, arguments->items[0], result);
}

static Value bytes_new(Eval *eval, const Arguments *arguments) {
    Value source = arguments->count > 1 ? arguments->items[1] : value_int(0);
    if (arguments->count > 2)
        return builtin_instance(eval, arguments->items[0],
                                recode(eval, source, arguments->items[2], VALUE_BYTES));
    Values items = source.kind == VALUE_INT ? (Values){0} : value_items(eval, source);
    int64_t length = source.kind == VALUE_INT ? source.integer : items.count;
    if (length < 0)
        eval_raise(eval, "ValueError", "negative count");
    items = builtin_snapshot(eval, items);
    eval_spend(eval, length / 4);
    char *bytes = arena_alloc(eval_arena(eval), (size_t)length, 1);
    for (int i = 0; i < items.count; i++) {
        int64_t byte = value_integer(eval, items.items[i]);
        if (byte < 0 || byte > 255)
            eval_raise(eval, "ValueError", "bytes must be in range(0, 256)");
        bytes[i] = (char)byte;
    }
    return builtin_instance(eval, arguments->items[0], value_bytes(eval, bytes, (size_t)length));
}

/* clang-format off */
#define STRING_METHODS                                                                             \
    {"__add__", string_add, 2, 2, 0},                                                              \
    {"__contains__", builtin_str_contains, 2, 2, 0},                                               \
    {"__eq__", string_eq, 2, 2, 0},                                                                \
    {"__ge__", string_ge, 2, 2, 0},                                                                \
    {"__getitem__", string_get_item, 2, 2, 0},                                                     \
    {"__gt__", string_gt, 2, 2, 0},                                                                \
    {"__hash__", string_hash, 1, 1, 0},                                                            \
    {"__iter__", string_iterate, 1, 1, 0},                                                         \
    {"__le__", string_le, 2, 2, 0},                                                                \
    {"__len__", string_length, 1, 1, 0},                                                           \
    {"__lt__", string_lt, 2, 2, 0},                                                                \
    {"__mul__", string_repeat, 2, 2, 0},                                                           \
    {"__repr__", builtin_plain_repr, 1, 1, 0},                                                     \
    {"__rmul__", string_repeat, 2, 2, 0},                                                          \
    {"capitalize", string_capitalize, 1, 1, 0},                                                    \
    {"center", string_center, 2, 3, 0},                                                            \
    {"count", builtin_str_count, 2, 4, 0},                                                         \
    {"endswith", builtin_str_endswith, 2, 4, 0},                                                   \
    {"find", builtin_str_find, 2, 4, 0},                                                           \
    {"index", builtin_str_index, 2, 4, 0},                                                         \
    {"isalnum", string_isalnum, 1, 1, 0},                                                          \
    {"isalpha", string_isalpha, 1, 1, 0},                                                          \
    {"isascii", string_isascii, 1, 1, 0},                                                          \
    {"isdigit", string_isdigit, 1, 1, 0},                                                          \
    {"islower", string_islower, 1, 1, 0},                                                          \
    {"isspace", string_isspace, 1, 1, 0},                                                          \
    {"isupper", string_isupper, 1, 1, 0},                                                          \
    {"join", string_join, 2, 2, 0},                                                                \
    {"ljust", string_ljust, 2, 3, 0},                                                              \
    {"lower", string_lower, 1, 1, 0},                                                              \
    {"lstrip", builtin_str_lstrip, 1, 2, 0},                                                       \
    {"partition", builtin_str_partition, 2, 2, 0},                                                 \
    {"removeprefix", builtin_str_removeprefix, 2, 2, 0},                                           \
    {"removesuffix", builtin_str_removesuffix, 2, 2, 0},                                           \
    {"replace", builtin_str_replace, 3, 4, 0},                                                     \
    {"rfind", builtin_str_rfind, 2, 4, 0},                                                         \
    {"rindex", builtin_str_rindex, 2, 4, 0},                                                       \
    {"rjust", string_rjust, 2, 3, 0},                                                              \
    {"rpartition", builtin_str_rpartition, 2, 2, 0},                                               \
    {"rsplit", builtin_str_rsplit, 1, 3, NATIVE_KEYWORDS},                                         \
    {"rstrip", builtin_str_rstrip, 1, 2, 0},                                                       \
    {"split", builtin_str_split, 1, 3, NATIVE_KEYWORDS},                                           \
    {"splitlines", builtin_str_splitlines, 1, 2, NATIVE_KEYWORDS},                                 \
    {"startswith", builtin_str_startswith, 2, 4, 0},                                               \
    {"strip", builtin_str_strip, 1, 2, 0},                                                         \
    {"swapcase", string_swapcase, 1, 1, 0},                                                        \
    {"title", string_title, 1, 1, 0},                                                              \
    {"upper", string_upper, 1, 1, 0},                                                              \
    {"zfill", string_zfill, 2, 2, 0}
/* clang-format on */

const Native builtin_str_methods[] = {
    STRING_METHODS,
    {"__new__", str_new, 1, 3, NATIVE_STATIC},
    {"__format__", builtin_plain_format, 2, 2, 0},
    {"__mod__", builtin_str_percent, 2, 2, 0},
    {"__str__", string_itself, 1, 1, 0},
    {"casefold", string_lower, 1, 1, 0},
    {"encode", str_encode, 1, 2, NATIVE_KEYWORDS},
    {"format", builtin_str_format, 1, NATIVE_ANY, NATIVE_KEYWORDS},
    {"format_map", builtin_str_format_map, 2, 2, 0},
    {"isdecimal", string_isdigit, 1, 1, 0},
    {"isidentifier", string_isidentifier, 1, 1, 0},
    {"isnumeric", string_isdigit, 1, 1, 0},
    {0},
};

const Native builtin_bytes_methods[] = {
    STRING_METHODS,
    {"__new__", bytes_new, 1, 3, NATIVE_STATIC},
    {"decode", bytes_decode, 1, 2, NATIVE_KEYWORDS},
    {0},
};
