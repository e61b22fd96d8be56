/* Which span was the innermost one on a thread at any instant. */
#ifndef ANALYSE_TIMELINE_INNERMOST_H
#define ANALYSE_TIMELINE_INNERMOST_H

#include "analyse/calls.h"

/* It lasts until the next one starts. */
typedef struct Stretch {
    int64_t start_ns;
    CallId call; /* CALL_NONE where no span is open */
} Stretch;

typedef struct ThreadStretches {
    VEC(Stretch) list;
    VEC(CallId) open; /* used while the list is built */
} ThreadStretches;

typedef struct Innermost {
    Calls calls;
    ThreadStretches *threads;
    size_t thread_count;
} Innermost;

/* False when memory runs out; innermost_free is still due. */
bool innermost_build(Innermost *innermost, const Profile *profile);
void innermost_free(Innermost *innermost);

/* The stretch that holds the instant. Before the thread's first span it starts at INT64_MIN. */
Stretch innermost_at(const Innermost *innermost, uint32_t thread, int64_t time_ns);

#endif
