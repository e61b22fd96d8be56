/* Findings about what a processor does with its time: it is busy, blocked, or unevenly used. */
#include <inttypes.h>

#include "analyse/findings/finders.h"

/* Less CPU time than this is a dozen samples, too few to say anything. */
#define SAMPLED_ENOUGH_NS 50000000

static bool any_device(const Facts *facts) {
    VEC_EACH (worker, &facts->workers)
        if (worker->has_device)
            return true;
    return false;
}

/* The operator that would save most by reaching its roofline, if it takes a twentieth of the
 * compute time and reaches less than a third. */
static const char *roofline_remark(Explanation *explanation, int64_t compute_ns) {
    const Facts *facts = &explanation->facts;
    NameTime top[TOP_NAMES] = {{0}};
    for (NameId name = 0; name < facts->costs.count; name++) {
        const int64_t *ns = facts->costs.items[name].ns;
        if (ns[COST_ROOFLINE] > compute_ns / 20 && ns[COST_FLOOR] < ns[COST_ROOFLINE] / 3)
            top_names_offer(top, (NameTime){name, ns[COST_ROOFLINE] - ns[COST_FLOOR]});
    }
    const char *list = "";
    for (int at = 0; at < 2 && top[at].time_ns; at++) {
        const int64_t *ns = facts->costs.items[top[at].name].ns;
        list = phrase(explanation, "%s%s%s, at %s", list, at ? "; " : " Far below the roofline: ",
                      phrase_name(explanation, &facts->names, top[at].name),
                      phrase_share(ns[COST_FLOOR], ns[COST_ROOFLINE]).text);
    }
    return *list ? phrase(explanation, "%s.", list) : "";
}

static void compute_describe(Explanation *explanation, Finding *finding, const char *processor) {
    NameTime top[TOP_NAMES];
    int64_t compute_ns = facts_top(&explanation->facts, COST_COMPUTE, top);
    if (!compute_ns)
        return;
    finding->at_stake_ns = facts_mean_ns(&explanation->facts, PART_COMPUTE);
    finding->message = phrase(explanation, "The %s computes %s of the time, most of all in %s.",
                              processor, phrase_share(finding->at_stake_ns, finding->whole_ns).text,
                              phrase_name(explanation, &explanation->facts.names, top[0].name));
    finding->evidence =
        phrase(explanation, "The costliest: %s.%s", phrase_top(explanation, top, compute_ns),
               roofline_remark(explanation, compute_ns));
}

void find_gpu_bound(Explanation *explanation, Finding *finding) {
    const Facts *facts = &explanation->facts;
    if (!any_device(facts))
        return;
    compute_describe(explanation, finding, "GPU");
    bool has_operators = facts->workers.items[0].has_operators;
    finding->advice = has_operators
                          ? "Only faster or fewer kernels help: lower precision, fusing with "
                            "torch.compile, and matrix sizes that are multiples of 64."
                          : "Only faster or fewer kernels help. `scopetab run --counters` shows "
                            "what limits one.";
    finding->options = has_operators ? "--sort self_device --columns flops" : "--view kernels";
}

/* Samples cover the whole run, start-up included, and a thread that waits for a device spins. So
 * they speak only where operators and devices account for little of the time. */
static bool samples_speak(const Facts *facts) {
    int64_t time_ns = facts_mean_ns(facts, WORKER_TIME),
            compute_ns = facts_mean_ns(facts, PART_COMPUTE);
    return facts->sampled.wall_ns && (time_ns || !facts->has_pool) &&
           (!compute_ns || compute_ns < time_ns / (any_device(facts) ? 4 : 2));
}

