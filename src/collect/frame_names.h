/* Names, files and lines for the frames of the stacks that allocated memory. */
#ifndef COLLECT_FRAME_NAMES_H
#define COLLECT_FRAME_NAMES_H

#include "collect/function_names.h"
#include "model/stacks.h"

/* The frame's texts last for the call only. False, as when memory runs out, ends the visit. */
typedef bool FrameVisitor(void *context, const StackFrame *frame);

/* Visits the function that holds the call at `offset` in a file, and then those inlined into it
 * there, outermost first. `file` is "STAMP PATH". False when memory runs out. */
bool frames_name(FunctionNames *names, const char *file, uint64_t offset, uint64_t function_offset,
                 FrameVisitor *visit, void *context);

/* The same from debug information, which the library itself cannot read. It may keep its own state
 * in names->frame_files. */
typedef bool FrameReader(FunctionNames *names, const char *path, uint64_t offset,
                         FrameVisitor *visit, void *context);

/* For the rest of the process. Without one, frames are named from symbol tables, with no lines. */
void frame_names_use(FrameReader *reader);

#endif
