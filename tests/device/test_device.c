/* The public device interface, as a bridge to another runtime would use it. */
#include "support/unit.h"

#include <pthread.h>
#include <string.h>

#include <scopetab/device.h>

#include "session/session.h"

static void session_begin(uint32_t flags) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = flags;
    assert_int_equal(sctab_start(&options), 0);
}

static sctab_launch launch_in(const char *scope) {
    sctab_begin(scope);
    sctab_launch launch = sctab_device_launch();
    sctab_end();
    return launch;
}

static sctab_work kernel(const char *name, uint64_t start_ns, uint64_t end_ns) {
    sctab_work work = SCTAB_WORK_INIT;
    work.name = name;
    work.start_ns = start_ns;
    work.end_ns = end_ns;
    return work;
}

static void complete(sctab_launch launch, const char *name, uint64_t duration_ns) {
    sctab_work work = kernel(name, 1000, 1000 + duration_ns);
    sctab_device_complete(launch, &work);
}

/* 0 for a row that is absent. A NULL name means the totals. */
static int64_t figure(const char *options, const char *name, const char *field) {
    sctab_table *table = sctab_query(NULL, options);
    require(table);
    int64_t value = name ? 0 : sctab_table_integer(table, SCTAB_TOTALS, field);
    for (size_t row = 0; name && row < sctab_table_rows(table); row++)
        if (strcmp(sctab_table_text(table, row, "name"), name) == 0)
            value = sctab_table_integer(table, row, field);
    sctab_table_free(table);
    return value;
}

static uint64_t warning_count(const char *code) {
    sctab_profile *snapshot = sctab_snapshot();
    require(snapshot);
    const Profile *profile = profile_of(snapshot);
    uint64_t count = 0;
    VEC_EACH (warning, &profile->warnings)
        if (strcmp(profile_text(profile, warning->code), code) == 0)
            count = warning->count;
    sctab_profile_free(snapshot);
    return count;
}

TEST(work_is_self_time_of_its_scope_and_total_time_of_those_around_it) {
    session_begin(0);
    sctab_begin("outer");
    sctab_launch own = sctab_device_launch(), inner = launch_in("inner");
    sctab_end();
    complete(inner, "gemm", 300);
    complete(own, "relu", 100);
    complete(inner, "gemm", 600);
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(figure(NULL, "outer", "self_device_ns"), 100);
    assert_int_equal(figure(NULL, "outer", "device_total_ns"), 1000);
    assert_int_equal(figure(NULL, "inner", "self_device_ns"), 900);
    assert_int_equal(figure(NULL, "inner", "calls"), 1);
    assert_int_equal(figure("--view kernels", "gemm", "calls"), 2);
    assert_int_equal(figure("--view kernels", NULL, "self_device_ns"), 1000);
}

static void *launcher_run(void *launch) {
    *(sctab_launch *)launch = launch_in("gone");
    return NULL;
}

static void *completer_run(void *launch) {
    for (int i = 0; i < 1000; i++)
        complete(*(sctab_launch *)launch, "late", 7);
    return NULL;
}

TEST(any_threads_may_complete_the_launch_of_one_that_has_exited) {
    session_begin(0);
    sctab_launch launch;
    pthread_t threads[4];
    pthread_create(&threads[0], NULL, launcher_run, &launch);
    pthread_join(threads[0], NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, completer_run, &launch);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(figure(NULL, "gone", "self_device_ns"), 28000);
}

TEST(launches_stay_good_when_exited_threads_are_folded_together) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.max_threads = 4;
    assert_int_equal(sctab_start(&options), 0);
    sctab_launch launches[50];
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, launcher_run, &launches[i]);
        pthread_join(thread, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(launches); i++)
        complete(launches[i], "late", 10);
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(figure(NULL, "gone", "self_device_ns"), 500);
}

TEST(work_with_no_scope_or_no_launch_is_unattributed) {
    session_begin(0);
    complete(sctab_device_launch(), "bare", 40);
    complete((sctab_launch){{0, 0}}, "orphan", 2);
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(figure(NULL, "[unattributed]", "self_device_ns"), 42);
    assert_int_equal(figure(NULL, NULL, "unattributed_device_ns"), 42);
}

