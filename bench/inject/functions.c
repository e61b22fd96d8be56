/* This file alone is built with -finstrument-functions. */
#include "functions.h"

#define EMPTY(name)                                                                                \
    static NOINLINE void name(void) {                                                              \
        __asm__ volatile("");                                                                      \
    }

EMPTY(empty)
EMPTY(excluded)

void call_empty(size_t count) {
    for (size_t i = 0; i < count; i++)
        empty();
}

void call_excluded(size_t count) {
    for (size_t i = 0; i < count; i++)
        excluded();
}

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL(X)                                                                                     \
    EIGHT(X, a) EIGHT(X, b) EIGHT(X, c) EIGHT(X, d) EIGHT(X, e) EIGHT(X, f) EIGHT(X, g) EIGHT(X, h)
#define ADDRESS(name) name,

ALL(EMPTY)

void call_children(size_t count) {
    static void (*const children[CHILDREN])(void) = {ALL(ADDRESS)};
    static __thread size_t offset;
    size_t first = offset += count;
    for (size_t i = 0; i < count; i++)
        children[order[(first + i) % ORDER]]();
}
