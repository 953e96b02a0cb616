#include "tests/unit/native_rig.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

Rig *rig_create(int target, PlanKind kind) {
    Rig *rig = ARENA_NEW(test_arena, Rig);
    Diag diag = {.arena = test_arena};
    rig->pool.arena = test_arena;
    rig->statement.kind = kind;
    Target *resolved = &rig->options.target;
    ck_assert(target_resolve(resolved, NULL, NULL, target < 3 ? 4 << target : 0, &diag));
    if (target == 3) {
        const char *baseline = resolved->architecture == TARGET_X86_64 ? "x86-64" : "generic";
        ck_assert(target_resolve(resolved, NULL, baseline, 0, &diag));
    }
    return rig;
}

Size rig_constant(Rig *rig, int64_t value) {
    return size_constant(&rig->pool, value);
}

Size rig_symbol(Rig *rig) {
    Size symbol = size_new_symbol(&rig->pool, "n", rig_constant(rig, 0), NULL);
    VEC_PUSH(test_arena, &rig->function.symbols, symbol);
    return symbol;
}

int rig_ref(Rig *rig, DType dtype, int rank, const Size *shape, const Size *strides, Size offset) {
    PlanRef ref = {
        .buffer = ARENA_NEW(test_arena, PlanBuffer),
        .type = {.dtype = dtype, .rank = rank},
        .offset = offset ? offset : rig_constant(rig, 0),
    };
    *ref.buffer = (PlanBuffer){.space = PLAN_OUTPUT, .index = rig->statement.refs.count};
    Size dense = rig_constant(rig, 1);
    for (int axis = rank - 1; axis >= 0; axis--) {
        ref.type.shape[axis] = shape[axis];
        ref.strides[axis] = strides ? strides[axis] : dense;
        dense = size_mul(dense, shape[axis]);
    }
    VEC_PUSH(test_arena, &rig->statement.refs, ref);
    return ref.buffer->index;
}

void rig_nest(Rig *rig, int rank, int inner, const Size *shape) {
    PlanNest *nest = ARENA_NEW(test_arena, PlanNest);
    *nest = (PlanNest){.rank = rank, .inner = inner};
    for (int axis = 0; axis < rank; axis++)
        nest->shape[axis] = shape[axis];
    rig->statement.nest = nest;
}

void rig_stage(Rig *rig, bool is_sweep) {
    PlanNest *nest = rig->statement.nest;
    VEC_PUSH(test_arena, &nest->stages,
             (PlanStage){is_sweep, nest->steps.count, nest->steps.count});
}

static int add_step(Rig *rig, PlanStep step) {
    PlanNest *nest = rig->statement.nest;
    VEC_PUSH(test_arena, &nest->steps, step);
    return VEC_LAST(&nest->stages).end++;
}

int rig_load(Rig *rig, int ref) {
    DType dtype = rig->statement.refs.items[ref].type.dtype;
    return add_step(rig, (PlanStep){.op = OP_LOAD, .dtype = dtype, .ref = ref});
}

int rig_step(Rig *rig, Op op, DType dtype, int first, int second) {
    return add_step(rig, (PlanStep){.op = op, .dtype = dtype, .operands = {first, second}});
}

void rig_store(Rig *rig, int ref, int step) {
    DType dtype = rig->statement.refs.items[ref].type.dtype;
    add_step(rig, (PlanStep){.op = OP_STORE, .dtype = dtype, .operands = {step}, .ref = ref});
}

typedef struct {
    char *start;
    size_t bytes;
} Mapping;

static void unmap(void *resource) {
    const Mapping *mapping = resource;
    munmap(mapping->start, mapping->bytes);
}

void *rig_memory(Rig *rig, int ref, int64_t count) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t bytes = (size_t)(count * dtype_bytes(rig->statement.refs.items[ref].type.dtype));
    size_t usable = (bytes + page - 1) / page * page;
    Mapping *mapping = ARENA_NEW(test_arena, Mapping);
    mapping->bytes = usable + 2 * page;
    mapping->start = mmap(NULL, mapping->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mapping->start != MAP_FAILED);
    arena_defer(test_arena, unmap, mapping);
    ck_assert_int_eq(mprotect(mapping->start + page, usable, PROT_READ | PROT_WRITE), 0);
    rig->data[ref] = mapping->start + page + (rig->guards_start ? 0 : usable - bytes);
    return memset(rig->data[ref], 0xff, bytes);
}

static void destroy_jit(void *jit) {
    native_jit_destroy(jit);
}

static void compile(Rig *rig) {
    Plan plan = {0};
    Diag diag = {.arena = test_arena};
    VEC_PUSH(test_arena, &rig->function.body, &rig->statement);
    VEC_PUSH(test_arena, &plan.functions, &rig->function);
    NativeJit *jit = native_jit(&rig->entry, &plan, &rig->options, &diag);
    ck_assert_msg(jit, "%s", diag.message);
    arena_defer(test_arena, destroy_jit, jit);
}

void rig_run(Rig *rig) {
    if (!rig->entry)
        compile(rig);
    RtCall call = {.sizes = rig->sizes, .outputs = rig->data, .threads = 1};
    ck_assert(rig->entry(&call));
}
