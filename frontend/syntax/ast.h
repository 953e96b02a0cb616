/* The syntax tree of Python 3.13, and the parser's entry points.
 *
 * Every node has one shape: a kind, a position, at most one payload, and children. Beside each kind
 * stand its children, in order: `x?` may be NULL, `x...` is any number, and `[x]` is an AST_GROUP
 * of any number (never NULL, perhaps empty). A `body` is a group of statements.
 *
 * The parser has already checked targets, patterns, parameters and the placement of `return`,
 * `break` and `continue`, and has mangled private names (`self.__x` in class C is `self._C__x`). No
 * tree is deeper than SYNTAX_MAX_DEPTH, so a walk may recurse. Type parameters are dropped. */
#ifndef RNNC_FRONTEND_SYNTAX_AST_H
#define RNNC_FRONTEND_SYNTAX_AST_H

#include "support/diag.h"
#include "support/map.h"

enum { SYNTAX_MAX_DEPTH = 1000, SYNTAX_MAX_BYTES = 16 << 20 };

/* In a string, these start a mark: see throw.c. Mark 0 is for text that is not known, as that of
 * \N{NAME}. */
#define SYNTAX_MARK "\xEF\xB7\x90"
#define SYNTAX_OPAQUE SYNTAX_MARK "0;"

typedef enum {
    AST_GROUP, /* item... */

    /* Expressions. A target is a name, attribute, subscript, or a tuple, list or star of them. */
    AST_NONE,
    AST_ELLIPSIS,
    AST_BOOL,        /* .integer */
    AST_INT,         /* .integer */
    AST_BIG_INT,     /* .real, rounded: a literal past int64 (but -2**63 is an AST_INT) */
    AST_FLOAT,       /* .real */
    AST_IMAGINARY,   /* .real */
    AST_STRING,      /* .string, in UTF-8; escapes decoded and adjacent literals joined */
    AST_BYTES,       /* .string */
    AST_FSTRING,     /* opaque: syntax_fstring gives its parts */
    AST_FIELD,       /* .integer is 0, 's', 'r' or 'a': value, [part] of the format spec */
    AST_NAME,        /* .name */
    AST_ATTRIBUTE,   /* .name: object */
    AST_SUBSCRIPT,   /* object, index (a tuple if there is a comma) */
    AST_SLICE,       /* start?, stop?, step? */
    AST_CALL,        /* callee, argument... (an expression, star, double star or keyword) */
    AST_KEYWORD,     /* .name: value */
    AST_STAR,        /* value */
    AST_DOUBLE_STAR, /* value */
    AST_UNARY,       /* .op: operand */
    AST_BINARY,      /* .op: left, right */
    AST_AND,         /* left, right */
    AST_OR,          /* left, right */
    AST_COMPARE,     /* first, comparison... */
    AST_COMPARISON,  /* .op: right */
    AST_CONDITIONAL, /* test, then, otherwise */
    AST_WALRUS,      /* name, value */
    AST_LAMBDA,      /* as AST_DEF; .name is "<lambda>" and the body is one AST_RETURN */
    AST_TUPLE,       /* item... */
    AST_LIST,        /* item... */
    AST_SET,         /* item... */
    AST_DICT,        /* (pair or double star)... */
    AST_PAIR,        /* key, value */
    AST_LIST_COMP,   /* element, clause... */
    AST_SET_COMP,    /* element, clause... */
    AST_DICT_COMP,   /* pair, clause... */
    AST_GENERATOR,   /* element, clause... */
    AST_CLAUSE,      /* target, iterable, condition... */
    AST_YIELD,       /* value? */
    AST_YIELD_FROM,  /* value */
    AST_AWAIT,       /* value */

    /* Statements */
    AST_EXPRESSION, /* value */
    AST_ASSIGN,     /* value, target... (left to right) */
    AST_AUGMENTED,  /* .op: target, value */
    AST_ANNOTATED,  /* target, annotation, value? */
    AST_PASS,
    AST_BREAK,
    AST_CONTINUE,
    AST_RETURN,      /* value? */
    AST_RAISE,       /* exception?, cause? */
    AST_ASSERT,      /* test, message? */
    AST_DELETE,      /* target... */
    AST_GLOBAL,      /* name... */
    AST_NONLOCAL,    /* name... */
    AST_IMPORT,      /* alias... */
    AST_IMPORT_FROM, /* .name is the module with its leading dots ("..a.b", "."): alias... */
    AST_ALIAS,       /* .name is "a.b.c", or "*": the name after `as`? */
    AST_IF,          /* test, body, else body (which holds one AST_IF for `elif`) */
    AST_WHILE,       /* test, body, else body */
    AST_FOR,         /* target, iterable, body, else body */
    AST_TRY,         /* body, [handler], else body, finally body */
    AST_HANDLER,     /* type? (a star for `except*`), name?, body */
    AST_WITH,        /* [with item], body */
    AST_WITH_ITEM,   /* manager, target? */
    AST_DEF,         /* .name: [parameter], body, [decorator], return annotation? */
    AST_PARAMETER,   /* .name, .parameter: default?, annotation? */
    AST_CLASS,       /* .name: [argument], body, [decorator] */
    AST_MATCH,       /* subject, case... */
    AST_CASE,        /* pattern, guard?, body. A pattern keeps the form of an expression. */
    AST_AS,          /* pattern, name */
} AstKind;

