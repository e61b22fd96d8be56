"""Recording through a program's life: its start, forks, exec, plug-ins and exit handlers."""

import json
import os
import subprocess

from harness import PROGRAMS, SOURCE, by_name, main
from recording import SCENARIO, RecordingCase

FORKED = {"parent": 1, "before": 10, "child": 200, "after": 10}


class Life(RecordingCase):
    def both_ways(self, *words, program=SCENARIO, env=None):
        """Yields after recording under `run`, and after recording by the environment alone."""
        self.record(*words, program=program, env=env)
        yield
        (self.folder / "out.sctab").unlink()
        result = self.execute(program, *words, env={"SCOPETAB_OUTPUT": "out.sctab", **(env or {})})
        self.assertEqual(result.stderr, "")
        self.load()
        self.assert_nothing_left()
        yield

    def test_a_linked_program_is_silent_unless_asked(self):
        result = self.execute(SCENARIO, "plain")
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        self.assertEqual(list(self.folder.rglob("*")), [self.spools])

    def test_the_environment_asks_for_a_table(self):
        result = self.execute(SCENARIO, "plain", env={"SCOPETAB_REPORT": "--format json"})
        self.assertEqual(by_name(json.loads(result.stderr))["work"]["calls"], 1000)

    def test_a_bad_variable_is_named_and_the_program_runs(self):
        env = {"SCOPETAB_OUTPUT": "out.sctab", "SCOPETAB_MAX_DEPTH": "deep"}
        self.assertIn("SCOPETAB_MAX_DEPTH 'deep'", self.execute(SCENARIO, "plain", env=env).stderr)
        self.assert_nothing_left()
        for value in ["0", "-1", "1T", "5G", ""]:
            self.scopetab("run", "--max-depth", value, "true", status=2)

    def test_durations_agree_with_the_system_clock(self):
        inside_ns, outside_ns = map(int, self.record("bracketed").stdout.split())
        total_ns = self.rows["sleep"]["cpu_total_ns"]
        self.assertTrue(inside_ns * 0.999 <= total_ns <= outside_ns * 1.001, total_ns)

    def test_constructors_exit_handlers_and_destructors_are_recorded(self):
        for _ in self.both_ways("plain", env={"SCENARIO_HOOKS": "1"}):
            expected = {"constructor": 1, "work": 1000, "at_exit": 1, "destructor": 1}
            self.assertEqual((self.calls, self.warnings), (expected, {}))

    def test_forked_children_add_only_their_own_calls(self):
        for _ in self.both_ways("fork"):
            self.assertEqual((self.calls, self.warnings), (FORKED, {}))

    def test_no_child_writes_to_its_parents_spool(self):
        self.record("clone")
        self.assertEqual(self.calls, {"parent": 1, "work": 20})
        self.assertEqual(self.warnings, {"cloned": 1})

    def test_children_of_a_programs_own_session_join_its_output(self):
        self.execute(SCENARIO, "own-session-forks", "out.sctab")
        self.load()
        self.assertEqual(self.calls, FORKED)
        self.assert_nothing_left()

    def test_both_images_of_an_exec_are_kept(self):
        for _ in self.both_ways("exec", SCENARIO):
            self.assertEqual(self.calls, {"first image": 1, "work": 1005})
            self.assertEqual(self.warnings, {"open_scope": 1})

    def test_sessions_of_one_process_stay_one_process(self):
        self.record("sessions")
        self.assertEqual((self.calls, self.totals["cpu_peak_bytes"]), ({"work": 30}, 1000))
        threads = self.report("out.sctab", "--view", "threads", "--depth", "1")["rows"]
        self.assertEqual([row["calls"] for row in threads], [30])

    def test_sessions_that_write_to_a_folder_each_get_a_file(self):
        self.execute(SCENARIO, "sessions", "out/")
        self.load("out")
        self.assertEqual(self.calls, {"work": 30})

    def test_array_tasks_do_not_share_a_file_and_stale_ranks_are_named(self):
        for task in ["1", "2"]:
            env = {"SLURM_ARRAY_TASK_ID": task, "SLURM_PROCID": "0", "SLURM_NTASKS": "1"}
            self.scopetab("run", "-o", "out/", SCENARIO, "plain", env=env)
        self.load("out")
        self.assertEqual(self.calls, {"work": 2000})
        self.scopetab("run", "-o", "job/", "true", env={"RANK": "2", "WORLD_SIZE": "3"})
        smaller = self.scopetab("run", "-o", "job/", "true", env={"RANK": "0", "WORLD_SIZE": "2"})
        self.assertIn("rank-2.sctab is from a run with more ranks", smaller.stderr)

    def test_a_surviving_child_disturbs_no_later_run_and_loses_nothing(self):
        env = {**os.environ, "SCOPETAB_OUTPUT": "out.sctab"}
        first = self.start(SCENARIO, "survivor", "first", stdin=subprocess.PIPE, env=env)
        first.wait()
        self.load()
        self.assertEqual((self.calls["first"], self.warnings), (1, {"still_running": 1}))
        self.execute(SCENARIO, "plain", env=env)
        first.communicate("")
        self.load()
        self.assertEqual(self.calls, {"work": 1000})
        self.load(f"out.after-{first.pid}.sctab")
        self.assertEqual(self.calls, {"survivor": 2})
        self.assert_nothing_left()

    def test_a_mistake_in_the_report_options_still_gives_a_table(self):
        result = self.execute(SCENARIO, "plain", env={"SCOPETAB_REPORT": "--veiw tree"})
        self.assertRegex(result.stderr, r"(?s)--veiw.*\nwork ")

    def test_inline_functions_keep_their_names_across_files(self):
        self.record(program=PROGRAMS / "inline_scopes")
        self.assertEqual((self.calls["first"], self.calls["second"]), (2, 2))

    def test_a_jump_past_a_scope_does_not_compile(self):
        command = ["cc", "-fsyntax-only", "-xc", "-I", SOURCE / "include", "-"]
        for jump, status in [("goto out;", 1), ("return;", 0)]:
            body = f'if (skip) {jump} SCTAB_SCOPE("s"); goto out; out:;'
            text = f"#include <scopetab/scopetab.h>\nvoid f(int skip) {{ {body} }}"
            self.execute(*command, input=text, status=status)

    def test_names_outlive_their_plugins(self):
        self.record("plugins", PROGRAMS)
        self.assertEqual(self.calls, {"left": 2, "right": 2})

    def test_a_plugin_may_bring_the_library_in_and_go(self):
        for _ in self.both_ways(PROGRAMS / "libplugin_left.so", program=PROGRAMS / "plugin_host"):
            self.assertEqual(self.calls, {"left": 1})

    def test_closing_descriptors_and_changing_folder_harm_nothing(self):
        for _ in self.both_ways("close-everything", env={"SCOPETAB_TIMELINE": "1"}):
            self.assertEqual((self.calls, self.warnings), ({"work": 200000}, {}))

    def test_a_programs_own_session_works_under_run(self):
        printed = json.loads(self.record("own-session", "own.sctab").stdout)
        self.assertEqual(self.calls, {"before": 1, "work": 1000})
        self.assertEqual(printed, self.report("own.sctab"))
        self.assertEqual(list(by_name(printed)), ["work"])

    def test_exceptions_end_their_scopes(self):
        expected = {"try": 10, "void shop::pay(int)": 10, "amount 0": 5, "amount 1": 5, "catch": 5}
        expected |= {"static constructor": 1, "static destructor": 1}
        for program in ["exceptions", "exceptions_static"]:
            for _ in self.both_ways(program=PROGRAMS / program):
                self.assertEqual((self.calls, self.warnings), (expected, {}))

    def test_the_build_flag_compiles_it_all_out(self):
        self.record(program=PROGRAMS / "exceptions_disabled")
        self.assertEqual(self.calls, {})

    def test_a_view_that_needs_events_turns_the_timeline_on(self):
        result = self.scopetab("run", "--view", "steps", "--format", "json", PROGRAMS / "indexer")
        self.assertEqual(len(json.loads(result.stderr)["rows"]), 8)


if __name__ == "__main__":
    main()
