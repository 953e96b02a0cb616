/* The pickle machine, for protocols 2 to 5. Python's pickletools module lists the instructions. */
#include "formats/unpickle.h"

#include <stdlib.h>
#include <string.h>

enum { NEWEST_PROTOCOL = 5, SIZE_OF_FRAME_LENGTH = 8 };

typedef struct {
    PickleStore *store;
    Arena *arena;
    const unsigned char *at, *end;
    VEC(Pickle *) stack;
    VEC(int) marks; /* heights of the stack */
    Map memo;
    uint64_t memo_count;
    Pickle *none; /* stands in for a missing operand, so that only `damaged` needs checking */
    bool damaged;
} Machine;

Pickle *pickle_new(Arena *arena, PickleKind kind) {
    Pickle *value = ARENA_NEW(arena, Pickle);
    value->kind = kind;
    return value;
}

Pickle *pickle_get(const Pickle *dict, const char *key) {
    if (!dict || dict->kind != PICKLE_DICT)
        return NULL;
    for (int i = dict->items.count - 2; i >= 0; i -= 2) {
        const Pickle *candidate = dict->items.items[i];
        if (candidate->kind == PICKLE_STRING && strcmp(candidate->text, key) == 0)
            return dict->items.items[i + 1];
    }
    return NULL;
}

static bool require(Machine *machine, bool condition) {
    machine->damaged |= !condition;
    return condition;
}

/* Operands in the instruction stream. */

static const unsigned char *take_bytes(Machine *machine, uint64_t count) {
    if (!require(machine, count <= (uint64_t)(machine->end - machine->at)))
        return NULL;
    machine->at += count;
    return machine->at - count;
}

static uint64_t take_number(Machine *machine, size_t width) {
    const unsigned char *bytes = take_bytes(machine, width);
    return bytes ? format_little_endian(bytes, width) : 0;
}

static const char *take_line(Machine *machine) {
    const unsigned char *start = machine->at;
    const unsigned char *newline = memchr(start, '\n', (size_t)(machine->end - start));
    if (!require(machine, newline != NULL))
        return "";
    machine->at = newline + 1;
    return arena_strndup(machine->arena, (const char *)start, (size_t)(newline - start));
}

/* The stack. */

static int floor_of(const Machine *machine) {
    return machine->marks.count > 0 ? VEC_LAST(&machine->marks) : 0;
}

static Pickle *top(Machine *machine) {
    bool present = require(machine, machine->stack.count > floor_of(machine));
    return present ? VEC_LAST(&machine->stack) : machine->none;
}

static Pickle *pop(Machine *machine) {
    Pickle *value = top(machine);
    machine->stack.count -= machine->stack.count > floor_of(machine);
    return value;
}

static Pickle *push(Machine *machine, Pickle *value) {
    VEC_PUSH(machine->arena, &machine->stack, require(machine, value) ? value : machine->none);
    return VEC_LAST(&machine->stack);
}

static Pickle *push_new(Machine *machine, PickleKind kind) {
    return push(machine, pickle_new(machine->arena, kind));
}

/* Forgets the last mark, and gives the number of values above it. */
static int close_mark(Machine *machine) {
    if (!require(machine, machine->marks.count > 0))
        return 0;
    return machine->stack.count - machine->marks.items[--machine->marks.count];
}

static void move_items(Machine *machine, Pickle *container, int count) {
    if (!require(machine, count <= machine->stack.count - floor_of(machine)))
        return;
    machine->stack.count -= count;
    for (int i = 0; i < count; i++)
        VEC_PUSH(machine->arena, &container->items, machine->stack.items[machine->stack.count + i]);
}

/* Instructions. */

static void push_string(Machine *machine, PickleKind kind, size_t width) {
    uint64_t length = take_number(machine, width);
    const unsigned char *bytes = take_bytes(machine, length);
    if (!bytes)
        return;
    Pickle *string = push_new(machine, kind);
    string->text = arena_strndup(machine->arena, (const char *)bytes, length);
    string->length = length;
}

/* Two's complement of any length. */
static void push_long(Machine *machine, size_t width) {
    uint64_t length = take_number(machine, width);
    const unsigned char *bytes = take_bytes(machine, length);
    if (!bytes)
        return;
    bool negative = length > 0 && bytes[length - 1] > INT8_MAX;
    if (length <= sizeof(int64_t)) {
        int64_t *integer = &push_new(machine, PICKLE_INT)->integer;
        *integer = negative ? -1 : 0;
        memcpy(integer, bytes, length);
        return;
    }
    double real = negative ? -1 : 0;
    for (uint64_t i = length; i-- > 0;)
        real = (real * (UINT8_MAX + 1)) + bytes[i];
    push_new(machine, PICKLE_FLOAT)->real = real;
}

