/* Walking a thread's open scopes. */
#include "record/samples/readers/named_frames.h"
#include "record/spool.h"

static bool scope_describe(FrameReader *reader, uint64_t text, uint8_t style, uint64_t key) {
    RingName *name = (RingName *)reader->out->name;
    uint64_t length = reader_word(reader, text + offsetof(SpoolName, length));
    name->name_bytes = (uint32_t)min_u64(length, NAME_TEXT_MAX_BYTES);
    if (!reader->read(reader, text + offsetof(SpoolName, text), name->bytes, name->name_bytes))
        return false;
    name->record.size_bytes = (uint32_t)offsetof(RingName, bytes) + name->name_bytes;
    name->key = key;
    name->file_bytes = name->lines_bytes = name->first_line = 0;
    name->python_minor = 0;
    name->style = style;
    reader->learn_name(reader, name);
    return true;
}

void scope_frames_read(FrameReader *reader, uint64_t innermost_scope) {
    enum { MOST_STEPS = 4096 };
    NamedFrames *out = reader->out;
    uint64_t node = innermost_scope;
    out->scope_count = 0;
    for (int steps = 0; node && steps < MOST_STEPS && out->scope_count < SCOPE_FRAMES_MAX;
         steps++) {
        uint8_t style = (uint8_t)reader_word(reader, node + offsetof(SpoolNode, style));
        /* An instrumented function is among the native frames already. */
        uint64_t text = style == STYLE_ROOT || style == STYLE_FUNCTION
                            ? 0
                            : reader_word(reader, node + offsetof(SpoolNode, name));
        uint64_t hash = text ? reader_word(reader, text + offsetof(SpoolName, hash)) : 0;
        uint64_t key = (hash + style) * 2; /* even, where Python's are odd */
        if (hash && (reader->knows_name(reader, key) || scope_describe(reader, text, style, key))) {
            NamedFrame *added = &out->frames[out->python_count + out->scope_count++];
            added->key = key;
            added->anchor = 0;
            added->instruction = 0;
        }
        node = reader_word(reader, node + offsetof(SpoolNode, parent));
    }
}
