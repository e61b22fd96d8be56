/* How far apart two sides' medians can be through chance alone: a two-sample Student's t interval.
 *
 * It is the robust form, so that one disturbed run changes nothing. Medians stand in for the means,
 * and the pooled median absolute deviation (MAD) for the standard deviation. */
#ifndef ANALYSE_DIFF_RERUNS_H
#define ANALYSE_DIFF_RERUNS_H

#include "base/util.h"

/* Sorts the values, of which there is at least one. */
double median_real(double *values, size_t count);

/* The one-sided 99% margin. `values` has one for each run, those before first, and is overwritten.
 * Each side has a run, and one has two or more. */
double reruns_margin(double *values, size_t before_count, size_t after_count);

#endif
