/* The inlined functions against libm in double precision.
 *
 * With --report this takes a much larger sample, and prints the table of docs/accuracy.md. */
#include "tests/unit/native_rig.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 1 << 16, SAMPLING = 4099, FINE_SAMPLING = 61 };

static double sigmoid(double x, double unused) {
    (void)unused;
    return 1 / (1 + exp(-x));
}

typedef struct {
    Op op;
    double (*unary)(double);
    double (*binary)(double, double);
    double bound; /* in units of the last place */
} Function;

static const Function functions[] = {
    {OP_EXP, exp, NULL, 1.5},   {OP_EXPM1, expm1, NULL, 2.5}, {OP_LOG, log, NULL, 1.5},
    {OP_LOG1P, log1p, NULL, 2}, {OP_TANH, tanh, NULL, 3},     {OP_SIGMOID, NULL, sigmoid, 3.5},
    {OP_ERF, erf, NULL, 2},     {OP_SIN, sin, NULL, 2.5},     {OP_COS, cos, NULL, 2.5},
    {OP_POW, NULL, pow, 2},     {OP_ATAN2, NULL, atan2, 3},
};

static const float specials[] = {0,       -0.0F,    1,        -1,        2,     -2,
                                 0.5F,    90,       -90,      1e4F,      -1e4F, 88.7F,
                                 FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN};

static Rig *typed_rig(int target, Op op, DType dtype) {
    Rig *rig = rig_create(target, PLAN_NEST);
    Size count = rig_symbol(rig);
    rig_nest(rig, 1, 0, &count);
    rig_stage(rig, false);
    for (int ref = 0; ref < 3; ref++) {
        rig_ref(rig, dtype, 1, &count, NULL, NULL);
        rig_memory(rig, ref, BATCH);
    }
    int x = rig_load(rig, 0);
    rig_store(rig, 2, rig_step(rig, op, dtype, x, rig_load(rig, 1)));
    return rig;
}

static Rig *function_rig(int target, Op op) {
    return typed_rig(target, op, DTYPE_F32);
}

/* Calls flush denormals, so any result near them may be 0. */
static double error_in_ulps(float got, double exact) {
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (got == (float)exact && (isinf(got) || got == exact))
        return 0;
    if (fabs(exact) < 2 * FLT_MIN)
        return fabsf(got) <= 2 * FLT_MIN ? 0 : INFINITY;
    return fabs(got - exact) / ldexp(1, ilogb(exact) - (FLT_MANT_DIG - 1));
}

static double worst_of_batch(Rig *rig, const Function *function, int count) {
    const float *x = rig->data[0];
    const float *y = rig->data[1];
    const float *got = rig->data[2];
    rig->sizes[0] = count;
    rig_run(rig);
    double worst = 0;
    for (int i = 0; i < count; i++) {
        double exact = function->unary ? function->unary(x[i]) : function->binary(x[i], y[i]);
        worst = fmax(worst, error_in_ulps(got[i], exact));
    }
    return worst;
}

/* Over every `step`th bit pattern. The exponents of pow spread its results over all magnitudes,
 * and the second operands of atan2 over all angles. */
static double worst_error(Rig *rig, const Function *function, int step) {
    float *x = rig->data[0];
    float *y = rig->data[1];
    double worst = 0;
    for (uint64_t next = 0; next <= UINT32_MAX;) {
        int count = 0;
        for (; count < BATCH && next <= UINT32_MAX; next += (uint64_t)step) {
            uint32_t bits = (uint32_t)next;
            memcpy(&x[count], &bits, sizeof(bits));
            if (function->op == OP_POW)
                y[count] = (float)(count % 1801 - 900) / 10 / logf(fabsf(x[count]));
            if (function->op == OP_ATAN2)
                y[count] = (float)(count % 1801 - 900) / 300 * (count % 3 ? x[count] : 1);
            count += fpclassify(x[count]) != FP_SUBNORMAL &&
                     (function->op != OP_ATAN2 || fpclassify(y[count]) != FP_SUBNORMAL);
        }
        worst = fmax(worst, worst_of_batch(rig, function, count));
    }
    return worst;
}

START_TEST(errors_stay_within_their_bounds) {
    for (int target = 0; target < RIG_TARGETS; target++)
        for (int i = 0; i < COUNT_OF(functions); i++) {
            const Function *function = &functions[i];
            double worst = worst_error(function_rig(target, function->op), function, SAMPLING);
            ck_assert_msg(worst <= function->bound, "%s on target %d is off by %g",
                          op_info(function->op)->name, target, worst);
        }
}

/* Their number is odd, so each lands in many lanes, and in the tail. */
START_TEST(special_values_are_right_in_every_lane) {
    int count = COUNT_OF(specials);
    for (int target = 0; target < RIG_TARGETS; target++)
        for (int i = 0; i < COUNT_OF(functions); i++) {
            Rig *rig = function_rig(target, functions[i].op);
            for (int k = 0; k < 3 * count * count; k++) {
                ((float *)rig->data[0])[k] = specials[k % count];
                ((float *)rig->data[1])[k] = specials[k / count % count];
            }
            ck_assert_msg(worst_of_batch(rig, &functions[i], 3 * count * count) <=
                              functions[i].bound,
                          "%s on target %d", op_info(functions[i].op)->name, target);
        }
}

