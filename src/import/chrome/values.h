/* An event's fields as texts, integers and ids. */
#ifndef IMPORT_CHROME_VALUES_H
#define IMPORT_CHROME_VALUES_H

#include "import/chrome/fields.h"
#include "import/fold/event.h"
#include "import/json/number.h"

ALWAYS_INLINE Text field_text(Scanner *scanner, const Fields *fields, Field field) {
    return json_text(scanner, fields_get(fields, field));
}

ALWAYS_INLINE bool field_integer(Scanner *scanner, const Fields *fields, Field field,
                                 int64_t *result) {
    return fields_have(fields, field) && value_integer(scanner, &fields->values[field], result);
}

ALWAYS_INLINE TrackId track_id_read(Scanner *scanner, const Value *value) {
    int64_t number = 0;
    if (value_integer(scanner, value, &number) || !value->type || value->type == VALUE_WORD)
        return (TrackId){NULL, number};
    Text text = json_text(scanner, value);
    return (TrackId){text.bytes, (int64_t)text.length};
}

ALWAYS_INLINE int64_t id_read(Scanner *scanner, const Value *value) {
    if (!value->type || value->type == VALUE_WORD)
        return ID_ABSENT;
    TrackId id = track_id_read(scanner, value);
    return id.text ? (int64_t)hash_bytes(id.text, (size_t)id.number) : id.number;
}

#endif
