/* An arena as a list of blocks that grow to a megabyte. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ArenaBlock {
    struct ArenaBlock *previous;
    _Alignas(16) char bytes[];
};

static char *arena_take(Arena *arena, size_t size_bytes, size_t alignment) {
    size_t at = (arena->used_bytes + alignment - 1) & ~(alignment - 1);
    if (size_bytes > SIZE_MAX / 2)
        return NULL;
    if (!arena->block || at + size_bytes > arena->size_bytes) {
        size_t block_bytes = max_u64(size_bytes, min_u64(arena->size_bytes * 2 + 4096, 1 << 20));
        struct ArenaBlock *block = calloc(1, sizeof *block + block_bytes);
        if (!block)
            return NULL;
        block->previous = arena->block;
        *arena = (Arena){block, 0, block_bytes};
        at = 0;
    }
    arena->used_bytes = at + size_bytes;
    return arena->block->bytes + at;
}

void *arena_alloc(Arena *arena, size_t size_bytes) {
    return arena_take(arena, size_bytes, 16);
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    char *copy = arena_take(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : arena_take(arena, (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_free(Arena *arena) {
    while (arena->block) {
        struct ArenaBlock *previous = arena->block->previous;
        free(arena->block);
        arena->block = previous;
    }
    *arena = (Arena){0};
}
