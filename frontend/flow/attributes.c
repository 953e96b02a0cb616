/* The attributes of tensors. A join builds a new tensor, which has none of them. So each that one
 * of its sources may have is a trap there. */
#include "frontend/flow/pattern.h"

/* The name under which a model would miss this attribute, or VALUE_UNSET. The library's private
 * notes have defaults that are right for any tensor. */
static Value missed_name(Eval *eval, Value key, Value item) {
    Value grad = value_name(eval, "grad");
    if (value_same(key, value_name(eval, "_keeps_grad")) && value_same(item, value_bool(true)))
        return grad;
    if (value_same(key, grad))
        return item.kind == VALUE_NONE ? value_unset() : grad;
    return key.kind == VALUE_STR && key.string->bytes[0] != '_' ? key : value_unset();
}

static bool is_among(const LostAttribute *lost, Value name) {
    while (lost && !value_same(lost->name, name))
        lost = lost->next;
    return lost != NULL;
}

const LostAttribute *attributes_lose(const Join *join, const LostAttribute *lost,
                                     const Changes *heap, Value value) {
    if (value.kind != VALUE_TENSOR || !value.object->attributes)
        return lost;
    const Contents *attributes = heap_contents(heap, value.object->attributes);
    for (int i = 0; i < attributes->count; i++) {
        LostAttribute added = {missed_name(join->eval, attributes->keys[i], attributes->items[i]),
                               join->trap, lost};
        if (value_is_set(added.name) && !is_among(lost, added.name))
            lost = arena_copy(join->eval->arena, &added, sizeof added);
    }
    return lost;
}

void attributes_trap(Eval *eval, Value tensor, const LostAttribute *lost, const Trap *instead) {
    for (; lost; lost = lost->next) {
        Trap trap = instead ? *instead : lost->trap;
        trap.problem = arena_printf(
            eval->arena,
            "only the run time knows which tensor this is, and so what its `%s` is; %s",
            lost->name.string->bytes,
            value_same(lost->name, value_name(eval, "grad"))
                ? "read that in the step that calls requires_grad_(), or use autograd.grad"
                : "keep that beside the tensor");
        table_set(eval, object_attributes(eval, tensor.object), lost->name,
                  (Value){.kind = VALUE_TRAP, .trap = flow_trap(eval, trap)});
    }
}
