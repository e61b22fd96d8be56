/* The totals and notes under the views that are built on a tally. */
#ifndef VIEW_FOOTER_H
#define VIEW_FOOTER_H

#include "view/tally/tally.h"

/* What the shown rows give reason to say. */
typedef struct Remarks {
    size_t left_out; /* by --filter, --min-share or --depth */
    size_t open_rows, async_rows, timed_rows, distorted_rows;
    const TallyEntry *most_distorted, *first_async;
} Remarks;

void remarks_notice(Remarks *remarks, const Tally *tally, const TallyEntry *shown);

/* The totals alone: CPU, device and wall time, and memory. */
void footer_add_totals(Table *table, const Tally *tally);
/* The memory in use and its peak, if any was tracked. */
void footer_add_memory(Table *table, const Profile *profile);
void footer_add(Table *table, const Tally *tally, const Remarks *remarks);

#endif
