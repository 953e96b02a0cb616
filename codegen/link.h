/* Makes a library or an object of a model's machine code, tables, weights and runtime. */
#ifndef RNNC_CODEGEN_LINK_H
#define RNNC_CODEGEN_LINK_H

#include "codegen/target.h"
#include "passes/plan.h"
#include "runtime/program.h"

/* NativeOptions.prefix of the code to link. Its symbols are local in the result. */
#define LINK_ENTRY_PREFIX "rnnc_compiled_"

/* In a shared library, this section holds the address of the RnncInfo, for reading it unloaded. */
#define LINK_INFO_SECTION ".rnnc.info"

typedef enum { LINK_SHARED, LINK_STATIC, LINK_OBJECT } LinkKind;

typedef struct {
    LinkKind kind;
    const Target *target;
    const char *prefix; /* of the typed functions; a C identifier */
    const Plan *plan;
    const RtProgram *program;
    const Text *code; /* an object file */
    bool (*write)(void *data, const void *bytes, size_t length);
    void *data;
} LinkRequest;

/* Passes the finished file to request->write, and appends its header to `header`. The programs
 * that it spawns get no argument that comes from the model. */
bool link_model(const LinkRequest *request, Text *header, Diag *diag);

#endif
