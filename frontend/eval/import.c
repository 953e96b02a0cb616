/* Finding modules: in the embedded library, beside the source, and on the import path. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/module.h"
#include "frontend/lib_files.h"
#include "frontend/tensor/tensor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The library's files lie below this directory, which no file system has. */
#define LIBRARY "<rnnc>"

static bool is_in_library(const char *path) {
    return strncmp(path, LIBRARY, strlen(LIBRARY)) == 0;
}

static const char *parent_directory(Eval *eval, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *last = slash ? slash + 1 : path;
    if (strcmp(last, ".") == 0 || strcmp(last, "..") == 0)
        return arena_printf(eval->arena, "%s/..", path);
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_strndup(eval->arena, path, (size_t)(slash - path));
}

static const char *join_path(Eval *eval, const char *directory, const char *name) {
    return strcmp(directory, ".") == 0 ? name : arena_printf(eval->arena, "%s/%s", directory, name);
}

/* One name for each file, however it is reached. */
static const char *canonical(Eval *eval, const char *path) {
    char resolved[PATH_MAX];
    return !is_in_library(path) && realpath(path, resolved) ? arena_strdup(eval->arena, resolved)
                                                            : path;
}

static const Source *decode(Eval *eval, const FormatFile *file) {
    const Source *source = syntax_decode(&eval->syntax, file->path, file->bytes, file->length);
    if (!source)
        eval_limit(eval, "invalid syntax");
    return source;
}

static const Source *read_source(Eval *eval, const char *path) {
    if (is_in_library(path)) {
        for (const EmbeddedFile *file = frontend_lib_files; file->path; file++) {
            if (strcmp(file->path, path + strlen(LIBRARY "/")) == 0)
                return arena_copy(eval->arena,
                                  &(Source){path, file->text, embedded_length(file), true},
                                  sizeof(Source));
        }
        return NULL;
    }
    struct stat status;
    FormatFile file;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (status.st_size > SYNTAX_MAX_BYTES)
        eval_limit(eval, "%s is larger than %d bytes", path, SYNTAX_MAX_BYTES);
    if (!format_read_file(eval->syntax.diag, path, &file))
        eval_limit(eval, "cannot read %s", path);
    return decode(eval, &file);
}

static Module *remember(Eval *eval, const char *key, Module *module) {
    map_put_string(eval->arena, &eval->modules, key, module);
    return module;
}

static Module *load_file(Eval *eval, const char *name, const char *path, bool is_package) {
    const char *key = canonical(eval, path);
    Module *module = map_get_string(&eval->modules, key);
    const Source *source = module ? NULL : read_source(eval, path);
    if (!source)
        return module;
    module = module_new(eval, name, parent_directory(eval, path), source);
    module->is_package = is_package;
    return remember(eval, key, module);
}

