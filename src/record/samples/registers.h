/* A thread's registers at a sample, numbered as in DWARF. */
#ifndef RECORD_SAMPLES_REGISTERS_H
#define RECORD_SAMPLES_REGISTERS_H

#include "base/util.h"

#if defined(__aarch64__)
enum { REGISTER_FRAME = 29, REGISTER_RETURN = 30, REGISTER_STACK = 31, REGISTER_COUNT = 32 };
#else
enum { REGISTER_FRAME = 6, REGISTER_STACK = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17 };
#endif

#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define REGISTERS_ALL (REGISTER_BIT(REGISTER_COUNT) - 1)

typedef struct Registers {
    uint64_t pc;
    uint64_t known; /* a REGISTER_BIT for each of `values` that is valid */
    uint64_t values[REGISTER_COUNT];
} Registers;

#endif
