/* Telling the ranks of a joined trace apart by the labels on their processes.
 *
 * SGLang puts "[TP01-DP00] " before each pid. Other scripts put "rank 1" in the pid, in the
 * process's name or in its labels, and XLA puts the host's name before "/device:" and "/host:". */
#include <stdio.h>

#include "base/pattern.h"
#include "import/writers/stages.h"

typedef struct RankLabel {
    NameId name;
    const char *text;
    int64_t number;    /* the one number in the label; -1 if it has none or several */
    uint32_t launcher; /* the label's process with the most CPU spans of known kinds */
    size_t spans;
} RankLabel;

typedef VEC(RankLabel) RankLabels;

/* The label in one text, with a length of 0 if there is none. `room` may hold the result. */
static Text label_in(const char *text, char room[static 32]) {
    const char *close = *text == '[' ? strchr(text, ']') : NULL;
    if (close)
        return (Text){text, (size_t)(close + 1 - text)};
    for (const char *at = text; (at = strcasestr(at, "rank")); at++) {
        const char *digits = at + 4 + strspn(at + 4, " _-:=#");
        if (is_digit(*digits))
            return (Text){room, (size_t)snprintf(room, 32, "rank %lld", strtoll(digits, NULL, 10))};
    }
    const char *plane = strstr(text, " /device:");
    plane = plane ? plane : strstr(text, " /host:");
    return (Text){text, plane ? (size_t)(plane - text) : 0};
}

static NameId label_of(Profile *profile, const TraceProcess *process) {
    const NameId texts[] = {process->pid.text == NAME_NONE ? NAME_EMPTY : process->pid.text,
                            process->name, process->labels};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char room[32];
        Text label = label_in(profile_text(profile, texts[i]), room);
        if (label.length)
            return names_intern(&profile->names, label.bytes, label.length);
    }
    return NAME_EMPTY;
}

static int64_t sole_number(const char *text) {
    static const char digits[] = "0123456789";
    const char *first = strpbrk(text, digits);
    if (!first || strpbrk(first + strspn(first, digits), digits))
        return -1;
    return strtoll(first, NULL, 10);
}

static int label_compare(const void *left, const void *right) {
    return strverscmp(((const RankLabel *)left)->text, ((const RankLabel *)right)->text);
}

/* Sorted, with each label once. */
static bool labels_list(Trace *trace, RankLabels *labels) {
    VEC_EACH (process, &trace->processes) {
        NameId name = process->rank_label = label_of(trace->profile, process);
        if (name == NAME_NONE)
            return false;
        const char *text = profile_text(trace->profile, name);
        if (name && !vec_push(labels, (RankLabel){name, text, sole_number(text), UINT32_MAX, 0}))
            return false;
    }
    vec_sort(labels, label_compare);
    size_t kept = 0;
    VEC_EACH (label, labels)
        if (!kept || labels->items[kept - 1].name != label->name)
            labels->items[kept++] = *label;
    labels->count = kept;
    return true;
}

static RankLabel *label_find(const Trace *trace, const RankLabels *labels, uint32_t process) {
    NameId name = trace->processes.items[process].rank_label;
    RankLabel wanted = {.text = profile_text(trace->profile, name)};
    return name ? bsearch(&wanted, labels->items, labels->count, sizeof wanted, label_compare)
                : NULL;
}

static void launchers_choose(const Trace *trace, const RankLabels *labels) {
    VEC_EACH (track, &trace->tracks) {
        RankLabel *label = label_find(trace, labels, track->process);
        if (!label)
            continue;
        size_t spans = 0;
        VEC_EACH (span, &track->spans)
            spans += trace->types.items[span->type].kind != NODE_SCOPE;
        if (spans > label->spans) {
            label->spans = spans;
            label->launcher = track->process;
        }
    }
}

/* A label's rank is its number or, where labels have several, its place in their order. */
static void ranks_set(Trace *trace, const RankLabels *labels) {
    bool by_number = true;
    VEC_EACH (label, labels)
        by_number &=
            label->number >= 0 && (label == labels->items || label->number > label[-1].number);
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        TraceProcess *process = &trace->processes.items[i];
        const RankLabel *label = label_find(trace, labels, i);
        if (!label)
            continue;
        process->launcher = label->launcher;
        if (process->rank == RANK_NONE && pattern_occurs("rank|^[TP|^[DP|^[PP|^[EP", label->text))
            process->rank = rank_checked(by_number ? label->number : label - labels->items);
    }
}

bool rank_labels_find(Trace *trace) {
    RankLabels labels = {0};
    bool ok = trace->is_own_export || labels_list(trace, &labels);
    if (ok && labels.count > 1) {
        launchers_choose(trace, &labels);
        ranks_set(trace, &labels);
    }
    vec_free(&labels);
    return ok;
}
