/* What only the command can know about functions, through libdw. */
#ifndef COLLECT_SYMBOLS_SYMBOLS_H
#define COLLECT_SYMBOLS_SYMBOLS_H

/* From now on, functions' names are also looked up with libdw, if this build has it. */
void symbols_install(void);

#endif
