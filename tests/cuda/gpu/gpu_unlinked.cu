// Has never heard of scopetab, and exits with half a second of work still queued.
#include "spin.cuh"

int main() {
    for (int i = 0; i < 5; i++)
        spin<<<1, 1>>>(100);
    CHECK(cudaGetLastError());
}
