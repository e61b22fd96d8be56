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
/* The note's type, which changes whenever Hooks does. */
#define HOOKS_VERSION 1

typedef void FunctionHook(void *function, void *caller);
typedef const void *NvtxExportTable(uint32_t id);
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
} Hooks;

/* The entries that others look up by name, in libscopetab and in the preloaded library alike. */
EXPORTED int InitializeInjection(void);
EXPORTED int InitializeInjectionNvtx2(NvtxExportTable *tables);
EXPORTED FunctionHook __cyg_profile_func_enter, __cyg_profile_func_exit;

#endif
