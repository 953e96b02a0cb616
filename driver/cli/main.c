/* Picks a command, and turns its outcome into a message and an exit status. */
#include "driver/cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const CliCommand commands[] = {
    {"compile", CLI_COMPILE, cli_compile, "SOURCE [options] -o libnet.so",
     "Compile a model to a native library and its header"},
    {"run", CLI_RUN, cli_run, "TARGET --data IN [-o OUT] [options]",
     "Run a model, and save or summarise its results"},
    {"check", CLI_CHECK, cli_check, "TARGET --data IN --expect OUT [options]",
     "Run a model, and compare its results with known ones"},
    {"bench", CLI_BENCH, cli_bench, "TARGET [--data IN] [options]", "Time a model's calls"},
    {"inspect", CLI_INSPECT, cli_inspect, "TARGET [options]",
     "Show a model's signature, modules, weights, state, cost and CPU needs"},
    {"opt", CLI_OPT, cli_opt, "FILE.ir --passes A,B [options]",
     "Run passes over IR text, for working on the compiler"},
};

static void print_overview(FILE *stream) {
    fputs("usage: rnnc COMMAND ...\n\n"
          "rnnc compiles recurrent PyTorch models to fast native code.\n\n",
          stream);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nFor example:\n"
          "  rnnc compile net.py --model 'Net(40, 128)' --weights net.safetensors \\\n"
          "      --inputs 'f32[T, B, 40]' -o libnet.so\n\n"
          "`rnnc COMMAND --help` lists a command's options, and `rnnc --version` the release.\n",
          stream);
}

bool cli_misuse(Cli *cli, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(cli->arena, format, arguments);
    va_end(arguments);
    cli->is_misused = true;
    return diag_error(&cli->diag, NULL, "%s", message);
}

bool cli_succeeded(Cli *cli, RnncStatus status, const RnncError *error) {
    if (status == RNNC_OK)
        return true;
    if (!strstr(error->message, "error: "))
        return diag_error(&cli->diag, NULL, "%s", error->message);
    cli->diag.message = arena_strdup(cli->arena, error->message);
    return false;
}

typedef struct {
    Cli cli;
    int count;
    char **arguments;
} Invocation;

static bool invoke(void *data) {
    Invocation *invocation = data;
    Cli *cli = &invocation->cli;
    if (!cli_parse(cli, invocation->count, invocation->arguments))
        return false;
    if (cli->wants_help)
        cli_print_help(cli->command);
    else if (!cli->command->run(cli))
        return false;
    return fflush(stdout) == 0 && !ferror(stdout)
               ? true
               : diag_error(&cli->diag, NULL, "cannot write the output: %s", strerror(errno));
}

static int report_failure(const Cli *cli) {
    const char *message = cli->diag.message ? cli->diag.message : "error: out of memory";
    bool has_position = strncmp(message, "error: ", strlen("error: ")) != 0;
    fflush(stdout);
    fprintf(stderr, "%s%s\n", has_position ? "" : "rnnc: ", message);
    if (!cli->is_misused)
        return EXIT_FAILURE;
    fprintf(stderr, "usage: rnnc %s %s\n`rnnc %s --help` lists the options.\n", cli->command->name,
            cli->command->synopsis, cli->command->name);
    return EXIT_USAGE;
}

static int run_command(const CliCommand *command, int count, char **arguments) {
    Arena *arena = arena_create();
    Invocation invocation = {
        {.arena = arena, .diag = {.arena = arena}, .command = command}, count, arguments};
    bool succeeded = arena && arena_guard(arena, invoke, &invocation);
    int status = succeeded ? EXIT_SUCCESS : report_failure(&invocation.cli);
    arena_destroy(arena);
    return status;
}

int main(int count, char **arguments) {
    /* A limit on file size then fails a write, as a full disk does, and temporary files go. */
    signal(SIGXFSZ, SIG_IGN);
    const char *first = count > 1 ? arguments[1] : "";
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(first, commands[i].name) == 0)
            return run_command(&commands[i], count - 2, arguments + 2);
    if (strcmp(first, "--version") == 0) {
        printf("rnnc %s\n", rnnc_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (*first)
        fprintf(stderr, "rnnc: error: unknown command '%s'\n", first);
    print_overview(stderr);
    return EXIT_USAGE;
}
