/* Replays a script from standard input through the double, one thread after another. Each line is a
 * letter, four numbers and a name: T starts a thread; B and E begin and end a scope; K, C and S are
 * a kernel, a copy and a memset, with their start, duration, stream and bytes. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <scopetab/scopetab.h>

#include "double.h"

static int symbol_compare(const void *a, const void *b) {
    return strcmp(a, b);
}

/* As CUPTI does, gives all of a kernel's records one copy of its name, which lasts. */
static const char *symbol_keep(const char *name) {
    static void *symbols;
    char **kept = tfind(name, &symbols, symbol_compare);
    return *(kept ? kept : (char **)tsearch(strdup(name), &symbols, symbol_compare));
}

static void line_play(char *line) {
    uint64_t numbers[4];
    char *name = line + 1;
    for (size_t i = 0; i < 4; i++)
        numbers[i] = strtoull(name, &name, 10);
    name++;
    name[strcspn(name, "\n")] = '\0';
    double_plan(numbers[0], numbers[1]);
    cudaStream_t stream = double_stream(numbers[2]);
    if (*line == 'B')
        sctab_begin(name);
    else if (*line == 'E')
        sctab_end();
    else if (*line == 'C')
        cudaMemcpyAsync(NULL, NULL, numbers[3], cudaMemcpyDeviceToDevice, stream);
    else if (*line == 'S')
        cudaMemsetAsync(NULL, 0, numbers[3], stream);
    else
        double_launch(&(DoubleKernel){.symbol = symbol_keep(name)}, numbers[2]);
}

static void *thread_play(void *unused) {
    char *line = NULL;
    size_t size_bytes = 0;
    while (getline(&line, &size_bytes, stdin) > 0 && *line != 'T')
        line_play(line);
    free(line);
    return unused;
}

int main(void) {
    while (!feof(stdin)) {
        pthread_t thread;
        pthread_create(&thread, NULL, thread_play, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
