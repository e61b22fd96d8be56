/* Totals, and the sentences that keep a table from misleading. */
#include "view/tally/footer.h"

#include "base/decimal.h"
#include "model/tensor_peaks.h"
#include "view/tally/cost.h"
#include "view/tally/measures.h"

/* The recorder is a tenth of the row's self time, and that is enough time to mislead. */
static bool is_distorted(const Tally *tally, const TallyEntry *entry) {
    return entry->overhead_ns > 0 && entry->key.kind < ENTRY_THREAD &&
           entry->overhead_ns >= entry->self_ns / 10 &&
           entry->overhead_ns >= min_i64(tally->cpu_ns / 100, 100000);
}

void remarks_notice(Remarks *remarks, const Tally *tally, const TallyEntry *shown) {
    remarks->open_rows += shown->open_calls > 0;
    remarks->timed_rows += shown->detail && shown->detail->timing.count;
    if (shown->key.kind == ENTRY_ASYNC && !remarks->async_rows++)
        remarks->first_async = shown;
    if (is_distorted(tally, shown) &&
        (!remarks->distorted_rows++ || shown->overhead_ns > remarks->most_distorted->overhead_ns))
        remarks->most_distorted = shown;
}

static void add_total(Table *table, const char *key, const char *heading, ColumnType type,
                      int64_t value, bool shown) {
    table_add_total(table, (Column){key, heading, type, shown ? 0 : COLUMN_DATA_ONLY},
                    cell_integer(value));
}

/* Processes share no memory, so their levels add up; their peaks may not have coincided. */
static MemoryLevel memory_level(const Profile *profile, MemorySpace space) {
    MemoryLevel sum = {0};
    VEC_EACH (process, &profile->processes) {
        sum.current_bytes = add_i64(sum.current_bytes, process->memory[space].current_bytes);
        sum.peak_bytes = add_i64(sum.peak_bytes, process->memory[space].peak_bytes);
    }
    return sum;
}

/* A row's share p of n samples is binomial, with a standard error of sqrt(p (1 - p) / n). That is
 * largest for p = 1/2, and 1.96 standard errors are the 95% confidence interval. */
static void add_sampling_error(Table *table, const Profile *stacks) {
    int64_t samples, unitless;
    if (!profile_measure_total(stacks, &measure_samples, &samples) || samples <= 0)
        return;
    double points = 100 * 1.96 * 0.5 / __builtin_sqrt((double)samples);
    add_total(table, "samples", "Samples", COLUMN_COUNT, samples, false);
    if (profile_measure_total(stacks, &measure_unitless, &unitless)) {
        table_add_note(table, "The file gives counts that need not be times. Each is shown as 1 "
                              "ns, so go by the shares.");
        return;
    }
    table_add_total(
        table,
        (Column){"margin_of_error_percent", "Margin of error", COLUMN_PERCENT, COLUMN_DATA_ONLY},
        cell_percent((int64_t)(points * 1e4), 1000000));
    table_add_note(table,
                   "Estimated from %s sample%s of %s. The margin of error of a share is at most %s "
                   "points (95%% confidence).",
                   decimal_fixed(samples, 0, "").text, samples > 1 ? "s" : "",
                   stacks->stacks_kind == STACKS_WAIT ? "blocked threads" : "running threads",
                   decimal_real(points, 'f', 1).text);
}

void footer_add_totals(Table *table, const Tally *tally) {
    bool device = tally->device_ns || tally->only_work || (tally->options.columns & COLUMNS_CUDA);
    add_total(table, "self_cpu_ns",
              tally_is_of_waits(tally) ? "Wait time total" : "Self CPU time total", COLUMN_TIME,
              tally->cpu_ns, true);
    add_total(table, "self_device_ns", "Self CUDA time total", COLUMN_TIME, tally->device_ns,
              device);
    add_total(table, "unattributed_device_ns", "Unattributed CUDA time", COLUMN_TIME,
              tally->unattributed_ns, tally->unattributed_ns != 0);
    add_total(table, "wall_ns", "Wall time", COLUMN_TIME, tally->wall_ns, true);
    if (tally->profile->is_stacks)
        add_sampling_error(table, tally->profile);
    footer_add_memory(table, tally->profile);
}

/* A trace's own peak is only the rise since it began. PyTorch's allocator also says what it holds
 * in all, which is the figure that decides whether a model fits. */
static void add_total_allocated(Table *table, const Profile *profile, MemorySpace space,
                                int64_t rise_bytes) {
    const Measure *measure = &measure_total_allocated_peak[space];
    int64_t peak_bytes;
    if (profile_measure_total(profile, measure, &peak_bytes))
        add_total(table, measure->name,
                  space == MEMORY_HOST ? "CPU memory peak with earlier allocations"
                                       : "CUDA memory peak with earlier allocations",
                  COLUMN_BYTES, peak_bytes, peak_bytes > rise_bytes);
}

