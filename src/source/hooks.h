/* How the preloaded libraries reach the recorder.
 *
 * Each copy of libscopetab, shared or linked into a program, carries an ELF note that points at its
 * Hooks. So a program's own copy is found although it exports nothing, and the process has one
 * recorder. */
#ifndef SOURCE_HOOKS_H
#define SOURCE_HOOKS_H

#include "base/util.h"

#define EXPORTED __attribute__((visibility("default")))

/* The note's name. Its content is the distance, in 8 bytes, from that content to the Hooks. */
#define HOOKS_NOTE_NAME "sctab-h"
/* The note's type is the number of functions in that copy's Hooks. A program may hold a copy from
 * an earlier release, so new functions go at the end, and hooks_find leaves NULL those that the
 * copy lacks. Release 1.0, which has 10, gave its note the type 1. */
#define HOOKS_COUNT 12
#define HOOKS_COUNT_OF_TYPE(type) ((type) == 1 ? 10 : (type))

typedef void FunctionHook(void *function, void *caller);
typedef const void *NvtxExportTable(uint32_t id);
typedef struct NvtxExtension NvtxExtension;
typedef void *Reallocator(void *block, size_t size_bytes);

typedef struct Hooks {
    void (*start)(void); /* before any other */
    FunctionHook *function_enter, *function_exit;
    void (*library_closed)(void);
    int (*attach_nvtx)(NvtxExportTable *tables);
    int (*attach_cuda)(void);
    void (*block_allocated)(void *block, size_t size_bytes);
    void (*block_freeing)(void *block);
    void *(*block_reallocate)(Reallocator *reallocate, void *block, size_t size_bytes);
    void (*warn)(const char *code, uint64_t count, const char *message);
    int (*attach_nvtx_extension)(NvtxExtension *extension);
    void (*function_jumping)(uintptr_t stack); /* before a longjmp restores this stack pointer */
} Hooks;

_Static_assert(sizeof(Hooks) == HOOKS_COUNT * sizeof(void (*)(void)), "update HOOKS_COUNT");
_Static_assert(offsetof(Hooks, warn) == 9 * sizeof(void (*)(void)), "add hooks at the end");

/* The entries that others look up by name, in libscopetab and in the preloaded library alike. */
EXPORTED int InitializeInjection(void);
EXPORTED int InitializeInjectionNvtx2(NvtxExportTable *tables);
EXPORTED int InitializeInjectionNvtxExtension(NvtxExtension *extension);
EXPORTED FunctionHook __cyg_profile_func_enter, __cyg_profile_func_exit;

#endif
