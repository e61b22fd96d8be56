/* The object or array around a trace's events, and where in the file each fault and repair lies. */
#include "import/chrome/document.h"

#include "import/chrome/counters.h"
#include "import/chrome/resume.h"
#include "import/json/number.h"

#define PLACE_FORMAT "byte %llu (line %llu)"
#define PLACE_ARGUMENTS(place)                                                                     \
    (unsigned long long)(place).offset, (unsigned long long)(place).lines + 1

static const struct {
    const char *code, *text;
} repair_warnings[REPAIRS] = {
    [REPAIR_TRAILING_COMMA] = {"trailing_comma", "trailing comma accepted"},
    [REPAIR_NON_FINITE] = {"non_finite_number", "bare inf or nan accepted"},
    [REPAIR_RAW_QUOTE] = {"unescaped_quote", "string with unescaped quotes mended"},
    [REPAIR_BAD_ESCAPE] = {"invalid_escape",
                           "string with an invalid escape, its backslashes read as literal"},
    [REPAIR_CONTROL] = {"control_character", "string with raw control characters kept"},
    [REPAIR_BAD_UTF8] = {"invalid_utf8", "string that is not valid text, mended with U+FFFD"},
    [REPAIR_DECIMAL_COMMA] = {"decimal_comma", "number with a locale's commas mended"},
    [REPAIR_BARE_WORD] = {"bare_word", "value that is no JSON, read as text or left out"},
    [REPAIR_BROKEN_KEY] = {"broken_key", "key without its double quotes accepted"},
    [REPAIR_STRAY_COMMA] = {"stray_comma", "extra or missing comma accepted"},
    [REPAIR_BAD_METADATA] = {"invalid_metadata", "damage outside the events passed over"},
    [REPAIR_BAD_TIME] = {"invalid_time", "event skipped for a missing time, a negative duration or "
                                         "a time beyond 64-bit nanoseconds"},
    [REPAIR_BAD_EVENT] =
        {"invalid_event",
         "event skipped for damage, for having no phase, or as a memory record with no Bytes"},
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
    document->content = document->foreign_is_profile ? CONTENT_FOREIGN : CONTENT_OTHER_JSON;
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
    if (batch->objects)
        document->last_object_offset = document->place.offset;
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

/* Looks for the name of the first device, and leaves the array to be skipped, so that damage in it
 * costs nothing. Gives false if too little of it has come yet. */
static bool device_name_peek(Document *document, const char *at) {
    enum { NAME_WITHIN_BYTES = 512 };
    Scanner *scanner = &document->batch.scanner;
    if (scanner->sequel == SEQUEL_UNKNOWN && scanner->end - at < NAME_WITHIN_BYTES)
        return json_fail(scanner, scanner->end, "expected a JSON value");
    Scanner peek = {.end = scanner->end, .sequel = SEQUEL_NONE};
    Value key, value;
    at += 1 + strspn(at + 1, " \t\r\n");
    at = at < peek.end && *at == '{' ? at : NULL;
    for (bool first = true; at && (at = json_key(&peek, at + first, first, &key)) && key.type;
         first = false) {
        at = json_value(&peek, at, 3, &value);
        if (at && value.type == VALUE_STRING && text_is(json_text(&peek, &key), "name")) {
            Text name = json_text(&peek, &value);
            document->trace->device_name =
                names_intern(&document->trace->profile->names, name.bytes, name.length);
            break;
        }
    }
    arena_free(&peek.arena);
    return true;
}

static const char *member_read(Document *document, Text key, const char *at) {
    if (text_is(key, "traceEvents")) {
        document->content = CONTENT_PROFILE;
        if (*at == '{') {
            document->wrappers++;
            document->stage = STAGE_FIRST_KEY;
            return at + 1;
        }
        if (*at != '[')
            return json_fail(&document->batch.scanner, at, "traceEvents is not an array");
        document->saw_events = true;
        document->stage = STAGE_EVENTS;
        document->batch.after_comma = false;
        return at + 1;
    }
    if (*at == '[' && text_is(key, "deviceProperties") && !device_name_peek(document, at))
        return NULL;
    bool rank = *at == '{' && text_is(key, "distributedInfo");
    if (rank || (*at == '"' && text_is(key, "host_name"))) {
        at = rank ? rank_read(document, at) : host_read(document, at);
        document->stage = at ? STAGE_KEY : document->stage;
        return at;
    }
    if (!document->foreign) {
        document->foreign = key_foreign_advice(key);
        document->foreign_is_profile = key_shows_profile(key);
    }
    json_skip_start(&document->skipper, 1);
    document->stage = STAGE_SKIP;
    return at;
}

static const char *key_step(Document *document, const char *at) {
    Scanner *scanner = &document->batch.scanner;
    Value key;
    const char *after = json_key(scanner, at, document->stage == STAGE_FIRST_KEY, &key);
    if (after && !key.type) {
        document->stage = document->wrappers ? STAGE_KEY : STAGE_END;
        document->wrappers -= document->wrappers > 0;
    } else if (after && after >= scanner->end) {
        after = json_fail(scanner, after, "expected a JSON value");
    } else if (after) {
        after = member_read(document, json_text(scanner, &key), after);
    }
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

/* Looks for the next key that matters, and goes on from there as if it were an object's first. */
static const char *lost_step(Document *document, const char *at) {
    static const char *const keys[] = {"\"traceEvents\"", "\"distributedInfo\"", "\"host_name\""};
    enum { KEY_BYTES_MAX = 20 };
    Scanner *scanner = &document->batch.scanner;
    for (; (at = memchr(at, '"', (size_t)(scanner->end - at))); at++) {
        Text rest = {at, (size_t)(scanner->end - at)};
        if (rest.length < KEY_BYTES_MAX && scanner->sequel != SEQUEL_NONE) {
            json_fail(scanner, scanner->end, "expected a key");
            return at;
        }
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            if (text_starts_with(rest, keys[i])) {
                document->stage = STAGE_FIRST_KEY;
                return at;
            }
        }
    }
    return scanner->end;
}

/* After a fault outside the events, in text that starts at `start`. Gives where to go on. */
static const char *metadata_give_up(Document *document, const char *start, const char *at) {
    Scanner *scanner = &document->batch.scanner;
    if (!document->lost_fault) {
        document->lost_fault = scanner->fault;
        document->lost_place = place_after(document->place, start, scanner->fault_at);
    }
    json_repair(scanner, REPAIR_BAD_METADATA, scanner->fault_at);
    /* An object where a key should be: a stray `]` seemed to end the events, and they go on. */
    if (document->saw_events && document->stage == STAGE_KEY && *scanner->fault_at == '{') {
        document->stage = STAGE_EVENTS;
        scanner->fault = NULL;
        return scanner->fault_at;
    }
    /* The key that failed is not tried again. */
    at += document->stage == STAGE_FIRST_KEY;
    document->stage = STAGE_LOST;
    scanner->fault = NULL;
    return at;
}

/* Something that is no object, such as null or a line of a log, costs no event after it. */
static const char *junk_step(Document *document, const char *at) {
    Batch *batch = &document->batch;
    Scanner *scanner = &batch->scanner;
    if (*at == ',') {
        json_repair(scanner, REPAIR_STRAY_COMMA, at);
        return at + 1;
    }
    bool is_first = !document->objects && !batch->objects;
    const char *next = is_first && document->is_array ? scanner->end : next_event_find(scanner, at);
    if (!next) {
        json_fail(scanner, scanner->end, "expected an event");
        return at;
    }
    if (next == scanner->end)
        next = is_first ? NULL : list_end_find(scanner, at, document->is_array);
    if (next) {
        json_repair(scanner, REPAIR_BAD_EVENT, at);
        batch->after_comma = false;
        return next;
    }
    if (is_first && *at && strchr("\"[-0123456789", *at))
        document->foreign = "this is a JSON array, but its first item is no trace event";
    json_fail(scanner, is_first ? at : scanner->end, "expected an event");
    return at;
}

static const char *events_step(Document *document, const char *at) {
    Batch *batch = &document->batch;
    if (*at == '{')
        return batch_parse(batch, at, DOCUMENT_EVENT_DEPTH - document->is_array);
    if (*at != ']')
        return junk_step(document, at);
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
    case STAGE_LOST:
        return lost_step(document, at);
    case STAGE_EVENTS:
        return events_step(document, at);
    default:
        /* After damage, the object that seemed to be the outermost may have been one inside it. */
        if (document->lost_fault)
            document->stage = STAGE_LOST;
        else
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
        bool in_metadata = document->stage >= STAGE_FIRST_KEY && document->stage <= STAGE_SKIP;
        if (scanner->fault && in_metadata && !json_starved(scanner) && !json_at_limit(scanner) &&
            (!document->foreign || document->saw_events))
            at = metadata_give_up(document, start, at);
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

/* Input such as /dev/zero never ends, and never brings an event. */
static bool progress_check(Document *document) {
    if (document->stage == STAGE_START && document->zeros_held > JSON_PIECE_MAX)
        return error_set(document->error, "the file holds only zero bytes, for at least 64 MiB");
    uint64_t idle_bytes =
        document->place.offset - document->last_object_offset + document->zeros_held;
    if (idle_bytes <= SOURCE_IDLE_BYTES_MAX)
        return true;
    return document_fail(document, document->place,
                         "there is no event in more than the limit of 1 GiB");
}

/* A crash can leave a file longer than what was written, so zeros wait until text follows them. */
bool document_feed(Document *document, const char *bytes, size_t size_bytes, Sequel sequel) {
    static const char zeros[4096];
    size_t text_bytes = size_bytes;
    while (text_bytes >= sizeof zeros &&
           !memcmp(bytes + text_bytes - sizeof zeros, zeros, sizeof zeros))
        text_bytes -= sizeof zeros;
    while (text_bytes && !bytes[text_bytes - 1])
        text_bytes--;
    while (text_bytes && document->zeros_held) {
        size_t count = min_u64(document->zeros_held, sizeof zeros);
        document->zeros_held -= count;
        if (!pending_add(document, zeros, count, SEQUEL_UNKNOWN))
            return false;
    }
    document->zeros_held += size_bytes - text_bytes;
    return pending_add(document, bytes, text_bytes, sequel) && progress_check(document);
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
    if (document->lost_fault && !document->saw_events)
        return document_fail(document, document->lost_place, document->lost_fault);
    if (!document_is_trace(document, cut, end))
        return false;
    cut |= document->pending.count || document->zeros_held ||
           (document->stage != STAGE_END && document->stage != STAGE_LOST && !document->is_array);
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
