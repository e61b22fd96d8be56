/* The table that `scopetab top` shows: any view of the recent time, with rates added. */
#ifndef CLI_LIVE_RATES_H
#define CLI_LIVE_RATES_H

#include "cli/live/recent.h"
#include "write/report.h"

/* What the rows are made of. */
typedef enum RowSource { ROWS_OF_SCOPES, ROWS_OF_CPU, ROWS_OF_WAITS, ROW_SOURCES } RowSource;

/* Whether the job has recorded any of that kind, at any time. */
bool source_has_rows(const Recent *recent, RowSource source);
/* What the options ask for; or else scopes, unless the job has only samples. */
RowSource source_choose(const Recent *recent, const ReportOptions *options);

typedef struct Rates {
    ReportOptions options;
    Report report;
} Rates;

/* Adds `calls_per_second` to the view's columns, and `interval_ns`, `steps`, `step_ns` and
 * `gpu_busy_percent` to its totals. The options are resolved. Free it after a failure too. */
bool rates_build(Rates *rates, const Recent *recent, const ReportOptions *options, RowSource source,
                 Error *error);

#endif
