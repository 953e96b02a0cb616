/* Refuses what the cover grammar accepts and Python does not, and finishes the tree on the way:
 * it sorts parameters into kinds, marks generators and mangles private names. */
#include "frontend/syntax/parser.h"

#include <string.h>

typedef struct {
    Parser *parser;
    const char *class_name;
    Ast *function; /* NULL at the top level and in a class body */
    bool in_loop;
} Scope;

static bool check(const Scope *scope, Ast *node);

static bool refuse(const Scope *scope, const Ast *node, const char *message) {
    return parser_error(scope->parser, node->where, "syntax error: %s", message);
}

static void mangle(const Scope *scope, Ast *node) {
    const char *name = node->name;
    Syntax *syntax = scope->parser->syntax;
    if (!scope->class_name || name[0] != '_' || name[1] != '_' || syntax->is_torchscript)
        return;
    const char *owner = scope->class_name + strspn(scope->class_name, "_");
    if (!*owner || strcmp(name + strlen(name) - 2, "__") == 0)
        return;
    node->name = syntax_intern(syntax, arena_printf(syntax->arena, "_%s%s", owner, name));
}

static bool check_from(const Scope *scope, const Ast *node, int first) {
    for (int i = first; i < node->count; i++)
        if (!check(scope, node->items[i]))
            return false;
    return true;
}

/* An expression where `*x` may stand. */
static bool check_starred(const Scope *scope, Ast *node) {
    bool is_star = node && node->kind == AST_STAR && !node->is_parenthesized;
    return check(scope, is_star ? node->items[0] : node);
}

static bool check_single_target(const Scope *scope, Ast *node) {
    if (node->kind != AST_NAME && node->kind != AST_ATTRIBUTE && node->kind != AST_SUBSCRIPT)
        return refuse(scope, node, "expected a name, an attribute or a subscript to assign to");
    return check(scope, node);
}

static bool check_target(const Scope *scope, Ast *node, bool allows_star) {
    if (node->kind != AST_TUPLE && node->kind != AST_LIST)
        return check_single_target(scope, node);
    int stars = 0;
    for (int i = 0; i < node->count; i++) {
        Ast *item = node->items[i];
        bool is_star = allows_star && item->kind == AST_STAR;
        if (is_star && stars++)
            return refuse(scope, item, "only one target can have a star");
        if (!check_target(scope, is_star ? item->items[0] : item, allows_star))
            return false;
    }
    return true;
}

static bool check_targets(const Scope *scope, const Ast *node, int first, bool allows_star) {
    for (int i = first; i < node->count; i++)
        if (node->items[i] && !check_target(scope, node->items[i], allows_star))
            return false;
    return true;
}

/* Whether `node`'s name was seen before. */
static bool repeats(const Scope *scope, Map *seen, const Ast *node) {
    if (map_get(seen, node->name))
        return !parser_error(scope->parser, node->where, "syntax error: '%s' is repeated",
                             node->name);
    map_put(scope->parser->syntax->arena, seen, node->name, node);
    return false;
}

static bool check_arguments(const Scope *scope, const Ast *node, int first) {
    Map keywords = {0};
    bool after_keyword = false;
    bool after_double_star = false;
    for (int i = first; i < node->count; i++) {
        Ast *argument = node->items[i];
        AstKind kind = argument->kind;
        bool is_keyword = kind == AST_KEYWORD || kind == AST_DOUBLE_STAR;
        if (!is_keyword && (kind == AST_STAR ? after_double_star : after_keyword))
            return refuse(scope, argument, "a positional argument follows a keyword argument");
        if (kind == AST_KEYWORD && repeats(scope, &keywords, argument))
            return false;
        after_keyword |= is_keyword;
        after_double_star |= kind == AST_DOUBLE_STAR;
        if (!check_starred(scope, argument))
            return false;
    }
    return true;
}

