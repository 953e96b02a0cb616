/* The format specification mini-language: the `>8.3f` of "{:>8.3f}". */
#include "frontend/builtins/natives.h"
#include "frontend/syntax/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_COUNT = 1 << 24 };

int builtin_read_count(Eval *eval, const char **at) {
    int count = 0;
    for (; **at >= '0' && **at <= '9'; ++*at) {
        count = count * 10 + (**at - '0');
        if (count > LARGEST_COUNT)
            eval_raise(eval, "ValueError", "too many decimal digits in format string");
    }
    return count;
}

/* The next character if it is one of `choices`, or 0. */
static char take(const char **at, const char *choices) {
    return (char)(**at && strchr(choices, **at) ? *(*at)++ : 0);
}

static FormatSpec parse_spec(Eval *eval, const String *text, bool is_number) {
    FormatSpec spec = {.fill = -1, .precision = -1};
    const char *at = text->bytes;
    const char *end = at + text->length;
    if (at < end) {
        const char *second = at;
        int32_t first = utf8_next(&second, end);
        if (*second && strchr("<>=^", *second)) {
            spec.fill = first;
            at = second;
        }
    }
    spec.align = take(&at, "<>=^");
    spec.sign = take(&at, "+- ");
    spec.no_negative_zero = take(&at, "z");
    spec.alternate = take(&at, "#");
    bool zero_padded = take(&at, "0");
    if (spec.fill < 0)
        spec.fill = zero_padded ? '0' : ' ';
    if (zero_padded && is_number && !spec.align)
        spec.align = '=';
    spec.width = builtin_read_count(eval, &at);
    spec.grouping = take(&at, ",_");
    if (take(&at, "."))
        spec.precision = builtin_read_count(eval, &at);
    spec.type = take(&at, "bcdeEfFgGnosxX%");
    if (at != end)
        eval_raise(eval, "ValueError", "Invalid format specifier '%s'", text->bytes);
    return spec;
}

static void append_fill(Text *out, int32_t fill, int64_t count) {
    for (; count > 0; count--)
        utf8_append(out, (uint32_t)fill);
}

/* `prefix` is the sign and the base's mark, which `=` puts before the padding. */
static void append_padded(Text *out, const char *prefix, Piece body, FormatSpec spec) {
    int64_t padding = spec.width - (int64_t)strlen(prefix) - piece_characters(body);
    int64_t before = spec.align == '<' ? 0 : spec.align == '^' ? padding / 2 : padding;
    text_append(out, spec.align == '=' ? prefix : "");
    append_fill(out, spec.fill, before);
    text_append(out, spec.align == '=' ? "" : prefix);
    text_append_bytes(out, body.bytes, body.length);
    append_fill(out, spec.fill, padding - before);
}

static void append_number(Text *out, bool is_negative, const char *mark, const char *digits,
                          FormatSpec spec) {
    const char *sign = is_negative ? "-" : spec.sign == '+' ? "+" : spec.sign == ' ' ? " " : "";
    const char *prefix = arena_printf(out->arena, "%s%s", sign, mark);
    bool is_decimal = !spec.type || !strchr("boxX", spec.type);
    int whole = (int)(is_decimal ? strspn(digits, "0123456789") : strlen(digits));
    int group = is_decimal ? 3 : 4;
    int shown = whole;
    if (spec.grouping && whole && spec.fill == '0' && spec.align == '=') {
        int room = spec.width - (int)strlen(prefix) - (int)strlen(digits + whole);
        while (shown + (shown - 1) / group < room)
            shown++;
    }
    Text body = {.arena = out->arena};
    for (int left = shown; left > 0; left--) {
        text_append_bytes(&body, left > whole ? "0" : digits + whole - left, 1);
        if (spec.grouping && left > 1 && (left - 1) % group == 0)
            text_append_bytes(&body, &spec.grouping, 1);
    }
    text_append(&body, digits + whole);
    append_padded(out, prefix, (Piece){text_string(&body), body.length, VALUE_STR}, spec);
}

static void append_integer(Text *out, int64_t integer, FormatSpec spec) {
    unsigned base = spec.type == 'b' ? 2 : spec.type == 'o' ? 8 : (spec.type | 32) == 'x' ? 16 : 10;
    const char *alphabet = spec.type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[65] = {0};
    char *first = digits + 64;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do {
        *--first = alphabet[rest % base];
        rest /= base;
    } while (rest || (first > digits && digits + 64 - first < spec.precision));
    const char mark[] = {'0', spec.type, '\0'};
    append_number(out, integer < 0, spec.alternate && base != 10 ? mark : "", first, spec);
}

/* A precision without a type: as "g", but a whole number keeps ".0", which counts as a digit. */
static void append_general(Text *digits, double real, int precision, bool keeps_zeros) {
    Text scientific = {.arena = digits->arena};
    text_printf(&scientific, "%#.*e", precision - 1, real);
    const char *text = text_string(&scientific);
    const char *exponent = strchr(text, 'e');
    if (strtol(exponent + 1, NULL, 10) == precision - 1) {
        size_t kept = (size_t)(exponent - text);
        while (!keeps_zeros && kept > 1 && (text[kept - 1] == '0' || text[kept - 1] == '.'))
            kept--;
        text_printf(digits, "%.*s%s", (int)kept, text, exponent);
        return;
    }
    text_printf(digits, keeps_zeros ? "%#.*g" : "%.*g", precision, real);
    if (!strpbrk(text_string(digits), ".e"))
        text_append(digits, ".0");
}

