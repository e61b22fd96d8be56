/* Sampling a program from the side of `scopetab run`. A thread takes the samples that the program's
 * timers or the kernel's perf events deliver, looks at blocked threads, unwinds all of it and adds
 * it up in one tree. Memory depends on the number of distinct stacks, which is capped. */
#ifndef COLLECT_SAMPLING_SAMPLING_H
#define COLLECT_SAMPLING_SAMPLING_H

#include "model/profile.h"

#define SAMPLE_RATE_DEFAULT 250
#define SAMPLE_RATE_MAX 10000
/* Other users may pass through the folder of root's run (see collect/guests.h), and a saved profile
 * has the usual permissions. So the checkpoint lies in a subfolder that only the owner can enter.
 */
#define SAMPLES_CHECKPOINT_FOLDER "checkpoint"
#define SAMPLES_CHECKPOINT_FILE SAMPLES_CHECKPOINT_FOLDER "/samples.sctab"

typedef struct Sampling Sampling;

typedef enum SamplingMethod {
    SAMPLE_BY_TIMERS,   /* the next child, into which the sampler is preloaded */
    SAMPLE_BY_EVENTS,   /* the next child of the calling thread, into which it is not */
    SAMPLE_BY_ATTACHING /* a process that runs already */
} SamplingMethod;

typedef struct SamplingPlan {
    SamplingMethod method;
    uint32_t rate_hz;
    const char *folder; /* the run's, for the ring and for checkpoints; it must outlive this */
    int64_t pid;        /* to attach to */
} SamplingPlan;

/* Call it before the program starts. NULL, with the reason, if nothing can be sampled. */
Sampling *sampling_new(const SamplingPlan *plan, Error *error);
/* Starts the thread, once the program runs. It removes DEBUGINFOD_URLS from the environment. */
void sampling_start(Sampling *sampling, int64_t pid);
/* Ends the thread and takes the last samples. Call it after waiting for the program, so that the
 * CPU time of all its waited-for descendants is known. */
void sampling_stop(Sampling *sampling);
void sampling_free(Sampling *sampling);

/* Any thread may call these two at any time. No figure of a function is ever lower than in an
 * earlier call, and a process keeps its pid and start. */

/* Adds the samples so far to profile->stacks. False when memory runs out. */
bool sampling_add_to(Sampling *sampling, Profile *profile);
/* Saves them in the run's folder. The thread also does so by itself, about once a second. */
void sampling_checkpoint(Sampling *sampling);

/* For another process, as after `run` was killed: gives the profile the stacks of the folder's last
 * checkpoint, if there is one. An unreadable one becomes a warning. */
void sampling_recover(const char *folder, Profile *profile);

/* For `doctor`: whether each method could work now, and if not, why. */
bool sampling_check_timers(Error *error);
bool sampling_check_events(Error *error);
bool sampling_check_waits(Error *error);

#endif
