/* The table of report options, and what each one sets. */
#include "view/options.h"

#include <string.h>

#include "analyse/flops/peaks.h"
#include "base/decimal.h"
#include "view/tally/measures.h"
#include "view/window.h"

#define FIELD(field, setter) OPTION_FIELD(ReportOptions, field, setter)

static bool read_switch(const char *value, const char *off_and_on, bool *on, Error *error) {
    int choice = option_choice(value, off_and_on, error);
    *on = choice == 1;
    return choice >= 0;
}

/* A number from 0 to 100, with or without its percent sign. */
static bool read_millionths(const char *value, uint32_t *millionths) {
    int64_t number;
    const char *rest = decimal_parse(value, 4, &number);
    if (!rest || rest[*rest == '%'] || number > 1000000)
        return false;
    *millionths = (uint32_t)number;
    return true;
}

static bool each_word(ReportOptions *options, const char *list, Error *error,
                      bool (*add)(ReportOptions *, const char *, Error *)) {
    do {
        char word[64];
        size_t length = strcspn(list, ",");
        snprintf(word, sizeof word, "%.*s", (int)min_u64(length, sizeof word), list);
        if (!add(options, word, error))
            return false;
        list += length;
    } while (*list++);
    return true;
}

static bool add_percentile(ReportOptions *options, uint32_t millionths, Error *error) {
    for (size_t i = 0; i < options->percentile_count; i++)
        if (options->percentiles[i] == millionths)
            return true;
    if (options->percentile_count == PERCENTILES_MAX)
        return error_set(error, "expected at most %d percentiles", PERCENTILES_MAX);
    options->percentiles[options->percentile_count++] = millionths;
    return true;
}

bool options_add_columns(ReportOptions *options, const char *word, Error *error) {
    uint32_t millionths;
    if (word[0] == 'p' && read_millionths(word + 1, &millionths))
        return add_percentile(options, millionths, error);
    if (strcmp(word, "stats") == 0) {
        options->columns |= COLUMNS_STATISTICS;
        return add_percentile(options, 500000, error) && add_percentile(options, 990000, error);
    }
    options->measure_columns |= measures_of_word(word);
    if (measures_of_word(word))
        return true;
    int bit = option_choice(word, "cuda|memory|min|max|mean|stddev|flops", error);
    if (bit < 0) {
        measures_list_words(error);
        return error_set(error, "%s|stats, or a percentile from p0 to p100", error->message);
    }
    options->columns |= 1U << bit;
    return true;
}

static bool set_columns(void *target, const char *value, Error *error) {
    return each_word(target, value, error, options_add_columns);
}

static bool add_grouping(ReportOptions *options, const char *word, Error *error) {
    uint64_t frames;
    if (strcmp(word, "shape") == 0)
        options->by_shape = true;
    else if (strcmp(word, "type") == 0)
        options->by_type = true;
    else if (strncmp(word, "python:", 7) == 0 && option_count(&frames, word + 7, error) &&
             frames >= 1 && frames <= 100)
        options->python_frames = (unsigned)frames;
    else
        return error_set(error, "expected shape, type, or python:N with N from 1 to 100");
    return true;
}

static bool set_group_by(void *target, const char *value, Error *error) {
    return each_word(target, value, error, add_grouping);
}

static bool set_limit(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    options->limit_given = true;
    return option_count(&options->limit, value, error);
}

static bool set_width(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    options->width_given = true;
    return option_count(&options->width, value, error);
}

static bool set_min_share(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return read_millionths(value, &options->min_share) ||
           error_set(error, "expected a percentage from 0 to 100, such as 0.5%%");
}

static bool set_time_unit(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    int choice = option_choice(value, "auto|ns|us|ms|s|table", error);
    options->time_unit = choice < 0 ? UNIT_AUTO : (TimeUnit)choice;
    return choice >= 0;
}

static bool set_percent_of(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return read_switch(value, "cpu|wall", &options->percent_of_wall, error);
}

static bool set_recursion(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return read_switch(value, "outermost|sum", &options->recursion_sum, error);
}

static bool set_weight(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return read_switch(value, "cpu|device", &options->weigh_device, error);
}

static bool set_device_time(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return read_switch(value, "sum|span", &options->device_span, error);
}

static bool set_samples(void *field, const char *value, Error *error) {
    int choice = option_choice(value, "cpu|wait|heap", error);
    *(SamplesChoice *)field = choice == 2 ? SAMPLES_HEAP : choice == 1 ? SAMPLES_WAIT : SAMPLES_CPU;
    return choice >= 0;
}

