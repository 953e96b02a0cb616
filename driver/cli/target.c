/* From the command line's TARGET to a model and an instance. */
#include "driver/cli/cli.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

void cli_write_to_stream(void *data, const char *text, size_t length) {
    fwrite(text, 1, length, data);
}

/* Each --inputs goes with the --method of the same position; a single one serves them all. */
bool cli_complete_options(Cli *cli) {
    int count = cli->methods.count > 0 ? cli->methods.count : 1;
    if (cli->inputs.count > 1 && cli->inputs.count != count)
        return cli_misuse(cli, "there are %d --inputs for %d --method; give one for each",
                          cli->inputs.count, cli->methods.count);
    RnncEntry *entries = ARENA_ARRAY(cli->arena, RnncEntry, count);
    for (int i = 0; i < count; i++) {
        if (cli->methods.count > 0)
            entries[i].method = cli->methods.items[i];
        if (cli->inputs.count > 0)
            entries[i].inputs = cli->inputs.items[cli->inputs.count > 1 ? i : 0];
    }
    RnncOptions *options = &cli->options;
    options->source.path = strcmp(cli->target, "-") == 0 ? "/dev/stdin" : cli->target;
    options->entries = entries;
    options->entry_count = count;
    options->import_paths = cli->import_paths.items;
    options->import_path_count = cli->import_paths.count;
    options->log = cli_write_to_stream;
    options->log_data = stderr;
    return true;
}

/* Leaves a pipe unread, for the compiler. */
static bool is_library(const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    char magic[SELFMAG];
    bool is_elf = fread(magic, 1, SELFMAG, file) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf;
}

static void release_model(void *model) {
    rnnc_model_destroy(model);
}

static void release_instance(void *instance) {
    rnnc_instance_destroy(instance);
}

const RnncModel *cli_open_target(Cli *cli) {
    RnncModel *model = NULL;
    RnncError error;
    RnncStatus status;
    if (!is_library(cli->target)) {
        if (!cli_complete_options(cli))
            return NULL;
        status = rnnc_compile(&cli->options, cli->engine, &model, &error);
    } else if (cli->compiler_flag) {
        cli_misuse(cli, "%s is already compiled, so %s does not apply", cli->target,
                   cli->compiler_flag);
        return NULL;
    } else {
        status = rnnc_model_load(cli->target, &model, &error);
    }
    if (!cli_succeeded(cli, status, &error))
        return NULL;
    arena_defer(cli->arena, release_model, model);
    return model;
}

const RnncInfo *cli_describe_target(Cli *cli) {
    const RnncModel *model = cli_open_target(cli);
    if (model || cli->is_misused || !is_library(cli->target))
        return rnnc_model_info(model);
    const RnncInfo *info = cli_read_foreign_info(cli->arena, cli->target);
    if (info)
        cli->diag.message = NULL;
    return info;
}

const RnncMethod *cli_find_method(Cli *cli, const RnncInfo *info, const char *name) {
    Text names = {.arena = cli->arena};
    for (int i = 0; i < info->method_count; i++) {
        if (strcmp(info->methods[i].name, name) == 0)
            return &info->methods[i];
        text_printf(&names, "%s%s", i ? ", " : "", info->methods[i].name);
    }
    diag_error(&cli->diag, NULL, "%s has no method '%s'; with --method, choose from: %s",
               cli->target, name, text_string(&names));
    return NULL;
}

RnncInstance *cli_new_instance(Cli *cli, const RnncModel *model) {
    RnncInstance *instance = NULL;
    RnncError error;
    if (!cli_succeeded(cli, rnnc_instance_create(model, &instance, &error), &error))
        return NULL;
    arena_defer(cli->arena, release_instance, instance);
    RnncStatus status = rnnc_instance_set_threads(instance, cli->threads, &error);
    return cli_succeeded(cli, status, &error) ? instance : NULL;
}
