/* What `scopetab run` can tell from its program's file. */
#ifndef CLI_RUN_PROGRAM_H
#define CLI_RUN_PROGRAM_H

#include "cli/run/environment.h"
#include "cli/run/sampled.h"

/* Turns preloading off for a program whose loader would complain of it, or fail. Says so if that,
 * or the kind of program, defeats --memory. Gives whether our library will be loaded into it. */
bool preload_check(const char *name, Injection *injection);

/* Says why a run may have recorded no scopes, and what to try, unless samples are all that the user
 * can have expected. */
void nothing_explain(const char *name, const Injection *injection, SampledOutcome sampled);

#endif
