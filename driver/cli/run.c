/* The commands that look at results: run and check. */
#include "driver/cli/cli.h"
#include "formats/safetensors.h"

#include <math.h>
#include <string.h>

static void print_summary(Arena *arena, const FormatTensor *result) {
    enum { FEW_ELEMENTS = 6 };
    int64_t count = format_element_count(result), unusual = 0;
    printf("%-12s %-18s", result->name, format_describe_type(arena, result));
    if (count <= FEW_ELEMENTS) {
        for (int64_t i = 0; i < count; i++)
            printf(dtype_is_float(result->dtype) ? " %.6g" : " %.0f", format_element(result, i));
        putchar('\n');
        return;
    }
    double least = NAN, most = NAN, sum = 0;
    for (int64_t i = 0; i < count; i++) {
        double element = format_element(result, i);
        least = fmin(least, element);
        most = fmax(most, element);
        sum += element;
        unusual += !isfinite(element);
    }
    printf(" min %-11.6g mean %-11.6g max %.6g", least, sum / (double)count, most);
    if (unusual > 0)
        printf("  (%lld infinite or NaN)", (long long)unusual);
    putchar('\n');
}

static bool is_an_input(const Cli *cli, const char *path) {
    for (int i = 0; i < cli->data.count; i++)
        if (format_is_same_file(path, cli->data.items[i].path))
            return true;
    const char *weights = cli->options.weights.path;
    return format_is_same_file(path, cli->target) ||
           (weights && format_is_same_file(path, weights));
}

bool cli_run(Cli *cli) {
    const char *extension = cli->output ? strrchr(cli->output, '.') : NULL;
    if (extension && strcmp(extension, ".npy") == 0)
        return cli_misuse(cli, "results are saved as safetensors, so -o cannot name a .npy file");
    if (cli->output && strcmp(cli->output, "-") == 0)
        return cli_misuse(cli, "-o must name a file; without it, a summary is printed");
    if (cli->output && is_an_input(cli, cli->output))
        return diag_error(&cli->diag, NULL, "the output %s is one of the inputs", cli->output);
    FormatTensors results = {0};
    if (!cli_run_all(cli, &results))
        return false;
    if (cli->output)
        return format_write_safetensors(&cli->diag, cli->output, &results);
    for (int i = 0; i < results.count; i++)
        print_summary(cli->arena, &results.items[i]);
    return true;
}

static bool have_same_shape(const FormatTensor *a, const FormatTensor *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, (size_t)a->rank * sizeof(int64_t)) == 0;
}

static void print_position(const FormatTensor *tensor, int64_t position) {
    int64_t stride = format_element_count(tensor);
    putchar('[');
    for (int axis = 0; axis < tensor->rank; axis++) {
        stride /= tensor->shape[axis];
        printf("%s%lld", axis ? ", " : "", (long long)(position / stride % tensor->shape[axis]));
    }
    putchar(']');
}

/* NaN matches NaN, an infinity matches itself, and integers must be equal. */
static double element_error(const FormatTensor *result, const FormatTensor *expected, int64_t i) {
    if (result->dtype == DTYPE_I64 && expected->dtype == DTYPE_I64) {
        int64_t got = ((const int64_t *)result->data)[i],
                right = ((const int64_t *)expected->data)[i];
        return got == right ? 0 : fmax(1, fabs((double)got - (double)right));
    }
    double got = format_element(result, i), right = format_element(expected, i);
    if (got == right || (isnan(got) && isnan(right)))
        return 0;
    return isfinite(got) && isfinite(right) ? fabs(got - right) : INFINITY;
}

static bool compare_elements(const Cli *cli, const FormatTensor *result,
                             const FormatTensor *expected) {
    int64_t count = format_element_count(result), wrong = 0, worst = 0;
    double largest = 0, worst_error = 0;
    for (int64_t i = 0; i < count; i++) {
        double error = element_error(result, expected, i);
        double allowed = dtype_is_float(result->dtype) && isfinite(error)
                             ? cli->atol + cli->rtol * fabs(format_element(expected, i))
                             : 0;
        largest = fmax(largest, error);
        if (error > allowed) {
            wrong++;
            worst = error > worst_error ? i : worst;
            worst_error = fmax(worst_error, error);
        }
    }
    printf("max error %-9.3g %s", largest, wrong ? "FAIL" : "ok");
    if (wrong) {
        printf(": %lld of %lld differ; at ", (long long)wrong, (long long)count);
        print_position(result, worst);
        printf(" got %.9g, expected %.9g", format_element(result, worst),
               format_element(expected, worst));
    }
    putchar('\n');
    return wrong == 0;
}

static bool compare(const Cli *cli, const FormatTensor *result, const FormatTensor *expected) {
    printf("%-12s %-18s ", result->name, format_describe_type(cli->arena, result));
    if (!expected) {
        printf("FAIL: not in %s\n", cli->expect);
        return false;
    }
    if (!have_same_shape(result, expected) ||
        dtype_is_float(result->dtype) != dtype_is_float(expected->dtype)) {
        printf("FAIL: expected %s\n", format_describe_type(cli->arena, expected));
        return false;
    }
    return compare_elements(cli, result, expected);
}

bool cli_check(Cli *cli) {
    if (!cli->expect)
        return cli_misuse(cli, "--expect must name the file of right results");
    FormatFile file;
    FormatTensors expected = {0}, results = {0};
    if (!format_read_file(&cli->diag, cli->expect, &file) ||
        !format_read_safetensors(&cli->diag, &file, &expected) || !cli_run_all(cli, &results))
        return false;
    Text failed = {.arena = cli->arena};
    for (int i = 0; i < results.count; i++) {
        const FormatTensor *result = &results.items[i];
        if (!compare(cli, result, format_find_tensor(&expected, result->name)))
            text_printf(&failed, ", %s", result->name);
    }
    for (int i = 0; i < expected.count; i++) {
        const FormatTensor *right = &expected.items[i];
        if (!format_find_tensor(&results, right->name)) {
            printf("%-12s %-18s FAIL: the model has no such result\n", right->name,
                   format_describe_type(cli->arena, right));
            text_printf(&failed, ", %s", right->name);
        }
    }
    return failed.length == 0 || diag_error(&cli->diag, NULL, "the results differ from %s in %s",
                                            cli->expect, failed.bytes + strlen(", "));
}
