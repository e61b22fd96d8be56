/* What a device can do at best: the two roofs of its roofline. */
#ifndef ANALYSE_FLOPS_PEAKS_H
#define ANALYSE_FLOPS_PEAKS_H

#include "analyse/flops/inputs.h"
#include "model/profile.h"

/* A figure of 0 is unknown. Zeroed, it stands for no device. */
typedef struct Peaks {
    const char *name;
    double teraflops[NUMBER_TYPES]; /* dense, without the factor that sparsity gives */
    double gigabytes_per_second;
} Peaks;

/* Reads the value of --peak: "TFLOPS", "TFLOPS,GB/S" or the name of a device in the table. */
bool peaks_parse(Peaks *peaks, const char *text, Error *error);

/* The peaks that `option`, which is NULL or a checked value of --peak, or else the profile's device
 * stands for. They are zeroed for an unknown device, or for several that differ. */
Peaks peaks_choose(const Profile *profile, const char *option);

#endif
