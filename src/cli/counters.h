/* What the actions of `scopetab counters` share. Each fills an empty table. */
#ifndef CLI_COUNTERS_H
#define CLI_COUNTERS_H

#include "source/cuda/counters/catalogue.h"
#include "view/table.h"

typedef struct CountersCall {
    const Catalogue *catalogue; /* NULL if the action needs none */
    char **operands;
    size_t operand_count;
    const char *format;
    bool on_terminal; /* the text table is going to one */
    unsigned width;   /* of that terminal, or 0 */
} CountersCall;

typedef bool CountersAction(const CountersCall *call, Table *table, Error *error);

CountersAction counters_list, counters_chips, counters_info, counters_decode, counters_plan;

/* Such as "0, 2". Absent for the catalogue of a chip. */
Cell counters_devices_cell(const Catalogue *catalogue, const BaseMetric *base, Table *table);

#endif
