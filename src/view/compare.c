/* Tallies each profile as its view would, and files the entries under rows that all runs share. */
#include "view/compare.h"

#include <string.h>

#include "base/hash.h"

/* Assumed where one call, or statistics turned off, leave the spread unknown. */
#define UNKNOWN_WOBBLE 0.03

const Sample *run_sample(const Run *run, size_t row) {
    static const Sample absent;
    return row < run->samples.count ? &run->samples.items[row] : &absent;
}

static uint32_t row_find(Comparison *comparison, EntryKey key) {
    uint64_t hash = hash_numbers((uint64_t)key.parent << 32 | key.name, key.kind);
    INDEX_EACH (row, &comparison->index, hash)
        if (memcmp(&comparison->rows.items[row], &key, sizeof key) == 0)
            return row;
    uint32_t row = (uint32_t)comparison->rows.count;
    bool ok = key.name != NAME_NONE && row != ENTRY_NONE && vec_push(&comparison->rows, key) &&
              index_add(&comparison->index, hash, row);
    return ok ? row : ENTRY_NONE;
}

static void entries_fill(Tally *tally, EntryId *entry_of, bool kernels) {
    for (NodeId id = 0; id < tally->profile->nodes.count; id++) {
        NodeId parent = tally->profile->nodes.items[id].key.parent;
        EntryKey key = tally_key(tally, id);
        if (tally->nested && parent != NODE_NONE)
            key.parent = entry_of[parent];
        if (kernels)
            entry_of[id] = key.kind == ENTRY_WORK ? tally_add(tally, key, id) : ENTRY_NONE;
        else
            tally_place(tally, id, key, entry_of);
        if (kernels || key.kind != ENTRY_WORK)
            continue;
        entry_of[id] = entry_of[parent] != ENTRY_NONE
                           ? entry_of[parent]
                           : tally_find(tally, (EntryKey){ENTRY_NONE, .kind = ENTRY_UNATTRIBUTED});
    }
}

/* What capping takes off the calls' sum, and their deviation afterwards, from the histogram. */
static double capping_ns(const Timing *timing, double *deviation_ns) {
    double cap_ns = 2 * (double)timing_percentile_ns(timing, 500000), count = (double)timing->count;
    double cut_ns = 0, sum_ns = 0, squares_ns2 = 0;
    if (!timing->histogram || (double)timing->max_ns <= cap_ns)
        return 0;
    for (uint32_t i = 0; i < timing->histogram->count; i++) {
        TimingBucket bucket = timing->histogram->buckets[i];
        double call_ns = ((double)timing_bucket_low_ns(bucket.bucket) +
                          (double)timing_bucket_high_ns(bucket.bucket)) /
                         2;
        double kept_ns = min_real(call_ns, cap_ns);
        cut_ns += (call_ns - kept_ns) * (double)bucket.count;
        sum_ns += kept_ns * (double)bucket.count;
        squares_ns2 += kept_ns * kept_ns * (double)bucket.count;
    }
    *deviation_ns = __builtin_sqrt(__builtin_fabs(squares_ns2 - sum_ns * sum_ns / count) / count);
    /* A bucket's middle is near enough for the sum, but the error of a huge call could swamp it. */
    return cut_ns > sum_ns / 10 ? (double)timing->sum_ns - sum_ns : cut_ns;
}

/* Statistics are of whole calls. Self time has at least its share of their variance, and may have
 * all of it, up to a deviation as great as its own mean. */
static double self_variance_ns2(double deviation_ns, double count, double own_ns, double share) {
    double whole_ns2 = deviation_ns * deviation_ns * count * count / (count - 1);
    return max_real(whole_ns2 * share, min_real(whole_ns2, own_ns * own_ns / count));
}

static void node_spreads(const Node *node, Spread spreads[MEASURES]) {
    double own_ns = (double)(kind_is_device_work(node->key.kind) ? node->total_ns : node->self_ns);
    double count = (double)node->timing.count;
    spreads[MEASURE_WHOLE] = spreads[MEASURE_CAPPED] = (Spread){own_ns, 0, own_ns * UNKNOWN_WOBBLE};
    if (count < 2 || own_ns <= 0 || node->total_ns <= 0)
        return;
    double share = own_ns / (double)node->total_ns;
    double deviation_ns = (double)timing_deviation_ns(&node->timing);
    for (Measure measure = 0; measure < MEASURES; measure++) {
        Spread *spread = &spreads[measure];
        if (measure == MEASURE_CAPPED)
            spread->time_ns -= share * capping_ns(&node->timing, &deviation_ns);
        spread->variance_ns2 = self_variance_ns2(deviation_ns, count, own_ns, share);
        spread->wobble_ns = deviation_ns * count * share;
    }
    /* Whether a long call was long in its own code or in its children's is not known. */
    double doubt_ns2 = spreads[MEASURE_WHOLE].variance_ns2 - spreads[MEASURE_CAPPED].variance_ns2;
    spreads[MEASURE_CAPPED].variance_ns2 += __builtin_fabs(doubt_ns2 * (1 - share));
}