/* A directory without __init__.py. */
static Module *load_namespace(Eval *eval, const char *name, const char *directory) {
    struct stat status;
    if (is_in_library(directory) || stat(directory, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    const char *key = canonical(eval, directory);
    Module *module = map_get_string(&eval->modules, key);
    if (!module)
        module = remember(eval, key, module_new(eval, name, directory, NULL));
    module->is_package = true;
    return module;
}

static Module *load_package(Eval *eval, const char *name, const char *directory) {
    return load_file(eval, name, join_path(eval, directory, "__init__.py"), true);
}

/* The module `last` of a directory, under the dotted name `name`. */
static Module *load_from(Eval *eval, const char *directory, const char *name, const char *last) {
    const char *path = join_path(eval, directory, last);
    Module *module = load_package(eval, name, path);
    return module ? module : load_file(eval, name, arena_printf(eval->arena, "%s.py", path), false);
}

static void export_natives(Eval *eval, Module *module, const Native *natives) {
    for (; natives->name; natives++)
        module_set(eval, module, natives->name, native_value(eval, natives, NULL));
}

static void make_native_module(Eval *eval, void *data) {
    const char *name = data;
    Module *module = remember(eval, name, module_new(eval, name, LIBRARY, NULL));
    module->is_library = true;
    if (strcmp(name, "_prim") != 0) {
        export_natives(eval, module, builtin_module(name));
        return;
    }
    for (const Native *const *table = prim_tables; *table; table++)
        export_natives(eval, module, *table);
}

static Module *find_in_library(Eval *eval, const char *name) {
    Module *module = map_get_string(&eval->modules, name);
    if (module)
        return module;
    if (strcmp(name, "_prim") == 0 || builtin_module(name)) {
        if (!eval_in_setup(eval, make_native_module, (void *)name))
            eval_throw(eval, eval->thrown);
        return map_get_string(&eval->modules, name);
    }
    module = load_from(eval, LIBRARY, name, name);
    module = module ? module : load_from(eval, LIBRARY "/stdlib", name, name);
    return module ? remember(eval, name, module) : NULL;
}

/* The source's directory, then the import path, then the directories above the source that have a
 * child of this name on the way to it, as when a script is run from the root of its project. */
static const char *root_directory(Eval *eval, int index, const char *top) {
    const FrontendOptions *options = eval->options;
    const char *home = parent_directory(eval, options->source.path);
    if (index <= options->import_path_count)
        return index == 0 ? home : options->import_paths[index - 1];
    const char *path = arena_printf(eval->arena, "%s/", canonical(eval, home));
    const char *found = strstr(path, arena_printf(eval->arena, "/%s/", top));
    for (int i = options->import_path_count + 1; found && i < index; i++)
        found = strstr(found + 1, arena_printf(eval->arena, "/%s/", top));
    return found ? arena_strndup(eval->arena, path, (size_t)(found - path) + (found == path))
                 : NULL;
}

/* `relative` is the dotted name as a path. */
static Module *find_on_path(Eval *eval, const char *name, const char *relative) {
    const char *top = arena_strndup(eval->arena, name, strcspn(name, "."));
    Module *module = NULL;
    for (int as_namespace = 0; as_namespace < 2; as_namespace++) {
        const char *root = NULL;
        for (int i = 0; !module && (root = root_directory(eval, i, top)); i++)
            module = as_namespace ? load_namespace(eval, name, join_path(eval, root, relative))
                                  : load_from(eval, root, name, relative);
    }
    return module;
}

static bool is_identifier(const char *name) {
    return name[0] && !strpbrk(name, "./");
}

static Module *find_submodule(Eval *eval, const Module *package, const char *name) {
    char *full = arena_printf(eval->arena, "%s.%s", package->name, name);
    Module *module = load_from(eval, package->directory, full, name);
    if (!module)
        module = load_namespace(eval, full, join_path(eval, package->directory, name));
    /* The library has only a part of such packages as torchaudio, and the user may have the rest.
     */
    if (!module && package->is_library && !strchr(package->name, '.') &&
        strcmp(package->name, "torch") != 0)
        module = find_on_path(eval, full, join_path(eval, package->name, name));
    return module;
}

Module *import_submodule(Eval *eval, Module *package, const char *name) {
    if (!package->is_package || !is_identifier(name))
        return NULL;
    const String *key = value_name(eval, name).string;
    Module *module = map_get(&package->submodules, key);
    if (!module) {
        module = find_submodule(eval, package, name);
        map_put(eval->arena, &package->submodules, key, module);
    }
    return module;
}

/* Follows "a.b.c" down from a package, which may be NULL. */
static Module *descend(Eval *eval, Module *module, const char *dotted) {
    while (module && *dotted) {
        size_t length = strcspn(dotted, ".");
        const char *name = syntax_intern_bytes(&eval->syntax, dotted, length);
        Module *inner = import_submodule(eval, module, name);
        if (!inner && module->is_library) {
            Value value = module_get(eval, module, name, true);
            inner = value.kind == VALUE_MODULE ? value.object->as_module : NULL;
        }
        module = inner;
        dotted += length + (dotted[length] == '.');
    }
    return module;
}

static Module *find_absolute(Eval *eval, bool from_library, const char *dotted) {
    size_t length = strcspn(dotted, ".");
    const char *top = syntax_intern_bytes(&eval->syntax, dotted, length);
    Module *module =
        from_library || top[0] != '_' || top[1] == '_' ? find_in_library(eval, top) : NULL;
    if (!module && !from_library)
        module = find_on_path(eval, top, top);
    return descend(eval, module, dotted + length + (dotted[length] == '.'));
}

static Module *find_relative(Eval *eval, const Module *importer, const char *dotted) {
    const char *directory = importer->directory;
    const char *name = importer->name;
    size_t dots = strspn(dotted, ".");
    for (size_t i = 0; i < dots; i++) {
        const char *dot = strrchr(name, '.');
        if (dot && (i > 0 || !importer->is_package))
            name = arena_strndup(eval->arena, name, (size_t)(dot - name));
        if (i > 0)
            directory = parent_directory(eval, directory);
    }
    Module *package = load_package(eval, name, directory);
    return descend(eval, package ? package : load_namespace(eval, name, directory), dotted + dots);
}

Module *import_source_of(Eval *eval, Module *importer, const Ast *statement) {
    Module *module = map_get(&eval->import_sources, statement);
    if (module)
        return module;
    module = statement->name[0] == '.' ? find_relative(eval, importer, statement->name)
                                       : find_absolute(eval, importer->is_library, statement->name);
    map_put(eval->arena, &eval->import_sources, statement, module);
    return module;
}

Module *import_library(Eval *eval, const char *name) {
    Module *module = map_get_string(&eval->modules, name);
    module = module ? module : find_absolute(eval, true, name);
    if (!module)
        eval_limit(eval, "the library has no module '%s'", name);
    return module;
}

Value eval_library_name(Eval *eval, const char *module, const char *name) {
    Value value = module_attribute(eval, import_library(eval, module), name);
    if (!value_is_set(value))
        eval_limit(eval, "the library has no '%s.%s'", module, name);
    return value;
}

Module *import_main(Eval *eval, const FormatFile *file) {
    const char *slash = strrchr(file->path, '/');
    const char *base = slash ? slash + 1 : file->path;
    const char *name = arena_strndup(eval->arena, base, strcspn(base, "."));
    Module *module = module_new(eval, strcmp(name, "__main__") == 0 ? "model" : name,
                                parent_directory(eval, file->path), decode(eval, file));
    module->is_package = strcmp(name, "__init__") == 0;
    return remember(eval, canonical(eval, file->path), module);
}

/* Under a `try` the import fails as in Python. Elsewhere only a use of the name does. */
static Value missing(Eval *eval, const char *class, const char *message) {
    if (eval->now.handlers && eval->now.handlers->frame == eval->now.frame)
        eval_raise_gap(eval, class, message);
    return (Value){.kind = VALUE_MISSING, .string = value_str(eval, message).string};
}

static Value missing_module(Eval *eval, const char *dotted) {
    const char *top = syntax_intern_bytes(&eval->syntax, dotted, strcspn(dotted, "."));
    const char *format_hint = "; if it is a Python file of yours, give its directory with -I";
    bool is_ours = top[0] && top[0] != '_' && find_in_library(eval, top);
    return missing(eval, "ModuleNotFoundError",
                   arena_printf(eval->arena, "the module '%s' is not %s%s", dotted,
                                is_ours ? "supported" : "available", is_ours ? "" : format_hint));
}

static Value imported_name(Eval *eval, Module *source, const char *name) {
    Value module = value_object(source->object);
    Value value = eval_find_attribute(eval, module, name);
    if (value_is_set(value))
        return value;
    return missing(eval, "ImportError", attribute_absence(eval, module, name));
}

/* Running all of an installed package that the model may never use would take long, and one that
 * cannot see the user's files changes them only when it is called. */
static bool can_wait(const Module *importer, const Module *module) {
    const char *installed = strstr(module->directory, "-packages");
    if (!installed)
        return false;
    const char *package = installed + strlen("-packages");
    size_t length = (size_t)(package - module->directory);
    length += *package ? 1 + strcspn(package + 1, "/") : 0;
    return strncmp(importer->directory, module->directory, length) != 0;
}

static void run_file(Eval *eval, const Module *importer, Module *module) {
    if (module && !can_wait(importer, module))
        top_level_run(eval, module);
}

/* As in Python 3.15. */
static bool is_declared_lazy(Eval *eval, Module *importer, const char *dotted) {
    Value listed = module_peek(eval, importer, "__lazy_modules__");
    return value_is_sequence(listed) &&
           eval_truth(eval, eval_binary(eval, AST_IN, value_name(eval, dotted), listed));
}

typedef struct {
    Module *importer;
    const Ast *statement, *alias;
} Import;

static void run_files(Eval *eval, void *data) {
    const Import *import = data;
    Module *importer = import->importer;
    bool is_from = import->statement->kind == AST_IMPORT_FROM;
    const char *dotted = is_from ? import->statement->name : import->alias->name;
    if (is_declared_lazy(eval, importer, dotted))
        return;
    Module *module = NULL;
    size_t length = strspn(dotted, ".");
    for (bool is_last = false; !is_last; length++) {
        length += strcspn(dotted + length, ".");
        is_last = dotted[length] == '\0';
        const char *prefix = arena_strndup(eval->arena, dotted, length);
        module = prefix[0] == '.' ? find_relative(eval, importer, prefix)
                                  : find_absolute(eval, false, prefix);
        run_file(eval, importer, module);
    }
    if (is_from && module && !module->is_lazy &&
        !value_is_set(module_peek(eval, module, import->alias->name)))
        run_file(eval, importer, import_submodule(eval, module, import->alias->name));
}

static void while_importing(Eval *eval, void (*job)(Eval *eval, void *data), Import import) {
    import.importer->open_imports++;
    bool done = eval_protect(eval, job, &import);
    import.importer->open_imports--;
    if (!done)
        eval_throw(eval, eval->thrown);
}

void import_run_files(Eval *eval, const Ast *statement, const Ast *alias) {
    while_importing(eval, run_files, (Import){eval->now.frame->module, statement, alias});
}

static void bind_alias(Eval *eval, void *data) {
    const Import *import = data;
    Module *importer = import->importer;
    const Ast *alias = import->alias;
    bool is_from = import->statement->kind == AST_IMPORT_FROM;
    const char *dotted = is_from ? import->statement->name : alias->name;
    const char *bound = scope_alias_name(eval, alias);
    if (!importer->is_library)
        run_files(eval, data);
    Module *module = is_from ? import_source_of(eval, importer, import->statement)
                             : find_absolute(eval, importer->is_library, dotted);
    Value value = module ? value_object(module->object) : missing_module(eval, dotted);
    if (strcmp(alias->name, "*") == 0) {
        module_import_star(eval, importer, import->statement, module);
        return;
    }
    if (is_from && module) {
        value = imported_name(eval, module, alias->name);
    } else if (!is_from && !alias->items[0]) {
        const Module *top = find_absolute(eval, importer->is_library, bound);
        value = top ? value_object(top->object) : value;
    }
    frame_store(eval, bound, value);
}

void import_alias(Eval *eval, const Ast *statement, const Ast *alias) {
    eval->now.frame->node = alias;
    while_importing(eval, bind_alias, (Import){eval->now.frame->module, statement, alias});
}
