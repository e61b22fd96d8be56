/* Asking `scopetab run` for its samples.
 *
 * They are added up inside that process, which saves them in the job's folder about once a second.
 * A reader that wants them fresher writes an empty file there, which `run` notices. */
#ifndef CLI_LIVE_SAMPLES_H
#define CLI_LIVE_SAMPLES_H

#include "cli/live/job.h"

#define SAMPLES_REQUEST_EXTENSION ".wanted"

/* Asks each group that is sampled, and waits a moment for the answers. A `run` that is stopped
 * gives none, and its earlier samples stand. */
void job_refresh_samples(const Job *job);

#endif
