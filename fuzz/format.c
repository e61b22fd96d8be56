/* Fuzzes the importer that IMPORTER names, on inputs that it would be chosen for. */
#include "exercise.h"

extern const Importer IMPORTER;

static bool is_recognised(const uint8_t *bytes, size_t size_bytes) {
    ByteSource source = {.head_bytes = min_u64(size_bytes, sizeof source.head)};
    memcpy(source.head, bytes, source.head_bytes);
    return IMPORTER.recognises(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    if (!size_bytes || !is_recognised(bytes, size_bytes))
        return 0;
    Error error = {""};
    Profile *profile = bytes_import(bytes, size_bytes, (ReadOptions){.events = true}, &error);
    /* A refusal names its cause. */
    if (!profile && !*error.message)
        abort();
    if (profile && size_bytes % 4 == 0)
        profile_exercise(profile, size_bytes / 4);
    profile_free(profile);
    return 0;
}
