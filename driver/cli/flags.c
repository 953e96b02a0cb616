/* One table of flags, which feeds both the parser and --help. */
#include "driver/cli/cli.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLERS = CLI_RUN | CLI_CHECK | CLI_BENCH,
    OPENERS = CALLERS | CLI_INSPECT,
    BUILDERS = OPENERS | CLI_COMPILE,
    MOST_THREADS = 256,
};

typedef struct Flag Flag;

struct Flag {
    const char *name;
    const char *value; /* what help calls it; NULL if the flag takes none */
    int commands;
    bool (*take)(Cli *cli, const Flag *flag, const char *value);
    size_t field; /* of Cli, for the takers that several flags share */
    const char *help;
};

static void *field_of(Cli *cli, const Flag *flag) {
    return (char *)cli + flag->field;
}

static bool reject(Cli *cli, const Flag *flag, const char *value, const char *wanted) {
    return cli_misuse(cli, "%s takes %s, not '%s'", flag->name, wanted, value);
}

static bool take_string(Cli *cli, const Flag *flag, const char *value) {
    const char **field = field_of(cli, flag);
    if (*field)
        return cli_misuse(cli, "%s is given twice", flag->name);
    *field = value;
    return true;
}

static bool take_switch(Cli *cli, const Flag *flag, const char *value) {
    (void)value;
    *(bool *)field_of(cli, flag) = true;
    return true;
}

static bool take_repeated(Cli *cli, const Flag *flag, const char *value) {
    __typeof__(cli->inputs) *list = field_of(cli, flag);
    VEC_PUSH(cli->arena, list, value);
    return true;
}

static bool take_amount(Cli *cli, const Flag *flag, const char *value) {
    const char *end = NULL;
    double amount = text_parse_double(value, &end);
    *(double *)field_of(cli, flag) = amount;
    return (end != value && !*end && isfinite(amount) && amount >= 0) ||
           reject(cli, flag, value, "a number that is not negative");
}

bool cli_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && errno == 0 && *value >= least && *value <= most;
}

static bool take_threads(Cli *cli, const Flag *flag, const char *value) {
    int64_t threads = 0;
    if (!cli_parse_integer(value, 1, MOST_THREADS, &threads))
        return reject(cli, flag, value, "a number from 1 to 256");
    cli->threads = (int)threads;
    return true;
}

static bool take_seed(Cli *cli, const Flag *flag, const char *value) {
    int64_t seed = 0;
    if (!cli_parse_integer(value, 0, INT64_MAX, &seed))
        return reject(cli, flag, value, "a whole number as its seed");
    cli->options.random_weights = true;
    cli->options.seed = (uint64_t)seed;
    return true;
}

static bool take_method(Cli *cli, const Flag *flag, const char *value) {
    cli->last_method = value;
    for (int i = 0; i < cli->methods.count; i++)
        if (strcmp(cli->methods.items[i], value) == 0)
            return true;
    return take_repeated(cli, flag, value);
}

static bool take_data(Cli *cli, const Flag *flag, const char *value) {
    (void)flag;
    VEC_PUSH(cli->arena, &cli->data, (CliData){value, cli->last_method});
    return true;
}

static bool take_engine(Cli *cli, const Flag *flag, const char *value) {
    cli->engine = strcmp(value, "vm") == 0 ? RNNC_ENGINE_VM : RNNC_ENGINE_JIT;
    return cli->engine == RNNC_ENGINE_VM || strcmp(value, "jit") == 0 ||
           reject(cli, flag, value, "jit or vm");
}

static bool take_weight_type(Cli *cli, const Flag *flag, const char *value) {
    static const char *const names[] = {
        [RNNC_F32] = "f32", [RNNC_F16] = "f16", [RNNC_BF16] = "bf16", [RNNC_I8] = "int8"};
    for (int type = 0; type < COUNT_OF(names); type++) {
        if (names[type] && strcmp(value, names[type]) == 0) {
            cli->options.weight_type = (RnncType)type;
            return true;
        }
    }
    return reject(cli, flag, value, "f32, f16, bf16 or int8");
}

#define STRING(member) take_string, offsetof(Cli, member)
#define SWITCH(member) take_switch, offsetof(Cli, member)
#define REPEATED(member) take_repeated, offsetof(Cli, member)
#define AMOUNT(member) take_amount, offsetof(Cli, member)

/* These apply to a compiled library too. */
static const Flag command_flags[] = {
    {"-o", "FILE", CLI_COMPILE, STRING(output),
     "libnet.so, libnet.a or net.o; its header goes beside it"},
    {"--emit", "FORMAT", CLI_COMPILE, STRING(emit),
     "so, static or obj; or the text ir, dot, plan, llvm or asm"},
    {"--prefix", "NAME", CLI_COMPILE, STRING(options.prefix),
     "of the header's functions (default: net, for libnet.so)"},
    {"--data", "FILE", CALLERS, take_data, 0,
     "safetensors for one call, or NAME=FILE.npy; may repeat"},
    {"-o", "FILE", CLI_RUN, STRING(output), "save the last call's results as safetensors"},
    {"--expect", "FILE", CLI_CHECK, STRING(expect), "the right results, as safetensors"},
    {"--atol", "A", CLI_CHECK, AMOUNT(atol),
     "allow an error of A + R * |expected| (default: 1e-4)"},
    {"--rtol", "R", CLI_CHECK, AMOUNT(rtol), "(default: 1e-4)"},
    {"--size", "NAME=N", CLI_BENCH | CLI_INSPECT, REPEATED(sizes),
     "a named size to assume (default: 1 for B, else 100)"},
    {"--seconds", "S", CLI_BENCH, AMOUNT(seconds), "how long to measure (default: 1)"},
    {"--json", NULL, CLI_BENCH, SWITCH(json), "print the figures as JSON"},
    {"--profile", NULL, CLI_BENCH, SWITCH(options.profile),
     "attribute the time to the model's source lines"},
    {"--threads", "N", CALLERS, take_threads, 0, "(default: 1)"},
    {"--passes", "A,B", CLI_OPT, STRING(passes), "the passes to run, in order"},
    {"--method", "NAME", BUILDERS, take_method, offsetof(Cli, methods),
     "the entry point (default: forward); may repeat"},
    {"--help", NULL, BUILDERS | CLI_OPT, SWITCH(wants_help), "show this text"},
};