typedef enum {
    AST_ADD,
    AST_SUB,
    AST_MUL,
    AST_MATMUL,
    AST_DIV,
    AST_FLOOR_DIV,
    AST_MOD,
    AST_POW,
    AST_SHIFT_LEFT,
    AST_SHIFT_RIGHT,
    AST_BIT_AND,
    AST_BIT_OR,
    AST_BIT_XOR,
    AST_EQ, /* comparisons from here */
    AST_NE,
    AST_LT,
    AST_LE,
    AST_GT,
    AST_GE,
    AST_IS,
    AST_IS_NOT,
    AST_IN,
    AST_NOT_IN,
    AST_NEGATE, /* unary from here */
    AST_PLUS,
    AST_INVERT,
    AST_NOT,
} AstOperator;

/* In the order in which parameters stand. The markers `/` and `*` are not in the tree. */
typedef enum {
    AST_POSITIONAL_ONLY,
    AST_POSITIONAL,
    AST_VAR_POSITIONAL,
    AST_KEYWORD_ONLY,
    AST_VAR_KEYWORD,
} AstParameterKind;

typedef struct Ast {
    AstKind kind;
    union {
        AstOperator op;
        AstParameterKind parameter;
    };
    int count;
    uint16_t depth;
    bool is_async : 1;         /* def, for, with, clause */
    bool is_generator : 1;     /* a def or lambda that yields */
    bool is_parenthesized : 1; /* an expression in brackets of its own */
    Location where; /* the start; but an operator's own position, and an attribute's name */
    union {
        const char *name; /* interned: equal names are equal pointers */
        int64_t integer;
        double real;
        struct {
            const char *bytes; /* terminated, but may hold zeros */
            size_t length;
        } string;
    };
    struct Ast **items;
} Ast;

/* What the parses of one job share. Start one as `Syntax syntax = {.arena = arena, .diag = diag}`.
 */
typedef struct {
    Arena *arena;
    Diag *diag;
    Map names;
    bool is_torchscript; /* no name is private, and defaults may stand in any order */
} Syntax;

/* The one copy of a name. */
const char *syntax_intern(Syntax *syntax, const char *name);
const char *syntax_intern_bytes(Syntax *syntax, const char *name, size_t length);

/* Makes a source of a file's bytes: drops a byte order mark, decodes by the coding line, and ends
 * lines with "\n". This and the functions below give NULL after an error in `syntax->diag`. */
Source *syntax_decode(Syntax *syntax, const char *path, const void *bytes, size_t length);

/* A body. */
const Ast *syntax_parse_file(Syntax *syntax, const Source *source);

/* One expression; a tuple needs no brackets. */
const Ast *syntax_parse_expression(Syntax *syntax, const Source *source);

/* What stands between the brackets of a call, as a group. */
const Ast *syntax_parse_arguments(Syntax *syntax, const Source *source);

/* The parts of an AST_FSTRING, parsed on first use: a group of AST_STRING and AST_FIELD. */
const Ast *syntax_fstring(Syntax *syntax, const Ast *fstring);

/* As written in source: "+", "not in". */
const char *ast_operator_spelling(AstOperator op);

#endif
