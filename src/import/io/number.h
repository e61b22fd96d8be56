/* Numbers read as decimal text, so that no digit is lost to a double and no locale applies. */
#ifndef IMPORT_IO_NUMBER_H
#define IMPORT_IO_NUMBER_H

#include "import/io/text.h"

typedef enum Scaled { NUMBER_INVALID, NUMBER_EXACT, NUMBER_ROUNDED } Scaled;

/* The number times 10^scale, rounded half up. Invalid if it is no number or passes 64 bits. */
Scaled number_scale(Text text, int scale, int64_t *result);
/* The same, up to 2^124. */
Scaled number_scale_wide(Text text, int scale, Int128 *result);

#endif
