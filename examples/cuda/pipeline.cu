// Scopes around CUDA work. Nothing here waits for the GPU until the end, yet each scope gets the
// time of the kernels and copies that it launched.
//
//     nvcc -Iinclude examples/cuda/pipeline.cu -Lbuild -lscopetab -Xlinker -rpath=$PWD/build
//     build/scopetab run -- ./a.out
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <scopetab/scopetab.h>

constexpr int count = 1 << 22, threads = 256, blocks = count / threads;

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        std::fprintf(stderr, "pipeline: %s\n", cudaGetErrorString(result));
        std::exit(1);
    }
}

__global__ void blur(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = (in[max(i - 1, 0)] + in[i] + in[min(i + 1, count - 1)]) / 3;
}

template <typename T> __global__ void scale(T *values, T factor) {
    values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

static void step(float *values, float *scratch) {
    SCTAB_SCOPE("step");
    {
        SCTAB_SCOPE("smooth");
        blur<<<blocks, threads>>>(values, scratch);
        blur<<<blocks, threads>>>(scratch, values);
    }
    SCTAB_SCOPE("damp");
    scale<<<blocks, threads>>>(values, 0.99f);
}

int main() {
    std::vector<float> host(count, 1.0f);
    float *values, *scratch;
    {
        SCTAB_SCOPE("upload");
        check(cudaMalloc(&values, count * sizeof(float)));
        check(cudaMalloc(&scratch, count * sizeof(float)));
        check(cudaMemcpy(values, host.data(), count * sizeof(float), cudaMemcpyHostToDevice));
    }
    for (int i = 0; i < 100; i++) {
        step(values, scratch);
        sctab_step();
    }
    check(cudaGetLastError());
    SCTAB_SCOPE("download");
    check(cudaMemcpy(host.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost));
    check(cudaFree(values));
    check(cudaFree(scratch));
    std::printf("first value: %.4f\n", host[0]);
}
