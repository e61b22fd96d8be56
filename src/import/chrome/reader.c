/* Parsing one trace on several threads.
 *
 * Each thread takes the next block of text, guesses where an event starts in it, and parses from
 * there. In the blocks' order, the document then reads up to that place. If it too expects an event
 * there, the guess was right and the parsed events are taken; if not, it reads the block itself. So
 * a guess can cost time, and never changes the result. */
#include "import/chrome/document.h"
#include "import/chrome/inputs.h"
#include "import/io/pipeline.h"
#include "import/writers/writers.h"

enum { GUESSES = 16 };

typedef struct Block {
    Batch batch;
    const char *end;
    const char *from, *to; /* what the batch covers; both are `end` if nothing */
    size_t lines;
    char text[];
} Block;

typedef struct Reader {
    ByteSource *source;
    size_t block_bytes;
    const ReadOptions *options;
    bool out_of_memory;
    Document document;
    Block *blocks[PIPELINE_SLOTS(PIPELINE_THREADS_MAX)];
} Reader;

static void batch_configure(Batch *batch, const ReadOptions *options) {
    batch->plain = options->plain;
    batch->overhead_is_span = rules_choose(options->pytorch_rules)->overhead_is_span;
}

static bool block_fetch(void *context, unsigned slot) {
    Reader *reader = context;
    if (!reader->blocks[slot])
        reader->blocks[slot] = calloc(1, sizeof(Block) + reader->block_bytes + JSON_PADDING);
    Block *block = reader->blocks[slot];
    if (!block) {
        reader->out_of_memory = true;
        return false;
    }
    size_t got = source_read(reader->source, block->text, reader->block_bytes);
    memset(block->text + got, 0, JSON_PADDING);
    block->end = block->text + got;
    batch_configure(&block->batch, reader->options);
    block->batch.is_guess = true;
    return got;
}

/* The `{` of the next `},{`. */
static const char *event_guess(const char *at, const char *end) {
    while ((at = memchr(at, '}', (size_t)(end - at)))) {
        at = json_blanks(at + 1);
        if (*at == ',' && *(at = json_blanks(at + 1)) == '{')
            return at;
    }
    return NULL;
}

static void block_parse(void *context, unsigned slot) {
    Block *block = ((Reader *)context)->blocks[slot];
    block->to = block->text;
    for (int i = 0; i < GUESSES && (block->from = event_guess(block->to, block->end)); i++) {
        batch_reset(&block->batch, block->end, SEQUEL_UNKNOWN);
        block->to = batch_parse(&block->batch, block->from, DOCUMENT_EVENT_DEPTH);
        /* Objects in some array of arguments have no phase, and do not fill a block. */
        if (block->batch.phased || block->batch.objects > 1000) {
            block->lines = json_count_lines(block->from, block->to);
            return;
        }
    }
    block->from = block->to = block->end;
}

static bool block_commit(void *context, unsigned slot) {
    Reader *reader = context;
    Document *document = &reader->document;
    Block *block = reader->blocks[slot];
    const char *rest = block->from;
    Sequel sequel = rest < block->end ? SEQUEL_EVENT : SEQUEL_UNKNOWN;
    if (!document_feed(document, block->text, (size_t)(rest - block->text), sequel))
        return false;
    if (block->to > block->from && document_awaits_event(document)) {
        if (!document_adopt(document, &block->batch, block->from, block->to, block->lines))
            return false;
        rest = block->to;
    }
    return document_feed(document, rest, (size_t)(block->end - rest), SEQUEL_UNKNOWN);
}

static bool reader_parse(Reader *reader, unsigned threads, Error *error) {
    ByteSource *source = reader->source;
    bool ok = pipeline_run(&(Pipeline){reader, threads, block_fetch, block_parse, block_commit});
    if (!ok || source->failed)
        return false;
    return reader->out_of_memory ? error_memory(error)
                                 : document_finish(&reader->document, source->cut);
}

static void reader_free(Reader *reader) {
    for (size_t i = 0; i < COUNT_OF(reader->blocks); i++) {
        if (reader->blocks[i])
            batch_free(&reader->blocks[i]->batch);
        free(reader->blocks[i]);
    }
    document_free(&reader->document);
    free(reader);
}

static Profile *chrome_read(ByteSource *source, const ReadOptions *options, Content *content,
                            Error *error) {
    Trace *trace = trace_new(options->pytorch_rules, options->events);
    Reader *reader = calloc(1, sizeof *reader);
    bool ok = (trace && reader) || error_memory(error);
    if (ok) {
        trace->spell_inputs = inputs_spell;
        reader->source = source;
        reader->block_bytes = options->block_bytes;
        reader->document.trace = trace;
        reader->document.error = error;
        reader->options = options;
        batch_configure(&reader->document.batch, options);
        ok = reader_parse(reader, options->threads, error);
        *content = reader->document.content;
    }
    if (reader)
        reader_free(reader);
    Profile *profile = ok && writers_apply(trace) ? trace_fold(trace) : NULL;
    if (ok && !profile)
        error_format(error, "out of memory");
    trace_free(trace);
    return profile;
}

const Importer chrome_importer = {NULL, chrome_read};