static const Flag compiler_flags[] = {
    {"--model", "EXPR", BUILDERS, STRING(options.model),
     "evaluated in SOURCE; gives a module or a function"},
    {"--inputs", "ARGS", BUILDERS, REPEATED(inputs),
     "each method's arguments, as in 'f32[T, B, 3], steps=6'"},
    {"--weights", "FILE", BUILDERS, STRING(options.weights.path),
     "safetensors or a torch.save checkpoint"},
    {"--weights-key", "KEY", BUILDERS, STRING(options.weights_key),
     "where in the checkpoint the state_dict is"},
    {"--random-weights", "SEED", BUILDERS, take_seed, 0, "draw the weights that no file gives"},
    {"-I", "DIR", BUILDERS, REPEATED(import_paths), "also look for imports here; may repeat"},
    {"--engine", "ENGINE", OPENERS, take_engine, 0, "jit (default) or vm"},
    {"--weight-type", "TYPE", BUILDERS | CLI_OPT, take_weight_type, 0,
     "store matrices as f32 (default), f16, bf16 or int8"},
    {"--cpu", "CPU", BUILDERS | CLI_OPT, STRING(options.cpu),
     "native (default), x86-64, x86-64-v3, x86-64-v4, ..."},
    {"--target", "TRIPLE", CLI_COMPILE | CLI_OPT, STRING(options.target),
     "aarch64-linux-gnu or x86_64-linux-gnu"},
    {"--profile", NULL, CLI_COMPILE, SWITCH(options.profile),
     "let `rnnc bench --profile` work on the library"},
    {"-O0", NULL, BUILDERS | CLI_OPT, SWITCH(options.unoptimised), "do not optimise"},
    {"--print-after", "PASS", BUILDERS | CLI_OPT, STRING(options.print_after),
     "print the IR to stderr after this pass, or all"},
};

/* A value may be attached: --name=value, or -Ivalue. */
static const Flag *match(const Cli *cli, const Flag *flags, int count, const char *argument,
                         const char **attached) {
    for (const Flag *flag = flags; flag < flags + count; flag++) {
        size_t length = strlen(flag->name);
        if (!(flag->commands & cli->command->bit) || strncmp(argument, flag->name, length) != 0)
            continue;
        const char *rest = argument + length;
        bool is_long = flag->name[1] == '-';
        if (!*rest || (flag->value && (!is_long || *rest == '='))) {
            *attached = *rest ? rest + is_long : NULL;
            return flag;
        }
    }
    return NULL;
}

static bool parse_flag(Cli *cli, int count, char **arguments, int *position) {
    const char *argument =
        strcmp(arguments[*position], "-h") == 0 ? "--help" : arguments[*position];
    const char *value = NULL;
    const Flag *flag = match(cli, command_flags, COUNT_OF(command_flags), argument, &value);
    if (!flag) {
        flag = match(cli, compiler_flags, COUNT_OF(compiler_flags), argument, &value);
        if (!flag)
            return cli_misuse(cli, "%s has no option %s", cli->command->name, argument);
        cli->compiler_flag = flag->name;
    }
    if (flag->value && !value) {
        if (*position + 1 == count)
            return cli_misuse(cli, "%s needs a value: %s", flag->name, flag->value);
        value = arguments[++*position];
    }
    return flag->take(cli, flag, value);
}

bool cli_parse(Cli *cli, int count, char **arguments) {
    cli->options = (RnncOptions)RNNC_OPTIONS_INIT;
    cli->threads = 1;
    cli->atol = cli->rtol = 1e-4;
    cli->seconds = 1;
    for (int i = 0; i < count && !cli->wants_help; i++) {
        if (arguments[i][0] == '-' && arguments[i][1]) {
            if (!parse_flag(cli, count, arguments, &i))
                return false;
        } else if (cli->target) {
            return cli_misuse(cli, "there are two files to work on: '%s' and '%s'", cli->target,
                              arguments[i]);
        } else {
            cli->target = arguments[i];
        }
    }
    return cli->target || cli->wants_help || cli_misuse(cli, "there is no file to work on");
}

static void print_flags(const CliCommand *command, const char *title, const Flag *flags,
                        int count) {
    enum { HELP_COLUMN = 25 };
    printf("\n%s:\n", title);
    for (const Flag *flag = flags; flag < flags + count; flag++) {
        if (flag->commands & command->bit) {
            int width = printf("  %s %s", flag->name, flag->value ? flag->value : "");
            printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
        }
    }
}

void cli_print_help(const CliCommand *command) {
    printf("usage: rnnc %s %s\n\n%s.\n", command->name, command->synopsis, command->summary);
    if (command->bit & OPENERS)
        puts("TARGET is a compiled library, or a SOURCE to compile first.");
    if (command->bit & BUILDERS)
        puts("SOURCE is a Python file, or a TorchScript archive, which needs no --model or "
             "--weights.");
    print_flags(command, "Options", command_flags, COUNT_OF(command_flags));
    print_flags(command, "Compiler options", compiler_flags, COUNT_OF(compiler_flags));
}
