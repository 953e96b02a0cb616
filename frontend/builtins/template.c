/* Strings with holes: str.format and the % operator. */
#include "frontend/builtins/natives.h"

#include <string.h>

typedef struct {
    Eval *eval;
    Values positional;
    Value named; /* a mapping, or VALUE_UNSET */
    int next;    /* the next positional argument */
} Filler;

/* The template may hold marks of run-time numbers, which are copied like any other text. */
static const String *template_of(Eval *eval, Value self) {
    self = builtin_plain(self);
    const String *template = self.kind == VALUE_STR ? self.string : value_string(eval, self);
    eval_spend(eval, (int64_t)template->length);
    return template;
}

static Value convert(Eval *eval, Value value, char conversion) {
    switch (conversion) {
    case 's': return builtin_str(eval, value);
    case 'r': return builtin_repr(eval, value);
    case 'a': return builtin_ascii(eval, value);
    default: eval_raise(eval, "ValueError", "Unknown conversion specifier %c", conversion);
    }
}

static Value named_argument(const Filler *filler, Value name) {
    if (!value_is_set(filler->named))
        builtin_raise_key(filler->eval, name);
    return eval_get_item(filler->eval, filler->named, name);
}

/* Text up to one of `stops`: an int if it is all digits, and otherwise a str. */
static Value read_key(Eval *eval, const char **at, const char *stops) {
    size_t length = strcspn(*at, stops);
    if (length > 0 && strspn(*at, "0123456789") == length)
        return value_int(builtin_read_count(eval, at));
    *at += length;
    return value_str_sized(eval, *at - length, length);
}

/* Evaluates the `0.name[key]` of a field. */
static Value read_field_name(Filler *filler, const char **at) {
    static const char stops[] = ".[!:}";
    Eval *eval = filler->eval;
    Value key = strchr(stops, **at) ? value_int(filler->next++) : read_key(eval, at, stops);
    if (key.kind == VALUE_INT && key.integer >= filler->positional.count)
        eval_raise(eval, "IndexError",
                   "Replacement index %d out of range for positional args tuple", (int)key.integer);
    Value value =
        key.kind == VALUE_INT ? filler->positional.items[key.integer] : named_argument(filler, key);
    while (**at == '.' || **at == '[') {
        if (*(*at)++ == '.') {
            value =
                eval_attribute(eval, value, value_string(eval, read_key(eval, at, stops))->bytes);
        } else {
            value = eval_get_item(eval, value, read_key(eval, at, "]"));
            *at += **at == ']';
        }
    }
    return value;
}

static Value fill(Filler *filler, const char **at, const char *end, bool is_spec);

static void fill_field(Filler *filler, const char **at, const char *end, Text *out) {
    Eval *eval = filler->eval;
    Value value = read_field_name(filler, at);
    if (**at == '!' && (*at)[1]) {
        value = convert(eval, value, (*at)[1]);
        *at += 2;
    }
    Value spec = value_str(eval, "");
    if (**at == ':') {
        ++*at;
        spec = fill(filler, at, end, true);
    }
    if (**at != '}')
        eval_raise(eval, "ValueError", "expected '}' before end of string");
    ++*at;
    const String *text = builtin_format(eval, value, spec).string;
    eval_spend(eval, (int64_t)text->length / 16);
    text_append_bytes(out, text->bytes, text->length);
}

static Value fill(Filler *filler, const char **at, const char *end, bool is_spec) {
    Eval *eval = filler->eval;
    eval_check_depth(eval);
    Text text = {.arena = eval_arena(eval)};
    while (*at < end && !(is_spec && **at == '}')) {
        const char *character = (*at)++;
        bool is_brace = *character == '{' || *character == '}';
        if (!is_brace || (**at == *character && !is_spec)) {
            text_append_bytes(&text, character, 1);
            *at += is_brace;
        } else if (*character == '{') {
            fill_field(filler, at, end, &text);
        } else {
            eval_raise(eval, "ValueError", "Single '}' encountered in format string");
        }
    }
    return builtin_text(eval, &text);
}

static Value fill_template(Filler filler, Value self) {
    const String *template = template_of(filler.eval, self);
    const char *at = template->bytes;
    return fill(&filler, &at, at + template->length, false);
}

