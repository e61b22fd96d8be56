// The native program of whole_programs.py: it fills and empties a map of strings, with no scopes.
#include <chrono>
#include <cstdio>
#include <map>
#include <string>

static double seconds_now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

__attribute__((noinline)) static size_t index_build(unsigned round) {
    std::map<std::string, unsigned> index;
    for (unsigned i = 0; i < 20000; i++)
        index["a key that is too long to lie inline " + std::to_string((i + round) * 2654435761U)] =
            i;
    return index.size();
}

int main() {
    double start = seconds_now();
    size_t keys = 0;
    for (unsigned round = 0; round < 25; round++)
        keys += index_build(round);
    double end = seconds_now();
    std::printf("work: %f %f\n", end - start, end);
    return keys == 0;
}
