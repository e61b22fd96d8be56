/* A library, built under several names of one length so that their functions lie alike. */
#define JOINED(a, b) a##b
#define NAMED(name) JOINED(in_, name)

static volatile int sink;

static __attribute__((noinline)) void NAMED(NAME)(void) {
    sink++;
}

void library_entry(void) {
    NAMED(NAME)();
}
