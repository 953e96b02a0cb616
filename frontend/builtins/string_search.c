/* The methods of str and bytes that look for a part: finding, replacing, splitting, stripping. */
#include "frontend/builtins/natives.h"

#include <string.h>

enum { NOT_FOUND = -1 };
typedef enum { FRONT = 1, BACK = 2 } End;

static bool has_at(Piece whole, Piece part, End end) {
    return part.length <= whole.length &&
           memcmp(whole.bytes + (end == FRONT ? 0 : whole.length - part.length), part.bytes,
                  part.length) == 0;
}

/* The offset of the occurrence nearest to one end. */
static ptrdiff_t search(Eval *eval, Piece whole, Piece part, End end) {
    if (end == FRONT) {
        const char *found = memmem(whole.bytes, whole.length, part.bytes, part.length);
        return found ? found - whole.bytes : NOT_FOUND;
    }
    for (; whole.length >= part.length; whole.length--) {
        eval_spend(eval, (int64_t)part.length / 16);
        if (has_at(whole, part, BACK))
            return (ptrdiff_t)(whole.length - part.length);
    }
    return NOT_FOUND;
}

/* What `self[start:end]` leaves of the arguments (self, part, start, end). False if the bounds
 * cross, when not even an empty part is found. */
static bool narrow(Eval *eval, const Arguments *arguments, Piece self, Piece *window) {
    int64_t length = piece_characters(self);
    Value first = arguments->items[2];
    int64_t start = builtin_bound(eval, first, 0, length);
    int64_t stop = builtin_bound(eval, arguments->items[3], length, length);
    if (start > stop || (value_is_given(first) && value_integer(eval, first) > length))
        return false;
    *window = piece_part(self, piece_offset(self, start), piece_offset(self, stop));
    return true;
}

Value builtin_str_contains(Eval *eval, const Arguments *arguments) {
    Piece self = piece_of(eval, arguments->items[0]);
    Value part = arguments->items[1];
    if (self.kind == VALUE_BYTES && part.kind == VALUE_INT)
        return value_bool(part.integer >= 0 && part.integer < 256 &&
                          memchr(self.bytes, (int)part.integer, self.length));
    return value_bool(search(eval, self, piece_like(eval, self, part), FRONT) != NOT_FOUND);
}

static Value find(Eval *eval, const Arguments *arguments, End end, bool raises) {
    Piece self = piece_of(eval, arguments->items[0]);
    Piece part = piece_like(eval, self, arguments->items[1]);
    Piece window = self;
    ptrdiff_t found =
        narrow(eval, arguments, self, &window) ? search(eval, window, part, end) : NOT_FOUND;
    if (found == NOT_FOUND && raises)
        eval_raise(eval, "ValueError", "substring not found");
    if (found == NOT_FOUND)
        return value_int(-1);
    return value_int(
        piece_characters(piece_part(self, 0, (size_t)(window.bytes - self.bytes + found))));
}

NATIVE_VARIANT(builtin_str_find, find, FRONT, false);
NATIVE_VARIANT(builtin_str_rfind, find, BACK, false);
NATIVE_VARIANT(builtin_str_index, find, FRONT, true);
NATIVE_VARIANT(builtin_str_rindex, find, BACK, true);

/* Takes what stands before the nearest `separator` off `*rest`, with the separator. */
static bool cut(Eval *eval, Piece *rest, Piece separator, End end, Piece *taken) {
    ptrdiff_t found = search(eval, *rest, separator, end);
    if (found == NOT_FOUND)
        return false;
    Piece left = piece_part(*rest, 0, (size_t)found);
    Piece right = piece_part(*rest, (size_t)found + separator.length, rest->length);
    *taken = end == FRONT ? left : right;
    *rest = end == FRONT ? right : left;
    return true;
}

Value builtin_str_count(Eval *eval, const Arguments *arguments) {
    Piece rest = piece_of(eval, arguments->items[0]);
    Piece part = piece_like(eval, rest, arguments->items[1]);
    if (!narrow(eval, arguments, rest, &rest))
        return value_int(0);
    if (part.length == 0)
        return value_int(piece_characters(rest) + 1);
    int64_t count = 0;
    for (Piece taken; cut(eval, &rest, part, FRONT, &taken);)
        count++;
    return value_int(count);
}

