// Compiled twice. The second copy meets the inline function after one more scope, so that any
// number which the macro counts differs between the two files.
#include <utility>

#include <scopetab/scopetab.h>

#ifdef SECOND_COPY
inline void earlier() {
    SCTAB_SCOPE(std::pair<const char *, int>("a comma in the name's expression", 0).first);
}
#endif

inline __attribute__((always_inline)) void shared() {
    { SCTAB_SCOPE("first"); }
    { SCTAB_SCOPE("second"); }
}

void from_second_copy();

#ifdef SECOND_COPY
void from_second_copy() {
    earlier();
    shared();
}
#else
int main() {
    shared();
    from_second_copy();
}
#endif
