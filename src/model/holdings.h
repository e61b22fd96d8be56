/* Who holds memory: what a scope or a stack frame allocated itself, and how much of that was still
 * held when the process was at its peak, and at the end. A free is taken off the node that
 * allocated the block, whichever node frees it. */
#ifndef MODEL_HOLDINGS_H
#define MODEL_HOLDINGS_H

#include "model/measure.h"

typedef enum HoldingFigure {
    HELD_AT_PEAK,
    HELD_AT_END,
    HELD_ALLOCATED,
    HELD_ALLOCATIONS, /* a count; the others are bytes */
    HELD_FIGURES
} HoldingFigure;

typedef struct Holding {
    int64_t figures[HELD_FIGURES];
} Holding;

extern const Measure *const holding_measures[MEMORY_SPACES][HELD_FIGURES];

/* The ids of those measures in one profile; NAME_NONE for one that it lacks. */
typedef struct HoldingNames {
    NameId ids[MEMORY_SPACES][HELD_FIGURES];
} HoldingNames;

HoldingNames holding_names(const Profile *profile);
Holding node_holding(const Node *node, const HoldingNames *names, MemorySpace space);

static inline void holding_add(Holding *sum, Holding part) {
    for (int figure = 0; figure < HELD_FIGURES; figure++)
        sum->figures[figure] = add_i64(sum->figures[figure], part.figures[figure]);
}

static inline bool holding_is_empty(Holding holding) {
    for (int figure = 0; figure < HELD_FIGURES; figure++)
        if (holding.figures[figure])
            return false;
    return true;
}

/* False when memory runs out. */
bool profile_add_holding(Profile *profile, NodeId node, MemorySpace space, Holding holding);

/* Whether some node has a holding; with `in_scopes`, one that is no root. NULL has none. */
bool profile_has_holdings(const Profile *profile, bool in_scopes);

/* Prepares two stretches of one process, as before and after an exec, for profile_continue: only
 * the later holds anything at the end, and only the one with the higher peak at the peak. */
void holdings_continue(Profile *earlier, Profile *later);

#endif
