/* The layouts of CPython's structs, on 64-bit Linux. They are private, but fixed within a minor
 * version. From 3.13 on the interpreter publishes them, at the start of _PyRuntime. */
#include "record/samples/readers/named_frames.h"

#define DEBUG_OFFSETS_COOKIE UINT64_C(0x7970677562656478) /* "xdebugpy" */
#define DEBUG_OFFSETS_FREE_THREADED 16
#define FIELD(name) offsetof(PythonLayout, name)

/* For 3.10 to 3.12, each field's offset. For 3.13 and 3.14, where _Py_DebugOffsets holds that
 * offset. 0 where a version has no such field. */
static const struct {
    uint16_t field, by_version[5];
} offsets[] = {
    {FIELD(runtime_interpreters), {32, 40, 40, 40, 40}},
    {FIELD(interpreter_next), {0, 0, 0, 64, 64}},
    {FIELD(interpreter_threads), {8, 16, 72, 72, 72}},
    {FIELD(thread_next), {8, 8, 8, 168, 192}},
    {FIELD(thread_id), {0, 160, 144, 200, 224}},
    {FIELD(thread_frame), {24, 0, 0, 184, 208}},
    {FIELD(thread_cframe), {48, 56, 56, 0, 0}},
    {FIELD(cframe_frame), {0, 8, 0, 0, 0}},
    {FIELD(cframe_previous), {8, 16, 8, 0, 0}},
    {FIELD(frame_previous), {24, 48, 8, 232, 256}},
    {FIELD(frame_code), {32, 32, 0, 240, 264}},
    {FIELD(frame_instruction), {96, 56, 56, 248, 272}},
    {FIELD(frame_entry), {0, 68, 70, 264, 288}},   /* `is_entry` in 3.11, and later `owner` */
    {FIELD(code_name), {112, 128, 128, 296, 336}}, /* the qualified name, but for 3.10 */
    {FIELD(code_file), {104, 112, 112, 280, 320}},
    {FIELD(code_first_line), {40, 72, 68, 312, 352}},
    {FIELD(code_lines), {120, 136, 136, 304, 344}},
    {FIELD(code_instructions), {0, 184, 192, 344, 384}},
    {FIELD(object_type), {8, 8, 8, 360, 408}},
    {FIELD(bytes_size), {16, 16, 16, 520, 600}},
    {FIELD(bytes_data), {32, 32, 32, 528, 608}},
    {FIELD(string_state), {32, 32, 32, 544, 624}},
    {FIELD(string_length), {16, 16, 16, 552, 632}},
    {FIELD(string_data), {48, 48, 40, 560, 640}},
};

bool python_layout_find(PythonLayout *layout, FrameReader *reader, uint32_t minor, uint64_t runtime,
                        uint64_t code_type) {
    bool published = minor >= 13;
    layout->minor = 0;
    if (minor < 10 || minor > 14 || !runtime || !code_type ||
        (published && reader_word(reader, runtime) != DEBUG_OFFSETS_COOKIE))
        return false;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        uint64_t offset = offsets[i].by_version[minor - 10];
        *(uint64_t *)((char *)layout + offsets[i].field) =
            published && offset ? reader_word(reader, runtime + offset) : offset;
    }
    bool whole_byte = minor >= 14 && reader_word(reader, runtime + DEBUG_OFFSETS_FREE_THREADED);
    layout->kind_shift = whole_byte ? 8 : 2;
    layout->runtime = runtime;
    layout->code_type = code_type;
    layout->minor = minor;
    return true;
}

uint64_t python_thread_find(const PythonLayout *layout, FrameReader *reader, int64_t tid,
                            uint64_t stack_pointer) {
    enum { MOST_STEPS = 4096, NEAR_BYTES = 512 << 10 };
    uint64_t nearest = 0, nearest_bytes = NEAR_BYTES, steps = 0;
    uint64_t interpreter = reader_word(reader, layout->runtime + layout->runtime_interpreters);
    for (; interpreter && steps < MOST_STEPS; steps++) {
        uint64_t thread = reader_word(reader, interpreter + layout->interpreter_threads);
        for (; thread && steps < MOST_STEPS; steps++) {
            if (layout->thread_id &&
                reader_word(reader, thread + layout->thread_id) == (uint64_t)tid)
                return thread;
            /* A cframe lies on its thread's stack. */
            uint64_t cframe =
                layout->thread_cframe ? reader_word(reader, thread + layout->thread_cframe) : 0;
            if (cframe - stack_pointer < nearest_bytes) {
                nearest = thread;
                nearest_bytes = cframe - stack_pointer;
            }
            thread = reader_word(reader, thread + layout->thread_next);
        }
        interpreter = reader_word(reader, interpreter + layout->interpreter_next);
    }
    return nearest;
}
