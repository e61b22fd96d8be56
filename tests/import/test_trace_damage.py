"""Damage that is repaired and reported, damage that is refused, and the limits."""

import gzip
import io
import json
import resource
import tarfile
import unittest
import zipfile
import zlib

from events import TRACES, TraceCase, calls, column, half, span
from harness import SANITIZE, by_name, main, warning_counts

GOOD = json.dumps(span("good", 0, 1, "scope"))


def named(name, last=False):
    """A trace whose middle event has exactly these bytes between its name's quotes."""
    name = name.encode() if isinstance(name, str) else name
    event = b'{"ph": "X", "name": "%s", "ts": 5, "dur": 1}'
    if last:
        event = b'{"ph": "X", "ts": 5, "dur": 1, "name": "%s"}'
    return b"[%s,\n%s,\n%s]" % (GOOD.encode(), event % name, GOOD.encode())


def repeated(start, piece, times):
    return gzip.compress(start) + gzip.compress(piece) * times


class Repairs(TraceCase):
    def assert_name(self, written, meant, code):
        for last in (False, True):
            with self.subTest(written=written, last=last):
                report = self.read(named(written, last))
                self.assertEqual(set(by_name(report)), {"good", meant})
                self.assertEqual(calls(report)["good"], 2)
                self.assert_warnings(report, **{code: 1})

    def test_each_kind_gives_one_warning_with_its_count_and_first_place(self):
        report = self.report(TRACES / "damaged.json")
        places = {
            "truncated": "(line 10)",
            "trailing_comma": "byte 104 (line 2)",
            "non_finite_number": "byte 100 (line 2)",
            "unescaped_quote": "byte 40 (line 2)",
            "invalid_escape": "(line 3)",
            "control_character": "(line 4)",
            "invalid_utf8": "(line 4)",
            "invalid_time": "(line 5)",
            "invalid_event": "(line 6)",
            "unmatched_end": "ts 22.000",
            "unmatched_begin": '"unended" at ts 25.000',
            "overlap": "ts 0.000",
        }
        self.assertEqual(warning_counts(report), dict.fromkeys(places, 1))
        for warning in report["warnings"]:
            self.assertIn(places[warning["code"]], warning["message"])
        strict = self.scopetab("report", "--strict", TRACES / "damaged.json", status=1)
        self.assertIn("damaged.json", strict.stderr)

    def test_counts_and_places_hold_across_a_large_file(self):
        start = "[\n" + (GOOD + ",\n") * 20_000
        bad = '{"ph": "X", "ts": 1},\n'
        report = self.read(start + (bad + (GOOD + ",\n") * 9) * 1500)
        self.assert_warnings(report, invalid_time=1500)
        self.assertIn(f"byte {len(start)} (line 20002)", report["warnings"][0]["message"])

    def test_a_name_with_raw_quotes_runs_to_the_next_key(self):
        names = ['"', '"a"', 'a", "b', 'f("x", "y": 1)', '{"a": {"b": "c"}, "id": 3}', 'x"}, y']
        for name in [*names, 'a"]', '[\'a"\', "b"]', '{"name": "n", "ts": 1}']:
            self.assert_name(name, name, "unescaped_quote")
        self.assert_name('a "b"\\u00e9', 'a "b"é', "unescaped_quote")

    def test_a_name_may_look_like_the_end_of_its_event(self):
        for name in ('[{"a":1},{"name":2}]', 'x"}, {"y', "x " + '{"a":"b"},' * 99, 'a"}]x'):
            self.assert_name(name, name, "unescaped_quote")

    def test_raw_quotes_are_mended_beside_other_spellings_and_damage(self):
        cases = {
            '"name":"a "b" c",': {"trailing_comma": 1},
            '"name":"a "b" c","\\u0070id":1': {},
            '"name":"a "b" c","args":{"name":"a "b" c"}': {"unescaped_quote": 2},
            '"args":{"name":"w "x" y","k":1},"name":"a "b" c"': {"unescaped_quote": 2},
        }
        for members, warnings in cases.items():
            with self.subTest(members=members):
                report = self.read(f'[{{"ph":"X","ts":5,"dur":1,{members}}},{GOOD}]')
                self.assertEqual(calls(report), {'a "b" c': 1, "good": 1})
                self.assert_warnings(report, **{"unescaped_quote": 1} | warnings)

    def test_any_string_may_end_in_a_backslash(self):
        for path in ("C:\\data\\", "C:\\temp\\", "dir\\"):
            for members in ('"a":["%s",3]', '"a":"%s","n":1', '"a":"%s"', '"%s":1'):
                event = GOOD[:-1] + ',"args":{' + members % path + "}}"
                for events in ([event], [event, GOOD]):
                    with self.subTest(events=events):
                        listed = ",".join(events)
                        report = self.read(f'{{"name":"{path}","traceEvents":[{listed}]}}')
                        self.assertEqual(calls(report), {"good": len(events)})
                        self.assert_warnings(report, invalid_escape=2)

    def test_an_escaped_zero_is_no_damage_and_keeps_names_apart(self):
        report = self.of([span(name, i, 1) for i, name in enumerate(("a\0", "a", "a\ufffd"))])
        self.assertEqual(calls(report), {"a\u2400": 1, "a": 1, "a\ufffd": 1})
        self.assert_warnings(report)

    def test_zeros_after_the_text_are_a_cut(self):
        for end in ("", ",", ',{"ph":"X","ts":1', ',{"name":"a'):
            for count in (1, 600_000):
                report = self.read(f"[{GOOD}{end}" + "\0" * count)
                self.assertEqual(calls(report), {"good": 1})
                self.assert_warnings(report, truncated=1)
        self.assertIn("only zero bytes", self.refusal(bytes(99)))
        report = self.read(f"[{GOOD}," + "\0" * 600_000 + f"{GOOD}]")
        self.assertEqual(calls(report), {"good": 2})
        self.assert_warnings(report, invalid_event=1)

    def test_a_sum_beyond_64_bits_warns_in_one_file_or_across_several(self):
        path = self.write_trace([span("a", 0, 9e15)])
        self.assert_warnings(self.report(path))
        self.assertIn("sum_overflow", warning_counts(self.report(path, path)))
        report = self.of([span(name, 0, 9e15, tid=name) for name in "ab"])
        self.assertIn("sum_overflow", warning_counts(report))

    def test_a_threads_name_with_raw_quotes_is_mended(self):
        meta = '{"ph":"M","name":"thread_name","pid":1,"tid":1,"args":{"name":"io "0""}}'
        report = self.read(f"[{meta},{GOOD}]", "--view", "threads")
        self.assertIn('io "0"', report["rows"][0]["name"])

    def test_one_invalid_escape_makes_every_backslash_literal(self):
        for name in (r"a\new\dir", r"C:\users\tom", r"\\host\data", "C:\\dir\\", "C:\\temp\\"):
            self.assert_name(name, name, "invalid_escape")
        report = self.read(r'{"traceName": "C:\logs\", "traceEvents": [' + GOOD + "]}")
        self.assert_warnings(report, invalid_escape=1)

    def test_control_characters_stay_and_bad_text_becomes_a_replacement(self):
        self.assert_name("a\tb\n\x1b", "a\tb\n\x1b", "control_character")
        for written in (b"a\xffb", b"a\xc3b", b"a\0b", rb"a\ud800b"):
            self.assert_name(written, "a\ufffdb", "invalid_utf8")
        wide = named("a\ud800b".encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")
        self.assertIn("a\ufffdb", by_name(self.read(wide.encode("utf-16", "surrogatepass"))))

    def test_trailing_commas_and_bare_words_are_accepted_anywhere(self):
        event = GOOD[:-1] + ', "args": {"a": [inf, -inf, NaN, -nan, Infinity,], "b": {"c": 1,},},}'
        report = self.read('{"x": [nan,], "traceEvents": [' + event + ",],}")
        self.assertEqual(calls(report), {"good": 1})
        self.assert_warnings(report, trailing_comma=7, non_finite_number=6)

    def test_events_without_a_usable_time_are_skipped(self):
        times = [(None, 1), (1, None), (1, -1), (1e16, 1), (9e15, 9e15), ("soon", 1), (1, 1e300)]
        events = [span("bad", ts, dur) for ts, dur in times] + [{"ph": "B", "name": "bad"}]
        report = self.of([*events, span("good", -5, 0)])
        self.assertEqual(calls(report), {"good": 1})
        self.assert_warnings(report, invalid_time=8)

    def test_a_begin_with_no_end_lasts_as_long_as_its_thread(self):
        events = [half("E", 1), half("B", 2, "open"), span("a", 5, 10), span("far", 0, 99, tid=2)]
        events += [half("b", 3, "async", id=1), half("e", 4, "async", id=2)]
        report = self.of(events)
        self.assertEqual(
            column(report, "cpu_total_ns"), {"open": 13, "async": 12, "a": 10, "far": 99}
        )
        self.assert_warnings(report, unmatched_begin=2, unmatched_end=2)

    def test_the_profilers_own_frames_straddle_steps_without_a_warning(self):
        frame = span("torch/profiler/profiler.py(824): step", 95, 10, "python_function")
        steps = [span(f"ProfilerStep#{i}", 100 * i, 99, "user_annotation") for i in (0, 1)]
        self.assert_warnings(self.of([frame, *steps]))
        self.assert_warnings(self.of([frame, span("aten::mm", 0, 99)]), overlap=1)

    def test_a_trace_with_no_spans_warns(self):
        for text in ("[]", "[", '{"traceEvents": []}', json.dumps([half("i", 1, "tick")])):
            report = self.read(text)
            self.assertEqual(report["rows"], [])
            self.assert_warnings(report, no_spans=1)

    def test_gzip_cut_at_any_byte_keeps_every_whole_event(self):
        events = [span(f"op{i}", i * 7, 3) for i in range(6)]
        packed = gzip.compress(json.dumps(events[:3])[:-1].encode() + b",")
        first_member = len(packed)
        packed += gzip.compress(json.dumps(events[3:])[1:].encode())
        for cut in range(1, len(packed)):
            members = (packed[: min(cut, first_member)], packed[first_member:cut])
            text = b"".join(zlib.decompressobj(31).decompress(member) for member in members)
            with self.subTest(cut=cut):
                report = self.read(packed[:cut])
                self.assertEqual(len(report["rows"]), text.count(b"}"))
                self.assertEqual("truncated" in warning_counts(report), cut != first_member)


class Refusals(TraceCase):
    def test_text_after_the_end_gives_the_place_and_the_cause(self):
        for rest in (f",\n{GOOD}]", "]"):
            message = self.refusal(f"[{GOOD},\n{GOOD}]{rest}")
            self.assertIn("more text follows", message)
            self.assertIn("(line 2)", message)

    def test_damaged_gzip_is_refused(self):
        packed = gzip.compress(f"[{GOOD}]".encode())
        self.assertIn("checksum", self.refusal(packed[:-8] + bytes(4) + packed[-4:]))
        self.assertIn("other data follows", self.refusal(packed + b"rest"))
        self.assertIn("gzip data is damaged", self.refusal(packed[:10] + b"\xff" * 40))

    def test_other_kinds_of_file_are_named(self):
        zipped, tarred = io.BytesIO(), io.BytesIO()
        with zipfile.ZipFile(zipped, "w") as archive:
            archive.writestr("trace.json", "[]")
        with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("trace.json"))
        cases = {
            b"": "empty",
            b" \n": "empty",
            zipped.getvalue(): "unzip",
            tarred.getvalue(): "tar archive",
            b"\n\x04\x40\x01\x50\x01" * 9: "traceconv",
            b"\n\x5b" + b"\x08" * 0x5B + b"\n": "traceconv",
            b"NVIDIA Tegra Profiler Report 2024": "Nsight Systems",
            b"SQLite format 3\0": "SQLite",
            b"BZh91AY": "bzip2 -dc",
            b"<!DOCTYPE html>": "HTML",
            b'{"schema": "1.0.1", "nodes": [{"id": 1}]}': "execution trace",
            b'{"schema": "1.0.1", "nodes": [{"id": 1}, {': "execution trace",
            f"{GOOD}\n{GOOD}\n".encode(): "jq -s",
            b'{"learning_rate": 0.1}': 'no "traceEvents" key',
            b'[{"a": 1}]': 'no object had a "ph" key',
            b'{"traceEvents": null}': "not an array",
            b"[1, 2]": "first item is no trace event",
            b"hello": "not a Chrome trace or a .sctab file",
        }
        for content, advice in cases.items():
            with self.subTest(content=content[:30]):
                self.assertIn(advice, self.refusal(content))


