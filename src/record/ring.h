/* The timeline of --keep-last: chunks of events that are used again once they are old.
 *
 * All threads share the chunks. A thread that has filled one puts it at the back of a queue, and
 * takes the one at the front if that is older than the time to keep. Otherwise it makes a new chunk
 * or, when
 * --max-timeline allows no more, takes the front one all the same. Nothing here waits for another
 * thread, or for a reader. */
#ifndef RECORD_RING_H
#define RECORD_RING_H

#include "record/tree.h"

/* Gives the tree an empty chunk in place of its current one. False if there is none to be had. */
bool ring_chunk_next(SpoolTree *tree);

#endif
