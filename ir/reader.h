/* Tokens, sizes and types of the text form, for ir/parse.c.
 *
 * After the first error every function does nothing and gives a harmless value, and no token
 * matches, so the parser runs to its end without checking each step. */
#ifndef RNNC_IR_READER_H
#define RNNC_IR_READER_H

#include "ir/builder.h"

typedef struct {
    IrModule *module;
    Diag *diag;
    const Source *source;
    const char *at;
    const char *line_start;
    int line;
    int depth;
    Map values; /* of the current function, by name */
} Reader;

const Location *read_location(Reader *reader);
void read_fail(Reader *reader, const char *message, const char *subject);

/* Counts one level of nesting, until the caller lowers `depth`. False if that is too deep. */
bool read_deeper(Reader *reader);

/* The next character after blanks and comments; 0 at the end. A newline is a token. */
char read_peek(Reader *reader);
bool read_accept(Reader *reader, const char *token);
void read_expect(Reader *reader, const char *token);
void read_newlines(Reader *reader);

/* Steps through `open item, item close`: `for (int i = 0; read_item(reader, i, "[", "]"); i++)`. */
bool read_item(Reader *reader, int index, const char *open, const char *close);

bool read_starts_name(char letter);
const char *read_name(Reader *reader); /* with its "%", if it has one */
const char *read_string(Reader *reader);
int64_t read_integer(Reader *reader);
Scalar read_scalar(Reader *reader, DType dtype);
IrValue *read_value(Reader *reader);
Size read_size(Reader *reader);
IrType read_type(Reader *reader);

#endif
