/* The latest launches by correlation id, in fixed memory. A graph's records share one id and come
 * in any number, so an entry is never used up: it stays until newer ones push it out. Any thread
 * may call these. */
#ifndef CUDA_LAUNCHES_H
#define CUDA_LAUNCHES_H

#include <scopetab/device.h>

#include "base/util.h"

#define LAUNCHES_KEPT (1U << 18)

/* False when memory runs out. While closed, nothing is noted or found. */
bool launches_open(void);
void launches_close(void);

/* Ids may come a little out of order, with gaps, and may wrap. */
void launches_note(uint32_t id, sctab_launch launch);
bool launches_find(uint32_t id, sctab_launch *launch);

#endif
