/* Each thread's figures by name, under the default rules. They outlive a merge that pools the
 * threads' trees, so views by thread, process or rank can always be built from them. */
#ifndef MODEL_SUMMARY_H
#define MODEL_SUMMARY_H

#include "base/bytes.h"
#include "model/profile.h"

typedef struct NameFigures {
    NameId name; /* "[unattributed]" is not a name here: such work is under NAME_EMPTY */
    uint64_t calls;
    int64_t self_ns, total_ns, self_device_ns, device_total_ns;
} NameFigures;

static inline void name_figures_add(NameFigures *sum, const NameFigures *part) {
    sum->calls += part->calls;
    sum->self_ns = add_i64(sum->self_ns, part->self_ns);
    sum->total_ns = add_i64(sum->total_ns, part->total_ns);
    sum->self_device_ns = add_i64(sum->self_device_ns, part->self_device_ns);
    sum->device_total_ns = add_i64(sum->device_total_ns, part->device_total_ns);
}

/* Gives false to stop the walk. `figures` holds each name once, and lasts only for the call. */
typedef bool SummaryVisitor(void *context, uint32_t thread, const NameFigures *figures,
                            size_t count);

/* Visits every thread in order. False if the visitor stopped it or memory ran out. */
bool profile_each_summary(const Profile *profile, SummaryVisitor *visit, void *context);

/* Thread.summary is a run of these records. Reading checks that the name is below `name_count`. */
void summary_put(ByteWriter *writer, const NameFigures *figures);
NameFigures summary_get(ByteReader *reader, size_t name_count);

#endif
