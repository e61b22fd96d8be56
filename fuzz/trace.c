/* Fuzzes the trace reader. Where the blocks are cut must change neither a result nor an error. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    /* The length picks the options, so that every input is a file as it stands. */
    ReadOptions options = {
        .events = true, .pytorch_rules = size_bytes % 3 == 0, .block_bytes = size_bytes + 8};
    Error whole_error = {""}, split_error = {""};
    Profile *whole = bytes_import(bytes, size_bytes, options, &whole_error);
    options.block_bytes = size_bytes / (2 + size_bytes % 11) + SOURCE_READ_MIN;
    Profile *split = bytes_import(bytes, size_bytes, options, &split_error);
    /* How far the inflating had come when the text proved bad does depend on the blocks. */
    if (!whole != !split ||
        (size_bytes && *bytes != 0x1F && *bytes != 0x28 && (*bytes & 0xF0) != 0x50))
        texts_must_agree(whole ? "" : whole_error.message, split ? "" : split_error.message);
    if (whole && split) {
        reports_must_agree(report_text(whole, "--format json"),
                           report_text(split, "--format json"));
        /* Reports cost far more than reading, which is what this target is for. */
        if (size_bytes % 4 == 0)
            profile_exercise(whole, size_bytes);
    }
    profile_free(whole);
    profile_free(split);
    return 0;
}
