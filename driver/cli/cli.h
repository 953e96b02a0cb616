/* The command line: a client of the public API, and of formats/ for its data files. */
#ifndef RNNC_DRIVER_CLI_CLI_H
#define RNNC_DRIVER_CLI_CLI_H

#include "formats/tensor.h"
#include "rnnc/compiler.h"

#include <stdio.h>

enum { EXIT_USAGE = 2 };

/* A set of commands has a bit for each. */
typedef enum {
    CLI_COMPILE = 1 << 0,
    CLI_RUN = 1 << 1,
    CLI_CHECK = 1 << 2,
    CLI_BENCH = 1 << 3,
    CLI_INSPECT = 1 << 4,
    CLI_OPT = 1 << 5,
} CliCommandBit;

typedef struct Cli Cli;

typedef struct {
    const char *name;
    CliCommandBit bit;
    bool (*run)(Cli *cli);
    const char *synopsis, *summary;
} CliCommand;

typedef struct {
    const char *path;   /* FILE, or NAME=FILE */
    const char *method; /* the last --method before it, or NULL */
} CliData;

struct Cli {
    Arena *arena;
    Diag diag;
    const CliCommand *command;
    bool is_misused; /* the error in `diag` is one of usage */
    bool wants_help;

    const char *target;
    RnncOptions options;
    const char *compiler_flag; /* some flag that was given, and that a library has no use for */
    VEC(const char *) methods, inputs, import_paths, sizes;
    const char *last_method;
    VEC(CliData) data;
    const char *output, *expect, *emit, *passes;
    RnncEngine engine;
    int threads;
    double atol, rtol, seconds;
    bool json;
};

/* A function here that returns false or NULL has left an error in cli->diag. */

bool cli_misuse(Cli *cli, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether `status` is RNNC_OK. */
bool cli_succeeded(Cli *cli, RnncStatus status, const RnncError *error);

/* flags.c */
bool cli_parse(Cli *cli, int count, char **arguments);
void cli_print_help(const CliCommand *command);
bool cli_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value);

/* target.c. The model and the instance end with cli->arena. */
RnncWriter cli_write_to_stream;
bool cli_complete_options(Cli *cli);
const RnncModel *cli_open_target(Cli *cli);
const RnncInfo *cli_describe_target(Cli *cli); /* also a library for another architecture */
const RnncMethod *cli_find_method(Cli *cli, const RnncInfo *info, const char *name);
RnncInstance *cli_new_instance(Cli *cli, const RnncModel *model);

/* foreign.c. NULL, with no error, unless `path` is a whole library that rnnc compiled. */
const RnncInfo *cli_read_foreign_info(Arena *arena, const char *path);

/* call.c */
typedef struct {
    int index;
    const RnncMethod *method;
    RnncTensor *inputs, *outputs;
} CliCall;

typedef VEC(CliCall) CliCalls;

/* One call per data file; without any, one call on made-up inputs if `may_invent`. */
bool cli_read_calls(Cli *cli, const RnncModel *model, bool may_invent, CliCalls *calls);

/* Allocates the call's outputs, and makes it. */
bool cli_make_call(Cli *cli, RnncInstance *instance, CliCall *call);

/* Opens the target, makes every call on one instance, and names the results of the last. */
bool cli_run_all(Cli *cli, FormatTensors *results);

/* results.c. Results keep their ports' names, but a list of run-time length gives one per item. */
void cli_name_results(Arena *arena, const CliCall *call, FormatTensors *results);

/* formula.c. A named size is what --size says; else 1 for B, and 100 for any other. */
typedef struct {
    const char *name;
    int64_t value;
    bool is_used;
} CliSize;

typedef struct {
    Arena *arena;
    VEC(CliSize) list;
} CliSizes;

bool cli_choose_sizes(Cli *cli, CliSizes *sizes);
CliSize *cli_size(CliSizes *sizes, const char *name); /* valid until the next use of `sizes` */
bool cli_used_all_sizes(Cli *cli, const CliSizes *sizes);

/* These leave no error. Where a value depends on data, they give NaN and false. */
double cli_evaluate(CliSizes *sizes, const char **formula); /* moves past what it reads */
bool cli_evaluate_shape(CliSizes *sizes, const RnncPort *port, RnncTensor *tensor);

/* invent.c */
bool cli_invent_inputs(Cli *cli, const RnncMethod *method, RnncTensor *inputs);

/* The commands. */
bool cli_compile(Cli *cli);
bool cli_run(Cli *cli);
bool cli_check(Cli *cli);
bool cli_bench(Cli *cli);
bool cli_inspect(Cli *cli);
bool cli_opt(Cli *cli);

#endif