static void push_int(Machine *machine, PickleKind kind, int64_t integer) {
    push_new(machine, kind)->integer = integer;
}

static void push_float(Machine *machine) {
    uint64_t bits = __builtin_bswap64(take_number(machine, sizeof bits));
    memcpy(&push_new(machine, PICKLE_FLOAT)->real, &bits, sizeof bits);
}

static void push_container(Machine *machine, PickleKind kind, int count) {
    Pickle *container = pickle_new(machine->arena, kind);
    move_items(machine, container, count);
    push(machine, container);
}

static void extend(Machine *machine, PickleKind kind, int count) {
    if (!require(machine, count < machine->stack.count - floor_of(machine)))
        return;
    Pickle *container = machine->stack.items[machine->stack.count - 1 - count];
    if (container->kind == PICKLE_OBJECT) /* of a subclass of dict or list */
        *container = (Pickle){.kind = kind};
    if (require(machine, container->kind == kind && (kind != PICKLE_DICT || count % 2 == 0)))
        move_items(machine, container, count);
}

static void push_global(Machine *machine, const char *module, const char *name) {
    if (!require(machine, module && name))
        return;
    size_t length = strlen(module) + 1 + strlen(name);
    if (!require(machine,
                 length <= FORMAT_MOST_KEY_BYTES && format_spend(machine->store->reader, length)))
        return;
    Pickle *global = push_new(machine, PICKLE_GLOBAL);
    global->text = arena_printf(machine->arena, "%s.%s", module, name);
    global->length = length;
}

static void name_global_inline(Machine *machine) {
    const char *module = take_line(machine);
    push_global(machine, module, take_line(machine));
}

static void name_global_from_stack(Machine *machine) {
    const char *name = pop(machine)->text;
    push_global(machine, pop(machine)->text, name);
}

static void reduce(Machine *machine) {
    Pickle *arguments = pop(machine);
    const Pickle *callable = pop(machine);
    if (arguments->kind != PICKLE_TUPLE) {
        /* TorchScript gives an enum its value alone. */
        Pickle *value = arguments;
        arguments = pickle_new(machine->arena, PICKLE_TUPLE);
        VEC_PUSH(machine->arena, &arguments->items, value);
    }
    if (!machine->damaged)
        push(machine, pickle_rebuild(machine->store, callable, arguments));
}

static void set_state(Machine *machine) {
    Pickle *state = pop(machine);
    Pickle *target = top(machine);
    if (target->kind == PICKLE_OBJECT)
        target->state = state;
}

/* A storage stays on the stack as its id. The legacy format also wraps a module's class in one. */
static void load_persistent(Machine *machine) {
    Pickle *id = pop(machine);
    const char *tag = id->items.count > 1 ? id->items.items[0]->text : NULL;
    if (tag && strcmp(tag, "module") == 0)
        push(machine, id->items.items[1]);
    else if (!machine->damaged)
        push(machine, pickle_declare_storage(machine->store, id) ? id : NULL);
}

static void remember(Machine *machine, uint64_t index) {
    map_put_bytes(machine->arena, &machine->memo, &index, sizeof index, top(machine));
    machine->memo_count++;
}

static void recall(Machine *machine, uint64_t index) {
    push(machine, map_get_bytes(&machine->memo, &index, sizeof index));
}

static void refuse_instruction(Machine *machine, int instruction) {
    machine->damaged = true;
    format_fail(machine->store->reader,
                "its pickle is damaged, or older than protocol 2 "
                "(instruction 0x%02x)",
                (unsigned)instruction);
}

