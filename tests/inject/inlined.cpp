// Inlined functions that longjmp or an exception leaves, and some that stay. The argument names a
// scene. test_inject_inlined.py compiles this with each compiler that it finds.
#include <csetjmp>
#include <cstring>

#define REAL static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define UNSEEN __attribute__((no_instrument_function))

static std::jmp_buf landing;
static volatile int sink;

struct Guard {
    UNSEEN ~Guard() {
        sink = 0;
    }
};

REAL void after() {
    sink = 0;
}

REAL void jumper() {
    if (!sink)
        std::longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

REAL void thrower() {
    if (!sink)
        throw 1;
}

INLINED void calls_jumper() {
    jumper();
}

INLINED void jumps_itself() {
    if (!sink)
        std::longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

INLINED void inner() {
    Guard guard;
    thrower();
}

INLINED void outer() {
    inner();
}

INLINED void catches() {
    try {
        outer();
    } catch (int) {
        after();
    }
}

REAL UNSEEN void library_catches() {
    try {
        thrower();
    } catch (int) {
        sink = 0;
    }
}

INLINED void calls_library() {
    library_catches();
    after();
}

REAL void jumps() {
    if (!setjmp(landing)) // NOLINT(cert-err52-cpp)
        calls_jumper();
    after();
    if (!setjmp(landing)) // NOLINT(cert-err52-cpp)
        jumps_itself();
    after();
}

REAL void throws() {
    try {
        outer();
    } catch (int) {
        sink = 0;
    }
    after();
}

REAL void stays() {
    try {
        catches();
        calls_library();
    } catch (int) {
        sink = 1;
    }
}

UNSEEN int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape)
    const char *scene = argc > 1 ? argv[1] : "";
    for (int i = 0; i < 3; i++)
        (std::strcmp(scene, "jumps") == 0    ? jumps
         : std::strcmp(scene, "throws") == 0 ? throws
                                             : stays)();
    return 0;
}
