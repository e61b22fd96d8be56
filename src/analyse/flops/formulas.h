/* The arithmetic of one call of an operator, from its inputs' shapes. */
#ifndef ANALYSE_FLOPS_FORMULAS_H
#define ANALYSE_FLOPS_FORMULAS_H

#include "analyse/flops/inputs.h"

typedef struct CallCost {
    double flops; /* as torch.utils.flop_counter counts them */
    /* Those that must be done. They are fewer only for the weight gradient of a grouped
     * convolution, which flop_counter counts as if it had one group. */
    double needed_flops;
    double elements; /* read or written, each once */
    NumberType type;
} CallCost;

typedef struct Formula Formula;

/* NULL if the operator has none. */
const Formula *formula_find(const char *name);

/* False if the inputs are missing, or do not suit the operator. */
bool formula_apply(const Formula *formula, const OperatorInputs *inputs, CallCost *cost);

#endif
