/* The table of columns: each one's field, heading and value, and when it appears. */
#include "view/tally/columns.h"

#include <string.h>

#include "base/decimal.h"
#include "view/analysis/flop_columns.h"
#include "view/arrange.h"
#include "view/tally/measures.h"

/* Not every reader needs every parameter. */
#define READER(name)                                                                               \
    static Cell name(const Tally *tally __attribute__((unused)), const TallyEntry *entry,          \
                     size_t argument __attribute__((unused)))

#define FIGURE(field) offsetof(TallyEntry, field)
#define MEMORY(space, field) offsetof(EntryDetail, memory[space].field)

static int64_t field_at(const void *record, size_t offset) {
    int64_t value;
    memcpy(&value, (const char *)record + offset, sizeof value);
    return value;
}

READER(read_name) {
    return cell_text(tally_name(tally, entry));
}

READER(read_kind) {
    static const char *const words[ENTRY_KINDS] = {
        "scope",      "annotation",   "async",     "mark",   "work",
        "annotation", "unattributed", "top_level", "thread", "process"};
    return cell_text(words[entry->key.kind]);
}

READER(read_device) {
    return cell_integer(entry->key.kind >= ENTRY_WORK && entry->key.kind <= ENTRY_UNATTRIBUTED);
}

READER(read_shapes) {
    return cell_text(entry->key.shapes ? profile_text(tally->profile, entry->key.shapes) : "[]");
}

READER(read_stack) {
    return cell_text(names_text(&tally->stacks, entry->key.stack));
}

/* Only a walk knows the depth, so the row's maker fills it in. */
READER(read_depth) {
    (void)entry;
    return cell_integer(0);
}

READER(read_identity) {
    const Profile *profile = tally->profile;
    const TallyEntry *top =
        entry->key.parent == ENTRY_NONE ? entry : &tally->entries.items[entry->key.parent];
    const Thread *thread =
        top->key.kind == ENTRY_THREAD ? &profile->threads.items[top->key.name] : NULL;
    const Process *process = &profile->processes.items[thread ? thread->process : top->key.name];
    if (argument == 'r')
        return process->rank == RANK_NONE ? (Cell){0} : cell_integer(process->rank);
    return cell_integer(argument == 't' && thread ? thread->tid : process->pid);
}

READER(read_figure) {
    return cell_integer(field_at(entry, argument));
}

/* Samples count no calls. */
READER(read_calls) {
    return tally->frames ? (Cell){0} : read_figure(tally, entry, FIGURE(calls));
}

READER(read_library) {
    const char *library = tally->frames->by_origin[entry->origin].library;
    return library && *library ? cell_text(library) : (Cell){0};
}

READER(read_file) {
    const char *file = tally->frames->by_origin[entry->origin].file;
    return file && *file ? cell_text(file) : (Cell){0};
}

READER(read_line) {
    uint32_t line = tally->frames->by_origin[entry->origin].line;
    return line ? cell_integer(line) : (Cell){0};
}

READER(read_open_calls) {
    return tally->frames ? (Cell){0} : cell_integer(entry->open_calls);
}

READER(read_cpu_share) {
    return cell_percent(field_at(entry, argument), tally_cpu_whole_ns(tally));
}

READER(read_device_share) {
    return cell_percent(entry->self_device_ns, tally->device_ns);
}

READER(read_average) {
    return entry->key.kind >= ENTRY_THREAD || tally->frames
               ? (Cell){0}
               : cell_average(field_at(entry, argument), entry->calls);
}

/* There is none where the calls and the device time cover different work. */
READER(read_device_average) {
    bool unlike =
        entry->owns_replays || (tally->some_steps_untraced && entry->key.kind != ENTRY_WORK);
    return unlike ? (Cell){0} : read_average(tally, entry, argument);
}

READER(read_memory) {
    return cell_integer(entry->detail ? field_at(entry->detail, argument) : 0);
}

READER(read_moved) {
    const NodeExtra *extra = entry->detail ? entry->detail->work.extra : NULL;
    return extra && extra->moved_bytes ? cell_integer(extra->moved_bytes) : (Cell){0};
}

