/* Many small allocations that are freed together and never move. A zeroed Arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/error.h"
#include "base/util.h"

typedef struct Arena {
    struct ArenaBlock *block;
    size_t used_bytes, size_bytes;
} Arena;

/* Each gives NULL when memory runs out. Memory from arena_alloc is zeroed and aligned to 16. */
void *arena_alloc(Arena *arena, size_t size_bytes);
char *arena_text(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(Arena *arena);

#endif
