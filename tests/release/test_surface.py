"""What the libraries export and need, and how the headers compile in a user's strict build."""

import re
import shutil

from harness import BUILD, SOURCE, Case, main
from installed import CC, CXX

HEADERS = sorted((SOURCE / "include/scopetab").glob("*.h"))
HOOKS = {
    "InitializeInjection",
    "InitializeInjectionNvtx2",
    "InitializeInjectionNvtxExtension",
    "__cyg_profile_func_enter",
    "__cyg_profile_func_exit",
}
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wundef", "-Werror", f"-I{SOURCE}/include")
LANGUAGES = [
    (compiler, "-x", language, f"-std={standard}")
    for compilers, language, standard in (
        ((CC, "gcc", "clang"), "c", "c11"),
        ((CXX, "g++", "clang++"), "c++", "c++17"),
    )
    for compiler in sorted({shutil.which(name) for name in compilers} - {None})
]
MACROS = """
static int twice(const char *name) {
    SCTAB_FUNCTION();
    SCTAB_SCOPE("literal"); SCTAB_SCOPE(name);
    return SCTAB_RECORDING();
}
int main(void) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    sctab_work work = SCTAB_WORK_INIT;
    sctab_event event = SCTAB_EVENT_INIT;
    sctab_async_end(sctab_async_begin("span"));
    sctab_device_complete(sctab_device_launch(), &work);
    return twice("name") + (int)(options.flags + event.stat);
}
"""


def includes(headers):
    return "".join(f"#include <scopetab/{header.name}>\n" for header in headers)


class Libraries(Case):
    def symbols(self, *options):
        lines = self.execute("nm", "--defined-only", *options).stdout.splitlines()
        fields = [line.split() for line in lines]
        return {field[2].split("@")[0] for field in fields if len(field) == 3 and field[1] != "A"}

    def declared(self):
        text = "".join(header.read_text() for header in HEADERS)
        functions = re.findall(r"(?m)^SCTAB_API_ [^(]*?(sctab_\w+)\(", text)
        return {*functions, *re.findall(r"(?m)^extern .* (sctab_\w+);", text)}

    def test_shared_library_exports_what_the_headers_declare_and_the_hooks(self):
        self.assertEqual(self.symbols("-D", BUILD / "libscopetab.so"), self.declared() | HOOKS)

    def test_shared_library_has_a_soname_and_needs_only_the_c_library(self):
        dynamic = self.execute("readelf", "-d", BUILD / "libscopetab.so").stdout
        self.assertRegex(dynamic, r"SONAME.*\[libscopetab\.so\.1\]")
        needed = set(re.findall(r"NEEDED.*\[(\w+)", dynamic))
        self.assertIn("libc", needed)
        self.assertLessEqual(needed, {"libc", "ld", "libdl", "libpthread", "librt"})

    def test_library_never_exits_or_aborts(self):
        used = self.execute("nm", "-D", "--undefined-only", BUILD / "libscopetab.so").stdout
        self.assertIn("memcpy", used)
        self.assertNotRegex(used, r" (_?exit|abort|__assert_fail)@")

    def test_program_may_use_any_internal_name_of_the_static_library(self):
        archive = BUILD / "libscopetab.a"
        public = self.symbols("-g", archive)
        self.assertEqual(public - HOOKS, self.declared())
        internal = {
            name for name in self.symbols(archive) - public if re.fullmatch(r"[a-z]\w+", name)
        }
        self.assertIn("profile_merge", internal)
        own = [f"int {name} = 1;\n" for name in internal]
        own += [f"void {name}(void) {{}}\n" for name in HOOKS]
        (self.folder / "clash.c").write_text("".join(own))
        consumer = SOURCE / "tests/release/consumer/consumer.c"
        flags = ("-w", f"-I{SOURCE}/include", "-pthread", "-ldl")
        self.execute(CC, consumer, "clash.c", archive, *flags, "-o", "app")
        self.assertRegex(self.execute("./app", "print").stdout, r"(?m)^inner .* 7$")


class Headers(Case):
    def test_each_compiles_alone(self):
        for header in HEADERS:
            (self.folder / f"{header.stem}.c").write_text(includes([header, header]))
        sources = [f"{header.stem}.c" for header in HEADERS]
        for language in LANGUAGES:
            for mode in ("-USCTAB_DISABLE", "-DSCTAB_DISABLE"):
                self.execute(*language, *STRICT, mode, "-fsyntax-only", *sources)

    def test_macros_compile_cleanly_and_when_disabled_need_no_library(self):
        (self.folder / "macros.c").write_text(includes(HEADERS) + MACROS)
        for language in LANGUAGES:
            for link in (["-DSCTAB_DISABLE"], [f"-L{BUILD}", "-lscopetab", f"-Wl,-rpath,{BUILD}"]):
                self.execute(*language, *STRICT, "-O2", "macros.c", "-o", "macros", *link)
                self.execute("./macros")


if __name__ == "__main__":
    main()
