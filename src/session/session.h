/* What the files behind the public API share. */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include <scopetab/scopetab.h>

#include "model/profile.h"

/* A sctab_profile is a Profile. */
static inline const Profile *profile_of(const sctab_profile *handle) {
    return (const Profile *)handle;
}

#endif
