/* Summing or weighting each counter, and the roofline figures that follow from some. */
#include "view/tally/counters.h"

#include "base/gpu_metrics.h"

enum { METRICS_MAX = 1024 };

static const CounterValue *value_of(const TallyEntry *entry, NameId metric) {
    const NodeExtra *extra = entry->detail ? entry->detail->work.extra : NULL;
    for (size_t at = 0; extra && at < extra->counters.count; at++)
        if (extra->counters.items[at].metric == metric && extra->counters.items[at].launches)
            return &extra->counters.items[at];
    return NULL;
}

/* In two parts, so that a whole number stays one. */
static double unscaled(Int128 scaled) {
    Int128 whole = scaled / COUNTER_SCALE;
    return (double)whole + (double)(int64_t)(scaled % COUNTER_SCALE) / COUNTER_SCALE;
}

static Cell read_metric(const Tally *tally, const TallyEntry *entry, size_t metric) {
    const CounterValue *value = value_of(entry, (NameId)metric);
    if (!value)
        return (Cell){0};
    return cell_real(unscaled(metric_is_additive(profile_text(tally->profile, (NameId)metric))
                                  ? value->sum
                                  : value->weighted / max_i64(value->weight_ns, 1)));
}

static Cell read_launches(const Tally *tally, const TallyEntry *entry, size_t argument) {
    (void)tally, (void)argument;
    const NodeExtra *extra = entry->detail ? entry->detail->work.extra : NULL;
    uint64_t most = 0;
    for (size_t at = 0; extra && at < extra->counters.count; at++)
        most = max_u64(most, extra->counters.items[at].launches);
    return most ? cell_integer((int64_t)min_u64(most, INT64_MAX)) : (Cell){0};
}

/* An additive figure. Figures of different launches, as after merging unlike runs, never combine.
 */
typedef struct Amount {
    double value;
    uint64_t launches; /* 0 if it is unknown */
} Amount;

static Amount amount_of(const Tally *tally, const TallyEntry *entry, const char *metric) {
    const CounterValue *value =
        value_of(entry, names_find(&tally->profile->names, metric, strlen(metric)));
    return value ? (Amount){unscaled(value->sum), value->launches} : (Amount){0};
}

static Amount amount_add(Amount a, Amount b) {
    return (Amount){a.value + b.value, a.launches == b.launches ? a.launches : 0};
}

/* Of each precision that has all three of its counters. */
static Amount flops_of(const Tally *tally, const TallyEntry *entry) {
    static const char *const precisions[][3] = {
        {METRICS_OF_PRECISION("f")}, {METRICS_OF_PRECISION("d")}, {METRICS_OF_PRECISION("h")}};
    Amount flops = {0};
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(precisions); i++) {
        Amount fused = amount_of(tally, entry, precisions[i][2]);
        Amount part = amount_add(amount_add(amount_of(tally, entry, precisions[i][0]),
                                            amount_of(tally, entry, precisions[i][1])),
                                 amount_add(fused, fused));
        if (part.launches)
            flops = any ? amount_add(flops, part) : part;
        any |= part.launches != 0;
    }
    return flops;
}

/* Over the types of input that were counted. */
static Amount tensor_flops_of(const Tally *tally, const TallyEntry *entry) {
    static const char *const metrics[] = {METRICS_OF_TENSOR_CORES};
    Amount flops = {0};
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        Amount part = amount_of(tally, entry, metrics[i]);
        if (part.launches)
            flops = any ? amount_add(flops, part) : part;
        any |= part.launches != 0;
    }
    return flops;
}

static Amount bytes_of(const Tally *tally, const TallyEntry *entry) {
    Amount bytes = amount_of(tally, entry, METRIC_DRAM_BYTES);
    return bytes.launches ? bytes
                          : amount_add(amount_of(tally, entry, METRIC_DRAM_READ),
                                       amount_of(tally, entry, METRIC_DRAM_WRITE));
}

static Cell quotient(Amount above, Amount below, double scale) {
    bool known = above.launches && above.launches == below.launches && below.value > 0;
    return known ? cell_real(above.value * scale / below.value) : (Cell){0};
}

typedef enum Derived {
    FLOPS,
    FLOP_RATE,
    BYTE_RATE,
    INTENSITY,
    OF_TENSOR_CORES = 4 /* a flag */
} Derived;

/* Rates use only the duration that the counters saw: any other includes the replays. */
static Cell read_derived(const Tally *tally, const TallyEntry *entry, size_t derived) {
    if (!entry->detail)
        return (Cell){0};
    Amount flops =
        derived & OF_TENSOR_CORES ? tensor_flops_of(tally, entry) : flops_of(tally, entry);
    Amount bytes = bytes_of(tally, entry);
    derived &= ~(size_t)OF_TENSOR_CORES;
    Amount duration_ns = amount_of(tally, entry, METRIC_DURATION);
    if (derived == FLOPS)
        return flops.launches ? cell_real(flops.value) : (Cell){0};
    if (derived == INTENSITY)
        return quotient(flops, bytes, 1);
    return quotient(derived == FLOP_RATE ? flops : bytes, duration_ns, 1e9);
}

