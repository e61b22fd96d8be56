/* The functions of scopetab/counters.h. */
#include "base/last_error.h"
#include "base/sized.h"
#include "source/cuda/counters/event.h"

static bool given(const void *first, const void *second, Error *error) {
    return (first && second) || error_set(error, "an argument is NULL");
}

static bool size_refuse(Error *error) {
    return error_set(error, "the sctab_event has a wrong size, or sets a field that this release "
                            "lacks; start from SCTAB_EVENT_INIT");
}

int sctab_event_encode(const sctab_event *event, uint32_t *id) {
    Error error;
    sctab_event ours;
    bool ok = given(event, id, &error) &&
              (sized_copy(&ours, sizeof ours, event, SIZE_THROUGH(sctab_event, nameid))
                   ? event_encode(&ours, id, &error)
                   : size_refuse(&error));
    return ok ? 0 : last_error_set(&error);
}

int sctab_event_decode(uint32_t id, sctab_event *event) {
    Error error;
    sctab_event ours;
    if (!given(event, event, &error) ||
        !(sized_copy(&ours, sizeof ours, event, SIZE_THROUGH(sctab_event, nameid))
              ? event_decode(id, &ours, &error)
              : size_refuse(&error)))
        return last_error_set(&error);
    ours.size = event->size;
    memcpy(event, &ours, min_u64(sizeof ours, ours.size));
    return 0;
}

sctab_catalogue *sctab_catalogue_open(const char *chip) {
    Error error;
    Catalogue *catalogue = catalogue_open(chip, &error);
    if (!catalogue)
        last_error_set(&error);
    return catalogue;
}

void sctab_catalogue_close(sctab_catalogue *catalogue) {
    catalogue_close(catalogue);
}

uint32_t sctab_catalogue_size(const sctab_catalogue *catalogue) {
    return catalogue ? catalogue->name_count : 0;
}

int sctab_event_id(const sctab_catalogue *catalogue, const char *name, uint32_t *id) {
    Error error;
    EventName parsed;
    sctab_event event;
    bool ok = given(catalogue, name, &error) && given(id, id, &error) &&
              event_name_parse(name, &parsed, &error) &&
              event_find(catalogue, &parsed, &event, &error) && event_encode(&event, id, &error);
    return ok ? 0 : last_error_set(&error);
}

static const char *spell(Catalogue *catalogue, uint32_t id,
                         EventText (*spelling)(const Catalogue *, const sctab_event *)) {
    Error error;
    sctab_event event;
    if (!given(catalogue, catalogue, &error) || !event_of_id(catalogue, id, &event, &error)) {
        last_error_set(&error);
        return NULL;
    }
    catalogue->last = spelling(catalogue, &event);
    return catalogue->last.text;
}

const char *sctab_event_name(sctab_catalogue *catalogue, uint32_t id) {
    return spell(catalogue, id, event_papi_name);
}

const char *sctab_event_metric(sctab_catalogue *catalogue, uint32_t id) {
    return spell(catalogue, id, event_metric);
}

int sctab_event_next_qualifier(const sctab_catalogue *catalogue, uint32_t *id) {
    Error error;
    sctab_event event;
    if (!given(catalogue, id, &error) || !event_of_id(catalogue, *id, &event, &error))
        return last_error_set(&error);
    if (!event_next_qualifier(catalogue, &event))
        return 0;
    return event_encode(&event, id, &error) ? 1 : last_error_set(&error);
}
