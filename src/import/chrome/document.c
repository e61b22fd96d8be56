/* The object or array around a trace's events, and where in the file each fault and repair lies. */
#include "import/chrome/document.h"

#include "import/chrome/counters.h"
#include "import/json/number.h"

#define PLACE_FORMAT "byte %llu (line %llu)"
#define PLACE_ARGUMENTS(place)                                                                     \
    (unsigned long long)(place).offset, (unsigned long long)(place).lines + 1

static const struct {
    const char *code, *text;
} repair_warnings[REPAIRS] = {
    [REPAIR_TRAILING_COMMA] = {"trailing_comma", "trailing comma accepted"},
    [REPAIR_NON_FINITE] = {"non_finite_number", "bare inf or nan accepted"},
    [REPAIR_RAW_QUOTE] = {"unescaped_quote", "name with unescaped quotes mended"},
    [REPAIR_BAD_ESCAPE] = {"invalid_escape",
                           "string with an invalid escape, its backslashes read as literal"},
    [REPAIR_CONTROL] = {"control_character", "string with raw control characters kept"},
    [REPAIR_BAD_UTF8] = {"invalid_utf8", "string that is not valid text, mended with U+FFFD"},
    [REPAIR_BAD_TIME] = {"invalid_time", "event skipped for a missing time, a negative duration or "
                                         "a time beyond 64-bit nanoseconds"},
    [REPAIR_BAD_EVENT] = {"invalid_event",
                          "event skipped for having no phase, or memory record for no Bytes"},
};

static Place place_after(Place place, const char *from, const char *to) {
    return (Place){place.offset + (size_t)(to - from), place.lines + json_count_lines(from, to)};
}

static bool document_fail(Document *document, Place place, const char *fault) {
    /* A limit may be reached before anything shows that this is a trace. */
    if (document->content == CONTENT_PROFILE ||
        (!document->foreign && (!strcmp(fault, JSON_TOO_DEEP) || !strcmp(fault, JSON_TOO_LONG))))
        return error_set(document->error, "%s, at " PLACE_FORMAT, fault, PLACE_ARGUMENTS(place));
    if (!document->foreign)
        return error_set(document->error,
                         "not a Chrome trace or a .sctab file: %s, at " PLACE_FORMAT, fault,
                         PLACE_ARGUMENTS(place));
    document->content = CONTENT_OTHER_JSON;
    return error_set(document->error, "%s", document->foreign);
}

bool document_adopt(Document *document, Batch *batch, const char *from, const char *to,
                    size_t lines) {
    for (Repair repair = 0; repair < REPAIRS; repair++) {
        if (batch->repairs.counts[repair] && !document->repair_counts[repair])
            document->repair_places[repair] =
                place_after(document->place, from, batch->repairs.first[repair]);
        document->repair_counts[repair] += batch->repairs.counts[repair];
    }
    if (batch->phased)
        document->content = CONTENT_PROFILE;
    document->after_comma = batch->after_comma;
    document->place.offset += (size_t)(to - from);
    document->place.lines += lines;
    document->objects += batch->objects;
    if (document->objects > DOCUMENT_EVENTS_MAX)
        return document_fail(document, document->place,
                             "there are more events than the limit of 100,000,000");
    if (batch->scanner.out_of_memory || !counters_store(document->trace, batch) ||
        !trace_add(document->trace, batch->events.items, batch->events.count))
        return error_memory(document->error);
    return true;
}

/* Each step reads one piece and gives the position after it. With a fault, it gives the position to
 * go on from should more text mend it. */

static const char *start_step(Document *document, const char *at) {
    if (*at != '{' && *at != '[') {
        json_fail(&document->batch.scanner, at, "expected '{' or '['");
        return at;
    }
    document->is_array = *at == '[';
    document->stage = document->is_array ? STAGE_EVENTS : STAGE_FIRST_KEY;
    return at + 1;
}

