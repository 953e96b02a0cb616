/* A sampling profiler: one thread repeats a call while another watches which site it is at. */
#include "runtime/cpu.h"
#include "runtime/instance.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_NANOSECONDS = 100 * 1000, MAX_LINE_TEXT = 4200 };

typedef struct {
    const RtSite *site;
    int64_t samples;
} Tally;

typedef struct {
    const RnncInstance *instance;
    Tally *tallies; /* one per site */
    atomic_bool is_done;
} Sampler;

/* The read of the site races with the call on purpose: a stale sample does no harm. */
__attribute__((no_sanitize("thread"))) static void *sample(void *data) {
    Sampler *sampler = data;
    while (!atomic_load(&sampler->is_done)) {
        nanosleep(&(struct timespec){.tv_nsec = SAMPLE_NANOSECONDS}, NULL);
        int64_t site = sampler->instance->at;
        if (site >= 0 && site < sampler->instance->program->site_count)
            sampler->tallies[site].samples++;
    }
    return NULL;
}

static int by_line(const void *left, const void *right) {
    const RtSite *a = ((const Tally *)left)->site, *b = ((const Tally *)right)->site;
    int order = strcmp(a->path ? a->path : "", b->path ? b->path : "");
    return order != 0 ? order : a->line - b->line;
}

static int by_cost(const void *left, const void *right) {
    int64_t a = ((const Tally *)left)->samples, b = ((const Tally *)right)->samples;
    return a != b ? (a < b) - (a > b) : by_line(left, right);
}

static void report_lines(Tally *tallies, int count, RnncProfileReport *report, void *data) {
    qsort(tallies, count, sizeof(*tallies), by_line);
    int lines = 0;
    int64_t total = 0;
    for (int index = 0; index < count; index++) {
        total += tallies[index].samples;
        if (lines > 0 && by_line(&tallies[lines - 1], &tallies[index]) == 0)
            tallies[lines - 1].samples += tallies[index].samples;
        else
            tallies[lines++] = tallies[index];
    }
    qsort(tallies, lines, sizeof(*tallies), by_cost);
    for (int index = 0; index < lines && tallies[index].samples > 0; index++) {
        const RtSite *site = tallies[index].site;
        char line[MAX_LINE_TEXT] = "(no source line)";
        if (site->path)
            snprintf(line, sizeof(line), "%s:%d", site->path, site->line);
        report(data, line, (double)tallies[index].samples / (double)total);
    }
}

RnncStatus rt_profile(RnncInstance *instance, int method, const RnncTensor *inputs,
                      RnncTensor *outputs, double seconds, RnncProfileReport *report, void *data,
                      RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    const RtProgram *program = instance->program;
    if (!program->stores_sites)
        return rt_error(error, RNNC_ERROR_UNSUPPORTED, "the model was not compiled for profiling");
    if (!report)
        return rt_null_argument(error, "function to report to");
    if (!isfinite(seconds) || seconds < 0)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "the seconds must be finite and not negative");

    Sampler sampler = {instance, calloc(program->site_count + 1, sizeof(Tally)), false};
    if (!sampler.tallies)
        return rt_out_of_memory(error);
    for (int site = 0; site < program->site_count; site++)
        sampler.tallies[site].site = &program->sites[site];
    pthread_t thread;
    if (!rt_start_thread(&thread, sample, &sampler)) {
        free(sampler.tallies);
        return rt_error(error, RNNC_ERROR_MEMORY, "cannot start the profiler's thread");
    }

    double end = rt_now() + seconds;
    RnncStatus status;
    do
        status = rt_call(instance, method, inputs, outputs, error);
    while (status == RNNC_OK && rt_now() < end);
    atomic_store(&sampler.is_done, true);
    pthread_join(thread, NULL);

    if (status == RNNC_OK)
        report_lines(sampler.tallies, program->site_count, report, data);
    free(sampler.tallies);
    return status;
}
