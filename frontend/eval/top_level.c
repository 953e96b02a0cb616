/* Running a module's top level. A statement that cannot run is an error only if the model uses
 * something that it might have changed: see rehearsal.h. */
#include "frontend/eval/module.h"
#include "frontend/eval/rehearsal.h"

/* Most long statements are training or a test. If one is needed after all, the compilation starts
 * again and allows it. */
enum { STEPS_ON_TRIAL = 300000 };

static const char *place_name(Eval *eval, const Location *where) {
    return arena_printf(eval->arena, "%s:%d:%d", where->source->path, where->line, where->column);
}

void top_level_allow(Eval *eval, const Location *statement) {
    map_put_string(eval->arena, &eval->allowed, place_name(eval, statement), statement);
}

static int64_t allowance(Eval *eval, const Unit *unit) {
    bool is_allowed = eval->allowed.count > 0 &&
                      map_get_string(&eval->allowed, place_name(eval, &unit->statement->where));
    return is_allowed || unit->module->is_lazy || unit->alias ? 0 : STEPS_ON_TRIAL;
}

static void run_statement(Eval *eval, void *data) {
    const Unit *unit = data;
    if (unit->alias)
        import_alias(eval, unit->statement, unit->alias);
    else
        eval_statement(eval, unit->statement);
}

/* An import is put off only when it is first reached. */
static void run_files(Eval *eval, void *data) {
    Unit *unit = data;
    import_run_files(eval, unit->statement, unit->alias);
    unit->is_put_off = !unit->is_put_off && import_can_be_put_off(eval, unit);
}

Failure *failure_take(Eval *eval, const Ast *statement) {
    Thrown thrown = eval->thrown;
    if (eval->is_exhausted)
        eval_throw(eval, thrown);
    Failure failure = {statement, thrown, .report = eval->syntax.diag->message};
    eval->syntax.diag->message = NULL;
    eval->module->sizes.overflowed = false;
    failure.thrown.message = thrown_message(eval, &thrown);
    /* In Python this would have failed at import, so no `except` around a use may catch it. */
    if (thrown.kind == THROW_EXCEPTION)
        failure.thrown.kind = THROW_UNSUPPORTED;
    if (thrown.kind == THROW_OVERRUN && !thrown.overrun)
        failure.thrown.overrun = &statement->where;
    return arena_copy(eval->arena, &failure, sizeof failure);
}

typedef struct {
    Eval *eval;
    Module *module;
    const Failure *failure;
} Blame;

static void blame_name(const char *name, void *data) {
    const Blame *blame = data;
    doubt_global(blame->eval, module_cell(blame->eval, blame->module, name), blame->failure);
}

/* Each gets a third of the spare memory, so that those that run away leave some for the model. */
RehearsalBounds rehearsal_prepare(Eval *eval) {
    enum { RESERVED_BYTES = 384 << 20, LEAST_BYTES = 256 << 10 };
    eval_library_name(eval, "_rehearsal", "defaults"); /* what it makes itself leaves no trap */
    size_t used = arena_footprint(eval->arena);
    size_t claimed = used + RESERVED_BYTES;
    size_t spare = eval->most_bytes > claimed ? eval->most_bytes - claimed : 0;
    return (RehearsalBounds){eval->steps_left, used + LEAST_BYTES + spare / 3};
}

static void rehearse(Eval *eval, const Unit *unit, const Failure *failure) {
    const Ast *node = unit->alias ? unit->alias : unit->statement;
    eval->now.rehearsed = failure;
    eval->now.rehearsal = rehearsal_prepare(eval);
    Stretch stretch = doubt_begin(eval);
    if (!unit->alias)
        rehearse_try(eval, run_statement, (void *)unit);
    if (rehearsal_is_too_long(eval))
        doubt_variables(eval, unit->module);
    if (unit->alias || rehearsal_is_too_long(eval))
        scope_each_binding(eval, node, rehearse_unknown_name, eval);
    doubt_end_statement(eval, stretch);
    scope_each_binding(eval, node, blame_name, &(Blame){eval, unit->module, failure});
}

static bool is_salvaged(Eval *eval, const Unit *unit, const Failure *failure) {
    if (unit->alias || failure->thrown.kind == THROW_OVERRUN)
        return false;
    Checkpoint start = heap_checkpoint(eval);
    if (salvage(eval, allowance(eval, unit), run_statement, (void *)unit)) {
        heap_commit(eval, start);
        return true;
    }
    failure_take(eval, unit->statement);
    heap_rollback(eval, start);
    return false;
}

static void run_or_rehearse(Eval *eval, const Unit *unit) {
    const struct Watched *watched = eval->watched;
    Checkpoint start = heap_checkpoint(eval);
    if (eval_within(eval, allowance(eval, unit), run_statement, (void *)unit)) {
        heap_commit(eval, start);
        return;
    }
    const Failure *failure = failure_take(eval, unit->statement);
    heap_rollback(eval, start);
    eval->watched = watched;
    if (!is_salvaged(eval, unit, failure)) {
        rehearse(eval, unit, failure);
        eval->watched = watched;
    }
}

static void run_unit(Eval *eval, void *data) {
    Unit *unit = data;
    Frame *frame = frame_for_module(eval, unit->module);
    frame_enter(eval, frame);
    frame->node = unit->statement;
    eval->now.unit = unit;
    /* The files go first, since one that imports this module back may need the name. If one cannot
     * be read, binding the name fails in the same way. */
    if (unit->alias && !unit->module->is_lazy && !eval_protect(eval, run_files, unit))
        failure_take(eval, unit->statement);
    if (unit->has_started || unit->is_put_off)
        return;
    unit->has_started = true;
    if (!unit->module->is_lazy)
        run_or_rehearse(eval, unit);
    else if (!eval_protect(eval, run_statement, unit))
        unit->failure = failure_take(eval, unit->statement);
}

void top_level_run_unit(Eval *eval, Unit *unit) {
    if (!unit->has_started && !eval_in_setup(eval, run_unit, unit)) {
        eval->is_exhausted |= !unit->module->is_lazy; /* or the rest of the file would be lost */
        eval_throw(eval, eval->thrown);
    }
    if (unit->failure)
        failure_throw(eval, unit->failure);
}

void top_level_run(Eval *eval, Module *module) {
    if (module->is_lazy || module->has_started)
        return;
    module->has_started = true;
    for (int i = 0; i < module->units.count; i++)
        top_level_run_unit(eval, module->units.items[i]);
}
