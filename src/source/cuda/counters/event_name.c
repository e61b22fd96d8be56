/* Splitting a name into its metric and its qualifiers. */
#include "source/cuda/counters/event_name.h"

#include <string.h>

#include "base/util.h"

static int device_find(const char *text, size_t length) {
    int device = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9')
            return QUALIFIER_NONE;
        device = device * 10 + (text[i] - '0');
        if (device >= DEVICE_LIMIT)
            return QUALIFIER_NONE;
    }
    return device;
}

static const struct Qualifier {
    const char *key, *choices;
    int (*find)(const char *text, size_t length);
    size_t offset;
} qualifiers[] = {
    {"stat", "avg, sum, min, max, max_rate, pct or ratio", stat_find, offsetof(EventName, stat)},
    {"device", "a number from 0 to 127", device_find, offsetof(EventName, device)},
};

static const char qualifier_choices[] = "the qualifiers are :stat= and :device=";

static bool value_parse(const struct Qualifier *qualifier, const char *text, size_t length,
                        EventName *name, Error *error) {
    int *value = (int *)((char *)name + qualifier->offset);
    if (*value != QUALIFIER_NONE)
        return error_set(error, "%s is given twice; give it once, as %s", qualifier->key,
                         qualifier->choices);
    if (!length)
        return error_set(error, "%s is empty; it takes %s", qualifier->key, qualifier->choices);
    *value = qualifier->find(text, length);
    return *value != QUALIFIER_NONE ||
           error_set(error, "%s cannot be '%.*s'; it takes %s", qualifier->key, (int)length, text,
                     qualifier->choices);
}

static bool qualifier_parse(const char *text, size_t length, EventName *name, Error *error) {
    if (!length)
        return error_set(error, "a qualifier is empty; %s", qualifier_choices);
    size_t key_length = strcspn(text, "=:"), skipped = key_length + (key_length < length);
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (strlen(qualifiers[i].key) == key_length &&
            memcmp(qualifiers[i].key, text, key_length) == 0)
            return value_parse(&qualifiers[i], text + skipped, length - skipped, name, error);
    return error_set(error, "'%.*s' is not a qualifier; %s", (int)key_length, text,
                     qualifier_choices);
}

static bool name_split(const char *text, EventName *name, Error *error) {
    static const char prefix[] = EVENT_PREFIX;
    if (strncmp(text, prefix, sizeof prefix - 1) == 0)
        text += sizeof prefix - 1;
    size_t length = strcspn(text, ":");
    if (!length)
        return error_set(error, "the counter's name is empty");
    if (strncmp(text + length, ":::", 3) == 0)
        return error_set(error, "the only prefix is %s", prefix);
    *name = (EventName){.stat = QUALIFIER_NONE, .device = QUALIFIER_NONE};
    memcpy(name->metric, text, length);
    for (text += length; *text; text += length) {
        length = strcspn(++text, ":");
        if (!qualifier_parse(text, length, name, error))
            return false;
    }
    return true;
}

bool event_name_parse(const char *text, EventName *name, Error *error) {
    if (strlen(text) >= EVENT_NAME_BYTES)
        return error_set(error, "'%.40s...': a counter's name has at most %d characters", text,
                         EVENT_NAME_BYTES - 1);
    return name_split(text, name, error) || error_set(error, "'%s': %s", text, error->message);
}
