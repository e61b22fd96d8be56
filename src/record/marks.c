/* What is recorded in one go, with no open scope: marks, steps, async spans and warnings. */
#include "base/vocabulary.h"
#include "record/device_hooks.h"
#include "record/events.h"
#include "record/framework.h"
#include "record/hooks.h"
#include "record/recorder.h"

static void leaf_add(SpoolNode *parent, Style style, ScopeName label, uint64_t end,
                     uint64_t duration) {
    SpoolNode *node = tree_child(parent, style, label, NULL);
    if (!node)
        return;
    node_add(node, duration);
    if (node->mode & MODE_TIMELINE)
        event_span(node, end, duration);
}

/* An interpreter's own tables grow by less than this in a step. */
enum { RISE_MIN_BYTES = 16384 };

static void step_duration_add(SpoolSteps *steps, uint64_t duration) {
    STORE(steps->count, steps->count + 1);
    STORE(steps->sum, steps->sum + duration);
    for (size_t at = 0; at < SPOOL_LONGEST_STEPS; at++) {
        uint64_t displaced = steps->longest[at];
        STORE(steps->longest[at], max_u64(displaced, duration));
        duration = min_u64(displaced, duration);
    }
}

static void step_rise_add(SpoolStepMemory *memory, int64_t rise_bytes) {
    STORE(memory->net_bytes, add_i64(memory->net_bytes, rise_bytes));
    STORE(memory->largest_bytes, max_i64(memory->largest_bytes, rise_bytes));
    STORE(memory->rises, memory->rises + (rise_bytes >= RISE_MIN_BYTES));
}

static void step_figures_clear(SpoolSteps *steps) {
    STORE(steps->count, 0);
    STORE(steps->sum, 0);
    for (size_t at = 0; at < SPOOL_LONGEST_STEPS; at++)
        STORE(steps->longest[at], 0);
    for (SpoolStepMemory *memory = steps->memory; memory < steps->memory + SPOOL_SPACES; memory++) {
        STORE(memory->net_bytes, 0);
        STORE(memory->largest_bytes, 0);
        STORE(memory->rises, 0);
    }
}

/* Counts the step that a mark ends now, in figures that need no timeline and no more room as steps
 * go by. The thread entered the recorder in `epoch`. `implied` is true for the end of an
 * Optimizer.step. */
static void step_figures_add(SpoolTree *tree, uint64_t now, uintptr_t epoch, bool implied) {
    SpoolSteps *steps = &tree->steps;
    /* The program's own first mark overrules the implied ones. A pause changes the epoch, and the
     * time across it is no step. */
    bool overruled = steps->implied && !implied;
    bool is_whole = steps->last_mark && steps->last_epoch == epoch && !overruled;
    if (overruled)
        step_figures_clear(steps);
    if (is_whole)
        step_duration_add(steps, max_u64(now, steps->last_mark) - steps->last_mark);
    for (unsigned space = 0; space < SPOOL_SPACES; space++) {
        SpoolStepMemory *memory = &steps->memory[space];
        int64_t level_bytes = LOAD(tree->recording->spool->memory[space].current_bytes);
        if (is_whole)
            step_rise_add(memory, (int64_t)((uint64_t)level_bytes - (uint64_t)memory->level_bytes));
        STORE(memory->level_bytes, level_bytes);
    }
    STORE(steps->last_mark, now);
    STORE(steps->last_epoch, epoch);
    STORE(steps->implied, implied);
}

