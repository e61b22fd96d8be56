/* Reading tensors, lists and scalars where they lie. PyTorch's own accessors may throw, or call
 * into Python, for some kinds of tensor. */
#include "source/torch/inputs.h"

#include <stdio.h>

/* A trace shows no longer list. */
#define LONGEST_LIST 30

typedef enum InputKind {
    INPUT_OTHER,
    INPUT_TENSOR,
    INPUT_SCALAR,
    INPUT_TENSORS,
    INPUT_SCALARS
} InputKind;

ALWAYS_INLINE bool is_scalar(const TorchValue *value) {
    return value->tag >= TAG_DOUBLE && value->tag <= torch.layout.bool_tag;
}

ALWAYS_INLINE bool has_shape(const char *tensor) {
    return tensor != torch.undefined_tensor && !torch_sizes_are_custom(&torch.layout, tensor);
}

ALWAYS_INLINE InputKind input_kind(const TorchValue *value) {
    if (value->tag == TAG_TENSOR)
        return has_shape(value->object) ? INPUT_TENSOR : INPUT_OTHER;
    if (is_scalar(value))
        return INPUT_SCALAR;
    if (value->tag != torch.layout.list_tag)
        return INPUT_OTHER;
    TorchValues list = torch_list_items(&torch.layout, value);
    if (list.count && is_scalar(list.items))
        return list.count <= LONGEST_LIST ? INPUT_SCALARS : INPUT_OTHER;
    return torch.is_tensor_list(value) ? INPUT_TENSORS : list.count ? INPUT_OTHER : INPUT_SCALARS;
}

/* The tensors of a list whose shapes are shown. */
static TorchValues shown_tensors(const TorchValue *value) {
    TorchValues list = torch_list_items(&torch.layout, value);
    bool shown = list.count <= LONGEST_LIST;
    for (size_t i = 0; shown && i < list.count; i++)
        shown = list.items[i].tag == TAG_TENSOR && has_shape(list.items[i].object);
    return (TorchValues){list.items, shown ? list.count : 0};
}

ALWAYS_INLINE const int64_t *tensor_sizes(const char *tensor, size_t *count) {
    const TorchSizes *sizes = &MEMBER(TorchSizes, tensor, torch.layout.sizes_at);
    *count = sizes->count;
    return sizes->count <= COUNT_OF(sizes->here) ? sizes->here : sizes->elsewhere;
}

ALWAYS_INLINE uint16_t tensor_type(const char *tensor) {
    return MEMBER(uint16_t, tensor, torch.layout.element_type_at);
}

/* A convolution's strides, padding and groups are needed for its FLOPs. Other operators' values,
 * such as a learning rate, would only split their rows. */
static bool values_matter(const char *operator_name) {
    return strstr(operator_name, "conv") != NULL;
}

ALWAYS_INLINE bool is_whole(const TorchValue *value) {
    return value->tag == TAG_INT || value->tag == torch.layout.bool_tag;
}

ALWAYS_INLINE int64_t whole_value(const TorchValue *value) {
    return value->tag == TAG_INT ? value->integer : value->truth;
}

/* The items of a list of scalars, or a scalar as a list of one. */
static TorchValues scalars_of(const TorchValue *value, InputKind kind) {
    return kind == INPUT_SCALARS ? torch_list_items(&torch.layout, value)
                                 : (TorchValues){value, kind == INPUT_SCALAR};
}

/* ---- Hashing ---- */

ALWAYS_INLINE uint64_t sizes_hash(uint64_t hash, const char *tensor, uint64_t type) {
    size_t count;
    const int64_t *sizes = tensor_sizes(tensor, &count);
    hash = hash_pair(hash, count << 24 | type << 8 | INPUT_TENSOR);
    for (size_t i = 0; i < count; i++)
        hash = hash_pair(hash, (uint64_t)sizes[i]);
    return hash;
}

static NOINLINE uint64_t tensors_hash(uint64_t hash, const TorchValue *value) {
    TorchValues list = shown_tensors(value);
    hash = hash_pair(hash, list.count << 8 | INPUT_TENSORS);
    for (size_t i = 0; i < list.count; i++)
        hash = sizes_hash(hash, list.items[i].object, 0);
    return hash;
}

static NOINLINE uint64_t values_hash(uint64_t hash, TorchValues inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        TorchValues scalars = scalars_of(&inputs.items[i], input_kind(&inputs.items[i]));
        hash = hash_pair(hash, scalars.count);
        for (size_t j = 0; j < scalars.count && is_whole(&scalars.items[j]); j++)
            hash = hash_pair(hash, (uint64_t)whole_value(&scalars.items[j]));
    }
    return hash;
}

/* Searching the name costs more than hashing the shapes, so this remembers the
 * hashes of names whose values do not matter. */
