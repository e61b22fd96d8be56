/* Findings about a part of the step, and about steps that differ. */
#include <inttypes.h>
#include <string.h>

#include "analyse/findings/finders.h"

enum { GROWTH_STEPS = 3, GROWTH_BYTES_A_STEP = 16384, GROWTH_PEAK_DIVISOR = 10000 };

/* Puts a figure's mean at stake, and gives the worker with the most of it, or NULL if there is
 * none. That worker's rank is to blame if it has over twice the mean of the others. */
static const Worker *stake_take(const Explanation *explanation, Finding *finding, int figure) {
    const Facts *facts = &explanation->facts;
    const Worker *most = facts_most(facts, figure);
    finding->at_stake_ns = facts_mean_ns(facts, figure);
    if (!most || finding->at_stake_ns <= 0)
        return NULL;
    Int128 others = (Int128)facts->workers.count - 1;
    Int128 others_ns = (Int128)finding->at_stake_ns * (others + 1) - most->ns[figure];
    if (others && most->ns[figure] * others > 2 * others_ns)
        finding->rank = most->rank;
    return most;
}

/* "42% of the time", or that of the rank that is to blame. */
static const char *stake_share(Explanation *explanation, const Finding *finding, const Worker *most,
                               int figure) {
    if (finding->rank == RANK_NONE)
        return phrase(explanation, "%s of the time",
                      phrase_share(finding->at_stake_ns, finding->whole_ns).text);
    return phrase(explanation, "%s of the time on rank %" PRId32,
                  phrase_share(most->ns[figure], most->ns[WORKER_TIME]).text, finding->rank);
}

static const char *in_a_step(const Worker *worker) {
    return worker->source == STEPS_NONE ? "" : " a step";
}

static const char *name_of(Explanation *explanation, NameId name) {
    return phrase_name(explanation, &explanation->facts.names, name);
}

static const char *with_timeline(const Worker *worker, const char *with, const char *without) {
    return worker->estimated ? without : with;
}

void find_input_bound(Explanation *explanation, Finding *finding) {
    const Worker *most = stake_take(explanation, finding, PART_INPUT);
    /* Without steps, a single batch may only be the loader's start. */
    if (!most || (most->source == STEPS_NONE && most->loader_calls < 2)) {
        finding->at_stake_ns = 0;
        return;
    }
    const char *loader = names_text(&explanation->facts.names, most->loader);
    finding->message = phrase(explanation, "The %s waits for the data loader %s.",
                              most->has_device ? "GPU" : "loop",
                              stake_share(explanation, finding, most, PART_INPUT));
    finding->evidence =
        phrase(explanation, "It waits %s a batch in %s.",
               phrase_time(most->ns[PART_INPUT] / max_i64(most->loader_calls, 1)).text,
               name_of(explanation, most->loader));
    finding->advice =
        strstr(loader, "SingleProcess")
            ? "The loader runs in the training process: give it num_workers, so that it works "
              "while the model does."
            : "Raise num_workers and prefetch_factor, or make a sample cheaper: decode ahead of "
              "time, cache it, or augment on the GPU.";
    finding->options = most->source == STEPS_MARKED && !most->estimated
                           ? "--view steps"
                           : "--view tree --min-share 1%";
}

void find_launch_bound(Explanation *explanation, Finding *finding) {
    const Worker *most = stake_take(explanation, finding, WORKER_IDLE);
    /* A loop that does not use the device in each step is not held up by it, nor it by the loop. */
    if (!most || most->launches < most->steps) {
        finding->at_stake_ns = 0;
        return;
    }
    NameTime top[TOP_NAMES];
    int64_t host_ns = facts_top(&explanation->facts, COST_HOST, top);
    int64_t busy_ns = add_i64(most->ns[PART_COMPUTE], most->ns[PART_COPY]);
    finding->message =
        phrase(explanation, "The GPU is idle %s, waiting for the CPU to launch work.",
               stake_share(explanation, finding, most, WORKER_IDLE));
    finding->evidence =
        phrase(explanation, "It runs %" PRId64 " kernels and copies%s, of %s on average.%s",
               most->launches / max_i64(most->steps, 1), in_a_step(most),
               phrase_time(busy_ns / max_i64(most->launches, 1)).text,
               host_ns ? phrase(explanation, " Of the CPU time in named calls, most is in %s.",
                                phrase_top(explanation, top, host_ns))
                       : "");
    finding->advice = "Give each launch more work, with a larger batch, fused operators or CUDA "
                      "graphs, and move other CPU work out of the loop.";
    finding->options = with_timeline(most, "--view critical", "--sort self_cpu");
}

void find_slow_copy(Explanation *explanation, Finding *finding) {
    const Worker *most = stake_take(explanation, finding, WORKER_PAGEABLE);
    if (!most)
        return;
    finding->message =
        phrase(explanation, "Copies with pageable memory take %s, while no kernel runs.",
               stake_share(explanation, finding, most, WORKER_PAGEABLE));
    finding->evidence =
        phrase(explanation, "They take %s%s; the costliest is %s.",
               phrase_time(most->ns[WORKER_PAGEABLE] / max_i64(most->steps, 1)).text,
               in_a_step(most), name_of(explanation, most->pageable_copy));
    finding->advice = "Copy with pinned memory (pin_memory=True, or cudaHostAlloc) and "
                      "non_blocking=True, or keep the data on the device.";
    finding->options = "--view kernels --filter Memcpy";
}

