"""An installed folder works after it has been moved."""

import re

from harness import BUILD, SOURCE, main
from installed import CC, CMAKE, InstalledCase


class Install(InstalledCase):
    def setUp(self):
        super().setUp()
        self.execute(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")
        self.command = self.prefix / "bin/scopetab"

    def test_pkg_config_builds_a_program_that_the_command_profiles(self):
        self.assert_works_with_pkg_config(self.prefix)

    def test_find_package_gives_both_libraries_and_the_command(self):
        self.assert_works_with_find_package(self.prefix)

    def test_command_works_through_a_link(self):
        link = self.folder / "link"
        link.symlink_to(self.command)
        self.assert_profiles(link, BUILD / "programs/consumer")

    def test_statically_linked_program_is_profiled_once(self):
        libraries = self.pkg_config(self.prefix, "--libs", "--static")
        libraries[libraries.index("-lscopetab")] = "-l:libscopetab.a"
        flags = self.pkg_config(self.prefix, "--cflags")
        self.execute(CC, "consumer/consumer.c", "-o", "app", *flags, *libraries)
        self.assert_profiles(self.command, "./app")

    def test_versions_agree(self):
        (version,) = self.pkg_config(self.prefix, "--modversion")
        self.assertRegex(version, r"^\d+\.\d+\.\d+$")
        self.assertEqual(self.execute(self.command, "--version").stdout, f"scopetab {version}\n")

    def test_no_description_names_a_folder_of_the_build(self):
        files = [*self.prefix.glob("**/*.pc"), *self.prefix.glob("**/*.cmake")]
        self.assertGreater(len(files), 3)
        for file in files:
            for folder in (SOURCE, BUILD, self.folder):
                self.assertNotIn(f"{folder}/", file.read_text(), file)

    def commands(self):
        listed = self.execute(self.command, "--help").stdout.split("Commands:\n")[1]
        names = [line.split()[0] for line in listed.split("\n\n")[0].splitlines()]
        self.assertLessEqual({"run", "report", "merge"}, set(names))
        return names

    def test_manual_has_an_entry_for_every_option_of_every_command(self):
        for name in self.commands():
            page = (self.prefix / f"share/man/man1/scopetab-{name}.1").read_text()
            entries = " ".join(re.findall(r"\.TP\n(.*)", page)).replace("\\-", "-")
            text = self.execute(self.command, name, "--help-all").stdout
            for option in re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+).*  ", text):
                self.assertIn(option, entries, name)

    def test_manual_declares_every_exported_function_and_no_internals(self):
        folder = self.prefix / "share/man/man3"
        page = (folder / "scopetab.3").read_text()
        symbols = self.execute("nm", "-D", "--defined-only", BUILD / "libscopetab.so").stdout
        functions = re.findall(r" T (sctab_\w*[^_\W])@", symbols)
        self.assertIn("sctab_begin", functions)
        for function in functions:
            self.assertRegex(page, rf"[ *]{function}\([^)]*\);")
            self.assertEqual((folder / f"{function}.3").read_text(), ".so man3/scopetab.3\n")
        self.assertEqual(re.findall(r"(?i)\bsctab\w*_\b", page), [])

    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _scopetab; '
        script += 'echo "${COMPREPLY[@]}"'
        file = self.prefix / "share/bash-completion/completions/scopetab"
        return self.execute("bash", "-c", script, file, self.command, *words).stdout.split()

    def test_completion_offers_commands_options_and_values(self):
        self.assertEqual(self.complete("rep"), ["report"])
        self.assertEqual(self.complete("report", "--vi"), ["--view"])
        self.assertEqual(self.complete("report", "--view", "tr"), ["tree"])
        self.assertEqual(self.complete("report", "--format", "=", "js"), ["json"])
        self.assertEqual(self.complete("report", "--percent-of", ""), ["cpu", "wall"])
        self.assertEqual(self.complete("report", "--recursion", ""), ["outermost", "sum"])
        self.assertEqual(self.complete("counters", "pl"), ["plan"])
        self.assertIn("bash", self.complete("run", "--", "bas"))

    def test_completion_leaves_files_and_the_programs_options_to_the_shell(self):
        self.assertEqual(self.complete("report", ""), [])
        self.assertEqual(self.complete("report", "-o", ""), [])
        self.assertEqual(self.complete("run", "--", "ls", "--"), [])


if __name__ == "__main__":
    main()
