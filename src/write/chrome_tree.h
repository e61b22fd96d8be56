/* A profile with no timeline as a Chrome trace: one span for each call path. */
#ifndef WRITE_CHROME_TREE_H
#define WRITE_CHROME_TREE_H

#include "write/chrome_event.h"

/* Times start at 0. False when memory runs out. */
bool chrome_put_tree(Chrome *chrome);

#endif
