/* What to say when --model or --inputs is missing: the candidates, and a line to start from. */
#include "frontend/entry/entry.h"
#include "frontend/eval/module.h"

#include <string.h>

enum { MOST_CANDIDATES = 30 };

static const Ast *find_method(const Ast *cls, const char *name) {
    const Ast *body = cls->items[1];
    for (int i = body->count - 1; i >= 0; i--) {
        if (body->items[i]->kind == AST_DEF && strcmp(body->items[i]->name, name) == 0)
            return body->items[i];
    }
    return NULL;
}

/* The parameters after the first `bound`, where those with a default end in "=...". */
static void append_parameters(Text *out, const Ast *definition, int bound) {
    const Ast *parameters = definition ? definition->items[0] : NULL;
    text_append(out, "(");
    for (int i = bound; parameters && i < parameters->count; i++) {
        const Ast *parameter = parameters->items[i];
        const char *stars = parameter->parameter == AST_VAR_POSITIONAL ? "*"
                            : parameter->parameter == AST_VAR_KEYWORD  ? "**"
                                                                       : "";
        text_printf(out, "%s%s%s%s", i > bound ? ", " : "", stars, parameter->name,
                    parameter->items[0] ? "=..." : "");
    }
    text_append(out, ")");
}

static bool is_model_class(const Ast *node) {
    return node->kind == AST_CLASS && (node->items[0]->count > 0 || find_method(node, "forward"));
}

static const Ast *append_candidates(Text *out, const Ast *body, bool classes) {
    const Ast *last = NULL;
    for (int i = 0, listed = 0; i < body->count && listed < MOST_CANDIDATES; i++) {
        const Ast *node = body->items[i];
        if (!(classes ? is_model_class(node) : node->kind == AST_DEF) || node->name[0] == '_')
            continue;
        if (listed++ == 0)
            text_append(out, classes ? "\n  classes:" : "\n  functions:");
        text_printf(out, "\n    %s", node->name);
        append_parameters(out, classes ? find_method(node, "__init__") : node, classes);
        last = !last || !classes || find_method(node, "forward") ? node : last;
    }
    return last;
}

static _Noreturn void report(Eval *eval, const Text *message) {
    diag_error(eval->syntax.diag, NULL, "%s", text_string(message));
    eval_limit(eval, "an option is missing");
}

void survey_models(Eval *eval, const Module *module) {
    Text text = {.arena = eval->arena};
    const char *path = eval->options->source.path;
    text_printf(&text,
                "--model is missing: it is an expression in %s that gives a module or a function",
                path);
    const Ast *cls = append_candidates(&text, module->body, true);
    const Ast *function = append_candidates(&text, module->body, false);
    if (cls || function) {
        text_printf(&text, "\n  to start from:\n    --model '%s", cls ? cls->name : function->name);
        if (cls)
            append_parameters(&text, find_method(cls, "__init__"), 1);
        text_append(&text, "'");
    }
    report(eval, &text);
}

static const char *guess_type(Eval *eval, Value model, const Ast *parameter, bool is_first) {
    const Ast *annotation = parameter->items[1];
    if (annotation && annotation->kind == AST_NAME &&
        (strcmp(annotation->name, "int") == 0 || strcmp(annotation->name, "float") == 0 ||
         strcmp(annotation->name, "bool") == 0))
        return annotation->name;
    if (strstr(parameter->name, "len"))
        return "i64[B]";
    if (!is_first || !model_is_module(eval, model))
        return is_first ? "f32[T,B,N]" : "f32[B,N]";
    Value guess =
        eval_call_with(eval, eval_library_name(eval, "_evaluator", "likely_input"), &model, 1);
    return value_string(eval, guess)->bytes;
}

void survey_inputs(Eval *eval, Value model, const Entry *entry) {
    Text text = {.arena = eval->arena};
    text_printf(&text, "--inputs is missing: it gives the arguments of %s",
                entry->definition ? entry->definition->name : entry->name);
    append_parameters(&text, entry->definition, entry->bound);
    text_append(
        &text,
        "\n  a tensor is a type and a shape, in which a name is a size that each call chooses"
        "\n  to start from:\n    --inputs '");
    const Ast *parameters = entry->definition ? entry->definition->items[0] : NULL;
    for (int i = entry->bound; parameters && i < parameters->count; i++) {
        const Ast *parameter = parameters->items[i];
        if (parameter->parameter > AST_POSITIONAL || (parameter->items[0] && i > entry->bound))
            break;
        text_printf(&text, "%s%s=%s", i > entry->bound ? ", " : "", parameter->name,
                    guess_type(eval, model, parameter, i == entry->bound));
    }
    text_append(&text, "'");
    report(eval, &text);
}
