/* Allocations and frees. All the work for a scope's peak is done here, so that scopes pay nothing
 * for it: a call's starting level is noted at the first allocation or free inside it. */
#include <scopetab/scopetab.h>

#include "record/events.h"
#include "record/holders.h"
#include "record/recorder.h"

static int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Gives the peak as it was just before. */
static int64_t session_level_add(Spool *spool, unsigned space, int64_t bytes) {
    if (!LOAD(spool->has_memory))
        STORE(spool->has_memory, true);
    return spool_level_add(&spool->memory[space], bytes);
}

/* Notes the starting level of each open call that has none yet. Those further out have theirs. */
static bool calls_note_base(SpoolNode *node, unsigned space) {
    SpoolTree *tree = node->tree;
    for (; node; node = node->parent) {
        if (!node->memory) {
            SpoolMemory *made = tree_alloc(tree, SPOOL_SPACES * sizeof *made);
            if (!made)
                return false;
            PUBLISH(node->memory, made);
        }
        SpoolMemory *memory = &node->memory[space];
        if (memory->call == node->calls + 1)
            break;
        memory->call = node->calls + 1;
        memory->base_bytes = memory->high_bytes = tree->level_bytes[space];
    }
    return true;
}

static void scope_level_add(SpoolNode *owner, unsigned space, int64_t bytes) {
    SpoolTree *tree = owner->tree;
    if (!calls_note_base(owner, space)) {
        tree_incident(tree, INCIDENT_SPOOL_FULL, NULL, 1);
        return;
    }
    SpoolMemory *own = &owner->memory[space];
    STORE(own->net_bytes, wrapping_add(own->net_bytes, bytes));
    STORE(own->allocated_bytes, add_i64(own->allocated_bytes, max_i64(bytes, 0)));
    int64_t level_bytes = tree->level_bytes[space] = wrapping_add(tree->level_bytes[space], bytes);
    /* An outer call has been at least as high as an inner one, so the walk can stop early. */
    for (SpoolNode *node = owner; node && node->memory; node = node->parent) {
        SpoolMemory *memory = &node->memory[space];
        if (level_bytes <= memory->high_bytes)
            break;
        memory->high_bytes = level_bytes;
        int64_t rise_bytes = (int64_t)((uint64_t)level_bytes - (uint64_t)memory->base_bytes);
        if (rise_bytes > memory->peak_bytes)
            STORE(memory->peak_bytes, rise_bytes);
    }
    if (owner->mode & MODE_TIMELINE)
        event_append(owner, EVENT_MEMORY, space,
                     (uint64_t[]){recording_ticks(tree->recording), (uint64_t)bytes}, 2);
}

typedef struct Change {
    unsigned space;
    size_t size_bytes;
    bool freed;
    bool has_address;       /* of an allocation: its free will name the holder */
    const CallStack *stack; /* likewise, or NULL */
    HolderNumber holder;    /* of a free */
} Change;

static NOINLINE void change_without_tree(unsigned space, int64_t bytes, HolderNumber holder) {
    Recording *recording = recorder_acquire();
    Spool *spool = recording && recording->settings.memory ? ACQUIRE(recording->spool) : NULL;
    if (spool && space < SPOOL_SPACES)
        holder_free(spool, NULL, holder, -bytes, session_level_add(spool, space, bytes));
    recording_release(recording);
}

ALWAYS_INLINE HolderNumber change_with_tree(Change change, int64_t bytes, bool paused) {
    SpoolTree *tree = thread_state.tree;
    SpoolNode *owner = paused ? &tree->root : thread_owner();
    int64_t peak_bytes = session_level_add(tree->recording->spool, change.space, bytes);
    HolderNumber holder = HOLDER_NONE;
    if (change.has_address)
        holder = holder_allocate(owner, change.space, change.stack, bytes, peak_bytes);
    else if (change.holder)
        holder_free(tree->recording->spool, tree, change.holder, -bytes, peak_bytes);
    if (!paused)
        scope_level_add(owner, change.space, bytes);
    return holder;
}

ALWAYS_INLINE HolderNumber memory_change(Change change) {
    HolderNumber holder = HOLDER_NONE;
    /* A program that reports from its allocator also sees what a snapshot allocates. */
    if ((!SCTAB_RECORDING() && !recorder_is_paused()) || thread_state.gate == GATE_OWN_WORK)
        return holder;
    bool valid = change.space < SPOOL_SPACES && change.size_bytes <= INT64_MAX;
    int64_t bytes = valid ? (int64_t)change.size_bytes : 0;
    bytes = change.freed ? -bytes : bytes;
    uintptr_t epoch;
    /* A thread frees some memory after its last destructor, when it could not give a tree back. */
    RecorderEntry entry = thread_enter(!thread_state.exit_rounds, &epoch);
    if (entry == ENTRY_REFUSED || entry == ENTRY_NO_TREE)
        change_without_tree(change.space, bytes, change.holder);
    else if (!valid)
        tree_incident(thread_state.tree, INCIDENT_BAD_ARGUMENT, thread_state.current->name, 1);
    else if (thread_state.tree->recording->settings.memory)
        holder = change_with_tree(change, bytes, entry != ENTRY_RECORDING);
    if (entry == ENTRY_REFUSED)
        thread_refused();
    else
        thread_leave(epoch);
    return holder;
}

HolderNumber record_block_allocated(sctab_space space, size_t size_bytes, const CallStack *stack) {
    return memory_change((Change){space, size_bytes, .has_address = true, .stack = stack});
}

void record_block_freed(sctab_space space, size_t size_bytes, HolderNumber holder) {
    memory_change((Change){space, size_bytes, .freed = true, .holder = holder});
}

void sctab_allocated(sctab_space space, size_t size_bytes) {
    memory_change((Change){space, size_bytes, .has_address = false});
}

void sctab_freed(sctab_space space, size_t size_bytes) {
    record_block_freed(space, size_bytes, HOLDER_NONE);
}
