/* A CUDA program that has never heard of scopetab, and exits without synchronising. */
#include <stdio.h>

#include "double.h"

int main(void) {
    static const DoubleKernel kernel = {"_Z4stepPf", 2000000000};
    /* The runtime loads its code before it has a context, and programs copy before they launch. */
    CUlibrary library;
    cuInit(0);
    cuLibraryLoadData(&library, "", NULL, NULL, 0, NULL, NULL, 0);
    cudaMemsetAsync(NULL, 0, 4000, NULL);
    for (int i = 0; i < 30; i++)
        double_launch(&kernel, 7);
    puts("launched");
    return 5;
}
