/* Sums the times between step marks, keeps the longest, and follows the level of memory. */
#include "record/step_figures.h"

#include "record/recording.h"

/* An interpreter's own tables grow by less than this in a step. */
enum { RISE_MIN_BYTES = 16384 };

static void duration_add(SpoolSteps *steps, uint64_t duration) {
    STORE(steps->count, steps->count + 1);
    STORE(steps->sum, steps->sum + duration);
    for (size_t at = 0; at < SPOOL_LONGEST_STEPS; at++) {
        uint64_t displaced = steps->longest[at];
        STORE(steps->longest[at], max_u64(displaced, duration));
        duration = min_u64(displaced, duration);
    }
}

static void rise_add(SpoolStepMemory *memory, int64_t rise_bytes) {
    STORE(memory->net_bytes, add_i64(memory->net_bytes, rise_bytes));
    STORE(memory->largest_bytes, max_i64(memory->largest_bytes, rise_bytes));
    STORE(memory->rises, memory->rises + (rise_bytes >= RISE_MIN_BYTES));
}

static void figures_clear(SpoolSteps *steps) {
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

void step_figures_add(SpoolTree *tree, uint64_t now, uintptr_t epoch, bool implied) {
    SpoolSteps *steps = &tree->steps;
    /* The program's own first mark overrules the implied ones. A pause changes the epoch, and the
     * time across it is no step. */
    bool overruled = steps->implied && !implied;
    bool is_whole = steps->last_mark && steps->last_epoch == epoch && !overruled;
    if (overruled)
        figures_clear(steps);
    if (is_whole)
        duration_add(steps, max_u64(now, steps->last_mark) - steps->last_mark);
    for (unsigned space = 0; space < SPOOL_SPACES; space++) {
        SpoolStepMemory *memory = &steps->memory[space];
        int64_t level_bytes = LOAD(tree->recording->spool->memory[space].current_bytes);
        if (is_whole)
            rise_add(memory, (int64_t)((uint64_t)level_bytes - (uint64_t)memory->level_bytes));
        STORE(memory->level_bytes, level_bytes);
    }
    STORE(steps->last_mark, now);
    STORE(steps->last_epoch, epoch);
    STORE(steps->implied, implied);
}
