/* An operator's inputs, read from the texts of NodeKey.shapes and NodeKey.arguments. */
#ifndef ANALYSE_FLOPS_INPUTS_H
#define ANALYSE_FLOPS_INPUTS_H

#include "base/util.h"

enum { INPUTS_MAX = 16, DIMENSIONS_MAX = 6 };

/* A tensor's sizes, or the values of a scalar or a list, with True as 1. */
typedef struct Numbers {
    int count; /* 0 if there are none, or they could not be read */
    double at[DIMENSIONS_MAX];
} Numbers;

/* The types of number that devices have different peaks for. */
typedef enum NumberType {
    NUMBER_UNKNOWN,
    NUMBER_FP64,
    NUMBER_FP32,
    NUMBER_TF32, /* float32 tensors, multiplied on tensor cores */
    NUMBER_FP16, /* and bfloat16 */
    NUMBER_FP8,
    NUMBER_INT8,
    NUMBER_TYPES
} NumberType;

typedef struct OperatorInputs {
    Numbers shapes[INPUTS_MAX], values[INPUTS_MAX];
    NumberType types[INPUTS_MAX];
} OperatorInputs;

/* Either text may be empty. Whatever is missing or malformed is left zero. */
void operator_inputs_read(OperatorInputs *inputs, const char *shapes, const char *arguments);

/* 0 for NUMBER_UNKNOWN. */
int number_type_bytes(NumberType type);
const char *number_type_name(NumberType type);

/* The product of the numbers from this position on. */
double numbers_product(const Numbers *numbers, int first);

#endif
