/* Python 3.13 as an LALR(1) cover grammar: it accepts more than Python does. Targets, patterns and
 * bracketed `with` items parse as expressions, parameters and arguments come in any order, and
 * check.c then refuses what is wrong. */

%require "3.6"
%expect 0
%define api.pure full
%define api.prefix {syntax_yy}
%define api.header.include {"frontend/syntax/grammar.h"}
%define api.value.type {Ast *}
%define api.location.type {Location}
%define parse.error custom
%locations
%param {Parser *parser}

%initial-action { (void)yynerrs; }

%code requires {
#include "frontend/syntax/parser.h"
}

%code {
#include <string.h>

#define YYLLOC_DEFAULT(current, parts, count) ((current) = YYRHSLOC(parts, (count) ? 1 : 0))
#define YYMALLOC(bytes) arena_alloc(parser->syntax->arena, (size_t)(bytes), 1)
#define YYFREE(memory) ((void)(memory))

/* A node starts where its rule does, unless it is made with NODE_AT. */
#define NODE_AT(where, kind, ...) AST_NODE(parser, AST_##kind, where, __VA_ARGS__)
#define NODE(kind, ...) NODE_AT(yyloc, kind, __VA_ARGS__)
#define LEAF(kind) ast_leaf(parser, AST_##kind, yyloc)
#define RECAST(node, kind) ast_recast(node, AST_##kind, yyloc)
#define WORD(node, word) ast_named(node, syntax_intern(parser->syntax, word))
#define PUSH(node, item) ast_push(parser, node, item)
#define EXTEND(node, group) ast_extend(parser, node, group)
#define UNARY(op, operand) ast_unary(parser, AST_##op, yyloc, operand)
#define BINARY(op, where, left, right) ast_binary(parser, AST_##op, where, left, right)
#define COMPARISON(op, right) ast_with_operator(NODE(COMPARISON, right), AST_##op)
#define PARAMETER(kind, ...) ast_parameter(parser, AST_##kind, yyloc, __VA_ARGS__)

static int yylex(Ast **value, Location *where, Parser *parser) {
    Token token = parser_next_token(parser);
    *value = token.value;
    *where = token.where;
    return token.kind;
}

/* Syntax errors go to yyreport_syntax_error, so only a full stack comes here. */
static void yyerror(const Location *where, Parser *parser, const char *message) {
    (void)message;
    parser_error(parser, *where, "the code nests more than %d levels deep", SYNTAX_MAX_DEPTH);
}

static Ast *join_names(Parser *parser, Ast *name, const char *separator, const char *rest) {
    enum { LONGEST_MODULE_NAME = 1024 };
    Syntax *syntax = parser->syntax;
    const char *joined = arena_printf(syntax->arena, "%s%s%s", name->name, separator, rest);
    if (strlen(joined) > LONGEST_MODULE_NAME)
        parser_error(parser, name->where, "the module's name is longer than %d bytes",
                     LONGEST_MODULE_NAME);
    return ast_named(name, syntax_intern(syntax, joined));
}
}

%token START_FILE START_EXPRESSION START_ARGUMENTS START_FIELD
%token END 0 "the end of the text"
%token NEWLINE "the end of the line" INDENT "an indented block" DEDENT "the end of the block"
%token NAME "a name" NUMBER "a number" STRING "a string" AUGMENTED "an augmented assignment"
%token DOUBLE_STAR "'**'" DOUBLE_SLASH "'//'" SHIFT_LEFT "'<<'" SHIFT_RIGHT "'>>'"
%token EQUAL "'=='" NOT_EQUAL "'!='" LESS_EQUAL "'<='" GREATER_EQUAL "'>='"
%token ARROW "'->'" WALRUS "':='" ELLIPSIS "'...'"
%token KEY_FALSE "'False'" KEY_NONE "'None'" KEY_TRUE "'True'" KEY_AND "'and'" KEY_AS "'as'"
%token KEY_ASSERT "'assert'" KEY_ASYNC "'async'" KEY_AWAIT "'await'" KEY_BREAK "'break'"
%token KEY_CASE "'case'" KEY_CLASS "'class'" KEY_CONTINUE "'continue'" KEY_DEF "'def'"
%token KEY_DEL "'del'" KEY_ELIF "'elif'" KEY_ELSE "'else'" KEY_EXCEPT "'except'"
%token KEY_FINALLY "'finally'" KEY_FOR "'for'" KEY_FROM "'from'" KEY_GLOBAL "'global'"
%token KEY_IF "'if'" KEY_IMPORT "'import'" KEY_IN "'in'" KEY_IS "'is'" KEY_LAMBDA "'lambda'"
%token KEY_MATCH "'match'" KEY_NONLOCAL "'nonlocal'" KEY_NOT "'not'" KEY_OR "'or'"
%token KEY_PASS "'pass'" KEY_RAISE "'raise'" KEY_RETURN "'return'" KEY_TRY "'try'"
%token KEY_TYPE "'type'" KEY_WHILE "'while'" KEY_WITH "'with'" KEY_YIELD "'yield'"

