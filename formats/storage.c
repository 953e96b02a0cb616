#include "formats/storage.h"

#include <string.h>

enum { ID_CLASS = 1, ID_KEY = 2, ID_COUNT = 4, ID_LEGACY_VIEW = 5 };

typedef struct {
    const char *storage_class;
    const char *name;
    DType dtype;
    int parts; /* 2 for a complex number, which reads as a last axis of size 2 */
} ElementType;

static const ElementType element_types[] = {
    {"FloatStorage", "float32", DTYPE_F32, 1},
    {"DoubleStorage", "float64", DTYPE_F64, 1},
    {"HalfStorage", "float16", DTYPE_F16, 1},
    {"BFloat16Storage", "bfloat16", DTYPE_BF16, 1},
    {"LongStorage", "int64", DTYPE_I64, 1},
    {"IntStorage", "int32", DTYPE_I32, 1},
    {"ShortStorage", "int16", DTYPE_I16, 1},
    {"CharStorage", "int8", DTYPE_I8, 1},
    {"ByteStorage", "uint8", DTYPE_U8, 1},
    {"UntypedStorage", "uint8", DTYPE_U8, 1},
    {"BoolStorage", "bool", DTYPE_BOOL, 1},
    {"ComplexFloatStorage", "complex64", DTYPE_F32, 2},
    {"ComplexDoubleStorage", "complex128", DTYPE_F64, 2},
};

typedef struct {
    const Pickle *storage_class;
    FormatFile contents; /* no bytes until they are read or located */
} Storage;

/* Only the last part of the name counts, so torch.cuda.FloatStorage is as good as the CPU's. */
static const ElementType *find_element_type(const FormatReader *reader, const Pickle *global) {
    const char *full_name = global->kind == PICKLE_GLOBAL ? global->text : "?";
    const char *dot = strrchr(full_name, '.');
    for (int i = 0; dot && i < COUNT_OF(element_types); i++) {
        const ElementType *type = &element_types[i];
        if (strcmp(dot + 1, type->storage_class) == 0 || strcmp(dot + 1, type->name) == 0)
            return type;
    }
    format_fail(reader, "it holds a tensor of the unsupported type %s", full_name);
    return NULL;
}

static bool is_key(const Pickle *key) {
    return key->kind == PICKLE_STRING && key->length <= FORMAT_MOST_KEY_BYTES;
}

static Storage *find_storage(const PickleStore *store, const Pickle *key) {
    return is_key(key) ? map_get_string(&store->storages, key->text) : NULL;
}

static bool is_storage_id(const Pickle *id) {
    return id->kind == PICKLE_TUPLE && id->items.count > ID_COUNT &&
           is_key(id->items.items[ID_KEY]);
}

bool pickle_declare_storage(PickleStore *store, const Pickle *id) {
    if (!is_storage_id(id))
        return format_fail(store->reader, "its pickle refers to something that is no storage");
    const Pickle *key = id->items.items[ID_KEY];
    if (!find_storage(store, key)) {
        Storage *storage = ARENA_NEW(store->reader->arena, Storage);
        storage->storage_class = id->items.items[ID_CLASS];
        map_put_string(store->reader->arena, &store->storages, key->text, storage);
    }
    return true;
}

bool pickle_locate_storages(PickleStore *store, const Pickle *keys, size_t position) {
    const FormatFile *file = &store->reader->file;
    for (int i = 0; i < keys->items.count; i++) {
        Storage *storage = find_storage(store, keys->items.items[i]);
        if (!storage)
            return format_fail(store->reader, "it lists a storage that no tensor uses");
        const ElementType *type = find_element_type(store->reader, storage->storage_class);
        if (!type)
            return false;
        size_t width = (size_t)dtype_bytes(type->dtype) * (size_t)type->parts;
        if (file->length - position < sizeof(uint64_t))
            return format_fail(store->reader, "the file is cut short");
        uint64_t count = format_little_endian(file->bytes + position, sizeof count);
        position += sizeof count;
        if (count > (file->length - position) / width)
            return format_fail(store->reader, "the file is cut short");
        storage->contents = (FormatFile){file->path, file->bytes + position, count * width};
        position += count * width;
    }
    return true;
}

static const FormatFile *read_storage(const PickleView *view) {
    const PickleStore *store = view->store;
    const Pickle *key = view->storage->items.items[ID_KEY];
    Storage *storage = find_storage(store, key);
    if (storage && !storage->contents.bytes && store->zip) {
        const char *entry = arena_printf(store->reader->arena, "%s%s", store->folder, key->text);
        (void)format_read_zip_entry(store->zip, entry, &storage->contents);
    }
    if (storage && storage->contents.bytes)
        return &storage->contents;
    format_fail(store->reader, "the storage '%s' is missing", key->text);
    return NULL;
}

static bool is_natural(const Pickle *value) {
    return value->kind == PICKLE_INT && value->integer >= 0;
}

