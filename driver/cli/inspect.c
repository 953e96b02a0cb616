/* The inspect command. */
#include "driver/cli/cli.h"

#include <math.h>
#include <string.h>

static void print_ports(const char *title, const RnncPort *ports, int count, const char *indent) {
    int width = 0;
    for (int i = 0; i < count; i++)
        if ((int)strlen(ports[i].name) > width)
            width = (int)strlen(ports[i].name);
    printf("%s%s:%s\n", indent, title, count > 0 ? "" : " none");
    for (int i = 0; i < count; i++) {
        const char *remark = ports[i].kind == RNNC_PORT_SEQUENCE ? "  (a list along axis 0)" : "";
        printf("%s  %-*s  %s%s\n", indent, width, ports[i].name, ports[i].type_text, remark);
    }
}

static int64_t count_parameters(const RnncPort *ports, int count) {
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        int64_t elements = 1;
        for (int axis = 0; axis < ports[i].rank; axis++)
            elements *= ports[i].shape[axis] < 0 ? 0 : ports[i].shape[axis];
        total += elements;
    }
    return total;
}

static double value_of(CliSizes *sizes, const char *formula) {
    return cli_evaluate(sizes, &formula);
}

static void print_cost(const char *title, double value, const char *formula) {
    enum { LONGEST_FORMULA = 60 };
    printf("    %-17s", title);
    printf(isnan(value) ? "depends on the data" : "%.0f", value);
    bool is_number = formula[strspn(formula, "0123456789")] == '\0';
    if (!is_number && strlen(formula) <= LONGEST_FORMULA)
        printf("  (%s)", formula);
    putchar('\n');
}

/* A step is one more along T; in a method without that size, it is a whole call. */
static double flops_per_step(CliSizes *sizes, const RnncMethod *method) {
    enum { STEPS = 720 }; /* a multiple of the usual strides, so that they average out */
    double flops = value_of(sizes, method->flops);
    for (int i = 0; i < sizes->list.count; i++) {
        if (strcmp(sizes->list.items[i].name, "T") == 0) {
            sizes->list.items[i].value += STEPS;
            flops = (value_of(sizes, method->flops) - flops) / STEPS;
            sizes->list.items[i].value -= STEPS;
        }
    }
    return flops;
}

static void print_method(const RnncMethod *method, CliSizes *sizes) {
    printf("method %s\n", method->name);
    print_ports("inputs", method->inputs, method->input_count, "  ");
    print_ports("results", method->outputs, method->output_count, "  ");

    for (int i = 0; i < method->input_count; i++)
        cli_evaluate_shape(sizes, &method->inputs[i], &(RnncTensor){0});
    double flops = value_of(sizes, method->flops), workspace = value_of(sizes, method->workspace);
    fputs("  cost", stdout);
    for (int i = 0; i < sizes->list.count; i++)
        printf("%s%s=%lld", i ? ", " : " at ", sizes->list.items[i].name,
               (long long)sizes->list.items[i].value);
    puts(":");
    print_cost("FLOPs per call", flops, method->flops);
    print_cost("FLOPs per step", flops_per_step(sizes, method), "");
    print_cost("workspace bytes", workspace, method->workspace);
    putchar('\n');
}

static void print_outline(const char *outline) {
    if (!outline || !*outline)
        return;
    puts("modules:");
    for (const char *line = outline; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length;
    }
    putchar('\n');
}

/* A weight that a method updates is listed as both. */
static void print_weights_and_state(Arena *arena, const RnncInfo *info) {
    VEC(RnncPort) weights = {0};
    for (int i = 0; i < info->weight_count; i++)
        VEC_PUSH(arena, &weights, info->weights[i]);
    for (int i = 0; i < info->state_count; i++)
        if (info->states[i].is_weight)
            VEC_PUSH(arena, &weights, info->states[i]);
    print_ports("weights", weights.items, weights.count, "");
    print_ports("state", info->states, info->state_count, "");
    printf("\nparameters: %lld\n", (long long)count_parameters(weights.items, weights.count));
    printf("weight bytes: %lld\n", (long long)info->weight_bytes);
}

/* Those that --method names, or else all. */
static bool print_methods(Cli *cli, const RnncInfo *info, CliSizes *sizes) {
    for (int i = 0; cli->methods.count == 0 && i < info->method_count; i++)
        print_method(&info->methods[i], sizes);
    for (int i = 0; i < cli->methods.count; i++) {
        const RnncMethod *method = cli_find_method(cli, info, cli->methods.items[i]);
        if (!method)
            return false;
        print_method(method, sizes);
    }
    return true;
}

bool cli_inspect(Cli *cli) {
    CliSizes sizes;
    const RnncInfo *info = cli_choose_sizes(cli, &sizes) ? cli_describe_target(cli) : NULL;
    if (!info || !print_methods(cli, info, &sizes))
        return false;
    print_outline(info->outline);
    print_weights_and_state(cli->arena, info);
    printf("CPU needs: %s\n", *info->cpu_features ? info->cpu_features : "the baseline only");
    return cli_used_all_sizes(cli, &sizes);
}
