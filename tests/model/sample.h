/* Seeded profiles that use every part of the model, and ways to compare two. */
#ifndef TESTS_MODEL_SAMPLE_H
#define TESTS_MODEL_SAMPLE_H

#include "model/profile.h"

/* One process of rank `seed`, with two threads and about `nodes` nodes. */
Profile *sample_profile(uint64_t seed, size_t nodes, bool timeline);

/* The report for the options, and the bytes of the .sctab file. The caller frees each. */
char *sample_report(const Profile *profile, const char *options);
uint8_t *sample_encode(const Profile *profile, size_t *size_bytes);

void assert_same_report(const Profile *a, const Profile *b, const char *options);

#endif
