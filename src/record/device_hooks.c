/* Captured scopes, waits and the watcher of steps. As with device work, what the completing thread
 * adds goes into its own tree and points at its owner. */
#include "record/device_hooks.h"

#include "record/events.h"
#include "record/recorder.h"

/* Of a deeper path, the innermost scopes are kept. */
enum { CAPTURED_LEVELS_MAX = 128 };

CapturedScopes record_scopes_since(sctab_launch start) {
    uintptr_t epoch;
    if (!SCTAB_RECORDING() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return (CapturedScopes){0};
    const Recording *recording = thread_state.tree->recording;
    const SpoolNode *node = thread_owner(), *before = recording_place(recording, start.opaque[0]);
    CapturedScopes scopes = {recording_token(recording, node), 0};
    for (; node->style != STYLE_ROOT && scopes.levels < CAPTURED_LEVELS_MAX; node = node->parent) {
        while (before && before->depth > node->depth)
            before = before->parent;
        if (before == node)
            break;
        scopes.levels++;
    }
    thread_leave(epoch);
    return scopes;
}

/* NULL when the spool is full. */
static const SpoolNode *scopes_copy(const SpoolNode *owner, const SpoolNode *innermost,
                                    uint32_t levels) {
    const SpoolNode *path[CAPTURED_LEVELS_MAX];
    for (uint32_t i = 0; i < levels; i++)
        path[i] = i ? path[i - 1]->parent : innermost;
    for (uint32_t i = levels; owner && i-- > 0;)
        if (path[i]->style != STYLE_API)
            owner = tree_child(&thread_state.tree->root, (Style)path[i]->style,
                               (ScopeName){path[i]->name->hash, path[i]->name->text},
                               &(WorkPlace){.owner = owner});
    return owner;
}

bool record_launch_extend(sctab_launch *launch, CapturedScopes scopes) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return true;
    const Recording *recording = thread_state.tree->recording;
    const SpoolNode *owner = recording_place(recording, launch->opaque[0]);
    const SpoolNode *innermost = recording_place(recording, scopes.innermost);
    const SpoolNode *copy =
        owner && innermost ? scopes_copy(owner, innermost, scopes.levels) : NULL;
    if (copy)
        launch->opaque[0] = recording_token(recording, copy);
    thread_leave(epoch);
    /* Work with no owner, as from a pause, has nothing to extend. */
    return innermost || !owner;
}

void record_wait(sctab_launch call, DeviceWait wait) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    const SpoolNode *root = &thread_state.tree->root;
    const SpoolNode *owner = recording_place(root->tree->recording, call.opaque[0]);
    if (owner && root->mode & MODE_TIMELINE) {
        uint64_t words[] = {call.opaque[1], wait.event,
                            owner->number | (uint64_t)wait.kind << 32 |
                                (uint64_t)wait.device << 48};
        event_append(root, EVENT_WAIT, wait.stream, words, COUNT_OF(words));
    }
    thread_leave(epoch);
}

void record_device_figure(DeviceFigure figure, uint64_t value) {
    uintptr_t epoch;
    if (thread_enter_tree(ENTRY_PAUSED, &epoch)) {
        STORE(thread_state.tree->recording->spool->device_figures[figure], value);
        thread_leave(epoch);
    }
}

void record_device_names(const char *name) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolTree *tree = thread_state.tree;
    PUBLISH(tree->recording->spool->device_names,
            tree_name(tree, tree_label(tree, name, NULL), true));
    thread_leave(epoch);
}

static StepWatcher *step_watcher;

void record_watch_steps(StepWatcher *watcher) {
    PUBLISH(step_watcher, watcher);
}

void record_step_ends(void) {
    uintptr_t epoch;
    if (!SCTAB_RECORDING() || thread_is_inside() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return;
    Recording *recording = thread_state.tree->recording;
    STORE(recording->spool->last_step, recording_ticks(recording));
    uint64_t next_step = FETCH_ADD(recording->spool->steps, 1) + 1;
    thread_leave(epoch);
    StepWatcher *watcher = ACQUIRE(step_watcher);
    if (watcher)
        watcher(next_step);
}