static void append_real(Text *out, double real, FormatSpec spec) {
    Text digits = {.arena = out->arena};
    double size = fabs(real) * (spec.type == '%' ? 100 : 1);
    int precision = spec.precision < 0 ? 6 : spec.precision;
    char style = (char)(spec.type == '%' ? 'f' : spec.type | 32);
    if (!isfinite(size) || (!spec.type && spec.precision < 0))
        text_append_double(&digits, size);
    else if (!spec.type)
        append_general(&digits, size, precision ? precision : 1, spec.alternate);
    else if (style == 'f')
        text_printf(&digits, spec.alternate ? "%#.*f" : "%.*f", precision, size);
    else if (style == 'e')
        text_printf(&digits, spec.alternate ? "%#.*e" : "%.*e", precision, size);
    else
        text_printf(&digits, spec.alternate ? "%#.*g" : "%.*g", precision, size);
    text_append(&digits, spec.type == '%' ? "%" : "");
    for (size_t i = 0; spec.type >= 'E' && spec.type <= 'G' && i < digits.length; i++)
        if (digits.bytes[i] >= 'a')
            digits.bytes[i] -= 'a' - 'A';
    const char *end = NULL;
    bool drops_sign =
        isnan(real) || (spec.no_negative_zero && text_parse_double(digits.bytes, &end) == 0);
    append_number(out, signbit(real) && !drops_sign, "", text_string(&digits), spec);
}

void builtin_append_formatted(Eval *eval, Text *out, Value value, FormatSpec spec) {
    eval_spend(eval, spec.width + spec.precision + 1);
    bool is_integer = value.kind == VALUE_BOOL || value.kind == VALUE_INT;
    if (is_integer && spec.type == 'c') {
        value = eval_call_with(eval, eval_library_name(eval, "_builtins", "chr"), &value, 1);
        spec.type = 's';
        spec.align = (char)(spec.align ? spec.align : '>');
    }
    if (value_is_runtime_number(value) && spec.width == 0) {
        eval_append_runtime_number(eval, out, value);
    } else if (value_is_runtime_number(value)) {
        builtin_append_formatted(eval, out, value_known(eval, value), spec);
    } else if (value.kind == VALUE_STR && (!spec.type || spec.type == 's') && !spec.sign) {
        Piece piece = {value.string->bytes, value.string->length, VALUE_STR};
        if (spec.width > 0 || spec.precision >= 0)
            piece = piece_of(eval, value);
        if (spec.precision >= 0)
            piece.length = piece_offset(piece, spec.precision);
        spec.align = (char)(spec.align ? spec.align : '<');
        eval_spend(eval, (int64_t)piece.length / 16);
        append_padded(out, "", piece, spec);
    } else if (is_integer && strchr("bdnoxX", spec.type)) {
        append_integer(out, value.integer, spec);
    } else if (value_is_known_number(value) && strchr("eEfFgGn%", spec.type)) {
        append_real(out, value_real(eval, value), spec);
    } else {
        eval_raise(eval, "ValueError", "this format does not apply to an object of type '%s'",
                   value_type_name(eval, value));
    }
}

static Value format_plain(Eval *eval, Value value, Value spec) {
    const String *spec_text = value_string(eval, spec);
    if (spec_text->length == 0 || value.kind == VALUE_MISSING)
        return builtin_str(eval, value);
    value = builtin_plain(value);
    bool is_number = value_is_known_number(value) || value_is_runtime_number(value);
    if (!is_number && value.kind != VALUE_STR)
        eval_raise(eval, "TypeError", "unsupported format string passed to %s.__format__",
                   value_type_name(eval, value));
    FormatSpec parsed = parse_spec(eval, spec_text, is_number);
    bool is_integer = value.kind == VALUE_INT || value.kind == VALUE_BOOL;
    if (is_integer && parsed.precision >= 0 && strchr("bcdnoxX", parsed.type))
        eval_raise(eval, "ValueError", "Precision not allowed in integer format specifier");
    Text text = {.arena = eval_arena(eval)};
    builtin_append_formatted(eval, &text, value, parsed);
    return builtin_text(eval, &text);
}

Value builtin_plain_format(Eval *eval, const Arguments *arguments) {
    return format_plain(eval, arguments->items[0], arguments->items[1]);
}

Value builtin_format(Eval *eval, Value value, Value spec) {
    Value custom =
        value_is_object(value) ? eval_special(eval, value, "__format__", &spec, 1) : value_unset();
    if (value_is_set(custom) && custom.kind != VALUE_STR)
        eval_raise(eval, "TypeError", "__format__ must return a str, not %s",
                   value_type_name(eval, custom));
    return value_is_set(custom) ? custom : format_plain(eval, value, spec);
}
