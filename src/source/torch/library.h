/* The PyTorch that the process has imported: its functions, and what is known of its layout. */
#ifndef SOURCE_TORCH_LIBRARY_H
#define SOURCE_TORCH_LIBRARY_H

#include "source/torch/layout.h"

/* at::RecordScope. */
enum { SCOPE_FUNCTION = 0, SCOPE_BACKWARD = 1, SCOPE_USER = 7, SCOPES = 10 };

/* at::ObserverContext: what a start callback hands to its end callback. PyTorch deletes it
 * afterwards, through the second function of its table. */
typedef struct TorchContext {
    void (*const *destructors)(struct TorchContext *);
} TorchContext;

/* at::RecordFunctionCallback. The zeroed room at the end is for what a later release may add. */
typedef struct TorchCallback {
    void (*start)(void); /* from TORCH_START_CALLBACK */
    void (*end)(const RecordFunction *function, TorchContext *context);
    double sampling_probability;
    bool scopes[SCOPES];
    bool needs_inputs;
    char room[29];
} TorchCallback;

/* Defines `name`, a start callback that calls `TorchContext *begin(const RecordFunction *)`.
 *
 * The callback returns a std::unique_ptr, so it is passed the address of its result: as a first
 * argument on x86-64, and in register x8 on AArch64. */
#if defined(__aarch64__)
#define TORCH_START_CALLBACK(name, begin)                                                          \
    __attribute__((used, visibility("hidden"))) void name##_into(TorchContext **result,            \
                                                                 const RecordFunction *function);  \
    void name##_into(TorchContext **result, const RecordFunction *function) {                      \
        *result = begin(function);                                                                 \
    }                                                                                              \
    __asm__(".pushsection .text\n.balign 4\n.globl " #name "\n.hidden " #name "\n"                 \
            ".type " #name ", %function\n" #name ":\n"                                             \
            "hint 34\nmov x1, x0\nmov x0, x8\nb " #name "_into\n.popsection");                     \
    __attribute__((visibility("hidden"))) void name(void)
#else
#define TORCH_START_CALLBACK(name, begin)                                                          \
    static TorchContext **name##_into(TorchContext **result, const RecordFunction *function) {     \
        *result = begin(function);                                                                 \
        return result;                                                                             \
    }                                                                                              \
    static void (*const name)(void) = (void (*)(void))name##_into
#endif

typedef struct Torch {
    void *library; /* libtorch_cpu */
    char version[32];
    uint64_t (*add_callback)(TorchCallback callback);
    uint64_t (*add_thread_callback)(TorchCallback callback);
    void (*remove_callback)(uint64_t handle);
    const char *(*name)(const RecordFunction *function);
    bool (*is_async)(const RecordFunction *function);

    /* These may be used only if torch_layout_is_known. */
    TorchLayout layout;
    uint64_t (*thread_id)(void);
    uint64_t (*next_sequence)(void);
    bool (*is_tensor_list)(const TorchValue *value);
    const TorchElementType *element_types;
    const char *undefined_tensor;
} Torch;

extern Torch torch __attribute__((visibility("hidden")));

typedef enum TorchState { TORCH_NOT_IMPORTED, TORCH_UNUSABLE, TORCH_LOADED } TorchState;

/* Fills in `torch` once `import torch` has finished. Needs the GIL. */
TorchState torch_load(void);

/* True if layouts.def has this release, and a trial operator reads as it should. The first call
 * runs that operator. Needs the GIL. */
bool torch_layout_is_known(void);

/* The name of a tensor's element type, which is not terminated. */
const char *torch_element_type_name(uint16_t type, size_t *length);

#endif
