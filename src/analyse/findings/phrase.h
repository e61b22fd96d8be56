/* Figures and names as they read in a sentence. */
#ifndef ANALYSE_FINDINGS_PHRASE_H
#define ANALYSE_FINDINGS_PHRASE_H

#include "analyse/findings/explanation.h"
#include "base/decimal.h"

/* Three digits: "12.3 ms" and "1.50 MiB". Shares are whole, as in "42%". */
NumberText phrase_time(int64_t time_ns);
NumberText phrase_bytes(int64_t bytes);
NumberText phrase_share(int64_t part, int64_t whole);

/* These texts last as long as the explanation, and are empty when memory runs out. */
const char *phrase(Explanation *explanation, const char *format, ...) PRINTF_LIKE(2);
/* Cut to a length that suits a sentence. */
const char *phrase_name(Explanation *explanation, const Names *names, NameId name);
/* "a (40%), b (12%) and c (5%)", for names of the facts. */
const char *phrase_top(Explanation *explanation, const NameTime top[TOP_NAMES], int64_t whole_ns);

#endif
