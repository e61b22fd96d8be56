/* Numbers in cells, as text. */
#ifndef WRITE_CELL_H
#define WRITE_CELL_H

#include "base/decimal.h"
#include "view/options.h"
#include "view/table.h"

/* Such as "12.500us". With UNIT_AUTO the time picks its unit. UNIT_TABLE is for table_time_unit. */
NumberText time_text(int64_t time_ns, TimeUnit unit);
/* Such as "512 B" or "17.00 KiB". */
NumberText bytes_text(int64_t size_bytes);

/* The unit of a table's times: `asked`, or for UNIT_TABLE the one that suits the largest. */
TimeUnit table_time_unit(const Table *table, TimeUnit asked);

/* For people, with units. An absent cell is "-". Not for text columns. */
NumberText cell_for_people(const Column *column, Cell cell, TimeUnit unit);
/* For programs: a JSON number, true or false. An absent or infinite cell is empty. */
NumberText cell_for_programs(ColumnType type, Cell cell);

#endif