%left KEY_OR
%left KEY_AND
%precedence KEY_NOT
%left '|'
%left '^'
%left '&'
%left SHIFT_LEFT SHIFT_RIGHT
%left '+' '-'
%left '*' '/' DOUBLE_SLASH '%' '@'
%precedence '~'
%right DOUBLE_STAR

%%

input
    : START_FILE statements                     { parser->result = $2; }
    | START_EXPRESSION expressions              { parser->result = $2; }
    | START_FIELD value                         { parser->result = $2; }
    | START_ARGUMENTS arguments                 { parser->result = EXTEND(NODE(CALL, NULL), $2); }
    ;

comma: %empty { $$ = NULL; } | ',' ;

/* Statements */

statements
    : %empty                                    { $$ = LEAF(GROUP); }
    | statements simple_line                    { $$ = EXTEND($1, $2); }
    | statements compound                       { $$ = PUSH($1, $2); }
    ;

simple_line: simple_list NEWLINE | simple_list ';' NEWLINE ;

simple_list
    : simple                                    { $$ = NODE(GROUP, $1); }
    | simple_list ';' simple                    { $$ = PUSH($1, $3); }
    ;

simple
    : value                                     { $$ = NODE(EXPRESSION, $1); }
    | assignments                               { $$ = ast_assignment(parser, $1); }
    | expressions AUGMENTED value               { $$ = PUSH(PUSH($2, $1), $3); }
    | expressions ':' expression                { $$ = NODE(ANNOTATED, $1, $3, NULL); }
    | expressions ':' expression '=' value      { $$ = NODE(ANNOTATED, $1, $3, $5); }
    | KEY_TYPE NAME type_parameters '=' expression
                                                { $$ = NODE(ASSIGN, $5, $2); }
    | KEY_PASS                                  { $$ = LEAF(PASS); }
    | KEY_BREAK                                 { $$ = LEAF(BREAK); }
    | KEY_CONTINUE                              { $$ = LEAF(CONTINUE); }
    | KEY_RETURN                                { $$ = NODE(RETURN, NULL); }
    | KEY_RETURN expressions                    { $$ = NODE(RETURN, $2); }
    | KEY_RAISE optional                        { $$ = NODE(RAISE, $2, NULL); }
    | KEY_RAISE expression KEY_FROM expression  { $$ = NODE(RAISE, $2, $4); }
    | KEY_ASSERT expression                     { $$ = NODE(ASSERT, $2, NULL); }
    | KEY_ASSERT expression ',' expression      { $$ = NODE(ASSERT, $2, $4); }
    | KEY_DEL target_list comma                 { $$ = RECAST($2, DELETE); }
    | KEY_GLOBAL names                          { $$ = RECAST($2, GLOBAL); }
    | KEY_NONLOCAL names                        { $$ = RECAST($2, NONLOCAL); }
    | KEY_IMPORT aliases                        { $$ = RECAST($2, IMPORT); }
    | KEY_FROM module KEY_IMPORT imported
        { $$ = ast_named(RECAST($4, IMPORT_FROM), $2->name); }
    ;

assignments
    : value '=' value                           { $$ = NODE(GROUP, $1, $3); }
    | assignments '=' value                     { $$ = PUSH($1, $3); }
    ;

names
    : NAME                                      { $$ = NODE(GROUP, $1); }
    | names ',' NAME                            { $$ = PUSH($1, $3); }
    ;

module
    : dotted_name
    | dots
    | dots dotted_name                          { $$ = join_names(parser, $1, "", $2->name); }
    ;

dots
    : dot
    | dots dot                                  { $$ = join_names(parser, $1, "", $2->name); }
    ;

dot
    : '.'                                       { $$ = WORD(LEAF(NAME), "."); }
    | ELLIPSIS                                  { $$ = WORD(LEAF(NAME), "..."); }
    ;

