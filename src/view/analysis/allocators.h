/* Code that only allocates on behalf of its caller, such as operator new, std::vector, strdup or
 * aten::empty. Nearly every block comes through one, so the allocations view names the caller. */
#ifndef VIEW_ANALYSIS_ALLOCATORS_H
#define VIEW_ANALYSIS_ALLOCATORS_H

#include "model/stacks.h"

bool frame_is_allocator(const StackFrame *frame);
bool operator_is_allocator(const char *name);

#endif
