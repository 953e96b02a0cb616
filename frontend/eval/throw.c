/* Leaving an evaluation early, and the messages that say why. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/interpreter.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

typedef struct Catcher {
    jmp_buf jump;
    struct Catcher *outer;
    Context context;
} Catcher;

/* A mark is this character, an index into eval->formatted, and a semicolon. */
#define MARK SYNTAX_MARK

bool eval_protect(Eval *eval, void (*job)(Eval *eval, void *data), void *data) {
    Catcher catcher;
    catcher.outer = eval->catcher;
    catcher.context = eval->now;
    eval->catcher = &catcher;
    if (setjmp(catcher.jump)) {
        eval->catcher = catcher.outer;
        eval->now = catcher.context;
        return false;
    }
    job(eval, data);
    eval->catcher = catcher.outer;
    return true;
}

void eval_throw(Eval *eval, Thrown thrown) {
    eval->thrown = thrown;
    longjmp(eval->catcher->jump, 1);
}

void eval_unsupported(Eval *eval, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(eval->arena, format, arguments);
    va_end(arguments);
    eval_throw(eval, (Thrown){THROW_UNSUPPORTED, eval_location(eval), .message = message});
}

void eval_limit(Eval *eval, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(eval->arena, format, arguments);
    va_end(arguments);
    eval_throw(eval, (Thrown){THROW_LIMIT, eval_location(eval), .message = message});
}

static bool is_a(Eval *eval, Value exception, const char *class) {
    return eval_is_instance(eval, exception, eval_library_name(eval, "builtins", class));
}

Thrown eval_exception(Eval *eval, Value exception) {
    if (exception.kind == VALUE_CLASS)
        exception = eval_call_with(eval, exception, NULL, 0);
    if (!is_a(eval, value_known(eval, exception), "BaseException"))
        eval_raise(eval, "TypeError", "exceptions must derive from BaseException");
    const Location *where = eval_location(eval);
    bool in_library = where && where->source->is_library;
    return (Thrown){THROW_EXCEPTION, where, exception, .handlers = eval->now.handlers,
                    .is_gap = in_library && is_a(eval, exception, "NotImplementedError")};
}

void eval_raise_value(Eval *eval, Value exception) {
    eval_throw(eval, eval_exception(eval, exception));
}

static Thrown named_exception(Eval *eval, const char *class, const char *message) {
    eval_check_depth(eval);
    Value text = value_str(eval, message);
    return eval_exception(
        eval, eval_call_with(eval, eval_library_name(eval, "builtins", class), &text, 1));
}

void eval_raise(Eval *eval, const char *class, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(eval->arena, format, arguments);
    va_end(arguments);
    eval_throw(eval, named_exception(eval, class, message));
}

void eval_raise_gap(Eval *eval, const char *class, const char *message) {
    Thrown thrown = named_exception(eval, class, message);
    thrown.is_gap = true;
    eval_throw(eval, thrown);
}

bool thrown_is(Eval *eval, const Thrown *thrown, const char *class) {
    return thrown->kind == THROW_EXCEPTION && is_a(eval, thrown->exception, class);
}

static void describe_exception(Eval *eval, void *data) {
    Value *exception = data;
    *exception = builtin_str(eval, *exception);
}

const char *thrown_message(Eval *eval, const Thrown *thrown) {
    if (thrown->kind != THROW_EXCEPTION || thrown->message)
        return thrown->message;
    Thrown copy = *thrown;
    Value text = copy.exception;
    const char *name = value_type_name(eval, text);
    if (!eval_protect(eval, describe_exception, &text) || text.string->length == 0)
        return name;
    if (copy.is_gap)
        return text.string->bytes;
    return arena_printf(eval->arena, "%s: %s", name, text.string->bytes);
}

void eval_append_size(Eval *eval, Text *out, Size size) {
    if (size_is_constant(size)) {
        size_print(out, size, NULL);
        return;
    }
    text_printf(out, MARK "%d;", eval->formatted.count);
    VEC_PUSH(eval->arena, &eval->formatted, size);
}

void eval_append_opaque(Text *out, const char *text) {
    text_printf(out, SYNTAX_OPAQUE "%s", text);
}

void eval_append_runtime_number(Eval *eval, Text *out, Value number) {
    if (number.kind == VALUE_RUNTIME_FLOAT)
        eval_append_opaque(out, "<a float>");
    else
        eval_append_size(eval, out, number.size);
}

/* The size of a mark that starts at `at`, which is terminated text; or NULL. */
static Size read_mark(Eval *eval, const char *at, const char **end) {
    if (strncmp(at, MARK, strlen(MARK)) != 0)
        return NULL;
    char *rest = NULL;
    long index = strtol(at + strlen(MARK), &rest, 10);
    if (*rest != ';' || index < 0 || index >= eval->formatted.count)
        return NULL;
    *end = rest + 1;
    return eval->formatted.items[index];
}

Size eval_first_mark(Eval *eval, const char *bytes, size_t length) {
    const char *at = memmem(bytes, length, MARK, strlen(MARK));
    return at ? read_mark(eval, at, &at) : NULL;
}

const char *eval_forget_marks(Eval *eval, const char *message, int first_size) {
    Text text = {.arena = eval->arena};
    for (const char *at = message, *end = NULL; *at; at = end) {
        end = at + 1;
        Size size = read_mark(eval, at, &end);
        if (size && size->newest >= first_size)
            text_append(&text, "?");
        else
            text_append_bytes(&text, at, (size_t)(end - at));
    }
    return text_string(&text);
}

const char *eval_expand_marks(Eval *eval, const char *message, Sizes *values) {
    Text text = {.arena = eval->arena};
    for (const char *at = message; *at;) {
        Size size = read_mark(eval, at, &at);
        if (size && size_is_constant(size))
            continue;
        if (size && values) {
            text_append(&text, "{}");
            VEC_PUSH(eval->arena, values, size);
        } else if (size) {
            size_print(&text, size, NULL);
        } else {
            text_append_bytes(&text, at, 1);
            text_append(&text, values && at[0] == '{' && at[1] == '}' ? " " : "");
            at++;
        }
    }
    return text_string(&text);
}
