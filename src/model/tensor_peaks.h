/* The most bytes that a process's PyTorch tensors held at once, in each MemorySpace. */
#ifndef MODEL_TENSOR_PEAKS_H
#define MODEL_TENSOR_PEAKS_H

#include "model/measure.h"

/* Processes share no tensors, so their peaks add up, as their other peaks do. */
static const Measure measure_tensor_peaks[MEMORY_SPACES] = {
    [MEMORY_HOST] = {"cpu_tensor_peak_bytes", MEASURE_BYTES, MEASURE_SUM},
    [MEMORY_DEVICE] = {"device_tensor_peak_bytes", MEASURE_BYTES, MEASURE_SUM},
};

#endif
