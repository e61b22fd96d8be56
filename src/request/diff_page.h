/* A comparison as an HTML page: its table, and a differential flame graph. */
#ifndef REQUEST_DIFF_PAGE_H
#define REQUEST_DIFF_PAGE_H

#include "write/report.h"

/* For a report from diff_report, whose `context` is the DiffRequest. */
Writer diff_write_page;

#endif
