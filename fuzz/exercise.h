/* What the fuzzers do with a profile that they could read. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include <string.h>

#include "import/reading.h"
#include "model/file/sctab.h"
#include "write/explain.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

static inline void texts_must_agree(const char *a, const char *b) {
    if (strcmp(a, b) != 0) {
        fprintf(stderr, "these should be the same:\n%s\n%s\n", a, b);
        abort();
    }
}

/* Frees both. */
static inline void reports_must_agree(char *a, char *b) {
    texts_must_agree(a, b);
    free(a);
    free(b);
}

static inline void explanation_exercise(const Profile *profile, const char *format) {
    Error error = {""};
    FILE *out = fopen("/dev/null", "we");
    if (out && !explain_write(profile, &(ReportOptions){.format = format}, NULL, out, &error))
        texts_must_agree(error.message, "");
    if (out)
        fclose(out);
}

/* Makes one report, and for a profile that can be saved, the same again from its file. */
static inline void profile_exercise(const Profile *profile, size_t choice) {
    static const char *const reports[] = {
        "--columns stats,memory,p99",
        "--view tree --width 80",
        "--view kernels --format csv",
        "--view threads --format xml",
        "--view processes --format markdown",
        "--view ranks",
        "--view steps",
        "--view gpu",
        "--device-time span --format json",
        "--compat pytorch --group-by shape",
        "--group-by python:2 --recursion sum",
        "--skip-steps 1",
        "--from 10us --to 50us",
        "--format folded",
        "--format chrome",
        "--format html",
        "--format pprof",
        "--view lines",
        "--view critical",
        "--view modules",
        "--columns flops",
        "--percent-of wall",
    };
    const char *options = reports[choice % COUNT_OF(reports)];
    if (profile->pytorch_rules) {
        free(report_text(profile, "--compat pytorch --group-by shape"));
        return;
    }
    explanation_exercise(profile, choice % 2 ? "json" : "table");
    size_t size_bytes;
    char *bytes = profile_bytes(profile, &size_bytes);
    Error error = {""};
    Profile *again = profile_decode((const uint8_t *)bytes, size_bytes, true, &error);
    if (!again)
        texts_must_agree(error.message, "");
    free(report_text(again, options));
    reports_must_agree(report_text(profile, "--format json"), report_text(again, "--format json"));
    profile_free(again);
    free(bytes);
}

#endif
