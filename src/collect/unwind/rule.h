/* How to get from the registers at one address to the caller's: a row of DWARF's call frame
 * information, in a form that is quick to apply again and again. */
#ifndef COLLECT_UNWIND_RULE_H
#define COLLECT_UNWIND_RULE_H

#include "record/samples/registers.h"

/* One operation of a DWARF expression. */
typedef struct Operation {
    uint64_t first, second;
    uint8_t code;
} Operation;

typedef enum PlaceKind {
    PLACE_SAVED,    /* in memory, at the canonical frame address (CFA) plus `offset` */
    PLACE_REGISTER, /* register `base` plus `offset` */
    PLACE_ADDRESS_EXPRESSION,
    PLACE_VALUE_EXPRESSION,
} PlaceKind;

/* Where a value comes from. */
typedef struct Place {
    int64_t offset;
    const Operation *operations;
    uint8_t operation_count;
    uint8_t kind;
    uint8_t base;
    uint8_t number; /* of the caller's register that this restores */
} Place;

typedef enum RuleKind {
    RULE_UNKNOWN, /* the tables say nothing about the address */
    RULE_CALLED,
    RULE_SIGNAL,    /* the "caller" was interrupted, so its address is no return address */
    RULE_OUTERMOST, /* the thread starts here */
} RuleKind;

typedef struct UnwindRule {
    Place cfa; /* the caller's stack pointer */
    uint8_t kind;
    uint8_t count; /* the other registers keep their values */
    Place restored[];
} UnwindRule;

/* A copy of a thread's stack, from `address` up. */
typedef struct StackCopy {
    uint64_t address;
    const char *bytes;
    size_t size_bytes;
} StackCopy;

/* False if the word lies outside the copy. */
bool stack_read(const StackCopy *stack, uint64_t address, uint64_t *value);

/* Turns `registers` into the caller's. False, leaving them alone, if the caller's stack pointer or
 * address depends on something unknown. */
bool rule_apply(const UnwindRule *rule, const StackCopy *stack, Registers *registers);

#endif
