/* PyTorch's entry in the table of sources: turning each feature on and off as sessions ask. */
#include <stdio.h>

#include "source/python/interpreter.h"
#include "source/source.h"
#include "source/torch/fast_ranges.h"
#include "source/torch/modules.h"
#include "source/torch/operators.h"
#include "source/torch/tensors.h"

#define TORCH_FLAGS (SCTAB_TORCH | SCTAB_SHAPES | SCTAB_MODULES | SCTAB_TENSORS)

static uint32_t wanted;
/* What the environment asked for, as `run` does by default. It stays on between sessions, so that a
 * program that never asked for PyTorch starts and stops its sessions without the GIL: the thread
 * that holds it may be waiting for the caller. */
static uint32_t lasting;

static void warn_of_release(const char *code, const char *consequence) {
    char message[256];
    snprintf(message, sizeof message, "process with PyTorch %s, %s", torch.version, consequence);
    record_warn(code, 1, message);
}

static void features_configure(uint32_t flags) {
    if (flags & SCTAB_MODULES && !python_gil_require())
        flags = (flags & ~(uint32_t)SCTAB_MODULES) | SCTAB_TORCH;
    bool needs_layout = flags & (SCTAB_SHAPES | SCTAB_MODULES);
    bool layout = needs_layout && torch_layout_is_known();
    if (needs_layout && !layout)
        warn_of_release("torch_unknown",
                        "whose layout this scopetab does not know: operators have their names, but "
                        "no shapes, and backward functions no modules");
    bool origins = layout && flags & SCTAB_MODULES;
    operators_configure((OperatorOptions){
        .on = flags != 0, .shapes = layout && flags & SCTAB_SHAPES, .origins = origins});
    fast_ranges_configure(flags != 0);
    if (!modules_configure(flags & SCTAB_MODULES, origins))
        warn_of_release("torch_modules",
                        "whose Module.__call__ is no Python function, so modules are not recorded");
    if (!tensors_configure(flags & SCTAB_TENSORS))
        warn_of_release("torch_tensors",
                        "built so that its allocators cannot be heard; tensors are not told apart "
                        "from other memory, which `scopetab run --memory` tracks");
}

static bool torch_attach(void) {
    uint32_t flags = LOAD(wanted);
    TorchState state = torch_load();
    if (state == TORCH_LOADED)
        features_configure(flags);
    else if (state == TORCH_UNUSABLE && flags)
        warn_of_release("torch_unsupported",
                        "which is older than 2.0 or lacks the callbacks that scopetab needs, so "
                        "its operators are not recorded");
    return state != TORCH_NOT_IMPORTED || !flags;
}

static void torch_follow_wish(void) {
    python_watch_imports(torch_attach);
}

/* A program that asks again may have loaded Python since the last time. */
static void wish_set(uint32_t flags, bool program_asks) {
    if (EXCHANGE(wanted, flags) != flags || program_asks)
        python_run(torch_follow_wish);
}

static void session_began(const SourceStart *start) {
    static bool began_before;
    uint32_t flags = start->options->flags & TORCH_FLAGS;
    const sctab_options *own = start->programs_options;
    if (!EXCHANGE(began_before, true) && !own)
        STORE(lasting, flags);
    wish_set(flags | LOAD(lasting), own && own->flags & TORCH_FLAGS);
}

static void session_ends(void) {
    wish_set(LOAD(lasting), false);
}

static void process_forked(bool recording) {
    (void)recording;
    tensors_forked();
}

const Source torch_source = {
    .start = session_began,
    .stop = session_ends,
    .forked = process_forked,
};
