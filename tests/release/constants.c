/* Released programs have these values compiled in. They are in no function's type, so abidiff does
 * not see them. */
#include <scopetab/counters.h>
#include <scopetab/device.h>

_Static_assert(SCTAB_TIMELINE == 1 && SCTAB_CUDA == 2, "session flags");
_Static_assert(SCTAB_NO_STATISTICS == 4 && SCTAB_NO_MEMORY == 8, "session flags");
_Static_assert(SCTAB_TORCH == 16 && SCTAB_SHAPES == 32 && SCTAB_MODULES == 64, "session flags");
_Static_assert(SCTAB_PYTHON_CALLS == 128 && SCTAB_TENSORS == 256, "session flags");
_Static_assert(SCTAB_WHOLE_GRAPHS == 512 && SCTAB_GRAPH_OWNER_CAPTURE == 1024, "session flags");
_Static_assert(SCTAB_KERNEL == 0 && SCTAB_COPY == 1 && SCTAB_MEMSET == 2, "kinds of work");
_Static_assert(SCTAB_STAT_AVG == 0 && SCTAB_STAT_SUM == 1 && SCTAB_STAT_MIN == 2, "stats");
_Static_assert(SCTAB_STAT_MAX == 3 && SCTAB_STAT_MAX_RATE == 4, "stats");
_Static_assert(SCTAB_STAT_PCT == 5 && SCTAB_STAT_RATIO == 6, "stats");
_Static_assert(SCTAB_TOTALS + 1 == 0, "the row of totals");
