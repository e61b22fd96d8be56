/* A recording: the settings and the spool of one session, kept alive by whoever may still write to
 * it. Nothing here takes a lock or calls malloc. */
#ifndef RECORD_RECORDING_H
#define RECORD_RECORDING_H

#include "base/os/region.h"
#include "record/note.h"
#include "record/spool.h"

#define SPOOL_PATH_BYTES 1024

typedef struct RecordingSettings {
    SpoolLimits limits;
    uint32_t mode;
    bool memory;
    bool forked; /* scopes that the parent left open are no surprise */
    int32_t rank;
    char folder[SPOOL_PATH_BYTES - 128]; /* for the spool's file; empty for private memory */
    char guests[GUESTS_BYTES]; /* its subfolder for other users, or empty: see record/note.h */
    /* A clock in nanoseconds, never 0, to use in place of the tick counter; or NULL. */
    uint64_t (*clock_ns)(void);
} RecordingSettings;

typedef struct Recording {
    RecordingSettings settings;
    uint64_t generation; /* the upper half of its tokens; never 0 */
    uint64_t references;
    ClockPair start;
    int64_t epoch_ns;
    int making;              /* whether somebody has set out to make the spool, and has finished */
    int failure;             /* the errno of a spool that could not be made */
    uint64_t early_refusals; /* of signal handlers that interrupted the making */
    bool failure_noted;      /* the profile has been told of `failure` */
    Spool *spool;
    Region region;               /* that holds the spool */
    char path[SPOOL_PATH_BYTES]; /* empty for private memory */
} Recording;

/* The session starts now. The caller holds the one reference. NULL when memory runs out. */
Recording *recording_new(const RecordingSettings *settings);
void recording_release(Recording *recording);
/* For the child of a fork, which never releases its parent's recording: a signal handler may have
 * forked in the middle of a scope. What the child still writes there stays its own. */
void recording_disown(Recording *recording);

/* The spool is made on first use, so a process that records nothing leaves nothing. NULL if it
 * cannot be made. The caller keeps its own signal handlers from calling this meanwhile. */
Spool *recording_spool(Recording *recording);
/* The spool, or NULL if it has not been made; after this call it never will be. */
Spool *recording_settle(Recording *recording);

/* For a thread that has something to record, but no spool: has the profile count this process as
 * lost, if the spool could not be made. */
void recording_note_failure(Recording *recording);

/* Fresh pages of the spool, or NULL when it is full. */
void *recording_pages(Recording *recording, size_t size_bytes);

ClockPair recording_pair(const Recording *recording);

static inline uint64_t recording_ticks(const Recording *recording) {
    return recording->settings.clock_ns ? recording->settings.clock_ns() : cpu_ticks();
}

/* A token is an offset in the spool, divided by 8, under the recording's generation. So a token
 * that outlives its session is recognised, and is not followed into a later spool. */
static inline uint64_t recording_token(const Recording *recording, const void *place) {
    return recording->generation | (uint64_t)((const char *)place - (char *)recording->spool) / 8;
}

/* NULL for the token of another recording. */
static inline void *recording_place(const Recording *recording, uint64_t token) {
    uint64_t offset = (token & UINT32_MAX) * 8;
    bool own = token >> 32 << 32 == recording->generation &&
               offset < min_u64(LOAD(recording->spool->used_bytes), recording->spool->size_bytes);
    return own ? (char *)recording->spool + offset : NULL;
}

#endif