/* Gives each parameter its kind, and drops the markers. */
static bool sort_parameters(const Scope *scope, Ast *list) {
    int kept = 0;
    bool after_slash = false;
    bool after_star = false;
    for (int i = 0; i < list->count; i++) {
        Ast *parameter = list->items[i];
        const Ast *next = i + 1 < list->count ? list->items[i + 1] : NULL;
        if (parameter->parameter == AST_POSITIONAL_ONLY) {
            if (i == 0 || after_slash || after_star)
                return refuse(scope, parameter, "'/' must follow the positional parameters, once");
            after_slash = true;
            for (int before = 0; before < kept; before++)
                list->items[before]->parameter = AST_POSITIONAL_ONLY;
        } else if (parameter->parameter == AST_VAR_POSITIONAL) {
            if (after_star)
                return refuse(scope, parameter, "only one parameter can have a star");
            if (!parameter->name && (!next || next->parameter != AST_POSITIONAL))
                return refuse(scope, parameter, "named parameters must follow a bare '*'");
            after_star = true;
        } else if (parameter->parameter == AST_VAR_KEYWORD) {
            if (next)
                return refuse(scope, next, "nothing can follow the '**' parameter");
        } else if (after_star) {
            parameter->parameter = AST_KEYWORD_ONLY;
        }
        if (parameter->name)
            list->items[kept++] = parameter;
    }
    list->count = kept;
    return true;
}

static bool check_parameters(const Scope *scope, Ast *list) {
    if (!sort_parameters(scope, list))
        return false;
    Map names = {0};
    bool after_default = false;
    for (int i = 0; i < list->count; i++) {
        Ast *parameter = list->items[i];
        Ast *value = parameter->items[0];
        AstParameterKind kind = parameter->parameter;
        if (value && (kind == AST_VAR_POSITIONAL || kind == AST_VAR_KEYWORD))
            return refuse(scope, parameter, "a parameter with a star cannot have a default");
        if (!value && after_default && kind <= AST_POSITIONAL)
            return refuse(scope, parameter, "a parameter without a default follows one with");
        after_default |= value && !scope->parser->syntax->is_torchscript;
        mangle(scope, parameter);
        if (repeats(scope, &names, parameter) || !check(scope, value) ||
            !check_starred(scope, parameter->items[1]))
            return false;
    }
    return true;
}

static bool check_function(const Scope *scope, Ast *function) {
    Scope inside = {scope->parser, scope->class_name, function, false};
    mangle(scope, function);
    return check_parameters(scope, function->items[0]) && check(&inside, function->items[1]) &&
           check_from(scope, function, 2);
}

static bool check_class(const Scope *scope, Ast *class) {
    Scope inside = {scope->parser, class->name, NULL, false};
    mangle(scope, class);
    return check_arguments(scope, class->items[0], 0) && check(&inside, class->items[1]) &&
           check(scope, class->items[2]);
}

/* The last three children of both loops are an expression, the body and the else body. */
static bool check_loop(const Scope *scope, const Ast *loop) {
    Scope inside = *scope;
    inside.in_loop = true;
    Ast **parts = loop->items + loop->count - 3;
    return check(scope, parts[0]) && check(&inside, parts[1]) && check(scope, parts[2]);
}

static bool is_number_pattern(const Ast *node) {
    if (node->kind == AST_BINARY && (node->op == AST_ADD || node->op == AST_SUB))
        return node->items[1]->kind == AST_IMAGINARY && is_number_pattern(node->items[0]);
    if (node->kind == AST_UNARY && node->op == AST_NEGATE)
        node = node->items[0];
    return node->kind >= AST_INT && node->kind <= AST_IMAGINARY;
}

static bool is_dotted_name(const Ast *node) {
    return node->kind == AST_ATTRIBUTE ? is_dotted_name(node->items[0]) : node->kind == AST_NAME;
}

static bool check_pattern(const Scope *scope, Ast *node);

/* The children of a pattern from `first`, where one of the kind `rest` captures what is left. */
static bool check_subpatterns(const Scope *scope, const Ast *node, int first, AstKind rest) {
    int captures = 0;
    for (int i = first; i < node->count; i++) {
        Ast *item = node->items[i];
        if (item->kind == rest && (item->items[0]->kind != AST_NAME || captures++))
            return refuse(scope, item, "a pattern can have one star, before a name");
        if (!check_pattern(scope, item->kind == rest ? item->items[0] : item))
            return false;
    }
    return true;
}

