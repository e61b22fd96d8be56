/* The columns and the footer of --columns flops, which the modules view shares. */
#ifndef VIEW_ANALYSIS_FLOP_CELLS_H
#define VIEW_ANALYSIS_FLOP_CELLS_H

#include "analyse/flops/flops.h"
#include "view/table.h"

typedef enum FlopFigure {
    FLOP_COUNT,
    FLOP_RATE,
    FLOP_BYTES,
    FLOP_ROOFLINE,
    FLOP_FIGURES
} FlopFigure;

extern const Column flop_columns[FLOP_FIGURES];

/* For a row with this arithmetic, which took this long. Absent where it is not known. */
Cell flop_cell(FlopFigure figure, const Arithmetic *arithmetic, int64_t time_ns);

/* The total, how much of the time has a formula, and the peaks that were used. */
void flop_footer_add(Table *table, const Flops *flops, const Profile *profile);

#endif
