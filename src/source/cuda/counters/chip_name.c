/* Which product has which chip. NVIDIA's library knows only the chips. */
#include "source/cuda/counters/chip_name.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *chip, *products;
} families[] = {
    {"GV100", "V100, Titan V"},
    {"GV11B", "Xavier"},
    {"TU102", "RTX 2080 Ti, Titan RTX"},
    {"TU104", "T4, RTX 2080"},
    {"GA100", "A100, A800, A30"},
    {"GA102", "A10, A10G, A40, RTX A6000, RTX A5000, RTX 3090, RTX 3080"},
    {"GA104", "RTX A4000, RTX 3070"},
    {"GA107", "A2, A16"},
    {"GA10B", "Orin"},
    {"GH100", "H100, H200, H800, H20, GH200"},
    {"AD102", "L40, L40S, L20, RTX 6000 Ada, RTX 4090"},
    {"AD103", "RTX 4080"},
    {"AD104", "L4, RTX 4070"},
    {"AD107", "RTX 4060"},
    {"GB100", "B100, B200, GB200"},
    {"GB110", "B300, GB300"},
    {"GB10B", "Thor"},
    {"GB202", "RTX PRO 6000, RTX 5090"},
    {"GB203", "RTX 5080"},
    {"GB205", "RTX 5070"},
    {"GB20B", "GB10, DGX Spark"},
};

const char *chip_products(const char *chip) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strcmp(chip, families[i].chip) == 0)
            return families[i].products;
    return "";
}

typedef struct Key {
    char text[64];
} Key;

/* Capitals and digits alone, without the brands that may lead. */
static Key key_of(const char *text, size_t length) {
    static const char *const brands[] = {"NVIDIA", "GEFORCE", "TESLA", "JETSON"};
    Key key = {""};
    for (size_t at = 0, used = 0; at < length && used + 1 < sizeof key.text; at++) {
        int letter = text[at] >= 'a' && text[at] <= 'z' ? text[at] - 'a' + 'A' : text[at];
        if ((letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9'))
            key.text[used++] = (char)letter;
        for (size_t i = 0; i < COUNT_OF(brands); i++)
            if (strcmp(key.text, brands[i]) == 0)
                key = (Key){""}, used = 0;
    }
    return key;
}

static bool list_has(const char *list, Key key) {
    for (size_t length; (length = strcspn(list, ",")); list += length + (list[length] == ','))
        if (strcmp(key_of(list, length).text, key.text) == 0)
            return true;
    return false;
}

static const char *key_find(const ChipNames *known, Key key) {
    for (size_t i = 0; i < known->count; i++)
        if (list_has(known->names[i], key) || list_has(chip_products(known->names[i]), key))
            return known->names[i];
    return NULL;
}

const char *chip_name_find(const ChipNames *known, const char *text, Error *error) {
    const char *chip = key_find(known, key_of(text, strlen(text)));
    /* Then any one word, as in "H100 80GB HBM3". Not two: an "RTX 4090 Laptop" has another chip. */
    for (const char *word = text; !chip && *word; word += strspn(word, " -_")) {
        size_t length = strcspn(word, " -_");
        chip = key_find(known, key_of(word, length));
        word += length;
    }
    if (chip)
        return chip;
    error_format(error, "unknown chip '%.100s'; name a product, such as H100 or A100, or one of",
                 text);
    for (size_t i = 0; i < known->count; i++)
        error_format(error, "%s%s %s", error->message, i ? "," : "", known->names[i]);
    return NULL;
}
