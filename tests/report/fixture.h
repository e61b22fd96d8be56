/* Profiles built by hand, and their reports as text. */
#ifndef TESTS_REPORT_FIXTURE_H
#define TESTS_REPORT_FIXTURE_H

#include "support/unit.h"

#include "model/profile.h"

/* Replaces the current profile with one whose session lasts `wall_ns`. */
Profile *fresh_profile(int64_t wall_ns);
uint32_t add_process(int64_t pid, int32_t rank);
/* Gives the thread's root. */
NodeId add_thread(uint32_t process, int64_t tid, const char *name);
/* Adds one call. A span's time is taken from its parent's self time. */
NodeId add_call(NodeId parent, NodeKind kind, const char *name, int64_t total_ns);
NodeId add_scope(NodeId parent, const char *name, int64_t total_ns);
Node *node_at(NodeId id);

/* The current profile's report, or "error: " and the message. Each text lasts until the next. */
const char *report_text(const char *options);
/* The named fields of each row, as in "a 1 2; b 3 4". An absent one is "-". */
const char *report_fields(const char *options, const char *keys);

#define expect(options, keys, rows) assert_string_equal(report_fields(options, keys), rows)

void assert_contains(const char *text, const char *part);

/* A group teardown. */
int fixture_free(void **state);

#endif
