// C++ names, under a thread of the standard library.
#include <thread>

#include "burn.h"

namespace solver {
template <typename Number> struct Grid {
    VISIBLE void relax(Number ms) {
        BURN(ms);
    }
};
} // namespace solver

int main() {
    std::thread([] { solver::Grid<double>().relax(100); }).join();
}
