/* Two sets of calls compared rank by rank: the shortest with the shortest, and so on up. */
#ifndef ANALYSE_DIFF_PAIRING_H
#define ANALYSE_DIFF_PAIRING_H

#include "model/timing.h"

/* A call's excess is what it took beyond `ratio` times its partner. */
typedef struct Pairing {
    double ratio;    /* the median of the calls' lengths over their partners' */
    double scatter;  /* their median distance from it, as a part of it */
    double usual_ns; /* the partners' sum, leaving out those far longer than their median */
    double long_ns2; /* the sum of squares of the calls whose partners were left out */
    double excess_ns, excess_ns2; /* the sum of the excesses' sizes, and of their squares */
    /* The sum and the greatest of those where one call is several times the other. */
    double jumps_ns, jump_max_ns;
} Pairing;

/* Neither is empty. Their counts may differ: each call's partner is at the same quantile. */
Pairing calls_pair(const Timing *calls, const Timing *partners);

#endif