dotted_name
    : NAME
    | dotted_name '.' NAME                      { $$ = join_names(parser, $1, ".", $3->name); }
    ;

imported
    : aliases
    | '(' aliases comma ')'                     { $$ = $2; }
    | '*'                                       { Ast *all = WORD(NODE(ALIAS, NULL), "*");
                                                  $$ = NODE(GROUP, all); }
    ;

aliases
    : alias                                     { $$ = NODE(GROUP, $1); }
    | aliases ',' alias                         { $$ = PUSH($1, $3); }
    ;

alias: dotted_name as_name                      { $$ = ast_named(NODE(ALIAS, $2), $1->name); } ;

as_name
    : %empty                                    { $$ = NULL; }
    | KEY_AS NAME                               { $$ = $2; }
    ;

block
    : ':' simple_line                           { $$ = $2; }
    | ':' NEWLINE INDENT statements DEDENT      { $$ = $4; }
    ;

compound
    : KEY_IF named block if_rest                { $$ = NODE(IF, $2, $3, $4); }
    | KEY_WHILE named block else                { $$ = NODE(WHILE, $2, $3, $4); }
    | KEY_TRY block handlers else finally       { $$ = NODE(TRY, $2, $3, $4, $5); }
    | KEY_MATCH subject ':' NEWLINE INDENT cases DEDENT
                                                { $$ = EXTEND(NODE(MATCH, $2), $6); }
    | for_or_with
    | KEY_ASYNC for_or_with                     { $$ = $2; $$->is_async = true; }
    | definition
    | decorators definition                     { $$ = ast_decorate(parser, $2, $1); }
    ;

if_rest
    : else
    | KEY_ELIF named block if_rest              { Ast *branch = NODE(IF, $2, $3, $4);
                                                  $$ = NODE(GROUP, branch); }
    ;

else
    : %empty                                    { $$ = LEAF(GROUP); }
    | KEY_ELSE block                            { $$ = $2; }
    ;

finally
    : %empty                                    { $$ = LEAF(GROUP); }
    | KEY_FINALLY block                         { $$ = $2; }
    ;

handlers
    : %empty                                    { $$ = LEAF(GROUP); }
    | handlers KEY_EXCEPT block
        { $$ = PUSH($1, NODE_AT(@2, HANDLER, NULL, NULL, $3)); }
    | handlers KEY_EXCEPT starred as_name block { $$ = PUSH($1, NODE_AT(@2, HANDLER, $3, $4, $5)); }
    ;

for_or_with
    : KEY_FOR targets KEY_IN expressions block else
                                                { $$ = NODE(FOR, $2, $4, $5, $6); }
    | KEY_WITH with_items block                 { Ast *items = ast_with_items(parser, $2);
                                                  $$ = NODE(WITH, items, $3); }
    ;

with_items
    : with_item                                 { $$ = NODE(GROUP, $1); }
    | with_items ',' with_item                  { $$ = PUSH($1, $3); }
    ;

with_item: expression | bound ;

subject
    : element
    | element ',' elements                      { $$ = EXTEND(NODE(TUPLE, $1), $3); }
    ;

cases
    : case                                      { $$ = NODE(GROUP, $1); }
    | cases case                                { $$ = PUSH($1, $2); }
    ;

case
    : KEY_CASE patterns block                   { $$ = NODE(CASE, $2, NULL, $3); }
    | KEY_CASE patterns KEY_IF named block      { $$ = NODE(CASE, $2, $4, $5); }
    ;

patterns: pattern | pattern_tuple comma | pattern ',' { $$ = NODE(TUPLE, $1); } ;

pattern_tuple
    : pattern ',' pattern                       { $$ = NODE(TUPLE, $1, $3); }
    | pattern_tuple ',' pattern                 { $$ = PUSH($1, $3); }
    ;

pattern
    : target
    | arithmetic KEY_AS NAME                    { $$ = NODE(AS, $1, $3); }
    ;

/* Definitions */

decorators
    : '@' named NEWLINE                         { $$ = NODE(GROUP, $2); }
    | decorators '@' named NEWLINE              { $$ = PUSH($1, $3); }
    ;

definition
    : function
    | KEY_ASYNC function                        { $$ = $2; $$->is_async = true; }
    | KEY_CLASS NAME type_parameters bases block
        { $$ = ast_named(NODE(CLASS, $4, $5, LEAF(GROUP)), $2->name); }
    ;

