/* From a function's address to its scope. */
#include "source/functions/functions.h"

#include <errno.h>

#include "record/cost.h"
#include "record/frames.h"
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

/* A program reaches the hooks by two indirect jumps: its PLT's, and the preloaded library's. */
static FunctionHook *volatile rehearsed_enter = function_enter, *volatile rehearsed_exit =
                                                                    function_exit;

static NOINLINE void enter_indirectly(void *function, void *caller) {
    rehearsed_enter(function, caller);
}

static NOINLINE void exit_indirectly(void *function, void *caller) {
    rehearsed_exit(function, caller);
}

static void call_rehearse(const Rehearsal *rehearsal) {
    FunctionHook *volatile enter = enter_indirectly, *volatile leave = exit_indirectly;
    enter((void *)rehearsal->subject, NULL);
    leave((void *)rehearsal->subject, NULL);
}

static void cost_measure(void *function, uint64_t identity, uintptr_t epoch) {
    bool excluded = identity & IDENTITY_EXCLUDED;
    Rehearsal rehearsal = {excluded ? COST_EXCLUDED : STYLE_FUNCTION,
                           excluded ? 0 : node_key(identity_hash(identity), STYLE_FUNCTION),
                           call_rehearse, function};
    if (cost_is_wanted(rehearsal.kind, epoch))
        cost_rehearse(&rehearsal, epoch);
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
    if (entry == ENTRY_RECORDING)
        cost_measure(function, identity, epoch);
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
    if (identity & IDENTITY_EXCLUDED) {
        cost_count_excluded();
        return;
    }
    /* A call whose frame lies above the open function's shows that one has been left by a jump,
     * which the slow path handles. Other scopes have 0 as their frame, which the subtraction makes
     * highest. */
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

void function_jumping(uintptr_t stack) {
    uintptr_t epoch;
    RecorderEntry entry = thread_state.tree ? thread_enter(false, &epoch) : ENTRY_REFUSED;
    if (entry == ENTRY_REFUSED)
        return;
    if (entry != ENTRY_NO_TREE)
        frames_end_jumped(stack);
    thread_leave(epoch);
}

/* Weak, so that a program that has hooks of its own can still link the static library. */
__attribute__((weak, alias("function_enter"))) FunctionHook __cyg_profile_func_enter;
__attribute__((weak, alias("function_exit"))) FunctionHook __cyg_profile_func_exit;
