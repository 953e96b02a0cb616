/* Evaluates the formulas with which a model describes its shapes and costs, such as "2*T + 1". */
#include "driver/cli/cli.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_LENGTH = 100 };

bool cli_choose_sizes(Cli *cli, CliSizes *sizes) {
    *sizes = (CliSizes){.arena = cli->arena};
    for (int i = 0; i < cli->sizes.count; i++) {
        const char *given = cli->sizes.items[i], *equals = strchr(given, '=');
        CliSize size = {0};
        if (!equals || !cli_parse_integer(equals + 1, 0, INT32_MAX, &size.value))
            return cli_misuse(cli, "--size takes NAME=N with N from 0 to %d, not '%s'", INT32_MAX,
                              given);
        size.name = arena_strndup(cli->arena, given, (size_t)(equals - given));
        VEC_PUSH(cli->arena, &sizes->list, size);
    }
    return true;
}

CliSize *cli_size(CliSizes *sizes, const char *name) {
    int index = 0;
    while (index < sizes->list.count && strcmp(sizes->list.items[index].name, name) != 0)
        index++;
    if (index == sizes->list.count) {
        bool is_one = strcmp(name, "B") == 0 || strcmp(name, "threads") == 0;
        VEC_PUSH(sizes->arena, &sizes->list, (CliSize){name, is_one ? 1 : DEFAULT_LENGTH, false});
    }
    sizes->list.items[index].is_used = true;
    return &sizes->list.items[index];
}

bool cli_used_all_sizes(Cli *cli, const CliSizes *sizes) {
    for (int i = 0; i < sizes->list.count; i++)
        if (!sizes->list.items[i].is_used)
            return cli_misuse(cli, "--size %s names no size of the model", cli->sizes.items[i]);
    return true;
}

typedef struct {
    CliSizes *sizes;
    const char *at;
} Reader;

static bool accept(Reader *reader, const char *token) {
    reader->at += strspn(reader->at, " ");
    bool found = strncmp(reader->at, token, strlen(token)) == 0;
    reader->at += found ? strlen(token) : 0;
    return found;
}

static double read_comparison(Reader *reader);

static double read_closed(Reader *reader, const char *closer) {
    double value = read_comparison(reader);
    return accept(reader, closer) ? value : NAN;
}

static double read_atom(Reader *reader) {
    if (accept(reader, "-"))
        return -read_atom(reader);
    if (accept(reader, "("))
        return read_closed(reader, ")");
    bool is_minimum = accept(reader, "min(");
    if (is_minimum || accept(reader, "max(")) {
        double a = read_closed(reader, ","), b = read_closed(reader, ")");
        return isnan(a) || (a < b) == is_minimum ? a : b;
    }
    size_t length = strcspn(reader->at, " +-*/<>=!(),]?");
    const char *word = arena_strndup(reader->sizes->arena, reader->at, length);
    reader->at += length;
    int64_t number = 0;
    if (cli_parse_integer(word, 0, INT64_MAX, &number))
        return (double)number;
    return length > 0 ? (double)cli_size(reader->sizes, word)->value : NAN;
}

static double read_product(Reader *reader) {
    double value = read_atom(reader);
    for (;;) {
        if (accept(reader, "*"))
            value *= read_atom(reader);
        else if (accept(reader, "//"))
            value = floor(value / read_atom(reader));
        else
            return value;
    }
}

static double read_sum(Reader *reader) {
    double value = read_product(reader);
    for (;;) {
        if (accept(reader, "+"))
            value += read_product(reader);
        else if (accept(reader, "-"))
            value -= read_product(reader);
        else
            return value;
    }
}

static double read_comparison(Reader *reader) {
    double left = read_sum(reader);
    if (accept(reader, ">="))
        return left >= read_sum(reader);
    if (accept(reader, "<"))
        return left < read_sum(reader);
    if (accept(reader, "=="))
        return left == read_sum(reader);
    return accept(reader, "!=") ? left != read_sum(reader) : left;
}

double cli_evaluate(CliSizes *sizes, const char **formula) {
    Reader reader = {sizes, *formula};
    double value = read_comparison(&reader);
    *formula = reader.at;
    return value;
}

bool cli_evaluate_shape(CliSizes *sizes, const RnncPort *port, RnncTensor *tensor) {
    *tensor = (RnncTensor){.type = port->type, .rank = port->rank};
    const char *text = strchr(port->type_text, '[');
    for (int axis = 0; axis < port->rank; axis++) {
        if (!text || !*text)
            return false;
        text++; /* the bracket, or a comma */
        double size = cli_evaluate(sizes, &text);
        if (!(size >= 0 && size < 0x1p62))
            return false;
        tensor->shape[axis] = (int64_t)size;
    }
    return true;
}
