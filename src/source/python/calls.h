/* Python functions as scopes. A generator counts a call each time that it resumes, as in cProfile.
 * All of these need the GIL. */
#ifndef SOURCE_PYTHON_CALLS_H
#define SOURCE_PYTHON_CALLS_H

#include "source/python/api.h"

/* With `starting_up`, nothing is recorded until Python reaches the program. */
void python_calls_prepare(bool starting_up);
/* Ends every thread's open calls, for when their returns will no longer be reported. */
void python_calls_end_all(void);
/* In the child of a fork. */
void python_calls_forked(void);

/* For sys.monitoring. The first argument is the code object. */
PyVectorcall python_call_begins, python_call_ends;

#endif
