/* A CUDA program that has never heard of scopetab, and exits without synchronising. */
#include <stdio.h>

#include "double.h"

int main(void) {
    static const DoubleKernel kernel = {"_Z4stepPf", 2000000000};
    for (int i = 0; i < 30; i++)
        double_launch(&kernel, 7);
    puts("launched");
    return 5;
}
