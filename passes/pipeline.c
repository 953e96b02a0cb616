/* The order of the passes. */
#include "passes/lowering.h"

#include <string.h>

typedef struct {
    const char *name;
    bool (*run)(PassContext *context);
    bool is_needed; /* by lowering, so that it runs unoptimised too */
} Pass;

/* Each of these makes work for the others, so "clean" repeats them until they find none. */
static const Pass clean_passes[] = {
    {"flatten", pass_flatten, false},   /* branches, loops and sizes that are known */
    {"simplify", pass_simplify, false}, /* local rewrites of tensor ops */
    {"hoist", pass_hoist, false},       /* what a loop does not change */
    {"cse", pass_cse, false},           /* repeated nodes */
    {"dce", pass_dce, false},           /* unused nodes and carried values */
    {"fold", pass_fold, false},         /* work on constants */
};

static bool pass_clean(PassContext *context) {
    enum { MAX_ROUNDS = 12 };
    context->changed = true;
    for (int round = 0; round < MAX_ROUNDS && context->changed; round++) {
        context->changed = false;
        for (int i = 0; i < COUNT_OF(clean_passes); i++)
            if (!clean_passes[i].run(context))
                return false;
    }
    return true;
}

static const Pass pipeline[] = {
    {"dce", pass_dce, false},
    {"reroll", pass_reroll, false},    /* a peeled first step goes back into its loop */
    {"gradient", pass_gradient, true}, /* reverse-mode differentiation */
    {"freeze", pass_freeze, true},     /* globals that nothing stores become constants */
    {"clean", pass_clean, false},
    {"flops", pass_flops, true},    /* counts the work, while loops are as they were written */
    {"slide", pass_slide, false},   /* a slice that moves along a tensor is carried as its offset */
    {"append", pass_append, false}, /* growing lists become writes into their final buffer */
    {"scale", pass_scale, false},   /* a scale after a product moves into its weights */
    {"clean", pass_clean, false},
    {"last", pass_last, false},   /* of a stack, keep the last step if only that is read */
    {"split", pass_split, false}, /* cat([x, h]) @ W becomes x @ Wx + h @ Wh */
    {"clean", pass_clean, false},
    {"reassociate", pass_reassociate, false}, /* sums add the recurrent terms last */
    {"clean", pass_clean, false},
    {"batch", pass_batch, false}, /* products off the recurrence run for many steps at once */
    {"clean", pass_clean, false},
    {"merge", pass_merge, false}, /* products that share their left operand */
    {"clean", pass_clean, false},
    {"pack", pass_pack, true}, /* right operands take the layout of the matrix kernels */
    {"clean", pass_clean, false},
    {"push-views", pass_push_views, false}, /* ahead of pointwise ops, which can then fuse */
    {"cse", pass_cse, false},
    {"dce", pass_dce, false},
    {"fuse", pass_fuse, false}, /* pointwise ops and reductions become loop nests */
    {"dce", pass_dce, false},
    {"lift-views", pass_lift_views, false}, /* ahead of writes, which can then be in place */
};

static bool is_printed(const PassContext *context, const char *name) {
    const char *wanted = context->options->print_after;
    if (!wanted || !context->options->log)
        return false;
    if (strcmp(wanted, "all") != 0 && strcmp(wanted, name) != 0)
        return false;
    text_printf(context->options->log, "# after %s\n", name);
    return true;
}

static bool sizes_fit(PassContext *context) {
    return !context->module->sizes.overflowed ||
           diag_error(context->diag, NULL, "a size is too large or too complex");
}

static bool run_pass(PassContext *context, const Pass *pass) {
    if (!pass->run(context) || !sizes_fit(context))
        return false;
    if (is_printed(context, pass->name))
        ir_print(context->options->log, context->module);
    Diag fault = {.arena = context->diag->arena};
    return ir_verify(context->module, &fault) ||
           diag_error(context->diag, NULL, "internal error: the pass '%s' left invalid IR:\n%s",
                      pass->name, fault.message);
}

static Plan *run_planner(PassContext *context) {
    Plan *plan = plan_module(context);
    if (!plan || !sizes_fit(context))
        return NULL;
    if (is_printed(context, "plan"))
        plan_print(context->options->log, plan);
    return plan;
}

static const Pass *find_in(const Pass *passes, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(passes[i].name, name) == 0)
            return &passes[i];
    return NULL;
}

static void list_names(Text *out, const Pass *passes, int count) {
    for (int i = 0; i < count; i++)
        if (find_in(passes, count, passes[i].name) == &passes[i])
            text_printf(out, "%s, ", passes[i].name);
}

static bool check_print_after(const PassOptions *options, Diag *diag) {
    const char *name = options->print_after;
    if (!name || strcmp(name, "all") == 0 || strcmp(name, "plan") == 0 ||
        find_in(pipeline, COUNT_OF(pipeline), name))
        return true;
    Text names = {.arena = diag->arena};
    list_names(&names, pipeline, COUNT_OF(pipeline));
    return diag_error(diag, NULL, "cannot print after '%s'; choose from %splan and all", name,
                      text_string(&names));
}

Plan *passes_run(IrModule *module, const PassOptions *options, Diag *diag) {
    PassContext context = {.module = module, .options = options, .diag = diag};
    if (!check_print_after(options, diag) || !sizes_fit(&context) || !ir_verify(module, diag))
        return NULL;
    for (int i = 0; i < COUNT_OF(pipeline); i++)
        if ((options->optimise || pipeline[i].is_needed) && !run_pass(&context, &pipeline[i]))
            return NULL;
    return run_planner(&context);
}

static bool run_by_name(PassContext *context, const char *name) {
    const Pass *pass = find_in(pipeline, COUNT_OF(pipeline), name);
    if (!pass)
        pass = find_in(clean_passes, COUNT_OF(clean_passes), name);
    if (pass)
        return run_pass(context, pass);
    Text names = {.arena = context->diag->arena};
    list_names(&names, clean_passes, COUNT_OF(clean_passes));
    list_names(&names, pipeline, COUNT_OF(pipeline));
    return diag_error(context->diag, NULL, "unknown pass '%s'; choose from %sand, last, plan", name,
                      text_string(&names));
}

bool passes_run_named(IrModule *module, const char *names, const PassOptions *options, Text *out,
                      Diag *diag) {
    PassContext context = {.module = module, .options = options, .diag = diag};
    while (*names) {
        if (strcmp(names, "plan") == 0) {
            Plan *plan = run_planner(&context);
            if (plan)
                plan_print(out, plan);
            return plan != NULL;
        }
        size_t length = strcspn(names, ",");
        if (!run_by_name(&context, arena_strndup(module->arena, names, length)))
            return false;
        names += length + (names[length] == ',');
    }
    ir_print(out, module);
    return true;
}
