/* What CUDA and NVTX need of the recorder beyond the public headers. Any thread may call
 * these; they take no lock, and do nothing when no session records. */
#ifndef RECORD_HOOKS_H
#define RECORD_HOOKS_H

#include <scopetab/device.h>

#include "base/util.h"

/* sctab_scope_begin for a call into a device runtime: a CPU row that owns no device work and no
 * memory. sctab_scope_end ends it. */
sctab_token record_api_begin(sctab_site *site, const char *name);

/* sctab_device_complete without reading the name again: `site` remembers work->name. */
void record_work(sctab_launch launch, const sctab_work *work, sctab_site *site);

/* Adds one launch's value of a hardware counter to the row of its kernel. Of `work` it reads the
 * kind, name and device, and the duration as the weight; it adds no call and no time. */
void record_counter(sctab_launch launch, const sctab_work *work, const char *metric, double value);

/* Names a thread of this process, which need not have recorded yet, for the current session. */
void record_thread_name(int64_t tid, const char *name);

/* Adds to a warning of the profile, as profile_warn does. It survives a crash. */
void record_warn(const char *code, uint64_t count, const char *message);
/* Replaces the count instead, so that 0 withdraws the warning. One thread at a time sets a code. */
void record_warn_set(const char *code, uint64_t count, const char *message);

#endif
