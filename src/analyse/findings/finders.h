/* The functions that each look for one finding. */
#ifndef ANALYSE_FINDINGS_FINDERS_H
#define ANALYSE_FINDINGS_FINDERS_H

#include "analyse/findings/phrase.h"

/* Fills in a finding whose code is set, whose `whole_ns` is the time of the steps, and that blames
 * no rank. If there is none, it leaves `at_stake_ns` at 0. */
typedef void Finder(Explanation *explanation, Finding *finding);

#define FINDING(code, kind, percent) Finder find_##code;
#include "analyse/findings/findings.def" // NOLINT(readability-duplicate-include)
#undef FINDING

#endif
