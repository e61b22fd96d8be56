// C++ functions and exceptions, for -finstrument-functions and --memory.
namespace shapes {

struct Point {
    int x, y;
};

template <typename T> struct Box {
    T value;
    T twice() const {
        return value + value;
    }
};

static int area(Point corner) {
    return corner.x * corner.y;
}

} // namespace shapes

static volatile int sink;
static char *volatile kept;

static int takes_a_point(shapes::Point point) {
    return shapes::area(point);
}

static __attribute__((noinline)) void thrower() {
    throw 1;
}

static __attribute__((noinline)) void passer() {
    thrower();
    sink = 0;
}

static __attribute__((noinline)) void handler() {
    sink = 1;
}

static void with_new() {
    kept = new char[5000];
}

static void with_delete() {
    delete[] kept;
}

int main() {
    sink = shapes::Box<int>{2}.twice() + takes_a_point({sink, 3});
    for (int i = 0; i < 50; i++) {
        try {
            passer();
        } catch (int) {
            handler();
        }
    }
    with_new();
    with_delete();
    return 0;
}
