/* Who holds a trace's memory: see model/holdings.h. */
#ifndef IMPORT_FOLD_HOLDERS_H
#define IMPORT_FOLD_HOLDERS_H

#include "import/fold/folding.h"

/* `all` is every thread's records, in order of time and once nested. False when memory runs out. */
bool holders_find(Folding *folding, const Allocation *all, size_t count);

#endif
