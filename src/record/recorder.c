/* The current recording, and how a thread joins it, keeps up with it and leaves it. */
#include "record/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include <scopetab/scopetab.h>

#include "base/os/region.h"
#include "record/events.h"
#include "record/invariant.h"
#include "record/overlap.h"

/* A signal handler runs at least this far below the code that it interrupts. */
#define SIGNAL_FRAME_BYTES 512

__thread ThreadState thread_state
    __attribute__((tls_model("initial-exec"))) = {.gate = GATE_LOOK, .current = &node_none};

EpochPage epoch_page;
int sctab_recording_;

static _Alignas(64) struct {
    Recording *current;
    bool paused;
    bool has_exit_key;
    pthread_key_t exit_key;
    _Alignas(64) uint64_t acquiring; /* threads between reading `current` and holding a reference */
} recorder;

void recorder_alert(void) {
    if (LOAD(recorder_epoch))
        FETCH_ADD(recorder_epoch, 2);
}

/* The first epoch of a process is later than any that its parent had. */
static void epoch_begin(void) {
    if (LOAD(recorder_epoch))
        return;
    region_zero_in_children(&epoch_page, sizeof epoch_page);
    STORE(recorder_epoch, clock_raw_ns() | 1);
}

bool recorder_is_paused(void) {
    return ACQUIRE(recorder.paused);
}

void recorder_set_paused(bool paused) {
    Recording *recording = LOAD(recorder.current);
    Spool *spool = recording ? ACQUIRE(recording->spool) : NULL;
    if (!EXCHANGE(recorder.paused, paused) && paused && spool)
        FETCH_ADD(spool->incidents[INCIDENT_PAUSED].count, 1);
    recorder_alert();
    STORE(sctab_recording_, recording && !paused);
}

Recording *recorder_acquire(void) {
    if (!LOAD(recorder.current) || !LOAD(recorder_epoch))
        return NULL;
    FETCH_ADD(recorder.acquiring, 1);
    Recording *recording = __atomic_load_n(&recorder.current, __ATOMIC_SEQ_CST);
    if (recording)
        FETCH_ADD(recording->references, 1);
    FETCH_ADD(recorder.acquiring, -1);
    return recording;
}

static void thread_exit(void *unused);

static void exit_key_create(void) {
    recorder.has_exit_key = pthread_key_create(&recorder.exit_key, thread_exit) == 0;
}

static void exit_key_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, exit_key_create);
}

static void exit_key_arm(void) {
    if (recorder.has_exit_key)
        pthread_setspecific(recorder.exit_key, &recorder);
}

void recorder_switch(Recording *recording) {
    epoch_begin();
    exit_key_prepare();
    if (recording)
        FETCH_ADD(recording->references, 1);
    Recording *earlier = EXCHANGE(recorder.current, recording);
    recorder_set_paused(false);
    /* Wait for threads that are in the middle of recorder_acquire. One may be suspended there, so
     * after a second the earlier recording is leaked instead. */
    uint64_t since_ns = clock_raw_ns();
    while (__atomic_load_n(&recorder.acquiring, __ATOMIC_SEQ_CST)) {
        if (clock_raw_ns() - since_ns > 1000000000U)
            return;
        sched_yield();
    }
    recording_release(earlier);
}

/* Stops using the tree, and leaves it as it is. The ends of its open scopes are still to come, so
 * those that have no token are counted, lest they close scopes of a later recording. */
static void thread_forget_tree(void) {
    for (const SpoolNode *node = thread_state.current; thread_state.tree && node;
         node = node->parent)
        thread_state.unrecorded +=
            node->skipped +
            (node->style >= STYLE_PAIR && node->style <= STYLE_FUNCTION) * skip_unit(node->style);
    thread_state.current = &node_none;
    thread_state.tree = NULL;
}

static void thread_detach(void) {
    Recording *recording = thread_state.tree->recording;
    thread_forget_tree();
    int programs_errno = errno;
    recording_release(recording);
    errno = programs_errno;
}

/* The parent goes on writing to a shared spool, so its nodes no longer say what is open here. */
static void thread_disown_tree(void) {
    thread_state.current = &node_none;
    thread_state.tree = NULL;
}

void recorder_forked(void) {
    thread_disown_tree();
    recorder.current = NULL;
    recorder.acquiring = 0;
    recorder_alert();
    sctab_recording_ = 0;
}

static void thread_name_tree(void) {
    char name[16];
    os_thread_name(name);
    tree_set_name(thread_state.tree, thread_state.name ? thread_state.name : name);
}

static void thread_attach(void) {
    INVARIANT(thread_is_inside() && thread_state.current == &node_none);
    int programs_errno = errno;
    Recording *recording = recorder_acquire();
    Spool *spool = recording ? recording_spool(recording) : NULL;
    SpoolTree *tree = spool ? tree_take(recording) : NULL;
    if (tree) {
        thread_state.current = &tree->root;
        thread_state.tree = tree;
        tree->root.skipped = thread_state.unrecorded;
        if (!recording->settings.forked)
            tree_incident(tree, INCIDENT_BEFORE_START, NULL,
                          (uint64_t)skips_of(tree->root.skipped, STYLE_PAIR) +
                              skips_of(tree->root.skipped, STYLE_FUNCTION));
        thread_state.unrecorded = 0;
        thread_name_tree();
        exit_key_arm();
    } else {
        if (spool)
            FETCH_ADD(spool->incidents[INCIDENT_SPOOL_FULL].count, 1);
        else if (recording)
            recording_note_failure(recording);
        recording_release(recording);
    }
    errno = programs_errno;
}

