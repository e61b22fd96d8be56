/* Allocations and frees across threads: each process's level, and PyTorch's sums by time. */
#include "model/memory.h"
#include "import/fold/holders.h"
#include "import/fold/sort.h"
#include "model/measure.h"

static bool allocation_before(const Allocation *a, const Allocation *b) {
    return a->time_ns < b->time_ns;
}

SORT_DEFINE(allocations_sort, Allocation, allocation_before)

typedef VEC(Allocation) Allocations;

static void process_levels_set(Folding *folding, const Allocations *all) {
    Profile *profile = folding->profile;
    VEC_EACH (allocation, all) {
        uint32_t thread = folding->trace->tracks.items[allocation->track].thread;
        Process *process = &profile->processes.items[profile->threads.items[thread].process];
        memory_level_add(&process->memory[allocation->space], allocation->bytes);
    }
}

static bool levels_build(Folding *folding, const Allocations *all) {
    Level level = {0};
    if (!vec_reserve(&folding->levels, all->count + 1))
        return false;
    VEC_EACH (allocation, all) {
        level.allocation = *allocation;
        folding->levels.items[folding->levels.count++] = level;
        level.before_bytes[allocation->space] += (uint64_t)allocation->bytes;
    }
    folding->levels.items[folding->levels.count++] = level;
    return true;
}

/* A figure of a whole process goes on its first root. Its devices' peaks add up. */
static bool allocator_peaks_keep(Folding *folding) {
    Profile *profile = folding->profile;
    VEC_EACH (peak, &folding->trace->allocator_peaks) {
        uint32_t thread = folding->trace->processes.items[peak->process].first_thread;
        if (!profile_add_measure(profile, profile->threads.items[thread].root,
                                 &measure_total_allocated_peak[peak->space],
                                 max_i64(peak->bytes, 0)))
            return false;
    }
    return true;
}

/* All threads' records, in order of time. It also sorts each thread's own. */
static bool allocations_gather(Folding *folding, Allocations *all) {
    bool ok = true;
    VEC_EACH (track, &folding->trace->tracks) {
        ok = ok && allocations_sort(track->allocations.items, track->allocations.count);
        VEC_EACH (allocation, &track->allocations)
            ok = ok && vec_push(all, *allocation);
    }
    return ok && allocations_sort(all->items, all->count);
}

bool memory_prepare(Folding *folding) {
    Allocations all = {0};
    bool ok = allocations_gather(folding, &all);
    if (ok && all.count) {
        folding->profile->has_memory = true;
        process_levels_set(folding, &all);
        ok = !folding->rules->memory_by_time || levels_build(folding, &all);
    }
    vec_free(&all);
    return ok && allocator_peaks_keep(folding);
}

/* The first record after the time or, with `inclusive`, at it. */
static Level *level_find(Folding *folding, int64_t time_ns, bool inclusive) {
    Level *low = folding->levels.items, *high = low + folding->levels.count - 1;
    while (low < high) {
        Level *middle = low + (high - low) / 2;
        if (inclusive ? middle->allocation.time_ns < time_ns
                      : middle->allocation.time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void memory_cover(Folding *folding, Interval call, int64_t net_bytes[MEMORY_SPACES]) {
    Level *from = level_find(folding, call.start_ns, true);
    Level *to = level_find(folding, call.end_ns, false);
    from->covers++;
    to->covers--;
    for (int space = 0; space < MEMORY_SPACES; space++)
        net_bytes[space] = (int64_t)(to->before_bytes[space] - from->before_bytes[space]);
}

bool memory_charge(Folding *folding, NodeId node, int64_t time_ns, int64_t bytes, uint32_t space) {
    Profile *profile = folding->profile;
    if (!node_add_memory(&profile->nodes.items[node], space, bytes))
        return false;
    return !folding->keep_events ||
           vec_push(&profile->timeline.memory, (MemoryEvent){time_ns, bytes, node, space});
}

/* Under PyTorch's rules, each record that no span covers is one call of a row of its own. */
static bool strays_add(Folding *folding) {
    int64_t covers = 0;
    for (size_t i = 0; i + 1 < folding->levels.count; i++) {
        const Allocation *stray = &folding->levels.items[i].allocation;
        covers += folding->levels.items[i].covers;
        if (covers)
            continue;
        NodeKey key = {.parent = fold_root(folding, stray->track),
                       .name = names_intern_text(&folding->profile->names, "[memory]"),
                       .kind = NODE_MARK};
        NodeId node = paths_find(&folding->paths, key);
        if (node == NODE_NONE ||
            !fold_call(folding, (SpanEvent){.start_ns = stray->time_ns, .node = node}) ||
            !memory_charge(folding, node, stray->time_ns, stray->bytes, stray->space))
            return false;
    }
    return true;
}

bool memory_finish(Folding *folding) {
    if (folding->rules->memory_by_time)
        return strays_add(folding);
    Allocations all = {0};
    bool ok = allocations_gather(folding, &all) &&
              (!all.count || holders_find(folding, all.items, all.count));
    vec_free(&all);
    return ok;
}
