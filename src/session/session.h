/* What the files behind the public API share. */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include <scopetab/scopetab.h>

#include "model/profile.h"

/* `scopetab run` sets this to its group's folder. */
#define RUN_VARIABLE "SCOPETAB_RUN"

/* Patterns that choose among instrumented functions. */
#define INCLUDE_VARIABLE "SCOPETAB_INCLUDE"
#define EXCLUDE_VARIABLE "SCOPETAB_EXCLUDE"

/* A sctab_profile is a Profile. */
static inline const Profile *profile_of(const sctab_profile *handle) {
    return (const Profile *)handle;
}

/* Starts the session that the environment asks for, if any. The library's constructor calls it, and
 * a hook that may run earlier should; only the first call does anything. */
void session_start_from_environment(void);

/* The program has begun to use CUDA: time its work in this session and in later ones. */
void session_attach_cuda(void);

/* For tests: later sessions read this clock, in nanoseconds and never 0. NULL restores the real
 * one. */
void session_use_clock(uint64_t (*clock_ns)(void));

#endif
