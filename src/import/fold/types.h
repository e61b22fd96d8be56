/* Interning EventTypes, so that a name and its shapes are tidied once and not once an event. */
#ifndef IMPORT_FOLD_TYPES_H
#define IMPORT_FOLD_TYPES_H

#include "base/hash.h"
#include "import/fold/trace.h"

/* For type_find. */
uint32_t type_add(Trace *trace, const TraceEvent *event, Text shapes);

/* Starts to load what type_find and type_add will look at. */
ALWAYS_INLINE void type_prefetch(const Trace *trace, const TraceEvent *event) {
    const Index *types = &trace->type_index, *names = &trace->profile->names.index;
    __builtin_prefetch(&types->slots[event->type_hash & types->mask]);
    __builtin_prefetch(
        &names->slots[hash_bytes(event->name.bytes, event->name.length) & names->mask]);
}

/* The event's position in `types`, or INDEX_NONE when memory runs out. */
static inline uint32_t type_find(Trace *trace, const TraceEvent *event) {
    Text name = event->name;
    Text shapes = kind_is_cpu_span(event->kind) ? event->detail : (Text){"", 0};
    INDEX_EACH (position, &trace->type_index, event->type_hash) {
        const EventType *type = &trace->types.items[position];
        if (type->kind == event->kind && type->written_name.length == name.length &&
            type->written_shapes.length == shapes.length &&
            memcmp(type->written_name.bytes, name.bytes, name.length) == 0 &&
            (!shapes.length ||
             memcmp(type->written_shapes.bytes, shapes.bytes, shapes.length) == 0))
            return position;
    }
    return type_add(trace, event, shapes);
}

/* Likewise, for texts as they are written. */
uint32_t type_with(Trace *trace, Text name, Text shapes, uint8_t kind);

#endif
