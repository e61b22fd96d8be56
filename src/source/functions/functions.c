/* From a function's address to its scope. */
#include "source/functions/functions.h"

#include <errno.h>

#include "record/function.h"
#include "record/scope.h"
#include "source/functions/modules.h"
#include "source/host.h"

ALWAYS_INLINE uint64_t identity_hash(uint64_t identity) {
    return hash_pair(identity, 0) | UINT64_C(1) << 63;
}

static uint64_t identity_of(void *function) {
    uint64_t identity = identity_probe((uintptr_t)function);
    if (identity)
        return identity;
    int programs_errno = errno;
    /* The filter allocates, and the program's malloc may be instrumented. */
    uintptr_t gate = thread_state.gate;
    thread_state.gate = GATE_OWN_WORK;
    identity = identity_make((uintptr_t)function);
    thread_state.gate = gate;
    errno = programs_errno;
    return identity;
}

static NOINLINE void enter_slowly(void *function, uintptr_t stack, void *caller, void *origin) {
    if (thread_does_own_work())
        return;
    session_start_from_environment();
    uintptr_t epoch;
    RecorderEntry entry = thread_enter(!recorder_is_paused(), &epoch);
    if (entry == ENTRY_REFUSED) {
        thread_refused();
        return;
    }
    uint64_t identity = identity_of(function);
    SpoolFrame frame = {stack, (uintptr_t)caller, (uintptr_t)origin};
    if (!(identity & IDENTITY_EXCLUDED))
        function_begin(&(FunctionCall){identity_hash(identity), frame, identity_describe, identity},
                       entry);
    thread_leave(epoch);
}

static NOINLINE void exit_slowly(void *function) {
    uintptr_t epoch;
    if (thread_does_own_work() || thread_enter(false, &epoch) == ENTRY_REFUSED)
        return;
    uint64_t identity = identity_of(function);
    if (!(identity & IDENTITY_EXCLUDED))
        function_end(identity_hash(identity));
    thread_leave(epoch);
}

void function_enter(void *function, void *caller) {
    uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();
    void *origin = __builtin_return_address(0);
    uint64_t identity = identity_probe((uintptr_t)function);
    if (identity & IDENTITY_EXCLUDED)
        return;
    /* A call that lies above the open function has replaced it. Other scopes have 0 here. */
    bool plain = identity && thread_state.current->frame.stack - 1 >= stack - 1;
    SpoolNode *node =
        LIKELY(plain) ? scope_try_begin(node_key(identity_hash(identity), STYLE_FUNCTION)) : NULL;
    if (LIKELY(node))
        node->frame = (SpoolFrame){stack, (uintptr_t)caller, (uintptr_t)origin};
    else
        enter_slowly(function, stack, caller, origin);
}

void function_exit(void *function, void *caller) {
    (void)caller;
    uint64_t identity = identity_probe((uintptr_t)function);
    if (identity & IDENTITY_EXCLUDED)
        return;
    uint64_t key = node_key(identity_hash(identity), STYLE_FUNCTION);
    if (LIKELY(thread_state.current->guard == key))
        scope_end(key);
    else
        exit_slowly(function);
}

/* Weak, so that a program that has hooks of its own can still link the static library. */
__attribute__((weak, alias("function_enter"))) FunctionHook __cyg_profile_func_enter;
__attribute__((weak, alias("function_exit"))) FunctionHook __cyg_profile_func_exit;
