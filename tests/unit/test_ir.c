/* The text form, the verifier and the builder's views. */
#include "ir/builder.h"
#include "tests/unit/suite.h"

#include <string.h>

static IrModule *parse(const char *text, Diag *diag) {
    Source *source = ARENA_NEW(test_arena, Source);
    *source = (Source){.path = "test.ir", .text = text, .length = strlen(text)};
    *diag = (Diag){.arena = test_arena};
    return ir_parse(test_arena, source, diag);
}

static const char EVERY_FORM[] =
    "weight \"w\": f32[4, 4]\n"
    "global \"seen\": i64[2] varying=(0) data=(3, -4)\n"
    "\n"
    "function forward(T in [1, ?], k in [?, ?], %0: f32[T, 4], %1: i64[]) {\n"
    "  input tensor \"x\" %0\n"
    "  input scalar \"k\" %1 k\n"
    "  output tensor \"out\"\n"
    "  early check [k != 3, k] \"\\\"k\\\" is {}\"\n"
    "  n, %2: i64[n] = load \"seen\"\n"
    "  store %2 \"seen\"\n"
    "  %3: f32[4, 4] = load \"w\"\n"
    "  %4: f32[0, 4] = full value=-inf\n"
    "  %5: f32[T, 4] = loop %4 [T] { (t, %6: f32[t, 4])\n"
    "    %7: f32[1, 4] = view %0 [T - t - 1, $1]\n"
    "    %8: f32[1, 4] = matmul %7, %3\n"
    "    %9: f32[t + 1, 4] = concat %6, %8 axis=0\n"
    "    yield %9\n"
    "  }\n"
    "  m, %10: f32[m, 4] = if [k >= 1] {\n"
    "    yield T, %5\n"
    "  } else {\n"
    "    s = size [1]\n"
    "    %11: f32[1, 4] = reduce_max %5 axes=(0)\n"
    "    yield s, %11\n"
    "  }\n"
    "  yield %10\n"
    "}\n";

START_TEST(text_reads_back) {
    Diag diag;
    IrModule *module = parse(EVERY_FORM, &diag);
    ck_assert_msg(module, "%s", diag.message);
    Text text = {.arena = test_arena};
    ir_print(&text, module);
    ck_assert_str_eq(text_string(&text), EVERY_FORM);
}
END_TEST

START_TEST(every_prefix_is_refused_or_valid) {
    for (size_t length = strstr(EVERY_FORM, "forward") - EVERY_FORM; length + 2 < sizeof EVERY_FORM;
         length++) {
        Diag diag;
        ck_assert_ptr_null(parse(arena_strndup(test_arena, EVERY_FORM, length), &diag));
        ck_assert_ptr_nonnull(strstr(diag.message, "test.ir:"));
    }
}
END_TEST

START_TEST(broken_rules_are_named) {
    static const char *const cases[][2] = {
        {"%a: f32[T, 4] = add %x, %y", "do not broadcast"},
        {"%a: f64[T, 4] = neg %x", "wrong type"},
        {"%a: f32[T] = view %x [$0*$0, 0]", "not affine"},
        {"%a: f32[T, 4] = matmul %x, %y", "do not fit"},
        {"%a: f32[T, 4] = and %x, %x", "element type"},
        {"%a: f32[T, 4] = loop %x [T] { (t, %c: f32[T, 4])\nyield %y\n}", "next value"},
        {"loop [T] { (t)\nyield\n}\n%a: f32[t] = empty", "out of scope"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag diag;
        const char *text = arena_printf(
            test_arena, "function f(T, %%x: f32[T, 4], %%y: f32[3, 4]) {\n%s\nyield %%a\n}",
            cases[i][0]);
        ck_assert_ptr_null(parse(text, &diag));
        ck_assert_msg(strstr(diag.message, cases[i][1]), "%s", diag.message);
    }
}
END_TEST

START_TEST(views_compose_and_invert) {
    Diag diag;
    IrModule *module = parse("function f(T, %x: f32[T, 6]) {\nyield %x\n}", &diag);
    IrNode *yield = module->functions.items[0]->body->last;
    IrBuilder builder = ir_builder_before(yield);
    IrValue *x = ir_operand(yield, 0);
    IrValue *turned = ir_permute(&builder, x, (int[]){1, 0});
    ck_assert_ptr_eq(ir_permute(&builder, turned, (int[]){1, 0}), x);
    Size inverse[MAX_RANK];
    ck_assert(ir_view_inverse(turned->node, inverse));
    ck_assert_ptr_eq(ir_view(&builder, turned, 2, x->type.shape, inverse), x);

    Size shape[] = {x->type.shape[0], ir_int(&builder, 2), ir_int(&builder, 3)};
    IrValue *split = ir_reshape(&builder, x, 3, shape);
    ck_assert_int_eq(split->node->op, OP_VIEW);
    ck_assert(ir_index_is_injective(split->node->sizes.items, 2, &split->type));
    Size window[] = {ir_axis(&builder, 0), size_add(ir_axis(&builder, 1), ir_axis(&builder, 2))};
    ck_assert(!ir_index_is_injective(window, 2, &split->type));
}
END_TEST

int main(void) {
    return SUITE_RUN("ir", text_reads_back, every_prefix_is_refused_or_valid,
                     broken_rules_are_named, views_compose_and_invert);
}