function
    : KEY_DEF NAME type_parameters '(' parameters ')' returns block
        { $$ = ast_named(NODE(DEF, $5, $8, LEAF(GROUP), $7), $2->name); }
    ;

bases
    : %empty                                    { $$ = LEAF(GROUP); }
    | '(' arguments ')'                         { $$ = $2; }
    ;

returns
    : %empty                                    { $$ = NULL; }
    | ARROW expression                          { $$ = $2; }
    ;

type_parameters: %empty { $$ = NULL; } | '[' parameter_list comma ']' ;

parameters: %empty { $$ = LEAF(GROUP); } | parameter_list comma ;

parameter_list
    : parameter                                 { $$ = NODE(GROUP, $1); }
    | parameter_list ',' parameter              { $$ = PUSH($1, $3); }
    ;

parameter
    : NAME annotation default                   { $$ = PARAMETER(POSITIONAL, $1, $3, $2); }
    | '*' NAME annotation default               { $$ = PARAMETER(VAR_POSITIONAL, $2, $4, $3); }
    | DOUBLE_STAR NAME annotation default       { $$ = PARAMETER(VAR_KEYWORD, $2, $4, $3); }
    | marker
    ;

marker
    : '/'
        { $$ = PARAMETER(POSITIONAL_ONLY, NULL, NULL, NULL); }
    | '*'
        { $$ = PARAMETER(VAR_POSITIONAL, NULL, NULL, NULL); }
    ;

annotation
    : %empty                                    { $$ = NULL; }
    | ':' starred                               { $$ = $2; }
    ;

default
    : %empty                                    { $$ = NULL; }
    | '=' starred                               { $$ = $2; }
    ;

lambda
    : KEY_LAMBDA lambda_parameters ':' expression
        { Ast *result = NODE_AT(@4, RETURN, $4);
          Ast *body = NODE(GROUP, result);
          $$ = WORD(NODE(LAMBDA, $2, body, LEAF(GROUP), NULL), "<lambda>"); }
    ;

lambda_parameters: %empty { $$ = LEAF(GROUP); } | lambda_parameter_list comma ;

lambda_parameter_list
    : lambda_parameter                          { $$ = NODE(GROUP, $1); }
    | lambda_parameter_list ',' lambda_parameter
                                                { $$ = PUSH($1, $3); }
    ;

lambda_parameter
    : NAME default                              { $$ = PARAMETER(POSITIONAL, $1, $2, NULL); }
    | '*' NAME                                  { $$ = PARAMETER(VAR_POSITIONAL, $2, NULL, NULL); }
    | DOUBLE_STAR NAME                          { $$ = PARAMETER(VAR_KEYWORD, $2, NULL, NULL); }
    | marker
    ;

/* Lists of expressions */

value: expressions | yield ;

yield
    : KEY_YIELD                                 { $$ = NODE(YIELD, NULL); }
    | KEY_YIELD expressions                     { $$ = NODE(YIELD, $2); }
    | KEY_YIELD KEY_FROM expression             { $$ = NODE(YIELD_FROM, $3); }
    ;

expressions: starred | tuple comma | starred ',' { $$ = NODE(TUPLE, $1); } ;

tuple
    : starred ',' starred                       { $$ = NODE(TUPLE, $1, $3); }
    | tuple ',' starred                         { $$ = PUSH($1, $3); }
    ;

/* A target stops short of `in`. */
targets
    : target_list                               { $$ = $1->count == 1 ? $1->items[0] : $1; }
    | target_list ','
    ;

target_list
    : target                                    { $$ = NODE(TUPLE, $1); }
    | target_list ',' target                    { $$ = PUSH($1, $3); }
    ;

target: arithmetic | star ;

star: '*' arithmetic                            { $$ = NODE(STAR, $2); } ;

starred: expression | star ;

optional: %empty { $$ = NULL; } | expression ;

named
    : expression
    | NAME WALRUS expression                    { $$ = NODE(WALRUS, $1, $3); }
    ;

/* For patterns and `with` items. */
bound: expression KEY_AS target                 { $$ = NODE(AS, $1, $3); } ;

element: named | star | bound ;

elements: %empty { $$ = LEAF(GROUP); } | element_list comma ;

element_list
    : element                                   { $$ = NODE(GROUP, $1); }
    | element_list ',' element                  { $$ = PUSH($1, $3); }
    ;

/* Expressions */

