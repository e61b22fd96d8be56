/* Option tables. One kind serves the commands' flags, the environment variables, the option strings
 * of the C API and the keywords of the Python package. A table fills one struct, its "target":
 *
 *   {"output", "FILE", "Write to FILE", OPTION_FIELD(Request, path, option_text), .letter = 'o'},
 *   {"strict", NULL, "Exit 1 on any warning", OPTION_FIELD(Request, strict, option_flag)},
 *   {"limit", "N", "Show N rows", .set = set_limit},    (set_limit gets the whole target)
 *   {0},
 */
#ifndef BASE_OPTION_H
#define BASE_OPTION_H

#include "base/arena.h"
#include "base/error.h"
#include "base/util.h"

/* Stores `value`, or returns false and says what it expected. A flag's value is "1" or "0". */
typedef bool OptionSetter(void *field, const char *value, Error *error);

typedef struct Option {
    const char *name;     /* without the dashes; NULL ends the table */
    const char *argument; /* the value's placeholder in the help; NULL for a flag, which has none */
    const char *help;     /* lines of at most 72 characters */
    OptionSetter *set;    /* NULL if only `variable` carries it, to code that reads that itself */
    size_t offset, size;  /* of the field in the target; with both 0, `set` gets the target */
    const char *variable; /* the environment variable that also sets it, or NULL */
    char letter;          /* its short form, or 0 */
    bool common;          /* --help shows it; the others are left to --help-all */
} Option;

#define OPTION_FIELD(Target, field, setter)                                                        \
    .set = (setter), .offset = offsetof(Target, field), .size = sizeof(((Target *)0)->field)

/* Setters for the usual types of field. */
OptionSetter option_text;     /* const char *: keeps the value itself, which must outlive it */
OptionSetter option_flag;     /* bool */
OptionSetter option_flag_off; /* bool, which a flag such as --no-cuda clears */
OptionSetter option_count;    /* uint64_t, 0 or more */
OptionSetter option_size32;   /* uint32_t, 1 or more, with an optional K, M or G (powers of 1024) */
OptionSetter option_size64;   /* uint64_t, likewise */

/* For setters: the value's position among choices such as "cpu|device", or -1 with the error. */
int option_choice(const char *value, const char *choices, Error *error);

/* NULL if the table, which may itself be NULL, has no such option. */
const Option *option_find(const Option *table, const char *name);

/* A NULL value turns a flag on. The error names the option and the value. */
bool option_apply(const Option *option, void *target, const char *value, Error *error);

/* Applies each option whose variable is set and not empty, unless its field is no longer zero. */
bool options_from_environment(const Option *table, void *target, Error *error);

/* Applies a text such as "--view tree --filter 'a b'", which may be NULL. The tables, up to a NULL,
 * share one target. The text's words go to `arena`. */
bool options_from_text(const Option *const *tables, void *target, const char *text, Arena *arena,
                       Error *error);

/* Whether the option is one of `names`, as in "format limit". */
bool option_is_listed(const Option *option, const char *names);

#endif
