/* The footer's lines for --device-every and --graph-owner, and the suggestion of --whole-graphs. */
#include "view/coverage.h"

#include <inttypes.h>

#include "model/device_coverage.h"

static void total_add(Table *table, const char *key, const char *heading, int64_t value) {
    table_add_total(table, (Column){key, heading, COLUMN_COUNT, COLUMN_DATA_ONLY},
                    cell_integer(value));
}

static void steps_describe(Table *table, const Profile *profile) {
    DeviceCoverage coverage = device_coverage(profile);
    if (!coverage.partial)
        return;
    int64_t every = 0, untraced = (int64_t)min_u64(coverage.untraced_steps, INT64_MAX);
    int64_t traced = (int64_t)min_u64(coverage.steps - coverage.untraced_steps, INT64_MAX);
    const char *which = "";
    if (profile_measure_total(profile, &measure_device_every, &every)) {
        total_add(table, "device_every", "CUDA traced every", every);
        which = table_text(table, ": one in %" PRId64 ", from step 0", every);
    }
    total_add(table, "device_traced_steps", "Traced steps", traced);
    total_add(table, "device_untraced_steps", "Untraced steps", untraced);
    table_add_note(table,
                   "CUDA columns cover %" PRId64 " of %" PRIu64 " steps%s (--device-every). So do "
                   "the rows of CUDA calls; other CPU times and memory cover every step.",
                   traced, coverage.steps, which);
    if (!untraced && every)
        table_add_note(table, "Work after the last step's end was not traced.");
}

void coverage_describe(Table *table, const Profile *profile) {
    int64_t nodes = 0;
    steps_describe(table, profile);
    if (profile_measure_total(profile, &measure_owns_replays, &nodes))
        table_add_note(table, "Replays of CUDA graphs add to the CUDA time of the captured "
                              "operators, and not to their calls (--graph-owner capture).");
    if (profile_measure_total(profile, &measure_short_graph_nodes, &nodes))
        table_add_note(table,
                       "%" PRId64 " nodes of CUDA graphs ran for under 4us on average, and tracing "
                       "delays each by about 1us. --whole-graphs times each launch as one row "
                       "instead, at little cost.",
                       nodes);
}