expression
    : logic
    | logic KEY_IF logic KEY_ELSE expression    { $$ = NODE(CONDITIONAL, $3, $1, $5); }
    | lambda
    ;

logic
    : arithmetic
    | comparisons
    | KEY_NOT logic                             { $$ = UNARY(NOT, $2); }
    | logic KEY_AND logic                       { $$ = NODE_AT(@2, AND, $1, $3); }
    | logic KEY_OR logic                        { $$ = NODE_AT(@2, OR, $1, $3); }
    ;

comparisons
    : arithmetic comparison                     { $$ = NODE_AT(@2, COMPARE, $1, $2); }
    | comparisons comparison                    { $$ = PUSH($1, $2); }
    ;

comparison
    : EQUAL arithmetic                          { $$ = COMPARISON(EQ, $2); }
    | NOT_EQUAL arithmetic                      { $$ = COMPARISON(NE, $2); }
    | '<' arithmetic                            { $$ = COMPARISON(LT, $2); }
    | LESS_EQUAL arithmetic                     { $$ = COMPARISON(LE, $2); }
    | '>' arithmetic                            { $$ = COMPARISON(GT, $2); }
    | GREATER_EQUAL arithmetic                  { $$ = COMPARISON(GE, $2); }
    | KEY_IS arithmetic                         { $$ = COMPARISON(IS, $2); }
    | KEY_IS KEY_NOT arithmetic                 { $$ = COMPARISON(IS_NOT, $3); }
    | KEY_IN arithmetic                         { $$ = COMPARISON(IN, $2); }
    | KEY_NOT KEY_IN arithmetic                 { $$ = COMPARISON(NOT_IN, $3); }
    ;

arithmetic
    : primary
    | KEY_AWAIT primary                         { $$ = NODE(AWAIT, $2); }
    | '-' arithmetic %prec '~'                  { $$ = UNARY(NEGATE, $2); }
    | '+' arithmetic %prec '~'                  { $$ = UNARY(PLUS, $2); }
    | '~' arithmetic                            { $$ = UNARY(INVERT, $2); }
    | arithmetic '|' arithmetic                 { $$ = BINARY(BIT_OR, @2, $1, $3); }
    | arithmetic '^' arithmetic                 { $$ = BINARY(BIT_XOR, @2, $1, $3); }
    | arithmetic '&' arithmetic                 { $$ = BINARY(BIT_AND, @2, $1, $3); }
    | arithmetic SHIFT_LEFT arithmetic          { $$ = BINARY(SHIFT_LEFT, @2, $1, $3); }
    | arithmetic SHIFT_RIGHT arithmetic         { $$ = BINARY(SHIFT_RIGHT, @2, $1, $3); }
    | arithmetic '+' arithmetic                 { $$ = BINARY(ADD, @2, $1, $3); }
    | arithmetic '-' arithmetic                 { $$ = BINARY(SUB, @2, $1, $3); }
    | arithmetic '*' arithmetic                 { $$ = BINARY(MUL, @2, $1, $3); }
    | arithmetic '/' arithmetic                 { $$ = BINARY(DIV, @2, $1, $3); }
    | arithmetic DOUBLE_SLASH arithmetic        { $$ = BINARY(FLOOR_DIV, @2, $1, $3); }
    | arithmetic '%' arithmetic                 { $$ = BINARY(MOD, @2, $1, $3); }
    | arithmetic '@' arithmetic                 { $$ = BINARY(MATMUL, @2, $1, $3); }
    | arithmetic DOUBLE_STAR arithmetic         { $$ = BINARY(POW, @2, $1, $3); }
    ;

primary
    : atom
    | primary '.' NAME
        { $$ = ast_named(NODE_AT(@3, ATTRIBUTE, $1), $3->name); }
    | primary '(' arguments ')'                 { $$ = EXTEND(NODE_AT($1->where, CALL, $1), $3); }
    | primary '(' named clauses ')'
        { Ast *generator = EXTEND(NODE_AT(@3, GENERATOR, $3), $4);
          $$ = NODE_AT($1->where, CALL, $1, generator); }
    | primary '[' indices ']'                   { $$ = NODE(SUBSCRIPT, $1, $3); }
    ;

arguments: %empty { $$ = LEAF(GROUP); } | argument_list comma ;

argument_list
    : argument                                  { $$ = NODE(GROUP, $1); }
    | argument_list ',' argument                { $$ = PUSH($1, $3); }
    ;

