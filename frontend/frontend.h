/* The front end: runs a model's Python source at compile time, and leaves its tensor work as IR. */
#ifndef RNNC_FRONTEND_FRONTEND_H
#define RNNC_FRONTEND_FRONTEND_H

#include "formats/file.h"
#include "ir/ir.h"

typedef struct {
    const char *name;   /* NULL for `forward`, or for a model that is a function */
    const char *inputs; /* a Python argument list; if NULL, the error suggests one */
} FrontendMethod;

typedef struct {
    FormatFile source; /* Python or a TorchScript archive; imports are sought beside its path */
    const char *const *import_paths;
    int import_path_count;
    const char *model; /* an expression; if NULL, the error lists the candidates */
    const FrontendMethod *methods;
    int method_count; /* at least 1 */

    const FormatFile *weights; /* or NULL; the module refers to its bytes */
    const char *weights_key;   /* or NULL */
    bool random_weights;       /* draw what no weight file fills */
    uint64_t seed;

    /* passes_evaluate, which this folder may not name. */
    const void *(*evaluate)(IrModule *module, const IrValue *value, bool read_globals);
} FrontendOptions;

/* One function per method, in diag->arena; NULL after an error. Call it inside an arena guard.
 *
 * A function's `nesting` is {"arguments": [{"name": "x", "value": NODE}, ...], "result": NODE}. The
 * arguments come in the order of the method's parameters, and a NODE is one of
 *
 *   3                          an index into the function's inputs, or into its outputs
 *   null                       None
 *   {"constant": "repr"}       a value that was fixed at compile time
 *   {"tuple": [NODE, ...]}     with "fields": [name, ...] for a named tuple
 *   {"list": [NODE, ...]}
 *   {"dict": {"key": NODE}}    also for an object, such as a dataclass
 *   {"sequence": NODE}         a list of run-time length, whose ports are stacked along axis 0 */
IrModule *frontend_compile(const FrontendOptions *options, Diag *diag);

#endif
