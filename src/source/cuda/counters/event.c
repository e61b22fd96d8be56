/* NVIDIA writes BASE.STAT.SUFFIX, and PAPI BASE.SUFFIX:stat=STAT. Both are read and written here.
 */
#include "source/cuda/counters/event.h"

#include <string.h>

#include "source/cuda/counters/suggest.h"

/* A base metric may have dots of its own, as in TPC.TriageCompute.sm__cycles_active. */
static const BaseMetric *base_at_start(const Catalogue *catalogue, const char *metric) {
    for (size_t length = 0;; length++) {
        length += strcspn(metric + length, ".");
        const BaseMetric *base = catalogue_find(catalogue, metric, length);
        if (base || !metric[length])
            return base;
    }
}

static bool base_has_stat(const BaseMetric *base, uint32_t stat) {
    return stat >= base_first_stat(base) && stat <= base_last_stat(base);
}

static bool stat_check(const BaseMetric *base, uint32_t stat, Error *error) {
    return base_has_stat(base, stat) ||
           error_set(error, "%s has no stat %s; its stats are %s", base->name,
                     stat < STAT_COUNT ? stat_names[stat] : "of that number",
                     base_stat_choices(base));
}

static bool device_check(const Catalogue *catalogue, const BaseMetric *base, uint32_t device,
                         Error *error) {
    if (base_next_device(catalogue, base, device) == device)
        return true;
    error_format(error,
                 device < catalogue->device_count ? "device %u lacks %s; the devices with it are"
                                                  : "there is no device %u; those with %s are",
                 device, base->name);
    const char *comma = "";
    for (uint32_t other = 0; (other = base_next_device(catalogue, base, other)) < DEVICE_LIMIT;
         other++, comma = ",")
        error_format(error, "%s%s %u", error->message, comma, other);
    return false;
}

/* Takes NVIDIA's stat from the start of `*rest`, if one is there. */
static bool stat_choose(const BaseMetric *base, const char **rest, int qualifier, uint32_t *stat,
                        Error *error) {
    size_t length = **rest ? strcspn(*rest + 1, ".") : 0;
    int chosen = length ? stat_find(*rest + 1, length) : QUALIFIER_NONE;
    if (chosen == QUALIFIER_NONE)
        chosen = qualifier;
    else
        *rest += length + 1;
    if (qualifier != QUALIFIER_NONE && qualifier != chosen)
        return error_set(error, ".%s contradicts :stat=%s; give %s one stat of %s",
                         stat_names[chosen], stat_names[qualifier], base->name,
                         base_stat_choices(base));
    *stat = chosen == QUALIFIER_NONE ? base_first_stat(base) : (uint32_t)chosen;
    return stat_check(base, *stat, error);
}

static bool suffix_find(const Catalogue *catalogue, const BaseMetric *base, const char *metric,
                        const char *suffix, uint32_t *nameid, Error *error) {
    const MetricGroup *group = base_group(catalogue, base);
    for (uint32_t i = 0; i < group->suffix_count; i++) {
        if (strcmp(suffix, group->suffixes[i]) == 0) {
            *nameid = base->first_nameid + i;
            return true;
        }
    }
    error_format(error, "no counter is named '%s'", metric);
    suggest_ending(catalogue, base, metric, error);
    return false;
}

bool event_find(const Catalogue *catalogue, const EventName *name, sctab_event *event,
                Error *error) {
    const BaseMetric *base = base_at_start(catalogue, name->metric);
    if (!base) {
        error_format(error, "no counter%s%s is named '%s'",
                     catalogue->chip_count == 1 ? " of " : "",
                     catalogue->chip_count == 1 ? catalogue->chips[0].name : "", name->metric);
        suggest_bases(catalogue, name->metric, error);
        return false;
    }
    const char *rest = name->metric + strlen(base->name);
    *event = (sctab_event)SCTAB_EVENT_INIT;
    event->qlmask = SCTAB_STAT_FLAG | SCTAB_DEVICE_FLAG;
    event->device = name->device == QUALIFIER_NONE ? base_next_device(catalogue, base, 0)
                                                   : (uint32_t)name->device;
    return stat_choose(base, &rest, name->stat, &event->stat, error) &&
           suffix_find(catalogue, base, name->metric, rest, &event->nameid, error) &&
           device_check(catalogue, base, event->device, error);
}

bool event_of_id(const Catalogue *catalogue, uint32_t id, sctab_event *event, Error *error) {
    if (!event_decode(id, event, error))
        return false;
    if (event->nameid >= catalogue->name_count)
        return error_set(error, "nameid %u is past the catalogue, which has %u names",
                         event->nameid, catalogue->name_count);
    const BaseMetric *base = catalogue_base(catalogue, event->nameid);
    return (!(event->qlmask & SCTAB_STAT_FLAG) || stat_check(base, event->stat, error)) &&
           (!(event->qlmask & SCTAB_DEVICE_FLAG) ||
            device_check(catalogue, base, event->device, error));
}

static const char *suffix_of(const Catalogue *catalogue, const BaseMetric *base, uint32_t nameid) {
    return base_group(catalogue, base)->suffixes[nameid - base->first_nameid];
}

EventText event_papi_name(const Catalogue *catalogue, const sctab_event *event) {
    const BaseMetric *base = catalogue_base(catalogue, event->nameid);
    bool stat = event->qlmask & SCTAB_STAT_FLAG;
    char device[24] = "";
    if (event->qlmask & SCTAB_DEVICE_FLAG)
        snprintf(device, sizeof device, ":device=%u", event->device);
    EventText name;
    snprintf(name.text, sizeof name.text, "%s%s%s%s%s", base->name,
             suffix_of(catalogue, base, event->nameid), stat ? ":stat=" : "",
             stat ? stat_names[event->stat] : "", device);
    return name;
}

EventText event_metric(const Catalogue *catalogue, const sctab_event *event) {
    const BaseMetric *base = catalogue_base(catalogue, event->nameid);
    uint32_t stat = base_has_stat(base, event->stat) ? event->stat : base_first_stat(base);
    EventText name;
    snprintf(name.text, sizeof name.text, "%s.%s%s", base->name, stat_names[stat],
             suffix_of(catalogue, base, event->nameid));
    return name;
}

bool event_next_qualifier(const Catalogue *catalogue, sctab_event *event) {
    const BaseMetric *base = catalogue_base(catalogue, event->nameid);
    if (!event->qlmask) {
        event->qlmask = SCTAB_STAT_FLAG;
        event->stat = base_first_stat(base);
        return true;
    }
    if (event->qlmask == SCTAB_STAT_FLAG && event->stat < base_last_stat(base)) {
        event->stat++;
        return true;
    }
    uint32_t from = event->qlmask & SCTAB_DEVICE_FLAG ? event->device + 1 : 0;
    event->device = base_next_device(catalogue, base, from);
    event->qlmask = SCTAB_DEVICE_FLAG;
    event->stat = 0;
    return event->device < DEVICE_LIMIT;
}
