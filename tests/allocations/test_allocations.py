"""--view allocations: who held memory at the peak and at the end. Expected bytes are counted from
the programs' sources."""

import os
import random
import shutil
import unittest

import harness
from harness import BUILD, PROGRAMS, SANITIZE, SOURCE, by_name
from recording import RecordingCase

HERE = SOURCE / "tests" / "allocations"
MB = 1 << 20
HAS_LINES = os.environ.get("SCOPETAB_TEST_LIBDW", "1") == "1"
TORCH_PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON")
FIGURES = ("at_peak_bytes", "at_end_bytes", "allocated_bytes", "allocations")


def line_of(file, text):
    lines = (HERE / file).read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Allocations(RecordingCase):
    def held(self, *arguments):
        report = self.report("--view", "allocations", *(arguments or ["out.sctab"]))
        self.rows, self.totals = by_name(report), report["totals"]
        return {name: tuple(row.get(key) for key in FIGURES) for name, row in self.rows.items()}

    def folded(self, *arguments):
        text = self.scopetab("report", "--format", "folded", *arguments).stdout
        pairs = (line.rsplit(" ", 1) for line in text.splitlines())
        return {path: int(weight) for path, weight in pairs}


@unittest.skipIf(SANITIZE, "a sanitizer has its own malloc")
class Programs(Allocations):
    def run_held(self, program, *words, **options):
        flags = ("--memory", "--no-sample", "-o", "out.sctab")
        self.result = self.scopetab("run", *flags, "--", PROGRAMS / program, *words, **options)
        return self.held()

    def leaks(self):
        return self.folded("--samples", "heap", "--sort", "at_end", "out.sctab")

    def assert_plain(self, held):
        self.assertEqual(
            held,
            {
                "spike": (8 * MB, 0, 8 * MB, 1),
                "leak": (30000, 31000, 31000, 31),
                "grow": (0, 5000, 5000, 1),
                "copy_text": (0, 13, 13, 1),
                "churn": (0, 0, 100 * MB, 100),
                "begin_small": (0, 0, 10, 1),
            },
        )

    def test_the_peak_and_the_leak_are_named_and_freed_blocks_come_last(self):
        held = self.run_held("holders")
        self.assert_plain(held)
        self.assertEqual(list(held)[:3], ["spike", "leak", "grow"])
        whole = self.report("out.sctab")["totals"]
        self.assertEqual(self.totals["at_peak_bytes"], whole["cpu_peak_bytes"])
        self.assertEqual(self.totals["at_end_bytes"], whole["cpu_mem_bytes"])
        leak = self.rows["leak"]
        self.assertEqual((leak["library"], leak["caller"]), ("holders", "leak_often"))
        if HAS_LINES:
            self.assertTrue((HERE / "holders.c").samefile(leak["file"]))
            self.assertEqual(leak["line"], line_of("holders.c", "the leak"))
        for text in ("At peak", "'leak' holds the most at the end", "CPU memory peak"):
            self.assertIn(text, self.result.stderr)

    def test_stacks_are_whole_without_frame_pointers(self):
        self.run_held("holders")
        leaks = {path: size for path, size in self.leaks().items() if path.endswith(";leak")}
        self.assertEqual({path.split(";")[0] for path in leaks}, {"_start"})
        self.assertEqual(
            {path.split(";main;")[1]: size for path, size in leaks.items()},
            {"plain;leak_often;leak": 30000, "plain;odd_frame;leak": 1000},
        )

        def around(view, *options):
            report = self.report("--samples", "heap", "--view", view, *options, "out.sctab")
            return {row["name"]: row["at_end_bytes"] for row in report["rows"]}

        self.assertEqual(
            around("callers", "--name", "leak"), {"leak_often": 30000, "odd_frame": 1000}
        )
        self.assertEqual(around("callees", "--name", "plain")["leak_often"], 30000)
        self.assertEqual(around("tree")["main"], 36013)
        self.assertNotIn("spike", around("tree", "--filter", "odd_frame"))

    def test_it_survives_kill_9(self):
        self.assert_plain(self.run_held("holders", "kill", status=None))

    def test_only_the_last_program_of_a_process_holds_anything_at_the_end(self):
        held = self.run_held("holders", "exec")
        self.assertEqual(held["begin_small"], (0, 0, 20, 2))
        self.assertEqual(self.totals["at_peak_bytes"], 8 * MB + 30000)

    def test_the_peak_is_exact_while_threads_free_each_other_s_blocks(self):
        held = self.run_held("holders", "threads")
        self.assertEqual((held["produce"][1], held["produce"][3]), (0, 400000))
        self.assertNotIn("[unattributed]", held)
        peak = self.report("out.sctab")["totals"]["cpu_peak_bytes"]
        self.assertEqual(sum(figures[0] for figures in held.values()), peak)

    def test_a_child_holds_only_what_it_allocated(self):
        held = self.run_held("holders", "fork")
        self.assertEqual(held["spike"], (8 * MB, 8 * MB, 8 * MB, 1))
        self.assertEqual(held["leak"], (30000, 30000, 30000, 30))

    def test_libraries_that_take_one_place_in_turn_keep_their_names(self):
        first, other = (PROGRAMS / f"libholders_{name}.so" for name in ("first", "other"))
        held = self.run_held("holders", "plugins", first, other, first)
        self.assertEqual((held["first"][1], held["other"][1]), (10100, 1000))

    def test_coroutines_wrong_tables_and_deep_stacks_keep_their_bytes(self):
        self.assertEqual(self.run_held("holders", "stacks")["leak"][1], 33000)
        deep = next(path for path in self.leaks() if "recurse" in path)
        self.assertTrue(deep.startswith("[unknown callers];recurse;recurse;"), deep)

    def test_of_very_many_stacks_the_largest_stay_whole_and_no_byte_is_lost(self):
        self.assertEqual(self.run_held("holders", "many")["leak"], (32768000,) * 3 + (32768,))
        leaks = self.leaks()
        self.assertTrue(any(path.endswith(";main;spike") for path in leaks))
        small = sum(size for path, size in leaks.items() if path.startswith("[small stacks];"))
        if HAS_LINES:
            self.assertTrue(0 < small < 32768000, small)
        else:  # the stacks differ in their lines alone, so they are one
            self.assertEqual((small, max(leaks.values())), (0, 32768000))

    def test_operator_new_and_containers_are_looked_through(self):
        held = self.run_held("holders_containers")
        short = {name.split("::")[-1].split("(")[0]: name for name in held}
        self.assertEqual(held[short["fill_vector"]][1], 70000 + 24)
        self.assertEqual(held[short["passing_string"]][0], 300001 + (0 if HAS_LINES else 5000))
        if HAS_LINES:
            self.assertEqual(held[short["inlined_array"]], (5000, 5000, 5000, 1))
            line = self.rows[short["fill_vector"]]["line"]
            self.assertEqual(line, line_of("containers.cpp", "the vector"))

    def test_a_program_with_scopes_is_shown_by_scope(self):
        self.assertEqual(
            self.run_held("holders_scoped"),
            {
                "load": (50000, 0, 50000, 1),
                "work": (7000, 0, 7000, 1),
                "remember": (0, 300, 300, 1),
                "[unattributed]": (0, 11, None, None),
            },
        )
        self.assertEqual(
            self.held("--samples", "heap", "out.sctab")["main"], (57000, 300, 57300, 3)
        )
        leaks = self.folded("--view", "allocations", "--sort", "at_end", "out.sctab")
        self.assertEqual(leaks, {"work;remember": 300})

    def test_merging_and_the_formats(self):
        self.run_held("holders")
        shutil.copy(self.folder / "out.sctab", self.folder / "twin.sctab")
        self.scopetab("merge", "out.sctab", "twin.sctab", "-o", "both.sctab")
        self.assertEqual(self.held("both.sctab")["leak"], (60000, 62000, 62000, 62))
        for name in ("table", "csv", "markdown", "xml", "html", "folded"):
            text = self.scopetab("report", "--view", "allocations", "--format", name, "out.sctab")
            self.assertIn("spike", text.stdout, name)
        self.scopetab("report", "--view", "allocations", "out.sctab", "-o", "heap.pprof")
        self.assertEqual(self.held("heap.pprof")["leak"][1:3], (31000, 31000))