TEST(only_work_that_this_recording_launched_counts) {
    sctab_launch unrecorded = launch_in("scope");
    session_begin(0);
    sctab_launch earlier = launch_in("scope");
    assert_int_equal(sctab_stop(), 0);
    session_begin(0);
    sctab_launch forgotten = launch_in("scope");
    assert_int_equal(sctab_reset(), 0);
    sctab_launch kept = launch_in("scope");
    assert_int_equal(sctab_pause(), 0);
    sctab_launch paused = launch_in("scope");
    complete(kept, "k", 1);
    assert_int_equal(sctab_resume(), 0);
    complete(unrecorded, "k", 10);
    complete(earlier, "k", 100);
    complete(forgotten, "k", 1000);
    complete(paused, "k", 10000);
    assert_int_equal(sctab_stop(), 0);
    complete(kept, "k", 100000);
    assert_int_equal(figure(NULL, NULL, "self_device_ns"), 1);
}

TEST(untimed_and_invalid_work_is_counted_and_adds_no_time) {
    session_begin(0);
    sctab_launch launch = launch_in("scope");
    sctab_work works[] = {kernel("untimed", 0, 0), kernel("backwards", 9, 8), kernel("kind", 1, 2),
                          kernel("device", 1, 2), kernel("size", 1, 2)};
    works[2].kind = 3;
    works[3].device = 256;
    works[4].size = 4;
    for (size_t i = 0; i < COUNT_OF(works); i++)
        sctab_device_complete(launch, &works[i]);
    sctab_device_complete(launch, NULL);
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(figure(NULL, NULL, "self_device_ns"), 0);
    assert_int_equal(warning_count("device_untimed"), 1);
    assert_int_equal(warning_count("bad_argument"), 5);
}

TEST(a_copy_keeps_its_bytes_and_its_name_is_copied) {
    session_begin(0);
    char name[] = "upload";
    sctab_work work = kernel(name, 5, 105);
    work.kind = SCTAB_COPY;
    work.moved_bytes = UINT64_C(5) << 30;
    sctab_device_complete(launch_in("scope"), &work);
    memset(name, 'x', sizeof name - 1);
    assert_int_equal(sctab_stop(), 0);
    assert_int_equal(figure("--view kernels", "upload", "moved_bytes"), INT64_C(5) << 30);
}

/* Two pieces of work 1,000 ns apart on our clock, which the device's clock puts far apart. */
TEST(a_mapped_clock_moves_work_and_changes_no_duration) {
    session_begin(SCTAB_TIMELINE);
    uint64_t now_ns = sctab_now_ns();
    sctab_work first = kernel("k", 500, 700), second = kernel("k", UINT64_MAX - 300, UINT64_MAX);
    first.device = second.device = 3;
    sctab_device_clock(3, 400, now_ns);
    sctab_device_complete(launch_in("scope"), &first);
    sctab_device_clock(3, UINT64_MAX - 300, now_ns + 1300);
    sctab_device_complete(launch_in("scope"), &second);
    assert_int_equal(sctab_stop(), 0);
    sctab_table *table = sctab_query(NULL, "--view gpu");
    require(table && sctab_table_rows(table) == 1);
    assert_int_equal(sctab_table_integer(table, 0, "busy_ns"), 500);
    assert_int_equal(sctab_table_integer(table, 0, "idle_ns"), 1000);
    sctab_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_is_self_time_of_its_scope_and_total_time_of_those_around_it),
        cmocka_unit_test(any_threads_may_complete_the_launch_of_one_that_has_exited),
        cmocka_unit_test(launches_stay_good_when_exited_threads_are_folded_together),
        cmocka_unit_test(work_with_no_scope_or_no_launch_is_unattributed),
        cmocka_unit_test(only_work_that_this_recording_launched_counts),
        cmocka_unit_test(untimed_and_invalid_work_is_counted_and_adds_no_time),
        cmocka_unit_test(a_copy_keeps_its_bytes_and_its_name_is_copied),
        cmocka_unit_test(a_mapped_clock_moves_work_and_changes_no_duration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
