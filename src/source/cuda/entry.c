/* The entry through which the driver brings scopetab into a program that was not linked with it. */
#include "session/session.h"
#include "source/cuda/cuda.h"
#include "source/hooks.h"

/* The driver calls this once, inside cuInit, in the library that CUDA_INJECTION64_PATH names. Any
 * answer but 1 is a failure, which is no reason to disturb the program. */
EXPORTED int InitializeInjection(void) {
    if (!cuda_started())
        session_attach_cuda();
    return 1;
}
