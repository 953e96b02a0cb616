/* What compiling to a file and compiling into memory share. */
#ifndef RNNC_CODEGEN_LLVM_COMPILE_H
#define RNNC_CODEGEN_LLVM_COMPILE_H

#include "support/diag.h"

#include <llvm-c/Error.h>

/* True if there is no error. Otherwise consumes it and reports it. */
bool compile_check(LLVMErrorRef error, Diag *diag);

#endif
