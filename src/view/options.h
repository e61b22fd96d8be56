/* The options of a report. One table serves the commands and the option strings of the C API. */
#ifndef VIEW_OPTIONS_H
#define VIEW_OPTIONS_H

#include <stdio.h>

#include "base/arena.h"
#include "base/option.h"
#include "model/rules.h"

typedef enum TimeUnit { UNIT_AUTO, UNIT_NS, UNIT_US, UNIT_MS, UNIT_S, UNIT_TABLE } TimeUnit;

/* Sets of optional columns. */
enum {
    COLUMNS_CUDA = 1 << 0,
    COLUMNS_MEMORY = 1 << 1,
    COLUMNS_MIN = 1 << 2,
    COLUMNS_MAX = 1 << 3,
    COLUMNS_MEAN = 1 << 4,
    COLUMNS_STDDEV = 1 << 5,
    COLUMNS_FLOPS = 1 << 6,
    COLUMNS_STATISTICS = COLUMNS_MIN | COLUMNS_MAX | COLUMNS_MEAN | COLUMNS_STDDEV,
};

typedef enum SamplesChoice {
    SAMPLES_UNASKED,
    SAMPLES_CPU,
    SAMPLES_WAIT,
    SAMPLES_HEAP
} SamplesChoice;

#define PERCENTILES_MAX 16

/* Zeroed, these are the defaults. Texts belong to whoever set them. */
typedef struct ReportOptions {
    const char *view, *format; /* report_resolve checks them and fills in the defaults */
    const char *sort;          /* NULL for the view's own order */
    const char *filter;        /* a pattern of base/pattern.h, or NULL */
    const char *thread;        /* likewise, or a thread id */
    const char *name;          /* whose callers or callees */
    const char *peak;          /* a checked value of --peak, or NULL */
    const char *communication; /* a pattern for further names that are communication, or NULL */
    uint64_t limit;            /* 0 for every row */
    bool limit_given;          /* otherwise report_resolve takes the format's default */
    uint64_t depth;            /* levels of a tree; 0 for all */
    uint32_t min_share;        /* in millionths */
    SamplesChoice samples;
    unsigned columns;
    uint32_t measure_columns;              /* a bit for each column of view/tally/measures.c */
    uint32_t percentiles[PERCENTILES_MAX]; /* in millionths */
    size_t percentile_count;
    bool by_shape;
    bool by_type; /* a scope that runs an ONNX operator has the row of that operator's type */
    unsigned python_frames;
    bool pytorch; /* --compat pytorch; see options_rules */
    bool percent_of_wall;
    bool recursion_sum;
    bool across_threads;
    bool weigh_device; /* --weight device */
    bool device_span;  /* --device-time span */
    const char *steps; /* a checked list of numbers and ranges, or NULL */
    int64_t skip_steps;
    int64_t from_ns, to_ns; /* since the profile's start; 0 where there is no such bound */
    TimeUnit time_unit;
    uint64_t width;   /* in cells; 0 for any */
    bool width_given; /* otherwise a terminal's own counts */
    /* No option sets these. */
    bool warnings_in_footer; /* for a caller that does not print them itself */
    bool fits_log;       /* without --width or a terminal, lines still keep to a readable length */
    bool by_line;        /* each source line of a sampled function has a row */
    bool samples_follow; /* the caller prints them too, so the footer need not point to them */
    bool keep_timings;   /* fill Row.timing */
    bool work_in_tree;   /* the tree has device work as leaves, under its owners */
    /* The widest that PyTorch's layout makes these columns, for scopetab.torch; 0 for its own. */
    uint64_t pytorch_name_width, pytorch_shapes_width, pytorch_stack_width;
} ReportOptions;

/* The rules for choosing and printing rows. Those for the figures are the profile's own. */
static inline const Rules *options_rules(const ReportOptions *options) {
    return rules_choose(options->pytorch);
}

/* Its target is a ReportOptions. */
extern const Option report_options[];

/* options_from_text for these options. */
static inline bool options_parse(ReportOptions *options, const char *text, Arena *arena,
                                 Error *error) {
    return options_from_text((const Option *const[]){report_options, NULL}, options, text, arena,
                             error);
}

/* Adds the columns of one word of --columns, such as "memory" or "p99.9". */
bool options_add_columns(ReportOptions *options, const char *word, Error *error);

#endif
