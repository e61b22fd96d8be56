/* Opening chips and numbering their names. */
#include "source/cuda/counters/catalogue.h"

#include <string.h>

#include "base/hash.h"
#include "source/cuda/counters/chip_name.h"

const BaseMetric *catalogue_find(const Catalogue *catalogue, const char *name, size_t length) {
    uint64_t hash = hash_bytes(name, length);
    INDEX_EACH (position, &catalogue->index, hash) {
        const BaseMetric *base = &catalogue->bases.items[position];
        if (strncmp(base->name, name, length) == 0 && !base->name[length])
            return base;
    }
    return NULL;
}

static bool base_add(Catalogue *catalogue, BaseMetric base) {
    size_t length = strlen(base.name);
    const BaseMetric *known = catalogue_find(catalogue, base.name, length);
    if (known) {
        catalogue->bases.items[known - catalogue->bases.items].chips |= base.chips;
        return true;
    }
    base.first_nameid = catalogue->name_count;
    catalogue->name_count += base_group(catalogue, &base)->suffix_count;
    return vec_push(&catalogue->bases, base) &&
           index_add(&catalogue->index, hash_bytes(base.name, length),
                     (uint32_t)catalogue->bases.count - 1);
}

static bool chip_add_bases(Catalogue *catalogue, uint8_t chip, bool ctc) {
    for (MetricKind kind = 0; kind < METRIC_KINDS; kind++) {
        const MetricGroup *group = &catalogue->chips[chip].groups[kind];
        for (uint32_t index = 0; index < group->count; index++) {
            const char *name = group->text + group->starts[index];
            if ((strstr(name, "ctc__") || strncmp(name, "CTC", 3) == 0) == ctc &&
                !base_add(catalogue, (BaseMetric){name, (Uint128)1 << chip, 0, index, chip, kind}))
                return false;
        }
    }
    return true;
}

/* PAPI drops the metrics of the chip-to-chip link. They come last, so that the rest keep its ids.
 */
static bool names_number(Catalogue *catalogue, Error *error) {
    for (int ctc = 0; ctc <= 1; ctc++)
        for (size_t chip = 0; chip < catalogue->chip_count; chip++)
            if (!chip_add_bases(catalogue, (uint8_t)chip, ctc))
                return error_memory(error);
    return true;
}

/* `position` gets the chip's place, which devices of one kind share. */
static bool chip_add(Catalogue *catalogue, const ChipNames *known, const char *text,
                     uint8_t *position, Error *error) {
    const char *name = chip_name_find(known, text, error);
    if (!name)
        return false;
    for (*position = 0; *position < catalogue->chip_count; ++*position)
        if (catalogue->chips[*position].name == name)
            return true;
    if (!chip_open(&catalogue->chips[*position], name, error))
        return false;
    catalogue->chip_count++;
    return true;
}

/* An old card that drives the display must not hide the others. */
static bool devices_add(Catalogue *catalogue, const ChipNames *known, const char *const *chips,
                        Error *error) {
    for (size_t device = 0; device < catalogue->device_count; device++)
        if (!chip_add(catalogue, known, chips[device], &catalogue->chip_of_device[device], error))
            catalogue->chip_of_device[device] = CHIP_NONE;
    return catalogue->chip_count ||
           error_set(error, "no installed GPU has counters: %s", error->message);
}

static bool chips_add(Catalogue *catalogue, const char *chip, Error *error) {
    const char *installed[DEVICE_LIMIT];
    ChipNames known;
    /* The devices come first: they load CUPTI, which decides the copy of libnvperf_host. */
    if ((!chip && !chips_installed(installed, &catalogue->device_count, error)) ||
        !chip_names(&known, error))
        return false;
    return chip ? chip_add(catalogue, &known, chip, &(uint8_t){0}, error)
                : devices_add(catalogue, &known, installed, error);
}

static bool chips_add_all(Catalogue *catalogue, Error *error) {
    ChipNames known;
    if (!chip_names(&known, error))
        return false;
    error_format(error, "libnvperf_host knows no chip");
    for (size_t i = 0; i < known.count && catalogue->chip_count < DEVICE_LIMIT; i++)
        catalogue->chip_count +=
            chip_open(&catalogue->chips[catalogue->chip_count], known.names[i], error);
    return catalogue->chip_count > 0;
}

static Catalogue *catalogue_make(const char *chip, bool all, Error *error) {
    Catalogue *catalogue = calloc(1, sizeof *catalogue);
    if (!catalogue)
        error_format(error, "out of memory");
    else if ((all ? chips_add_all(catalogue, error) : chips_add(catalogue, chip, error)) &&
             names_number(catalogue, error))
        return catalogue;
    catalogue_close(catalogue);
    return NULL;
}

Catalogue *catalogue_open(const char *chip, Error *error) {
    return catalogue_make(chip, false, error);
}

Catalogue *catalogue_open_all(Error *error) {
    return catalogue_make(NULL, true, error);
}

void catalogue_close(Catalogue *catalogue) {
    if (!catalogue)
        return;
    for (size_t chip = 0; chip < catalogue->chip_count; chip++)
        chip_close(&catalogue->chips[chip]);
    vec_free(&catalogue->bases);
    index_free(&catalogue->index);
    free(catalogue);
}

const BaseMetric *catalogue_base(const Catalogue *catalogue, uint32_t nameid) {
    size_t low = 0, high = catalogue->bases.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (catalogue->bases.items[middle].first_nameid <= nameid)
            low = middle;
        else
            high = middle;
    }
    return &catalogue->bases.items[low];
}

uint32_t base_next_device(const Catalogue *catalogue, const BaseMetric *base, uint32_t from) {
    if (!catalogue->device_count)
        return from;
    for (uint32_t device = from; device < catalogue->device_count; device++)
        if (catalogue->chip_of_device[device] != CHIP_NONE &&
            base->chips >> catalogue->chip_of_device[device] & 1)
            return device;
    return DEVICE_LIMIT;
}
