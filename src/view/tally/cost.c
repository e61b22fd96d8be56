/* Adding up the cost of recording by kind of hook and by function. */
#include "view/tally/cost.h"

#include <string.h>

#include "base/decimal.h"
#include "base/demangle.h"
#include "model/recording_quality.h"
#include "view/time_text.h"

/* The cost is mentioned from this share of all Self CPU time, and this length, on. */
enum { NOTABLE_PERCENT = 5, NOTABLE_NS = 1000000 };
/* --exclude is offered for at most this many names, the costliest first, and only for a function
 * whose hooks are at least a fifth of its total time. */
enum { MOST_EXCLUDED = 12, TINY_FRACTION = 5 };

typedef struct NameCost {
    NameId name;
    int64_t hooks_ns; /* of its calls as an instrumented function */
    int64_t total_ns, self_ns, overhead_ns;
} NameCost;

typedef struct RunCost {
    int64_t overhead_ns, self_ns;
    int64_t kinds_ns[HOOK_KINDS];
    NameCost *names; /* by NameId, until they are sorted */
    size_t name_count;
} RunCost;

static void names_add_up(RunCost *cost, const Profile *profile) {
    NameId measure = measure_find(profile, &hook_measures[HOOKS_FUNCTION]);
    VEC_EACH (node, &profile->nodes) {
        if (node->key.parent == NODE_NONE || node->key.name >= cost->name_count)
            continue;
        NameCost *sum = &cost->names[node->key.name];
        const MeasureValue *hooks = measure == NAME_NONE ? NULL : node_measure(node, measure);
        sum->name = node->key.name;
        sum->hooks_ns =
            add_i64(sum->hooks_ns, hooks && node->key.kind == NODE_SCOPE ? hooks->value : 0);
        sum->total_ns = add_i64(sum->total_ns, node->total_ns);
        sum->self_ns = add_i64(sum->self_ns, node->self_ns);
        sum->overhead_ns = add_i64(sum->overhead_ns, node->overhead_ns);
    }
}

/* Such as " (function hooks 95%, allocation hooks 5%)"; empty if the kinds are not known. */
static const char *kinds_text(Table *table, const RunCost *cost) {
    static const char *const words[HOOK_KINDS] = {[HOOKS_FUNCTION] = "function hooks",
                                                  [HOOKS_EXCLUDED] = "hooks of excluded functions",
                                                  [HOOKS_SCOPE] = "scopes",
                                                  [HOOKS_NVTX] = "NVTX ranges",
                                                  [HOOKS_ALLOCATION] = "--memory",
                                                  [HOOKS_OTHER] = "other hooks"};
    int64_t all_ns = 0;
    for (int kind = 0; kind < HOOK_KINDS; kind++)
        all_ns = add_i64(all_ns, max_i64(cost->kinds_ns[kind], 0));
    const char *text = "";
    for (int kind = 0; all_ns && kind < HOOK_KINDS; kind++) {
        int percent = (int)divide_rounded((Int128)max_i64(cost->kinds_ns[kind], 0) * 100, all_ns);
        if (percent)
            text =
                table_text(table, "%s%s%s %d%%", text, *text ? ", " : " (", words[kind], percent);
    }
    return *text ? table_text(table, "%s)", text) : "";
}

/* The pattern that picks this function, in a form that survives single quotes in a shell. */
static const char *pattern_of(Table *table, const char *name) {
    static const char *const libraries[] = {"std::", "__gnu_cxx::"};
    char whole[1024], bare[256];
    snprintf(whole, sizeof whole, "%s", name);
    char *source = strstr(whole, " (");
    if (source && strchr(source, '.'))
        *source = 0; /* as in "helper (util.c)" */
    function_bare_name(whole, bare, sizeof bare);
    if (!*bare || strstr(bare, "+0x"))
        return NULL; /* it has no symbol to match */
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strncmp(bare, libraries[i], strlen(libraries[i])) == 0)
            return table_text(table, "^%s", libraries[i]);
    for (char *special = bare; (special = strpbrk(special, "|'"));)
        *special = '*';
    return table_text(table, "^%s%s", bare, strlen(bare) + 1 < sizeof bare ? "$" : "");
}