READER(read_bandwidth) {
    Cell moved = read_moved(tally, entry, 0);
    int64_t took_ns = moved.present ? entry->detail->work.total_ns : 0;
    return took_ns ? cell_real((double)moved.integer / (double)took_ns) : (Cell){0};
}

static const Timing *entry_timing(const TallyEntry *entry) {
    bool timed = entry->key.kind != ENTRY_MARK && entry->detail && entry->detail->timing.count;
    return timed ? &entry->detail->timing : NULL;
}

READER(read_statistic) {
    const Timing *timing = entry_timing(entry);
    if (!timing)
        return (Cell){0};
    if (argument == COLUMNS_MEAN)
        return cell_average(timing->sum_ns, timing->count);
    if (argument == COLUMNS_STDDEV)
        return cell_integer(timing_deviation_ns(timing));
    return cell_integer(argument == COLUMNS_MIN ? timing->min_ns : timing->max_ns);
}

READER(read_percentile) {
    const Timing *timing = entry_timing(entry);
    return timing ? cell_integer(timing_percentile_ns(timing, (uint32_t)argument)) : (Cell){0};
}

typedef enum Family {
    FAMILY_ALWAYS,
    FAMILY_DATA,
    FAMILY_DEPTH,
    FAMILY_PROCESS,
    FAMILY_THREAD,
    FAMILY_CPU,
    FAMILY_CPU_AVERAGE,
    FAMILY_CALLS,
    FAMILY_DEVICE,
    FAMILY_DEVICE_TOTAL,
    FAMILY_STATISTIC,
    FAMILY_PERCENTILES,
    FAMILY_HOST_MEMORY,
    FAMILY_DEVICE_MEMORY,
    FAMILY_MOVED,
    FAMILY_SHAPES,
    FAMILY_STACK,
    FAMILY_MEASURES,
    FAMILY_LIBRARY,
    FAMILY_FILE,
    FAMILY_LINE,
} Family;

#define COLUMN(family, key, heading, type, flags, read, argument)                                  \
    {                                                                                              \
        FAMILY_##family, {                                                                         \
            {key, heading, COLUMN_##type, flags}, read, argument                                   \
        }                                                                                          \
    }
#define MEMORY_COLUMNS(family, space, key, heading)                                                \
    COLUMN(family, key "_mem_bytes", heading " Mem", BYTES, 0, read_memory,                        \
           MEMORY(space, net_bytes)),                                                              \
        COLUMN(family, "self_" key "_mem_bytes", "Self " heading " Mem", BYTES, 0, read_memory,    \
               MEMORY(space, self_net_bytes)),                                                     \
        COLUMN(family, key "_allocated_bytes", heading " Alloc", BYTES, 0, read_memory,            \
               MEMORY(space, allocated_bytes)),                                                    \
        COLUMN(family, key "_peak_bytes", heading " Peak", BYTES, 0, read_memory,                  \
               MEMORY(space, peak_bytes))

