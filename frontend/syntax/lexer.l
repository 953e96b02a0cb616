/* Python's words and signs. Layout is left to tokens.c, and the insides of literals to literal.c.
 *
 * Flex scans a copy of the text, and parser->cursor follows it through the original. */

%option reentrant prefix="syntax_yy" extra-type="Parser *"
%option 8bit full never-interactive nodefault nounput noyywrap warn
%option noyyalloc noyyfree noyyrealloc

%top{
#include "frontend/syntax/parser.h"
}

%{
#include "frontend/syntax/grammar.h"

#define YY_DECL static int scan(Parser *parser, Token *token, yyscan_t yyscanner)

/* With the whole text in memory, flex can only fail to allocate. Its own hook would exit. */
#define YY_FATAL_ERROR(message) arena_fail(yyget_extra(yyscanner)->syntax->arena)

#define YY_USER_ACTION                                                                             \
    start = parser->cursor;                                                                        \
    token->where = parser_locate(parser, &start);                                                  \
    parser->cursor.at += yyleng;

#define WITH_VALUE(kind, node) ((token->value = (node)) ? (kind) : SYNTAX_YYerror)
#define AUGMENT(op)                                                                                \
    WITH_VALUE(AUGMENTED, ast_with_operator(ast_leaf(parser, AST_AUGMENTED, token->where), op))
#define FAIL(...) (parser_error(parser, token->where, __VA_ARGS__), SYNTAX_YYerror)

static void begin_line(Cursor *cursor) {
    cursor->line_start = cursor->at;
    cursor->line++;
}
%}

letter      [A-Za-z_\x80-\xff]
digits      [0-9](_?[0-9])*
decimal     [1-9](_?[0-9])*|0(_?0)*
based       0([xX](_?[0-9a-fA-F])+|[oO](_?[0-7])+|[bB](_?[01])+)
point       {digits}?\.{digits}|{digits}\.
float       {point}|({digits}|{point})[eE][-+]?{digits}
prefix      (?i:r|u|b|f|br|rb|fr|rf)

%%

    Cursor start; /* of the current token */

[ \t\f\r]+|#.*  ;
\\\r?\n         begin_line(&parser->cursor);
\n              begin_line(&parser->cursor); return NEWLINE;

False           return KEY_FALSE;
None            return KEY_NONE;
True            return KEY_TRUE;
and             return KEY_AND;
as              return KEY_AS;
assert          return KEY_ASSERT;
async           return KEY_ASYNC;
await           return KEY_AWAIT;
break           return KEY_BREAK;
class           return KEY_CLASS;
continue        return KEY_CONTINUE;
def             return KEY_DEF;
del             return KEY_DEL;
elif            return KEY_ELIF;
else            return KEY_ELSE;
except          return KEY_EXCEPT;
finally         return KEY_FINALLY;
for             return KEY_FOR;
from            return KEY_FROM;
global          return KEY_GLOBAL;
if              return KEY_IF;
import          return KEY_IMPORT;
in              return KEY_IN;
is              return KEY_IS;
lambda          return KEY_LAMBDA;
nonlocal        return KEY_NONLOCAL;
not             return KEY_NOT;
or              return KEY_OR;
pass            return KEY_PASS;
raise           return KEY_RAISE;
return          return KEY_RETURN;
try             return KEY_TRY;
while           return KEY_WHILE;
with            return KEY_WITH;
yield           return KEY_YIELD;

{letter}({letter}|[0-9])* {
    return WITH_VALUE(NAME, literal_name(parser, token->where, yytext, (size_t)yyleng));
}

{decimal}|{based}|{float}|({float}|{digits})[jJ] {
    return WITH_VALUE(NUMBER, literal_number(parser, token->where, yytext, (size_t)yyleng));
}

{digits}        return FAIL("syntax error: an integer cannot begin with 0; for octal, write 0o");

{prefix}?["'] {
    /* An f-string nests, so no pattern can find its end. */
    const char *matched = parser->cursor.at;
    parser->cursor = start;
    token->value = literal_string(parser, &parser->cursor);
    if (!token->value)
        return SYNTAX_YYerror;
    for (; matched < parser->cursor.at; matched++)
        (void)input(yyscanner);
    return STRING;
}

"+="            return AUGMENT(AST_ADD);
"-="            return AUGMENT(AST_SUB);
"*="            return AUGMENT(AST_MUL);
"@="            return AUGMENT(AST_MATMUL);
"/="            return AUGMENT(AST_DIV);
"//="           return AUGMENT(AST_FLOOR_DIV);
"%="            return AUGMENT(AST_MOD);
"**="           return AUGMENT(AST_POW);
"<<="           return AUGMENT(AST_SHIFT_LEFT);
">>="           return AUGMENT(AST_SHIFT_RIGHT);
"&="            return AUGMENT(AST_BIT_AND);
"|="            return AUGMENT(AST_BIT_OR);
"^="            return AUGMENT(AST_BIT_XOR);

"**"            return DOUBLE_STAR;
"//"            return DOUBLE_SLASH;
"<<"            return SHIFT_LEFT;
">>"            return SHIFT_RIGHT;
"=="            return EQUAL;
"!="            return NOT_EQUAL;
"<="            return LESS_EQUAL;
">="            return GREATER_EQUAL;
"->"            return ARROW;
":="            return WALRUS;
"..."           return ELLIPSIS;
[-+*/%@&|^~<>=.,:;(){}\[\]] return yytext[0];

\\              return FAIL("syntax error: a backslash outside a string must end its line");
[!-~]           return FAIL("syntax error: unexpected '%c'", yytext[0]);
.               return FAIL("syntax error: unexpected character U+%04X", (unsigned)yytext[0]);

<<EOF>>         token->where = parser_locate(parser, &parser->cursor); return END;

%%

void *yyalloc(yy_size_t bytes, yyscan_t scanner) {
    return arena_alloc(yyget_extra(scanner)->syntax->arena, bytes, 1);
}

/* Flex grows only buffers that it refills, and stacks that this scanner does not use. */
void *yyrealloc(void *memory, yy_size_t bytes, yyscan_t scanner) {
    return NULL;
}

void yyfree(void *memory, yyscan_t scanner) {
}

void lexer_open(Parser *parser) {
    yylex_init_extra(parser, &parser->scanner);
    yy_scan_bytes(parser->cursor.at, (int)(parser->end - parser->cursor.at), parser->scanner);
}

Token lexer_next(Parser *parser) {
    Token token = {0};
    token.kind = scan(parser, &token, parser->scanner);
    return token;
}