static int hooks_compare(const void *a, const void *b) {
    const NameCost *left = a, *right = b;
    return left->hooks_ns != right->hooks_ns ? COMPARE(right->hooks_ns, left->hooks_ns)
                                             : COMPARE(left->name, right->name);
}

static void note_exclusion(Table *table, const Profile *profile, RunCost *cost) {
    const char *chosen[MOST_EXCLUDED], *pattern = "";
    size_t count = 0;
    int64_t all_ns = cost->kinds_ns[HOOKS_FUNCTION], covered_ns = 0;
    qsort(cost->names, cost->name_count, sizeof *cost->names, hooks_compare);
    for (size_t i = 0; i < cost->name_count && covered_ns < all_ns - all_ns / 50; i++) {
        const NameCost *sum = &cost->names[i];
        bool tiny = sum->hooks_ns > 0 && sum->hooks_ns >= sum->total_ns / TINY_FRACTION;
        const char *own = tiny ? pattern_of(table, profile_text(profile, sum->name)) : NULL;
        size_t at = 0;
        while (own && at < count && strcmp(chosen[at], own) != 0)
            at++;
        if (!own || at == MOST_EXCLUDED)
            continue;
        covered_ns = add_i64(covered_ns, sum->hooks_ns);
        if (at == count) {
            chosen[count++] = own;
            pattern = table_text(table, "%s%s%s", pattern, *pattern ? "|" : "", own);
        }
    }
    if (count)
        table_add_note(
            table,
            "`run --exclude '%s'` leaves out the tiny functions behind %d%% of the function hooks.",
            pattern, (int)divide_rounded((Int128)min_i64(covered_ns, all_ns) * 100, all_ns));
}

/* Subtracting the estimate would leave its error, which can exceed all that the program did. So the
 * true leader is sought among the rows that hold little of the cost. */
static void note_leader(Table *table, const Profile *profile, const RunCost *cost) {
    const NameCost *first = cost->names, *first_sound = NULL;
    for (const NameCost *sum = cost->names; sum < cost->names + cost->name_count; sum++) {
        first = sum->self_ns > first->self_ns ? sum : first;
        if (sum->overhead_ns < sum->self_ns / 2 &&
            (!first_sound || sum->self_ns > first_sound->self_ns))
            first_sound = sum;
    }
    if (first_sound && first_sound != first && first_sound->self_ns >= cost->self_ns / 1000)
        table_add_note(table,
                       "The Self CPU of '%.200s' is mostly that cost. Of the rows that are "
                       "not, '%.200s' leads.",
                       profile_text(profile, first->name),
                       profile_text(profile, first_sound->name));
}

void cost_notes_add(Table *table, const Tally *tally) {
    const Profile *profile = tally->profile;
    RunCost cost = {.self_ns = tally->cpu_ns, .name_count = names_count(&profile->names)};
    VEC_EACH (node, &profile->nodes)
        cost.overhead_ns = add_i64(cost.overhead_ns, node->overhead_ns);
    cost.overhead_ns = min_i64(cost.overhead_ns, cost.self_ns);
    if (cost.overhead_ns < NOTABLE_NS || cost.overhead_ns < cost.self_ns / 100 * NOTABLE_PERCENT)
        return;
    for (int kind = 0; kind < HOOK_KINDS; kind++)
        profile_measure_total(profile, &hook_measures[kind], &cost.kinds_ns[kind]);
    table_add_note(table, "Recording took about %s, %d%% of all Self CPU%s.",
                   time_text(cost.overhead_ns, UNIT_AUTO).text,
                   (int)divide_rounded((Int128)cost.overhead_ns * 100, cost.self_ns),
                   kinds_text(table, &cost));
    cost.names = calloc(cost.name_count + 1, sizeof *cost.names);
    table->failed |= !cost.names;
    if (!cost.names)
        return;
    names_add_up(&cost, profile);
    note_leader(table, profile, &cost);
    if (cost.kinds_ns[HOOKS_FUNCTION] >= cost.overhead_ns / 10)
        note_exclusion(table, profile, &cost);
    if (cost.kinds_ns[HOOKS_EXCLUDED] >= cost.overhead_ns / 2)
        table_add_note(table, "To be rid of those hooks, compile with gcc's "
                              "-finstrument-functions-exclude-function-list=NAMES, or with clang's "
                              "-finstrument-functions-after-inlining.");
    free(cost.names);
}