argument
    : named
    | bound
    | NAME '=' with_item                        { $$ = ast_named(NODE(KEYWORD, $3), $1->name); }
    | '*' expression                            { $$ = NODE(STAR, $2); }
    | DOUBLE_STAR expression                    { $$ = NODE(DOUBLE_STAR, $2); }
    ;

indices
    : index_list                                { bool alone = $1->count == 1 &&
                                                      $1->items[0]->kind != AST_STAR;
                                                  $$ = alone ? $1->items[0] : $1; }
    | index_list ','
    ;

index_list
    : index                                     { $$ = NODE(TUPLE, $1); }
    | index_list ',' index                      { $$ = PUSH($1, $3); }
    ;

index
    : named
    | '*' expression                            { $$ = NODE(STAR, $2); }
    | optional ':' optional                     { $$ = NODE_AT(@2, SLICE, $1, $3, NULL); }
    | optional ':' optional ':' optional        { $$ = NODE_AT(@2, SLICE, $1, $3, $5); }
    ;

atom
    : NAME
    | NUMBER
    | STRING
    | strings                                   { if (!($$ = literal_join(parser, $1))) YYABORT; }
    | KEY_NONE                                  { $$ = LEAF(NONE); }
    | KEY_FALSE                                 { $$ = LEAF(BOOL); }
    | KEY_TRUE                                  { $$ = LEAF(BOOL); $$->integer = 1; }
    | ELLIPSIS                                  { $$ = LEAF(ELLIPSIS); }
    | '(' parenthesized ')'                     { $$ = $2; $$->is_parenthesized = true; }
    | '[' elements ']'                          { $$ = RECAST($2, LIST); }
    | '[' named clauses ']'                     { $$ = EXTEND(NODE(LIST_COMP, $2), $3); }
    | '{' '}'                                   { $$ = LEAF(DICT); }
    | '{' entries comma '}'                     { $$ = RECAST($2, DICT); }
    | '{' element_list comma '}'                { $$ = RECAST($2, SET); }
    | '{' pair clauses '}'                      { $$ = EXTEND(NODE(DICT_COMP, $2), $3); }
    | '{' named clauses '}'                     { $$ = EXTEND(NODE(SET_COMP, $2), $3); }
    ;

strings
    : STRING STRING                             { $$ = NODE(GROUP, $1, $2); }
    | strings STRING                            { $$ = PUSH($1, $2); }
    ;

parenthesized
    : %empty                                    { $$ = LEAF(TUPLE); }
    | subject
    | yield
    | named clauses                             { $$ = EXTEND(NODE(GENERATOR, $1), $2); }
    ;

entries
    : entry                                     { $$ = NODE(GROUP, $1); }
    | entries ',' entry                         { $$ = PUSH($1, $3); }
    ;

entry
    : pair
    | DOUBLE_STAR arithmetic                    { $$ = NODE(DOUBLE_STAR, $2); }
    ;

pair: expression ':' with_item                  { $$ = NODE(PAIR, $1, $3); } ;

clauses
    : clause                                    { $$ = NODE(GROUP, $1); }
    | clauses clause                            { $$ = PUSH($1, $2); }
    ;

clause
    : KEY_FOR targets KEY_IN logic              { $$ = NODE(CLAUSE, $2, $4); }
    | KEY_ASYNC KEY_FOR targets KEY_IN logic    { $$ = NODE(CLAUSE, $3, $5); $$->is_async = true; }
    | clause KEY_IF logic                       { $$ = PUSH($1, $3); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser) {
    enum { MOST_EXPECTED = 3 };
    Text message = {.arena = parser->syntax->arena};
    yysymbol_kind_t found = yypcontext_token(context);
    yysymbol_kind_t expected[MOST_EXPECTED];
    int count = yypcontext_expected_tokens(context, expected, MOST_EXPECTED);
    if (count == 1 && expected[0] == YYSYMBOL_YYEOF)
        count = 0; /* Default reductions have hidden the rest of what could follow. */
    for (int i = 0; i < count; i++)
        text_printf(&message, "%s%s", i ? " or " : "expected ", yysymbol_name(expected[i]));
    if (count)
        text_printf(&message, ", but found %s", yysymbol_name(found));
    else
        text_printf(&message, "did not expect %s here", yysymbol_name(found));
    parser_error(parser, *yypcontext_location(context), "syntax error: %s", text_string(&message));
    return 0;
}
