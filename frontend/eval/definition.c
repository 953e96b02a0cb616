/* The statements `def` and `class`, lambdas, and annotations. */
#include "frontend/eval/module.h"

static Value decorate(Eval *eval, const Ast *nodes, Arguments decorators, Value value) {
    for (int i = decorators.count - 1; i >= 0; i--) {
        eval->now.frame->node = nodes->items[i];
        value = eval_call_with(eval, decorators.items[i], &value, 1);
    }
    return value;
}

Value eval_qualified_name(Eval *eval, const Frame *home, const char *name) {
    for (; home; home = home->parent) {
        if (home->function)
            name = arena_printf(eval->arena, "%s.<locals>.%s", home->function->node->name, name);
        else if (home->cls)
            name = arena_printf(eval->arena, "%s.%s", class_name(home->cls), name);
    }
    return value_str(eval, name);
}

Value eval_docstring(Eval *eval, const Ast *body) {
    const Ast *first = body->count > 0 ? body->items[0] : NULL;
    if (first && first->kind == AST_EXPRESSION && first->items[0]->kind == AST_STRING)
        return value_str_sized(eval, first->items[0]->string.bytes, first->items[0]->string.length);
    /* Code that adds to the text of one of PyTorch's classes counts on its having one. */
    return first && first->where.source->is_library ? value_name(eval, "") : value_none();
}

Value eval_define_function(Eval *eval, const Ast *node) {
    const Ast *parameters = node->items[0];
    Arguments decorators = eval_arguments(eval, node->items[2]->items, node->items[2]->count);
    Function *function = ARENA_NEW(eval->arena, Function);
    function->node = node;
    function->closure = eval->now.frame;
    function->defaults = ARENA_ARRAY(eval->arena, Value, parameters->count);
    for (int i = 0; i < parameters->count; i++) {
        if (parameters->items[i]->items[0])
            function->defaults[i] = eval_expression(eval, parameters->items[i]->items[0]);
    }
    Object *object = heap_new(eval, VALUE_FUNCTION, eval->classes[CLASS_FUNCTION]);
    object->as_function = function;
    return decorate(eval, node->items[2], decorators, value_object(object));
}

/* A base that is no class, such as Generic[T], names the classes that stand for it. */
static Value resolve_bases(Eval *eval, const Arguments *arguments) {
    Value given = value_tuple(eval, arguments->items, arguments->count);
    Value bases = value_tuple(eval, NULL, 0);
    for (int i = 0; i < arguments->count; i++) {
        if (arguments->items[i].kind == VALUE_MISSING)
            continue;
        Value base = value_known(eval, arguments->items[i]);
        Value entries = base.kind == VALUE_CLASS
                            ? value_unset()
                            : eval_find_attribute(eval, base, "__mro_entries__");
        Values classes = {&base, 1};
        if (value_is_set(entries))
            classes = value_items(eval, eval_call_with(eval, entries, &given, 1));
        list_splice(eval, bases.object, bases.object->contents.count, 0, classes.items,
                    classes.count);
    }
    return bases;
}

static Value choose_metaclass(Eval *eval, Value bases, Object *keywords) {
    Value chosen = value_unset();
    if (keywords)
        chosen = table_remove(eval, keywords, value_name(eval, "metaclass"));
    if (!value_is_set(chosen))
        chosen = value_object(eval->classes[CLASS_TYPE]);
    Values items = value_items(eval, bases);
    for (int i = 0; i < items.count && chosen.kind == VALUE_CLASS; i++) {
        Object *metaclass = value_class(eval, items.items[i]);
        if (class_is_subclass(metaclass, chosen.object))
            chosen = value_object(metaclass);
    }
    return chosen;
}

/* The class is still made, for registries to take. */
static void note_absent_base(Eval *eval, Value cls, const Arguments *bases) {
    for (int i = 0; i < bases->count; i++) {
        if (bases->items[i].kind != VALUE_MISSING)
            continue;
        if (cls.kind != VALUE_CLASS)
            eval_use_missing(eval, bases->items[i]);
        Thrown thrown = {THROW_UNSUPPORTED, eval_location(eval),
                         .message = bases->items[i].string->bytes};
        cls.object->as_class->absent_base = arena_copy(eval->arena, &thrown, sizeof thrown);
    }
}

