"""scopetab diff: matching, figures, and what does and does not trip --fail-above."""

import csv
import json
import random
import xml.etree.ElementTree as ET

from harness import by_name, main, warning_counts
from traces import TraceCase, allocation, launch, span, step


def calls(**lengths):
    """Top-level calls end to end; each name has a length, or a list of them."""
    events, at = [], 0
    for name, each in lengths.items():
        for length in each if isinstance(each, list) else [each]:
            events.append(span(name, at, length))
            at += length
    return events


def uneven(total):
    """200 calls that add up to `total`, half of them half as long again as the others."""
    return [total * 4 // 1000, total * 6 // 1000] * 100


class Diff(TraceCase):
    def sides(self, before, after):
        return self.write_trace(before, "before.json"), self.write_trace(after, "after.json")

    def folder_of(self, name, runs):
        (self.folder / name).mkdir()
        for number, run in enumerate(runs):
            self.write_trace(run, f"{name}/{number}.json")
        return name

    def diff(self, *arguments, status=0):
        return json.loads(self.scopetab("diff", *arguments, "--format=json", status=status).stdout)

    def guard(self, sides, status, *options):
        report = self.diff(*sides, "--fail-above", "5%", *options, status=status)
        return {row["name"]: row["status"] for row in report["rows"]}


class Figures(Diff):
    def test_rows_show_each_change_with_the_largest_first(self):
        report = self.diff(
            *self.sides(calls(a=100, b=[50, 50], old=30), calls(a=90, b=[50] * 3, young=5))
        )
        order = [(row["name"], row["status"]) for row in report["rows"]]
        self.assertEqual(
            order, [("b", "slower"), ("old", "gone"), ("a", "faster"), ("young", "new")]
        )
        self.assert_fields(report["rows"][0], calls_before=2, calls_after=3, calls_change=1)
        self.assert_fields(
            report["rows"][0], self_cpu_change_percent=50, cpu_total_change_ns=50_000
        )
        self.assert_fields(report["totals"], self_cpu_before_ns=230_000, self_cpu_change_ns=15_000)

    def test_device_time_and_memory_change_and_a_slower_kernel_fails(self):
        before = [span("op", 0, 9), *launch(1, "k", 20, 100), allocation(5, 64)]
        sides = self.sides(before, [span("op", 0, 9), *launch(1, "k", 20, 130), allocation(5, 96)])
        row = self.diff(*sides)["rows"][0]
        self.assert_fields(row, name="op", self_device_change_ns=30_000, cpu_mem_change_bytes=32)
        self.assertEqual(self.guard(sides, 3)["op"], "slower")
        self.assertEqual(self.guard(sides, 3, "--view", "kernels"), {"k": "slower"})

    def test_call_paths_tell_apart_what_names_do_not(self):
        def trace(left, right):
            return [
                span("x", 0, left + 9),
                span("f", 0, left),
                span("y", 500, right + 9),
                span("f", 500, right),
            ]

        sides = self.sides(trace(100, 200), trace(200, 100))
        self.assertEqual(set(self.guard(sides, 0).values()), {"same"})
        rows = self.diff(*sides, "--view", "tree")["rows"]
        self.assertEqual(
            {r["path"]: r["status"] for r in rows[:2]}, {"x > f": "slower", "y > f": "faster"}
        )

    def test_a_trace_equals_its_saved_profile(self):
        path = self.write_trace(calls(a=[5, 9], b=7))
        self.assertEqual(self.guard((path, self.saved(path)), 0), {"a": "same", "b": "same"})

    def test_addresses_in_python_names_do_not_keep_rows_apart(self):
        sides = self.sides(*(calls(**{f"<method to of T at 0x7f{n}>": 9}) for n in ("1a", "2b")))
        self.assertEqual(self.guard(sides, 0), {"<method to of T>": "same"})

    def test_warm_up_can_be_left_out(self):
        sides = self.sides([step(0, 0, 10), step(1, 10, 10)], [step(0, 0, 90), step(1, 90, 10)])
        self.assertEqual(self.diff(*sides, "--skip-steps=1")["rows"][0]["self_cpu_change_ns"], 0)

    def test_deep_recursion_gives_short_paths(self):
        path = self.write_trace([span("f", at, 40_000 - 2 * at) for at in range(20_000)])
        rows = self.diff(path, path, "--view=tree")["rows"]
        self.assertEqual((len(rows), rows[-1]["path"]), (20_000, " > ".join(["...", *"f" * 32])))

    def test_every_format_has_the_rows_and_names_stay_text(self):
        name = "=a|<b>"
        sides = self.sides(calls(**{name: 100}), calls(**{name: 120}))
        text = {
            f: self.scopetab("diff", *sides, "--format", f).stdout
            for f in ("table", "markdown", "csv", "xml")
        }
        self.assertIn(
            f"Regression in {name}: Self CPU 100.000us to 120.000us, +20.00%.", text["table"]
        )
        heading, _, row = text["markdown"].splitlines()[:3]
        self.assertEqual(row.count("|") - row.count("\\|"), heading.count("|"))
        self.assertNotRegex(text["markdown"], r"(?<!\\)<b>")
        self.assertEqual(next(csv.DictReader(text["csv"].splitlines()))["name"], "'" + name)
        self.assertIn("slower", ET.tostring(ET.fromstring(text["xml"]), encoding="unicode"))

    def test_an_input_s_warning_says_which_side_and_strict_fails(self):
        sides = self.sides(calls(a=9), [span("a", 0, 5), span("b", 3, 5)])
        self.assertIn("(after)", self.diff(*sides)["warnings"][0]["message"])
        self.scopetab("diff", *sides, "--strict", status=1)

    def test_wrong_usage_and_unreadable_sides(self):
        before, after = self.sides(calls(a=1), calls(a=1))
        for option in (
            "--fail-above=x",
            "--fail-above=-1%",
            "--view=gpu",
            "--format=folded",
            "--sort=x",
        ):
            self.scopetab("diff", before, after, option, status=2)
        self.scopetab("diff", before, status=2)
        self.assertIn("absent", self.scopetab("diff", before, "absent", status=1).stderr)
        self.assertIn(
            "empty", self.scopetab("diff", self.folder_of("empty", []), after, status=1).stderr
        )


class SingleRuns(Diff):
    def test_a_slower_hot_scope_fails_and_is_named_even_past_the_limit(self):
        sides = self.sides(calls(hot=[100] * 9, big=5000), calls(hot=[120] * 9, big=4000))
        result = self.scopetab("diff", *sides, "--fail-above=5%", "--limit=1", status=3)
        self.assertIn("regression in hot\n", result.stderr)
        self.assertIn("Regression in hot:", result.stdout)
        self.scopetab("diff", *sides)
        self.scopetab("diff", *sides, "--fail-above=20%")

    def test_long_calls_that_load_has_stretched_unevenly_cannot_be_judged(self):
        def run(load, solve, store):
            return calls(load=load * 1000, solve=[t * 1000 for t in solve], store=[store] * 2)

        before = run(140, [30, 38, 44, 46, 52, 66], 9000)
        sides = self.sides(before, run(240, [33, 36, 55, 60, 80, 84], 9000))
        result = self.scopetab("diff", *sides, "--fail-above=5%")
        self.assertIn("One run a side cannot tell whether load", result.stderr)
        self.assertIn("cannot tell", result.stdout)
        self.assertNotIn("No regression", result.stdout)
        self.assertEqual(self.diff(*sides)["totals"]["undecided"], 2)
        steady = self.sides(before, run(240, [30, 38, 44, 46, 52, 66], 9000))
        self.assertEqual(self.guard(steady, 3)["load"], "slower")

    def test_a_tiny_row_does_not_count_unless_the_filter_picks_it(self):
        sides = self.sides(calls(big=10_000, tiny=10), calls(big=10_000, tiny=90))
        self.assertEqual(self.guard(sides, 0)["tiny"], "small")
        self.assertEqual(self.guard(sides, 3, "--filter", "tiny"), {"tiny": "slower"})

    def test_one_interrupted_call_is_noise_and_many_slow_ones_are_not(self):
        before = calls(a=[100] * 200)
        self.assertEqual(
            self.guard(self.sides(before, calls(a=[100] * 199 + [9000])), 0), {"a": "noise"}
        )
        self.guard(self.sides(before, calls(a=[100] * 180 + [400] * 20)), 3)

    def test_interruptions_do_not_hide_a_slowdown_of_every_call(self):
        before, after = (calls(a=[length] * 196 + [5000] * 4) for length in (100, 120))
        self.assertEqual(self.guard(self.sides(before, after), 3), {"a": "slower"})

    def test_long_calls_among_short_ones_are_judged_too(self):
        for names in "a", "abc":
            before, after = (
                calls(**{name: [10] * 100 + [long] * 20 for name in names}, rest=1000)
                for long in (10_000, 20_000)
            )
            self.assertEqual(self.guard(self.sides(before, after), 3)["a"], "slower")

    def test_calls_of_many_sizes_that_all_grow_fail_and_a_fresh_draw_does_not(self):
        def drawn(seed, factor):
            pick = random.Random(seed)
            return calls(a=[factor * pick.randint(50, 150) for _ in range(20)], b=[1000] * 20)

        for seed in range(10):
            self.guard(self.sides(drawn(seed, 10), drawn(seed, 12)), 3)
        sides = [self.write_trace(drawn(seed, 10), f"{seed}.json") for seed in range(40)]
        reports = [self.diff(*sides[at : at + 2]) for at in range(0, 40, 2)]
        self.assertLessEqual(sum(r["totals"]["regressions"] > 0 for r in reports), 1)

    def test_one_call_a_row_with_a_little_jitter(self):
        pick = random.Random(1)

        def run(**percents):
            return calls(**{n: percents.get(n, 100) * pick.randint(990, 1010) for n in "abcd"})

        for _ in range(5):
            self.guard(self.sides(run(), run()), 0)
            self.assertEqual(self.guard(self.sides(run(), run(b=120)), 3)["b"], "slower")
            self.guard(self.sides(run(), run(**dict.fromkeys("abcd", 130))), 3)

    def test_interruptions_of_every_row_neither_fail_nor_hide_a_slowdown(self):
        def run(interrupted, hot=100):
            lengths = {"hot": hot, "b": 100, "c": 100}
            return calls(
                **{n: [t] * (200 - interrupted) + [4000] * interrupted for n, t in lengths.items()}
            )

        self.guard(self.sides(run(2), run(25)), 0)
        result = self.scopetab(
            "diff", *self.sides(run(25), run(2, 120)), "--fail-above=5", status=3
        )
        self.assertRegex(result.stdout, r"Regression in hot: .*usual calls take (19|2[01])% longer")

    def test_busy_neighbours_slow_only_some_rows_but_a_calm_machine_has_no_such_excuse(self):
        def run(lengths, interrupted):
            return calls(
                **{
                    n: [t] * 100 + [4000] * interrupted
                    for n, t in zip("abcd", lengths, strict=True)
                }
            )

        for interrupted, status in (3, 0), (0, 3):
            self.guard(
                self.sides(run([100] * 4, 0), run([118, 120, 115, 100], interrupted)), status
            )

    def test_a_row_that_gains_more_in_one_call_than_it_loses_in_the_rest_passes(self):
        self.guard(self.sides(calls(a=[100] * 50 + [9000], b=900), calls(a=[120] * 51, b=900)), 0)

    def test_a_parent_s_own_time_is_judged_but_not_by_one_interruption(self):
        def run(owns):
            outer = [span("outer", 9000 * at, 100 + own) for at, own in enumerate(owns)]
            return outer + [span("inner", 9000 * at, 100) for at in range(50)]

        for owns, status in ([120] * 50, 3), ([100] * 49 + [5000], 0):
            self.guard(self.sides(run([100] * 50), run(owns)), status)

    def test_an_interruption_that_moves_from_a_child_to_its_parent_is_noise(self):
        def run(own, inner):
            first = [span("outer", 0, own + inner), span("inner", 0, inner)]
            starts = range(50_000, 60_000, 200)
            return first + [
                span(n, at, t) for at in starts for n, t in (("outer", 20), ("inner", 10))
            ]

        self.assertEqual(
            self.guard(self.sides(run(10, 28_000), run(34_000, 10)), 0)["outer"], "noise"
        )

    def test_a_slower_machine_is_noise_but_a_row_that_stands_out_is_not(self):
        before = calls(**{name: uneven(100_000) for name in "abcd"})
        slowed = {"a": 107_000, "b": 110_000, "c": 112_000, "d": 116_000}
        for d, status in (116_000, 0), (135_000, 3):
            after = calls(**{name: uneven(total) for name, total in {**slowed, "d": d}.items()})
            self.assertEqual(self.guard(self.sides(before, after), status)["b"], "noise")

    def test_everything_slower_by_the_same_or_by_far_is_no_machine(self):
        before = calls(a=uneven(100_000), b=uneven(100_000), c=uneven(100_000))
        for totals in (120_000,) * 3, (190_000, 200_000, 230_000):
            self.guard(
                self.sides(before, calls(**dict(zip("abc", map(uneven, totals), strict=True)))), 3
            )

    def test_many_small_rows_fail_together(self):
        before, after = (calls(**{f"f{n}": length for n in range(50)}) for length in (100, 120))
        result = self.scopetab("diff", *self.sides(before, after), "--fail-above=5", status=3)
        self.assertIn("regression in all rows together", result.stderr)

    def test_a_new_row_fails_only_if_it_adds_time(self):
        self.guard(self.sides(calls(a=100, old=50), calls(a=100, renamed=50)), 0)
        rows = self.diff(*self.sides(calls(a=100), calls(a=100, added=50)))["rows"]
        self.assert_fields(rows[0], name="added", status="new", regression=True)

    def test_removing_a_scope_s_marks_only_moves_time(self):
        sides = self.sides([span("outer", 0, 100), span("inner", 0, 60)], [span("outer", 0, 100)])
        self.assertEqual(self.guard(sides, 0), {"outer": "moved", "inner": "gone"})

    def test_a_guard_with_nothing_to_judge_fails(self):
        for sides, options in ((calls(a=9), []), ()), ((calls(a=9), calls(a=9)), ("--filter=b",)):
            result = self.scopetab(
                "diff", *self.sides(*sides), "--fail-above=5%", *options, status=1
            )
            self.assertIn("nothing to judge", result.stderr)


class RepeatedRuns(Diff):
    def runs(self, name, *lengths):
        return self.folder_of(name, [calls(hot=length, rest=1000) for length in lengths])

    def test_runs_are_not_added_up_and_one_disturbed_run_changes_nothing(self):
        before = self.runs("before", 1000, 1010, 990)
        report = self.diff(
            before, self.runs("after", 995, 1000, 5000, 1005, 990), "--fail-above=5%"
        )
        self.assert_fields(by_name(report)["hot"], self_cpu_after_ns=1_000_000, calls_after=1)
        self.assert_fields(report["totals"], runs_before=3, runs_after=5)
        self.guard((before, self.runs("slow", 1200, 1190, 5000, 1210)), 3)

    def test_reruns_that_agree_convict_even_one_long_call(self):
        def runs(name, long):
            each = [
                calls(a=[10] * 100 + [n * s // 100 for n in long], b=1000) for s in (99, 100, 101)
            ]
            return self.folder_of(name, each)

        for at, (old, new) in enumerate([([10], [50_000]), ([10_000] * 5, [20_000] * 5)]):
            sides = runs(f"before{at}", old), runs(f"after{at}", new)
            self.assertEqual(self.guard(sides, 3)["a"], "slower")

    def test_a_change_within_the_spread_of_runs_is_noise(self):
        sides = self.runs("before", 800, 1000, 1200, 900), self.runs("after", 900, 1100, 1300, 1250)
        self.assertEqual(self.guard(sides, 0)["hot"], "noise")

    def test_a_slow_spell_that_spares_one_run_is_noise(self):
        before = self.runs("before", 1000, 1001, 1002, 1003, 1004)
        sides = before, self.runs("after", 1000, 1150, 1151, 1152, 1153)
        self.assertEqual(self.guard(sides, 0)["hot"], "noise")

    def test_a_row_stands_out_from_runs_whose_speeds_differ(self):
        def runs(name, hot):
            return self.folder_of(
                name, [calls(hot=hot * s, a=10 * s, b=10 * s) for s in (80, 100, 125)]
            )

        self.assertEqual(self.guard((runs("before", 10), runs("after", 12)), 3)["hot"], "slower")

    def test_files_of_different_ranks_are_one_run(self):
        for run in range(2):
            for rank in range(3):
                self.write_rank(calls(a=100), rank, f"flat/{rank}-{run}.json")
                self.write_rank(calls(a=100), rank, f"nested/{run}/{rank}.json")
        report = self.diff("flat", "nested")
        self.assert_fields(
            report["totals"],
            runs_before=2,
            runs_after=2,
            self_cpu_before_ns=300_000,
            self_cpu_change_ns=0,
        )
        (self.folder / "flat/1-1.json").unlink()
        self.assertEqual(warning_counts(self.diff("flat", "nested")), {"uneven_runs": 1})


main()