static const char *rank_read(Document *document, const char *at) {
    Scanner *scanner = &document->batch.scanner;
    Value key, value;
    int64_t rank;
    for (bool first = true; (at = json_key(scanner, at + first, first, &key)) && key.type;
         first = false) {
        if (!(at = json_value(scanner, at, 2, &value)))
            break;
        if (text_is(json_text(scanner, &key), "rank") && value_integer(scanner, &value, &rank))
            document->trace->rank = rank_checked(rank);
    }
    return at;
}

static const char *host_read(Document *document, const char *at) {
    Scanner *scanner = &document->batch.scanner;
    Value value;
    if (!(at = json_value(scanner, at, 1, &value)))
        return NULL;
    Text host = json_text(scanner, &value);
    document->trace->host = names_intern(&document->trace->profile->names, host.bytes, host.length);
    return at;
}

static const char *member_read(Document *document, Text key, const char *at) {
    if (text_is(key, "traceEvents")) {
        document->content = CONTENT_PROFILE;
        if (*at != '[')
            return json_fail(&document->batch.scanner, at, "traceEvents is not an array");
        document->stage = STAGE_EVENTS;
        document->batch.after_comma = false;
        return at + 1;
    }
    bool rank = *at == '{' && text_is(key, "distributedInfo");
    if (rank || (*at == '"' && text_is(key, "host_name"))) {
        at = rank ? rank_read(document, at) : host_read(document, at);
        document->stage = at ? STAGE_KEY : document->stage;
        return at;
    }
    if (!document->foreign)
        document->foreign = key_foreign_advice(key);
    json_skip_start(&document->skipper, 1);
    document->stage = STAGE_SKIP;
    return at;
}

static const char *key_step(Document *document, const char *at) {
    Scanner *scanner = &document->batch.scanner;
    Value key;
    const char *after = json_key(scanner, at, document->stage == STAGE_FIRST_KEY, &key);
    if (after && !key.type)
        document->stage = STAGE_END;
    else if (after && after >= scanner->end)
        after = json_fail(scanner, after, "expected a JSON value");
    else if (after)
        after = member_read(document, json_text(scanner, &key), after);
    if (!after)
        scanner->repairs = (RepairLog){0};
    return after ? after : at;
}

static const char *skip_step(Document *document, const char *at) {
    at = json_skip(&document->batch.scanner, &document->skipper, at);
    if (!at)
        return document->skipper.resume;
    document->stage = STAGE_KEY;
    return at;
}

static const char *events_step(Document *document, const char *at) {
    Batch *batch = &document->batch;
    if (*at == '{')
        return batch_parse(batch, at, DOCUMENT_EVENT_DEPTH - document->is_array);
    if (*at != ']') {
        if (!document->objects && !batch->objects && *at && strchr("\"[-0123456789", *at))
            document->foreign = "this is a JSON array, but its first item is no trace event";
        json_fail(&batch->scanner, at, "expected an event");
        return at;
    }
    if (batch->after_comma)
        json_repair(&batch->scanner, REPAIR_TRAILING_COMMA, at);
    document->stage = document->is_array ? STAGE_END : STAGE_KEY;
    return at + 1;
}

static const char *document_step(Document *document, const char *at) {
    switch (document->stage) {
    case STAGE_START:
        return start_step(document, at);
    case STAGE_FIRST_KEY:
    case STAGE_KEY:
        return key_step(document, at);
    case STAGE_SKIP:
        return skip_step(document, at);
    case STAGE_EVENTS:
        return events_step(document, at);
    default:
        json_fail(&document->batch.scanner, at, "more text follows the end of the JSON");
        return at;
    }
}

