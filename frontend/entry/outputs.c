/* A method's result, as ports. */
#include "frontend/entry/entry.h"
#include "frontend/tensor/tensor.h"

/* The frozen form is (names, nesting, {name: (kind, tensor)}). The names come first, as they are
 * what an error should show where two results differ in form. */
typedef struct {
    Nesting nesting;
    Object *ports;
    bool in_run;
    IrValues columns; /* of that run */
    int next_column;
} Outputs;

static void add_port(Eval *eval, Outputs *outputs, const char *path, IrPortKind kind, IrValue *x) {
    text_printf(outputs->nesting.json, "%d", outputs->ports->contents.count);
    Value name = value_str(eval, path);
    if (value_is_set(table_get(eval, outputs->ports, name)))
        eval_unsupported(eval, "two results have the name '%s'", path);
    Value port[] = {value_int(kind), tensor_wrap(eval, x)};
    table_set(eval, outputs->ports, name, value_tuple(eval, port, COUNT_OF(port)));
}

static DType scalar_dtype(Eval *eval, Value number) {
    const Object *cls = value_class(eval, number);
    return cls == eval->classes[CLASS_BOOL]  ? DTYPE_BOOL
           : cls == eval->classes[CLASS_INT] ? DTYPE_I64
                                             : DTYPE_F64;
}

/* The leaves of an item come in the order of the run's columns. */
static void take_column(Eval *eval, Outputs *outputs, Value leaf, const char *path) {
    IrValue *rows = outputs->columns.items[outputs->next_column++];
    add_port(eval, outputs, path, IR_PORT_SEQUENCE,
             value_is_number(leaf) ? ir_cast(eval_builder(eval), rows, scalar_dtype(eval, leaf))
                                   : rows);
}

static void take_run(Eval *eval, Outputs *outputs, Object *sequence, const char *path) {
    if (outputs->in_run)
        eval_unsupported(eval,
                         "the result '%s' is a list of run-time length inside another; fix the "
                         "outer length, or pad the lists into a tensor",
                         path);
    const Run *run = sequence_run(eval, sequence);
    if (!run_is_stackable(eval, run))
        run = sequence_run(eval, flow_collect(eval, value_object(sequence)).object);
    outputs->columns = run_rows(eval, run);
    outputs->next_column = 0;
    outputs->in_run = true;
    text_append(outputs->nesting.json, "{\"sequence\": ");
    Value sample = run_sample(eval, run);
    if (outputs->columns.count == 0 && sample.kind != VALUE_NONE)
        eval_unsupported(eval,
                         "the result '%s' is a list of run-time length without a tensor or a "
                         "number in it; return its length",
                         path);
    nesting_walk(eval, &outputs->nesting, sample.kind == VALUE_MAYBE ? sample.maybe->value : sample,
                 path);
    text_append(outputs->nesting.json, "}");
    outputs->in_run = false;
}

static bool has_runtime_length(Eval *eval, const Object *sequence) {
    return !size_is_constant(sequence_length(eval, heap_read(eval, sequence)));
}

static bool take_result(Eval *eval, Nesting *nesting, Value *value, const char *path) {
    Outputs *outputs = (Outputs *)nesting;
    if (value->kind == VALUE_INSTANCE && eval->tensor_class &&
        class_is_subclass(value->object->cls, eval->tensor_class))
        eval_unsupported(eval, "the result '%s' is complex; return torch.view_as_real of it", path);
    if (outputs->in_run && (value->kind == VALUE_TENSOR || value_is_number(*value)))
        take_column(eval, outputs, *value, path);
    else if (value->kind == VALUE_TENSOR)
        add_port(eval, outputs, path, IR_PORT_TENSOR, tensor_read(eval, *value));
    else if (value_is_number(*value))
        add_port(eval, outputs, path, IR_PORT_SCALAR,
                 number_tensor(eval, *value, scalar_dtype(eval, *value)));
    else if (value_is_sequence(*value) &&
             (has_runtime_length(eval, value->object) ||
              (outputs->in_run && contents_have_runs(&value->object->contents))))
        take_run(eval, outputs, value->object, path);
    else if (value->kind == VALUE_GENERATOR || value->kind == VALUE_ITERATOR ||
             value->kind == VALUE_SET || value->kind == VALUE_FUNCTION ||
             value->kind == VALUE_METHOD || model_is_module(eval, *value))
        eval_unsupported(eval, "the result '%s' is a %s, which cannot be returned", path,
                         value_type_name(eval, *value));
    else
        return false;
    return true;
}

Value outputs_freeze(Eval *eval, Value result) {
    Text json = {.arena = eval->arena};
    Outputs outputs = {{&json, take_result, 0}, .ports = value_dict(eval).object};
    nesting_walk(eval, &outputs.nesting, result, "out");
    Text names = {.arena = eval->arena};
    Values keys = table_keys(eval, outputs.ports);
    for (int i = 0; i < keys.count; i++)
        text_printf(&names, "%s%s", i ? ", " : "", keys.items[i].string->bytes);
    Value parts[] = {value_str(eval, keys.count ? text_string(&names) : "None"),
                     value_str(eval, text_string(&json)), value_object(outputs.ports)};
    return value_tuple(eval, parts, COUNT_OF(parts));
}

void outputs_declare(Eval *eval, IrFunction *function, Value frozen, Text *nesting) {
    const Value *parts = frozen.object->contents.items;
    const Contents *contents = &parts[2].object->contents;
    text_append(nesting, parts[1].string->bytes);
    IrValues values = {0};
    for (int i = 0; i < contents->count; i++) {
        const Value *port = contents->items[i].object->contents.items;
        IrPortKind kind = (IrPortKind)value_integer(eval, port[0]);
        VEC_PUSH(eval->arena, &function->outputs,
                 (IrPort){contents->keys[i].string->bytes, .kind = kind});
        VEC_PUSH(eval->arena, &values, tensor_read(eval, port[1]));
    }
    ir_yield(eval_builder(eval), values.items, values.count);
}
