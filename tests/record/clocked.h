/* Sessions under a clock that the test moves, and looking up what they recorded. */
#ifndef TESTS_RECORD_CLOCKED_H
#define TESTS_RECORD_CLOCKED_H

#include "support/unit.h"

#include <scopetab/scopetab.h>

#include "base/util.h"

/* Starts a session. The arguments are designated fields of sctab_options. */
#define START(...) clocked_start((sctab_options){.size = sizeof(sctab_options), __VA_ARGS__})
#define CLOCKED_TEST(name) cmocka_unit_test_teardown(name, clocked_stop)

void clocked_start(sctab_options options);
int clocked_stop(void **state);

/* How far each read moves the clock, until the end of the test. */
extern uint64_t clock_cost_ns;

void pass(uint64_t duration_ns);
/* One call of sctab_begin and sctab_end that lasts so long. */
void spend(const char *name, uint64_t duration_ns);
void on_another_thread(void *(*function)(void *), void *argument);

/* A field of the first row with this name in a snapshot, or of the totals for a NULL name; -1 if
 * there is no such row. `options` are the report's. */
int64_t figure_in(const char *options, const char *name, const char *field);
int64_t figure(const char *name, const char *field);

void assert_row(const char *name, int64_t calls, int64_t total_ns, int64_t self_ns);
/* All warnings as "code=count code=count", in the order of their codes. */
void assert_warnings(const char *expected);

#endif
