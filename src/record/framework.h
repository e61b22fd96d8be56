/* What PyTorch's operators and Python's calls need of the recorder, beyond plain scopes.
 *
 * Their scopes have the styles for which style_is_framework is true. They end by token, with
 * scope_end. They may end in any order and on any thread, and neither gives a warning. */
#ifndef RECORD_FRAMEWORK_H
#define RECORD_FRAMEWORK_H

#include <pthread.h>

#include "record/hooks.h"
#include "record/scope.h"

/* Begins a scope, and gives its token or 0. `hash` is a label_hash, or any hash with the top bit
 * set that stands for the text. The text is read only if the path is new. */
ALWAYS_INLINE uint64_t framework_begin(uint64_t hash, const char *text, Style style) {
    const SpoolNode *node = scope_try_begin(node_key(hash, style));
    return LIKELY(node) ? node->guard : scope_begin_slow(&hash, text, style);
}

typedef enum PathState {
    PATH_KNOWN,
    PATH_NEW,
    PATH_NO_ROOM, /* new, and three quarters of the paths or of the names are used up */
} PathState;

/* What framework_begin would find. With it, detail that can be done without, such as shapes, never
 * pushes operators into [overflow]. */
PathState framework_look(uint64_t hash, Style style);

/* Writes the text of a scope that has details, as DETAIL_MARK describes. False if it does not fit.
 */
bool framework_spell(char *text, size_t size_bytes, const char *const details[DETAILS],
                     const char *name);

/* ---- Operators that dispatch to themselves ----
 *
 * An operator whose only child has the same name was called once. Whether a child is the only one
 * is known only later, so its call is held back until a sibling begins or the parent ends. */

typedef struct HeldCall {
    uint64_t token; /* 0 while nothing is held */
    uint64_t start, end;
} HeldCall;

/* Ends a scope like scope_end, but if it is the innermost one, leaves the counting for later. */
void held_call_take(HeldCall *held, uint64_t token);
/* Counts the call. If `ending` is its parent's token, it counts as a second dispatch. */
void held_call_count(HeldCall *held, uint64_t ending);

/* ---- Steps ---- */

/* sctab_step, for the end of an Optimizer.step. It counts only if the process never marks a step
 * itself. */
void record_implied_step(void);
/* Says that the scope that the thread has just ended was step `number`. */
void framework_step_numbered(uint64_t number);

/* ---- Memory ---- */

/* Changes the bytes that tensors hold. This is no allocation: the caller reports that as well. */
void framework_tensor_level_add(sctab_space space, int64_t bytes);

typedef struct ThreadDataKind {
    size_t size_bytes;
    void (*release)(void *data);
    uint64_t key; /* the pthread key plus one, once it has been made */
} ThreadDataKind;

/* Zeroed memory from malloc, which goes to `release` when the thread exits. NULL, with a warning,
 * when memory runs out. */
void *framework_thread_data(ThreadDataKind *kind);
void framework_warn_no_memory(void);

#endif
