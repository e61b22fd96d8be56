/* Sampling, as a part of `scopetab run`: its options, and what is said when it cannot work. */
#ifndef CLI_RUN_SAMPLED_H
#define CLI_RUN_SAMPLED_H

#include "base/option.h"
#include "cli/os/child.h"
#include "collect/sampling/sampling.h"

typedef struct RunSampling {
    uint32_t rate_hz; /* 0 for the default */
    bool off;
    int64_t pid;          /* of --pid, or 0 */
    uint64_t duration_ns; /* of --duration, or 0 */
    Sampling *sampling;   /* NULL if it is off, or cannot work */
    Error refusal;        /* why it cannot; otherwise empty */
} RunSampling;

OptionSetter sampled_set_rate; /* uint32_t */
OptionSetter sampled_set_pid;  /* int64_t */

/* Whether the options go together. With --pid, *program becomes a name for messages. */
bool sampled_check(const RunSampling *sampled, char ***program, Error *error);

/* Before the program starts. `preloaded` says whether the sampler will be loaded into it. */
void sampled_prepare(RunSampling *sampled, const char *folder, bool preloaded);
/* Once it runs, and once it has been waited for. */
void sampled_start(RunSampling *sampled, int64_t pid);
void sampled_stop(RunSampling *sampled);

/* For --pid, in place of running a program: returns when the duration is over, the process has
 * ended, or we are interrupted. */
bool sampled_attend(RunSampling *sampled, const ChildPlan *plan, ChildEnd *end, Error *error);

/* Adds the samples so far or, to the run's final profile, the reason why there are none. Any thread
 * may call it. */
void sampled_add_to(const RunSampling *sampled, Profile *profile, bool final);

typedef enum SampledOutcome { SAMPLED_NOTHING, SAMPLED_BRIEFLY, SAMPLED_ENOUGH } SampledOutcome;

/* Whether the program was blocked for a noticeable time, and hardly ran. */
bool sampled_only_waiting(const Profile *profile);

/* For a profile with no scopes: whether its samples are an answer. If the answer is that the
 * program mostly waited, this says so. */
SampledOutcome sampled_outcome(const RunSampling *sampled, const Profile *profile,
                               const char *program);

/* For a run that prints no table of samples: the warning that some process could not be sampled. */
void sampled_warn_quietly(const Profile *profile);

#endif
