/* Holds each thread's summary until the last thread of its group has been seen. */
#include "analyse/group_summary.h"

typedef struct GroupSums {
    VEC(NameFigures) figures;
    size_t added_up; /* how many there were when like names were last added up */
    uint32_t threads_left;
} GroupSums;

typedef struct Grouper {
    const uint32_t *group_of;
    GroupSums *groups;
    uint32_t *position_plus_one; /* by name; all zero between uses */
    SummaryVisitor *visit;
    void *context;
} Grouper;

static void add_like_names(GroupSums *group, uint32_t *position_plus_one) {
    NameFigures *items = group->figures.items;
    size_t kept = 0;
    for (size_t at = 0; at < group->figures.count; at++) {
        uint32_t *position = &position_plus_one[items[at].name];
        if (*position) {
            name_figures_add(&items[*position - 1], &items[at]);
        } else {
            items[kept] = items[at];
            *position = (uint32_t)++kept;
        }
    }
    group->figures.count = group->added_up = kept;
    VEC_EACH (figures, &group->figures)
        position_plus_one[figures->name] = 0;
}

static bool take_thread(void *context, uint32_t thread, const NameFigures *figures, size_t count) {
    Grouper *grouper = context;
    uint32_t number = grouper->group_of[thread];
    if (number == GROUP_NONE)
        return true;
    GroupSums *group = &grouper->groups[number];
    for (size_t at = 0; at < count; at++)
        if (!vec_push(&group->figures, figures[at]))
            return false;
    if (!--group->threads_left || group->figures.count > 2 * group->added_up)
        add_like_names(group, grouper->position_plus_one);
    if (group->threads_left)
        return true;
    bool ok = grouper->visit(grouper->context, number, group->figures.items, group->figures.count);
    vec_free(&group->figures);
    return ok;
}

bool profile_each_group(const Profile *profile, const uint32_t *group_of, size_t group_count,
                        SummaryVisitor *visit, void *context) {
    Grouper grouper = {group_of, calloc(group_count + 1, sizeof(GroupSums)),
                       calloc(names_count(&profile->names), sizeof(uint32_t)), visit, context};
    bool ok = grouper.groups && grouper.position_plus_one;
    for (size_t thread = 0; ok && thread < profile->threads.count; thread++)
        if (group_of[thread] != GROUP_NONE)
            grouper.groups[group_of[thread]].threads_left++;
    ok = ok && profile_each_summary(profile, take_thread, &grouper);
    for (size_t number = 0; grouper.groups && number < group_count; number++)
        vec_free(&grouper.groups[number].figures);
    free(grouper.groups);
    free(grouper.position_plus_one);
    return ok;
}