/* clang-format off */
static const struct {
    Family family;
    EntryColumn is;
} known[] = {
    COLUMN(ALWAYS, "name", "Name", TEXT, 0, read_name, 0),
    COLUMN(DATA, "kind", "Kind", TEXT, 0, read_kind, 0),
    COLUMN(DATA, "device", "Device", FLAG, 0, read_device, 0),
    COLUMN(DEPTH, "depth", "Depth", COUNT, 0, read_depth, 0),
    COLUMN(PROCESS, "rank", "Rank", COUNT, 0, read_identity, 'r'),
    COLUMN(PROCESS, "pid", "Process", COUNT, 0, read_identity, 'p'),
    COLUMN(THREAD, "tid", "Thread", COUNT, 0, read_identity, 't'),
    COLUMN(CPU, "self_cpu_percent", "Self CPU %", PERCENT, 0, read_cpu_share, FIGURE(self_ns)),
    COLUMN(CPU, "self_cpu_ns", "Self CPU", TIME, 0, read_figure, FIGURE(self_ns)),
    COLUMN(CPU, "cpu_total_percent", "CPU total %", PERCENT, COLUMN_MINOR, read_cpu_share, FIGURE(total_ns)),
    COLUMN(CPU, "cpu_total_ns", "CPU total", TIME, 0, read_figure, FIGURE(total_ns)),
    COLUMN(CPU_AVERAGE, "cpu_avg_ns", "CPU time avg", TIME, COLUMN_MINOR, read_average, FIGURE(total_ns)),
    COLUMN(DEVICE, "self_device_ns", "Self CUDA", TIME, 0, read_figure, FIGURE(self_device_ns)),
    COLUMN(DEVICE, "self_device_percent", "Self CUDA %", PERCENT, COLUMN_MINOR, read_device_share, 0),
    COLUMN(DEVICE_TOTAL, "device_total_ns", "CUDA total", TIME, 0, read_figure, FIGURE(device_total_ns)),
    COLUMN(DEVICE, "device_avg_ns", "CUDA time avg", TIME, COLUMN_MINOR, read_device_average, FIGURE(device_total_ns)),
    COLUMN(CALLS, "calls", "# of Calls", COUNT, 0, read_calls, 0),
    COLUMN(DATA, "open_calls", "Open", COUNT, 0, read_open_calls, 0),
    COLUMN(STATISTIC, "min_ns", "Min", TIME, 0, read_statistic, COLUMNS_MIN),
    COLUMN(STATISTIC, "max_ns", "Max", TIME, 0, read_statistic, COLUMNS_MAX),
    COLUMN(STATISTIC, "mean_ns", "Mean", TIME, 0, read_statistic, COLUMNS_MEAN),
    COLUMN(STATISTIC, "stddev_ns", "Std dev", TIME, 0, read_statistic, COLUMNS_STDDEV),
    COLUMN(PERCENTILES, "", "", TIME, 0, read_percentile, 0),
    MEMORY_COLUMNS(HOST_MEMORY, MEMORY_HOST, "cpu", "CPU"),
    MEMORY_COLUMNS(DEVICE_MEMORY, MEMORY_DEVICE, "device", "CUDA"),
    COLUMN(MOVED, "moved_bytes", "Bytes", BYTES, 0, read_moved, 0),
    COLUMN(MOVED, "gb_per_s", "GB/s", REAL, 0, read_bandwidth, 0),
    COLUMN(SHAPES, "shapes", "Input Shapes", TEXT, 0, read_shapes, 0),
    COLUMN(STACK, "python_stack", "Python Frames", TEXT, 0, read_stack, 0),
    COLUMN(MEASURES, "", "", COUNT, 0, NULL, 0),
    COLUMN(LIBRARY, "library", "Library", TEXT, COLUMN_PATH | COLUMN_MINOR, read_library, 0),
    COLUMN(FILE, "file", "File", TEXT, COLUMN_PATH, read_file, 0),
    COLUMN(LINE, "line", "Line", COUNT, 0, read_line, 0),
};
/* clang-format on */

typedef enum Presence { ABSENT, AS_DATA, SHOWN } Presence;

static Presence family_presence(const Tally *tally, Family family, size_t argument) {
    const ReportOptions *options = &tally->options;
    bool device = tally->device_ns || tally->only_work || (options->columns & COLUMNS_CUDA);
    bool memory = options->columns & COLUMNS_MEMORY;
    Presence memory_data = tally->profile->has_memory || memory ? AS_DATA : ABSENT;
    switch (family) {
    case FAMILY_DATA:
        return AS_DATA;
    case FAMILY_DEPTH:
        return tally->nested ? AS_DATA : ABSENT;
    case FAMILY_PROCESS:
        return tally->labels ? AS_DATA : ABSENT;
    case FAMILY_THREAD:
        return tally->labels && tally->by_thread ? AS_DATA : ABSENT;
    case FAMILY_CPU:
        return tally->only_work ? AS_DATA : SHOWN;
    case FAMILY_CPU_AVERAGE:
        return tally->only_work || tally->frames ? AS_DATA : SHOWN;
    case FAMILY_CALLS:
        return tally->frames ? AS_DATA : SHOWN;
    case FAMILY_LIBRARY:
        return !tally->frames ? ABSENT : tally->frames->has_libraries ? SHOWN : AS_DATA;
    case FAMILY_FILE:
    case FAMILY_LINE:
        if (!tally->frames)
            return ABSENT;
        return options->by_line || tally->frames->has_python ? SHOWN : AS_DATA;
    case FAMILY_DEVICE:
        return device ? SHOWN : AS_DATA;
    case FAMILY_DEVICE_TOTAL:
        return device && !tally->only_work ? SHOWN : AS_DATA;
    case FAMILY_STATISTIC:
        return options->columns & argument ? SHOWN : ABSENT;
    case FAMILY_HOST_MEMORY:
        if (tally->only_work || tally->summarised)
            return ABSENT;
        return memory && (tally->has_host_memory || !tally->has_device_memory) ? SHOWN
                                                                               : memory_data;
    case FAMILY_DEVICE_MEMORY:
        if (tally->only_work || tally->summarised)
            return ABSENT;
        return memory && tally->has_device_memory ? SHOWN : memory_data;
    case FAMILY_MOVED:
        return !tally->only_work ? ABSENT : tally->has_moved_bytes ? SHOWN : AS_DATA;
    case FAMILY_SHAPES:
        return options->by_shape ? SHOWN : ABSENT;
    case FAMILY_STACK:
        return tally->by_stack ? SHOWN : ABSENT;
    default:
        return SHOWN;
    }
}

