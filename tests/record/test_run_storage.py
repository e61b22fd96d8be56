"""Full disks, unwritable paths and limits: a clear message, and the program is not harmed."""

import resource
import shlex

from harness import SCOPETAB, main
from recording import SCENARIO, RecordingCase


class Storage(RecordingCase):
    def test_an_unwritable_output_is_refused_before_the_program_starts(self):
        result = self.scopetab("run", "-o", "no/such/out.sctab", "touch", "ran", status=1)
        self.assertRegex(result.stderr, "cannot write .*no/such/out.sctab: No such file")
        self.assertFalse((self.folder / "ran").exists())

    def test_an_unusable_spool_folder_is_refused_before_the_program_starts(self):
        env = {"SCOPETAB_SPOOL_DIR": "absent"}
        result = self.scopetab("run", "touch", "ran", env=env, status=1)
        self.assertIn("cannot record in absent", result.stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_program_that_cannot_record_runs_on(self):
        result = self.execute(SCENARIO, "plain", env={"SCOPETAB_OUTPUT": "no/such/out.sctab"})
        self.assertIn("not recording: cannot write", result.stderr)

    def test_an_output_that_fails_at_the_end_can_be_recovered(self):
        for command, env, status in [
            ([SCOPETAB, "run", "-o", "gone/out.sctab"], {}, 1),
            ([], {"SCOPETAB_OUTPUT": "gone/out.sctab"}, 0),
        ]:
            (self.folder / "gone").mkdir()
            result = self.execute(
                *command, SCENARIO, "remove-folder", "gone", env=env, status=status
            )
            self.assertIn("scopetab recover", result.stderr)
            self.scopetab("recover", "-o", "out.sctab")
            self.load()
            self.assertEqual(self.calls, {"work": 1000})
            self.assert_nothing_left()

    def test_a_full_output_device_is_an_error_and_the_table_is_shown(self):
        result = self.scopetab("run", "-q", "-o", "/dev/full", SCENARIO, "plain", status=1)
        self.assertIn("No space left", result.stderr)
        self.assertRegex(result.stderr, r"\nwork .* 1000\n")

    def test_a_file_size_limit_sends_the_program_no_signal(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        self.record("names", preexec_fn=limit)
        self.assertIn("spool_full", self.warnings)

    def on_small_device(self, folder, script, status=0):
        """Runs a script that alone sees a 1 MB device on the folder."""
        mount = f"mount -t tmpfs -o size=1m tmpfs {folder}"
        if self.execute("sh", "-c", f"unshare -rm {mount}", status=None).returncode != 0:
            self.skipTest("no mount namespace can be made here")
        script = script.format(
            run=shlex.quote(str(SCOPETAB)) + " run", scenario=shlex.quote(str(SCENARIO))
        )
        return self.execute("unshare", "-rm", "sh", "-c", f"{mount} && {script}", status=status)

    def test_a_full_disk_is_refused_before_the_program_starts(self):
        (self.folder / "small").mkdir()
        for folder, output in [("small", "small/out.sctab"), ("spools", "out.sctab")]:
            script = f"cat /dev/zero >{folder}/fill; {{run}} -o {output} touch ran"
            self.assertIn("scopetab: cannot", self.on_small_device(folder, script, 1).stderr)
            self.assertFalse((self.folder / "ran").exists())

    def test_events_that_fill_the_spools_device_leave_the_table_whole(self):
        self.on_small_device("spools", "{run} --timeline -o out.sctab {scenario} close-everything")
        self.load()
        self.assertEqual(self.calls, {"work": 200000})
        self.assertEqual(list(self.warnings), ["timeline_cap"])

    def test_a_process_that_finds_the_device_full_is_counted_and_fails_strict(self):
        steps = "{scenario} plain; cat /dev/zero >spools/fill; {scenario} plain; {scenario} plain"
        self.on_small_device("spools", f'{{run}} --strict -o out.sctab sh -c "{steps}"', status=1)
        self.load()
        self.assertEqual(self.calls["work"] + 1000 * self.warnings["process_lost"], 3000)

    def test_a_device_that_fills_meanwhile_brings_no_bus_error(self):
        self.on_small_device("spools", "{run} -o out.sctab {scenario} fill-then-names spools/fill")
        self.load()
        self.assertEqual(self.calls["work"], 2)
        self.assertIn("spool_full", self.warnings)


if __name__ == "__main__":
    main()
