/* A compiled model's typed C interface: the names and prototypes that its header declares and its
 * generated source defines. */
#ifndef RNNC_CODEGEN_HEADER_INTERFACE_H
#define RNNC_CODEGEN_HEADER_INTERFACE_H

#include "codegen/program.h"

/* Each method has three functions. */
typedef enum { INTERFACE_CALL, INTERFACE_SHAPES, INTERFACE_RESERVE } InterfaceFunction;

typedef struct {
    const PlanFunction *function;
    const RnncMethod *info;
    const char *names[3]; /* by InterfaceFunction */
    /* The C name of each parameter; NULL for a size that a scalar input gives. */
    const char **sizes, **inputs, **outputs, **shapes;
} InterfaceMethod;

typedef struct {
    Arena *arena;
    const char *prefix;
    const RnncInfo *info;
    InterfaceMethod *methods; /* info->method_count of them */
} Interface;

/* Whatever the model's names are, the result holds only distinct C and C++ identifiers. */
Interface interface_describe(Arena *arena, const Plan *plan, const RnncInfo *info,
                             const char *prefix);

/* `name` with an underscore for each character that an identifier cannot hold there. */
char *interface_identifier(Arena *arena, const char *name);

const char *interface_element_type(RnncType type);

/* Without a final semicolon. */
void interface_print_prototype(Text *out, const Interface *interface, const InterfaceMethod *method,
                               InterfaceFunction function);

/* A header that needs nothing of rnnc's. */
void interface_print_header(Text *out, const Interface *interface);

/* Definitions of all that the header declares. They follow it, and codegen_print_program's text. */
void interface_print_definitions(Text *out, const Interface *interface);

#endif
