/* Rehearsing hooks against a scratch tree, and timing a sample of the others. */
#include "record/cost.h"

#include <pthread.h>
#include <signal.h>

#include "record/invariant.h"

/* The median round is taken, so the first may warm the caches and any may be interrupted. */
enum { ROUNDS = 7, CALLS_A_ROUND = 48 };

/* One thread at a time uses it. */
static struct {
    bool busy;
    SpoolTree tree;
    SpoolNode node;
    SpoolNode *children[2];
    uint64_t events[3 * CALLS_A_ROUND + 1]; /* the longest span takes three words */
    uint64_t histogram[SPOOL_BUCKETS];
} scratch;

/* What the process has measured, and in which mode of recording. */
static SpoolCost known_costs[COST_KINDS];
static uint32_t known_modes[COST_KINDS];

static void cost_copy(SpoolCost *to, const SpoolCost *from) {
    STORE(to->inside, LOAD(from->inside));
    STORE(to->outside, LOAD(from->outside));
    STORE(to->tried, LOAD(from->tried));
}

void cost_inherit(Spool *spool) {
    for (unsigned kind = 0; !spool->ticks_are_ns && kind < COST_KINDS; kind++)
        if (LOAD(known_modes[kind]) == spool->mode)
            cost_copy(&spool->costs[kind], &known_costs[kind]);
}

/* A root with one child, which has been called before, so that the hooks take their usual path. */
static void scratch_prepare(const Rehearsal *rehearsal, Recording *recording) {
    SpoolTree *tree = &scratch.tree;
    uint64_t closer = rehearsal->kind == STYLE_FUNCTION ? rehearsal->key : style_closer(STYLE_PAIR);
    *tree = (SpoolTree){.root = {.children = scratch.children, .mask = 1, .guard = GUARD_NONE},
                        .event_at = scratch.events,
                        .event_end = scratch.events + COUNT_OF(scratch.events),
                        .last_end = cpu_ticks(),
                        .recording = recording};
    scratch.node = (SpoolNode){.key = rehearsal->key,
                               .mode = recording->spool->mode,
                               .parent = &tree->root,
                               .guard = closer,
                               .closer = closer,
                               .range = UINT64_MAX,
                               .counts_origin = (uintptr_t)scratch.histogram,
                               .event_tag = EVENT_SHORT,
                               .tree = tree};
    scratch.children[rehearsal->key & 1] = &scratch.node;
    scratch.children[~rehearsal->key & 1] = &node_none;
}

/* Zero if the hooks did not record as usual, as when the session changed meanwhile. */
static SpoolCost round_run(const Rehearsal *rehearsal, uintptr_t epoch) {
    const ThreadState own = thread_state;
    scratch_prepare(rehearsal, own.tree->recording);
    thread_state.rehearsing = true;
    thread_state.tree = &scratch.tree;
    thread_state.current = &scratch.tree.root;
    thread_leave(epoch);
    uint64_t start = cpu_ticks();
    for (int i = 0; i < CALLS_A_ROUND; i++)
        rehearsal->call(rehearsal);
    uint64_t whole = cpu_ticks() - start, inside = scratch.node.total;
    thread_state = own;
    uint64_t calls = rehearsal->key ? scratch.node.calls : scratch.tree.root.excluded_calls;
    if (calls != CALLS_A_ROUND || inside > whole || whole > UINT32_MAX / COST_UNITS_A_TICK)
        return (SpoolCost){0};
    return (SpoolCost){.inside = (uint32_t)(inside * COST_UNITS_A_TICK / CALLS_A_ROUND),
                       .outside = (uint32_t)((whole - inside) * COST_UNITS_A_TICK / CALLS_A_ROUND)};
}

static SpoolCost rounds_median(const Rehearsal *rehearsal, uintptr_t epoch) {
    SpoolCost sorted[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        SpoolCost cost = round_run(rehearsal, epoch);
        int at = round;
        for (; at && sorted[at - 1].inside + sorted[at - 1].outside > cost.inside + cost.outside;
             at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = cost;
    }
    return sorted[ROUNDS / 2];
}

void cost_rehearse(const Rehearsal *rehearsal, uintptr_t epoch) {
    INVARIANT(thread_is_inside() && thread_state.tree && rehearsal->kind < COST_KINDS);
    /* A signal handler's scopes would go into the scratch tree. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (!EXCHANGE(scratch.busy, true)) {
        Spool *spool = thread_state.tree->recording->spool;
        SpoolCost cost = rounds_median(rehearsal, epoch);
        cost.tried = true;
        cost_copy(&spool->costs[rehearsal->kind], &cost);
        cost_copy(&known_costs[rehearsal->kind], &cost);
        STORE(known_modes[rehearsal->kind], spool->mode);
        PUBLISH(scratch.busy, false);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void cost_sample_end(uint64_t start) {
    /* A hook that took longer was interrupted, or met a page fault, and stands for no others. */
    const uint64_t most_clock_reads = 32;
    uint64_t ticks = cpu_ticks() - start;
    if (thread_state.gate != LOAD(recorder_epoch) || !thread_state.tree)
        return;
    uint64_t read_ticks = thread_state.tree->recording->spool->read_ticks;
    ticks = min_u64(ticks - min_u64(ticks, read_ticks), most_clock_reads * max_u64(read_ticks, 1));
    cpu_add(&thread_state.current->allocation_ticks, ticks * COST_SAMPLE_PERIOD);
}
