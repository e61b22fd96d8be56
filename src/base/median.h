/* The median of integers. */
#ifndef BASE_MEDIAN_H
#define BASE_MEDIAN_H

#include <stdlib.h>

#include "base/util.h"

static inline int compare_i64(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Sorts the values. 0 if there are none. */
static inline int64_t median_i64(int64_t *values, size_t count) {
    if (count < 2)
        return count ? values[0] : 0;
    qsort(values, count, sizeof *values, compare_i64);
    return (int64_t)(((Int128)values[(count - 1) / 2] + values[count / 2]) / 2);
}

#endif
