/* The part of NVTX's binary interface that a tool needs. NVTX only ever appends to it. */
#ifndef SOURCE_NVTX_TYPES_H
#define SOURCE_NVTX_TYPES_H

#include "base/util.h"

typedef enum MessageKind {
    MESSAGE_NARROW = 1,
    MESSAGE_WIDE = 2,
    MESSAGE_REGISTERED = 3
} MessageKind;

typedef struct Message {
    int32_t kind;
    const void *value;
} Message;

typedef struct EventAttributes {
    uint16_t version, size_bytes;
    uint8_t unused[28]; /* category, colour and payload */
    Message message;
} EventAttributes;

enum { RESOURCE_SYSTEM_THREAD = 0x10003, RESOURCE_POSIX_THREAD = 0x10004 };

typedef struct ResourceAttributes {
    uint16_t version, size_bytes;
    int32_t kind;
    uint64_t identifier;
    Message message;
} ResourceAttributes;

typedef void Callback(void);

enum { TABLE_CALLBACKS = 1 };

typedef struct CallbackTables {
    size_t size_bytes;
    /* Gives the places of a group's function pointers, by callback number. */
    int (*group_find)(int group, Callback ****places, unsigned *count);
} CallbackTables;

enum { GROUP_CORE = 1, GROUP_DOMAINS = 5 };

enum {
    CORE_MARK = 1, /* each of the first three is followed by its narrow and its wide form */
    CORE_START = 4,
    CORE_END = 7,
    CORE_PUSH = 8,
    CORE_POP = 11,
    CORE_NAME_THREAD = 14, /* narrow, then wide */
};

enum {
    DOMAIN_MARK = 1,
    DOMAIN_START = 2,
    DOMAIN_END = 3,
    DOMAIN_PUSH = 4,
    DOMAIN_POP = 5,
    DOMAIN_NAME_RESOURCE = 6,
    DOMAIN_REGISTER = 10, /* narrow, then wide */
    DOMAIN_CREATE = 12,   /* likewise */
};

/* What InitializeInjectionNvtxExtension is given, once for each extension in each module. */
typedef struct ExtensionSegment {
    size_t id, slot_count;
    Callback **slots;
} ExtensionSegment;

typedef struct NvtxExtension {
    uint16_t version, size_bytes, module, compatibility;
    size_t segment_count;
    ExtensionSegment *segments;
} NvtxExtension;

enum { EXTENSION_PAYLOAD = 2 };

/* The slots of the payload extension's first segment. */
enum { PAYLOAD_PUSH = 3, PAYLOAD_POP = 4, PAYLOAD_END = 6, PAYLOAD_DOMAIN_IS_ENABLED = 7 };

#endif
