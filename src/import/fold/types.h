/* The names and shapes of a trace's events, each tidied once. */
#ifndef IMPORT_FOLD_TYPES_H
#define IMPORT_FOLD_TYPES_H

#include "base/hash.h"
#include "import/fold/trace.h"

/* For label_find. */
uint32_t label_add(Trace *trace, const Event *event, Text shapes);

/* Starts to load what label_find and label_add will look at. */
ALWAYS_INLINE void label_prefetch(const Trace *trace, const Event *event) {
    const Index *labels = &trace->label_index, *names = &trace->profile->names.index;
    __builtin_prefetch(&labels->slots[event->label_hash & labels->mask]);
    __builtin_prefetch(
        &names->slots[hash_bytes(event->name.bytes, event->name.length) & names->mask]);
}

/* The event's position in `labels`, or INDEX_NONE when memory runs out. */
static inline uint32_t label_find(Trace *trace, const Event *event) {
    Text name = event->name;
    Text shapes = kind_is_cpu_span(event->kind) ? event->detail : (Text){"", 0};
    INDEX_EACH (position, &trace->label_index, event->label_hash) {
        const Label *label = &trace->labels.items[position];
        if (label->kind == event->kind && label->written_name.length == name.length &&
            label->written_shapes.length == shapes.length &&
            memcmp(label->written_name.bytes, name.bytes, name.length) == 0 &&
            (!shapes.length ||
             memcmp(label->written_shapes.bytes, shapes.bytes, shapes.length) == 0))
            return position;
    }
    return label_add(trace, event, shapes);
}

/* Likewise, for texts as they are written. */
uint32_t label_with(Trace *trace, Text name, Text shapes, uint8_t kind);

#endif
