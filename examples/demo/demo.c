/* A small indexer: threads take documents from a queue, count their words and compress them. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <scopetab/scopetab.h>

enum { WORKERS = 4, ROUNDS = 8, DOCUMENTS = 24, TEXT_BYTES = 200000, WORD_SLOTS = 1 << 16 };

typedef struct Word {
    const char *text;
    size_t length, count;
} Word;

static atomic_int next_document;
static atomic_size_t distinct_words, packed_bytes;

static void *allocate(size_t size_bytes) {
    void *memory = calloc(1, size_bytes);
    if (!memory)
        abort();
    sctab_allocated(SCTAB_HOST, size_bytes);
    return memory;
}

static void release(void *memory, size_t size_bytes) {
    free(memory);
    sctab_freed(SCTAB_HOST, size_bytes);
}

static char *generate(unsigned seed) {
    SCTAB_FUNCTION();
    static const char syllables[] = "kamonirutelasobedufipagoveshizun";
    char *text = allocate(TEXT_BYTES);
    for (size_t at = 0; at + 12 < TEXT_BYTES; text[at++] = ' ') {
        seed = seed * 1664525 + 1013904223;
        for (unsigned left = 1 + (seed >> 30), bits = seed >> 10; left; left--, bits >>= 4, at += 2)
            memcpy(text + at, syllables + (bits & 15) * 2, 2);
    }
    return text;
}

static size_t hash(const char *bytes, size_t length) {
    unsigned value = 2166136261U;
    for (size_t i = 0; i < length; i++)
        value = (value ^ (unsigned char)bytes[i]) * 16777619U;
    return value;
}

static void count_words(const char *text, Word *words) {
    SCTAB_FUNCTION();
    for (size_t length; (length = strcspn(text, " ")); text += length + 1) {
        size_t at = hash(text, length) % WORD_SLOTS;
        while (words[at].text &&
               (words[at].length != length || memcmp(words[at].text, text, length) != 0))
            at = (at + 1) % WORD_SLOTS;
        words[at] = (Word){text, length, words[at].count + 1};
    }
}

static int by_count(const void *a, const void *b) {
    size_t first = ((const Word *)a)->count, second = ((const Word *)b)->count;
    return (first < second) - (first > second);
}

static size_t rank_words(Word *words) {
    SCTAB_FUNCTION();
    size_t count = 0;
    for (size_t i = 0; i < WORD_SLOTS; i++)
        if (words[i].text)
            words[count++] = words[i];
    SCTAB_SCOPE("sort");
    qsort(words, count, sizeof *words, by_count);
    return count;
}

static void build_index(const char *text) {
    SCTAB_FUNCTION();
    Word *words = allocate(WORD_SLOTS * sizeof *words);
    count_words(text, words);
    distinct_words += rank_words(words);
    release(words, WORD_SLOTS * sizeof *words);
}

/* The size that LZ77 would give a block: a byte for a literal, three for a match. */
static size_t pack_block(const char *block, size_t size_bytes) {
    SCTAB_FUNCTION();
    const char *recent[1024] = {0}, *end = block + size_bytes;
    size_t size = 0;
    for (const char *at = block; at < end;) {
        const char **earlier = &recent[end - at >= 4 ? hash(at, 4) % 1024 : 0];
        size_t length = 0;
        while (*earlier && at + length < end && (*earlier)[length] == at[length])
            length++;
        *earlier = at;
        at += length >= 4 ? length : 1;
        size += length >= 4 ? 3 : 1;
    }
    return size;
}

static void compress(const char *text) {
    SCTAB_FUNCTION();
    for (size_t at = 0; at < TEXT_BYTES; at += 8000)
        packed_bytes += pack_block(text + at, 8000);
}

static void *work(void *name) {
    sctab_thread_name(name);
    for (int number; (number = next_document++) < DOCUMENTS;) {
        SCTAB_SCOPE("document");
        char *text = generate((unsigned)number);
        build_index(text);
        compress(text);
        release(text, TEXT_BYTES);
    }
    return NULL;
}

int main(void) {
    static char *names[WORKERS] = {"worker 1", "worker 2", "worker 3", "worker 4"};
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[WORKERS];
        next_document = 0;
        for (int i = 0; i < WORKERS; i++)
            if (pthread_create(&threads[i], NULL, work, names[i]) != 0)
                return 1;
        for (int i = 0; i < WORKERS; i++)
            pthread_join(threads[i], NULL);
        sctab_step();
    }
    printf("%d documents: %zu index entries, packed to %zu%%\n", ROUNDS * DOCUMENTS,
           (size_t)distinct_words, packed_bytes * 100 / ((size_t)ROUNDS * DOCUMENTS * TEXT_BYTES));
    return 0;
}
