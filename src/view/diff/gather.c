/* Tallies each profile as its view would, and files the entries under rows that all runs share. */
#include "view/diff/diff.h"

#include <string.h>

#include "base/addresses.h"
#include "model/device_coverage.h"
#include "view/samples.h"
#include "view/tally/measures.h"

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

static void row_add(RowFigures *row, const Tally *tally, const TallyEntry *entry,
                    int figure_count) {
    static const EntryMemory none[MEMORY_SPACES];
    const EntryMemory *memory = entry->detail ? entry->detail->memory : none;
    const int64_t figures[FIGURES] = {
        [FIGURE_SELF_CPU] = entry->self_ns,
        [FIGURE_SELF_DEVICE] = entry->self_device_ns,
        [FIGURE_SELF_ON_CPU] = tally_measure(tally, entry, "self_on_cpu_ns").integer,
        [FIGURE_ON_CPU_TOTAL] = tally_measure(tally, entry, "on_cpu_ns").integer,
        [FIGURE_CPU_TOTAL] = entry->total_ns,
        [FIGURE_DEVICE_TOTAL] = entry->device_total_ns,
        [FIGURE_CALLS] = (int64_t)min_u64(entry->calls, INT64_MAX),
        [FIGURE_CPU_MEMORY] = memory[MEMORY_HOST].net_bytes,
        [FIGURE_DEVICE_MEMORY] = memory[MEMORY_DEVICE].net_bytes,
        [FIGURE_CPU_ALLOCATED] = memory[MEMORY_HOST].allocated_bytes,
        [FIGURE_DEVICE_ALLOCATED] = memory[MEMORY_DEVICE].allocated_bytes,
    };
    for (int i = 0; i < figure_count; i++)
        row->figures[i] = add_i64(row->figures[i], figures[i]);
    row->present = true;
}

/* `row_of` is by entry. */
static bool rows_match(Comparison *comparison, RunFigures *run, Tally *tally, uint32_t *row_of) {
    for (size_t id = 0; id < tally->entries.count; id++) {
        const TallyEntry *entry = &tally->entries.items[id];
        const char *name = name_without_addresses(&tally->arena, tally_name(tally, entry));
        if (!name)
            return false;
        RowKey key = {entry->key.parent == ENTRY_NONE ? ROW_NONE : row_of[entry->key.parent],
                      names_intern_text(&comparison->notes->names, name), .kind = entry->key.kind};
        if ((row_of[id] = comparison_row(comparison, key)) == ROW_NONE)
            return false;
        while (run->rows.count <= row_of[id])
            if (!vec_push(&run->rows, (RowFigures){0}))
                return false;
        row_add(&run->rows.items[row_of[id]], tally, entry, FIGURES);
        row_add(&run->rows.items[ROW_TOTAL], tally, entry, JUDGED_FIGURES);
    }
    return true;
}

/* Of a run's files, the one with the coarsest samples counts. */
static void sampling_note(RunFigures *run, const Profile *profile) {
    const Profile *stacks = profile->is_stacks ? profile : profile->stacks[STACKS_CPU];
    int64_t samples = 0, time_ns = 0, on_cpu_ns;
    run->has_on_cpu |= profile_measure_total(profile, &measure_on_cpu, &on_cpu_ns);
    if (!stacks || !profile_measure_total(stacks, &measure_samples, &samples) || samples <= 0)
        return;
    VEC_EACH (node, &stacks->nodes)
        time_ns = add_i64(time_ns, node->self_ns);
    run->sample_period_ns = max_real(run->sample_period_ns, (double)time_ns / (double)samples);
}

static bool run_add(Comparison *comparison, RunFigures *run, const Profile *profile,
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
        if (entry_of[id] != ENTRY_NONE)
            ok = timing_merge(&run->rows.items[row_of[entry_of[id]]].calls[figure], &node->timing);
    }
    DeviceCoverage coverage = device_coverage(profile);
    run->traced_steps += coverage.untraced_steps ? coverage.steps - coverage.untraced_steps : 0;
    run->untraced_steps += coverage.untraced_steps;
    sampling_note(run, profile);
    comparison->of_samples |= profile->is_stacks;
    comparison->of_scopes |= !profile->is_stacks && profile_has_rows(profile);
    run->files++;
    tally_free(&tally);
    return ok;
}

bool comparison_add(Comparison *comparison, Side side, size_t run, const Profile *profile,
                    const ReportOptions *options) {
    if (!comparison->notes &&
        !((comparison->notes = profile_new()) &&
          comparison_row(comparison, (RowKey){ROW_NONE, .kind = ENTRY_TOP_LEVEL}) == ROW_TOTAL))
        return false;
    if (run == comparison->runs[side].count && !vec_push(&comparison->runs[side], (RunFigures){0}))
        return false;
    return comparison_add_warnings(comparison, side, profile) &&
           run_add(comparison, &comparison->runs[side].items[run], profile, options);
}

bool comparison_add_warnings(Comparison *comparison, Side side, const Profile *profile) {
    VEC_EACH (warning, &profile->warnings)
        if (!profile_warn(comparison->notes, profile_text(profile, warning->code), warning->count,
                          "%s (%s)", profile_text(profile, warning->message),
                          side == SIDE_BEFORE ? "before" : "after"))
            return false;
    return true;
}
