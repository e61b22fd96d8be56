/* Times as text, for cells and for notes. */
#ifndef VIEW_TIME_TEXT_H
#define VIEW_TIME_TEXT_H

#include "base/decimal.h"
#include "view/options.h"

/* Such as "12.500us". With UNIT_AUTO the time picks its unit. UNIT_TABLE is for table_time_unit. */
NumberText time_text(int64_t time_ns, TimeUnit unit);
/* The same for a total over at least one call. */
NumberText average_text(int64_t total_ns, int64_t calls, TimeUnit unit);

#endif
