/* A small indexing job for measuring `scopetab diff`: it makes documents of uneven length, splits
 * them into words, counts, sorts, packs and checksums them. With the name of a stage as its
 * argument, that stage does a fifth more work. */
#include <scopetab/scopetab.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DOCUMENTS = 300, TEXT_MAX = 1 << 16, SLOTS = 1 << 18, MATCH_MAX = 64 };

static char text[TEXT_MAX + MATCH_MAX];
static uint32_t words[TEXT_MAX], sorted[TEXT_MAX], counts[SLOTS], seen_at[1 << 14];
static size_t word_count;
static uint64_t seed = 1, result;

static uint32_t next_random(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33);
}

static void generate(size_t length) {
    for (size_t i = 0; i < length; i++) {
        uint32_t pick = next_random();
        text[i] = pick % 6 ? (char)('a' + pick / 6 % 26 * (pick / 156 % 26) / 26) : ' ';
    }
}

static void split(size_t length) {
    uint32_t hash = 0;
    word_count = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] != ' ') {
            hash = (hash ^ (uint32_t)text[i]) * 16777619U;
        } else if (hash) {
            words[word_count++] = hash;
            hash = 0;
        }
    }
}

static void count(size_t length) {
    for (size_t i = 0; i < length / 8; i++)
        result += counts[words[i] % SLOTS]++;
}

static int word_compare(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void sort(size_t length) {
    for (size_t first = 0; first + 32 <= length / 8; first += 32) {
        memcpy(sorted, words + first, 32 * sizeof *words);
        qsort(sorted, 32, sizeof *sorted, word_compare);
        result += sorted[0];
    }
}

static void pack(size_t length) {
    memset(seen_at, 0, sizeof seen_at);
    for (size_t at = 1; at < length;) {
        uint32_t key = 0;
        memcpy(&key, text + at, 3);
        uint32_t *slot = &seen_at[key * 2654435761U >> 18];
        size_t match = 0;
        while (match < MATCH_MAX && text[*slot + match] == text[at + match])
            match++;
        *slot = (uint32_t)at;
        at += match > 2 ? match : 1;
        result++;
    }
}

static void checksum(size_t length) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= (uint8_t)text[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320U : 0);
    }
    result += crc;
}

static const struct {
    const char *name;
    void (*run)(size_t length);
} stages[] = {{"generate", generate}, {"split", split}, {"count", count},
              {"sort", sort},         {"pack", pack},   {"checksum", checksum}};

int main(int argc, char **argv) {
    SCTAB_SCOPE("index");
    for (size_t document = 0; document < DOCUMENTS; document++) {
        SCTAB_SCOPE("document");
        size_t length = (12 + document * 7 % 13) * 1280;
        for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
            bool slowed = argc > 1 && strcmp(argv[1], stages[i].name) == 0;
            sctab_begin(stages[i].name);
            if (slowed)
                stages[i].run(length / 5);
            stages[i].run(length);
            sctab_end();
        }
    }
    printf("%llu\n", (unsigned long long)result);
    return 0;
}
