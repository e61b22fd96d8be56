/* Runs the finders, orders what they found, and notes what the figures rest on. */
#include "analyse/findings/explanation.h"

#include "analyse/findings/finders.h"

typedef enum FindingKind { FAULT, STATE } FindingKind;

/* A state gives way to a fault with this share of the time at stake, or to one rank's fault. */
enum { SERIOUS_PERCENT = 15 };

static const struct {
    const char *code;
    Finder *find;
    FindingKind kind;
    int percent;
} finders[] = {
#define FINDING(code, kind, percent) {#code, find_##code, kind, percent},
#include "analyse/findings/findings.def" // NOLINT(readability-duplicate-include)
#undef FINDING
};

static bool reaches(const Finding *finding, int percent) {
    return finding->at_stake_ns > 0 &&
           (Int128)finding->at_stake_ns * 100 >= (Int128)finding->whole_ns * percent;
}

/* Keeps the largest; of equal ones, the first. */
static void finding_insert(Explanation *explanation, const Finding *finding) {
    size_t at = explanation->count;
    explanation->count += explanation->count < FINDINGS_MAX;
    for (; at && explanation->findings[at - 1].at_stake_ns < finding->at_stake_ns; at--)
        if (at < FINDINGS_MAX)
            explanation->findings[at] = explanation->findings[at - 1];
    if (at < FINDINGS_MAX)
        explanation->findings[at] = *finding;
}

/* The table lists faults before states. */
static void findings_find(Explanation *explanation) {
    int64_t serious_ns = INT64_MAX; /* the stake of the smallest serious fault */
    for (size_t i = 0; i < COUNT_OF(finders); i++) {
        Finding finding = {.code = finders[i].code,
                           .whole_ns = facts_mean_ns(&explanation->facts, WORKER_TIME),
                           .rank = RANK_NONE};
        finders[i].find(explanation, &finding);
        if (!reaches(&finding, finders[i].percent) ||
            (finders[i].kind == STATE && finding.at_stake_ns > serious_ns))
            continue;
        if (finders[i].kind == FAULT &&
            (reaches(&finding, SERIOUS_PERCENT) || finding.rank != RANK_NONE))
            serious_ns = min_i64(serious_ns, finding.at_stake_ns);
        finding_insert(explanation, &finding);
    }
}

static void typical_find(Explanation *explanation) {
    const Facts *facts = &explanation->facts;
    Int128 sums_ns[PARTS] = {0}, steps = 0;
    VEC_EACH (worker, &facts->workers) {
        steps += worker->steps;
        if (worker->source != STEPS_NONE)
            explanation->steps = max_i64(explanation->steps, worker->steps);
        for (int part = 0; part < PARTS; part++)
            sums_ns[part] += worker->ns[part];
    }
    for (int part = 0; steps && part < PARTS; part++) {
        explanation->typical.ns[part] = (int64_t)divide_rounded(sums_ns[part], steps);
        explanation->typical_ns = add_i64(explanation->typical_ns, explanation->typical.ns[part]);
    }
}

static void note_add(Explanation *explanation, const char *note) {
    explanation->failed |= !vec_push(&explanation->notes, note);
}

/* Where the host has most of the time and nothing was found, says what is known of it. */
static void host_note_add(Explanation *explanation) {
    const Worker *first = explanation->facts.workers.items;
    NameTime top[TOP_NAMES];
    int64_t named_ns = facts_top(&explanation->facts, COST_HOST, top);
    NumberText share = phrase_share(explanation->typical.ns[PART_HOST], explanation->typical_ns);
    if (first->has_device)
        note_add(explanation, phrase(explanation,
                                     "The GPU is idle %s of the time, but without steps that "
                                     "cannot be told from set-up. "
                                     "Mark steps, or see its longest gaps with --view gpu.",
                                     share.text));
    else
        note_add(
            explanation,
            phrase(
                explanation,
                "No operator runs %s of the time. Only samples, which `scopetab run` takes, tell "
                "whether the program works or waits then.",
                share.text));
    if (named_ns > facts_mean_ns(&explanation->facts, PART_HOST) / 4)
        note_add(explanation,
                 phrase(explanation, "Of the host's time in named calls, most is in %s.",
                        phrase_top(explanation, top, named_ns)));
}

static void notes_add(Explanation *explanation) {
    const Facts *facts = &explanation->facts;
    const Worker *first = facts->workers.count ? facts->workers.items : NULL;
    if (first && !explanation->count && !facts->counters_replayed &&
        explanation->typical.ns[PART_HOST] > explanation->typical_ns / 2 &&
        (first->has_device ? first->source == STEPS_NONE : !facts->sampled.wall_ns))
        host_note_add(explanation);
    if (first && first->source == STEPS_OPTIMIZER)
        note_add(explanation, "No steps are marked, so each call of Optimizer.step ends one.");
    if (first && first->warm_up_ns)
        note_add(explanation,
                 phrase(explanation, "The first step took %s, and is left out as warm-up.",
                        phrase_time(first->warm_up_ns).text));
    if (first && first->estimated && (first->has_device || first->has_operators))
        note_add(explanation, "The split is estimated from totals. Record with --timeline to have "
                              "it exact, with overlap and single syncs.");
    if (facts->counters_replayed)
        note_add(explanation, "Kernels were replayed to collect counters, which distorts every "
                              "time, so there are no findings.");
    if (facts->has_pool)
        note_add(explanation,
                 "This profile is so large that its ranks were merged into one tree. Their steps "
                 "count together, "
                 "and no rank can be blamed. For that, record one file a rank, with -o DIR/.");
    if (!first && !facts->sampled.wall_ns && !facts->has_pool)
        note_add(explanation, "There are no steps, operators, device work or samples to go by. "
                              "`scopetab run` samples any program.");
}

bool explanation_finish(Explanation *explanation) {
    ranks_match(&explanation->facts.ranks);
    typical_find(explanation);
    if (!explanation->facts.counters_replayed)
        findings_find(explanation);
    notes_add(explanation);
    return !explanation->failed;
}

void explanation_free(Explanation *explanation) {
    facts_free(&explanation->facts);
    vec_free(&explanation->notes);
    arena_free(&explanation->arena);
}
