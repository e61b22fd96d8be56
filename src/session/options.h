/* The recording options: one table behind the flags of `scopetab run` and the environment
 * variables. */
#ifndef SESSION_OPTIONS_H
#define SESSION_OPTIONS_H

#include <scopetab/scopetab.h>

#include "base/option.h"
#include "record/recording.h"

/* Its target is an sctab_options. `run` checks each value, then hands it to the program in the
 * option's variable. */
extern const Option record_options[];

/* Sets each option whose variable is set, unless `options` has it already. */
bool record_options_inherit(sctab_options *options, Error *error);

/* Checks the options, and fills in the limits, with their defaults, and the mode. */
bool record_options_settle(const sctab_options *options, RecordingSettings *settings, Error *error);

#endif
