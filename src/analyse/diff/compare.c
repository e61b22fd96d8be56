/* The rows and runs of a comparison. */
#include "analyse/diff/compare.h"

#include <string.h>

#include "base/hash.h"

const RowFigures *run_row(const RunFigures *run, size_t row) {
    static const RowFigures absent;
    return row < run->rows.count ? &run->rows.items[row] : &absent;
}

uint32_t comparison_row(Comparison *comparison, RowKey key) {
    uint64_t hash = hash_numbers((uint64_t)key.parent << 32 | key.name, key.kind);
    INDEX_EACH (row, &comparison->index, hash)
        if (memcmp(&comparison->rows.items[row], &key, sizeof key) == 0)
            return row;
    uint32_t row = (uint32_t)comparison->rows.count;
    bool ok = key.name != NAME_NONE && row != ROW_NONE && vec_push(&comparison->rows, key) &&
              index_add(&comparison->index, hash, row);
    return ok ? row : ROW_NONE;
}

bool comparison_has_on_cpu(const Comparison *comparison) {
    for (Side side = 0; side < SIDES; side++)
        VEC_EACH (run, &comparison->runs[side])
            if (!run->has_on_cpu)
                return false;
    return true;
}

void comparison_free(Comparison *comparison) {
    for (Side side = 0; side < SIDES; side++) {
        VEC_EACH (run, &comparison->runs[side]) {
            VEC_EACH (sample, &run->rows)
                for (Figure figure = 0; figure < JUDGED_FIGURES; figure++)
                    timing_free(&sample->calls[figure]);
            vec_free(&run->rows);
        }
        vec_free(&comparison->runs[side]);
    }
    vec_free(&comparison->rows);
    index_free(&comparison->index);
    profile_free(comparison->notes);
}
