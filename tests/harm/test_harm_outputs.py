"""What `run` writes for each kind of name, and --strict."""

from harness import main
from recording import SCENARIO, RecordingCase


class Outputs(RecordingCase):
    def start_of(self, name):
        return (self.folder / name).read_bytes()[:15].lower()

    def test_only_html_is_no_profile(self):
        for name in ["x.html", "x.json", "x.txt", "x"]:
            result = self.scopetab("run", "-o", name, SCENARIO, "plain")
            self.assertRegex(result.stderr, r"\nwork .* 1000\n")
            if name != "x.html":
                self.assertTrue(self.start_of(name).startswith(b"\x89sctab"), name)
        self.assertEqual(self.start_of("x.html"), b"<!doctype html>")

    def test_each_ranks_page_ends_in_html(self):
        self.scopetab("run", "-o", "x.html", SCENARIO, "plain", env={"PMI_RANK": "3"})
        self.assertEqual(self.start_of("x.rank-3.html"), b"<!doctype html>")

    def test_strict_fails_for_a_warning_after_saving(self):
        self.record("plain", flags=["--strict"])
        for flags in [["--strict"], ["--strict", "-q"]]:
            result = self.record("exec", SCENARIO, flags=flags, status=1)
            self.assertEqual(self.warnings, {"open_scope": 1})
            self.assertIn("--strict", result.stderr)

    def test_the_programs_own_failure_comes_before_strict(self):
        self.record("die", "exit", flags=["--strict"], status=8)


if __name__ == "__main__":
    main()
