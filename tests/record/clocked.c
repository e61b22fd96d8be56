/* A clock that stands still until the test moves it. */
#include "record/clocked.h"

#include <pthread.h>
#include <string.h>

#include "session/session.h"

static _Atomic uint64_t now_ns = 1000000;

uint64_t clock_cost_ns;

static uint64_t clock_read(void) {
    now_ns += clock_cost_ns;
    return now_ns;
}

void pass(uint64_t duration_ns) {
    now_ns += duration_ns;
}

void clocked_start(sctab_options options) {
    session_use_clock(clock_read);
    if (sctab_start(&options) != 0)
        fail_msg("%s", sctab_error());
}

int clocked_stop(void **state) {
    (void)state;
    sctab_stop();
    clock_cost_ns = 0;
    return 0;
}

void spend(const char *name, uint64_t duration_ns) {
    sctab_begin(name);
    pass(duration_ns);
    sctab_end();
}

void on_another_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, function, argument) == 0);
    pthread_join(thread, NULL);
}

int64_t figure_in(const char *options, const char *name, const char *field) {
    sctab_table *table = sctab_query(NULL, options);
    if (!table)
        fail_msg("%s", sctab_error());
    int64_t value = name ? -1 : sctab_table_integer(table, SCTAB_TOTALS, field);
    for (size_t row = sctab_table_rows(table); name && row-- > 0;)
        if (strcmp(sctab_table_text(table, row, "name"), name) == 0)
            value = sctab_table_integer(table, row, field);
    sctab_table_free(table);
    return value;
}

int64_t figure(const char *name, const char *field) {
    return figure_in("--columns stats,memory", name, field);
}

void assert_row(const char *name, int64_t calls, int64_t total_ns, int64_t self_ns) {
    long long got[] = {figure(name, "calls"), figure(name, "cpu_total_ns"),
                       figure(name, "self_cpu_ns")};
    if (got[0] != calls || got[1] != total_ns || got[2] != self_ns)
        fail_msg("%s has %lld calls, %lld total, %lld self", name, got[0], got[1], got[2]);
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

void assert_warnings(const char *expected) {
    sctab_profile *snapshot = sctab_snapshot();
    const Profile *profile = profile_of(snapshot);
    char each[16][64], all[sizeof each + 1] = "";
    require(profile && profile->warnings.count <= COUNT_OF(each));
    for (size_t i = 0; i < profile->warnings.count; i++)
        snprintf(each[i], sizeof each[i], "%s=%llu",
                 profile_text(profile, profile->warnings.items[i].code),
                 (unsigned long long)profile->warnings.items[i].count);
    qsort(each, profile->warnings.count, sizeof *each, by_text);
    for (size_t i = 0, used = 0; i < profile->warnings.count; i++)
        used += (size_t)sprintf(all + used, "%s%.63s", i ? " " : "", each[i]);
    sctab_profile_free(snapshot);
    assert_string_equal(all, expected);
}
