"""One bad value costs at most its event."""

import json

from events import TraceCase, calls, column, span
from harness import main

GOOD = json.dumps(span("good", 0, 1, "scope", tid=2))
HEAD = '"ph": "X", "name": "a", "ts": 10'


class Mending(TraceCase):
    def assert_reads(self, event, totals, **warnings):
        """Wherever the event stands, in both forms of trace."""
        for form in ('{"traceEvents": [%s], "more": [{"b": 1}]}', "[%s]"):
            for events in ([event, GOOD, GOOD], [GOOD, event, GOOD], [GOOD, GOOD, event]):
                with self.subTest(events=events, form=form):
                    report = self.read(form % ",\n".join(events))
                    self.assertEqual(column(report, "cpu_total_ns"), totals | {"good": 1})
                    self.assertEqual(calls(report)["good"], 2)
                    self.assert_warnings(report, **warnings)

    def test_what_is_clear_is_mended(self):
        cases = {
            '"dur": 5, "args": {"a": 1,250000, "b": [1, 2], "c": 0,5}': {"decimal_comma": 2},
            '"dur": 5, "args": {"a": N/A, "b": None, "c": <class int>}': {"bare_word": 3},
            '"dur": 5, "args": {"a": , "b": [1, x], "c": 0x7f}': {"bare_word": 3},
            '"args": {"a": "say "hi", twice", "b": 1}, "dur": 5': {"unescaped_quote": 1},
            '"cat": "my "own"", "dur": 5': {"unescaped_quote": 1},
            "pid\": 1, tid: 1, 'dur': 5": {"broken_key": 3},
            ', "pid": 1 "dur": 5': {"stray_comma": 2},
        }
        for members, warnings in cases.items():
            self.assert_reads(f"{{{HEAD}, {members}}}", {"a": 5}, **warnings)

    def test_a_broken_key_is_not_taken_for_part_of_the_name_before_it(self):
        event = '{"ph": "X", "name": "a", tid": "t", "ts": 10, "dur": 5}'
        self.assert_reads(event, {"a": 5}, broken_key=1)

    def test_commas_in_times_are_points_unless_they_group_digits(self):
        for ts, dur, meant in (("1,5", "2,250", 2.25), ("1,234,567.5", "2,250", 2250)):
            event = f'{{"ph": "X", "name": "a", "ts": {ts}, "dur": {dur}}}'
            self.assert_reads(event, {"a": meant}, decimal_comma=2)

    def test_a_bare_word_is_no_id(self):
        events = [span("op", 1, 9, args={"External id": "?"})]
        events += [span("k", 20, 5, "kernel", 7, 0, {"External id": "?"})]
        report = self.read(json.dumps(events).replace('"?"', "N/A"))
        self.assertEqual(column(report, "self_device_ns"), {"[unattributed]": 5})

    def test_other_damage_skips_that_event(self):
        for event in (f'{{"dur" 5, {HEAD}}}', f'{{{HEAD}, "args": {{"a": [1, "dur": 5}}'):
            self.assert_reads(event, {}, invalid_event=1)

    def test_what_lies_between_events_costs_none_of_them(self):
        cases = {",,": "stray_comma", "": "stray_comma", ",null,": "invalid_event"}
        cases |= {",\nwarning: disk slow\n": "invalid_event", ',{"ph": "X", "ts\n': "invalid_event"}
        cases |= {"],": "invalid_metadata"}
        for between, code in cases.items():
            with self.subTest(between=between):
                report = self.read(f'{{"traceEvents": [{GOOD}{between}{GOOD}]}}')
                self.assertEqual(calls(report), {"good": 2})
                self.assert_warnings(report, **{code: 1})

    def test_damage_outside_the_events_costs_neither_them_nor_the_rank(self):
        members = [f'"traceEvents": [{GOOD}]', '"distributedInfo": {"rank": 3}']
        for damage in ('"devices": [{"clock": 1,5}]', '"traceName": "a"b"', '"x": N/A'):
            for at in range(3):
                text = "{" + ", ".join([*members[:at], damage, *members[at:]]) + "}"
                with self.subTest(text=text):
                    report = self.read(text, "--view", "ranks")
                    self.assertEqual(report["rows"][0]["slowest_rank"], 3)
                    self.assert_warnings(report, invalid_metadata=1)


if __name__ == "__main__":
    main()
