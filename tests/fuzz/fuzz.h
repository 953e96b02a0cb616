/* What the libFuzzer targets share. Each is a reader that must either succeed or say why not. */
#ifndef RNNC_TESTS_FUZZ_FUZZ_H
#define RNNC_TESTS_FUZZ_FUZZ_H

#include "formats/file.h"
#include "formats/tensor.h"
#include "frontend/syntax/ast.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length,
                                                                      size_t room, unsigned seed);

/* What a message from the verifier holds. */
#define FUZZ_INVALID_IR "invalid IR"

typedef bool FuzzReader(Diag *diag, const FormatFile *file);

/* Runs `reader` on a private, terminated copy of the bytes, and aborts if it fails in silence. */
int fuzz_run(FuzzReader *reader, const uint8_t *bytes, size_t length);

/* Reads both ends of each tensor, so that a sanitizer sees one that is larger than its data. */
bool fuzz_touch(const FormatTensor *tensors, int count);

/* Parses each f-string in a tree, which the parser leaves until it is reached. */
bool fuzz_parse_fstrings(Syntax *syntax, const Ast *node);

/* A custom mutator for inputs that hold Python source. */
size_t fuzz_mutate_python(uint8_t *bytes, size_t length, size_t room, unsigned seed);

/* Plans a model of one input, f32[T, B, 4], and aborts if any step gives invalid IR. */
bool fuzz_compile(Diag *diag, const FormatFile *source, const char *model);

#endif
