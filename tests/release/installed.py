"""What every way of installing is put through: build a program against it, and print a table."""

import os
import shlex
import shutil

from harness import SOURCE, Case

CC = os.environ.get("CC", "cc")
CXX = os.environ.get("CXX", "c++")
CMAKE = os.environ.get("CMAKE", "cmake")


class InstalledCase(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "tests/release/consumer", self.folder / "consumer")

    def assert_table(self, text):
        self.assertRegex(text, r"Name +Self CPU % +Self CPU +CPU total % .* # of Calls")
        self.assertRegex(text, r"(?m)^outer .* 1$")
        self.assertRegex(text, r"(?m)^inner .* 7$")

    def assert_profiles(self, command, program):
        """The command records the program, with the libraries that lie near the command."""
        self.assert_table(self.execute(command, "run", "-o", "app.sctab", "--", program).stderr)
        self.assert_table(self.execute(command, "report", "app.sctab").stdout)
        maps = self.execute(command, "run", "--memory", "--", "cat", "/proc/self/maps").stdout
        libraries = {
            line.split(None, 5)[-1] for line in maps.splitlines() if "/libscopetab" in line
        }
        self.assertTrue(libraries)
        for library in libraries:
            self.assertTrue(library.startswith(str(command.resolve().parents[1])), library)

    def pkg_config(self, prefix, *options):
        (file,) = {file.resolve() for file in prefix.glob("lib*/**/scopetab.pc")}
        environment = {"PKG_CONFIG_LIBDIR": str(file.parent)}
        return shlex.split(self.execute("pkg-config", *options, "scopetab", env=environment).stdout)

    def assert_works_with_pkg_config(self, prefix):
        flags = self.pkg_config(prefix, "--cflags", "--libs")
        (libraries,) = self.pkg_config(prefix, "--variable=libdir")
        self.execute(CC, "consumer/consumer.c", "-o", "app", *flags, f"-Wl,-rpath,{libraries}")
        self.assert_table(self.execute("./app", "print").stdout)
        self.assert_profiles(prefix / "bin/scopetab", "./app")

    def build_consumer(self, *options):
        self.execute(CMAKE, "-S", "consumer", "-B", "built", *options)
        self.execute(CMAKE, "--build", "built", "-j", os.cpu_count(), timeout=900)
        for program in ("built/shared", "built/static"):
            self.assert_table(self.execute(program, "print").stdout)
        self.assertNotIn("libscopetab", self.execute("readelf", "-d", "built/static").stdout)

    def assert_works_with_find_package(self, prefix):
        self.build_consumer(f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assertIn(
            f"scopetab_DIR:PATH={prefix}/", (self.folder / "built/CMakeCache.txt").read_text()
        )
        result = self.execute(CMAKE, "--build", "built", "--target", "profile")
        self.assert_table(result.stdout + result.stderr)
