/* A fixed table of the latest autograd functions, in which new ones overwrite old ones. */
#include "source/torch/backward.h"

#define SLOTS (1 << 17)
#define THREAD_SHIFT 48

static struct {
    uint64_t function; /* from function_id; 0 while the slot is empty or being written */
    const ModuleName *module;
} slots[SLOTS];

static uint64_t function_id(uint64_t thread, uint64_t sequence) {
    return (thread << THREAD_SHIFT) + sequence + 1;
}

/* Each thread runs through the table in order, from a place of its own. */
static size_t slot_of(uint64_t function) {
    return (function + hash_pair(function >> THREAD_SHIFT, 0)) % SLOTS;
}

void backward_note(TorchThread *thread) {
    uint64_t from = thread->noted_sequence, to = torch.next_sequence();
    thread->noted_sequence = to;
    if (!thread->module_name || from >= to)
        return;
    uint64_t thread_id = torch.thread_id();
    for (uint64_t sequence = to - min_u64(to - from, SLOTS); sequence < to; sequence++) {
        uint64_t function = function_id(thread_id, sequence);
        size_t at = slot_of(function);
        STORE(slots[at].function, 0);
        PUBLISH(slots[at].module, thread->module_name);
        PUBLISH(slots[at].function, function);
    }
}

const ModuleName *backward_origin(const RecordFunction *function) {
    int64_t sequence = MEMBER(int64_t, function, torch.layout.sequence_at);
    if (sequence < 0)
        return NULL;
    /* A module may run a backward pass inside its forward. */
    TorchThread *thread = torch_this_thread;
    if (thread && thread->module_name)
        backward_note(thread);
    uint64_t forward_thread = MEMBER(uint64_t, function, torch.layout.forward_thread_at);
    uint64_t wanted = function_id(forward_thread, (uint64_t)sequence);
    size_t at = slot_of(wanted);
    uint64_t found = ACQUIRE(slots[at].function);
    const ModuleName *module = ACQUIRE(slots[at].module);
    if (found == wanted && LOAD(slots[at].function) == wanted)
        return module;
    if (found > wanted && found >> THREAD_SHIFT == wanted >> THREAD_SHIFT)
        record_warn("backward_module_lost", 1,
                    "backward function without its module, since more than 131,072 others were "
                    "made before it ran");
    return NULL;
}
