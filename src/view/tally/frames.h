/* What a tally adds for a profile of stacks: which frames share a row, and each row's source line.
 *
 * A node there is one line of a function. Native functions share a row if they have the same name
 * and library, and Python functions if they have the same name and file. */
#ifndef VIEW_TALLY_FRAMES_H
#define VIEW_TALLY_FRAMES_H

#include "model/stacks.h"

/* The part of one entry that lies in one line. */
typedef struct LineTime {
    uint32_t entry;
    NameId origin;
    int64_t self_ns, total_ns;
} LineTime;

typedef struct Frames {
    StackFrame *by_origin; /* by name id; of those that are origins */
    uint32_t *function_of; /* by node id: equal for the nodes that share a row, and 0 for a root */
    uint32_t function_count;
    VEC(LineTime) times;
    Index time_index;
    bool has_python, has_libraries;
} Frames;

/* With `by_line`, each line of a function counts as a function of its own. The arrays lie in
 * `arena`, and frames_close frees the rest. False when memory runs out. */
bool frames_open(Frames *frames, const Profile *stacks, bool by_line, Arena *arena);

void frames_close(Frames *frames);

/* Adds to the time of that entry and line. False when memory runs out. */
bool frames_add_time(Frames *frames, LineTime time);

/* Leaves one item in `times` for each entry: its line with the most self time or, where no line has
 * any, with the most total time. */
void frames_keep_costliest(Frames *frames, const Profile *stacks);

#endif
