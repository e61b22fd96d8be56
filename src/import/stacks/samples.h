/* What the importers of samples share: a profile whose stacks they fill, millions of samples over.
 */
#ifndef IMPORT_STACKS_SAMPLES_H
#define IMPORT_STACKS_SAMPLES_H

#include "import/io/importer.h"
#include "import/io/text.h"
#include "model/stacks.h"

typedef struct Samples {
    Profile *profile;
    Profile *stacks; /* one of profile->stacks */
    NameId count_name;
} Samples;

/* Each gives false, or NODE_NONE, when memory runs out. */

bool samples_open(Samples *samples, StacksKind kind);
/* The root of a new thread. It shares a process with the earlier threads of its pid. */
NodeId samples_add_thread(Samples *samples, int64_t pid, int64_t tid, Text name);
/* Adds samples that ended in `leaf`. The weight is in nanoseconds unless samples_finish scales it.
 * Samples with no frame at all go to a frame named [no stack]. */
bool samples_add(Samples *samples, NodeId leaf, uint64_t count, int64_t weight);

/* Multiplies the weights by `ns_per_weight`, adds up the totals, and gives the profile. A factor of
 * 0 says that the file does not tell what its weights are, which the footer then notes. With `ok`
 * false it only frees the profile, and leaves the error as it is. */
Profile *samples_finish(Samples *samples, bool ok, double ns_per_weight, Interval time,
                        Error *error);

/* Lines that make no sense are left out and counted. */
typedef struct BadLines {
    uint64_t count, first;
} BadLines;

static inline void bad_lines_add(BadLines *bad, uint64_t line) {
    bad->first = bad->count++ ? bad->first : line;
}

bool bad_lines_warn(const BadLines *bad, Samples *samples, const char *expected);

/* A whole number of up to 18 digits that is all of the text. */
bool text_to_count(Text text, int64_t *count);

#endif
