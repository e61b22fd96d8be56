/* The figures of two sets of runs, in rows matched by name or by call path. */
#ifndef ANALYSE_DIFF_COMPARE_H
#define ANALYSE_DIFF_COMPARE_H

#include "model/profile.h"

typedef enum Side { SIDE_BEFORE, SIDE_AFTER, SIDES } Side;

/* The figures that are judged come first. */
typedef enum Figure {
    FIGURE_SELF_CPU,
    FIGURE_SELF_DEVICE,
    FIGURE_SELF_ON_CPU,
    JUDGED_FIGURES,
    FIGURE_CPU_TOTAL = JUDGED_FIGURES,
    FIGURE_DEVICE_TOTAL,
    FIGURE_ON_CPU_TOTAL,
    FIGURE_CALLS,
    FIGURE_CPU_MEMORY,
    FIGURE_DEVICE_MEMORY,
    FIGURE_CPU_ALLOCATED,
    FIGURE_DEVICE_ALLOCATED,
    FIGURES
} Figure;

/* One row in one run. */
typedef struct RowFigures {
    int64_t figures[FIGURES];
    Timing calls[JUDGED_FIGURES]; /* its CPU spans, children included, and its device work */
    bool present;
} RowFigures;

typedef struct RunFigures {
    VEC(RowFigures) rows; /* by row; those past the end are absent */
    size_t files;
    double sample_period_ns; /* the time that one sample stands for; 0 if there are none */
    bool has_on_cpu;         /* its scopes have their time on a CPU */
    uint64_t traced_steps, untraced_steps; /* after --device-every; otherwise both are 0 */
} RunFigures;

/* The row that stands for all time. Only its judged figures are filled. */
#define ROW_TOTAL 0U
#define ROW_NONE UINT32_MAX

typedef struct RowKey {
    uint32_t parent; /* the caller's row if rows are call paths, or else ROW_NONE */
    NameId name;
    uint32_t kind; /* keeps apart, for example, a scope and a kernel of one name */
} RowKey;

/* A zeroed one is empty. */
typedef struct Comparison {
    Profile *notes; /* holds the rows' names, and the inputs' warnings */
    VEC(RowKey) rows;
    Index index;
    VEC(RunFigures) runs[SIDES];
    bool of_samples, of_scopes; /* what the profiles' rows are; they cannot be compared if both */
} Comparison;

/* Finds or makes a row. ROW_NONE when memory runs out. */
uint32_t comparison_row(Comparison *comparison, RowKey key);
void comparison_free(Comparison *comparison);

/* Whether every run has its scopes' time on a CPU. */
bool comparison_has_on_cpu(const Comparison *comparison);

const RowFigures *run_row(const RunFigures *run, size_t row);

static inline double min_real(double a, double b) {
    return a < b ? a : b;
}

static inline double max_real(double a, double b) {
    return a > b ? a : b;
}

#endif