static bool check_pattern(const Scope *scope, Ast *node) {
    const AstKind no_rest = AST_GROUP;
    switch (node->kind) {
    case AST_NONE:
    case AST_BOOL:
    case AST_STRING:
    case AST_BYTES: return true;
    case AST_TUPLE:
    case AST_LIST: return check_subpatterns(scope, node, 0, AST_STAR);
    case AST_DICT: return check_subpatterns(scope, node, 0, AST_DOUBLE_STAR);
    case AST_PAIR:
    case AST_KEYWORD: return check_subpatterns(scope, node, 0, no_rest);
    default: break;
    }
    if ((node->kind == AST_AS && node->items[1]->kind == AST_NAME) ||
        (node->kind == AST_BINARY && node->op == AST_BIT_OR) ||
        (node->kind == AST_CALL && is_dotted_name(node->items[0])))
        return check_subpatterns(scope, node, 0, no_rest);
    if (is_dotted_name(node) || is_number_pattern(node))
        return check(scope, node);
    return refuse(scope, node, "this is not a pattern");
}

static bool check_items(const Scope *scope, const Ast *node) {
    for (int i = 0; i < node->count; i++)
        if (!check_starred(scope, node->items[i]))
            return false;
    return true;
}

static bool check_statement(const Scope *scope, Ast *node) {
    Ast **items = node->items;
    switch (node->kind) {
    case AST_ASSIGN: return check_targets(scope, node, 1, true) && check(scope, items[0]);
    case AST_AUGMENTED:
    case AST_ANNOTATED: return check_single_target(scope, items[0]) && check_from(scope, node, 1);
    case AST_DELETE: return check_targets(scope, node, 0, false);
    case AST_WITH_ITEM: return check(scope, items[0]) && check_targets(scope, node, 1, true);
    case AST_FOR: return check_target(scope, items[0], true) && check_loop(scope, node);
    case AST_WHILE: return check_loop(scope, node);
    case AST_BREAK: return scope->in_loop || refuse(scope, node, "'break' is outside a loop");
    case AST_CONTINUE: return scope->in_loop || refuse(scope, node, "'continue' is outside a loop");
    case AST_RETURN:
        return scope->function ? check(scope, items[0])
                               : refuse(scope, node, "'return' is outside a function");
    case AST_TRY:
        return items[1]->count || (items[3]->count && !items[2]->count)
                   ? check_from(scope, node, 0)
                   : refuse(scope, node, "'try' needs an 'except' or a 'finally' block");
    case AST_HANDLER: return check_items(scope, node);
    case AST_DEF: return check_function(scope, node);
    case AST_CLASS: return check_class(scope, node);
    case AST_CASE: return check_pattern(scope, items[0]) && check_from(scope, node, 1);
    case AST_AS: return refuse(scope, node, "did not expect 'as' here");
    default: return check_from(scope, node, 0);
    }
}

static bool check(const Scope *scope, Ast *node) {
    if (!node)
        return true;
    switch (node->kind) {
    case AST_NAME:
    case AST_ATTRIBUTE: mangle(scope, node); break;
    case AST_BIG_INT: node->count = 0; break;
    case AST_FSTRING: fstring_set_class(node, scope->class_name); break;
    case AST_STAR: return refuse(scope, node, "a starred expression cannot stand here");
    case AST_TUPLE:
    case AST_LIST:
    case AST_SET: return check_items(scope, node);
    case AST_CALL: return check(scope, node->items[0]) && check_arguments(scope, node, 1);
    case AST_CLAUSE: return check_target(scope, node->items[0], true) && check_from(scope, node, 1);
    case AST_LAMBDA: return check_function(scope, node);
    case AST_YIELD:
    case AST_YIELD_FROM:
        if (!scope->function)
            return refuse(scope, node, "'yield' is outside a function");
        scope->function->is_generator = true;
        break;
    default: return check_statement(scope, node);
    }
    return check_from(scope, node, 0);
}

bool parser_check(Parser *parser, Ast *tree, const char *class_name) {
    return check(&(Scope){.parser = parser, .class_name = class_name}, tree);
}
