/* The order of a set. Python promises none, but a set of ints has the same one in every run, and
 * models come to rely on it. This lays the members out as CPython's hash table would, had they been
 * added one by one. */
#include "frontend/builtins/natives.h"

enum { FIRST_SLOTS = 8, NEIGHBOURS = 9, PERTURBATION_SHIFT = 5, LARGE_SET = 50000 };

typedef struct {
    Value *slots;
    uint64_t mask;
} Table;

static uint64_t hash_of(int64_t integer) {
    int64_t hash = integer % ((INT64_C(1) << 61) - 1);
    return (uint64_t)(hash == -1 ? -2 : hash);
}

static void place(Eval *eval, Table table, Value member) {
    uint64_t perturbation = hash_of(member.integer);
    for (uint64_t at = perturbation & table.mask;;) {
        uint64_t last = at + NEIGHBOURS <= table.mask ? at + NEIGHBOURS : at;
        for (uint64_t slot = at; slot <= last; slot++) {
            if (!value_is_set(table.slots[slot])) {
                table.slots[slot] = member;
                return;
            }
        }
        eval_spend(eval, 1);
        perturbation >>= PERTURBATION_SHIFT;
        at = (5 * at + 1 + perturbation) & table.mask;
    }
}

static Table grown(Eval *eval, Table old, uint64_t count) {
    uint64_t size = FIRST_SLOTS;
    while (size <= count * (count > LARGE_SET ? 2 : 4))
        size *= 2;
    Table table = {ARENA_ARRAY(eval_arena(eval), Value, size), size - 1};
    for (uint64_t slot = 0; old.slots && slot <= old.mask; slot++) {
        if (value_is_set(old.slots[slot]))
            place(eval, table, old.slots[slot]);
    }
    return table;
}

Values builtin_set_members(Eval *eval, Object *set) {
    Values members = builtin_snapshot(eval, table_keys(eval, set));
    for (int i = 0; i < members.count; i++) {
        if (members.items[i].kind != VALUE_INT && members.items[i].kind != VALUE_BOOL)
            return members;
    }
    Table table = grown(eval, (Table){0}, 0);
    for (uint64_t count = 1; count <= (uint64_t)members.count; count++) {
        place(eval, table, members.items[count - 1]);
        if (5 * count >= 3 * table.mask)
            table = grown(eval, table, count);
    }
    int count = 0;
    for (uint64_t slot = 0; slot <= table.mask; slot++) {
        if (value_is_set(table.slots[slot]))
            table.slots[count++] = table.slots[slot];
    }
    return (Values){table.slots, count};
}
