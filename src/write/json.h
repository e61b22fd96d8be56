/* What other JSON documents share with that of a table. */
#ifndef WRITE_JSON_H
#define WRITE_JSON_H

#include "base/json_writer.h"
#include "view/table.h"

/* The members "notes" and "warnings". */
void json_put_notes_and_warnings(JsonWriter *json, const Table *table);

#endif
