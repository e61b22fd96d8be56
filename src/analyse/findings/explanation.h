/* Why a program is slow: the split of a typical step, and findings with what to try.
 *
 *   Explanation explanation = {.facts.peak = options->peak};
 *   bool ok = facts_add(&explanation.facts, profile) && explanation_finish(&explanation);
 *
 * Add each rank's profile before finishing. The result outlives the profiles. */
#ifndef ANALYSE_FINDINGS_EXPLANATION_H
#define ANALYSE_FINDINGS_EXPLANATION_H

#include "analyse/findings/facts.h"

enum { FINDINGS_MAX = 5 };

/* Its texts are whole sentences, which may hold any character of a program's names. */
typedef struct Finding {
    const char *code;    /* scripts rely on it */
    int64_t at_stake_ns; /* over the time that was analysed; with several ranks, for one of them */
    int64_t whole_ns;    /* that time */
    const char *message, *evidence, *advice;
    const char *options; /* of `scopetab report`, to show more */
    int32_t rank;        /* that is to blame, or RANK_NONE */
} Finding;

typedef struct Explanation {
    Facts facts;
    /* The mean of the usual steps over all ranks; or with `steps` 0, the whole run. All parts are 0
     * for a program with no steps, device or operators. */
    Split typical;
    int64_t typical_ns, steps;
    Finding findings[FINDINGS_MAX]; /* largest first */
    size_t count;
    VEC(const char *) notes; /* sentences on what the figures rest on */
    Arena arena;
    bool failed; /* memory ran out while a text was made */
} Explanation;

/* False when memory runs out. */
bool explanation_finish(Explanation *explanation);
void explanation_free(Explanation *explanation);

#endif