void footer_add_memory(Table *table, const Profile *profile) {
    if (!profile->has_memory)
        return;
    MemoryLevel host = memory_level(profile, MEMORY_HOST);
    MemoryLevel gpu = memory_level(profile, MEMORY_DEVICE);
    bool has_cpu = host.current_bytes || host.peak_bytes;
    bool has_gpu = gpu.current_bytes || gpu.peak_bytes;
    add_total(table, "cpu_mem_bytes", "CPU memory in use", COLUMN_BYTES, host.current_bytes,
              has_cpu);
    add_total(table, "cpu_peak_bytes", "CPU memory peak", COLUMN_BYTES, host.peak_bytes, has_cpu);
    add_total_allocated(table, profile, MEMORY_HOST, host.peak_bytes);
    add_total(table, "device_mem_bytes", "CUDA memory in use", COLUMN_BYTES, gpu.current_bytes,
              has_gpu);
    add_total(table, "device_peak_bytes", "CUDA memory peak", COLUMN_BYTES, gpu.peak_bytes,
              has_gpu);
    static const char *const tensor_headings[MEMORY_SPACES] = {"CPU tensor peak",
                                                               "CUDA tensor peak"};
    for (int space = 0; space < MEMORY_SPACES; space++) {
        const Measure *measure = &measure_tensor_peaks[space];
        int64_t peak_bytes;
        if (profile_measure_total(profile, measure, &peak_bytes))
            add_total(table, measure->name, tensor_headings[space], COLUMN_BYTES, peak_bytes, true);
    }
    add_total_allocated(table, profile, MEMORY_DEVICE, gpu.peak_bytes);
}

static void note_missing_figures(Table *table, const Tally *tally, const Remarks *remarks) {
    const ReportOptions *options = &tally->options;
    bool statistics = (options->columns & COLUMNS_STATISTICS) || options->percentile_count;
    bool memory = options->columns & COLUMNS_MEMORY;
    if (!tally->device_ns && (tally->only_work || (options->columns & COLUMNS_CUDA)))
        table_add_note(table, "There is no CUDA time: no kernel, copy or memset was timed.");
    if (tally->summarised && (statistics || memory || options->recursion_sum || options->by_shape))
        table_add_note(table, "A merge this large keeps only calls and times for each thread, "
                              "under the default rules.");
    else if (statistics && table->rows.count && !remarks->timed_rows)
        table_add_note(table, "These rows have no statistics: none were recorded for them.");
    if (memory && !tally->profile->has_memory)
        table_add_note(table, "No allocation or free was recorded.");
    if (!memory && tally->profile->has_memory && !tally->only_work && !tally->summarised)
        table_add_note(table, "--columns memory shows each row's memory.");
    if (tally->by_stack && names_count(&tally->stacks) == 1)
        table_add_note(table, "There are no Python frames: profile with with_stack=True.");
    if (options->python_frames && !tally->by_stack)
        table_add_note(table, "Only the ops and kernels views group by Python frames.");
}

static void note_distortion(Table *table, const Tally *tally, const Remarks *remarks) {
    const TallyEntry *worst = remarks->most_distorted;
    int64_t self_ns = max_i64(worst->self_ns, worst->overhead_ns);
    size_t others = remarks->distorted_rows - 1;
    table_add_note(table,
                   "Recording cost is about %d%% of the Self CPU of '%.200s'%s: its scopes "
                   "are very short.",
                   (int)divide_rounded((Int128)worst->overhead_ns * 100, self_ns),
                   tally_name(tally, worst),
                   others ? table_text(table, ", and 10%% or more in %zu other row%s", others,
                                       others > 1 ? "s" : "")
                          : "");
}

void footer_add(Table *table, const Tally *tally, const Remarks *remarks) {
    footer_add_totals(table, tally);
    if (remarks->left_out)
        table_add_note(table, "Rows left out by --filter, --min-share or --depth: %zu.",
                       remarks->left_out);
    if (tally->options.thread)
        table_add_note(table, "Only the threads that fit '%s' are counted.", tally->options.thread);
    if (tally->options.percent_of_wall)
        table_add_note(table, "CPU percentages are of wall time.");
    note_missing_figures(table, tally, remarks);
    measure_notes_add(tally, table);
    if (remarks->open_rows)
        table_add_note(table, "Rows marked (open) have calls that had not ended; these count up "
                              "to the last moment known.");
    if (remarks->async_rows)
        table_add_note(table, "Async spans, such as '%.200s', have a total but no self time.",
                       tally_name(tally, remarks->first_async));
    if (!tally->only_work)
        cost_notes_add(table, tally);
    if (remarks->distorted_rows)
        note_distortion(table, tally, remarks);
    if (tally->profile->counters_replayed)
        table_add_note(table, "Kernels were replayed to read counters, which distorts times.");
}
