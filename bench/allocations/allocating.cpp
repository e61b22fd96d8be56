// Little but allocation: two million map nodes and strings, from 16 frames down, shared among as
// many threads as the argument says.
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {
volatile size_t sink;

__attribute__((noinline)) void fill(int count) {
    std::map<int, std::string> texts;
    for (int key = 0; key < count; key++)
        texts[key] = std::string(20 + key % 100, 'x');
    sink = texts.size();
}

__attribute__((noinline)) void descend(int depth) { // NOLINT(misc-no-recursion)
    if (depth)
        descend(depth - 1);
    else
        fill(1000);
    sink = 0;
}
} // namespace

int main(int count, char **words) {
    long threads = count > 1 ? std::strtol(words[1], nullptr, 10) : 1;
    std::vector<std::thread> started;
    started.reserve(threads);
    for (long i = 0; i < threads; i++)
        started.emplace_back([threads] {
            for (long round = 0; round < 1000 / threads; round++)
                descend(12);
        });
    for (std::thread &thread : started)
        thread.join();
}
