/* The hooks of -finstrument-functions. Whatever stands between the program and these must jump to
 * them, not call them. */
#ifndef SOURCE_FUNCTIONS_FUNCTIONS_H
#define SOURCE_FUNCTIONS_FUNCTIONS_H

#include "source/hooks.h"

FunctionHook function_enter, function_exit;

/* For just before a longjmp restores this stack pointer. */
void function_jumping(uintptr_t stack);

#endif
