/* Memory addresses in names, which differ from run to run. */
#ifndef BASE_ADDRESSES_H
#define BASE_ADDRESSES_H

#include "base/arena.h"

/* Python writes an object as "<built-in method to of Tensor object at 0x7f3a2c>". This gives such a
 * name without " at 0x7f3a2c": the name itself if it has no address, or NULL when memory runs out.
 */
const char *name_without_addresses(Arena *arena, const char *name);

#endif