static const EntryColumn derived_columns[] = {
    {{"counted_launches", "Counted", COLUMN_COUNT, 0}, read_launches, 0},
    {{"flops", "FLOPs", COLUMN_REAL, COLUMN_SI}, read_derived, FLOPS},
    {{"flops_per_second", "FLOP/s", COLUMN_REAL, COLUMN_SI}, read_derived, FLOP_RATE},
    {{"bytes_per_second", "DRAM bytes/s", COLUMN_REAL, COLUMN_SI}, read_derived, BYTE_RATE},
    {{"flops_per_byte", "FLOPs per byte", COLUMN_REAL, 0}, read_derived, INTENSITY},
    {{"tensor_flops", "Tensor FLOPs", COLUMN_REAL, COLUMN_SI},
     read_derived,
     OF_TENSOR_CORES | FLOPS},
    {{"tensor_flops_per_second", "Tensor FLOP/s", COLUMN_REAL, COLUMN_SI},
     read_derived,
     OF_TENSOR_CORES | FLOP_RATE},
    {{"tensor_flops_per_byte", "Tensor FLOPs per byte", COLUMN_REAL, COLUMN_MINOR},
     read_derived,
     OF_TENSOR_CORES | INTENSITY},
};

static int value_compare(const void *left, const void *right, void *profile) {
    const CounterValue *a = left, *b = right;
    return strcmp(profile_text(profile, a->metric), profile_text(profile, b->metric));
}

static bool totals_gather(CounterColumns *counters, const Profile *profile) {
    __typeof__(counters->all.counters) *all = &counters->all.counters;
    uint32_t *place_plus_one = calloc(names_count(&profile->names), sizeof *place_plus_one);
    bool ok = place_plus_one != NULL;
    VEC_EACH (node, &profile->nodes) {
        if (!node->extra || !kind_is_device_work(node->key.kind))
            continue;
        for (size_t at = 0; ok && at < node->extra->counters.count; at++) {
            const CounterValue *value = &node->extra->counters.items[at];
            uint32_t *place = &place_plus_one[value->metric];
            if (*place)
                counter_merge(&all->items[*place - 1], value);
            else if ((ok = vec_push(all, *value)))
                *place = (uint32_t)all->count;
        }
    }
    free(place_plus_one);
    if (all->count > 1)
        qsort_r(all->items, all->count, sizeof *all->items, value_compare, (void *)profile);
    return ok;
}

static EntryColumn metric_column(const Profile *profile, Table *table, NameId metric) {
    const char *name = profile_text(profile, metric);
    size_t prefix = strlen(METRIC_INSTRUCTIONS_PREFIX);
    /* Nine of these make up the FLOPs. In full, they would be 450 cells wide. */
    bool minor = strncmp(name, METRIC_INSTRUCTIONS_PREFIX, prefix) == 0;
    bool of_tensor_cores = strncmp(name, METRIC_TENSOR_PREFIX, strlen(METRIC_TENSOR_PREFIX)) == 0;
    /* A trace may call a counter anything, and a field must stay the only one of its name. */
    Column column = {table_text(table, "%s%s", strchr(name, '.') ? "" : "counter.", name),
                     table_text(table, "%s%s", minor ? name + prefix : name,
                                metric_is_additive(name) ? "" : " (weighted)"),
                     COLUMN_REAL, minor || of_tensor_cores ? COLUMN_MINOR : 0};
    return (EntryColumn){column, read_metric, metric};
}

void counter_columns_add(CounterColumns *counters, const Tally *tally, Table *table,
                         EntryColumns *columns) {
    if (!columns_have_value(tally, &derived_columns[0]))
        return;
    table->failed |= !totals_gather(counters, tally->profile);
    counters->first = columns->count;
    for (size_t i = 0; i < COUNT_OF(derived_columns); i++)
        if (columns_have_value(tally, &derived_columns[i]))
            columns_add(table, columns, derived_columns[i]);
    size_t shown = min_u64(counters->all.counters.count, METRICS_MAX);
    for (size_t at = 0; at < shown; at++)
        columns_add(table, columns,
                    metric_column(tally->profile, table, counters->all.counters.items[at].metric));
    counters->left_out = counters->all.counters.count - shown;
    counters->count = columns->count - counters->first;
}

void counter_columns_footer(CounterColumns *counters, const Tally *tally, Table *table,
                            const EntryColumns *columns) {
    if (!counters->count)
        return;
    EntryDetail detail = {.work = {.extra = &counters->all}};
    const char *weighted = "";
    for (size_t at = counters->first; at < counters->first + counters->count; at++) {
        const EntryColumn *column = &columns->items[at];
        Column total = column->column;
        if (column->read == read_metric) {
            bool additive = metric_is_additive(profile_text(tally->profile, column->argument));
            total.heading =
                table_text(table, "%s %s", total.key, additive ? "total" : "(weighted)");
            if (!additive)
                weighted = table_text(table, "%s%s%s", weighted, *weighted ? ", " : "", total.key);
        }
        table_add_total(table, total,
                        column->read(tally, &(TallyEntry){.detail = &detail}, column->argument));
    }
    table_add_note(table,
                   "Counters cover the Counted launches: those that a row is, or itself made.");
    if (*weighted)
        table_add_note(table, "Weighted by kernel duration, not summed: %s.", weighted);
    if (table_find_column(table, "flops") != SIZE_MAX)
        table_add_note(table, "FLOPs leave out the tensor cores%s.",
                       table_find_column(table, "tensor_flops") != SIZE_MAX
                           ? ", which Tensor FLOPs count"
                           : "");
    if (counters->left_out)
        table_add_note(table, "Only %d counters have columns; %zu more are left out.", METRICS_MAX,
                       counters->left_out);
}

void counter_columns_free(CounterColumns *counters) {
    vec_free(&counters->all.counters);
}
