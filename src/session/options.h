/* The recording options: one table behind the flags of `scopetab run` and the environment
 * variables. */
#ifndef SESSION_OPTIONS_H
#define SESSION_OPTIONS_H

#include <scopetab/scopetab.h>

#include "base/error.h"
#include "record/recording.h"

typedef enum RecordValue { RECORD_FLAG, RECORD_COUNT32, RECORD_COUNT64, RECORD_TEXT } RecordValue;

typedef struct RecordOption {
    const char *flag;     /* without its dashes */
    const char *variable; /* a flag's is set to 1 */
    const char *argument; /* for --help; NULL for RECORD_FLAG */
    RecordValue value;
    size_t place; /* the bit of sctab_options.flags, or the field's offset */
    const char *help;
} RecordOption;

/* It ends with an entry whose flag is NULL. */
extern const RecordOption record_options[];

/* Keeps `text` itself where the option is text. */
bool record_option_set(sctab_options *options, const RecordOption *option, const char *text,
                       Error *error);
/* Sets each option whose variable is set, unless `options` has it already. */
bool record_options_inherit(sctab_options *options, Error *error);

/* Checks the options, and fills in the limits, with their defaults, and the mode. */
bool record_options_settle(const sctab_options *options, RecordingSettings *settings, Error *error);

#endif
