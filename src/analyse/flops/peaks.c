/* The table of devices. The figures are the vendors' own; docs/explain.md gives their sources. */
#include "analyse/flops/peaks.h"

#include <string.h>

#include "base/decimal.h"
#include "base/pattern.h"
#include "model/device_name.h"

#define DEVICE(pattern, name, fp64, fp32, tf32, fp16, fp8, int8, gigabytes)                        \
    {                                                                                              \
        pattern, {                                                                                 \
            name, {0, fp64, fp32, tf32, fp16, fp8, int8}, gigabytes                                \
        }                                                                                          \
    }

/* The first entry whose pattern (base/pattern.h) occurs in a device's name is taken. One without a
 * name keeps a model whose peaks are not known from being taken for a later entry. */
static const struct {
    const char *pattern;
    Peaks peaks;
} devices[] = {
    DEVICE("MIG|H100*NVL|H200*NVL|GH200|V100S|A1000", NULL, 0, 0, 0, 0, 0, 0, 0),
    DEVICE("H200", "H200 SXM", 67, 67, 494.5, 989.5, 1979, 1979, 4800),
    DEVICE("H100*PCIe", "H100 PCIe", 51, 51, 378, 756.5, 1513, 1513, 2048),
    DEVICE("H100", "H100 SXM", 67, 67, 494.5, 989.5, 1979, 1979, 3350),
    DEVICE("A100*80GB*PCIe", "A100 80GB PCIe", 19.5, 19.5, 156, 312, 0, 624, 1935),
    DEVICE("A100*80GB", "A100 80GB SXM", 19.5, 19.5, 156, 312, 0, 624, 2039),
    DEVICE("A100", "A100 40GB", 19.5, 19.5, 156, 312, 0, 624, 1555),
    DEVICE("A10$", "A10", 0, 31.2, 62.5, 125, 0, 250, 600),
    DEVICE("L40S", "L40S", 0, 91.6, 183, 362, 733, 733, 864),
    DEVICE("L4$", "L4", 0, 30.3, 60, 121, 242.5, 242.5, 300),
    DEVICE("V100*PCIe", "V100 PCIe", 7.1, 14.1, 0, 112, 0, 0, 900),
    DEVICE("V100", "V100 SXM2", 7.8, 15.7, 0, 125, 0, 0, 900),
    DEVICE("T4$", "T4", 0, 8.1, 0, 65, 0, 130, 300),
    DEVICE("MI300X", "MI300X", 163.4, 163.4, 653.7, 1307.4, 2614.9, 2614.9, 5300),
};

static Peaks peaks_of_device(const char *name) {
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (pattern_occurs(devices[i].pattern, name))
            return devices[i].peaks;
    return (Peaks){0};
}

bool peaks_parse(Peaks *peaks, const char *text, Error *error) {
    enum { DECIMALS = 6, SCALE = 1000000 };
    int64_t teraflops = 0, gigabytes = 0;
    const char *rest = decimal_parse(text, DECIMALS, &teraflops);
    if (rest && *rest == ',')
        rest = decimal_parse(rest + 1, DECIMALS, &gigabytes);
    *peaks = peaks_of_device(text);
    if (rest && !*rest && teraflops > 0) {
        *peaks = (Peaks){.name = "--peak", .gigabytes_per_second = (double)gigabytes / SCALE};
        for (int type = 0; type < NUMBER_TYPES; type++)
            peaks->teraflops[type] = (double)teraflops / SCALE;
    }
    if (peaks->name)
        return true;
    error_format(error, "expected TFLOP/s and maybe GB/s, as in 312,2039, or one of");
    for (size_t i = 1; i < COUNT_OF(devices); i++)
        error_format(error, "%s%s %s", error->message, i > 1 ? "," : "", devices[i].peaks.name);
    return false;
}

Peaks peaks_choose(const Profile *profile, const char *option) {
    Peaks peaks = {0};
    Error unused;
    if (option && peaks_parse(&peaks, option, &unused))
        return peaks;
    NameId position = 0;
    bool first = true;
    for (const char *name; (name = profile_next_device_name(profile, &position)); first = false) {
        Peaks own = peaks_of_device(name);
        if (!first && own.name != peaks.name)
            return (Peaks){0};
        peaks = own;
    }
    return peaks;
}
