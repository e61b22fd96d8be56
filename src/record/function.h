/* Instrumented functions as scopes: every case but the usual one. Both are for use between
 * thread_enter and thread_leave.
 *
 * A function's name in the spool is its place, "OFFSET STAMP PATH": where it lies in its file, and
 * the file's stamp, both in hexadecimal. collect/function_names.h looks it up afterwards. */
#ifndef RECORD_FUNCTION_H
#define RECORD_FUNCTION_H

#include "record/recorder.h"

#define FUNCTION_PLACE_BYTES 1024

typedef struct FunctionCall {
    uint64_t hash; /* stands for the place, as a label's does */
    SpoolFrame frame;
    /* Writes the place, which is seldom needed. */
    void (*describe)(uint64_t identity, char place[FUNCTION_PLACE_BYTES]);
    uint64_t identity;
} FunctionCall;

void function_begin(const FunctionCall *call, RecorderEntry entry);
void function_end(uint64_t hash);

#endif
