/* Streams over memory. */
#include "import/reading.h"

#include "model/file/sctab.h"
#include "write/report.h"

Profile *bytes_import(const void *bytes, size_t size_bytes, ReadOptions options, Error *error) {
    FILE *stream = size_bytes ? fmemopen((void *)bytes, size_bytes, "r") : fopen("/dev/null", "r");
    if (!stream)
        abort();
    options.threads = options.threads ? options.threads : 1;
    options.block_bytes = options.block_bytes ? options.block_bytes : BLOCK_BYTES_DEFAULT;
    Content content;
    Profile *profile = file_import(stream, &options, &(Progress){0}, &content, error);
    fclose(stream);
    return profile;
}

char *report_text(const Profile *profile, const char *words) {
    char *text = NULL;
    size_t size_bytes;
    FILE *out = open_memstream(&text, &size_bytes);
    ReportOptions options = {0};
    Arena arena = {0};
    Report report;
    Error error;
    if (!out || !options_parse(&options, words, &arena, &error) ||
        !report_resolve(&options, &error))
        abort();
    if (!report_build(&report, profile, &options, &error) || !report_write(&report, out, &error))
        fputs(error.message, out);
    report_free(&report);
    arena_free(&arena);
    fclose(out);
    return text;
}

char *profile_bytes(const Profile *profile, size_t *size_bytes) {
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size_bytes);
    Error error;
    if (!out || !profile_encode(profile, out, &error))
        abort();
    fclose(out);
    return bytes;
}
