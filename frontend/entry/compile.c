/* The front end's entry: builds the model, and makes a function of each method. */
#include "formats/identify.h"
#include "frontend/entry/archive.h"
#include "frontend/entry/entry.h"
#include "frontend/eval/rehearsal.h"

#include <string.h>

static const Source *option_source(Eval *eval, const char *option, const char *text) {
    const Source *source = syntax_decode(&eval->syntax, option, text, strlen(text));
    if (!source)
        eval_limit(eval, "invalid syntax");
    return source;
}

static const Ast *parsed(Eval *eval, const Ast *tree) {
    if (!tree)
        eval_limit(eval, "invalid syntax");
    return tree;
}

static Value build_model(Eval *eval) {
    const FrontendOptions *options = eval->options;
    FormatKind kind = format_identify(eval->arena, &options->source);
    if (kind == FORMAT_TORCHSCRIPT) {
        if (options->model)
            eval_unsupported(eval, "%s is a TorchScript archive, which needs no --model",
                             options->source.path);
        frame_enter(eval, frame_for_module(eval, import_library(eval, "torchscript")));
        return archive_load(eval, &options->source);
    }
    if (kind != FORMAT_UNKNOWN && kind != FORMAT_EMPTY) {
        format_refuse(eval->syntax.diag, &options->source,
                      "a Python file or a TorchScript archive");
        eval_limit(eval, "this is no source");
    }
    Module *module = import_main(eval, &options->source);
    if (!options->model)
        survey_models(eval, module);
    top_level_run(eval, module);
    frame_enter(eval, frame_for_module(eval, module));
    const Source *source = option_source(eval, "--model", options->model);
    const Ast *expression = parsed(eval, syntax_parse_expression(&eval->syntax, source));
    Value model = value_known(eval, salvage_model(eval, expression));
    eval->now.frame->node = expression;
    if (model.kind == VALUE_CLASS)
        eval_unsupported(eval, "this is a class; call it with its arguments, as in '%s(...)'",
                         options->model);
    return model;
}

static void find_definition(Eval *eval, Entry *entry, Value callee) {
    enum { MOST_WRAPPERS = 16 };
    for (int i = 0; i < MOST_WRAPPERS; i++) {
        if (callee.kind == VALUE_METHOD) {
            entry->bound++;
            callee = callee.object->contents.items[0];
            continue;
        }
        Value wrapped = value_is_object(callee) ? attribute_of_object(eval, callee, "__wrapped__")
                                                : value_unset();
        if (!value_is_set(wrapped))
            break;
        callee = wrapped;
    }
    entry->definition = callee.kind == VALUE_FUNCTION ? callee.object->as_function->node : NULL;
}

static Entry find_entry(Eval *eval, Value model, const FrontendMethod *method) {
    Entry entry = {.name = method->name ? method->name : "forward", .callee = model};
    const char *name = value_str(eval, entry.name).string->bytes;
    bool is_forward = strcmp(name, "forward") == 0;
    bool is_module = model_is_module(eval, model);
    Value target = is_forward && !is_module ? eval_find_attribute(eval, model, name)
                                            : eval_attribute(eval, model, name);
    /* Calling a module runs its hooks as well. */
    if (value_is_set(target) && !(is_forward && is_module))
        entry.callee = target;
    if (!value_is_set(class_lookup(eval, value_class(eval, entry.callee), "__call__")))
        eval_unsupported(eval, "expected a module or a function, but got a value of type %s",
                         value_type_name(eval, entry.callee));
    find_definition(eval, &entry, value_is_set(target) ? target : model);
    if (!method->inputs)
        survey_inputs(eval, model, &entry);
    const Source *source = option_source(eval, "--inputs", inputs_as_python(eval, method->inputs));
    entry.inputs = parsed(eval, syntax_parse_arguments(&eval->syntax, source));
    return entry;
}

typedef struct {
    const Entry *entry;
    Arguments arguments;
} Invocation;

static Value invoke(Eval *eval, void *data) {
    const Invocation *invocation = data;
    Value no_grad = eval->no_grad->contents.payload;
    Value result = eval_call(eval, invocation->entry->callee, &invocation->arguments);
    heap_save(eval, eval->no_grad)->payload = no_grad; /* it is not state */
    return outputs_freeze(eval, result);
}

