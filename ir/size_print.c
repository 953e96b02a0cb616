/* Sizes as Python expressions. */
#include "ir/size_sum.h"

#include <inttypes.h>

typedef enum { BINDS_COMPARISON, BINDS_SUM, BINDS_PRODUCT, BINDS_ATOM } Binding;

typedef struct {
    Text *out;
    const Map *names;
} Printer;

static void print(const Printer *printer, Size size, Binding context);

/* The comparison that `size` is the opposite of, or NULL. */
static Size negated(Size size) {
    if (size->kind != SIZE_ADD || !size_is(size->right, 1) || size->left->kind != SIZE_MUL ||
        !size_is(size->left->left, -1))
        return NULL;
    Size inner = size->left->right;
    return inner->kind == SIZE_LE || inner->kind == SIZE_EQ ? inner : NULL;
}

static Binding binding_of(Size size) {
    switch (size->kind) {
    case SIZE_LE:
    case SIZE_EQ: return BINDS_COMPARISON;
    case SIZE_ADD: return negated(size) ? BINDS_COMPARISON : BINDS_SUM;
    case SIZE_MUL:
    case SIZE_DIV: return BINDS_PRODUCT;
    default: return BINDS_ATOM;
    }
}

static void print_infix(const Printer *printer, Size left, const char *sign, Size right,
                        Binding context) {
    print(printer, left, context);
    text_append(printer->out, sign);
    print(printer, right, context);
}

static void print_sign(Text *out, int64_t number, bool first) {
    if (!first)
        text_append(out, number < 0 ? " - " : " + ");
    else if (number < 0)
        text_append(out, "-");
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static void print_sum(const Printer *printer, Size size) {
    Sum sum;
    sum_of(size, &sum);
    for (int i = 0; i < sum.count; i++) {
        int64_t coefficient = sum.terms[i].coefficient;
        print_sign(printer->out, coefficient, i == 0);
        if (magnitude(coefficient) != 1)
            text_printf(printer->out, "%" PRIu64 "*", magnitude(coefficient));
        Factors factors;
        sum_factors(sum.terms[i].product, &factors);
        bool alone = factors.count == 1 && (coefficient == 1 || (coefficient == -1 && i > 0));
        for (int j = 0; j < factors.count; j++) {
            text_append(printer->out, j ? "*" : "");
            print(printer, factors.items[j], alone ? BINDS_PRODUCT : BINDS_ATOM);
        }
    }
    if (sum.constant != 0) {
        print_sign(printer->out, sum.constant, sum.count == 0);
        text_printf(printer->out, "%" PRIu64, magnitude(sum.constant));
    }
}

static void print_bare(const Printer *printer, Size size) {
    Text *out = printer->out;
    Size opposite = negated(size);
    if (opposite && opposite->kind == SIZE_LE) {
        print_infix(printer, opposite->right, " < ", opposite->left, BINDS_SUM);
        return;
    }
    if (opposite) {
        print_infix(printer, opposite->left, " != ", opposite->right, BINDS_SUM);
        return;
    }
    switch (size->kind) {
    case SIZE_CONSTANT: text_printf(out, "%" PRId64, size->value); break;
    case SIZE_AXIS: text_printf(out, "$%" PRId64, size->value); break;
    case SIZE_SYMBOL: {
        const char *name = printer->names ? map_get(printer->names, size) : NULL;
        name = name ? name : size->symbol->name;
        text_append(out, name ? name : "n");
        break;
    }
    case SIZE_ADD:
    case SIZE_MUL: print_sum(printer, size); break;
    case SIZE_DIV: print_infix(printer, size->left, "//", size->right, BINDS_ATOM); break;
    case SIZE_LE: print_infix(printer, size->right, " >= ", size->left, BINDS_SUM); break;
    case SIZE_EQ: print_infix(printer, size->left, " == ", size->right, BINDS_SUM); break;
    case SIZE_MINIMUM:
    case SIZE_MAXIMUM:
        text_append(out, size->kind == SIZE_MINIMUM ? "min(" : "max(");
        print_infix(printer, size->left, ", ", size->right, BINDS_COMPARISON);
        text_append(out, ")");
        break;
    }
}

static void print(const Printer *printer, Size size, Binding context) {
    bool bracketed = binding_of(size) < context;
    text_append(printer->out, bracketed ? "(" : "");
    print_bare(printer, size);
    text_append(printer->out, bracketed ? ")" : "");
}

void size_print(Text *out, Size size, const Map *names) {
    print(&(Printer){out, names}, size, BINDS_COMPARISON);
}
