/* One message a thread. It lives on the heap: the library's thread-local block is in the space that
 * dlopen reserves for all libraries, and so must stay tiny. */
#include "base/last_error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <scopetab/scopetab.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static bool have_key;

static void key_create(void) {
    have_key = pthread_key_create(&key, free) == 0;
}

static char *message_get(void) {
    pthread_once(&once, key_create);
    return have_key ? pthread_getspecific(key) : NULL;
}

int last_error_set(const Error *error) {
    char *before = message_get(), *message = strdup(error->message);
    free(have_key && pthread_setspecific(key, message) == 0 ? before : message);
    return -1;
}

const char *sctab_error(void) {
    const char *message = message_get();
    return message ? message : "";
}