static float apply(Rig *rig, float x) {
    *(float *)rig->data[0] = x;
    rig->sizes[0] = 1;
    rig_run(rig);
    return *(float *)rig->data[2];
}

START_TEST(saturation_is_exact) {
    for (int target = 0; target < RIG_TARGETS; target++) {
        Rig *squash = function_rig(target, OP_TANH);
        Rig *gate = function_rig(target, OP_SIGMOID);
        Rig *error = function_rig(target, OP_ERF);
        ck_assert(apply(squash, 0) == 0 && apply(squash, 20) == 1 && apply(squash, -20) == -1);
        ck_assert(apply(gate, 0) == 0.5F && apply(gate, 90) == 1 && apply(gate, -1e4F) == 0);
        ck_assert(apply(error, 0) == 0 && apply(error, 5) == 1 && apply(error, -5) == -1);
        for (int i = 0; i < 4096; i++)
            ck_assert(apply(squash, 6 + (float)i / 1024) <= 1);
    }
}

/* Quotients of every size, and among them whole ones and their neighbours. */
START_TEST(remainders_are_exact) {
    int count = COUNT_OF(specials);
    for (int target = 0; target < RIG_TARGETS; target++) {
        Rig *rig = function_rig(target, OP_FMOD);
        float *x = rig->data[0];
        float *y = rig->data[1];
        for (int i = 0; i < BATCH; i++) {
            bool is_special = i < count * count;
            y[i] = is_special ? specials[i / count] : ldexpf(sinf((float)i), i % 61 - 30);
            float multiple = y[i] * roundf(ldexpf(cosf((float)i), i % 41));
            x[i] = is_special ? specials[i % count]
                              : multiple * (1 + (float)(i % 3 - 1) * FLT_EPSILON);
        }
        rig->sizes[0] = BATCH;
        rig_run(rig);
        for (int i = 0; i < BATCH; i++) {
            float got = ((float *)rig->data[2])[i];
            float exact = fmodf(x[i], y[i]);
            if (isnan(exact) ? !isnan(got) : got != exact || !signbit(got) != !signbit(exact))
                ck_abort_msg("fmod(%a, %a) is not %a on target %d", x[i], y[i], got, target);
        }
    }
}

static long double wide_sigmoid(long double x) {
    return 1 / (1 + expl(-x));
}

static double wide_error_in_ulps(double got, long double exact) {
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (fabsl(exact) < 2 * DBL_MIN)
        return fabs(got) <= 2 * DBL_MIN ? 0 : INFINITY;
    if (isinf(got))
        return got == (double)exact ? 0 : INFINITY;
    return (double)(fabsl(got - exact) / ldexpl(1, ilogbl(exact) - (DBL_MANT_DIG - 1)));
}

/* Over the special values, small magnitudes, and the whole range in which exp is finite. */
START_TEST(f64_errors_stay_below_three_units) {
    const struct {
        Op op;
        long double (*exact)(long double);
    } wide[] = {{OP_EXP, expl}, {OP_EXPM1, expm1l}, {OP_TANH, tanhl}, {OP_SIGMOID, wide_sigmoid}};
    for (int target = 0; target < RIG_TARGETS; target++)
        for (int k = 0; k < COUNT_OF(wide); k++) {
            Rig *rig = typed_rig(target, wide[k].op, DTYPE_F64);
            double *x = rig->data[0];
            for (int i = 0; i < BATCH; i++)
                x[i] =
                    i < COUNT_OF(specials) ? specials[i] : ldexp(750 * sin(i), -(i % 5) * (i % 13));
            rig->sizes[0] = BATCH;
            rig_run(rig);
            double worst = 0;
            for (int i = 0; i < BATCH; i++)
                worst = fmax(worst,
                             wide_error_in_ulps(((double *)rig->data[2])[i], wide[k].exact(x[i])));
            ck_assert_msg(worst < 3, "%s on target %d is off by %g", op_info(wide[k].op)->name,
                          target, worst);
        }
}

START_TEST(report) {
    for (int i = 0; i < COUNT_OF(functions); i++) {
        const Function *function = &functions[i];
        printf("| `%s` | %.2f | %.2f |\n", op_info(function->op)->name,
               worst_error(function_rig(1, function->op), function, FINE_SAMPLING),
               worst_error(function_rig(RIG_TARGETS - 1, function->op), function, FINE_SAMPLING));
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--report") == 0)
        return SUITE_RUN("native math", report);
    return SUITE_RUN("native math", errors_stay_within_their_bounds,
                     special_values_are_right_in_every_lane, saturation_is_exact,
                     remainders_are_exact, f64_errors_stay_below_three_units);
}
