/* A source feeds the recorder. Those that have a life of their own, such as CUDA, are listed in
 * sources.def, and the session tells each of them what happens to it. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include <scopetab/scopetab.h>

#include "base/error.h"

typedef struct SourceStart {
    /* The session's options, with the environment's added. Keep no pointer into them. */
    const sctab_options *options;
    /* What the program passed to sctab_start, or NULL if the program did not start the session. */
    const sctab_options *programs_options;
} SourceStart;

/* Any function may be NULL. Any thread may call them, never from a signal handler. `start`,
 * `flush`, `wait`, `was_reset` and `stop` run without the session's lock, so they may record. */
typedef struct Source {
    /* Refuses options that are wrong, before anything starts. */
    bool (*check)(const sctab_options *options, Error *error);
    /* A session has begun, and the source decides whether it is wanted. sctab_start may replace the
     * session that the environment started, so this can come twice with no `stop` between. It
     * cannot fail: what stands in the way becomes a warning, through record_warn. */
    void (*start)(const SourceStart *start);
    /* Hands the recorder what is buffered: before a snapshot, a reset or a new session. */
    void (*flush)(void);
    /* Before the `flush` at a block's start or end: waits for work that is still under way. */
    void (*wait)(void);
    /* sctab_reset has replaced the recording with an empty one. */
    void (*was_reset)(void);
    /* Hands over the rest while the recorder still records: at sctab_stop, and at exit. Like
     * `flush`, it also comes when the source was never started. */
    void (*stop)(void);
    /* In the child of a fork, as scopetab's own work: lets go of the parent's threads and locks.
     * `recording` says whether the child already has a running session of its own. */
    void (*forked)(bool recording);
} Source;

#define SOURCE(name) extern const Source name##_source;
#include "source/sources.def"
#undef SOURCE

/* Each calls that function of every source, in the table's order. sources_stop goes backwards. */
bool sources_check(const sctab_options *options, Error *error);
void sources_start(const SourceStart *start);
void sources_flush(void);
void sources_wait(void);
void sources_were_reset(void);
void sources_stop(void);
void sources_forked(bool recording);

/* Calls each `start` again, with `flags` added to those of the last sources_start. With 0 the
 * sources are back to what the session asked of them. */
void sources_add_flags(uint32_t flags);

#endif
