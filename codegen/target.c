#include "codegen/target.h"

#include "runtime/cpu.h"

#include <string.h>

#ifdef __x86_64__
#define HOST_ARCHITECTURE TARGET_X86_64
#else
#define HOST_ARCHITECTURE TARGET_AARCH64
#endif

typedef struct {
    Target target;
    const char *names; /* the CPUs of this level, each followed by a space */
} Level;

/* LLVM aborts on a name that it does not know and its C API lists none, hence this table. */
static const Level levels[] = {
    {{TARGET_X86_64, "x86_64-linux-gnu", "x86-64", 1, "", "generic", 16, 16, false},
     "x86-64 core2 penryn "},
    {{TARGET_X86_64, "x86_64-linux-gnu", "x86-64-v2", 2, "popcnt,sse4.2", "generic", 16, 16, false},
     "x86-64-v2 nehalem westmere sandybridge ivybridge silvermont goldmont goldmont-plus tremont "
     "btver2 "},
    {{TARGET_X86_64, "x86_64-linux-gnu", "x86-64-v3", 3, "avx2,bmi2,f16c,fma", "generic", 32, 16,
      false},
     "x86-64-v3 haswell broadwell skylake alderlake raptorlake meteorlake arrowlake lunarlake "
     "gracemont sierraforest znver1 znver2 znver3 "},
    {{TARGET_X86_64, "x86_64-linux-gnu", "x86-64-v4", 4, "avx512f,avx512bw,avx512dq,avx512vl",
      "generic", 64, 32, false},
     "x86-64-v4 skylake-avx512 cascadelake cooperlake icelake-client icelake-server tigerlake "
     "rocketlake sapphirerapids emeraldrapids graniterapids znver4 znver5 "},
    {{TARGET_AARCH64, "aarch64-linux-gnu", "generic", 1, "", "generic", 16, 32, false},
     "generic cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a73 cortex-a76 cortex-a78 "
     "cortex-x1 neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2 ampere1 apple-m1 apple-m2 "},
};

static bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static bool parse_triple(const char *triple, TargetArchitecture *architecture, Diag *diag) {
    *architecture = HOST_ARCHITECTURE;
    if (!triple)
        return true;
    bool is_arm = starts_with(triple, "aarch64-") || starts_with(triple, "arm64-");
    const char *system = strstr(triple, "-linux");
    bool is_gnu = system && (strcmp(system, "-linux") == 0 || strcmp(system, "-linux-gnu") == 0);
    if (!is_gnu || !(is_arm || starts_with(triple, "x86_64-")))
        return diag_error(diag, NULL,
                          "unknown target '%s'; use x86_64-linux-gnu or aarch64-linux-gnu", triple);
    *architecture = is_arm ? TARGET_AARCH64 : TARGET_X86_64;
    return true;
}

static bool has_name(const Level *level, const char *cpu) {
    for (const char *name = level->names; *name; name = strchr(name, ' ') + 1)
        if (strcspn(name, " ") == strlen(cpu) && starts_with(name, cpu))
            return true;
    return false;
}

static bool choose_named(Target *target, TargetArchitecture architecture, const char *cpu,
                         Diag *diag) {
    Text known = {.arena = diag->arena};
    for (int i = 0; i < COUNT_OF(levels); i++) {
        if (levels[i].target.architecture != architecture)
            continue;
        *target = levels[i].target;
        if (has_name(&levels[i], cpu)) {
            if (strcmp(cpu, target->cpu) != 0)
                target->tuning = arena_strdup(diag->arena, cpu);
            return true;
        }
        text_append(&known, levels[i].names);
    }
    return diag_error(diag, NULL, "unknown CPU '%s' for %s; the names are: %snative", cpu,
                      target->triple, text_string(&known));
}

static void choose_native(Target *target, TargetArchitecture architecture) {
    bool is_host = architecture == HOST_ARCHITECTURE;
    int level = is_host ? rt_cpu_level() : 1;
    for (int i = 0; i < COUNT_OF(levels); i++)
        if (levels[i].target.architecture == architecture && levels[i].target.level == level)
            *target = levels[i].target;
    if (is_host)
        target->tuning = NULL;
}

bool target_resolve(Target *target, const char *triple, const char *cpu, int lanes, Diag *diag) {
    TargetArchitecture architecture;
    if (!parse_triple(triple, &architecture, diag))
        return false;
    if (!cpu || strcmp(cpu, "native") == 0)
        choose_native(target, architecture);
    else if (!choose_named(target, architecture, cpu, diag))
        return false;
    target->is_host = architecture == HOST_ARCHITECTURE && target->level <= rt_cpu_level();
    if (lanes != 0 && lanes != 4 && lanes != 8 && lanes != 16)
        return diag_error(diag, NULL, "RNNC_LANES must be 4, 8 or 16, not %d", lanes);
    if (lanes != 0) {
        /* As on the CPUs that have that width, so that their tiles are tested too. */
        target->vector_bytes = lanes * (int)sizeof(float);
        target->registers = lanes == 8 ? 16 : 32;
    }
    return true;
}