void thread_close(uint64_t now) {
    SpoolNode *node = thread_state.current;
    INVARIANT(thread_is_inside() && node->tree == thread_state.tree);
    INVARIANT(node->parent && node->style < STYLE_MARK);
    uint64_t start = node->start, carried = overlap_settle(node);
    /* A node is current but not open only if a signal handler jumped out of the recorder. */
    if (start) {
        now = max_u64(now, start);
        node_add(node, now - start + carried);
        if (node->mode & MODE_TIMELINE)
            event_span(node, now, now - start);
    }
    node->skipped = 0;
    node->guard = node->closer;
    STORE(node->foreign_end, 0);
    thread_state.current = node->parent;
}

static bool ended_elsewhere(const SpoolNode *node) {
    return node->start && LOAD(node->foreign_end) >= node->start;
}

/* Closes the scopes that another thread has ended. One with open scopes inside it must wait for
 * them, and until then this gives false. */
static bool foreign_ends_apply(SpoolTree *tree) {
    uint64_t ends = ACQUIRE(tree->foreign_ends), reached = 0;
    if (ends == tree->foreign_ends_seen)
        return true;
    while (ended_elsewhere(thread_state.current)) {
        reached = max_u64(reached, LOAD(thread_state.current->foreign_end));
        thread_close(reached);
    }
    bool waiting = false;
    for (SpoolNode *node = thread_state.current; node; node = node->parent) {
        if (ended_elsewhere(node)) {
            STORE(node->foreign_end, recording_ticks(tree->recording));
            waiting = true;
        }
    }
    if (!waiting)
        tree->foreign_ends_seen = ends;
    return !waiting;
}

/* The gate says that the thread is inside the recorder. A signal handler that interrupted it would
 * run deeper in the stack. If this call does not, a handler has left the recorder by longjmp. */
static bool entry_was_abandoned(uintptr_t here) {
    return here + SIGNAL_FRAME_BYTES >= thread_state.gate && !os_on_signal_stack();
}

RecorderEntry thread_enter(bool attach, uintptr_t *epoch) {
    uintptr_t here = cpu_stack_pointer();
    if (thread_state.rehearsing || (thread_is_inside() && !entry_was_abandoned(here)))
        return ENTRY_REFUSED;
    thread_state.gate = here + SIGNAL_FRAME_BYTES;
    IN_ORDER();
    *epoch = ACQUIRE(recorder_epoch);
    bool paused = recorder_is_paused();
    if (thread_state.tree && !*epoch) {
        FETCH_ADD(thread_state.tree->recording->spool->incidents[INCIDENT_CLONED].count, 1);
        thread_disown_tree();
    }
    if (thread_state.tree && thread_state.tree->recording != ACQUIRE(recorder.current))
        thread_detach();
    if (!thread_state.tree && attach && LOAD(recorder.current))
        thread_attach();
    SpoolTree *tree = thread_state.tree;
    if (!tree || !foreign_ends_apply(tree) || paused || tree->recording->settings.clock_ns)
        *epoch = GATE_LOOK;
    return !tree ? ENTRY_NO_TREE : paused ? ENTRY_PAUSED : ENTRY_RECORDING;
}

void thread_refused(void) {
    Recording *recording = thread_state.rehearsing ? NULL : recorder_acquire();
    Spool *spool = recording ? ACQUIRE(recording->spool) : NULL;
    if (spool)
        FETCH_ADD(spool->incidents[INCIDENT_REENTERED].count, 1);
    else if (recording)
        FETCH_ADD(recording->early_refusals, 1);
    recording_release(recording);
}

bool thread_own_work_begin(void) {
    if (thread_is_inside())
        return false;
    thread_state.gate = GATE_OWN_WORK;
    IN_ORDER();
    return true;
}

void thread_own_work_end(bool outermost) {
    if (outermost)
        thread_leave(GATE_LOOK);
}

static void thread_exit(void *unused) {
    (void)unused;
    /* Setting the key again makes the C library call this once more, after the program's own
     * thread-exit destructors, which may still record. */
    if (!thread_state.exit_rounds++) {
        exit_key_arm();
        return;
    }
    uintptr_t epoch;
    thread_state.gate = GATE_LOOK;
    if (thread_enter(false, &epoch) != ENTRY_NO_TREE) {
        SpoolTree *tree = thread_state.tree;
        uint64_t now = recording_ticks(tree->recording);
        while (thread_state.current != &tree->root) {
            tree_incident(tree, INCIDENT_THREAD_EXIT, thread_state.current->name, 1);
            cpu_add(&thread_state.current->cut_calls, 1);
            thread_close(now);
        }
        thread_name_tree();
        Recording *recording = tree->recording;
        thread_forget_tree();
        tree_give_back(tree);
        recording_release(recording);
    }
    free(thread_state.name);
    thread_state.name = NULL;
    thread_leave(GATE_LOOK);
}

void sctab_thread_name(const char *name) {
    uintptr_t epoch;
    int programs_errno = errno;
    RecorderEntry entry = thread_enter(false, &epoch);
    if (entry == ENTRY_REFUSED)
        return;
    free(thread_state.name);
    thread_state.name = name ? strndup(name, SPOOL_THREAD_NAME_WORDS * 8 - 1) : NULL;
    exit_key_prepare();
    exit_key_arm();
    if (entry != ENTRY_NO_TREE)
        thread_name_tree();
    thread_leave(epoch);
    errno = programs_errno;
}
