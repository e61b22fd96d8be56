/* Scopes that one thread runs for a scope of another.
 *
 * A cause is the token of a node, or 0 for none. A scope that has one is a framework scope whose
 * arguments are CAUSE_DETAIL_MARK and the number of that node, which the collector turns into the
 * link of model/cause.h. */
#ifndef RECORD_CAUSES_CAUSES_H
#define RECORD_CAUSES_CAUSES_H

#include "record/framework.h"

#define CAUSE_DETAIL_MARK '@'

/* Begins a scope of a framework style, and gives its token or 0. `origin` is a module's path, or
 * zeroed. With no cause, or one of an earlier session, it is an ordinary scope. */
uint64_t caused_begin(uint64_t cause, ScopeName name, Style style, ScopeName origin);

/* The time, for cause_add_own_share; 0 if nothing is recorded. */
uint64_t cause_ticks(void);
/* On the cause's own thread: counts the time since `start` as its share of the work. */
void cause_add_own_share(uint64_t cause, uint64_t start);

#endif
