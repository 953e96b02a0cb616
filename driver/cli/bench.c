/* The bench command. */
#include "driver/cli/cli.h"

#include <jansson.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* In seconds. A sample spans enough calls to hide the clock's own cost. */
static const double shortest_sample = 50e-6, progress_delay = 1.5, progress_interval = 0.1;

typedef struct {
    const char *line;
    double share;
} ProfileRow;

typedef struct {
    Cli *cli;
    RnncInstance *instance;
    CliCall *call;
    int64_t calls;
    VEC(double) samples; /* microseconds per call, sorted at the end */
    VEC(ProfileRow) profile;
} Bench;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool time_calls(const Bench *bench, int64_t count, double *seconds) {
    const CliCall *call = bench->call;
    RnncError error;
    RnncStatus status = RNNC_OK;
    double start = now();
    for (int64_t i = 0; i < count && status == RNNC_OK; i++)
        status = rnnc_call(bench->instance, call->index, call->inputs, call->outputs, &error);
    *seconds = now() - start;
    return cli_succeeded(bench->cli, status, &error);
}

static int compare_samples(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool measure(Bench *bench) {
    double seconds = 0, limit = bench->cli->seconds;
    bool shows_progress = limit > progress_delay && isatty(STDERR_FILENO);
    bool succeeded = true;
    int64_t batch = 1;
    double start = now(), elapsed = 0, shown = 0;
    while (succeeded && (bench->samples.count == 0 || elapsed < limit)) {
        succeeded = time_calls(bench, batch, &seconds);
        if (bench->samples.count == 0 && seconds < shortest_sample) {
            batch *= 2;
            continue;
        }
        bench->calls += batch;
        VEC_PUSH(bench->cli->arena, &bench->samples, seconds * 1e6 / (double)batch);
        elapsed = now() - start;
        if (shows_progress && elapsed - shown > progress_interval) {
            fprintf(stderr, "\r%.1f of %g s, %lld calls", elapsed, limit, (long long)bench->calls);
            shown = elapsed;
        }
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
    if (succeeded)
        qsort(bench->samples.items, (size_t)bench->samples.count, sizeof(double), compare_samples);
    return succeeded;
}

static void keep_row(void *data, const char *line, double share) {
    Bench *bench = data;
    Arena *arena = bench->cli->arena;
    VEC_PUSH(arena, &bench->profile, (ProfileRow){arena_strdup(arena, line), share});
}

static bool profile(Bench *bench) {
    const CliCall *call = bench->call;
    RnncError error;
    RnncStatus status = rnnc_profile(bench->instance, call->index, call->inputs, call->outputs,
                                     bench->cli->seconds, keep_row, bench, &error);
    return cli_succeeded(bench->cli, status, &error);
}

static double percentile(const Bench *bench, int percent) {
    return bench->samples.items[(int64_t)bench->samples.count * percent / 100];
}

static const char *describe_inputs(Arena *arena, const CliCall *call) {
    Text text = {.arena = arena};
    for (int i = 0; i < call->method->input_count; i++) {
        const RnncTensor *input = &call->inputs[i];
        text_printf(&text, "%s%s=%s[", i ? ", " : "", call->method->inputs[i].name,
                    rnnc_type_name(input->type));
        for (int axis = 0; axis < input->rank; axis++)
            text_printf(&text, "%s%lld", axis ? ", " : "", (long long)input->shape[axis]);
        text_append(&text, "]");
    }
    return text_string(&text);
}

static bool print_json(const Bench *bench) {
    json_t *report = json_pack("{s:f, s:f, s:f, s:I, s:i}", "median_us", percentile(bench, 50),
                               "min_us", percentile(bench, 0), "p90_us", percentile(bench, 90),
                               "calls", (json_int_t)bench->calls, "threads", bench->cli->threads);
    if (bench->cli->options.profile) {
        json_t *rows = json_array();
        for (int i = 0; i < bench->profile.count; i++)
            json_array_append_new(rows,
                                  json_pack("{s:s, s:f}", "line", bench->profile.items[i].line,
                                            "share", bench->profile.items[i].share));
        json_object_set_new(report, "profile", rows);
    }
    bool printed = json_dumpf(report, stdout, JSON_REAL_PRECISION(6)) == 0 && puts("") != EOF;
    json_decref(report);
    return printed || diag_error(&bench->cli->diag, NULL, "cannot write the figures");
}

static void print_figures(const Bench *bench) {
    int threads = bench->cli->threads;
    printf("%s(%s)\n", bench->call->method->name, describe_inputs(bench->cli->arena, bench->call));
    printf("median %.2f us per call (min %.2f, p90 %.2f; %lld calls on %d thread%s)\n",
           percentile(bench, 50), percentile(bench, 0), percentile(bench, 90),
           (long long)bench->calls, threads, threads == 1 ? "" : "s");
    for (int i = 0; i < bench->profile.count; i++) {
        const ProfileRow *row = &bench->profile.items[i];
        printf("%s%5.1f%% %10.2f us  %s\n", i ? "" : "\n", 100 * row->share,
               row->share * percentile(bench, 50), row->line);
    }
}

/* Earlier data files set up the state, and the last call is the one that is timed. */
bool cli_bench(Cli *cli) {
    if (cli->sizes.count > 0 && cli->data.count > 0)
        return cli_misuse(cli, "--data decides the sizes, so --size does not apply");
    CliCalls calls = {0};
    const RnncModel *model = cli_open_target(cli);
    Bench bench = {.cli = cli, .instance = model ? cli_new_instance(cli, model) : NULL};
    if (!bench.instance || !cli_read_calls(cli, model, true, &calls))
        return false;
    for (int i = 0; i < calls.count; i++)
        if (!cli_make_call(cli, bench.instance, &calls.items[i]))
            return false;
    bench.call = &VEC_LAST(&calls);
    if ((cli->options.profile && !profile(&bench)) || !measure(&bench))
        return false;
    if (cli->json)
        return print_json(&bench);
    print_figures(&bench);
    return true;
}
