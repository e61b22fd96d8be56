"""Profiles that a release wrote give the same figures for ever.

Beside each profiles/NAME.sctab lies NAME.jsonl: what that release reported, one line a report.
`test_old_profiles.py freeze NAME.sctab` writes it for a new profile.
"""

import json
import subprocess
import sys
from pathlib import Path

from harness import SCOPETAB, Case, by_name, main, warning_counts

FOLDER = Path(__file__).parent / "profiles"
REPORTS = [
    "--view ops --columns stats,memory",
    "--view ops --group-by shape",
    "--view ops --skip-steps 1",
    *(f"--view {view}" for view in "tree kernels threads processes ranks steps gpu".split()),
]
# For the data that only some profiles have.
MORE_REPORTS = {
    "sampled": [
        "--samples cpu",
        "--samples wait --view tree",
        "--view lines",
        "--view allocations",
        "--view tree --samples heap",
        "--columns on-cpu",
        "--across-threads --view tree",
    ],
    "modules": ["--view modules", "--columns flops", "--view allocations"],
    "waits": ["--view critical"],
}


def freeze(profile):
    with profile.with_suffix(".jsonl").open("x") as out:
        for options in REPORTS + MORE_REPORTS.get(profile.stem.partition("-")[2], []):
            command = [SCOPETAB, "report", profile, "--format", "json", *options.split()]
            result = subprocess.run(command, capture_output=True, check=False)
            if result.returncode:
                print(f"left out: {options}: {result.stderr.decode().strip()}")
                continue
            report = json.loads(result.stdout)
            frozen = {"options": options, "totals": report["totals"], "rows": report["rows"]}
            print(json.dumps({**frozen, "warnings": warning_counts(report)}), file=out)


class OldProfiles(Case):
    def assert_holds(self, now, frozen):
        """Fields may have been added since."""
        self.assertEqual({field: now.get(field) for field in frozen}, frozen)

    def assert_reports_as_frozen(self, profile, lines):
        for frozen in map(json.loads, lines):
            with self.subTest(profile=profile.name, options=frozen["options"]):
                report = self.report(profile, *frozen["options"].split())
                self.assert_holds(report["totals"], frozen["totals"])
                self.assert_holds(warning_counts(report), frozen["warnings"])
                self.assertEqual(len(report["rows"]), len(frozen["rows"]))
                for row, frozen_row in zip(report["rows"], frozen["rows"], strict=True):
                    self.assert_holds(row, frozen_row)

    def test_each_reports_as_it_did_also_when_saved_again(self):
        profiles = sorted(FOLDER.glob("*.sctab"))
        self.assertGreaterEqual(len(profiles), 2)
        for profile in profiles:
            lines = profile.with_suffix(".jsonl").read_text().splitlines()
            self.assert_reports_as_frozen(profile, lines)
            self.scopetab("report", profile, "--timeline", "-o", "again.sctab")
            self.assert_reports_as_frozen(self.folder / "again.sctab", lines)

    def test_saved_traces_have_the_figures_that_were_written_into_them(self):
        # Ranks 0 and 1, three steps each. In each step aten::mm takes 300 us (400 on rank 1),
        # allocates 4096 bytes, and launches a kernel of 250 us.
        row = by_name(self.report(FOLDER / "1.0-traces.sctab"))["aten::mm"]
        expected = {"calls": 6, "cpu_total_ns": 2_100_000, "self_device_ns": 1_500_000}
        self.assert_holds(row, {**expected, "self_cpu_mem_bytes": 6 * 4096})

    def test_recording_has_the_calls_that_its_program_made(self):
        rows = by_name(self.report(FOLDER / "1.0-recorded.sctab"))
        calls = {"frame": 5, "draw": 100, "request": 5, "tick": 5, "worker": 2, "größe": 1}
        self.assertEqual({name: rows[name]["calls"] for name in calls}, calls)

    def test_new_kinds_of_data_have_what_their_programs_did(self):
        # Four frames, each of which leaks 1000 bytes and holds 1 MiB for a moment.
        held = by_name(
            self.report(FOLDER / "1.1-sampled.sctab", "--view=allocations", "--samples=heap")
        )
        self.assertEqual(held["leak"]["at_end_bytes"], 4000)
        self.assertEqual(held["hold"]["at_peak_bytes"], 1 << 20)
        sampled = self.report(FOLDER / "1.1-sampled.sctab", "--samples", "cpu")
        self.assertEqual(sampled["rows"][0]["name"], "spin")
        # Three steps of a batch of 2 through Linear(144, 2).
        rows = by_name(self.report(FOLDER / "1.1-modules.sctab", "--columns", "flops"))
        self.assertEqual(rows["aten::addmm"]["operator_flops"], 3 * 2 * 2 * 144 * 2)


if __name__ == "__main__":
    if sys.argv[1:2] == ["freeze"]:
        freeze(Path(sys.argv[2]))
    else:
        main()
