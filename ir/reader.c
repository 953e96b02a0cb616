#include "ir/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 100 };

char read_peek(Reader *reader) {
    if (reader->diag->message)
        return '\0';
    reader->at += strspn(reader->at, " \t\r");
    if (*reader->at == '#')
        reader->at += strcspn(reader->at, "\n");
    return *reader->at;
}

const Location *read_location(Reader *reader) {
    read_peek(reader);
    Location here = {reader->source, reader->line, (int)(reader->at - reader->line_start) + 1,
                     NULL};
    return arena_copy(reader->module->arena, &here, sizeof here);
}

void read_fail(Reader *reader, const char *message, const char *subject) {
    diag_error(reader->diag, read_location(reader), "%s%s", message, subject);
}

bool read_deeper(Reader *reader) {
    if (++reader->depth > MAX_DEPTH)
        read_fail(reader, "nested too deeply", "");
    return !reader->diag->message;
}

bool read_starts_name(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

static bool continues_name(char letter) {
    return read_starts_name(letter) || (letter >= '0' && letter <= '9');
}

bool read_accept(Reader *reader, const char *token) {
    size_t length = strlen(token);
    if (read_peek(reader) != token[0] || strncmp(reader->at, token, length) != 0 ||
        (continues_name(token[length - 1]) && continues_name(reader->at[length])))
        return false;
    reader->at += length;
    if (token[0] == '\n') {
        reader->line++;
        reader->line_start = reader->at;
    }
    return true;
}

void read_expect(Reader *reader, const char *token) {
    if (!read_accept(reader, token))
        read_fail(reader, "expected ", token[0] == '\n' ? "the end of the line" : token);
}

void read_newlines(Reader *reader) {
    while (read_accept(reader, "\n"))
        continue;
}

bool read_item(Reader *reader, int index, const char *open, const char *close) {
    if (index == 0)
        read_expect(reader, open);
    if (read_accept(reader, close))
        return false;
    if (index > 0)
        read_expect(reader, ",");
    read_newlines(reader);
    return !reader->diag->message;
}

const char *read_name(Reader *reader) {
    char first = read_peek(reader);
    if (first != '%' && !read_starts_name(first)) {
        read_fail(reader, "expected a name", "");
        return "";
    }
    const char *start = reader->at++;
    while (continues_name(*reader->at))
        reader->at++;
    return arena_strndup(reader->module->arena, start, (size_t)(reader->at - start));
}

static char read_escape(Reader *reader) {
    int code = 0;
    int digits = 0;
    for (; digits < 3 && *reader->at >= '0' && *reader->at <= '7'; digits++)
        code = code * 8 + (*reader->at++ - '0');
    if (digits > 0)
        return (char)code;
    if (*reader->at == 'n') {
        reader->at++;
        return '\n';
    }
    if (*reader->at == '\0' || *reader->at == '\n')
        return '\\';
    return *reader->at++;
}

const char *read_string(Reader *reader) {
    Text text = {.arena = reader->module->arena};
    read_expect(reader, "\"");
    while (!reader->diag->message && *reader->at && !strchr("\"\n", *reader->at)) {
        char letter = *reader->at++;
        if (letter == '\\')
            letter = read_escape(reader);
        text_append_bytes(&text, &letter, 1);
    }
    read_expect(reader, "\"");
    return text_string(&text);
}

int64_t read_integer(Reader *reader) {
    char first = read_peek(reader);
    char *end = NULL;
    errno = 0;
    bool numeric = first == '-' || (first >= '0' && first <= '9');
    int64_t number = numeric ? strtoll(reader->at, &end, 10) : 0;
    if (!numeric || errno || end == reader->at) {
        read_fail(reader, "expected a 64-bit integer", "");
        return 0;
    }
    reader->at = end;
    return number;
}

Scalar read_scalar(Reader *reader, DType dtype) {
    if (!dtype_is_float(dtype))
        return (Scalar){.integer = read_integer(reader)};
    const char *end = reader->at;
    double real = read_peek(reader) > ' ' ? text_parse_double(reader->at, &end) : 0;
    if (end <= reader->at)
        read_fail(reader, "expected a number", "");
    else
        reader->at = end;
    return (Scalar){.real = real};
}

IrValue *read_value(Reader *reader) {
    const Location *where = read_location(reader);
    const char *name = read_name(reader);
    IrValue *value = map_get_string(&reader->values, name);
    if (value)
        return value;
    diag_error(reader->diag, where, "%s is not defined", name);
    return ir_new_size(reader->module, name, NULL, NULL);
}

static Size read_atom(Reader *reader) {
    SizePool *pool = &reader->module->sizes;
    if (read_accept(reader, "(")) {
        Size inner = read_size(reader);
        read_expect(reader, ")");
        return inner;
    }
    if (read_accept(reader, "$")) {
        int64_t axis = read_integer(reader);
        if (axis >= 0 && axis < MAX_RANK)
            return size_axis(pool, (int)axis);
        read_fail(reader, "no such axis", "");
    }
    bool minimum = read_accept(reader, "min");
    if (minimum || read_accept(reader, "max")) {
        read_expect(reader, "(");
        Size left = read_size(reader);
        read_expect(reader, ",");
        Size right = read_size(reader);
        read_expect(reader, ")");
        return minimum ? size_min(left, right) : size_max(left, right);
    }
    if (read_starts_name(read_peek(reader)))
        return read_value(reader)->symbol;
    return size_constant(pool, read_integer(reader));
}

static Size read_product(Reader *reader) {
    bool negative = read_accept(reader, "-");
    Size size = size_times(read_atom(reader), negative ? -1 : 1);
    for (;;) {
        if (read_accept(reader, "*"))
            size = size_mul(size, read_atom(reader));
        else if (read_accept(reader, "//"))
            size = size_div(size, read_atom(reader));
        else
            return size;
    }
}

static Size read_sum(Reader *reader) {
    Size size = read_product(reader);
    for (;;) {
        if (read_accept(reader, "+"))
            size = size_add(size, read_product(reader));
        else if (read_accept(reader, "-"))
            size = size_sub(size, read_product(reader));
        else
            return size;
    }
}

static Size read_comparison(Reader *reader) {
    Size left = read_sum(reader);
    if (read_accept(reader, "<="))
        return size_le(left, read_sum(reader));
    if (read_accept(reader, ">="))
        return size_le(read_sum(reader), left);
    if (read_accept(reader, "<"))
        return size_lt(left, read_sum(reader));
    if (read_accept(reader, ">"))
        return size_lt(read_sum(reader), left);
    if (read_accept(reader, "=="))
        return size_eq(left, read_sum(reader));
    if (read_accept(reader, "!="))
        return size_not(size_eq(left, read_sum(reader)));
    return left;
}

Size read_size(Reader *reader) {
    Size size =
        read_deeper(reader) ? read_comparison(reader) : size_constant(&reader->module->sizes, 0);
    reader->depth--;
    return size;
}

IrType read_type(Reader *reader) {
    IrType type = {0};
    while (!read_accept(reader, dtype_name(type.dtype))) {
        if (++type.dtype == DTYPE_COUNT) {
            read_fail(reader, "expected an element type", "");
            return (IrType){0};
        }
    }
    while (read_item(reader, type.rank, "[", "]")) {
        if (type.rank == MAX_RANK)
            read_fail(reader, "too many axes", "");
        else
            type.shape[type.rank++] = read_size(reader);
    }
    return type;
}
