// A kernel of known duration and a few helpers, for the checks that need a GPU.
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t result = (call);                                                               \
        if (result != cudaSuccess) {                                                               \
            std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(result));                   \
            std::exit(1);                                                                          \
        }                                                                                          \
    } while (0)

inline cudaStream_t stream_new() {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static __device__ unsigned long long device_ns() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void spin(int duration_ms) {
    for (unsigned long long start = device_ns(); device_ns() - start < duration_ms * 1000000ULL;) {
    }
}
