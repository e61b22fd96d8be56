/* The guides' program. It knows nothing of scopetab, and has three faults to find: a slow search,
 * a wait and a leak. `lookup --bisect` mends the first. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Samples count an inlined function as its caller, and these should have rows of their own. */
#define NOT_INLINED __attribute__((noinline))

enum { KEYS = 100000, BATCHES = 100, QUERIES = 200, REPLY_BYTES = 256 };

typedef int Find(const int *keys, int key);

static void *allocate(size_t size_bytes) {
    void *block = malloc(size_bytes);
    if (!block)
        abort();
    return block;
}

NOT_INLINED int *keys_make(void) {
    int *keys = allocate(KEYS * sizeof *keys);
    for (int at = 0; at < KEYS; at++)
        keys[at] = 3 * at;
    return keys;
}

/* The sleep stands for a wait on the network. */
NOT_INLINED void queries_fetch(int *queries, int batch) {
    usleep(2000);
    for (int at = 0; at < QUERIES; at++)
        queries[at] = (batch * QUERIES + at) * 7919 % (3 * KEYS);
}

/* Both searches give the number of keys below `key`. */
NOT_INLINED int find_by_scan(const int *keys, int key) {
    int at = 0;
    while (at < KEYS && keys[at] < key)
        at++;
    return at;
}

NOT_INLINED int find_by_bisection(const int *keys, int key) {
    int low = 0, high = KEYS;
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

NOT_INLINED char *reply_make(int place) {
    char *reply = allocate(REPLY_BYTES);
    snprintf(reply, REPLY_BYTES, "%d", place);
    return reply;
}

NOT_INLINED unsigned reply_sign(const char *reply) {
    unsigned signature = 0;
    for (int round = 0; round < 1000; round++)
        for (const char *digit = reply; *digit; digit++)
            signature = signature * 31 + (unsigned)*digit;
    return signature;
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the replies are the leak that a guide finds
NOT_INLINED unsigned batch_answer(const int *keys, const int *queries, Find *find) {
    unsigned signatures = 0;
    for (int at = 0; at < QUERIES; at++)
        signatures += reply_sign(reply_make(find(keys, queries[at])));
    return signatures;
}
// NOLINTEND(clang-analyzer-unix.Malloc)

int main(int argc, char **argv) {
    Find *find = argc > 1 && strcmp(argv[1], "--bisect") == 0 ? find_by_bisection : find_by_scan;
    int *keys = keys_make(), queries[QUERIES];
    unsigned signatures = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        queries_fetch(queries, batch);
        signatures += batch_answer(keys, queries, find);
    }
    printf("%u\n", signatures);
    free(keys);
    return 0;
}