static Value has_affix(Eval *eval, const Arguments *arguments, End end) {
    Piece self = piece_of(eval, arguments->items[0]);
    if (!narrow(eval, arguments, self, &self))
        return value_bool(false);
    const Value *given = &arguments->items[1];
    Values choices = given->kind == VALUE_TUPLE ? value_items(eval, *given) : (Values){given, 1};
    for (int i = 0; i < choices.count; i++)
        if (has_at(self, piece_like(eval, self, choices.items[i]), end))
            return value_bool(true);
    return value_bool(false);
}

NATIVE_VARIANT(builtin_str_startswith, has_affix, FRONT);
NATIVE_VARIANT(builtin_str_endswith, has_affix, BACK);

static Piece drop(Piece piece, size_t bytes, End end) {
    return end == FRONT ? piece_part(piece, bytes, piece.length)
                        : piece_part(piece, 0, piece.length - bytes);
}

static Value remove_affix(Eval *eval, const Arguments *arguments, End end) {
    Piece self = piece_of(eval, arguments->items[0]);
    Piece affix = piece_like(eval, self, arguments->items[1]);
    return piece_value(eval, has_at(self, affix, end) ? drop(self, affix.length, end) : self);
}

NATIVE_VARIANT(builtin_str_removeprefix, remove_affix, FRONT);
NATIVE_VARIANT(builtin_str_removesuffix, remove_affix, BACK);

/* A negative limit is none. */
static uint64_t limit_of(Eval *eval, Value limit) {
    return value_is_set(limit) ? (uint64_t)value_integer(eval, limit) : UINT64_MAX;
}

Value builtin_str_replace(Eval *eval, const Arguments *arguments) {
    Piece rest = piece_of(eval, arguments->items[0]);
    Piece old = piece_like(eval, rest, arguments->items[1]);
    Piece new = piece_like(eval, rest, arguments->items[2]);
    uint64_t limit = limit_of(eval, arguments->items[3]);
    Text text = {.arena = eval_arena(eval)};
    Piece taken;
    for (uint64_t done = 0; done < limit && cut(eval, &rest, old, FRONT, &taken); done++) {
        if (old.length == 0 && done > 0) {
            if (rest.length == 0)
                break;
            taken.length = piece_next(rest, 0);
            rest = drop(rest, taken.length, FRONT);
        }
        eval_spend(eval, 1 + (int64_t)new.length / 16);
        text_append_bytes(&text, taken.bytes, taken.length);
        text_append_bytes(&text, new.bytes, new.length);
    }
    text_append_bytes(&text, rest.bytes, rest.length);
    return piece_value(eval, (Piece){text_string(&text), text.length, rest.kind});
}

static Piece separator_of(Eval *eval, Piece self, Value given) {
    Piece separator = piece_like(eval, self, given);
    if (separator.length == 0)
        eval_raise(eval, "ValueError", "empty separator");
    return separator;
}

static Value partition(Eval *eval, const Arguments *arguments, End end) {
    Piece rest = piece_of(eval, arguments->items[0]);
    Piece separator = separator_of(eval, rest, arguments->items[1]);
    Piece taken = rest;
    if (!cut(eval, &rest, separator, end, &taken))
        rest.length = separator.length = 0;
    Value parts[] = {piece_value(eval, end == FRONT ? taken : rest), piece_value(eval, separator),
                     piece_value(eval, end == FRONT ? rest : taken)};
    return value_tuple(eval, parts, COUNT_OF(parts));
}

NATIVE_VARIANT(builtin_str_partition, partition, FRONT);
NATIVE_VARIANT(builtin_str_rpartition, partition, BACK);

static Piece spaces_like(Piece self) {
    const char *spaces =
        self.kind == VALUE_BYTES
            ? " \t\n\v\f\r"
            : " \t\n\v\f\r\x1C\x1D\x1E\x1F\xC2\x85\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005"
              "\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000";
    return (Piece){spaces, strlen(spaces), self.kind};
}

