/* The table of live tensors, against a plain array of them. */
#include "support/unit.h"

#include <scopetab/scopetab.h>

#include "source/torch/tensor_blocks.h"

enum { BLOCKS = 3000 };

static char addresses[BLOCKS];

static int64_t total(const char *field) {
    sctab_table *table = sctab_query(NULL, NULL);
    require(table);
    int64_t value = sctab_table_integer(table, SCTAB_TOTALS, field);
    sctab_table_free(table);
    return value;
}

TEST(every_free_finds_its_block_while_the_table_grows_and_closes_gaps) {
    static int64_t sizes[BLOCKS];
    uint64_t seed = 1;
    int64_t level_bytes = 0, peak_bytes = 0;
    assert_int_equal(sctab_start(NULL), 0);
    for (int i = 0; i < 100000; i++) {
        size_t at = random_next(&seed) % BLOCKS;
        level_bytes -= sizes[at];
        sizes[at] = sizes[at] ? 0 : 1 + random_next(&seed) % 5000;
        level_bytes += sizes[at];
        peak_bytes = level_bytes > peak_bytes ? level_bytes : peak_bytes;
        if (sizes[at])
            tensor_block_allocated(SCTAB_DEVICE, &addresses[at], (size_t)sizes[at]);
        else
            tensor_block_freed(SCTAB_DEVICE, &addresses[at]);
    }
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(total("device_mem_bytes"), level_bytes);
    assert_int_equal(total("device_tensor_peak_bytes"), peak_bytes);
}

TEST(a_block_counts_once_and_only_in_the_recording_that_allocated_it) {
    assert_int_equal(sctab_start(NULL), 0);
    tensor_block_allocated(SCTAB_HOST, &addresses[0], 1000);
    assert_int_equal(sctab_reset(), 0);
    tensor_block_freed(SCTAB_HOST, &addresses[0]);
    /* While torch.profiler tracks memory, PyTorch reports each host block in two ways. */
    sctab_begin("operator");
    tensor_block_allocated(SCTAB_HOST, &addresses[1], 30);
    tensor_block_allocated(SCTAB_HOST, &addresses[1], 30);
    sctab_end();
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(total("cpu_mem_bytes"), 30);
    assert_int_equal(total("cpu_tensor_peak_bytes"), 30);
    sctab_table *table = sctab_query(NULL, NULL);
    require(table);
    assert_int_equal(sctab_table_integer(table, 0, "cpu_allocated_bytes"), 30);
    sctab_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_free_finds_its_block_while_the_table_grows_and_closes_gaps),
        cmocka_unit_test(a_block_counts_once_and_only_in_the_recording_that_allocated_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
