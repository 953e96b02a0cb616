/* The statements `def` and `class`, and lambdas. */
#include "frontend/eval/module.h"

static Value decorate(Eval *eval, const Ast *nodes, Arguments decorators, Value value) {
    for (int i = decorators.count - 1; i >= 0; i--) {
        eval->now.frame->node = nodes->items[i];
        value = eval_call_with(eval, decorators.items[i], &value, 1);
    }
    return value;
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

Value eval_define_class(Eval *eval, const Ast *node) {
    Arguments decorators = eval_arguments(eval, node->items[2]->items, node->items[2]->count);
    Arguments arguments = eval_arguments(eval, node->items[0]->items, node->items[0]->count);
    Value bases = resolve_bases(eval, &arguments);
    Value metaclass = choose_metaclass(eval, bases, arguments.keywords);

    Value namespace = value_dict(eval);
    Frame *frame = frame_new(eval, eval->now.frame, NULL);
    frame->namespace = namespace.object;
    table_set(eval, frame->namespace, value_name(eval, "__module__"),
              value_name(eval, frame->module->name));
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
    return decorate(eval, node->items[2], decorators, cls);
}
