"""Recording from Python: scopes in each of their forms, steps, and blocks."""

import asyncio
import contextlib
import enum
import inspect
import json
import threading
import time

from harness import BUILD, by_name, main
from package import FOLDER, ScriptCase, calls, needs_package, scopetab


def profile(**options):
    return scopetab.profile(cuda=False, **options)


@needs_package
class Scopes(ScriptCase):
    def test_nested_scopes_count_and_add_up(self):
        with profile() as p, scopetab.scope("outer"):
            for _ in range(7):
                with scopetab.scope("inner"):
                    time.sleep(0.001)
        rows = by_name({"rows": p.rows()})
        self.assertEqual(calls(p), {"outer": 1, "inner": 7})
        self.assertGreaterEqual(rows["inner"]["cpu_total_ns"], 7_000_000 * 0.99)
        self.assertEqual(
            rows["outer"]["cpu_total_ns"],
            rows["outer"]["self_cpu_ns"] + rows["inner"]["cpu_total_ns"],
        )

    def test_an_exception_ends_the_scope_and_the_block_and_goes_on(self):
        with self.assertRaises(KeyError), profile() as p, scopetab.scope("fails"):
            raise KeyError
        self.assertEqual((calls(p), p.warnings), ({"fails": 1}, []))

    def test_one_scope_serves_threads_and_recursion(self):
        @scopetab.scope("descend")
        def descend(depth):
            return depth and descend(depth - 1)

        with profile() as p:
            threads = [threading.Thread(target=descend, args=(49,)) for _ in range(4)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        self.assertEqual((calls(p), p.warnings), ({"descend": 200}, []))

    def test_a_bare_decorator_takes_the_name_and_keeps_the_function(self):
        @scopetab.scope
        def double(number):
            """Doubles."""
            return 2 * number

        with profile() as p:
            self.assertEqual(double(number=4), 8)
        self.assertEqual(calls(p), {double.__qualname__: 1})
        self.assertEqual(double.__doc__, "Doubles.")

    def test_tasks_that_take_turns_each_get_their_own_time(self):
        @scopetab.scope("request")
        async def request(seconds):
            async with scopetab.scope(f"sleep {seconds}"):
                await asyncio.sleep(seconds)

        async def both():
            await asyncio.gather(request(0.01), request(0.05))

        self.assertTrue(inspect.iscoroutinefunction(request))
        with profile() as p:
            asyncio.run(both())
        rows = by_name({"rows": p.rows()})
        self.assertEqual(calls(p), {"request": 2, "sleep 0.01": 1, "sleep 0.05": 1})
        self.assertGreater(rows["sleep 0.05"]["cpu_total_ns"], 49_000_000)
        self.assertEqual(p.warnings, [])

    def test_a_generator_is_one_call(self):
        @scopetab.scope("numbers")
        def numbers():
            yield from range(3)

        with profile() as p:
            self.assertEqual(list(numbers()), [0, 1, 2])
        self.assertEqual(calls(p), {"numbers": 1})

    def test_a_scope_that_began_while_off_ends_no_other(self):
        early = scopetab.scope("early")
        early.__enter__()
        with profile() as p, scopetab.scope("outer"):
            early.__exit__(None, None, None)
            scopetab.mark("inside")
        self.assertEqual([row["depth"] for row in p.rows(view="tree")], [0, 1])
        self.assertEqual(p.warnings, [])

    def test_more_names_than_are_kept_all_count(self):
        with profile() as p:
            for number in range(5000):
                with scopetab.scope(f"name {number}"):
                    pass
        self.assertEqual(len(p.rows()), 5000)

    def test_an_exit_stack_and_a_string_enum_work(self):
        phase = enum.Enum("Phase", {"LOAD": "load"}, type=str)
        with profile() as p, contextlib.ExitStack() as stack:
            self.assertEqual(stack.enter_context(scopetab.scope("outer")).name, "outer")
            stack.enter_context(scopetab.scope(phase.LOAD))
        self.assertEqual((calls(p), p.warnings), ({"outer": 1, "load": 1}, []))

    def test_wrong_names_are_refused(self):
        self.assertRaisesRegex(TypeError, "must be a str", scopetab.scope, 3)
        self.assertRaisesRegex(ValueError, "zero character", scopetab.scope, "a\0b")


@needs_package
class Blocks(ScriptCase):
    def test_steps_reach_the_steps_view(self):
        with profile(timeline=True) as p:
            for _ in range(3):
                with scopetab.scope("work"):
                    pass
                scopetab.step()
        self.assertEqual(len(p.rows(view="steps")), 3)

    def test_an_inner_block_has_its_own_figures_and_leaves_the_outer_whole(self):
        with profile() as outer:
            scopetab.mark("before")
            with profile() as inner:
                scopetab.mark("both")
            scopetab.mark("both")
        self.assertEqual(calls(inner), {"both": 1})
        self.assertEqual(calls(outer), {"before": 1, "both": 2})

    def test_blocks_may_end_in_any_order(self):
        first, second = profile(), profile()
        first.start()
        second.start()
        first.stop()
        scopetab.mark("late")
        second.stop()
        self.assertEqual((calls(first), calls(second)), ({}, {"late": 1}))

    def test_under_run_a_block_leaves_the_run_whole(self):
        script = """
            import json, time, scopetab
            def work(count):
                for _ in range(count):
                    with scopetab.scope("work"):
                        time.sleep(0.001)
            with scopetab.scope("earlier"):
                work(2)
            with scopetab.scope("main"):
                with scopetab.profile() as p:
                    work(3)
                work(4)
            print(json.dumps({row["name"]: row["calls"] for row in p.rows()}))
        """
        block = json.loads(self.script(script, run=("-o", "run.sctab")))
        self.assertEqual(block, {"main": 0, "work": 3})
        report = self.report("run.sctab")
        counts = {name: row["calls"] for name, row in by_name(report).items()}
        self.assertEqual(counts, {"earlier": 1, "main": 1, "work": 9})
        self.assertEqual(report["warnings"], [])

    def test_misuse_names_the_cause(self):
        with self.assertRaisesRegex(scopetab.OptionError, "colour"):
            profile(colour="red").start()
        with self.assertRaisesRegex(scopetab.OptionError, "max-depth"):
            profile(max_depth=-1).start()
        with profile() as p:
            self.assertRaisesRegex(scopetab.Error, "no figures yet", p.table)
            self.assertRaisesRegex(scopetab.Error, "already", p.start)
            self.assertRaisesRegex(scopetab.Error, "running already", profile(max_depth=3).start)
        self.assertRaisesRegex(scopetab.Error, "not recording", p.stop)

    def test_a_cap_is_shown_in_the_table_and_warned_of_with_rows(self):
        with profile(max_depth=1) as p, scopetab.scope("a"), scopetab.scope("b"):
            pass
        self.assertIn(p.warnings[0]["message"], p.table())
        self.assertWarns(scopetab.ProfileWarning, p.rows)

    def test_the_process_has_one_recorder(self):
        analyse = (FOLDER / "scopetab/_analyse.abi3.so").read_bytes()
        self.assertIn(b"sctab-h\0", (BUILD / "libscopetab.so").read_bytes())
        self.assertNotIn(b"sctab-h\0", analyse)


if __name__ == "__main__":
    main()
