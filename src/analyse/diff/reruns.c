/* The robust two-sample t interval. */
#include "analyse/diff/reruns.h"

#include <stdlib.h>

/* Both hold for a normal distribution. */
#define DEVIATIONS_PER_MAD 1.4826
#define MEDIAN_ERROR_PER_MEAN_ERROR 1.2533

static int real_compare(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

double median_real(double *values, size_t count) {
    if (count > 1)
        qsort(values, count, sizeof *values, real_compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The 99th percentile of Student's t. Beyond the table, this formula is within 0.01 of it. */
static double student_t(size_t degrees_of_freedom) {
    static const double table[] = {31.82, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896};
    if (degrees_of_freedom >= 1 && degrees_of_freedom <= COUNT_OF(table))
        return table[degrees_of_freedom - 1];
    return 2.326 + 3.73 / ((double)degrees_of_freedom - 1.45);
}

/* Writes the values' distances from their median to `deviations`, which may be `values` or lie
 * before it, and gives their number. The middle one of an odd number is the median itself, and
 * says nothing of the spread. */
static size_t deviations_list(double *deviations, double *values, size_t count) {
    double median = median_real(values, count);
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        if (2 * i + 1 != count)
            deviations[listed++] = __builtin_fabs(values[i] - median);
    return listed;
}

double reruns_margin(double *values, size_t before_count, size_t after_count) {
    size_t count = deviations_list(values, values, before_count);
    count += deviations_list(values + count, values + before_count, after_count);
    double deviation = DEVIATIONS_PER_MAD * median_real(values, count);
    double standard_error = MEDIAN_ERROR_PER_MEAN_ERROR * deviation *
                            __builtin_sqrt(1 / (double)before_count + 1 / (double)after_count);
    return student_t(before_count + after_count - 2) * standard_error;
}
