/* Platform layer: calling dlopen and dlsym without disturbing the program's dlerror().
 *
 * Each such call clears the thread's pending error, and frees the text that dlerror last gave. A
 * hook can run between the program's failed dlopen and its dlerror, or while it holds that text. */
#ifndef BASE_OS_LOADER_ERROR_H
#define BASE_OS_LOADER_ERROR_H

typedef struct LoaderError {
    void **slot; /* where the C library keeps this thread's; NULL before glibc 2.34 */
    void *programs;
} LoaderError;

/* Between the two, the thread has an error state of its own. They nest, and keep errno. */
LoaderError loader_error_set_aside(void);
void loader_error_restore(LoaderError aside);

#endif