static bool read_naturals(const Pickle *tuple, int count, int64_t *numbers) {
    if (tuple->kind != PICKLE_TUPLE || tuple->items.count != count)
        return false;
    for (int i = 0; i < count; i++) {
        if (!is_natural(tuple->items.items[i]))
            return false;
        numbers[i] = tuple->items.items[i]->integer;
    }
    return true;
}

/* Before PyTorch 0.4, a storage could itself be a slice of another: (key, offset, count). */
static int64_t legacy_offset(const Pickle *id) {
    const Pickle *slice = id->items.count > ID_LEGACY_VIEW ? id->items.items[ID_LEGACY_VIEW] : NULL;
    if (!slice || slice->items.count < 2)
        return 0;
    return is_natural(slice->items.items[1]) ? slice->items.items[1]->integer : INT64_MAX;
}

/* Fills in the shape and the strides, and gives the place of the first element, in elements of
 * `type`. Gives -1 unless the view is well formed and lies within `capacity` of them. */
static int64_t place_view(const PickleView *view, int64_t capacity, FormatTensor *tensor,
                          FormatLayout *layout) {
    int64_t first = 0;
    if (!read_naturals(view->shape, tensor->rank, tensor->shape) ||
        !read_naturals(view->strides, tensor->rank, layout->strides) || !is_natural(view->offset) ||
        __builtin_add_overflow(view->offset->integer, legacy_offset(view->storage), &first))
        return -1;
    bool is_empty = format_element_count(tensor) == 0;
    int64_t last = first;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t reach = 0;
        if (is_empty || tensor->shape[axis] == 1)
            layout->strides[axis] = 0;
        if (__builtin_mul_overflow(tensor->shape[axis] - 1, layout->strides[axis], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return -1;
    }
    if (is_empty)
        return 0;
    return last < capacity ? first : -1;
}

static void split_complex(FormatTensor *tensor, FormatLayout *layout) {
    for (int axis = 0; axis < tensor->rank; axis++)
        layout->strides[axis] *= 2;
    layout->strides[tensor->rank] = 1;
    tensor->shape[tensor->rank++] = 2;
}

/* Tied weights share one copy. */
static bool gather_once(PickleStore *store, FormatTensor *tensor, const FormatLayout *layout) {
    Arena *arena = store->reader->arena;
    if (format_is_dense(tensor, layout)) {
        tensor->data = layout->first;
        return true;
    }
    struct {
        const unsigned char *first;
        int64_t dtype, rank, shape[MAX_RANK], strides[MAX_RANK];
    } key = {.first = layout->first, .dtype = tensor->dtype, .rank = tensor->rank};
    memcpy(key.shape, tensor->shape, sizeof key.shape);
    memcpy(key.strides, layout->strides, sizeof key.strides);
    tensor->data = map_get_bytes(&store->copies, &key, sizeof key);
    if (tensor->data)
        return true;
    if (!format_spend(store->reader, format_byte_count(tensor)))
        return false;
    format_gather(arena, tensor, layout);
    map_put_bytes(arena, &store->copies, &key, sizeof key, tensor->data);
    return true;
}

static bool read_view(const PickleView *view, FormatTensor *tensor) {
    const FormatReader *reader = view->store->reader;
    if (!is_storage_id(view->storage))
        return format_fail(reader, "a tensor has no storage");
    if (view->flags && view->flags->items.count > 0)
        return format_fail(reader, "a tensor is lazily negated or conjugated; save its clone()");
    const Pickle *type_name = view->dtype ? view->dtype : view->storage->items.items[ID_CLASS];
    const ElementType *type = find_element_type(reader, type_name);
    const FormatFile *storage = type ? read_storage(view) : NULL;
    if (!storage)
        return false;
    *tensor = (FormatTensor){.name = "", .dtype = type->dtype, .rank = view->shape->items.count};
    if (tensor->rank + type->parts - 1 > MAX_RANK)
        return format_fail(reader, "a tensor has more than %d axes", MAX_RANK);

    FormatLayout layout = {.width = dtype_bytes(type->dtype),
                           .big_endian = view->store->big_endian};
    int64_t stride = (int64_t)layout.width * type->parts;
    int64_t first = place_view(view, (int64_t)storage->length / stride, tensor, &layout);
    if (first >= 0 && type->parts == 2)
        split_complex(tensor, &layout);
    if (first < 0 || format_element_count(tensor) < 0)
        return format_fail(reader, "a tensor does not fit its storage of %zu bytes",
                           storage->length);
    layout.first = storage->bytes + (first * stride);
    return gather_once(view->store, tensor, &layout);
}

bool pickle_has_shape(const Pickle *value, const FormatTensor *tensor) {
    int64_t shape[MAX_RANK];
    return value->kind == PICKLE_TENSOR && read_naturals(value->view->shape, tensor->rank, shape) &&
           memcmp(shape, tensor->shape, (size_t)tensor->rank * sizeof *shape) == 0;
}

bool pickle_tensor(Diag *diag, const Pickle *value, FormatTensor *tensor) {
    if (value->kind != PICKLE_TENSOR)
        return diag_error(diag, NULL, "a saved value is not a plain tensor");
    value->view->store->reader->diag = diag;
    return read_view(value->view, tensor);
}
