/* Of XLA's hlo.proto, only the names and paths of instructions are read. */
#include "import/xspace/hlo.h"

#include "base/hash.h"

enum { PROTO_MODULE = 1, MODULE_COMPUTATION = 3, COMPUTATION_INSTRUCTION = 2 };
enum { INSTRUCTION_NAME = 1, INSTRUCTION_METADATA = 7, METADATA_PATH = 2 };

/* The next field of this number that holds bytes. */
static bool child_next(ByteReader *message, unsigned number, ByteReader *child) {
    for (ProtoField field; proto_next(message, &field);) {
        if (field.tag == PROTO_BYTES(number)) {
            *child = field.bytes;
            return true;
        }
    }
    return false;
}

static NameId bytes_intern(Names *names, ByteReader bytes) {
    return names_intern(names, (const char *)bytes.at, (size_t)(bytes.end - bytes.at));
}

static bool instruction_add(HloPrograms *programs, uint64_t program, ByteReader message) {
    ByteReader again = message, name, metadata, path;
    if (!child_next(&message, INSTRUCTION_NAME, &name) ||
        !child_next(&again, INSTRUCTION_METADATA, &metadata) ||
        !child_next(&metadata, METADATA_PATH, &path))
        return true;
    HloInstruction instruction = {program, bytes_intern(&programs->names, name), NAME_NONE};
    instruction.path = bytes_intern(&programs->names, path);
    return instruction.name != NAME_NONE && instruction.path != NAME_NONE &&
           vec_push(&programs->instructions, instruction) &&
           index_add(&programs->index, hash_numbers(program, instruction.name),
                     (uint32_t)programs->instructions.count - 1);
}

bool hlo_add_program(HloPrograms *programs, uint64_t program, ByteReader *proto) {
    ByteReader module, computation, instruction;
    if (!child_next(proto, PROTO_MODULE, &module))
        return true;
    while (child_next(&module, MODULE_COMPUTATION, &computation)) {
        while (child_next(&computation, COMPUTATION_INSTRUCTION, &instruction))
            if (!instruction_add(programs, program, instruction))
                return false;
        get_check(&module, !computation.failed);
    }
    get_check(proto, !module.failed);
    return true;
}

Text hlo_path(const HloPrograms *programs, uint64_t program, Text instruction) {
    NameId name = names_find(&programs->names, instruction.bytes, instruction.length);
    INDEX_EACH (at, &programs->index, hash_numbers(program, name)) {
        const HloInstruction *known = &programs->instructions.items[at];
        if (known->program == program && known->name == name)
            return text_of(names_text(&programs->names, known->path));
    }
    return TEXT_EMPTY;
}

void hlo_free(HloPrograms *programs) {
    names_free(&programs->names);
    vec_free(&programs->instructions);
    index_free(&programs->index);
}

/* A slash inside brackets, as in "jvp(a/b)" or "slice[a/b]", separates nothing. */
bool hlo_path_take_scope(Text *path, Text *scope) {
    size_t depth = 0;
    for (size_t at = 0; at < path->length; at++) {
        char byte = path->bytes[at];
        depth += byte == '(' || byte == '[';
        depth -= depth && (byte == ')' || byte == ']');
        if (byte != '/' || depth)
            continue;
        *scope = (Text){path->bytes, at};
        *path = text_after(*path, at + 1);
        /* The compiled function has a span of its own already. */
        if (scope->length && !text_starts_with(*scope, "jit(") &&
            !text_starts_with(*scope, "pjit("))
            return true;
        at = SIZE_MAX;
    }
    return false;
}
