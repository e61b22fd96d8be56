/* Ranking names by how few edits make them, or by holding what was typed. */
#include "source/cuda/counters/suggest.h"

#include <string.h>

#include "base/pattern.h"

enum { SUGGESTIONS = 3, TOO_FAR = 1000 };

/* Setting this bit folds the case of letters, and joins no two characters that names use. */
static bool alike(char a, char b) {
    return (a | 0x20) == (b | 0x20);
}

/* Insertions, deletions, changes and swaps of neighbours. `typed` is shorter than a name can be. */
static size_t edits_between(const char *typed, const char *name) {
    uint16_t rows[3][EVENT_NAME_BYTES];
    size_t length = strlen(typed), line = 0;
    for (size_t at = 0; at <= length; at++)
        rows[0][at] = (uint16_t)at;
    for (; name[line]; line++) {
        uint16_t *row = rows[(line + 1) % 3], *above = rows[line % 3];
        row[0] = (uint16_t)(line + 1);
        for (size_t at = 0; at < length; at++) {
            int64_t edits = min_i64(min_i64(row[at], above[at + 1]) + 1,
                                    above[at] + !alike(typed[at], name[line]));
            if (at && line && alike(typed[at], name[line - 1]) && alike(typed[at - 1], name[line]))
                edits = min_i64(edits, rows[(line + 2) % 3][at - 1] + 1);
            row[at + 1] = (uint16_t)edits;
        }
    }
    return rows[line % 3][length];
}

static size_t edits_allowed(const char *typed) {
    return 1 + strlen(typed) / 4;
}

static size_t remoteness(const char *typed, const char *name) {
    size_t length = strlen(typed), allowed = edits_allowed(typed),
           edits = edits_between(typed, name);
    if (edits <= allowed)
        return edits;
    return length >= 3 && pattern_occurs(typed, name) ? allowed + strlen(name) : TOO_FAR;
}

void suggest_bases(const Catalogue *catalogue, const char *metric, Error *error) {
    const char *unit = strstr(metric, "__"), *start = unit ? unit : metric;
    const char *ending = start + strcspn(start, ".");
    EventText typed = {""};
    memcpy(typed.text, metric, (size_t)(ending - metric));
    struct Candidate {
        size_t remoteness;
        const char *name;
    } best[SUGGESTIONS + 1];
    size_t count = 0;
    VEC_EACH (base, &catalogue->bases) {
        struct Candidate candidate = {remoteness(typed.text, base->name), base->name};
        if (candidate.remoteness >= TOO_FAR)
            continue;
        size_t at = count;
        for (; at && best[at - 1].remoteness > candidate.remoteness; at--)
            best[at] = best[at - 1];
        best[at] = candidate;
        count += count < SUGGESTIONS;
    }
    for (size_t at = 0; at < count; at++)
        error_format(error, "%s%s %s%s%s", error->message, at ? "," : "; did you mean",
                     best[at].name, ending, at + 1 == count ? "?" : "");
    if (!count)
        error_format(error, "%s; `scopetab counters list PATTERN` searches them", error->message);
}

/* The valid ending nearest to `typed`, if one is near. */
static bool ending_nearest(const MetricGroup *group, const BaseMetric *base, const char *typed,
                           EventText *best) {
    size_t limit = edits_allowed(typed) + 1, least = limit;
    for (uint32_t i = 0; i < group->suffix_count; i++) {
        /* One past the last stat stands for PAPI's spelling, which has none. */
        for (uint32_t stat = base_first_stat(base); stat <= base_last_stat(base) + 1; stat++) {
            const char *name = stat > base_last_stat(base) ? "" : stat_names[stat];
            const char *dot = *name ? "." : "", *suffix = group->suffixes[i];
            EventText ending, swapped;
            snprintf(ending.text, sizeof ending.text, "%s%s%s", dot, name, suffix);
            snprintf(swapped.text, sizeof swapped.text, "%s%s%s", suffix, dot, name);
            size_t edits =
                min_u64(edits_between(typed, ending.text), edits_between(typed, swapped.text));
            *best = edits < least ? ending : *best;
            least = min_u64(least, edits);
        }
    }
    return least < limit;
}

void suggest_ending(const Catalogue *catalogue, const BaseMetric *base, const char *metric,
                    Error *error) {
    const MetricGroup *group = base_group(catalogue, base);
    EventText best = {""};
    if (ending_nearest(group, base, metric + strlen(base->name), &best)) {
        error_format(error, "%s; did you mean %s%s?", error->message, base->name, best.text);
        return;
    }
    error_format(error, "%s; %s takes a stat (%s)", error->message, base->name,
                 base_stat_choices(base));
    const char *before = group->suffixes[0][0] ? " and one of " : " and perhaps one of ";
    for (uint32_t i = 0; i < group->suffix_count; i++) {
        if (group->suffixes[i][0]) {
            error_format(error, "%s%s%s", error->message, before, group->suffixes[i]);
            before = ", ";
        }
    }
}
