/* The public functions that load, save and free a profile. */
#include "base/last_error.h"
#include "model/file/sctab.h"
#include "record/recorder.h"
#include "session/session.h"

const char *sctab_version(void) {
    return SCOPETAB_VERSION;
}

sctab_profile *sctab_load(const char *path) {
    Error error = {"the path is NULL"};
    bool outermost = thread_own_work_begin();
    Profile *profile = path ? profile_load(path, true, &error) : NULL;
    if (!profile)
        last_error_set(&error);
    thread_own_work_end(outermost);
    return (sctab_profile *)profile;
}

void sctab_profile_free(sctab_profile *profile) {
    bool outermost = thread_own_work_begin();
    profile_free((Profile *)profile);
    thread_own_work_end(outermost);
}

int sctab_save(const sctab_profile *profile, const char *path) {
    sctab_profile *snapshot = profile ? NULL : sctab_snapshot();
    if (!profile && !snapshot)
        return -1;
    Error error = {"the path is NULL"};
    bool outermost = thread_own_work_begin();
    bool ok = path && profile_save(profile_of(profile ? profile : snapshot), path, &error);
    int result = ok ? 0 : last_error_set(&error);
    sctab_profile_free(snapshot);
    thread_own_work_end(outermost);
    return result;
}
