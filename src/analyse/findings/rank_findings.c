/* Findings about collectives: the rank that the others wait for, and the transfers themselves. */
#include <inttypes.h>

#include "analyse/findings/finders.h"

typedef struct Straggling {
    const RankTimes *rank; /* NULL if the ranks wait alike */
    int64_t others_ns;     /* their mean waiting */
    int64_t exposed_ns;    /* the straggler's own time in collectives that nothing hides */
    int64_t at_stake_ns;
} Straggling;

/* Ranks take turns at coming last by chance, so a straggler must wait far less than the others.
 * Waiting that the others hide behind compute costs nothing. */
static Straggling straggling_find(const Facts *facts) {
    const RankTimes *last = facts->ranks.matched ? ranks_slowest(&facts->ranks) : NULL;
    Straggling found = {.others_ns = last ? ranks_others_waiting_ns(&facts->ranks, last) : 0};
    if (!last || last->waiting_ns >= found.others_ns / 3)
        return found;
    int64_t sums_ns[2] = {0}, counts[2] = {0};
    VEC_EACH (worker, &facts->workers) {
        bool own = worker->position == (uint32_t)(last - facts->ranks.ranks.items);
        sums_ns[own] = add_i64(sums_ns[own], worker->ns[PART_COMMUNICATION]);
        counts[own]++;
    }
    found.rank = last;
    found.exposed_ns = sums_ns[1] / max_i64(counts[1], 1);
    found.at_stake_ns = min_i64(found.others_ns - last->waiting_ns,
                                distance_i64(found.exposed_ns, sums_ns[0] / max_i64(counts[0], 1)));
    return found;
}

void find_straggler(Explanation *explanation, Finding *finding) {
    const RankSet *ranks = &explanation->facts.ranks;
    Straggling found = straggling_find(&explanation->facts);
    if (!found.rank)
        return;
    const char *who = phrase(explanation, "%s %" PRId64, found.rank->by_pid ? "process" : "rank",
                             found.rank->number);
    Processor processor;
    NameTime cause = ranks_cause(ranks, found.rank, found.at_stake_ns, &processor);
    const char *instead = cause.name ? phrase(explanation, "it spent %s more %sthan they did in %s",
                                              phrase_time(cause.time_ns).text,
                                              processor == PROCESSOR_DEVICE ? "GPU time " : "",
                                              phrase_name(explanation, &ranks->names, cause.name))
                                     : "it spent the time outside any scope or operator";
    const char *count =
        phrase(explanation, "It came last to %" PRId64 " of %" PRId64 " collectives. ",
               found.rank->arrivals, ranks->matched);
    finding->at_stake_ns = found.at_stake_ns;
    finding->rank = found.rank->by_pid ? RANK_NONE : (int32_t)found.rank->number;
    finding->message = phrase(explanation, "The other ranks wait for %s %s of the time: %s.", who,
                              phrase_share(found.at_stake_ns, finding->whole_ns).text, instead);
    finding->evidence =
        phrase(explanation, "%sIt waited %s in collectives, and the others %s each.",
               ranks->from_totals ? "" : count, phrase_time(found.rank->waiting_ns).text,
               phrase_time(found.others_ns).text);
    finding->advice = cause.name && processor == PROCESSOR_DEVICE
                          ? "Give the ranks equal work. If they have that, check this GPU's clocks "
                            "and temperature, and what else runs on it."
                          : "Give the ranks equal work, and move what only this rank does, such as "
                            "logging, out of the step. Check its share of the data and the CPUs.";
    finding->options = cause.name && processor == PROCESSOR_DEVICE ? "--view ranks --weight device"
                                                                   : "--view ranks";
}

/* What a straggler itself spends in collectives would be left if it were mended. */
void find_exposed_communication(Explanation *explanation, Finding *finding) {
    const Facts *facts = &explanation->facts;
    Straggling found = straggling_find(facts);
    bool straggles = found.rank && found.at_stake_ns >= finding->whole_ns / 10;
    finding->at_stake_ns = straggles ? min_i64(found.exposed_ns, found.at_stake_ns)
                                     : facts_mean_ns(facts, PART_COMMUNICATION);
    const Worker *most = facts_most(facts, PART_COMMUNICATION);
    /* Totals cannot show whether compute hid a device's collectives, unless they leave it no room.
     */
    if (most && most->estimated && most->has_device && most->ns[PART_HOST] > 0)
        finding->at_stake_ns = 0;
    if (finding->at_stake_ns <= 0)
        return;
    NameTime top[TOP_NAMES];
    int64_t total_ns = facts_top(facts, COST_COMMUNICATION, top), waiting_ns = 0, transfer_ns = 0;
    VEC_EACH (rank, &facts->ranks.ranks) {
        waiting_ns = add_i64(waiting_ns, rank->waiting_ns);
        transfer_ns = add_i64(transfer_ns, rank->transfer_ns);
    }
    finding->message =
        phrase(explanation, "Communication that no compute hides takes %s of the time.",
               phrase_share(finding->at_stake_ns, finding->whole_ns).text);
    finding->evidence = phrase(
        explanation, "%s%s",
        total_ns
            ? phrase(explanation, "The costliest: %s. ", phrase_top(explanation, top, total_ns))
            : "",
        facts->ranks.matched
            ? phrase(explanation, "Of the time in collectives, %s is waiting for other ranks.",
                     phrase_share(waiting_ns, add_i64(waiting_ns, transfer_ns)).text)
            : "It may be waiting for a slower rank: explain all ranks together to see.");
    finding->advice =
        "Overlap it with compute (DDP's bucket_cap_mb, FSDP's prefetching), send less "
        "or less often (bf16, gradient accumulation), and check the network.";
    finding->options = facts->ranks.matched                           ? "--view ranks"
                       : most && most->has_device && !most->estimated ? "--view gpu"
                                                                      : "--sort cpu_total";
    if (facts->ranks.matched && most && most->has_device)
        finding->options = "--view ranks --weight device";
}
