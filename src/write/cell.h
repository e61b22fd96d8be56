/* Numbers in cells, as text. */
#ifndef WRITE_CELL_H
#define WRITE_CELL_H

#include "view/table.h"
#include "view/time_text.h"

/* Such as "512 B" or "17.00 KiB". */
NumberText bytes_text(int64_t size_bytes);

/* The unit of a table's times: `asked`, or for UNIT_TABLE the one that suits the largest. */
TimeUnit table_time_unit(const Table *table, TimeUnit asked);

/* For people, with units. An absent cell is "-". Not for text columns. */
NumberText cell_for_people(const Column *column, Cell cell, TimeUnit unit);
/* For people: a text cell, which is empty if absent. */
const char *cell_text_for_people(const Column *column, Cell cell);
/* For programs: a JSON number, true or false. An absent or infinite cell is empty. */
NumberText cell_for_programs(ColumnType type, Cell cell);

#endif
