/* Makes one evaluation cheap, so that a fuzzer gets through many: the library is parsed once for
 * all of them, and the budgets are small. The linker's --wrap puts these functions in the way. */
#include "frontend/eval/interpreter.h"
#include "frontend/lib_files.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 200000, MOST_BYTES = 32 << 20 };

#define WRAPS(name) __typeof__(name) __real_##name, __wrap_##name
WRAPS(eval_create);
WRAPS(syntax_intern);
WRAPS(syntax_intern_bytes);
WRAPS(syntax_parse_file);

static Syntax library;
static Map library_trees; /* by the address of their text */

/* An f-string is parsed now, because its tree would otherwise go into the arena of one run. */
static void parse_library(void) {
    static Diag diag;
    diag.arena = arena_create();
    library = (Syntax){.arena = diag.arena, .diag = &diag};
    for (const EmbeddedFile *file = frontend_lib_files; file->path; file++) {
        Source *source = ARENA_NEW(library.arena, Source);
        *source = (Source){file->path, file->text, embedded_length(file), true};
        const Ast *tree = __real_syntax_parse_file(&library, source);
        if (!tree || !fuzz_parse_fstrings(&library, tree))
            abort();
        map_put(library.arena, &library_trees, file->text, tree);
    }
}

Eval *__wrap_eval_create(Arena *arena, const FrontendOptions *options) {
    if (!library.arena)
        parse_library();
    Eval *eval = __real_eval_create(arena, options);
    eval->steps_left = eval->next_audit = MOST_STEPS;
    eval->most_bytes = arena_footprint(arena) + MOST_BYTES;
    return eval;
}

/* Equal names must be equal pointers, in the library's trees and in those of a run. */
const char *__wrap_syntax_intern_bytes(Syntax *syntax, const char *name, size_t length) {
    const char *known = map_get_bytes(&library.names, name, length);
    return known ? known : __real_syntax_intern_bytes(syntax, name, length);
}

const char *__wrap_syntax_intern(Syntax *syntax, const char *name) {
    return __wrap_syntax_intern_bytes(syntax, name, strlen(name));
}

const Ast *__wrap_syntax_parse_file(Syntax *syntax, const Source *source) {
    const Ast *known = map_get(&library_trees, source->text);
    return known ? known : __real_syntax_parse_file(syntax, source);
}

/* A huge tensor is an allocation that fails, as it is without the sanitizer. The rest saves time.
 */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=32:malloc_context_size=0:"
           "quarantine_size_mb=16:allocator_release_to_os_interval_ms=-1";
}
