"""The tarball, the .deb, pip and FetchContent each lead to a table, outside the checkout.

These build the project again and pip needs its index, so only `make check-packages` runs them.
"""

import shutil
import sys
import unittest

from harness import BUILD, SOURCE, main
from installed import CMAKE, InstalledCase

SCRIPT = """
import scopetab
with scopetab.profile() as p, scopetab.scope("outer"):
    for _ in range(7):
        with scopetab.scope("inner"):
            pass
print(p.table())
"""


def newest(pattern):
    return max((BUILD / "packages").glob(pattern), key=lambda file: file.stat().st_mtime)


class Packages(InstalledCase):
    def repository(self):
        """A git repository of the working tree's files, committed or not."""
        copy = self.folder / "repository"
        listing = self.execute("git", "-C", SOURCE, "ls-files", "-zco", "--exclude-standard").stdout
        for name in listing.split("\0"):
            if (SOURCE / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(SOURCE / name, copy / name)
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=")
        self.execute(*git, "init")
        self.execute(*git, "add", ".")
        self.execute(*git, "commit", "-m", "Copy")
        self.execute(*git, "tag", "copy")
        return copy

    def test_tarball(self):
        self.execute("tar", "xf", newest("*.tar.gz"))
        (prefix,) = self.folder.glob("scopetab-*")
        self.assert_works_with_pkg_config(prefix)
        self.assert_works_with_find_package(prefix)

    @unittest.skipUnless(shutil.which("dpkg"), "dpkg is absent")
    def test_deb(self):
        package = newest("*.deb")
        self.assertIn("libc6", self.execute("dpkg-deb", "--field", package, "Depends").stdout)
        self.execute("apt-get", "install", "--simulate", package)
        root = self.folder / "root"
        self.execute("dpkg-deb", "--extract", package, root)
        self.assert_works_with_pkg_config(root / "usr")
        self.assert_works_with_find_package(root / "usr")

    def test_pip(self):
        prefix = self.folder / "venv"
        self.execute(sys.executable, "-m", "venv", prefix)
        pip = prefix / "bin/pip"
        url = f"git+{self.repository().as_uri()}"
        log = self.execute(pip, "wheel", "-v", url, env={"CUDA_HOME": "/none"}, timeout=900).stderr
        self.assertRegex(log, r"CUDA's headers: \S+/nvidia/cu13/include")
        (wheel,) = self.folder.glob("scopetab-*-cp310-abi3-*.whl")
        self.execute(pip, "install", wheel)
        shutil.rmtree(self.folder / "repository")
        self.assertIn(b"cuptiActivityEnable", (prefix / "lib/libscopetab.so").read_bytes())
        (self.folder / "script.py").write_text(SCRIPT)
        self.assert_table(self.execute(prefix / "bin/python", "script.py").stdout)
        run = (prefix / "bin/scopetab", "run", "--", prefix / "bin/python", "script.py")
        self.assertRegex(self.execute(*run).stderr, r"(?m)^inner .* 7$")
        span = {"ph": "X", "pid": 1, "tid": 1}
        inner = [{**span, "name": "inner", "ts": 10 * at, "dur": 5} for at in range(1, 8)]
        trace = self.write_trace([{**span, "name": "outer", "ts": 0, "dur": 100}, *inner])
        line = f". {prefix}/bin/activate && scopetab report {trace}"
        self.assert_table(self.execute("sh", "-c", line).stdout)
        self.assert_works_with_pkg_config(prefix)
        self.execute(prefix / "bin/pip", "uninstall", "-y", "scopetab")
        self.assertEqual([file for file in prefix.glob("**/*scopetab*") if file.is_file()], [])

    def test_fetch_content_needs_only_the_compiler_and_leaks_nothing(self):
        self.build_consumer(f"-DFETCH_FROM={self.repository().as_uri()}", "-DFETCH_TAG=copy")
        before, after = (
            set((self.folder / "built" / name).read_text().splitlines())
            for name in ("before.txt", "after.txt")
        )
        self.assertIn("CMAKE_BUILD_TYPE=", before)
        # A search for anything but the compiler's own threads would have left its result here.
        self.assertEqual({line for line in before ^ after if "THREAD" not in line.upper()}, set())
        self.assertFalse((self.folder / "built/compile_commands.json").exists())
        (library,) = self.folder.glob("built/**/libscopetab.so")
        code = self.execute("objdump", "-d", "--disassemble=sctab_version", library).stdout
        self.assertIn("<sctab_version>:", code)
        self.assertNotIn("__cyg_profile", code)
        self.execute(CMAKE, "--install", "built", "--prefix", self.folder / "installed")
        self.assertFalse((self.folder / "installed").exists())


if __name__ == "__main__":
    main()
