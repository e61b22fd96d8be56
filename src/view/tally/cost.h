/* The footer's notes on what recording cost the whole run, and on how to make that less. */
#ifndef VIEW_TALLY_COST_H
#define VIEW_TALLY_COST_H

#include "view/tally/tally.h"

/* Adds nothing unless the cost is enough to mislead. */
void cost_notes_add(Table *table, const Tally *tally);

#endif