@unittest.skipUnless(TORCH_PYTHON and not SANITIZE, "SCOPETAB_TEST_PYTHON names no PyTorch")
class Tensors(Allocations):
    def test_a_block_and_a_trace_name_the_same_operators(self):
        env = {"PYTHONPATH": str(BUILD / "python"), "OMP_NUM_THREADS": "1"}
        self.execute(TORCH_PYTHON, "-B", HERE / "tensors.py", env=env)
        for path in ("block.sctab", "trace.json"):
            self.assertEqual(
                self.held(path),
                {"aten::ones": (4 * MB, 0, 20 * MB, 5), "aten::mul": (200000, 200000, 200000, 5)},
                path,
            )


def span(name, start, duration, tid=1):
    return {
        "ph": "X",
        "cat": "cpu_op",
        "name": name,
        "pid": 1,
        "tid": tid,
        "ts": start,
        "dur": duration,
    }


def memory(time, size, address, tid=1, device=0):
    args = {"Bytes": size, "Device Type": device} | ({"Addr": address} if address else {})
    return {"ph": "i", "name": "[memory]", "pid": 1, "tid": tid, "ts": time, "args": args}


class Files(Allocations):
    def test_a_trace_s_block_belongs_to_the_operator_that_asked_for_it(self):
        trace = self.write_trace(
            [
                span("aten::ones", 0, 10),
                span("aten::empty", 1, 2),
                memory(2, 400, 16),
                span("aten::mm", 20, 10),
                memory(21, 900, 16, device=1),
                memory(22, -50, 999),
                span("backward", 40, 10, tid=2),
                memory(41, -400, 16, tid=2),
                memory(42, 70, 16, tid=2),
            ]
        )
        self.assertEqual(
            self.held(trace),
            {
                "aten::mm": (900, 900, 900, 1),
                "aten::ones": (400, 0, 400, 1),
                "backward": (0, 70, 70, 1),
            },
        )
        self.assertEqual(self.rows["aten::mm"]["memory"], "device")
        self.assertEqual(self.totals["device_at_peak_bytes"], 900)
        self.assertEqual(
            self.folded("--view", "allocations", trace), {"aten::ones;aten::empty": 400}
        )

    def test_random_traces_match_copying_every_holder_at_each_peak(self):
        chance = random.Random(14)
        events, live, at_peak = [], {}, {}
        for time in range(0, 20000, 10):
            name, tid, address = (
                f"op{chance.randrange(8)}",
                chance.randrange(3),
                chance.randrange(1, 60),
            )
            size = -live.pop(address)[1] if address in live else chance.randrange(1, 5000)
            if size > 0:
                live[address] = (name, size)
            events += [span(name, time, 5, tid), memory(time + 1, size, address, tid)]
            now = {}
            for holder, held in live.values():
                now[holder] = now.get(holder, 0) + held
            at_peak = now if sum(now.values()) > sum(at_peak.values()) else at_peak
        chance.shuffle(events)
        found = self.held(self.write_trace(events))
        self.assertEqual(
            {name: figures[:2] for name, figures in found.items()},
            {f"op{n}": (at_peak.get(f"op{n}", 0), now.get(f"op{n}", 0)) for n in range(8)},
        )

    def test_a_go_heap_profile_shows_its_leak_by_default(self):
        first = self.report(SOURCE / "tests/formats/files/go-heap.pprof")["rows"][0]
        self.assertEqual((first["name"], first.get("at_peak_bytes")), ("main.leak", None))
        self.assertAlmostEqual(first["at_end_bytes"], 8 * MB, delta=MB)

    def test_what_cannot_be_shown_is_explained(self):
        def refusal(events, *options, status=1):
            words = ("report", "--view", "allocations", *options, self.write_trace(events))
            return self.scopetab(*words, status=status).stderr

        one = [span("a", 0, 9), memory(1, 8, 16)]
        self.assertIn("has no allocations", refusal(one[:1]))
        self.assertIn("have no addresses", refusal([one[0], memory(1, 8, None)]))
        self.assertIn("cannot be cut", refusal(one, "--from", "1us", status=2))
        self.assertIn("no blocks of device memory", refusal(one, "--weight", "device"))
        self.assertIn("--format folded", refusal(one, "--format", "chrome"))
        twice = [self.write_trace(one)] * 2
        self.assertIn(
            "compares times", self.scopetab("diff", "--samples", "heap", *twice, status=1).stderr
        )


if __name__ == "__main__":
    harness.main()