static bool pending_parse(Document *document, Sequel sequel) {
    if (!vec_reserve(&document->pending, document->pending.count + JSON_PADDING))
        return error_memory(document->error);
    char *start = document->pending.items, *end = start + document->pending.count;
    memset(end, 0, JSON_PADDING);
    Batch *batch = &document->batch;
    Scanner *scanner = &batch->scanner;
    batch_reset(batch, end, sequel);
    batch->after_comma = document->after_comma;
    const char *at = start;
    while (!scanner->fault && !scanner->out_of_memory && (at = json_blanks(at)) < end) {
        at = document_step(document, at);
        batch_keep_repairs(batch);
    }
    if (!document_adopt(document, batch, start, at, json_count_lines(start, at)))
        return false;
    bool broken = scanner->fault && !json_starved(scanner), too_long = end - at > JSON_PIECE_MAX;
    /* Half an event shows that this is a trace only once no more of it will be read. */
    if (batch->began && (broken || too_long || sequel == SEQUEL_NONE))
        document->content = CONTENT_PROFILE;
    if (broken)
        return document_fail(document, place_after(document->place, at, scanner->fault_at),
                             scanner->fault);
    if (too_long)
        return document_fail(document, document->place, JSON_TOO_LONG);
    document->tried_bytes = document->pending.count = (size_t)(end - at);
    memmove(start, at, document->pending.count);
    return true;
}

static bool pending_add(Document *document, const char *bytes, size_t size_bytes, Sequel sequel) {
    if (!size_bytes)
        return true;
    size_t count = document->pending.count + size_bytes;
    if (!vec_reserve(&document->pending, count + JSON_PADDING))
        return error_memory(document->error);
    memcpy(document->pending.items + document->pending.count, bytes, size_bytes);
    document->pending.count = count;
    /* A long event is parsed from its start each time, so wait until its text has doubled. */
    bool waits = document->tried_bytes > 65536 && count < 2 * document->tried_bytes &&
                 count <= JSON_PIECE_MAX;
    return waits || pending_parse(document, sequel);
}

/* A crash can leave a file longer than what was written, so zeros wait until text follows them. */
bool document_feed(Document *document, const char *bytes, size_t size_bytes, Sequel sequel) {
    static const char zeros[4096];
    size_t text_bytes = size_bytes;
    while (text_bytes && !bytes[text_bytes - 1])
        text_bytes--;
    while (text_bytes && document->zeros_held) {
        size_t count = min_u64(document->zeros_held, sizeof zeros);
        document->zeros_held -= count;
        if (!pending_add(document, zeros, count, SEQUEL_UNKNOWN))
            return false;
    }
    document->zeros_held += size_bytes - text_bytes;
    return pending_add(document, bytes, text_bytes, sequel);
}

static bool document_is_trace(Document *document, bool cut, Place end) {
    if (document->content == CONTENT_PROFILE)
        return true;
    if (document->stage == STAGE_START && !cut)
        return error_set(document->error, document->zeros_held ? "the file holds only zero bytes"
                                                               : "the file is empty");
    bool lacks_key = !document->is_array && document->stage == STAGE_END;
    bool is_other = document->foreign || lacks_key || document->repair_counts[REPAIR_BAD_EVENT];
    /* An empty array is read as a trace, but is no reason to take a file for one. */
    if (is_other || document->stage == STAGE_END)
        document->content = CONTENT_OTHER_JSON;
    return !is_other ||
           document_fail(document, end,
                         document->is_array ? "the array ends and no object had a \"ph\" key"
                                            : "the object ends with no \"traceEvents\" key");
}

bool document_finish(Document *document, bool cut) {
    if (!pending_parse(document, SEQUEL_NONE))
        return false;
    const char *rest = document->pending.items;
    Place end = place_after(document->place, rest, rest + document->pending.count);
    if (!document_is_trace(document, cut, end))
        return false;
    cut |= document->pending.count || document->zeros_held ||
           (document->stage != STAGE_END && !document->is_array);
    Profile *profile = document->trace->profile;
    bool ok = profile_warn(profile, "truncated", cut,
                           "file cut off at " PLACE_FORMAT "; every whole event before it was read",
                           PLACE_ARGUMENTS(end));
    for (Repair repair = 0; ok && repair < REPAIRS; repair++)
        ok = profile_warn(profile, repair_warnings[repair].code, document->repair_counts[repair],
                          "%s; first at " PLACE_FORMAT, repair_warnings[repair].text,
                          PLACE_ARGUMENTS(document->repair_places[repair]));
    return ok || error_memory(document->error);
}

void document_free(Document *document) {
    batch_free(&document->batch);
    vec_free(&document->pending);
}
