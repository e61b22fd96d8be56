/* Fuzzes the .sctab reader, and the merge and the reports that trust what it lets through. */
#include "exercise.h"
#include "model/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    Error error;
    Profile *profile = profile_decode(bytes, size_bytes, true, &error);
    Profile *sum = profile ? profile_decode(bytes, size_bytes, size_bytes % 2, &error) : NULL;
    if (sum) {
        /* Most changes that leave a file readable leave its length too. */
        size_t choice = bytes[size_bytes - 1];
        profile_exercise(profile, choice);
        if (profile_merge(sum, profile, &error))
            free(report_text(sum, "--view threads --columns stats"));
    }
    profile_free(profile);
    profile_free(sum);
    return 0;
}
