/* Building the tree: the grammar's actions. */
#include "frontend/syntax/parser.h"

#include <string.h>

const char *ast_operator_spelling(AstOperator op) {
    static const char *const spellings[] = {
        [AST_ADD] = "+",          [AST_SUB] = "-",         [AST_MUL] = "*",
        [AST_MATMUL] = "@",       [AST_DIV] = "/",         [AST_FLOOR_DIV] = "//",
        [AST_MOD] = "%",          [AST_POW] = "**",        [AST_SHIFT_LEFT] = "<<",
        [AST_SHIFT_RIGHT] = ">>", [AST_BIT_AND] = "&",     [AST_BIT_OR] = "|",
        [AST_BIT_XOR] = "^",      [AST_EQ] = "==",         [AST_NE] = "!=",
        [AST_LT] = "<",           [AST_LE] = "<=",         [AST_GT] = ">",
        [AST_GE] = ">=",          [AST_IS] = "is",         [AST_IS_NOT] = "is not",
        [AST_IN] = "in",          [AST_NOT_IN] = "not in", [AST_NEGATE] = "-",
        [AST_PLUS] = "+",         [AST_INVERT] = "~",      [AST_NOT] = "not",
    };
    return spellings[op];
}

Ast *ast_leaf(Parser *parser, AstKind kind, Location where) {
    Ast *node = ARENA_NEW(parser->syntax->arena, Ast);
    node->kind = kind;
    node->where = where;
    return node;
}

/* A node does not store its capacity: it follows from the count. */
static int capacity_for(int count) {
    int capacity = count ? 2 : 0;
    while (capacity < count)
        capacity *= 2;
    return capacity;
}

static void place(Parser *parser, Ast *node, int index, Ast *item) {
    node->items[index] = item;
    if (!item || item->depth < node->depth)
        return;
    if (item->depth < SYNTAX_MAX_DEPTH)
        node->depth = item->depth + 1;
    else
        parser_error(parser, item->where, "the code nests more than %d levels deep",
                     SYNTAX_MAX_DEPTH);
}

Ast *ast_new(Parser *parser, AstKind kind, Location where, int count, Ast *const *items) {
    Ast *node = ast_leaf(parser, kind, where);
    node->items = ARENA_ARRAY(parser->syntax->arena, Ast *, capacity_for(count));
    for (int i = 0; i < count; i++)
        place(parser, node, node->count++, items[i]);
    return node;
}

Ast *ast_push(Parser *parser, Ast *node, Ast *item) {
    if (node->count == capacity_for(node->count)) {
        Ast **items = ARENA_ARRAY(parser->syntax->arena, Ast *, capacity_for(node->count + 1));
        if (node->count)
            memcpy(items, node->items, (size_t)node->count * sizeof(*items));
        node->items = items;
    }
    place(parser, node, node->count++, item);
    return node;
}

Ast *ast_extend(Parser *parser, Ast *node, const Ast *group) {
    for (int i = 0; i < group->count; i++)
        ast_push(parser, node, group->items[i]);
    return node;
}

Ast *ast_recast(Ast *node, AstKind kind, Location where) {
    node->kind = kind;
    node->where = where;
    return node;
}

Ast *ast_named(Ast *node, const char *name) {
    node->name = name;
    return node;
}

Ast *ast_with_operator(Ast *node, AstOperator op) {
    node->op = op;
    return node;
}

Ast *ast_unary(Parser *parser, AstOperator op, Location where, Ast *operand) {
    /* literal_number leaves a child on 2**63 alone: the value that it has when negated. */
    if (op == AST_NEGATE && operand->kind == AST_BIG_INT && operand->count)
        return ast_recast(operand->items[0], AST_INT, where);
    return ast_with_operator(AST_NODE(parser, AST_UNARY, where, operand), op);
}

Ast *ast_binary(Parser *parser, AstOperator op, Location where, Ast *left, Ast *right) {
    return ast_with_operator(AST_NODE(parser, AST_BINARY, where, left, right), op);
}

Ast *ast_parameter(Parser *parser, AstParameterKind kind, Location where, const Ast *name,
                   Ast *value, Ast *annotation) {
    Ast *parameter = AST_NODE(parser, AST_PARAMETER, where, value, annotation);
    parameter->parameter = kind;
    return ast_named(parameter, name ? name->name : NULL);
}

Ast *ast_decorate(Parser *parser, Ast *definition, Ast *decorators) {
    place(parser, definition, 2, decorators);
    return definition;
}

Ast *ast_assignment(Parser *parser, const Ast *chain) {
    Ast *assignment = AST_NODE(parser, AST_ASSIGN, chain->where, VEC_LAST(chain));
    for (int i = 0; i < chain->count - 1; i++)
        ast_push(parser, assignment, chain->items[i]);
    return assignment;
}

Ast *ast_with_items(Parser *parser, const Ast *group) {
    const Ast *first = group->items[0];
    if (group->count == 1 && first->kind == AST_TUPLE && first->count > 0)
        group = first;
    Ast *items = ast_leaf(parser, AST_GROUP, group->where);
    for (int i = 0; i < group->count; i++) {
        Ast *item = group->items[i];
        ast_push(parser, items,
                 item->kind == AST_AS ? ast_recast(item, AST_WITH_ITEM, item->where)
                                      : AST_NODE(parser, AST_WITH_ITEM, item->where, item, NULL));
    }
    return items;
}