void find_cpu_bound(Explanation *explanation, Finding *finding) {
    const Facts *facts = &explanation->facts;
    const Sampled *sampled = &facts->sampled;
    if (!samples_speak(facts)) {
        if (any_device(facts))
            return;
        compute_describe(explanation, finding, "CPU");
        finding->advice = "Only less or faster arithmetic helps: torch.compile, a lower precision, "
                          "more threads, or a GPU.";
        finding->options = "--sort self_cpu --columns flops";
        return;
    }
    if (sampled->cpu_ns < SAMPLED_ENOUGH_NS || sampled->contended_ns)
        return;
    bool starved = sampled->cpu_ns < sampled->runnable_ns / 2;
    finding->whole_ns = sampled->wall_ns;
    finding->at_stake_ns = sampled->runnable_ns;
    finding->message = phrase(explanation, "The program is busy on the CPU, %s of that in %s.",
                              phrase_share(sampled->functions[0].time_ns, sampled->cpu_ns).text,
                              phrase_name(explanation, &facts->names, sampled->functions[0].name));
    finding->evidence =
        phrase(explanation, "It used %s of CPU time in %s%s. The costliest: %s.",
               phrase_time(sampled->cpu_ns).text, phrase_time(sampled->wall_ns).text,
               starved ? ", and often had to wait for a free CPU" : "",
               phrase_top(explanation, sampled->functions, sampled->cpu_ns));
    finding->advice = "Make those functions cheaper, call them less often, or spread them over "
                      "more threads.";
    finding->options = "--samples cpu --view tree --min-share 2%";
}

void find_waiting(Explanation *explanation, Finding *finding) {
    const Facts *facts = &explanation->facts;
    const Sampled *sampled = &facts->sampled;
    if (!samples_speak(facts) || !sampled->wait.time_ns || sampled->wall_ns < SAMPLED_ENOUGH_NS)
        return;
    int64_t blocked_ns = sampled->wall_ns - sampled->runnable_ns;
    bool contended = sampled->contended_ns > blocked_ns;
    finding->whole_ns = sampled->wall_ns;
    finding->at_stake_ns =
        min_i64(contended ? sampled->contended_ns : blocked_ns, sampled->wall_ns);
    const char *stack = names_text(&facts->names, sampled->wait.name);
    finding->message = phrase(explanation, "%s blocked %s of the time, longest in %s.",
                              contended ? "The program's working threads are" : "The program is",
                              phrase_share(finding->at_stake_ns, finding->whole_ns).text, stack);
    finding->evidence =
        phrase(explanation, "It used %s of CPU time in %s, and was in that call for %s.",
               phrase_time(sampled->cpu_ns).text, phrase_time(sampled->wall_ns).text,
               phrase_time(sampled->wait.time_ns).text);
    finding->advice = contended
                          ? "If they take turns at a lock, hold it for less time, or give "
                            "each thread data of its own."
                          : "Faster code will not help. Wait less often or for several things "
                            "at once: larger reads, asynchronous calls, no sleeps.";
    finding->options = "--samples wait --view tree --min-share 2%";
}

/* The busiest thread must be what the program waits for, so it is seldom blocked itself. Its share
 * of the wall time may be small all the same, on a machine that has other work. */
void find_imbalance(Explanation *explanation, Finding *finding) {
    const Facts *facts = &explanation->facts;
    const Sampled *sampled = &facts->sampled;
    if (facts_mean_ns(facts, PART_COMPUTE) || sampled->peers < 2 ||
        sampled->busiest_ns < 2 * (int64_t)SAMPLED_ENOUGH_NS ||
        sampled->busiest_ns < sampled->cpu_ns / (2 * sampled->peers) ||
        sampled->busiest_ns <= sampled->wall_ns / 50 ||
        sampled->busiest_blocked_ns > sampled->wall_ns / 2)
        return;
    finding->whole_ns = add_i64(sampled->busiest_ns, sampled->busiest_blocked_ns);
    finding->at_stake_ns = sampled->busiest_ns - sampled->peers_mean_ns;
    finding->message = phrase(
        explanation,
        "%" PRId64 " threads share the work in %s unevenly, so the program waits for the busiest.",
        sampled->peers, phrase_name(explanation, &facts->names, sampled->shared_function));
    finding->evidence =
        phrase(explanation,
               "Thread %" PRId64 " worked for %s, the least busy one for %s, and the mean is %s.",
               sampled->busiest_tid, phrase_time(sampled->busiest_ns).text,
               phrase_time(sampled->peers_least_ns).text, phrase_time(sampled->peers_mean_ns).text);
    finding->advice = "Hand out the work in smaller pieces as threads become free, as OpenMP's "
                      "schedule(dynamic) or a shared queue does.";
    finding->options = "--samples cpu --view threads";
}
