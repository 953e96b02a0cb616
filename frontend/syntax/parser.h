/* The state of one parse, and what its stages ask of each other:
 *
 *   lexer.l -> tokens.c -> grammar.y -> check.c
 *   words      layout      a tree       what the grammar lets through, and Python does not */
#ifndef RNNC_FRONTEND_SYNTAX_PARSER_H
#define RNNC_FRONTEND_SYNTAX_PARSER_H

#include "frontend/syntax/ast.h"
#include "support/vec.h"

/* The same as CPython's, so that no file that Python runs is refused for these. */
enum { PARSER_MAX_BRACKETS = 200, PARSER_MAX_INDENTS = 100 };

/* A position in the source's text that knows its line. */
typedef struct {
    const char *at;
    const char *line_start;
    int line;
} Cursor;

typedef struct {
    int kind;
    Ast *value; /* of a name or a literal */
    Location where;
} Token;

typedef struct {
    int width;      /* with tab stops every eight columns */
    int characters; /* with tabs one column wide: the two must order lines alike */
    bool holds_cases;
} Indent;

typedef struct {
    Syntax *syntax;
    const Source *source;
    bool failed;
    Ast *result;

    void *scanner;
    Cursor cursor;
    const char *end;
    bool has_layout; /* false for an expression, where line breaks mean nothing */

    VEC(Token) tokens; /* the current logical line */
    int next_token;
    VEC(Token) brackets;
    VEC(Indent) indents;
    bool after_match;
} Parser;

/* One quoted literal, without its prefix and quotes. */
typedef struct {
    Cursor start;
    const char *end;
    char quote;
    bool is_triple;
    bool is_raw;
    bool is_bytes;
    bool is_formatted;
} Literal;

/* parser.c */

/* Records the first error, and returns false. */
bool parser_error(Parser *parser, Location where, const char *format, ...) PRINTF_LIKE(3, 4);

Location parser_locate(const Parser *parser, const Cursor *cursor);
void cursor_advance(Cursor *cursor, const char *to);

/* Parses the text from `start` to `end`. `goal` is the START_ token that names what it holds. */
Ast *parser_run(Syntax *syntax, const Source *source, Cursor start, const char *end, int goal);

/* lexer.l */

void lexer_open(Parser *parser);

/* Ends with END, or SYNTAX_YYerror after an error. */
Token lexer_next(Parser *parser);

/* tokens.c */

Token parser_next_token(Parser *parser);

/* literal.c: these give NULL or false after an error. */

Ast *literal_name(Parser *parser, Location where, const char *text, size_t length);
Ast *literal_number(Parser *parser, Location where, const char *text, size_t length);

/* Reads the literal whose prefix begins at `cursor`, and moves past it. */
Ast *literal_string(Parser *parser, Cursor *cursor);
bool literal_scan(Parser *parser, Cursor *cursor, Literal *literal, int depth);

/* How much of the text from the backslash at `at` cannot end the literal or begin a field. */
size_t literal_escape_length(const Literal *literal, const char *at, const char *end);

/* Appends the text from `cursor` to `end` with its escapes decoded, and moves past it. */
bool literal_decode(Parser *parser, const Literal *literal, Cursor *cursor, const char *end,
                    Text *out);

Ast *literal_text(Parser *parser, AstKind kind, Location where, const Text *text);

/* Adjacent literals as one. */
Ast *literal_join(Parser *parser, Ast *group);

/* fstring.c */

Ast *fstring_new(Parser *parser, Location where, const Literal *literal);
Ast *fstring_join(Parser *parser, Ast *group);
void fstring_set_class(Ast *fstring, const char *class_name);

/* Moves past the replacement field whose opening brace is at `cursor`. */
bool fstring_skip_field(Parser *parser, const Literal *literal, Cursor *cursor, int depth);

/* ast.c */

#define AST_NODE(parser, kind, where, ...)                                                         \
    ast_new(parser, kind, where, COUNT_OF(((Ast *[]){__VA_ARGS__})), (Ast *[]){__VA_ARGS__})

Ast *ast_new(Parser *parser, AstKind kind, Location where, int count, Ast *const *items);
Ast *ast_leaf(Parser *parser, AstKind kind, Location where);

/* These give their first node back. */
Ast *ast_push(Parser *parser, Ast *node, Ast *item);
Ast *ast_extend(Parser *parser, Ast *node, const Ast *group);
Ast *ast_recast(Ast *node, AstKind kind, Location where);
Ast *ast_named(Ast *node, const char *name);
Ast *ast_with_operator(Ast *node, AstOperator op);

Ast *ast_unary(Parser *parser, AstOperator op, Location where, Ast *operand);
Ast *ast_binary(Parser *parser, AstOperator op, Location where, Ast *left, Ast *right);

/* A parameter with no name is a marker: `/` if positional-only, else `*`. */
Ast *ast_parameter(Parser *parser, AstParameterKind kind, Location where, const Ast *name,
                   Ast *value, Ast *annotation);

Ast *ast_decorate(Parser *parser, Ast *definition, Ast *decorators);

/* `chain` holds the targets and then the value. */
Ast *ast_assignment(Parser *parser, const Ast *chain);

/* Turns `a as b` or `a`, or one bracketed list of those, into with items. */
Ast *ast_with_items(Parser *parser, const Ast *group);

/* check.c */

/* `class_name` is the class in whose body the tree stands, or NULL. */
bool parser_check(Parser *parser, Ast *tree, const char *class_name);

#endif
