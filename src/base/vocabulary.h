/* Names and numbers that the recording side writes and the analysing side reads. Neither side
 * includes the other, so they stand here. */
#ifndef BASE_VOCABULARY_H
#define BASE_VOCABULARY_H

/* The name of the mark that ends each step of a recording. */
#define STEP_MARK "[step]"

/* The name of the mark that comes just before the STEP_MARK of a step that was not traced. */
#define UNTRACED_MARK "[untraced step]"

/* The numbers are stored in .sctab files. */
typedef enum WaitKind {
    WAIT_STREAM_FOR_EVENT, /* as in cudaStreamWaitEvent: later work on `stream` waits */
    WAIT_HOST_FOR_EVENT,   /* as in cudaEventSynchronize */
    WAIT_HOST_FOR_STREAM,  /* as in cudaStreamSynchronize, on `stream` */
    WAIT_HOST_FOR_DEVICE,  /* as in cudaDeviceSynchronize */
    WAIT_KINDS
} WaitKind;

#endif
