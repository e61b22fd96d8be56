/* Taking a thread's innermost scope as a cause, and beginning scopes for it on other threads. */
#include "record/causes/causes.h"

#include <errno.h>
#include <stdio.h>

sctab_cause sctab_cause_here(void) {
    uintptr_t epoch;
    sctab_cause cause = {0};
    if (!SCTAB_RECORDING() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return cause;
    const SpoolNode *node = thread_owner();
    if (node->style != STYLE_ROOT)
        cause.opaque = recording_token(node->tree->recording, node);
    thread_leave(epoch);
    return cause;
}

/* NULL unless it is a node of the thread's recording. Between thread_enter and thread_leave. */
static SpoolNode *cause_node(uint64_t cause) {
    SpoolNode *node = recording_place(thread_state.tree->recording, cause);
    return (uintptr_t)node % _Alignof(SpoolNode) ? NULL : node;
}

/* The cause's number. 0, which is a root's, if there is none or the thread is directly inside it.
 */
static uint32_t cause_number(uint64_t cause) {
    uintptr_t epoch;
    if (!cause || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return 0;
    const SpoolNode *node = cause_node(cause);
    uint32_t number = node && node != thread_state.current ? node->number : 0;
    thread_leave(epoch);
    return number;
}

static NOINLINE uint64_t caused_begin_slow(uint64_t cause, uint64_t hash, ScopeName name,
                                           Style style, const char *origin) {
    uint32_t number = cause_number(cause);
    if (!number)
        return framework_begin(name.hash, name.text, style);
    PathState state = framework_look(hash, style);
    if (state == PATH_KNOWN)
        return framework_begin(hash, name.text, style);
    int programs_errno = errno;
    char link[16], text[2048];
    snprintf(link, sizeof link, "%c%u", CAUSE_DETAIL_MARK, number);
    const char *const details[DETAILS] = {
        [DETAIL_SHAPES] = "", [DETAIL_ARGUMENTS] = link, [DETAIL_ORIGIN] = origin ? origin : ""};
    bool fits = state == PATH_NEW && framework_spell(text, sizeof text, details, name.text);
    errno = programs_errno;
    if (fits)
        return framework_begin(hash, text, style);
    record_warn("cause_cap", 1,
                "call counted without its link to the scope that caused it: its name was too long, "
                "or --max-paths or --max-names was near");
    return framework_begin(name.hash, name.text, style);
}

uint64_t caused_begin(uint64_t cause, ScopeName name, Style style, ScopeName origin) {
    uint64_t hash = hash_numbers(name.hash + origin.hash, cause) | UINT64_C(1) << 63;
    const SpoolNode *node = scope_try_begin(node_key(hash, style));
    return LIKELY(node) ? node->guard : caused_begin_slow(cause, hash, name, style, origin.text);
}

sctab_token sctab_scope_begin_for(sctab_cause cause, const char *name) {
    if (!SCTAB_RECORDING())
        return 0;
    if (!name)
        return sctab_scope_begin(NULL, name);
    return caused_begin(cause.opaque, (ScopeName){label_hash(name, strlen(name)), name},
                        STYLE_ANNOTATION, (ScopeName){0});
}

uint64_t cause_ticks(void) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_RECORDING, &epoch))
        return 0;
    uint64_t now = recording_ticks(thread_state.tree->recording);
    thread_leave(epoch);
    return now;
}

void cause_add_own_share(uint64_t cause, uint64_t start) {
    uintptr_t epoch;
    if (!start || !thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolNode *node = cause_node(cause);
    if (node && node->tree == thread_state.tree)
        cpu_add(&node->own_share, max_u64(recording_ticks(node->tree->recording), start) - start);
    thread_leave(epoch);
}