Value builtin_str_format(Eval *eval, const Arguments *arguments) {
    Values positional = {arguments->items + 1, arguments->count - 1};
    Value named = arguments->keywords ? value_object(arguments->keywords) : value_unset();
    return fill_template((Filler){eval, positional, named, 0}, arguments->items[0]);
}

Value builtin_str_format_map(Eval *eval, const Arguments *arguments) {
    return fill_template((Filler){.eval = eval, .named = arguments->items[1]}, arguments->items[0]);
}

static Value next_argument(Filler *filler) {
    if (filler->next == filler->positional.count)
        eval_raise(filler->eval, "TypeError", "not enough arguments for format string");
    return filler->positional.items[filler->next++];
}

static int read_percent_count(Filler *filler, const char **at) {
    if (**at != '*')
        return builtin_read_count(filler->eval, at);
    ++*at;
    const char *digits =
        value_string(filler->eval, builtin_str(filler->eval, next_argument(filler)))->bytes;
    return builtin_read_count(filler->eval, &digits);
}

static FormatSpec read_percent_spec(Filler *filler, const char **at) {
    const char *flags = *at;
    size_t count = strspn(flags, "-+ #0");
    *at += count;
    FormatSpec spec = {.fill = ' ', .align = '>', .precision = -1};
    spec.alternate = memchr(flags, '#', count) != NULL;
    spec.sign = (char)(memchr(flags, '+', count) ? '+' : memchr(flags, ' ', count) ? ' ' : 0);
    spec.width = read_percent_count(filler, at);
    if (**at == '.') {
        ++*at;
        spec.precision = read_percent_count(filler, at);
    }
    *at += strspn(*at, "hlL");
    spec.type = **at;
    if (!spec.type || !strchr("acdeEfFgGiorsuxX", spec.type))
        eval_raise(filler->eval, "ValueError", "unsupported or incomplete format after '%%'");
    ++*at;
    if (memchr(flags, '-', count)) {
        spec.align = '<';
    } else if (memchr(flags, '0', count) && !strchr("acrs", spec.type)) {
        spec.align = '=';
        spec.fill = '0';
    }
    return spec;
}

static void fill_percent(Filler *filler, const char **at, Text *out) {
    Eval *eval = filler->eval;
    Value value = value_unset();
    if (**at == '(') {
        size_t length = strcspn(++*at, ")");
        value = named_argument(filler, value_str_sized(eval, *at, length));
        *at += length + ((*at)[length] == ')');
    }
    FormatSpec spec = read_percent_spec(filler, at);
    if (!value_is_set(value))
        value = next_argument(filler);
    if (strchr("ars", spec.type) || (spec.type == 'c' && value.kind == VALUE_STR)) {
        value = convert(eval, value, (char)(spec.type == 'c' ? 's' : spec.type));
        spec.type = spec.sign = 0;
    } else if (builtin_is_string(value) ||
               (value.kind == VALUE_FLOAT && strchr("coxX", spec.type))) {
        eval_raise(eval, "TypeError", "%%%c format does not take a %s", spec.type,
                   value_type_name(eval, value));
    } else {
        BuiltinClass type = strchr("eEfFgG", spec.type) ? CLASS_FLOAT : CLASS_INT;
        value = eval_call_with(eval, value_object(builtin_class(eval, type)), &value, 1);
        spec.type = (char)(strchr("iu", spec.type) ? 'd' : spec.type);
    }
    builtin_append_formatted(eval, out, value, spec);
}

Value builtin_str_percent(Eval *eval, const Arguments *arguments) {
    const String *template = template_of(eval, arguments->items[0]);
    Value operand = arguments->items[1];
    Filler filler = {eval, {&operand, 1}, operand, 0};
    if (operand.kind == VALUE_TUPLE)
        filler.positional = value_items(eval, operand);
    Text text = {.arena = eval_arena(eval)};
    for (const char *at = template->bytes; at < template->bytes + template->length;) {
        const char *character = at++;
        if (*character == '%' && *at != '%') {
            fill_percent(&filler, &at, &text);
        } else {
            text_append_bytes(&text, character, 1);
            at += *character == '%';
        }
    }
    if (filler.next < filler.positional.count && operand.kind != VALUE_DICT)
        eval_raise(eval, "TypeError", "not all arguments converted during string formatting");
    return builtin_text(eval, &text);
}
