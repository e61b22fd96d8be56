/* Chips by the names that people know them by. */
#ifndef SOURCE_CUDA_COUNTERS_CHIP_NAME_H
#define SOURCE_CUDA_COUNTERS_CHIP_NAME_H

#include "source/cuda/counters/chip.h"

/* The known chip that a text such as "gh100", "H100" or "NVIDIA A100-SXM4-40GB" means. Otherwise
 * NULL, with the choices in the error. */
const char *chip_name_find(const ChipNames *known, const char *text, Error *error);

/* Products built on the chip, with commas; or "". */
const char *chip_products(const char *chip);

#endif
