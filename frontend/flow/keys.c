/* Dicts and attributes whose keys differ between paths. The pattern has every key, and the item of
 * one that some path lacks is a maybe with nothing in its place. */
#include "frontend/flow/widen.h"

Value keys_item(const Contents *contents, Value key, int guess) {
    int at = contents_find_key(contents, key, guess);
    return at < 0 ? value_unset() : contents->items[at];
}

static bool may_be_absent(const Pattern *item) {
    return item->kind == PATTERN_MAYBE ? !value_is_set(item->otherwise)
                                       : flow_may_be_absent(item->value);
}

bool keys_need_flag(const Pattern *item, Value value) {
    return may_be_absent(item) || flow_may_be_absent(value);
}

bool keys_have_flags(const Pattern *pattern, const Contents *contents) {
    bool has_flag = false;
    for (int i = 0; i < pattern->layout->count; i++)
        has_flag |= may_be_absent(pattern->children[i]);
    for (int i = 0; i < contents->count; i++)
        has_flag |= flow_may_be_absent(contents->items[i]);
    return has_flag;
}

const Pattern *keys_widen_item(Join *join, const Pattern *item, Value value) {
    if (item->kind == PATTERN_SAME && value_same(item->value, value))
        return item;
    bool has_flag = item->kind == PATTERN_MAYBE || item->value.kind == VALUE_MAYBE;
    if ((has_flag && !may_be_absent(item)) ||
        (value.kind == VALUE_MAYBE && !flow_may_be_absent(value))) {
        join->conflict = "it is missing on some paths and None on others; let it start as None";
        return NULL;
    }
    return pattern_widen_maybe(join, item, value, value_unset());
}

bool keys_lose_order(const Pattern *payload, Value value) {
    return value_same(payload->value, flow_unknown_order()) ||
           value_same(value, flow_unknown_order());
}

/* Other keys may be equal without being the same. */
static bool are_plain(const Contents *contents) {
    for (int i = 0; i < contents->count; i++) {
        if (contents->keys[i].kind != VALUE_STR && contents->keys[i].kind != VALUE_INT)
            return false;
    }
    return true;
}

static bool are_in_order(const Contents *contents, const Contents *all) {
    for (int i = 0, at = -1; i < contents->count; i++) {
        int next = contents_find_key(all, contents->keys[i], at + 1);
        if (next < at)
            return false;
        at = next;
    }
    return true;
}

/* The keys of `first`, and then those that only `second` has. The items mean nothing. */
static Contents both(Eval *eval, const Contents *first, const Contents *second) {
    Object *all = value_dict(eval).object;
    for (int i = 0; i < first->count + second->count; i++)
        table_set(eval, all, i < first->count ? first->keys[i] : second->keys[i - first->count],
                  value_none());
    return contents_copy(eval, &all->contents);
}

const Pattern *keys_merge(Join *join, const Pattern *pattern, const Object *table) {
    Eval *eval = join->eval;
    const Contents *old = pattern->layout, *added = heap_contents(join->side, table);
    if (!are_plain(old) || !are_plain(added))
        return NULL;
    eval_spend(eval, (int64_t)old->count * added->count / 16);
    Contents all = both(eval, old, added);
    bool is_ordered = table->holds_attributes || are_in_order(added, &all);
    if (!is_ordered && all.count > old->count) {
        all = both(eval, added, old);
        is_ordered = are_in_order(old, &all);
    }
    bool knows_as_much = is_ordered || value_is_set(pattern->children[old->count]->value);
    if (all.count == old->count && knows_as_much)
        return pattern;
    Pattern *merged = pattern_copy(join, pattern);
    merged->layout = arena_copy(eval->arena, &all, sizeof all);
    merged->count += all.count - old->count;
    merged->children = ARENA_ARRAY(eval->arena, const Pattern *, merged->count);
    for (int i = 0; i < merged->count; i++) {
        int at =
            i < all.count ? contents_find_key(old, all.keys[i], i) : old->count + i - all.count;
        merged->children[i] = at < 0 ? pattern_same(eval, value_unset()) : pattern->children[at];
    }
    if (!is_ordered)
        merged->children[all.count] = pattern_same(eval, flow_unknown_order());
    return merged;
}
