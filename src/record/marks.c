/* What is recorded in one go, with no open scope: marks, steps, async spans and warnings. */
#include "base/vocabulary.h"
#include "record/device_hooks.h"
#include "record/events.h"
#include "record/framework.h"
#include "record/hooks.h"
#include "record/recorder.h"
#include "record/step_figures.h"

static void leaf_add(SpoolNode *parent, Style style, ScopeName label, uint64_t end,
                     uint64_t duration) {
    SpoolNode *node = tree_child(parent, style, label, NULL);
    if (!node)
        return;
    node_add(node, duration);
    if (node->mode & MODE_TIMELINE)
        event_span(node, end, duration);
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
