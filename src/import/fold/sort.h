/* A stable sort for arrays that are mostly in order already, as events are: it is near linear on a
 * few ordered runs and needs spare memory only where they interleave. qsort is neither. */
#ifndef IMPORT_FOLD_SORT_H
#define IMPORT_FOLD_SORT_H

#include <string.h>

#include "base/vec.h"

/* Defines `bool name(T *items, size_t count)`, which is false when memory runs out.
 * `before(a, b)` takes pointers, and is false for items that tie. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SORT_DEFINE(name, T, before)                                                               \
    typedef VEC(T) name##_Spare;                                                                   \
                                                                                                   \
    /* The first item that is after `item` or, without `ties_stay`, is not before it. */           \
    static T *name##_place(T *from, const T *end, const T *item, bool ties_stay) {                 \
        for (size_t span = (size_t)(end - from), half; half = span / 2, span;) {                   \
            bool stays = ties_stay ? !before(item, from + half) : before(from + half, item);       \
            from += stays ? half + 1 : 0;                                                          \
            span = stays ? span - half - 1 : half;                                                 \
        }                                                                                          \
        return from;                                                                               \
    }                                                                                              \
                                                                                                   \
    /* Leaves both ends that are in place already, and sets the shorter side aside. */             \
    static bool name##_merge(T *left, T *right, T *end, name##_Spare *spare) {                     \
        end = name##_place(right, end, right - 1, false);                                          \
        left = name##_place(left, right, right, true);                                             \
        bool forward = right - left <= end - right;                                                \
        size_t count = (size_t)(forward ? right - left : end - right);                             \
        if (!count || !vec_reserve(spare, count))                                                  \
            return !count;                                                                         \
        T *low = memcpy(spare->items, forward ? left : right, count * sizeof(T));                  \
        T *high = low + count;                                                                     \
        while (forward && low < high && right < end)                                               \
            *left++ = before(right, low) ? *right++ : *low++;                                      \
        while (!forward && low < high && left < right)                                             \
            *--end = before(high - 1, right - 1) ? *--right : *--high;                             \
        memcpy(left, low, (size_t)(high - low) * sizeof(T));                                       \
        return true;                                                                               \
    }                                                                                              \
                                                                                                   \
    /* The end of the ordered run at `start`, made 16 long by insertion if it is shorter. */       \
    static size_t name##_run(T *items, size_t start, size_t count) {                               \
        size_t end = start + 1;                                                                    \
        for (; end < count; end++) {                                                               \
            if (!before(items + end, items + end - 1))                                             \
                continue;                                                                          \
            if (end - start >= 16)                                                                 \
                break;                                                                             \
            T item = items[end];                                                                   \
            size_t at = end;                                                                       \
            for (; at > start && before(&item, items + at - 1); at--)                              \
                items[at] = items[at - 1];                                                         \
            items[at] = item;                                                                      \
        }                                                                                          \
        return end;                                                                                \
    }                                                                                              \
                                                                                                   \
    /* Runs are merged as a binary counter carries, so each item is merged log(runs) times. */     \
    static bool name(T *items, size_t count) {                                                     \
        name##_Spare spare = {0};                                                                  \
        size_t starts[65], depth = 0, runs = 0;                                                    \
        bool ok = true;                                                                            \
        for (size_t end = 0; ok && end < count;) {                                                 \
            starts[depth++] = end;                                                                 \
            end = name##_run(items, end, count);                                                   \
            for (size_t carry = ++runs; ok && depth > 1 && (!(carry & 1) || end == count);         \
                 carry /= 2, depth--)                                                              \
                ok = name##_merge(items + starts[depth - 2], items + starts[depth - 1],            \
                                  items + end, &spare);                                            \
        }                                                                                          \
        vec_free(&spare);                                                                          \
        return ok;                                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
