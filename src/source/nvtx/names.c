/* Turning messages into UTF-8 names, and keeping the handles. */
#include "source/nvtx/names.h"

#include <errno.h>
#include <wchar.h>

#include "base/arena.h"
#include "base/index.h"
#include "base/utf16.h"
#include "base/vec.h"
#include "record/recorder.h"
#include "source/host.h"

/* A long name that finds no memory is cut to fit. Gives the room's size. */
static size_t room_make(RowName *name, size_t size_bytes) {
    if (size_bytes > sizeof name->room) {
        int programs_errno = errno;
        bool outermost = thread_own_work_begin();
        name->owned = malloc(size_bytes);
        thread_own_work_end(outermost);
        errno = programs_errno;
    }
    return name->owned ? size_bytes : sizeof name->room;
}

static size_t wide_convert(const wchar_t *wide, char *out, size_t size_bytes) {
    size_t length = 0;
    for (; *wide && length + 4 < size_bytes; wide++) {
        uint32_t point = (uint32_t)wide[0];
        wide += utf16_join(&point, (uint32_t)wide[1]);
        length += utf8_encode(point > 0x10FFFF || utf16_is_surrogate(point) ? 0xFFFD : point,
                              out + length);
    }
    out[length] = 0;
    return message_length(out);
}

void row_name_make(RowName *name, const Handle *domain, Message message) {
    const wchar_t *wide = message.kind == MESSAGE_WIDE ? message.value : NULL;
    const char *text = !message.value                       ? ""
                       : message.kind == MESSAGE_NARROW     ? message.value
                       : message.kind == MESSAGE_REGISTERED ? ((const Handle *)message.value)->text
                                                            : "";
    size_t length = wide ? 4 * wcslen(wide) + 4 : message_length(text);
    name->owned = NULL;
    name->text = text;
    if (!domain && !wide && !text[length] && !xla_name_has_metadata(text, length))
        return;
    size_t prefix = domain ? strlen(domain->text) + 1 : 0;
    size_t size_bytes = room_make(name, prefix + length + 1);
    char *out = name->owned ? name->owned : name->room;
    prefix = min_u64(prefix, size_bytes - 1);
    if (domain) {
        memcpy(out, domain->text, prefix);
        out[prefix - 1] = ':';
    }
    length = wide ? wide_convert(wide, out + prefix, size_bytes - prefix)
                  : min_u64(length, size_bytes - prefix - 1);
    if (!wide)
        memcpy(out + prefix, text, length);
    out[prefix + xla_name_drop_ids(out + prefix, length)] = 0;
    name->text = out;
}

void row_name_free(RowName *name) {
    if (name->owned) {
        bool outermost = thread_own_work_begin();
        free(name->owned);
        thread_own_work_end(outermost);
    }
}

/* The session's lock guards these. */
static struct {
    VEC(const Handle *) all;
    Index index;
    Arena arena;
    uint64_t domains;
} handles;

static const Handle *handle_intern(const char *text, bool is_domain) {
    uint64_t hash = label_hash(text, strlen(text));
    INDEX_EACH (position, &handles.index, hash) {
        const Handle *known = handles.all.items[position];
        if ((known->domain != 0) == is_domain && strcmp(known->text, text) == 0)
            return known;
    }
    Handle *made = arena_alloc(&handles.arena, sizeof *made);
    const char *copy = made ? arena_text(&handles.arena, text, strlen(text)) : NULL;
    if (!copy || !vec_push(&handles.all, made))
        return NULL;
    *made = (Handle){hash, is_domain ? handles.domains++ % (RANGE_DOMAINS - 1) + 1 : 0, copy};
    index_add(&handles.index, hash, (uint32_t)handles.all.count - 1);
    return made;
}

const Handle *handle_find(Message message, bool is_domain) {
    int programs_errno = errno;
    RowName name;
    row_name_make(&name, NULL, message);
    SessionHold hold = session_lock();
    const Handle *handle = is_domain && !*name.text ? NULL : handle_intern(name.text, is_domain);
    session_unlock(hold);
    row_name_free(&name);
    errno = programs_errno;
    return handle;
}
