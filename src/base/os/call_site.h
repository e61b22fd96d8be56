/* Platform layer: what the tables for C++ exceptions say about a call in loaded code. */
#ifndef BASE_OS_CALL_SITE_H
#define BASE_OS_CALL_SITE_H

#include "base/util.h"

typedef struct CallSite {
    uintptr_t function;    /* the start of the machine function that holds the call; 0 if unknown */
    uintptr_t landing_pad; /* where an exception from the call goes, as an offset; 0 for nowhere */
    unsigned catches;      /* the catch clauses around the call, inlined functions' included */
    bool cleans_up;        /* it has both catch clauses and destructors to run */
} CallSite;

/* It takes the loader's lock, as throwing an exception does. */
CallSite call_site_find(uintptr_t return_address);

#endif
