/* The module _inspect: what the library asks of the evaluator about plain Python. */
#include "frontend/builtins/natives.h"
#include "frontend/eval/module.h"

#include <string.h>

/* A tuple (name, kind) or (name, kind, default) for each parameter. */
static Value parameter_rows(Eval *eval, const Function *function) {
    const Ast *declared = function->node->items[0];
    Value rows = value_list(eval, NULL, 0);
    for (int i = 0; i < declared->count; i++) {
        const Ast *parameter = declared->items[i];
        Value row[] = {value_name(eval, parameter->name), value_int(parameter->parameter),
                       function->defaults[i]};
        list_append(eval, rows.object, value_tuple(eval, row, value_is_set(row[2]) ? 3 : 2));
    }
    return rows;
}

static Value parameters(Eval *eval, const Arguments *arguments) {
    Value callee = arguments->items[0];
    if (callee.kind != VALUE_FUNCTION)
        eval_raise(eval, "ValueError", "no signature found for a %s",
                   value_type_name(eval, callee));
    return parameter_rows(eval, callee.object->as_function);
}

/* The module of this name, as the user's nearest code would import it; or None. */
static Value find_module(Eval *eval, const Arguments *arguments) {
    const char *name = value_string(eval, arguments->items[0])->bytes;
    const Module *importer = NULL;
    for (const Frame *frame = eval->now.frame; frame; frame = frame->caller) {
        if (strcmp(frame->module->name, name) == 0)
            return value_object(frame->module->object);
        importer = importer && !importer->is_library ? importer : frame->module;
    }
    const Module *module = eval_truth(eval, arguments->items[1])
                               ? import_by_name(eval, importer, name)
                               : import_find(eval, importer, name);
    return module ? value_object(module->object) : value_none();
}

/* In the order of the file, but without those that have no value yet. */
static Value global_names(Eval *eval, const Arguments *arguments) {
    if (arguments->items[0].kind != VALUE_MODULE)
        eval_raise(eval, "TypeError", "expected a module");
    Module *module = arguments->items[0].object->as_module;
    Value names = value_list(eval, NULL, 0);
    top_level_run(eval, module);
    for (int i = 0; i < module->names.count; i++) {
        const char *name = module->names.items[i];
        if (module->is_lazy || value_is_set(module_peek(eval, module, name)))
            list_append(eval, names.object, value_name(eval, name));
    }
    return names;
}

static Value dict_values(Eval *eval, const Arguments *arguments) {
    if (arguments->items[0].kind != VALUE_DICT)
        eval_raise(eval, "TypeError", "expected a dict");
    return eval_iterator_over_values(eval, arguments->items[0].object);
}

/* Whether it is a list or a tuple of known numbers, with a float among them. */
static Value are_known_reals(Eval *eval, const Arguments *arguments) {
    Value sequence = arguments->items[0];
    const Contents *contents =
        value_is_sequence(sequence) ? heap_read(eval, sequence.object) : NULL;
    bool has_float = false;
    for (int i = 0; contents && i < contents->count; i++) {
        if (!value_is_known_number(contents->items[i]))
            return value_bool(false);
        has_float |= contents->items[i].kind == VALUE_FLOAT;
    }
    return value_bool(has_float);
}

static Value is_function(Eval *eval, const Arguments *arguments) {
    (void)eval;
    return value_bool(arguments->items[0].kind == VALUE_FUNCTION);
}

static Value is_rehearsing(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return value_bool(eval->now.rehearsed != NULL);
}

/* A call that is running is named by the identity of its variables. */
static const Frame *running_call(Eval *eval, Value identity) {
    for (const Frame *frame = eval->now.frame; frame; frame = frame->caller) {
        if (frame->variables && frame->variables->identity == value_integer(eval, identity))
            return frame;
    }
    eval_unsupported(eval, "the frame of a call that has returned is not supported");
}

/* The caller of the given call, or of the library function that asks. */
static Value caller_of(Eval *eval, const Arguments *arguments) {
    const Frame *called =
        arguments->count > 0 ? running_call(eval, arguments->items[0]) : eval->now.frame;
    const Frame *frame = called->caller;
    if (!frame || !frame->function || frame->module->is_library)
        eval_unsupported(eval, "only the frames of your own functions can be inspected");
    return value_int(frame->variables->identity);
}

static Value locals_of(Eval *eval, const Arguments *arguments) {
    return eval_locals(eval, running_call(eval, arguments->items[0]));
}

static Value parameters_of_call(Eval *eval, const Arguments *arguments) {
    const Frame *frame = running_call(eval, arguments->items[0]);
    if (!frame->function)
        eval_raise(eval, "TypeError", "expected the frame of a function");
    return parameter_rows(eval, frame->function);
}

const Native builtin_inspect_functions[] = {
    {"is_function", is_function, 1, 1, 0},
    {"is_rehearsing", is_rehearsing, 0, 0, 0},
    {"are_known_reals", are_known_reals, 1, 1, 0},
    {"parameters", parameters, 1, 1, 0},
    {"find_module", find_module, 2, 2, 0},
    {"global_names", global_names, 1, 1, 0},
    {"dict_values", dict_values, 1, 1, 0},
    {"caller_of", caller_of, 0, 1, 0},
    {"locals_of", locals_of, 1, 1, 0},
    {"parameters_of_call", parameters_of_call, 1, 1, 0},
    {0},
};
