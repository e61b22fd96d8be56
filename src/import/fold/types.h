/* Interning EventTypes, so that a name and its shapes are tidied once and not once an event. */
#ifndef IMPORT_FOLD_TYPES_H
#define IMPORT_FOLD_TYPES_H

#include "base/hash.h"
#include "import/fold/trace.h"

/* For type_find. */
uint32_t type_add(Trace *trace, const TraceEvent *event, Text shapes, Text arguments);

/* Starts to load what type_find and type_add will look at. */
ALWAYS_INLINE void type_prefetch(const Trace *trace, const TraceEvent *event) {
    const Index *types = &trace->type_index, *names = &trace->profile->names.index;
    __builtin_prefetch(&types->slots[event->type_hash & types->mask]);
    __builtin_prefetch(
        &names->slots[hash_bytes(event->name.bytes, event->name.length) & names->mask]);
}

/* The event's position in `types`, or INDEX_NONE when memory runs out. */
ALWAYS_INLINE uint32_t type_find(Trace *trace, const TraceEvent *event) {
    bool has_inputs = kind_is_cpu_span(event->kind);
    Text shapes = has_inputs ? event->detail : TEXT_EMPTY;
    Text arguments = has_inputs ? event->arguments : TEXT_EMPTY;
    INDEX_EACH (position, &trace->type_index, event->type_hash) {
        const EventType *type = &trace->types.items[position];
        if (type->kind == event->kind && texts_are_equal(type->written_name, event->name) &&
            texts_are_equal(type->written_shapes, shapes) &&
            texts_are_equal(type->written_arguments, arguments))
            return position;
    }
    return type_add(trace, event, shapes, arguments);
}

/* Likewise, for texts as they are written. */
uint32_t type_with(Trace *trace, Text name, Text shapes, Text arguments, uint8_t kind);

/* Likewise, for a type that is like `base` but for its kind and its origin. */
uint32_t type_variant(Trace *trace, uint32_t base, uint8_t kind, NameId origin);

/* Makes the fold pass a record over; the others keep their positions. False when memory runs out.
 */
bool record_skip(Trace *trace, Record *record);

#endif