static void spreads_add(Spread *sums, const Spread *parts) {
    for (Measure measure = 0; measure < MEASURES; measure++) {
        sums[measure].time_ns += parts[measure].time_ns;
        sums[measure].variance_ns2 += parts[measure].variance_ns2;
        sums[measure].wobble_ns += parts[measure].wobble_ns;
    }
}

static void sample_add(Sample *sample, const Entry *entry, int figure_count) {
    static const EntryMemory none[MEMORY_SPACES];
    const EntryMemory *memory = entry->detail ? entry->detail->memory : none;
    const int64_t figures[FIGURES] = {
        [FIGURE_SELF_CPU] = entry->self_ns,
        [FIGURE_SELF_DEVICE] = entry->self_device_ns,
        [FIGURE_CPU_TOTAL] = entry->total_ns,
        [FIGURE_DEVICE_TOTAL] = entry->device_total_ns,
        [FIGURE_CALLS] = (int64_t)min_u64(entry->calls, INT64_MAX),
        [FIGURE_CPU_MEMORY] = memory[MEMORY_HOST].net_bytes,
        [FIGURE_DEVICE_MEMORY] = memory[MEMORY_DEVICE].net_bytes,
        [FIGURE_CPU_ALLOCATED] = memory[MEMORY_HOST].allocated_bytes,
        [FIGURE_DEVICE_ALLOCATED] = memory[MEMORY_DEVICE].allocated_bytes,
    };
    for (int i = 0; i < figure_count; i++)
        sample->figures[i] = add_i64(sample->figures[i], figures[i]);
    sample->present = true;
}

/* `row_of` is by entry. */
static bool rows_match(Comparison *comparison, Run *run, const Tally *tally, uint32_t *row_of) {
    for (size_t id = 0; id < tally->entries.count; id++) {
        const Entry *entry = &tally->entries.items[id];
        EntryKey key = {entry->key.parent == ENTRY_NONE ? ENTRY_NONE : row_of[entry->key.parent],
                        names_intern_text(&comparison->notes->names, tally_name(tally, entry)),
                        .kind = entry->key.kind};
        if ((row_of[id] = row_find(comparison, key)) == ENTRY_NONE)
            return false;
        while (run->samples.count <= row_of[id])
            if (!vec_push(&run->samples, (Sample){0}))
                return false;
        sample_add(&run->samples.items[row_of[id]], entry, FIGURES);
        sample_add(&run->samples.items[ROW_TOTAL], entry, JUDGED_FIGURES);
    }
    return true;
}

static bool run_add(Comparison *comparison, Run *run, const Profile *profile,
                    const ReportOptions *options) {
    Tally tally;
    tally_open(&tally, profile, options, strcmp(options->view, "ops") == 0);
    tally.nested = strcmp(options->view, "tree") == 0;
    EntryId *entry_of = tally_node_map(&tally);
    uint32_t *row_of = tally_node_map(&tally);
    if (!tally.failed)
        entries_fill(&tally, entry_of, strcmp(options->view, "kernels") == 0);
    bool ok = !tally.failed && rows_match(comparison, run, &tally, row_of);
    for (NodeId id = 0; ok && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        Figure figure = kind_is_device_work(node->key.kind) ? FIGURE_SELF_DEVICE : FIGURE_SELF_CPU;
        if (entry_of[id] != ENTRY_NONE) {
            Spread spreads[MEASURES];
            node_spreads(node, spreads);
            spreads_add(run->samples.items[row_of[entry_of[id]]].spreads[figure], spreads);
            spreads_add(run->samples.items[ROW_TOTAL].spreads[figure], spreads);
        }
    }
    run->files++;
    tally_free(&tally);
    return ok;
}

bool comparison_add(Comparison *comparison, Side side, size_t run, const Profile *profile,
                    const ReportOptions *options) {
    if (!comparison->notes &&
        !((comparison->notes = profile_new()) &&
          row_find(comparison, (EntryKey){ENTRY_NONE, .kind = ENTRY_TOP_LEVEL}) == ROW_TOTAL))
        return false;
    if (run == comparison->runs[side].count && !vec_push(&comparison->runs[side], (Run){0}))
        return false;
    VEC_EACH (warning, &profile->warnings)
        if (!profile_warn(comparison->notes, profile_text(profile, warning->code), warning->count,
                          "%s (%s)", profile_text(profile, warning->message),
                          side == SIDE_BEFORE ? "before" : "after"))
            return false;
    return run_add(comparison, &comparison->runs[side].items[run], profile, options);
}

void comparison_free(Comparison *comparison) {
    for (Side side = 0; side < SIDES; side++) {
        VEC_EACH (run, &comparison->runs[side])
            vec_free(&run->samples);
        vec_free(&comparison->runs[side]);
    }
    vec_free(&comparison->rows);
    index_free(&comparison->index);
    profile_free(comparison->notes);
}
