/* Walking a thread's Python frames.
 *
 * One native call of the interpreter runs a group of Python frames: always one in 3.10, any number
 * later. Each such call keeps a struct on the native stack: a "cframe" up to 3.11, and an "entry
 * frame" from 3.12 on. Its address is the group's anchor, which places the group among the native
 * frames even when the interpreter has no symbols. */
#include "record/samples/readers/named_frames.h"

enum { HEADER_WORDS = 24, OWNER_IS_NATIVE_STACK = 3 };

/* The start of a struct, read in one piece. */
typedef struct Header {
    uint64_t words[HEADER_WORDS];
} Header;

static bool header_read(FrameReader *reader, uint64_t address, uint64_t last_offset, Header *out) {
    uint64_t size_bytes = last_offset / 8 * 8 + 8;
    return address % 8 == 0 && size_bytes <= sizeof *out &&
           reader->read(reader, address, out, size_bytes);
}

/* The field at an offset, in the low bits. */
static uint64_t header_field(const Header *header, uint64_t offset) {
    return header->words[offset / 8 % HEADER_WORDS] >> (offset % 8 * 8);
}

static uint32_t utf8_put(char *out, uint32_t point) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    uint32_t more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    out[0] = (char)(leads[more] | point >> 6 * more);
    for (uint32_t i = 1; i <= more; i++)
        out[i] = (char)(0x80 | (point >> 6 * (more - i) & 0x3F));
    return more + 1;
}

/* Writes a str as UTF-8, and gives its size; 0 if it cannot be read. */
static uint32_t string_read(const PythonLayout *layout, FrameReader *reader, uint64_t string,
                            char *out) {
    uint64_t state = reader_word(reader, string + layout->string_state) >> layout->kind_shift;
    uint64_t length = reader_word(reader, string + layout->string_length);
    uint64_t character_bytes = state & 7, data = string + layout->string_data;
    bool compact = state & 8, ascii = state & 16;
    if (!compact || !character_bytes || character_bytes > 4)
        return 0;
    if (ascii) {
        length = min_u64(length, NAME_TEXT_MAX_BYTES);
        return reader->read(reader, data, out, length) ? (uint32_t)length : 0;
    }
    data += layout->minor <= 11 ? 24 : 16; /* the further fields of a PyCompactUnicodeObject */
    uint32_t used = 0;
    for (uint64_t i = 0; i < length && used + 4 <= NAME_TEXT_MAX_BYTES; i++) {
        uint32_t point = 0;
        if (!reader->read(reader, data + i * character_bytes, &point, character_bytes))
            return 0;
        used += utf8_put(out + used, point);
    }
    return used;
}

static bool code_describe(const PythonLayout *layout, FrameReader *reader, const Header *code,
                          uint64_t key) {
    RingName *name = (RingName *)reader->out->name;
    char *at = name->bytes;
    at += name->name_bytes = string_read(layout, reader, header_field(code, layout->code_name), at);
    at += name->file_bytes = string_read(layout, reader, header_field(code, layout->code_file), at);
    uint64_t lines = header_field(code, layout->code_lines);
    uint64_t size = min_u64(reader_word(reader, lines + layout->bytes_size), NAME_LINES_MAX_BYTES);
    at += name->lines_bytes =
        reader->read(reader, lines + layout->bytes_data, at, size) ? (uint32_t)size : 0;
    name->record.size_bytes = (uint32_t)(at - (char *)name);
    name->key = key;
    name->first_line = (uint32_t)header_field(code, layout->code_first_line);
    name->python_minor = (uint16_t)layout->minor;
    name->style = 0;
    if (name->name_bytes)
        reader->learn_name(reader, name);
    return name->name_bytes;
}

static uint64_t key_mix(uint64_t key, uint64_t value) {
    key = (key ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return key ^ key >> 29;
}

/* 0 if there is no code object at the address. A freed one's address is soon used again, so the key
 * takes in what the object points at as well. */
static uint64_t code_key(const PythonLayout *layout, FrameReader *reader, uint64_t address) {
    Header code;
    if (!header_read(reader, address, layout->code_lines, &code) ||
        header_field(&code, layout->object_type) != layout->code_type)
        return 0;
    uint64_t key = key_mix(address, (uint32_t)header_field(&code, layout->code_first_line));
    key = key_mix(key, header_field(&code, layout->code_name));
    key = key_mix(key, header_field(&code, layout->code_file));
    key = key_mix(key, header_field(&code, layout->code_lines));
    key = key_mix(key, header_field(&code, layout->bytes_size)) | 1;
    return reader->knows_name(reader, key) || code_describe(layout, reader, &code, key) ? key : 0;
}

/* A frame that has no code object yet, or no longer, is left out. */
static void frame_add(const PythonLayout *layout, FrameReader *reader, const Header *frame) {
    uint64_t code = header_field(frame, layout->frame_code) & ~UINT64_C(3); /* 3.14 tags it */
    uint64_t key = code_key(layout, reader, code);
    uint64_t place = header_field(frame, layout->frame_instruction);
    if (!key)
        return;
    NamedFrame *added = &reader->out->frames[reader->out->python_count++];
    added->key = key;
    added->anchor = 0;
    added->instruction = layout->minor == 10
                             ? (int32_t)place
                             : (int64_t)(place - code - layout->code_instructions) / 2;
}

static uint64_t innermost_frame(const PythonLayout *layout, FrameReader *reader,
                                uint64_t thread_state, uint64_t cframe) {
    return reader_word(reader, layout->thread_frame ? thread_state + layout->thread_frame
                                                    : cframe + layout->cframe_frame);
}

/* True if the chain of frames could be followed to its end. */
static bool frames_walk(const PythonLayout *layout, FrameReader *reader, uint64_t address,
                        uint64_t cframe) {
    NamedFrames *out = reader->out;
    uint64_t last_offset = max_u64(layout->frame_instruction, layout->frame_entry);
    uint32_t anchored = out->python_count = 0;
    for (int steps = 0; address && out->python_count < PYTHON_FRAMES_MAX; steps++) {
        Header frame;
        if (steps > 2 * PYTHON_FRAMES_MAX || !header_read(reader, address, last_offset, &frame))
            return false;
        uint8_t entry = (uint8_t)header_field(&frame, layout->frame_entry);
        uint64_t anchor = 0;
        if (layout->minor >= 12 && entry >= OWNER_IS_NATIVE_STACK)
            anchor = address;
        else
            frame_add(layout, reader, &frame);
        if (layout->minor == 10 || (layout->minor == 11 && entry)) {
            anchor = cframe;
            cframe = reader_word(reader, cframe + layout->cframe_previous);
        }
        while (anchor && anchored < out->python_count)
            out->frames[anchored++].anchor = anchor;
        address = header_field(&frame, layout->frame_previous);
    }
    return true;
}

void python_frames_read(const PythonLayout *layout, FrameReader *reader, uint64_t thread_state) {
    reader->out->python_count = 0;
    if (!layout->minor || !thread_state)
        return;
    uint64_t cframe =
        layout->thread_cframe ? reader_word(reader, thread_state + layout->thread_cframe) : 0;
    uint64_t frame = innermost_frame(layout, reader, thread_state, cframe);
    if ((frames_walk(layout, reader, frame, cframe) && reader->out->python_count) ||
        layout->thread_frame)
        return;
    /* 3.11 and 3.12 publish a new cframe a few instructions before they fill it in. */
    cframe = reader_word(reader, cframe + layout->cframe_previous);
    frames_walk(layout, reader, innermost_frame(layout, reader, thread_state, cframe), cframe);
}
