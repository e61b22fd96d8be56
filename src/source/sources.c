/* Walking the table of sources. */
#include "base/arena.h"
#include "source/host.h"

static const Source *const sources[] = {
#define SOURCE(name) &name##_source,
#include "source/sources.def"
#undef SOURCE
};

bool sources_check(const sctab_options *options, Error *error) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->check && !sources[i]->check(options, error))
            return false;
    return true;
}

/* A copy of the last sources_start, guarded by the session's lock. */
static struct {
    sctab_options options, programs_options;
    bool by_program;
    uint32_t added_flags;
    Arena texts;
} last;

static sctab_options options_copy(sctab_options options, Arena *arena) {
    const char **texts[] = {&options.output, &options.counters, &options.counter_kernels};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = arena_printf(arena, "%s", *texts[i]);
    return options;
}

static void each_start(const SourceStart *start) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->start)
            sources[i]->start(start);
}

void sources_start(const SourceStart *start) {
    SessionHold hold = session_lock();
    arena_free(&last.texts);
    last.options = options_copy(*start->options, &last.texts);
    last.by_program = start->programs_options != NULL;
    if (last.by_program)
        last.programs_options = options_copy(*start->programs_options, &last.texts);
    last.added_flags = 0;
    session_unlock(hold);
    each_start(start);
}

void sources_add_flags(uint32_t flags) {
    Arena texts = {0};
    SessionHold hold = session_lock();
    sctab_options options = options_copy(last.options, &texts);
    sctab_options programs_options = options_copy(last.programs_options, &texts);
    SourceStart start = {&options, last.by_program ? &programs_options : NULL};
    flags &= ~options.flags;
    bool changed = flags != last.added_flags;
    last.added_flags = flags;
    session_unlock(hold);
    options.flags |= flags;
    programs_options.flags |= flags;
    if (changed)
        each_start(&start);
    hold = session_lock();
    arena_free(&texts);
    session_unlock(hold);
}

void sources_flush(void) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->flush)
            sources[i]->flush();
}

void sources_wait(void) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->wait)
            sources[i]->wait();
}

void sources_were_reset(void) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->was_reset)
            sources[i]->was_reset();
}

void sources_stop(void) {
    for (size_t i = COUNT_OF(sources); i-- > 0;)
        if (sources[i]->stop)
            sources[i]->stop();
}

void sources_forked(bool recording) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->forked)
            sources[i]->forked(recording);
}
