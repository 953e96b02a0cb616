/* The module _inspect: what the library asks of the evaluator about plain Python. */
#include "frontend/builtins/natives.h"
#include "frontend/eval/rehearsal.h"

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

/* Fails if an item of the dict comes from a call that could not be made. */
static Value require_known(Eval *eval, const Arguments *arguments) {
    Values items = value_items(eval, dict_values(eval, arguments));
    for (int i = 0; i < items.count; i++)
        missing_refuse_result(eval, items.items[i]);
    return value_none();
}

/* Whether it was to be the first value of a weight. */
static Value awaits_file(Eval *eval, const Arguments *arguments) {
    Value value = arguments->items[0];
    const Failure *failure =
        value.kind == VALUE_MISSING ? map_get(&eval->failures, value.string) : NULL;
    return value_bool(failure && failure->is_in_init);
}

static bool is_unreadable(Eval *eval, Value item) {
    return item.kind == VALUE_MISSING || doubt_is_trap(eval, item);
}

/* Whether a statement that could not run may have changed an attribute of this instance. */
static Value is_in_doubt(Eval *eval, const Arguments *arguments) {
    if (arguments->items[0].kind != VALUE_INSTANCE)
        eval_raise(eval, "TypeError", "expected an instance");
    const Contents *attributes = &object_attributes(eval, arguments->items[0].object)->contents;
    bool found = is_unreadable(eval, attributes->payload);
    for (int i = 0; i < attributes->count; i++)
        found |= is_unreadable(eval, attributes->items[i]);
    return value_bool(found);
}

/* Stores each key and item of one dict in another, as a function converts them. An item that is
 * not known stays so, and is an error only where the copy's is used. */
static Value copy_entries(Eval *eval, const Arguments *arguments) {
    Value convert = arguments->items[2];
    if (arguments->items[0].kind != VALUE_DICT || arguments->items[1].kind != VALUE_DICT)
        eval_raise(eval, "TypeError", "expected two dicts");
    Object *to = arguments->items[0].object;
    Contents from = table_copy_with_doubts(eval, arguments->items[1].object);
    for (int i = 0; i < from.count; i++) {
        Value key = eval_call_with(eval, convert, &from.keys[i], 1);
        Value item = from.items[i];
        to->holds_doubts |= item.kind == VALUE_TRAP;
        table_set(eval, to, key,
                  is_unreadable(eval, item) ? item : eval_call_with(eval, convert, &item, 1));
    }
    return value_none();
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
    {"require_known", require_known, 1, 1, 0},
    {"awaits_file", awaits_file, 1, 1, 0},
    {"is_in_doubt", is_in_doubt, 1, 1, 0},
    {"copy_entries", copy_entries, 3, 3, 0},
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