void columns_add(Table *table, EntryColumns *columns, EntryColumn column) {
    table_add_column(table, column.column);
    table->failed |= !vec_push(columns, column);
}

/* p99.9 is the field p99_9_ns. */
static void add_percentile(Table *table, EntryColumns *columns, uint32_t millionths) {
    NumberText number = decimal_real(millionths / 1e4, 'g', 7);
    const char *heading = table_text(table, "p%s", number.text);
    char *point = strchr(number.text, '.');
    if (point)
        *point = '_';
    Column column = {table_text(table, "p%s_ns", number.text), heading, COLUMN_TIME, 0};
    columns_add(table, columns, (EntryColumn){column, read_percentile, millionths});
}

bool columns_have_value(const Tally *tally, const EntryColumn *column) {
    VEC_EACH (entry, &tally->entries)
        if (column->read(tally, entry, column->argument).present)
            return true;
    return false;
}

/* Samples of blocked threads use the CPU fields, but people get "Self wait" for "Self CPU". */
static const char *wait_heading(Table *table, const char *heading) {
    const char *cpu = strstr(heading, "CPU");
    return table_text(table, "%.*s%s%s", (int)(cpu - heading), heading,
                      cpu == heading ? "Wait" : "wait", cpu + strlen("CPU"));
}

void columns_choose(const Tally *tally, Table *table, EntryColumns *columns) {
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        EntryColumn column = known[i].is;
        Presence presence = family_presence(tally, known[i].family, column.argument);
        if (presence == AS_DATA)
            column.column.flags |= COLUMN_DATA_ONLY;
        if (known[i].family == FAMILY_CPU && tally_is_of_waits(tally))
            column.column.heading = wait_heading(table, column.column.heading);
        if (known[i].family == FAMILY_MEASURES) {
            measure_columns_add(tally, table, columns);
            flop_columns_add(tally, table, columns);
        } else if (known[i].family == FAMILY_PERCENTILES) {
            for (size_t at = 0; at < tally->options.percentile_count; at++)
                add_percentile(table, columns, tally->options.percentiles[at]);
        } else if (presence != ABSENT) {
            columns_add(table, columns, column);
        }
    }
}

void columns_follow_sort(ReportOptions *options) {
    if (!options->sort)
        return;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!sort_means(options->sort, &known[i].is.column))
            continue;
        if (known[i].family == FAMILY_STATISTIC)
            options->columns |= (unsigned)known[i].is.argument;
        if (known[i].family == FAMILY_HOST_MEMORY || known[i].family == FAMILY_DEVICE_MEMORY)
            options->columns |= COLUMNS_MEMORY;
    }
    if (options->sort[0] != 'p')
        return;
    char word[32];
    snprintf(word, sizeof word, "%s", options->sort);
    char *unit = strstr(word, "_ns");
    if (unit)
        *unit = 0;
    char *point = strchr(word, '_');
    if (point)
        *point = '.';
    Error ignored; /* a word that is no percentile is refused when the rows are sorted */
    options_add_columns(options, word, &ignored);
}
