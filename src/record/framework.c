/* Held calls, numbered steps and the other rare work of framework scopes. */
#include "record/framework.h"

#include <stdio.h>
#include <stdlib.h>

#include "record/events.h"

PathState framework_look(uint64_t hash, Style style) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_RECORDING, &epoch))
        return PATH_KNOWN;
    const Spool *spool = thread_state.tree->recording->spool;
    const SpoolLimits *limits = &spool->limits;
    bool known = thread_state.current->overflow ||
                 node_find(thread_state.current, node_key(hash, style)) != NULL;
    bool room = LOAD(spool->paths) < limits->paths - limits->paths / 4 &&
                LOAD(spool->names) < limits->names - limits->names / 4;
    thread_leave(epoch);
    return known ? PATH_KNOWN : room ? PATH_NEW : PATH_NO_ROOM;
}

bool framework_spell(char *text, size_t size_bytes, const char *const details[DETAILS],
                     const char *name) {
    int length = snprintf(text, size_bytes, "%c%s%c%s%c%s%c%s", DETAIL_MARK, details[DETAIL_SHAPES],
                          DETAIL_MARK, details[DETAIL_ARGUMENTS], DETAIL_MARK,
                          details[DETAIL_ORIGIN], DETAIL_MARK, name);
    return length >= 0 && (size_t)length < size_bytes;
}

void held_call_take(HeldCall *held, uint64_t token) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolNode *node = thread_state.current;
    if (node->guard == token && node->start && !node->overflow) {
        uint64_t now = recording_ticks(node->tree->recording);
        *held = (HeldCall){token, node->start, max_u64(now, node->start)};
        STORE(node->start, 0);
        thread_state.current = node->parent;
    } else {
        scope_end_entered(token);
    }
    thread_leave(epoch);
}

/* A second dispatch is stored as a piece of a call: it has time, but is no call of its own. */
static bool second_dispatch_add(SpoolNode *node, uint64_t end, uint64_t duration) {
    SpoolShift *shift = node_shift(node);
    if (!shift)
        return false;
    cpu_add(&shift->total, duration);
    cpu_add(&shift->pieces, 1);
    /* The node's number of calls stays, so memory.c could not tell that the next is a new one. */
    for (int space = 0; node->memory && space < SPOOL_SPACES; space++)
        node->memory[space].call = 0;
    if (node->mode & MODE_TIMELINE)
        event_append(node, EVENT_PIECE, 0, (uint64_t[]){end, duration}, 2);
    return true;
}

void held_call_count(HeldCall *held, uint64_t ending) {
    uint64_t token = held->token, duration = held->end - held->start;
    held->token = 0;
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolNode *node = recording_place(thread_state.tree->recording, token);
    if (node &&
        !(node->parent->closer == ending && second_dispatch_add(node, held->end, duration))) {
        node_add(node, duration);
        if (node->mode & MODE_TIMELINE)
            event_span(node, held->end, duration);
    }
    thread_leave(epoch);
}

void framework_step_numbered(uint64_t number) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    STORE(thread_state.tree->recording->spool->explicit_steps, 1);
    if (thread_state.current->mode & MODE_TIMELINE)
        event_append(thread_state.current, EVENT_STEP, 0, &number, 1);
    thread_leave(epoch);
}

void framework_tensor_level_add(sctab_space space, int64_t bytes) {
    Recording *recording = recorder_acquire();
    Spool *spool = recording ? ACQUIRE(recording->spool) : NULL;
    if (spool && recording->settings.memory)
        spool_level_add(&spool->tensors[space], bytes);
    recording_release(recording);
}

static bool key_prepare(ThreadDataKind *kind) {
    if (ACQUIRE(kind->key))
        return true;
    pthread_key_t key;
    uint64_t none = 0;
    if (pthread_key_create(&key, kind->release) != 0)
        return false;
    if (!SWAP_IF(kind->key, &none, (uint64_t)key + 1))
        pthread_key_delete(key);
    return true;
}

void *framework_thread_data(ThreadDataKind *kind) {
    bool outermost = thread_own_work_begin();
    void *data = key_prepare(kind) ? calloc(1, kind->size_bytes) : NULL;
    if (data)
        pthread_setspecific((pthread_key_t)(ACQUIRE(kind->key) - 1), data);
    thread_own_work_end(outermost);
    if (!data)
        framework_warn_no_memory();
    return data;
}

void framework_warn_no_memory(void) {
    record_warn("python_no_memory", 1,
                "PyTorch operator, tensor or Python call left out, for lack of memory");
}
