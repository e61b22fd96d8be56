/* Growable arrays. A zeroed VEC(T) is empty. Growth gives false or NULL when memory runs out. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdlib.h>

#include "base/util.h"

#define VEC(T)                                                                                     \
    struct {                                                                                       \
        T *items; /* NOLINT(bugprone-macro-parentheses) */                                         \
        size_t count, capacity;                                                                    \
    }

/* For the macros below. `items` is the address of the array's pointer. */
bool vec_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes);

/* Makes room for `needed` items in all. */
#define vec_reserve(vec, needed)                                                                   \
    ((needed) <= (vec)->capacity ||                                                                \
     vec_grow(&(vec)->items, &(vec)->capacity, (needed), sizeof *(vec)->items))

/* Appends a value, which may be a compound literal. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1) &&                                                         \
     ((vec)->items[(vec)->count] = (__VA_ARGS__), ++(vec)->count))

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Declares `item` as a pointer to each element. The array must not grow meanwhile. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(&*(vec)->items) item = (vec)->items; /* NOLINT(bugprone-macro-parentheses) */  \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#endif
