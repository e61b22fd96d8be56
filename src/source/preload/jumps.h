/* Telling the recorder of longjmp. */
#ifndef SOURCE_PRELOAD_JUMPS_H
#define SOURCE_PRELOAD_JUMPS_H

#include "source/hooks.h"

/* From now on each jump calls hooks->function_jumping first, if there is one. */
void jumps_watch(const Hooks *hooks);

#endif