static void build_function(Eval *eval, State *state, const Entry *entry, uint64_t trace,
                           const Location **blame) {
    Context setup = eval->now;
    const Ast *position = setup.frame->node;
    IrFunction *function = ir_new_function(eval->module, arena_strdup(eval->arena, entry->name));
    Checkpoint checkpoint = heap_checkpoint(eval);
    eval->now.in_setup = false;
    eval->now.builder = ir_builder_at_end(function->body, NULL);
    eval->prologue = ir_size_value(&eval->now.builder, eval_size(eval, 0))->node;
    eval->imported = (IrMapping){.module = eval->module};

    Text nesting = {.arena = eval->arena};
    text_append(&nesting, "{\"arguments\": ");
    Invocation invocation = {entry, inputs_declare(eval, function, entry, &nesting)};
    /* Messages start from the user's own method, or else from the options that name the library's.
     */
    const Source *home = entry->definition ? entry->definition->where.source : NULL;
    setup.frame->node = home && !home->is_library ? NULL : position;
    *blame = position == setup.frame->node || !entry->definition ? &entry->inputs->where
                                                                 : &entry->definition->where;
    eval->trace = trace;
    Value frozen = state_run(eval, state, invoke, &invocation);
    text_append(&nesting, ", \"result\": ");
    outputs_declare(eval, function, frozen, &nesting);
    text_append(&nesting, "}");
    function->nesting = text_string(&nesting);

    ir_erase(eval->prologue);
    heap_rollback(eval, checkpoint);
    setup.frame->node = position;
    eval->now = setup;
}

static void drop_unfilled_globals(IrModule *module) {
    int kept = 0;
    for (int i = 0; i < module->globals.count; i++) {
        if (module->globals.items[i]->data)
            module->globals.items[kept++] = module->globals.items[i];
    }
    module->globals.count = kept;
}

/* `blame` receives the place for an error that arises in none of the user's lines. */
static void compile(Eval *eval, void *blame) {
    const FrontendOptions *options = eval->options;
    Value model = build_model(eval);
    if (model_is_module(eval, model)) {
        eval_call_method(eval, model, "eval", NULL, 0);
        Value outline =
            eval_call_with(eval, eval_library_name(eval, "_evaluator", "outline"), &model, 1);
        eval->module->outline = value_string(eval, outline)->bytes;
    }
    Entry *entries = ARENA_ARRAY(eval->arena, Entry, options->method_count);
    for (int i = 0; i < options->method_count; i++)
        entries[i] = find_entry(eval, model, &options->methods[i]);
    weights_bind(eval, model);

    State *state = state_new(eval, model);
    while (state_next_round(eval, state)) {
        eval->module->functions.count = 0;
        for (int i = 0; i < options->method_count; i++)
            build_function(eval, state, &entries[i], (uint64_t)i, (const Location **)blame);
    }
    drop_unfilled_globals(eval->module);
}

/* The budgets are not renewed. */
static Eval *start_again(const Eval *last) {
    Eval *eval = eval_create(last->arena, last->options);
    eval->steps_left = eval->next_audit = last->steps_left;
    eval->most_bytes = last->most_bytes;
    eval->allowed = last->allowed;
    return eval;
}

/* A flag hides the order of keys, and which tensors are one. So a model that is refused with flags
 * may yet compile without. NULL if it does not. */
static Eval *compile_without_flags(const Eval *refused) {
    Eval *eval = start_again(refused);
    eval->keeps_paths_apart = true;
    const Location *blame = NULL;
    return eval_protect(eval, compile, (void *)&blame) ? eval : NULL;
}

IrModule *frontend_compile(const FrontendOptions *options, Diag *diag) {
    Eval *eval = eval_create(diag->arena, options);
    const Location *blame = NULL;
    bool done = eval_protect(eval, compile, (void *)&blame);
    while (!done && eval->thrown.overrun) {
        /* The model needs a top-level statement that was cut short. */
        const Eval *last = eval;
        eval = start_again(last);
        top_level_allow(eval, last->thrown.overrun);
        blame = NULL;
        done = eval_protect(eval, compile, (void *)&blame);
    }
    const Eval *finished = done ? eval : NULL;
    if (!done && eval->thrown.kind == THROW_UNSUPPORTED && flow_flags_none(eval))
        finished = compile_without_flags(eval);
    if (finished)
        return ir_verify(finished->module, diag) ? finished->module : NULL;
    Thrown thrown = eval->thrown;
    const char *rendered = eval->syntax.diag->message;
    if (thrown.kind == THROW_LIMIT && rendered) {
        diag->message = diag->message ? diag->message : rendered;
        return NULL;
    }
    const Location *where = location_for_user(thrown.where);
    diag_error(diag, blame && (!where || where->source->is_library) ? blame : where, "%s",
               eval_expand_marks(eval, thrown_message(eval, &thrown), NULL));
    return NULL;
}
