/* What a misspelt name may have meant. Each function appends to the error's message. */
#ifndef SOURCE_CUDA_COUNTERS_SUGGEST_H
#define SOURCE_CUDA_COUNTERS_SUGGEST_H

#include "source/cuda/counters/catalogue.h"

/* For a metric that starts with no base metric. */
void suggest_bases(const Catalogue *catalogue, const char *metric, Error *error);

/* For one that starts with `base`, and goes on wrongly. */
void suggest_ending(const Catalogue *catalogue, const BaseMetric *base, const char *metric,
                    Error *error);

#endif
