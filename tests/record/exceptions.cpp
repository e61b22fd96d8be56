// Scopes that exceptions leave, in templates, lambdas and static objects.
#include <stdexcept>
#include <string>

#include <scopetab/scopetab.h>

namespace shop {
struct Till {
    Till() noexcept {
        SCTAB_SCOPE("static constructor");
    }
    ~Till() {
        SCTAB_SCOPE("static destructor");
    }
} till;

void pay(int amount) {
    SCTAB_FUNCTION();
    const std::string name = "amount " + std::to_string(amount % 2);
    SCTAB_SCOPE(name.c_str());
    if (amount % 2)
        throw std::runtime_error("declined");
}
} // namespace shop

int main() {
    int declined = 0;
    for (int amount = 0; amount < 10; amount++) {
        try {
            SCTAB_SCOPE("try");
            shop::pay(amount);
        } catch (const std::exception &) {
            SCTAB_SCOPE("catch");
            declined++;
        }
    }
    return declined != 5;
}
