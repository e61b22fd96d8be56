// Memory that comes through operator new and the standard library's containers.
#include <string>
#include <vector>

namespace {
void *volatile kept;

__attribute__((noinline)) void fill_vector() {
    auto *numbers = new std::vector<char>();
    numbers->resize(70000); // the vector
    kept = numbers;
}

__attribute__((always_inline)) inline void inlined_array() {
    kept = new char[5000];
}

__attribute__((noinline)) void passing_string() {
    std::string text(300000, 'x');
    kept = text.data();
    inlined_array();
}
} // namespace

int main() {
    fill_vector();
    passing_string();
    kept = nullptr;
}
