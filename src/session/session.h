/* What the files behind the public API share. */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include <scopetab/scopetab.h>

#include "model/profile.h"
#include "source/variables.h"

/* A sctab_profile is a Profile. */
static inline const Profile *profile_of(const sctab_profile *handle) {
    return (const Profile *)handle;
}

/* For tests: later sessions read this clock, in nanoseconds and never 0. NULL restores the real
 * one. */
void session_use_clock(uint64_t (*clock_ns)(void));

#endif