static void mark_add(const char *name, Style style) {
    uintptr_t epoch;
    if (!SCTAB_RECORDING() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return;
    SpoolTree *tree = thread_state.tree;
    uint64_t now = recording_ticks(tree->recording);
    if (style == STYLE_STEP) {
        STORE(tree->recording->spool->explicit_steps, 1);
        step_figures_add(tree, now, epoch, false);
    }
    leaf_add(thread_state.current, style, tree_label(tree, name, NULL), now, 0);
    thread_leave(epoch);
}

void sctab_mark(const char *name) {
    mark_add(name, STYLE_MARK);
}

void sctab_step(void) {
    record_step_ends();
    mark_add(STEP_MARK, STYLE_STEP);
}

void record_implied_step(void) {
    uintptr_t epoch;
    if (!SCTAB_RECORDING() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return;
    bool overruled = LOAD(thread_state.tree->recording->spool->explicit_steps);
    thread_leave(epoch);
    if (overruled)
        return;
    record_step_ends();
    if (!thread_enter_tree(ENTRY_RECORDING, &epoch))
        return;
    uint64_t now = recording_ticks(thread_state.tree->recording);
    step_figures_add(thread_state.tree, now, epoch, true);
    leaf_add(thread_state.current, STYLE_STEP, (ScopeName){IMPLIED_STEP_HASH, STEP_MARK}, now, 0);
    thread_leave(epoch);
}

sctab_async sctab_async_begin(const char *name) {
    uintptr_t epoch;
    if (!SCTAB_RECORDING() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return (sctab_async){{0, 0}};
    SpoolTree *tree = thread_state.tree;
    const SpoolName *copy = tree_name(tree, tree_label(tree, name, NULL), false);
    cpu_add(&tree->async_begun, 1);
    sctab_async span = {{recording_token(tree->recording, copy), recording_ticks(tree->recording)}};
    thread_leave(epoch);
    return span;
}

void sctab_async_end(sctab_async span) {
    uintptr_t epoch;
    if (!span.opaque[0] || !thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolTree *tree = thread_state.tree;
    const SpoolName *name = recording_place(tree->recording, span.opaque[0]);
    if (name) {
        uint64_t now = max_u64(recording_ticks(tree->recording), span.opaque[1]);
        leaf_add(&tree->root, STYLE_ASYNC, (ScopeName){name->hash, name->text}, now,
                 now - span.opaque[1]);
        cpu_add(&tree->async_ended, 1);
    } else if (!tree->recording->settings.forked) {
        tree_incident(tree, INCIDENT_BEFORE_START, NULL, 1);
    }
    thread_leave(epoch);
}

static void warning_put(SpoolTree *tree, const char *code, uint64_t count, const char *message,
                        bool replace) {
    Spool *spool = tree->recording->spool;
    ScopeName label = tree_label(tree, code, NULL);
    for (SpoolWarning *known = ACQUIRE(spool->warnings); known; known = known->next) {
        if (known->code->hash == label.hash) {
            if (replace)
                STORE(known->count, count);
            else
                FETCH_ADD(known->count, count);
            return;
        }
    }
    SpoolWarning made = {LOAD(spool->warnings), count, tree_name(tree, label, true),
                         tree_name(tree, tree_label(tree, message, NULL), true)};
    SpoolWarning *warning = made.code && made.message ? tree_alloc(tree, sizeof made) : NULL;
    if (!warning) {
        tree_incident(tree, INCIDENT_SPOOL_FULL, NULL, 1);
        return;
    }
    *warning = made;
    while (!SWAP_IF(spool->warnings, &warning->next, warning)) {
    }
}

void record_warn(const char *code, uint64_t count, const char *message) {
    uintptr_t epoch;
    if (count && thread_enter_tree(ENTRY_PAUSED, &epoch)) {
        warning_put(thread_state.tree, code, count, message, false);
        thread_leave(epoch);
    }
}

void record_warn_set(const char *code, uint64_t count, const char *message) {
    uintptr_t epoch;
    if (thread_enter_tree(ENTRY_PAUSED, &epoch)) {
        warning_put(thread_state.tree, code, count, message, true);
        thread_leave(epoch);
    }
}

void record_thread_name(int64_t tid, const char *name) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolTree *tree = thread_state.tree;
    Spool *spool = tree->recording->spool;
    SpoolThreadName made = {ACQUIRE(spool->thread_names), tid,
                            tree_name(tree, tree_label(tree, name, NULL), false)};
    const SpoolThreadName *known = made.next;
    while (known && known->tid != tid)
        known = known->next;
    SpoolThreadName *entry =
        known && known->name == made.name ? NULL : tree_alloc(tree, sizeof made);
    if (entry)
        *entry = made;
    while (entry && !SWAP_IF(spool->thread_names, &entry->next, entry)) {
    }
    thread_leave(epoch);
}
