/* In a build without NVIDIA's headers, no chip is known, so none is ever open. */
#include "source/cuda/counters/chip.h"

#define UNUSED __attribute__((unused))

static bool absent(Error *error) {
    return error_set(error, "this scopetab was built without the CUDA toolkit's headers; install "
                            "the toolkit, with CUPTI, and build it again");
}

bool chip_names(ChipNames *known UNUSED, Error *error) {
    return absent(error);
}

bool chips_installed(const char *names[DEVICE_LIMIT] UNUSED, size_t *count UNUSED, Error *error) {
    return absent(error);
}

bool chip_open(Chip *chip UNUSED, const char *name UNUSED, Error *error) {
    return absent(error);
}

void chip_close(Chip *chip UNUSED) {}

const char *chip_description(const Chip *chip UNUSED, MetricKind kind UNUSED, size_t index UNUSED) {
    return "";
}

bool chip_unit(const Chip *chip UNUSED, const char *metric UNUSED, char *unit UNUSED,
               size_t size_bytes UNUSED, Error *error) {
    return absent(error);
}

bool chip_passes(const Chip *chip UNUSED, const char *const *metrics UNUSED, size_t count UNUSED,
                 size_t *passes UNUSED, Error *error) {
    return absent(error);
}
