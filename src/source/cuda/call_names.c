/* One table of name patterns; the first that matches decides. */
#include "source/cuda/call_names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/cuda_names.h"

static const struct {
    const char *pattern;
    CallRole role;
} rules[] = {
    {"cuLaunchKernel*", CALL_KERNEL},
    {"cuLaunchCooperativeKernel", CALL_KERNEL},
    {"cuGraphLaunch", CALL_GRAPH},
    {"cuStreamBeginCapture*", CALL_BEGINS_CAPTURE},
    {"cuStreamBeginRecapture*", CALL_BEGINS_CAPTURE},
    {"cuStreamEndCapture*", CALL_ENDS_CAPTURE},
    {"cuStreamDestroy", CALL_ENDS_STREAM},
    {"cuGraphExecUpdate", CALL_UPDATES_GRAPH},
    {"cuCtxDestroy", CALL_ENDS_CONTEXT},
    {"cuDevicePrimaryCtxReset", CALL_ENDS_CONTEXT},
    {"cudaDeviceReset", CALL_ENDS_CONTEXT},

    {"INVALID", CALL_IGNORED},
    {"cuInit", CALL_IGNORED}, /* injection begins inside it */
    {"*Get*", CALL_IGNORED},
    {"*Current", CALL_IGNORED},
    {"*CallConfiguration", CALL_IGNORED},
    {"*StreamIsCapturing", CALL_IGNORED},
    {"*ThreadExchangeStreamCaptureMode", CALL_IGNORED},
    {"cudaPeekAtLastError", CALL_IGNORED},
    {"cudaSetDevice", CALL_IGNORED},
    {"cudaRegister*", CALL_IGNORED},
    {"cudaUnregisterFatBinary", CALL_IGNORED},

    {"*Node*", CALL_PLAIN}, /* building a graph runs nothing */
    {"cuMemAlloc*", CALL_MEMORY},
    {"cuMemFree*", CALL_MEMORY},
    {"cuMemCreate", CALL_MEMORY},
    {"cuMemRelease", CALL_MEMORY},
    {"cuMemMap", CALL_MEMORY},
    {"cuMemUnmap", CALL_MEMORY},
    {"cuMemRetainAllocationHandle", CALL_MEMORY},
    {"*EventRecord*", CALL_WAIT},
    {"*CtxRecordEvent", CALL_WAIT},
    {"*WaitEvent", CALL_WAIT},
    {"*Synchronize", CALL_WAIT},
    {"*Launch*", CALL_WORK},
    {"*Memcpy*", CALL_WORK},
    {"*Memset*", CALL_WORK},
    {"*Prefetch*", CALL_WORK},
    {"*GraphUpload", CALL_WORK},
    {"*GraphInstantiate*", CALL_WORK},
    {"*Load*", CALL_WORK}, /* a module's variables are copied in */
};

CallRole call_classify(const char *cupti_name, char name[CALL_NAME_BYTES]) {
    size_t length;
    cupti_name = cuda_call_name(cupti_name, &length);
    snprintf(name, CALL_NAME_BYTES, "%.*s", (int)length, cupti_name);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (fnmatch(rules[i].pattern, name, 0) == 0)
            return rules[i].role;
    return CALL_PLAIN;
}
