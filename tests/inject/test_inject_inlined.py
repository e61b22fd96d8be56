"""What depends on the compiler: inlined functions after longjmp or throw, and lambdas' names."""

import shutil

from harness import BUILD, SOURCE, main
from injected import InjectedCase, needs_plain_build

JUMPS = {
    "jumps()": 3,
    "jumps()/calls_jumper()": 3,
    "jumps()/calls_jumper()/jumper()": 3,
    "jumps()/jumps_itself()": 3,
    "jumps()/after()": 6,
}
THROWS = {
    "throws()": 3,
    "throws()/outer()": 3,
    "throws()/outer()/inner()": 3,
    "throws()/outer()/inner()/thrower()": 3,
    "throws()/after()": 3,
}
STAYS = {
    "stays()": 3,
    "stays()/catches()": 3,
    "stays()/catches()/outer()": 3,
    "stays()/catches()/outer()/inner()": 3,
    "stays()/catches()/outer()/inner()/thrower()": 3,
    "stays()/catches()/after()": 3,
    "stays()/calls_library()": 3,
    "stays()/calls_library()/thrower()": 3,
    "stays()/calls_library()/after()": 3,
}
LAMBDAS = """#include <scopetab/scopetab.h>
struct Functor { void operator()() { SCTAB_FUNCTION(); } };
int main() {
    auto first = [](int) { SCTAB_FUNCTION(); };
    auto second = [](int) { SCTAB_FUNCTION(); };
    first(1), second(2), second(3), Functor()();
}
"""


@needs_plain_build
class WithGcc(InjectedCase):
    compiler = "g++"

    def build(self, *arguments):
        if not shutil.which(self.compiler):
            self.skipTest(f"{self.compiler} is not installed")
        self.execute(self.compiler, "-O2", *arguments, "-o", "app")

    def test_later_calls_nest_under_the_functions_that_still_run(self):
        self.build("-finstrument-functions", SOURCE / "tests/inject/inlined.cpp")
        for scene, expected in (("jumps", JUMPS), ("throws", THROWS), ("stays", STAYS)):
            with self.subTest(scene):
                self.record("./app", scene)
                self.assertEqual(self.paths(), expected)
                self.assertLessEqual(set(self.warnings), {"missing_end"})

    def test_two_lambdas_of_one_function_have_a_row_each(self):
        (self.folder / "lambdas.cpp").write_text(LAMBDAS)
        link = (f"-L{BUILD}", "-lscopetab", f"-Wl,-rpath,{BUILD}")
        self.build("-Wall", "-Wextra", "-Werror", f"-I{SOURCE}/include", "lambdas.cpp", *link)
        self.record("./app")
        calls = {name.rpartition(" (")[2]: count for name, count in self.calls.items()}
        self.assertEqual(calls, {"line 4)": 1, "line 5)": 2, "void Functor::operator()()": 1})


class WithClang(WithGcc):
    compiler = "clang++"


if __name__ == "__main__":
    main()
