/* Running scopetab's code inside the program's interpreter, at the right moments.
 *
 * None of this imports a module, or changes sys.path, sys.meta_path or the environment. */
#ifndef SOURCE_PYTHON_INTERPRETER_H
#define SOURCE_PYTHON_INTERPRETER_H

#include "source/python/api.h"

/* Calls `task` with the GIL: now, or, before Python has started, early in its start-up. It never
 * does in a process that has no usable Python, or that is exiting. */
void python_run(void (*task)(void));

/* Calls `attach` now and then after each import, until it returns true. Needs the GIL. */
void python_watch_imports(bool (*attach)(void));
void python_unwatch_imports(bool (*attach)(void));

#endif
