/* Stands in for PyTorch's CUDA side: a kernel launch, and a caching allocator that takes one
 * segment from the test double of the driver and reports the tensors that it cuts from it. */
#include "double.h"

typedef struct Device {
    int8_t type, index;
} Device;

void report(void *block, int64_t bytes, size_t allocated_bytes, size_t reserved_bytes,
            Device device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void kernel_launch(uint64_t duration_ns);
void tensor_report(size_t offset, int64_t bytes);

enum { SEGMENT_BYTES = 2 << 20, DEVICE_CUDA = 1 };

void kernel_launch(uint64_t duration_ns) {
    static DoubleKernel kernel = {"_Z5scalePf", 0};
    kernel.duration_ns = duration_ns;
    cuInit(0);
    double_launch(&kernel, 7);
}

/* Negative bytes free the tensor. */
void tensor_report(size_t offset, int64_t bytes) {
    static void *segment;
    static int64_t allocated_bytes;
    cuInit(0);
    if (!segment)
        cudaMalloc(&segment, SEGMENT_BYTES);
    allocated_bytes += bytes;
    report((char *)segment + offset, bytes, (size_t)allocated_bytes, SEGMENT_BYTES,
           (Device){DEVICE_CUDA, 0});
}