ALWAYS_INLINE bool values_matter_cached(ScopeName name) {
    static uint64_t without_values[512];
    uint64_t *slot = &without_values[name.hash % COUNT_OF(without_values)];
    if (LIKELY(LOAD(*slot) == name.hash))
        return false;
    bool matter = values_matter(name.text);
    if (!matter)
        STORE(*slot, name.hash);
    return matter;
}

/* The name's hash comes in last, so that the CPU can work out both hashes at once. */
uint64_t torch_inputs_hash(TorchValues inputs, ScopeName name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        const TorchValue *value = &inputs.items[i];
        InputKind kind = input_kind(value);
        hash = kind == INPUT_TENSOR    ? sizes_hash(hash, value->object, tensor_type(value->object))
               : kind == INPUT_TENSORS ? tensors_hash(hash, value)
                                       : hash_pair(hash, kind);
    }
    if (UNLIKELY(values_matter_cached(name)))
        hash = values_hash(hash, inputs);
    return hash_pair(hash, name.hash);
}

/* ---- Spelling ---- */

typedef struct Pen {
    char *at, *end;
    bool full;
} Pen;

static void put_bytes(Pen *pen, const char *bytes, size_t length) {
    pen->full = pen->full || length >= (size_t)(pen->end - pen->at);
    if (pen->full)
        return;
    memcpy(pen->at, bytes, length);
    pen->at += length;
    *pen->at = 0;
}

static void put(Pen *pen, const char *text) {
    put_bytes(pen, text, strlen(text));
}

static void put_integer(Pen *pen, int64_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", (long long)number);
    put(pen, digits);
}

static void put_sizes(Pen *pen, const char *tensor) {
    size_t count;
    const int64_t *sizes = tensor_sizes(tensor, &count);
    for (size_t i = 0; i < count; i++) {
        put(pen, i ? ", " : "");
        put_integer(pen, sizes[i]);
    }
}

static void put_shape(Pen *pen, const TorchValue *value) {
    InputKind kind = input_kind(value);
    TorchValues list = kind == INPUT_TENSORS ? shown_tensors(value) : (TorchValues){0};
    put(pen, "[");
    if (kind == INPUT_TENSOR)
        put_sizes(pen, value->object);
    for (size_t i = 0; i < list.count; i++) {
        put(pen, i ? ", [" : "[");
        put_sizes(pen, list.items[i].object);
        put(pen, "]");
    }
    put(pen, "]");
}

static void put_type(Pen *pen, const TorchValue *value) {
    static const char *const names[] = {[INPUT_OTHER] = "",
                                        [INPUT_TENSOR] = "",
                                        [INPUT_SCALAR] = "Scalar",
                                        [INPUT_TENSORS] = "TensorList",
                                        [INPUT_SCALARS] = "ScalarList"};
    InputKind kind = input_kind(value);
    size_t length = strlen(names[kind]);
    const char *name = kind == INPUT_TENSOR
                           ? torch_element_type_name(tensor_type(value->object), &length)
                           : names[kind];
    put_bytes(pen, name, length);
}

static void put_value(Pen *pen, const TorchValue *value) {
    InputKind kind = input_kind(value);
    TorchValues scalars = scalars_of(value, kind);
    put(pen, kind == INPUT_SCALARS ? "[" : "");
    for (size_t i = 0; i < scalars.count && is_whole(&scalars.items[i]); i++) {
        put(pen, i ? ", " : "");
        if (scalars.items[i].tag == TAG_INT)
            put_integer(pen, scalars.items[i].integer);
        else
            put(pen, scalars.items[i].truth ? "True" : "False");
    }
    put(pen, kind == INPUT_SCALARS ? "]" : "");
}

static void put_each(Pen *pen, TorchValues inputs, const char *separator,
                     void (*put_one)(Pen *, const TorchValue *)) {
    for (size_t i = 0; i < inputs.count; i++) {
        put(pen, i ? separator : "");
        put_one(pen, &inputs.items[i]);
    }
}

bool torch_inputs_spell(InputsText *text, TorchValues inputs, const char *operator_name) {
    Pen shapes = {text->shapes, text->shapes + sizeof text->shapes, false};
    Pen arguments = {text->arguments, text->arguments + sizeof text->arguments, false};
    text->shapes[0] = text->arguments[0] = 0;
    if (!inputs.count)
        return true;
    put(&shapes, "[");
    put_each(&shapes, inputs, ", ", put_shape);
    put(&shapes, "]");
    put_each(&arguments, inputs, ",", put_type);
    put(&arguments, "\n");
    if (values_matter(operator_name))
        put_each(&arguments, inputs, ";", put_value);
    return !shapes.full && !arguments.full;
}
