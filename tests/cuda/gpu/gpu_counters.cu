// A kernel whose FLOPs and bytes are known, for test_counters.py.
#include <scopetab/scopetab.h>

#include "spin.cuh"

// Far more than any L2 cache holds, so that nearly all of it comes from DRAM and goes back.
constexpr size_t elements = size_t{1} << 28;

// One fused multiply-add, two floats read and one written, for each element.
__global__ void saxpy(float a, const float *x, float *y) {
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    y[i] = __fmaf_rn(a, x[i], y[i]);
}

__global__ void fill(float value, float *out) {
    out[size_t{blockIdx.x} * blockDim.x + threadIdx.x] = value;
}

int main() {
    float *x, *y, last;
    CHECK(cudaMalloc(&x, elements * sizeof *x));
    CHECK(cudaMalloc(&y, elements * sizeof *y));
    fill<<<elements / 256, 256>>>(1, x);
    fill<<<elements / 256, 256>>>(0, y);
    for (int i = 0; i < 3; i++) {
        SCTAB_SCOPE("update");
        saxpy<<<elements / 256, 256>>>(2, x, y);
    }
    CHECK(cudaMemcpy(&last, y + elements - 1, sizeof last, cudaMemcpyDeviceToHost));
    std::printf("%g\n", last);
}