class Limits(TraceCase):
    def test_nesting_stops_at_a_thousand_levels(self):
        def nested(depth):
            return "[" * depth + "]" * depth

        for form, outer in (('{"traceEvents":[%s]}', 4), ("[%s]", 3)):
            text = form % (f"{GOOD},{GOOD[:-1]}" + ',"args":{"a":%s}}')
            self.assertEqual(calls(self.read(text % nested(1000 - outer))), {"good": 2})
            self.assertIn("1,000 levels", self.refusal(text % nested(1001 - outer)))
        self.assertIn("json: JSON is nested", self.refusal('[{"args":' + nested(999) + "}]"))
        self.assertIn("1,000 levels", self.refusal(repeated(b'{"a":', b"[" * 2**20, 4000)))

    def test_an_endless_string_or_event_is_refused_at_its_limit(self):
        for start in (b'{"note":"', b'[{"ph":"X","name":"'):
            self.assertIn("64 MiB", self.refusal(repeated(start, b"x" * 2**20, 4000)))

    def test_input_that_never_ends_is_refused(self):
        self.assertIn("only zero bytes", self.scopetab("report", "/dev/zero", status=1).stderr)
        if not SANITIZE:
            endless = repeated(f"[{GOOD},".encode(), bytes(2**22), 1000)
            self.assertIn("no event in more than the limit of 1 GiB", self.refusal(endless))

    def test_a_long_name_within_the_limit_is_kept_whole(self):
        name = "n" * 3_000_000
        self.assertEqual(calls(self.read(named(name)))[name], 1)

    @unittest.skipIf(SANITIZE, "a hundred million events take too long under a sanitizer")
    def test_an_endless_list_of_events_is_refused_at_its_limit(self):
        self.assertIn("100,000,000", self.refusal(repeated(b"[", b"{}," * 2**20, 4000)))

    @unittest.skipIf(SANITIZE, "sanitizers need more address space than the limit")
    def test_running_out_of_memory_is_an_error_message(self):
        path = self.write(repeated(b"[", b'{"ph":"X","ts":1,"dur":1},' * 2**16, 1000))
        limit = (100 * 2**20,) * 2
        result = self.scopetab(
            "report",
            path,
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
        )
        self.assertIn("trace.json: out of memory", result.stderr)


if __name__ == "__main__":
    main()
