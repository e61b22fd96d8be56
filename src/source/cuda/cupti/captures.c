/* Captures are kept by stream, since destroying the stream ends one as cuStreamEndCapture does. */
#include "source/cuda/cupti/captures.h"

#include <pthread.h>

#include "base/vec.h"
#include "record/recorder.h"
#include "source/cuda/cupti/calls.h"

typedef struct Capture {
    CUstream stream;
    CUcontext context;
    pthread_t thread;
    sctab_launch start;
} Capture;

atomic_size_t captures_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(Capture) captures;

static bool state_lock(void) {
    pthread_mutex_lock(&lock);
    return thread_own_work_begin();
}

static void state_unlock(bool outermost) {
    captures_count = captures.count;
    if (!captures.count)
        vec_free(&captures);
    thread_own_work_end(outermost);
    pthread_mutex_unlock(&lock);
}

/* Every thread's default stream has the same handle. */
static bool capture_is_of(const Capture *capture, CUstream stream) {
    return capture->stream == stream &&
           (stream != CU_STREAM_PER_THREAD || pthread_equal(capture->thread, pthread_self()));
}

/* A capture that began before the session is not in the list. */
static void capture_remove(CUstream stream) {
    VEC_EACH (capture, &captures) {
        if (capture_is_of(capture, stream)) {
            *capture = captures.items[--captures.count];
            return;
        }
    }
}

void captures_call_exits(CallRole role, const CUpti_CallbackData *call) {
    CUresult result = *(const CUresult *)call->functionReturnValue;
    bool ends_in_failure = role == CALL_ENDS_CAPTURE &&
                           result != CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD &&
                           result != CUDA_ERROR_INVALID_VALUE;
    if (result != CUDA_SUCCESS && !ends_in_failure)
        return;
    /* The legacy default stream cannot be captured, so NULL means the thread's own. */
    CUstream stream = CALL_FIRST_ARGUMENT(CUstream, call);
    Capture capture = {stream ? stream : CU_STREAM_PER_THREAD, call->context, pthread_self(),
                       sctab_device_launch()};
    bool outermost = state_lock();
    capture_remove(capture.stream);
    if (role == CALL_BEGINS_CAPTURE)
        (void)vec_push(&captures, capture);
    state_unlock(outermost);
}

void captures_forget(CUcontext context) {
    bool outermost = state_lock();
    for (size_t i = captures.count; i-- > 0;)
        if (!context || captures.items[i].context == context)
            captures.items[i] = captures.items[--captures.count];
    state_unlock(outermost);
}

sctab_launch captures_start_on_thread(void) {
    sctab_launch start = {{0, 0}};
    pthread_mutex_lock(&lock);
    VEC_EACH (capture, &captures) {
        if (pthread_equal(capture->thread, pthread_self())) {
            start = capture->start;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return start;
}
