/* The machine that code is generated for. This needs no LLVM, so that the passes can pack weights
 * for the host in a build without it.
 *
 * A CPU name picks an instruction set level and a schedule. The level alone decides where the code
 * runs, so a library built for "native" works on every CPU of the same level. */
#ifndef RNNC_CODEGEN_TARGET_H
#define RNNC_CODEGEN_TARGET_H

#include "support/diag.h"

typedef enum { TARGET_X86_64, TARGET_AARCH64 } TargetArchitecture;

typedef struct {
    TargetArchitecture architecture;
    const char *triple;   /* "x86_64-linux-gnu" or "aarch64-linux-gnu" */
    const char *cpu;      /* the level's name: "x86-64", "x86-64-v2" to "-v4", or "generic" */
    int level;            /* the psABI level that the CPU must have, 1 to 4; 1 on AArch64 */
    const char *features; /* those that tell a CPU of that level, as in "avx2,fma" */
    const char *tuning;   /* the CPU to schedule for; NULL for the one that the compiler runs on */
    int vector_bytes;
    int registers; /* vector registers */
    bool is_host;  /* the compiler's own process can run the code */
} Target;

/* `triple` is NULL for the host's. `cpu` is NULL or "native" for the host's, which for another
 * architecture means its baseline. `lanes` is 0, or 4, 8 or 16 to set the number of f32 values in
 * a vector whatever the CPU has, so that each width can be tested anywhere. */
bool target_resolve(Target *target, const char *triple, const char *cpu, int lanes, Diag *diag);

#endif