static bool set_peak(void *field, const char *value, Error *error) {
    Peaks checked;
    return peaks_parse(&checked, value, error) && option_text(field, value, error);
}

static bool set_compat(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    options->pytorch = option_choice(value, "pytorch", error) == 0;
    return options->pytorch;
}

const Option report_options[] = {
    {"view", "VIEW", "What the rows are (default: ops)", FIELD(view, option_text), .common = true},
    {"samples", "cpu|wait|heap",
     "Rows are sampled functions, by time on a CPU or by time blocked;\n"
     "or functions that allocated memory, by the bytes that they held\n"
     "(default: cpu for a profile that has no scopes)",
     FIELD(samples, set_samples), .common = true},
    {"format", "FORMAT", "How they are written (default: table)", FIELD(format, option_text),
     .common = true},
    {"sort", "KEY",
     "Largest first by a JSON field, with or without its unit: cpu_total\n"
     "(default), self_cpu, device_total, self_device, calls, max, p99,\n"
     "cpu_mem, name... PyTorch's sort_by names work too",
     FIELD(sort, option_text), .common = true},
    {"limit", "N", "Show N rows, or all for 0 (default: 50 in table and markdown, else all)",
     .set = set_limit, .common = true},
    {"filter", "PATTERN",
     "Keep rows whose name contains PATTERN, in any letter case;\n"
     "* is any text, and | separates alternatives",
     FIELD(filter, option_text), .common = true},
    {"thread", "ID|PATTERN", "Count only these threads, as the threads view names them",
     FIELD(thread, option_text)},
    {"steps", "LIST", "Count only these steps, by number, such as 2,5-9,12-",
     .set = window_set_steps},
    {"skip-steps", "N", "Leave out the first N steps and all before them, as warm-up",
     .set = window_set_skip},
    {"from", "TIME",
     "Count only from this long after the start, such as 1.5s; -10s counts\nback from the end",
     .set = window_set_from},
    {"to", "TIME", "Count only until this long after the start, or before the end",
     .set = window_set_to},
    {"columns", "LIST",
     "Add columns: cuda, memory, flops, on-cpu, imbalance, min, max, mean,\n"
     "stddev, a percentile such as p99.9, or stats for\nmin,max,mean,stddev,p50,p99",
     .set = set_columns, .common = true},
    {"peak", "TFLOPS[,GB/S]",
     "The device's peaks for the roofline, or a device such as H100 or T4\n"
     "(default: those of the device that the profile names)",
     FIELD(peak, set_peak)},
    {"communication", "PATTERN",
     "Kernels and operators whose name fits are communication too, beside\n"
     "those of NCCL, Gloo and the other libraries that are known",
     FIELD(communication, option_text)},
    {"group-by", "LIST",
     "Split rows by input shapes (shape), or by the nearest N Python frames\n(python:N); or join "
     "ONNX Runtime's nodes by operator type (type)",
     .set = set_group_by},
    {"name", "NAME", "The subject of the callers and callees views", FIELD(name, option_text)},
    {"depth", "N", "Show N levels of the tree, threads or processes view",
     FIELD(depth, option_count)},
    {"min-share", "PERCENT", "Hide rows with less than this share of both CPU and device time",
     .set = set_min_share},
    {"percent-of", "cpu|wall", "Divide CPU percentages by the time under scopes, or by wall time",
     .set = set_percent_of},
    {"recursion", "outermost|sum", "Which of a name's nested calls add to its totals",
     .set = set_recursion},
    {"across-threads", NULL,
     "Put other threads' work under the scope that caused it: autograd under\n"
     "backward, OpenMP workers under their region, and a pool's tasks",
     FIELD(across_threads, option_flag)},
    {"device-time", "sum|span",
     "CUDA columns sum the work, or run from its first start to its last end",
     .set = set_device_time},
    {"weight", "cpu|device", "The time that folded stacks and the ranks view measure",
     .set = set_weight},
    {"compat", "pytorch", "The rows and layout of PyTorch's key_averages().table()",
     .set = set_compat},
    {"time-unit", "UNIT",
     "ns, us, ms or s; table picks one for the whole table, and auto (default)\none for each time",
     .set = set_time_unit},
    {"width", "N", "Fit the table to N cells; 0 keeps names whole (default: the terminal's)",
     .set = set_width},
    {0},
};