static void execute(Machine *machine, int instruction) {
    switch (instruction) {
    case 0x80: /* PROTO */ require(machine, take_number(machine, 1) <= NEWEST_PROTOCOL); break;
    case 0x95: /* FRAME */ take_bytes(machine, SIZE_OF_FRAME_LENGTH); break;
    case '(': /* MARK */ VEC_PUSH(machine->arena, &machine->marks, machine->stack.count); break;
    case '0': /* POP */ pop(machine); break;
    case '1': /* POP_MARK */ machine->stack.count -= close_mark(machine); break;
    case '2': /* DUP */ push(machine, top(machine)); break;

    case 'N': /* NONE */ push(machine, machine->none); break;
    case 0x88: /* NEWTRUE */ push_int(machine, PICKLE_BOOL, 1); break;
    case 0x89: /* NEWFALSE */ push_int(machine, PICKLE_BOOL, 0); break;
    case 'I': /* INT */ push_int(machine, PICKLE_INT, strtoll(take_line(machine), NULL, 10)); break;
    case 'J': /* BININT */ push_int(machine, PICKLE_INT, (int32_t)take_number(machine, 4)); break;
    case 'K': /* BININT1 */ push_int(machine, PICKLE_INT, (int)take_number(machine, 1)); break;
    case 'M': /* BININT2 */ push_int(machine, PICKLE_INT, (int)take_number(machine, 2)); break;
    case 0x8a: /* LONG1 */ push_long(machine, 1); break;
    case 0x8b: /* LONG4 */ push_long(machine, 4); break;
    case 'G': /* BINFLOAT */ push_float(machine); break;

    case 'U': /* SHORT_BINSTRING */
    case 0x8c: /* SHORT_BINUNICODE */ push_string(machine, PICKLE_STRING, 1); break;
    case 'T': /* BINSTRING */
    case 'X': /* BINUNICODE */ push_string(machine, PICKLE_STRING, 4); break;
    case 0x8d: /* BINUNICODE8 */ push_string(machine, PICKLE_STRING, 8); break;
    case 'C': /* SHORT_BINBYTES */ push_string(machine, PICKLE_BYTES, 1); break;
    case 'B': /* BINBYTES */ push_string(machine, PICKLE_BYTES, 4); break;
    case 0x8e: /* BINBYTES8 */
    case 0x96: /* BYTEARRAY8 */ push_string(machine, PICKLE_BYTES, 8); break;

    case ')': /* EMPTY_TUPLE */ push_new(machine, PICKLE_TUPLE); break;
    case 0x85: /* TUPLE1 */ push_container(machine, PICKLE_TUPLE, 1); break;
    case 0x86: /* TUPLE2 */ push_container(machine, PICKLE_TUPLE, 2); break;
    case 0x87: /* TUPLE3 */ push_container(machine, PICKLE_TUPLE, 3); break;
    case 't': /* TUPLE */ push_container(machine, PICKLE_TUPLE, close_mark(machine)); break;
    case ']': /* EMPTY_LIST */
    case 0x8f: /* EMPTY_SET */ push_new(machine, PICKLE_LIST); break;
    case 'l': /* LIST */
    case 0x91: /* FROZENSET */ push_container(machine, PICKLE_LIST, close_mark(machine)); break;
    case 'a': /* APPEND */ extend(machine, PICKLE_LIST, 1); break;
    case 'e': /* APPENDS */
    case 0x90: /* ADDITEMS */ extend(machine, PICKLE_LIST, close_mark(machine)); break;
    case '}': /* EMPTY_DICT */ push_new(machine, PICKLE_DICT); break;
    case 's': /* SETITEM */ extend(machine, PICKLE_DICT, 2); break;
    case 'u': /* SETITEMS */ extend(machine, PICKLE_DICT, close_mark(machine)); break;

    case 'q': /* BINPUT */ remember(machine, take_number(machine, 1)); break;
    case 'r': /* LONG_BINPUT */ remember(machine, take_number(machine, 4)); break;
    case 0x94: /* MEMOIZE */ remember(machine, machine->memo_count); break;
    case 'h': /* BINGET */ recall(machine, take_number(machine, 1)); break;
    case 'j': /* LONG_BINGET */ recall(machine, take_number(machine, 4)); break;

    case 'c': /* GLOBAL */ name_global_inline(machine); break;
    case 0x93: /* STACK_GLOBAL */ name_global_from_stack(machine); break;
    case 'R': /* REDUCE */
    case 0x81: /* NEWOBJ */ reduce(machine); break;
    case 0x92: /* NEWOBJ_EX, whose keyword arguments are dropped */
        pop(machine);
        reduce(machine);
        break;
    case 'b': /* BUILD */ set_state(machine); break;
    case 'Q': /* BINPERSID */ load_persistent(machine); break;
    default: refuse_instruction(machine, instruction);
    }
}

Pickle *pickle_read(PickleStore *store, const FormatFile *file, size_t *position) {
    Arena *arena = store->reader->arena;
    Machine machine = {.store = store,
                       .arena = arena,
                       .at = file->bytes + *position,
                       .end = file->bytes + file->length,
                       .none = pickle_new(arena, PICKLE_NONE)};
    for (int steps = 0; !machine.damaged && machine.at < machine.end; steps++) {
        int instruction = *machine.at++;
        if (instruction == '.' && machine.stack.count > 0) { /* STOP */
            *position = (size_t)(machine.at - file->bytes);
            return VEC_LAST(&machine.stack);
        }
        if (steps == FORMAT_MOST_PICKLE_STEPS) {
            format_fail(store->reader,
                        "its pickle is past the limit of %d instructions; save the "
                        "state_dict alone",
                        FORMAT_MOST_PICKLE_STEPS);
            return NULL;
        }
        execute(&machine, instruction);
    }
    format_fail(store->reader, "its pickle is damaged or cut short at byte %td",
                machine.at - file->bytes);
    return NULL;
}
