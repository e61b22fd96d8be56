/* INVARIANT(condition) states what the recorder relies on. The sanitizer builds, and those made
 * with -DSCOPETAB_INVARIANTS=ON, check it and abort. Others compile the condition and never run it,
 * since the library must not end the program that it measures. */
#ifndef RECORD_INVARIANT_H
#define RECORD_INVARIANT_H

#ifdef SCOPETAB_CHECK_INVARIANTS
#undef NDEBUG
#include <assert.h>
#define INVARIANT(condition) assert(condition)
#else
#define INVARIANT(condition) ((void)(0 && (condition)))
#endif

#endif
