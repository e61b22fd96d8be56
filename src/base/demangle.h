/* C++ symbols made readable by the C++ runtime's own demangler. Any thread may call these. */
#ifndef BASE_DEMANGLE_H
#define BASE_DEMANGLE_H

#include <stddef.h>

/* The length of a symbol without what linkers append: a version, or a number that makes a static
 * function's name unique under link-time optimisation. */
size_t symbol_source_length(const char *symbol);

/* The readable name, which the caller frees. NULL if the symbol is not a mangled one, if the
 * machine has no C++ runtime, or if memory runs out. It opens the runtime if need be. */
char *demangle(const char *symbol);

/* Adopts a runtime that the process has already loaded, and opens none. Once that has worked,
 * demangle never takes the loader's lock. */
void demangle_prepare(void);

/* A demangled name without its return type, template arguments, parameters and qualifiers. */
void function_bare_name(const char *name, char *bare, size_t size_bytes);

#endif
