/* The events' sort against qsort, with each item's first position to break ties. */
#include "support/unit.h"

#include "import/fold/sort.h"

typedef struct Item {
    uint32_t key, position;
} Item;

static bool item_before(const Item *a, const Item *b) {
    return a->key < b->key;
}

SORT_DEFINE(items_sort, Item, item_before)

static int item_compare(const void *left, const void *right) {
    const Item *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->position, b->position);
}

TEST(runs_of_any_length_are_sorted_and_ties_keep_their_order) {
    static Item ours[1000], theirs[1000];
    uint64_t seed = 3;
    for (uint32_t count = 0; count < COUNT_OF(ours); count += 1 + count / 50) {
        for (uint32_t run = 1; run < 1000; run *= 5) {
            for (uint32_t i = 0, key = 0; i < count; i++) {
                key = random_next(&seed) % run ? key + random_next(&seed) % 2
                                               : random_next(&seed) % 100;
                ours[i] = theirs[i] = (Item){key, i};
            }
            assert_true(items_sort(ours, count));
            qsort(theirs, count, sizeof *theirs, item_compare);
            assert_memory_equal(ours, theirs, count * sizeof *ours);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_of_any_length_are_sorted_and_ties_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
