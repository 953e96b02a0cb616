/* The inspect command. */
#include "driver/cli/cli.h"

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
        int64_t elements = ports[i].is_weight;
        for (int axis = 0; axis < ports[i].rank; axis++)
            elements *= ports[i].shape[axis] < 0 ? 0 : ports[i].shape[axis];
        total += elements;
    }
    return total;
}

static void print_method(const RnncMethod *method) {
    printf("method %s\n", method->name);
    print_ports("inputs", method->inputs, method->input_count, "  ");
    print_ports("results", method->outputs, method->output_count, "  ");
    printf("  FLOPs per call: %s\n", method->flops);
    printf("  workspace bytes: %s\n\n", method->workspace);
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

bool cli_inspect(Cli *cli) {
    const RnncModel *model = cli_open_target(cli);
    if (!model)
        return false;
    const RnncInfo *info = rnnc_model_info(model);
    for (int i = 0; i < cli->methods.count; i++)
        if (rnnc_model_find_method(model, cli->methods.items[i]) < 0)
            return diag_error(&cli->diag, NULL, "%s has no method '%s'", cli->target,
                              cli->methods.items[i]);
    for (int i = 0; i < info->method_count; i++)
        print_method(&info->methods[i]);
    print_outline(info->outline);
    print_ports("weights", info->weights, info->weight_count, "");
    print_ports("state", info->states, info->state_count, "");
    int64_t parameters = count_parameters(info->weights, info->weight_count) +
                         count_parameters(info->states, info->state_count);
    printf("\nparameters: %lld\n", (long long)parameters);
    printf("weight bytes: %lld\n", (long long)info->weight_bytes);
    printf("CPU needs: %s\n", *info->cpu_features ? info->cpu_features : "the baseline only");
    return true;
}
