/* The commands that only compile: compile and opt. */
#include "driver/cli/cli.h"
#include "driver/compilation.h"

#include <string.h>

static const struct {
    const char *name, *extension;
    RnncFormat format;
} formats[] = {
    {"so", ".so", RNNC_FORMAT_SHARED}, {"static", ".a", RNNC_FORMAT_STATIC},
    {"obj", ".o", RNNC_FORMAT_OBJECT}, {"ir", ".ir", RNNC_FORMAT_IR},
    {"dot", ".dot", RNNC_FORMAT_DOT},  {"plan", ".plan", RNNC_FORMAT_PLAN},
    {"llvm", ".ll", RNNC_FORMAT_LLVM}, {"asm", ".s", RNNC_FORMAT_ASSEMBLY},
};

/* Empty if there is none. That of libnet.so.1.2 is ".so". */
static const char *extension_of(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.'), *versioned = strstr(name, ".so.");
    if (versioned && versioned[3 + strspn(versioned + 3, ".0123456789")] == '\0')
        return ".so";
    return dot ? dot : "";
}

/* --emit decides, else the output's extension. Any other extension may well be that of a file which
 * the user wants to keep. */
static bool choose_format(Cli *cli, RnncFormat *format) {
    const char *extension = cli->output ? extension_of(cli->output) : "";
    *format = RNNC_FORMAT_SHARED;
    for (int i = 0; i < COUNT_OF(formats); i++) {
        if (cli->emit ? strcmp(cli->emit, formats[i].name) == 0
                      : strcmp(extension, formats[i].extension) == 0) {
            *format = formats[i].format;
            return true;
        }
    }
    if (cli->emit)
        return cli_misuse(cli, "--emit takes so, static, obj, ir, dot, plan, llvm or asm, not '%s'",
                          cli->emit);
    return !*extension ||
           cli_misuse(
               cli,
               "rnnc writes no %s files; end -o in .so, .a or .o, or choose a format with --emit",
               extension);
}

bool cli_compile(Cli *cli) {
    RnncFormat format;
    if (!choose_format(cli, &format) || !cli_complete_options(cli))
        return false;
    bool to_stdout = !cli->output || strcmp(cli->output, "-") == 0;
    if (to_stdout && format < RNNC_FORMAT_IR)
        return cli_misuse(cli, "-o must name the file to write, such as libnet.so");
    RnncError error;
    RnncStatus status =
        to_stdout ? rnnc_compile_to_text(&cli->options, format, cli_write_to_stream, stdout, &error)
                  : rnnc_compile_to_file(&cli->options, format, cli->output, &error);
    return cli_succeeded(cli, status, &error);
}

bool cli_opt(Cli *cli) {
    if (!cli_complete_options(cli))
        return false;
    RnncError error;
    RnncStatus status = driver_optimise(&cli->options, cli->passes ? cli->passes : "",
                                        cli_write_to_stream, stdout, &error);
    return cli_succeeded(cli, status, &error);
}
