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

enum { STEPS_PER_PATH = 100 };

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

const char *import_canonical(Eval *eval, const char *path) {
    if (is_in_library(path))
        return path;
    /* The source chooses how many places are searched, and each takes calls of the system. */
    eval_spend(eval, STEPS_PER_PATH + (int64_t)strlen(path));
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_strdup(eval->arena, resolved) : path;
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
    const char *key = import_canonical(eval, path);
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
    const char *key = import_canonical(eval, directory);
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

typedef struct {
    VEC(const char *) all;
    const char *home; /* the source's */
} Roots;

static void add_root(Eval *eval, Roots *roots, const char *directory) {
    VEC_PUSH(eval->arena, &roots->all, directory);
}

/* It starts as ["."], and relative entries count from the source. One that is not known is left
 * out, so that a module is not found, which the error explains. */
static void add_system_path(Eval *eval, void *data) {
    Roots *roots = data;
    Values listed = value_items(eval, eval_library_name(eval, "sys", "path"));
    for (int i = 0; i < listed.count; i++) {
        Value entry = listed.items[i];
        const char *path = entry.kind == VALUE_STR ? entry.string->bytes : ".";
        add_root(eval, roots,
                 path[0] == '/'                       ? path
                 : !path[0] || strcmp(path, ".") == 0 ? roots->home
                                                      : join_path(eval, roots->home, path));
    }
}

/* The directories above the source that have a child `top` on the way to it, as when a script is
 * run from the root of its project. */
static void add_ancestors(Eval *eval, Roots *roots, const char *top) {
    const char *path = arena_printf(eval->arena, "%s/", import_canonical(eval, roots->home));
    const char *child = arena_printf(eval->arena, "/%s/", top);
    for (const char *at = strstr(path, child); at; at = strstr(at + 1, child))
        add_root(eval, roots, arena_strndup(eval->arena, path, (size_t)(at - path) + (at == path)));
}

static bool is_passed_over(Eval *eval, const char *root, const char *name) {
    if (!strstr(root, "-packages"))
        return false;
    Value package = value_str(eval, name);
    Value test = eval_library_name(eval, "_rehearsal", "is_bystander");
    return eval_truth(eval, eval_call_with(eval, test, &package, 1));
}

/* `relative` is the dotted name as a path. */
static Module *find_on_path(Eval *eval, const char *name, const char *relative) {
    const FrontendOptions *options = eval->options;
    Roots roots = {.home = parent_directory(eval, options->source.path)};
    if (!eval_in_setup(eval, add_system_path, &roots) && eval->is_exhausted)
        eval_throw(eval, eval->thrown);
    add_root(eval, &roots, roots.home);
    for (int i = 0; i < options->import_path_count; i++)
        add_root(eval, &roots, options->import_paths[i]);
    add_ancestors(eval, &roots, arena_strndup(eval->arena, name, strcspn(name, ".")));

    int count = 0;
    for (int i = 0; i < roots.all.count; i++) {
        if (!is_passed_over(eval, roots.all.items[i], name))
            roots.all.items[count++] = roots.all.items[i];
    }

    Module *module = NULL;
    for (int i = 0; !module && i < count; i++)
        module = load_from(eval, roots.all.items[i], name, relative);
    for (int i = 0; !module && i < count; i++)
        module = load_namespace(eval, name, join_path(eval, roots.all.items[i], relative));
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
    if (!is_identifier(top))
        return NULL;
    Module *module =
        from_library || top[0] != '_' || top[1] == '_' ? find_in_library(eval, top) : NULL;
    if (!module && !from_library)
        module = map_get(&eval->found_modules, top);
    if (!module && !from_library) {
        module = find_on_path(eval, top, top);
        map_put(eval->arena, &eval->found_modules, top, module);
    }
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

Module *import_find(Eval *eval, const Module *importer, const char *dotted) {
    return dotted[0] == '.' ? find_relative(eval, importer, dotted)
                            : find_absolute(eval, importer->is_library, dotted);
}

Module *import_source_of(Eval *eval, Module *importer, const Ast *statement) {
    Module *module = map_get(&eval->import_sources, statement);
    if (!module) {
        module = import_find(eval, importer, statement->name);
        map_put(eval->arena, &eval->import_sources, statement, module);
    }
    return module;
}

bool import_is_ours(Eval *eval, const char *dotted) {
    const char *top = syntax_intern_bytes(&eval->syntax, dotted, strcspn(dotted, "."));
    return top[0] && top[0] != '_' && find_in_library(eval, top);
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
    return remember(eval, import_canonical(eval, file->path), module);
}
