/* Writes JSON to a stream, with the commas, colons and escapes. Nothing is allocated, and a failed
 * write shows in ferror(). Each value is given with its key, which is NULL outside an object:
 *
 *   JsonWriter json = {.out = stdout};
 *   json_begin_object(&json, NULL);
 *   json_put_integer(&json, "calls", 3);
 *   json_end_object(&json);                  writes {"calls":3}
 */
#ifndef BASE_JSON_WRITER_H
#define BASE_JSON_WRITER_H

#include <stdio.h>

#include "base/util.h"

typedef struct JsonWriter {
    FILE *out;
    bool spaced;       /* a space follows each comma and colon */
    bool after_value;  /* the next value needs a comma */
    unsigned new_line; /* if the next value starts a line: its indent, plus 1 */
} JsonWriter;

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);

/* Bytes that are not UTF-8 become U+FFFD. Invisible characters are escaped, and so is a `<` that
 * could end an HTML script element. */
void json_put_string(JsonWriter *json, const char *key, const char *text);
void json_put_integer(JsonWriter *json, const char *key, Int128 value);
void json_put_bool(JsonWriter *json, const char *key, bool value);
/* `text` is a JSON value already, such as a number from base/decimal.h. */
void json_put_raw(JsonWriter *json, const char *key, const char *text);

/* The next value, or the next end of an object or array, starts a line with this many spaces. */
static inline void json_break_line(JsonWriter *json, unsigned indent) {
    json->new_line = indent + 1;
}

#endif
