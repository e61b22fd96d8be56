/* Where PyTorch keeps what it gives no function for.
 *
 * Operator names need none of this. Shapes, and the modules of backward functions, do. What differs
 * between releases is in layouts.def; what does not is declared here.
 * tests/torch/test_torch_layout.py checks both against the installed PyTorch's headers. */
#ifndef SOURCE_TORCH_LAYOUT_H
#define SOURCE_TORCH_LAYOUT_H

#include <string.h>

#include "base/util.h"

/* Offsets are in bytes. */
typedef struct TorchLayout {
    int first_minor, last_minor;                         /* of releases 2.x */
    uint16_t sequence_at, inputs_at, forward_thread_at;  /* in at::RecordFunction */
    uint16_t bool_tag, list_tag;                         /* of c10::IValue */
    uint16_t list_items_at;                              /* in c10::detail::ListImpl */
    uint16_t sizes_at, element_type_at, custom_size_bit; /* in c10::TensorImpl */
} TorchLayout;

/* False if the table has no such release. */
bool torch_layout_find(TorchLayout *layout, int major, int minor, bool old_strings);

typedef struct RecordFunction RecordFunction;

/* c10::IValue. Scalars have the tags from TAG_DOUBLE to the layout's bool_tag. */
typedef struct TorchValue {
    union {
        int64_t integer;
        bool truth;
        const char *object;
    };
    uint32_t tag;
} TorchValue;

enum { TAG_TENSOR = 1, TAG_DOUBLE = 3, TAG_INT = 5 };

typedef struct TorchValues {
    const TorchValue *items;
    size_t count;
} TorchValues;

/* c10::impl::SizesAndStrides. */
typedef struct TorchSizes {
    size_t count;
    union {
        const int64_t *elsewhere; /* if they do not fit */
        int64_t here[5];
    };
} TorchSizes;

/* caffe2::detail::TypeMetaData. The name is two words: text and length, in an order that depends on
 * the release. */
typedef struct TorchElementType {
    uint64_t other[7];
    uintptr_t name[2];
} TorchElementType;

/* Reads a member of a C++ object. */
#define MEMBER(Type, object, at) (*(const __typeof__(Type) *)((const char *)(object) + (at)))

static inline TorchValues torch_list_items(const TorchLayout *layout, const TorchValue *list) {
    const TorchValue *const *ends =
        &MEMBER(const TorchValue *, list->object, layout->list_items_at);
    return (TorchValues){ends[0], (size_t)(ends[1] - ends[0])};
}

/* The sizes of a nested tensor, or symbolic ones, are not where the others' are. */
static inline bool torch_sizes_are_custom(const TorchLayout *layout, const char *tensor) {
    return MEMBER(uint8_t, tensor, layout->custom_size_bit / 8) >> layout->custom_size_bit % 8 & 1;
}

#endif
