/* Looking options up, applying them, and the setters that most of them use. */
#include "base/option.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"

bool option_text(void *field, const char *value, Error *error) {
    (void)error;
    *(const char **)field = value;
    return true;
}

bool option_flag(void *field, const char *value, Error *error) {
    (void)error;
    *(bool *)field = *value == '1';
    return true;
}

bool option_flag_off(void *field, const char *value, Error *error) {
    (void)error;
    *(bool *)field = *value != '1';
    return true;
}

bool option_count(void *field, const char *value, Error *error) {
    int64_t number;
    const char *rest = decimal_parse(value, 0, &number);
    if (!rest || *rest)
        return error_set(error, "expected a whole number, 0 or more");
    *(uint64_t *)field = (uint64_t)number;
    return true;
}

static bool size_parse(const char *text, uint64_t most, uint64_t *size, Error *error) {
    static const char units[] = "KMG";
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, *end & ~0x20) : NULL;
    unsigned shift = unit && *unit ? 10 * (unsigned)(unit - units + 1) : 0;
    if (*text < '0' || *text > '9' || errno || end[shift != 0] || !count || count > most >> shift)
        return error_set(error, "expected a whole number from 1 to %" PRIu64, most);
    *size = count << shift;
    return true;
}

bool option_size32(void *field, const char *value, Error *error) {
    uint64_t size;
    if (!size_parse(value, UINT32_MAX, &size, error))
        return false;
    *(uint32_t *)field = (uint32_t)size;
    return true;
}

bool option_size64(void *field, const char *value, Error *error) {
    return size_parse(value, INT64_MAX, field, error);
}

int option_choice(const char *value, const char *choices, Error *error) {
    const char *choice = choices;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && memcmp(value, choice, length) == 0)
            return position;
        choice += length + (choice[length] != 0);
    }
    error_format(error, "expected %s", choices);
    return -1;
}

const Option *option_find(const Option *table, const char *name) {
    for (const Option *option = table; option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static bool option_set(const Option *option, void *target, const char *value, Error *error) {
    if (!option->argument && strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
        return error_set(error, "expected 0 or 1");
    return !option->set || option->set((char *)target + option->offset, value, error);
}

bool option_apply(const Option *option, void *target, const char *value, Error *error) {
    value = value ? value : "1";
    return option_set(option, target, value, error) ||
           error_set(error, "--%s '%.200s': %s", option->name, value, error->message);
}

static bool field_is_zero(const Option *option, const void *target) {
    const char *field = (const char *)target + option->offset;
    for (size_t at = 0; at < option->size; at++)
        if (field[at])
            return false;
    return true;
}

bool options_from_environment(const Option *table, void *target, Error *error) {
    for (const Option *option = table; option->name; option++) {
        const char *value = option->variable ? secure_getenv(option->variable) : NULL;
        if (value && *value && field_is_zero(option, target) &&
            !option_set(option, target, value, error))
            return error_set(error, "%s '%.200s': %s", option->variable, value, error->message);
    }
    return true;
}
