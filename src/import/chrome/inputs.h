/* An operator's inputs, from the JSON of its arguments. */
#ifndef IMPORT_CHROME_INPUTS_H
#define IMPORT_CHROME_INPUTS_H

#include "import/fold/trace.h"

/* For Trace.spell_inputs. */
bool inputs_spell(Trace *trace, EventType *type);

#endif
