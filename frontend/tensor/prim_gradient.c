/* The primitives that ask for gradients, and that switch them off. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/gradient.h"
#include "ir/flow.h"

static Value is_grad_enabled(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return value_bool(!eval_truth(eval, eval->no_grad->contents.payload));
}

static Value set_grad_enabled(Eval *eval, const Arguments *arguments) {
    Value previous = is_grad_enabled(eval, arguments);
    bool enabled = eval_truth(eval, arguments->items[0]);
    if (enabled != previous.integer)
        heap_touch(eval, eval->no_grad)->payload = value_bool(!enabled);
    return previous;
}

/* What was made of `y` inside a loop, before the way through its earlier steps was in the IR:
 * either its gradient was taken, or it was said to depend on none of the tensors. */
typedef struct Review {
    IrValue *y;
    Value tensors;
    uint64_t place;        /* of the answer */
    const IrNode *request; /* of the gradient, or NULL */
    Map sources;           /* which that reaches within its step */
    const struct Review *older;
} Review;

static void review_later(Eval *eval, Review review) {
    review.older = eval->reviews;
    if (eval->now.builder.block->owner)
        eval->reviews = arena_copy(eval->arena, &review, sizeof review);
}

static bool reaches_any(Eval *eval, IrValue *y, Value tensors) {
    Map sources = ir_flow_sources(eval->arena, y);
    Values items = value_items(eval, tensors);
    eval_spend(eval, (int64_t)sources.count);
    for (int i = 0; i < items.count; i++) {
        if (watch_reached_value(eval, &sources, items.items[i]))
            return true;
    }
    return false;
}

static Value depends_on(Eval *eval, const Arguments *arguments) {
    uint64_t place = eval->trace = trace_mix(eval->trace, 9);
    IrValue *y = tensor_read(eval, arguments->items[0]);
    if (reaches_any(eval, y, arguments->items[1]))
        return value_bool(true);
    review_later(eval, (Review){y, arguments->items[1], .place = place});
    return value_bool(eval->now.builder.block->owner && flow_lesson(eval, place));
}

static bool is_version_of_any(const Eval *eval, const IrValue *x, const IrValues *values) {
    for (; x; x = watch_older_version(eval, x)) {
        for (int i = 0; i < values->count; i++) {
            if (values->items[i] == x)
                return true;
        }
    }
    return false;
}

/* Only a tensor that is older than the loop is the same one in earlier steps. */
static bool reaches_earlier_steps(Eval *eval, const Review *review, const IrNode *loop,
                                  int64_t epoch) {
    const Contents *asked = &review->tensors.object->contents;
    IrValues lasting = {0};
    for (int i = 0; i < asked->count; i++) {
        if (asked->items[i].object->born < epoch)
            VEC_PUSH(eval->arena, &lasting, ir_operand(review->request, i + 2));
    }
    Map sources = ir_flow_sources(eval->arena, review->y);
    Map active = ir_flow_between(eval->arena, &sources, lasting.items, lasting.count);
    for (int i = 0; i < loop->operands.count; i++) {
        const IrValue *carried = ir_carried(loop, i);
        if (map_get(&review->sources, carried) && map_get(&active, carried) &&
            !is_version_of_any(eval, carried, &lasting))
            return true;
    }
    return false;
}

const IrNode *gradient_review(Eval *eval, const Review *since, const IrNode *loop, int64_t epoch,
                              int64_t replayed) {
    for (const Review *review = eval->reviews; review != since; review = review->older) {
        if (!review->request && !flow_lesson(eval, review->place) &&
            reaches_any(eval, review->y, review->tensors))
            flow_try_spring(eval, &(Trap){review->place, 1, replayed, NULL});
    }
    for (const Review *review = eval->reviews; review != since; review = review->older) {
        if (ir_ancestor_in(loop->blocks[0], review->request) &&
            reaches_earlier_steps(eval, review, loop, epoch))
            return review->request;
    }
    return NULL;
}

static Value grad(Eval *eval, const Arguments *arguments) {
    if (eval->now.in_setup)
        eval_unsupported(eval, "gradients can be taken only in a compiled method");
    eval->takes_gradients = true;
    IrValue *y = tensor_read(eval, arguments->items[0]);
    IrValue *dy = tensor_relabel(eval, tensor_read(eval, arguments->items[1]), y->type.shape);
    Values tensors = value_items(eval, arguments->items[2]);
    Map sources = ir_flow_sources(eval->arena, y);
    eval_spend(eval, (int64_t)sources.count);
    paths_check(eval, &sources, tensors);
    IrNode *request = ir_emit(eval_builder(eval), OP_GRAD, (IrValue *[]){y, dy}, 2);
    Value gradients = value_list(eval, NULL, 0);
    Value asked = value_list(eval, NULL, 0);
    for (int i = 0; i < tensors.count; i++) {
        IrValue *x = paths_find_input(eval, &sources, tensors.items[i]);
        if (!x) {
            list_append(eval, gradients.object, value_none());
            continue;
        }
        ir_add_operand(eval->module, request, x);
        list_append(eval, asked.object, tensors.items[i]);
        IrValue *dx = ir_add_result(eval->module, request, ir_new_tensor(eval->module, x->type));
        list_append(eval, gradients.object, tensor_result(eval, dx));
    }
    if (request->results.count == 0)
        ir_erase(request);
    else
        review_later(eval, (Review){y, asked, .request = request, .sources = sources});
    return gradients;
}

static Value reaches(Eval *eval, const Arguments *arguments) {
    IrValue *y = tensor_read(eval, arguments->items[0]);
    Values tensors = value_items(eval, arguments->items[1]);
    Map sources = ir_flow_sources(eval->arena, y);
    Value answers = value_list(eval, NULL, 0);
    for (int i = 0; i < tensors.count; i++) {
        IrValue *x = watch_reached_value(eval, &sources, tensors.items[i]);
        Size condition = x ? reach_condition(eval, &sources, y, x) : eval_size(eval, 0);
        list_append(eval, answers.object, value_of_condition(condition));
    }
    return answers;
}

const Native prim_gradient_functions[] = {
    {"is_grad_enabled", is_grad_enabled, 0, 0, 0},
    {"set_grad_enabled", set_grad_enabled, 1, 1, 0},
    {"depends_on", depends_on, 2, 2, 0},
    {"grad", grad, 3, 3, 0},
    {"reaches", reaches, 2, 2, 0},
    {0},
};
