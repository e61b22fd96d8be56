/* Reading a .sctab file: its header, and the framing and checksums of its sections. */
#include <inttypes.h>

#include "base/checksum.h"
#include "base/os/file.h"
#include "model/file/layout.h"

static bool checksum_holds(const uint8_t *bytes, size_t size_bytes) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* A fuzzer that had to guess checksums would never reach the records. */
    (void)bytes;
    (void)size_bytes;
    return true;
#else
    return checksum_add(0, bytes, size_bytes) == fixed_load(bytes + size_bytes, CHECKSUM_BYTES);
#endif
}

static bool header_check(const uint8_t *bytes, size_t size_bytes, Error *error) {
    if (!size_bytes)
        return error_set(error, "the file is empty");
    if (memcmp(bytes, SCTAB_MAGIC, min_u64(size_bytes, SCTAB_MAGIC_BYTES)) != 0)
        return error_set(error, "not a .sctab file: its first bytes are wrong");
    if (size_bytes < FILE_HEADER_BYTES)
        return error_set(error, "cut off at byte %zu, inside the header", size_bytes);
    if (!checksum_holds(bytes, FILE_HEADER_BYTES - CHECKSUM_BYTES))
        return error_set(error, "damaged: the header's checksum is wrong");
    uint64_t version = fixed_load(bytes + SCTAB_MAGIC_BYTES, 4);
    return version == FORMAT_VERSION ||
           error_set(error,
                     "format version %" PRIu64 ", but this release reads version %d: it needs a "
                     "newer scopetab",
                     version, FORMAT_VERSION);
}

static bool section_read(Profile *profile, const uint8_t *section, ByteReader payload,
                         size_t offset, bool events, Error *error) {
    const SectionKind *kind = section_kind(section);
    if (!kind)
        return !(fixed_load(section + 4, 4) & SECTION_REQUIRED) ||
               error_set(error, "the section at byte %zu needs a newer scopetab", offset);
    int64_t clock_ns = 0;
    while (payload.at < payload.end && (!kind->events || (events && profile->timeline.kept))) {
        size_t record_offset = offset + (size_t)(payload.at - section);
        if (!kind->read(profile, &payload, &clock_ns))
            return error_memory(error);
        if (payload.failed)
            return error_set(error, "damaged: the %s record at byte %zu is not valid", kind->tag,
                             record_offset);
    }
    return true;
}

/* Either every thread has a tree, or there is a pool, and then no tree and no timeline. */
static bool trees_check(const Profile *profile, Error *error) {
    bool pooled = profile->pool != NODE_NONE;
    const Timeline *timeline = &profile->timeline;
    bool ok = !(pooled && timeline->kept) && (profile->processes.count || !pooled) &&
              (timeline->kept || !timeline_events(timeline));
    VEC_EACH (thread, &profile->threads)
        ok = ok &&
             (pooled ? thread->root == NODE_NONE : thread->root != NODE_NONE && !thread->summary);
    return ok || error_set(error, "damaged: its threads and trees do not match");
}

static bool sections_read(Profile *profile, const uint8_t *bytes, size_t size_bytes, bool events,
                          Error *error) {
    const size_t framing_bytes = SECTION_HEADER_BYTES + CHECKSUM_BYTES;
    size_t offset = FILE_HEADER_BYTES;
    for (uint64_t sections = 0;; sections++) {
        const uint8_t *section = bytes + offset;
        size_t left_bytes = size_bytes - offset;
        uint64_t length = left_bytes < framing_bytes ? 0 : fixed_load(section + 8, 8);
        if (left_bytes < framing_bytes || length > left_bytes - framing_bytes)
            return error_set(error, "cut off or damaged: the section at byte %zu runs past the end",
                             offset);
        if (!checksum_holds(section, SECTION_HEADER_BYTES + length))
            return error_set(error, "damaged: the checksum of the section at byte %zu is wrong",
                             offset);
        ByteReader payload = {section + SECTION_HEADER_BYTES,
                              section + SECTION_HEADER_BYTES + length, false};
        if (memcmp(section, "DONE", 4) == 0) {
            if (get_unsigned(&payload) != sections)
                return error_set(error, "damaged: a section is missing or repeated");
            return length + framing_bytes == left_bytes ||
                   error_set(error,
                             "damaged: other bytes follow its end, at byte %zu (to join "
                             "profiles, use scopetab merge)",
                             offset + (size_t)length + framing_bytes);
        }
        if (!section_read(profile, section, payload, offset, events, error))
            return false;
        offset += length + framing_bytes;
    }
}

bool profile_decode_into(Profile *profile, ByteReader file, bool events, Error *error) {
    size_t size_bytes = (size_t)(file.end - file.at);
    bool ok = header_check(file.at, size_bytes, error) &&
              sections_read(profile, file.at, size_bytes, events, error) &&
              trees_check(profile, error);
    profile->timeline.kept &= events;
    return ok;
}

Profile *profile_decode(const uint8_t *bytes, size_t size_bytes, bool events, Error *error) {
    Profile *profile = profile_new();
    if (!profile) {
        (void)error_memory(error);
        return NULL;
    }
    if (profile_decode_into(profile,
                            (ByteReader){bytes, size_bytes ? bytes + size_bytes : bytes, false},
                            events, error))
        return profile;
    profile_free(profile);
    return NULL;
}

Profile *profile_load(const char *path, bool events, Error *error) {
    size_t size_bytes;
    char *bytes = file_read(path, &size_bytes, error);
    if (!bytes)
        return NULL;
    Profile *profile = profile_decode((const uint8_t *)bytes, size_bytes, events, error);
    if (!profile)
        error_format(error, "%s: %s", path, error->message);
    free(bytes);
    return profile;
}
