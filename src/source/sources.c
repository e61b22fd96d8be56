/* Walking the table of sources. */
#include "base/util.h"
#include "source/source.h"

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

void sources_start(const SourceStart *start) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->start)
            sources[i]->start(start);
}

void sources_flush(void) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->flush)
            sources[i]->flush();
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
