/* Finds " at 0x" and hexadecimal digits after a '<', and leaves them out. */
#include "base/addresses.h"

#include <string.h>

const char *name_without_addresses(Arena *arena, const char *name) {
    static const char marker[] = " at 0x";
    const char *bracket = strchr(name, '<');
    if (!bracket || !strstr(bracket, marker))
        return name;
    char *plain = arena_text(arena, name, strlen(name));
    for (char *at = plain ? plain + (bracket - name) : NULL; at && (at = strstr(at, marker));) {
        char *digits = at + strlen(marker),
             *end = digits + strspn(digits, "0123456789abcdefABCDEF");
        if (end > digits)
            memmove(at, end, strlen(end) + 1);
        else
            at = digits;
    }
    return plain;
}
