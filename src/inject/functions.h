/* The hooks of -finstrument-functions. Whatever stands between the program and these must jump to
 * them, not call them. */
#ifndef INJECT_FUNCTIONS_H
#define INJECT_FUNCTIONS_H

#include "inject/hooks.h"

FunctionHook function_enter, function_exit;

#endif
