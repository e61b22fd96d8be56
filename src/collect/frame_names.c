/* Choosing between debug information and plain symbol tables. */
#include "collect/frame_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "record/function.h"

static FrameReader *frame_reader;

void frame_names_use(FrameReader *reader) {
    frame_reader = reader;
}

bool frames_name(FunctionNames *names, const char *file, uint64_t offset, uint64_t function_offset,
                 FrameVisitor *visit, void *context) {
    char *path, place[FUNCTION_PLACE_BYTES];
    uint64_t stamp = strtoull(file, &path, 16);
    path += *path == ' ';
    if (*path != '/' || !offset)
        return visit(context, &(StackFrame){.name = "[generated code]", .kind = NODE_SCOPE});
    if (frame_reader && stamp && elf_stamp(path) == stamp)
        return frame_reader(names, path, offset, visit, context);
    snprintf(place, sizeof place, "%" PRIx64 " %s", function_offset ? function_offset : offset,
             file);
    /* Stripped libraries are usual on a stack, so the warning about them stays in this profile. */
    Profile *scratch = profile_new();
    NameId name = scratch ? function_name(names, scratch, place, strlen(place)) : NAME_NONE;
    bool ok = name != NAME_NONE && visit(context, &(StackFrame){.name = profile_text(scratch, name),
                                                                .library = strrchr(path, '/') + 1,
                                                                .kind = NODE_SCOPE});
    profile_free(scratch);
    return ok;
}