void find_sync_stall(Explanation *explanation, Finding *finding) {
    const Worker *most = stake_take(explanation, finding, WORKER_STALL);
    if (!most)
        return;
    int64_t stalls = max_i64(most->stalls / max_i64(most->steps, 1), 1);
    finding->message = phrase(
        explanation, "%s drains the GPU in mid-step, which leaves it idle %s.",
        name_of(explanation, most->staller), stake_share(explanation, finding, most, WORKER_STALL));
    finding->evidence =
        phrase(explanation,
               "The CPU waits for the GPU %" PRId64 " time%s%s; the GPU then idles %s each time.",
               stalls, stalls > 1 ? "s" : "", in_a_step(most),
               phrase_time(most->ns[WORKER_STALL] / max_i64(most->stalls, 1)).text);
    finding->advice = "Keep values on the device, and read them once at the end of a step. item(), "
                      "cpu(), nonzero, boolean indexing and `if tensor:` all wait.";
    finding->options = "--view tree --filter 'Synchronize|cudaMemcpy'";
}

void find_slow_steps(Explanation *explanation, Finding *finding) {
    const Worker *most = stake_take(explanation, finding, WORKER_SLOW_EXCESS);
    if (!most)
        return;
    /* A slow step on one rank is slow on all, and the rank that did not wait knows why. */
    VEC_EACH (worker, &explanation->facts.workers) {
        if (most->slow.only_waited && worker->slow.count && !worker->slow.only_waited) {
            most = worker;
            finding->rank = worker->rank;
        }
    }
    const SlowSteps *slow = &most->slow;
    int64_t usual_ns = distance_i64(most->ns[WORKER_SLOW_EXCESS], most->ns[WORKER_TIME]);
    finding->message = phrase(explanation,
                              "%" PRId64 " of %" PRId64
                              " steps %s far slower than the rest, which costs %s of the time.",
                              slow->count, most->steps, slow->count > 1 ? "are" : "is",
                              phrase_share(finding->at_stake_ns, finding->whole_ns).text);
    finding->evidence = phrase(
        explanation, "%s took %s, and a usual one %s.%s",
        slow->number < 0 ? "The slowest" : phrase(explanation, "Step %" PRId64, slow->number),
        phrase_time(slow->longest_ns).text, phrase_time(usual_ns / max_i64(most->steps, 1)).text,
        slow->cause.name
            ? phrase(explanation, " It spent %s more in %s.", phrase_time(slow->cause.time_ns).text,
                     name_of(explanation, slow->cause.name))
            : "");
    finding->advice =
        "Look for what only some steps do: recompiling for a new shape, a checkpoint, "
        "evaluation, logging or garbage collection.";
    finding->options =
        most->source == STEPS_MARKED && !most->estimated ? "--view steps" : "--sort max";
}

static bool is_growing(const MemoryGrowth *growth) {
    int64_t each_bytes = growth->bytes / max_i64(growth->steps, 1);
    return growth->steps >= GROWTH_STEPS &&
           growth->rising_steps >= growth->steps - growth->steps / 5 &&
           each_bytes >= GROWTH_BYTES_A_STEP &&
           each_bytes >= growth->peak_bytes / GROWTH_PEAK_DIVISOR;
}

/* A run that keeps growing ends by running out of memory, so all of its time is at stake. */
void find_memory_growth(Explanation *explanation, Finding *finding) {
    const Worker *grower = NULL;
    const MemoryGrowth *most = NULL;
    size_t growers = 0;
    VEC_EACH (worker, &explanation->facts.workers) {
        growers +=
            is_growing(&worker->growth[MEMORY_HOST]) || is_growing(&worker->growth[MEMORY_DEVICE]);
        for (const MemoryGrowth *own = worker->growth; own < worker->growth + MEMORY_SPACES;
             own++) {
            if (is_growing(own) && (!most || own->bytes > most->bytes)) {
                most = own;
                grower = worker;
            }
        }
    }
    if (!most)
        return;
    bool on_device = most == &grower->growth[MEMORY_DEVICE];
    finding->at_stake_ns = finding->whole_ns;
    if (growers == 1 && explanation->facts.workers.count > 1)
        finding->rank = grower->rank;
    finding->message =
        phrase(explanation, "%s memory grows by %s a step, so a long run would run out.",
               on_device ? "GPU" : "CPU", phrase_bytes(most->bytes / most->steps).text);
    finding->evidence =
        phrase(explanation, "It rose in %" PRId64 " of %" PRId64 " steps, by %s in all.",
               most->rising_steps, most->steps, phrase_bytes(most->bytes).text);
    finding->advice = grower->has_operators
                          ? "Look for tensors that are kept from each step, such as a list of "
                            "losses or outputs: store loss.item() or detach() them."
                          : "Look for what each step allocates and never frees.";
    finding->options = on_device ? "--sort device_mem" : "--sort cpu_mem";
}
