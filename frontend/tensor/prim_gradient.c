/* The primitives behind torch.autograd. */
#include "frontend/tensor/tensor.h"

static Value is_grad_enabled(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return eval_unary(eval, AST_NOT, eval->no_grad->contents.payload);
}

static Value set_grad_enabled(Eval *eval, const Arguments *arguments) {
    Value previous = is_grad_enabled(eval, arguments);
    Value disabled = value_bool(!eval_truth(eval, arguments->items[0]));
    heap_save(eval, eval->no_grad)->payload = disabled;
    return previous;
}

static Value watch(Eval *eval, const Arguments *arguments) {
    list_append(eval, eval->watched, arguments->items[0]);
    return value_none();
}

static Value watched(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    Values tensors = value_items(eval, value_object(eval->watched));
    return value_list(eval, tensors.items, tensors.count);
}

const Native prim_gradient_functions[] = {
    {"is_grad_enabled", is_grad_enabled, 0, 0, 0},
    {"set_grad_enabled", set_grad_enabled, 1, 1, 0},
    {"watch", watch, 1, 1, 0},
    {"watched", watched, 0, 0, 0},
    {0},
};