Value eval_define_class(Eval *eval, const Ast *node) {
    Arguments decorators = eval_arguments(eval, node->items[2]->items, node->items[2]->count);
    Arguments arguments = eval_arguments(eval, node->items[0]->items, node->items[0]->count);
    Value bases = resolve_bases(eval, &arguments);
    Value metaclass = choose_metaclass(eval, bases, arguments.keywords);
    if (metaclass.kind == VALUE_CLASS &&
        value_is_set(class_lookup(eval, metaclass.object, "__prepare__")))
        eval_unsupported(eval, "__prepare__ is not supported");

    Value namespace = value_dict(eval);
    Frame *frame = frame_new(eval, eval->now.frame, NULL);
    frame->namespace = namespace.object;
    table_set(eval, frame->namespace, value_name(eval, "__module__"),
              value_name(eval, frame->module->name));
    table_set(eval, frame->namespace, value_name(eval, "__doc__"),
              eval_docstring(eval, node->items[1]));
    frame_enter(eval, frame);
    eval_block(eval, node->items[1]);
    frame_leave(eval, frame);

    /* type.__new__ takes this out again, to tell `super()` of the class as soon as it exists. */
    Object *cell = heap_new(eval, VALUE_FRAME, eval->classes[CLASS_OBJECT]);
    cell->as_frame = frame;
    table_set(eval, frame->namespace, value_name(eval, "__classcell__"), value_object(cell));
    eval->now.frame->node = node;
    bool has_keywords = arguments.keywords && arguments.keywords->contents.count > 0;
    Value parts[] = {value_name(eval, node->name), bases, namespace};
    Value cls = eval_call(eval, metaclass,
                          &(Arguments){parts, 3, has_keywords ? arguments.keywords : NULL});
    note_absent_base(eval, cls, &arguments);
    return decorate(eval, node->items[2], decorators, cls);
}

/* "ClassVar" for `typing.ClassVar[int]`. */
static Value leading_name(Eval *eval, const Ast *annotation) {
    while (annotation->kind == AST_SUBSCRIPT || annotation->kind == AST_BINARY)
        annotation = annotation->items[0];
    if (annotation->kind == AST_STRING)
        return eval_expression(eval, annotation);
    bool is_named = annotation->kind == AST_NAME || annotation->kind == AST_ATTRIBUTE;
    return value_name(eval, is_named ? annotation->name : "");
}

typedef struct {
    const Ast *node;
    Value value;
} Hint;

static void evaluate_hint(Eval *eval, void *data) {
    Hint *hint = data;
    hint->value = eval_expression(eval, hint->node);
}

/* A hint that cannot be evaluated is an error only for code that looks at it. */
static Value hint_of(Eval *eval, const Ast *annotation) {
    const Module *module = eval->now.frame->module;
    if (module->is_lazy || value_is_set(module_peek(eval, module, "annotations")))
        return leading_name(eval, annotation);
    Hint hint = {.node = annotation};
    if (eval_protect(eval, evaluate_hint, &hint))
        return hint.value;
    Thrown thrown = eval->thrown;
    if (thrown.kind != THROW_EXCEPTION && thrown.kind != THROW_UNSUPPORTED)
        eval_throw(eval, thrown);
    return missing_value(eval, thrown_message(eval, &thrown));
}

void eval_annotated(Eval *eval, const Ast *node) {
    Object *namespace = eval->now.frame->namespace;
    if (node->items[2])
        eval_assign(eval, node->items[0], eval_expression(eval, node->items[2]));
    if (!namespace || node->items[0]->kind != AST_NAME)
        return;
    Value key = value_name(eval, "__annotations__");
    if (table_get(eval, namespace, key).kind != VALUE_DICT)
        table_set(eval, namespace, key, value_dict(eval));
    table_set(eval, table_get(eval, namespace, key).object, value_name(eval, node->items[0]->name),
              hint_of(eval, node->items[1]));
}