static Piece character_at(Piece piece, End end) {
    if (end == FRONT)
        return piece_part(piece, 0, piece_next(piece, 0));
    size_t start = piece.length - 1;
    while (piece.kind == VALUE_STR && start > 0 && (piece.bytes[start] & 0xC0) == 0x80)
        start--;
    return piece_part(piece, start, piece.length);
}

/* Drops characters from one end while their being among `characters` equals `among`. */
static Piece skip(Eval *eval, Piece piece, Piece characters, bool among, End end) {
    while (piece.length > 0) {
        Piece character = character_at(piece, end);
        eval_spend(eval, (int64_t)characters.length / 16);
        if ((search(eval, characters, character, FRONT) != NOT_FOUND) != among)
            break;
        piece = drop(piece, character.length, end);
    }
    return piece;
}

static Value strip(Eval *eval, const Arguments *arguments, unsigned ends) {
    Piece self = piece_of(eval, arguments->items[0]);
    Value given = arguments->items[1];
    Piece characters = value_is_given(given) ? piece_like(eval, self, given) : spaces_like(self);
    for (End end = FRONT; end <= BACK; end++)
        if (ends & end)
            self = skip(eval, self, characters, true, end);
    return piece_value(eval, self);
}

NATIVE_VARIANT(builtin_str_strip, strip, FRONT | BACK);
NATIVE_VARIANT(builtin_str_lstrip, strip, FRONT);
NATIVE_VARIANT(builtin_str_rstrip, strip, BACK);

/* As `cut`, at a run of spaces. */
static bool cut_word(Eval *eval, Piece *rest, End end, Piece *taken) {
    Piece after = skip(eval, *rest, spaces_like(*rest), false, end);
    *taken = drop(*rest, after.length, end == FRONT ? BACK : FRONT);
    *rest = skip(eval, after, spaces_like(after), true, end);
    return taken->length > 0;
}

static Value split(Eval *eval, const Arguments *arguments, End end) {
    Value bound[2];
    builtin_bind(eval, arguments, 1, (const char *[]){"sep", "maxsplit", NULL}, bound);
    Piece rest = piece_of(eval, arguments->items[0]);
    bool at_spaces = !value_is_given(bound[0]);
    Piece separator = at_spaces ? spaces_like(rest) : separator_of(eval, rest, bound[0]);
    if (at_spaces)
        rest = skip(eval, rest, separator, true, end);
    Value parts = value_list(eval, NULL, 0);
    Piece taken;
    for (uint64_t left = limit_of(eval, bound[1]); left > 0; left--) {
        if (!(at_spaces ? cut_word(eval, &rest, end, &taken)
                        : cut(eval, &rest, separator, end, &taken)))
            break;
        list_append(eval, parts.object, piece_value(eval, taken));
    }
    if (rest.length > 0 || !at_spaces)
        list_append(eval, parts.object, piece_value(eval, rest));
    if (end == BACK)
        eval_call_method(eval, parts, "reverse", NULL, 0);
    return parts;
}

NATIVE_VARIANT(builtin_str_split, split, FRONT);
NATIVE_VARIANT(builtin_str_rsplit, split, BACK);

Value builtin_str_splitlines(Eval *eval, const Arguments *arguments) {
    Value keep_ends;
    builtin_bind(eval, arguments, 1, (const char *[]){"keepends", NULL}, &keep_ends);
    bool keeps_ends = value_is_set(keep_ends) && eval_truth(eval, keep_ends);
    Piece rest = piece_of(eval, arguments->items[0]);
    Piece line_ends = {"\r\n\v\f", rest.kind == VALUE_STR ? 4 : 2, rest.kind};
    Value lines = value_list(eval, NULL, 0);
    while (rest.length > 0) {
        Piece after = skip(eval, rest, line_ends, false, FRONT);
        size_t ending = has_at(after, piece_part(line_ends, 0, 2), FRONT) ? 2 : after.length > 0;
        Piece line = drop(rest, after.length - (keeps_ends ? ending : 0), BACK);
        list_append(eval, lines.object, piece_value(eval, line));
        rest = drop(after, ending, FRONT);
    }
    return lines;
}
