/* Reading a thread's Python frames and open scopes. The same code serves the signal handler, which
 * reads its own process, and `run`, which reads a blocked thread from outside.
 *
 * No pointer is trusted, since a frame may be half built. Nothing here allocates, locks or calls
 * the C library. */
#ifndef RECORD_SAMPLES_READERS_NAMED_FRAMES_H
#define RECORD_SAMPLES_READERS_NAMED_FRAMES_H

#include "record/samples/ring.h"

enum {
    PYTHON_FRAMES_MAX = 1024,
    SCOPE_FRAMES_MAX = 256,
    NAME_TEXT_MAX_BYTES = 1024,
    NAME_LINES_MAX_BYTES = 8192
};

/* Room for one thread's result. It is too large for a signal handler's stack. */
typedef struct NamedFrames {
    uint32_t python_count, scope_count;
    NamedFrame frames[PYTHON_FRAMES_MAX + SCOPE_FRAMES_MAX]; /* as in a RingSample */
    _Alignas(8) char name[sizeof(RingName) + 2 * NAME_TEXT_MAX_BYTES + NAME_LINES_MAX_BYTES];
} NamedFrames;

typedef struct FrameReader {
    /* Copies memory of the sampled process. False if it cannot be read. */
    bool (*read)(struct FrameReader *reader, uint64_t address, void *out, size_t size_bytes);
    bool (*knows_name)(struct FrameReader *reader, uint64_t key);
    /* Of the name's RingRecord, only `size_bytes` is set. */
    void (*learn_name)(struct FrameReader *reader, const RingName *name);
    NamedFrames *out;
} FrameReader;

/* 0 if it cannot be read. */
static inline uint64_t reader_word(FrameReader *reader, uint64_t address) {
    uint64_t word = 0;
    return reader->read(reader, address, &word, sizeof word) ? word : 0;
}

/* Where one CPython keeps things. The last group are offsets into its structs. */
typedef struct PythonLayout {
    uint32_t minor;              /* 0 if there is no Python that can be read */
    uint32_t kind_shift;         /* of the `kind` bits in a string's state */
    uint64_t runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
    uint64_t runtime_interpreters, interpreter_next, interpreter_threads;
    uint64_t thread_next, thread_id, thread_frame, thread_cframe, cframe_frame, cframe_previous;
    uint64_t frame_previous, frame_code, frame_instruction, frame_entry;
    uint64_t code_name, code_file, code_first_line, code_lines, code_instructions;
    uint64_t object_type, bytes_size, bytes_data, string_state, string_length, string_data;
} PythonLayout;

/* For CPython 3.`minor`. False, with layout->minor 0, unless that is 3.10 to 3.14. */
bool python_layout_find(PythonLayout *layout, FrameReader *reader, uint32_t minor, uint64_t runtime,
                        uint64_t code_type);

/* The address of a thread's PyThreadState, or 0. Python 3.10 keeps no thread ids, so there the
 * thread is known by its stack pointer. */
uint64_t python_thread_find(const PythonLayout *layout, FrameReader *reader, int64_t tid,
                            uint64_t stack_pointer);

/* Fills reader->out, in this order. `thread_state` and `innermost_scope` may be 0. */
void python_frames_read(const PythonLayout *layout, FrameReader *reader, uint64_t thread_state);
void scope_frames_read(FrameReader *reader, uint64_t innermost_scope);

#endif
