"""What CUPTI said on an H100, replayed through the double. Expected times are sums over the
transcripts' own records."""

import gzip
import json
from collections import Counter
from pathlib import Path

from harness import PROGRAMS, by_name, main, warning_counts
from with_double import DoubleCase, device_times

TRANSCRIPTS = Path(__file__).with_name("transcripts")
DOMAINS = {"driver": 1, "runtime": 2}
KINDS = {"memcpy": 1, "memset": 2, "kernel": 10, "event": 36, "sync": 38, "graph": 51}
WORK = ("kernel", "memcpy", "memset", "graph")


def transcript(name):
    with gzip.open(TRANSCRIPTS / f"{name}.jsonl.gz") as file:
        return [json.loads(line) for line in file]


def work_ns(events, *correlations):
    work = [event for event in events if event.get("record") in WORK]
    chosen = [event for event in work if not correlations or event["correlation"] in correlations]
    return sum(event["stop"] - event["start"] for event in chosen)


def executable_of(events, correlation):
    """Arguments were not kept. A graph call is for the graph of the next launch with a record."""
    in_graphs = [event for event in events if "record" in event and event.get("graph")]
    later = [event for event in in_graphs if event["correlation"] >= correlation]
    return (later or in_graphs)[0]["graph"]


def record_numbers(event):
    common = [KINDS[event["record"]], event.get("start", 0), event.get("stop", 0)]
    common += [event["correlation"], event["stream"]]
    if event["record"] not in WORK:
        return [*common, event["event"], event["event_sync"], event.get("type", 0)]
    details = event.get("copy_kind", 0) | event.get("from", 0) << 8 | event.get("to", 0) << 16
    return [*common, event.get("node", event["graph"] << 32), event.get("bytes", 0), details]


def line_parts(event, events):
    """A letter, numbers and a name, as double/transcript.c describes them."""
    if "cbid" in event:
        name = event.get("enter") or event["exit"]
        of_graph = name.startswith(("cuGraphLaunch", "cuGraphExecUpdate"))
        argument = executable_of(events, event["correlation"]) if of_graph else 0
        numbers = [DOMAINS[event["api"]], event["cbid"], event["correlation"], event["context"]]
        return "I" if "enter" in event else "O", [*numbers, argument], ""
    if "resource" in event:
        ids = [event.get(key, 0) for key in ("graph", "node", "original")]
        return "R", [event["resource"], int(any(ids)), *ids], ""
    if "record" in event:
        return "W", record_numbers(event), event.get("name", "")
    return "B" if "begin" in event else "E" if "end" in event else "F", [], event.get("begin", "")


def script(events):
    def line(letter, numbers, name, thread=0, time=0):
        return " ".join(map(str, [letter, thread, time, *(numbers + [0] * 8)[:8], name])) + "\n"

    names = {(DOMAINS[e["api"]], e["cbid"]): e["enter"] for e in events if "enter" in e}
    lines = [line("N", list(key), name) for key, name in names.items()]
    threads, time = {}, 0
    for event in events:
        time = max(time, event["t"])
        thread = threads.setdefault(event["thread"], len(threads))
        lines.append(line(*line_parts(event, events), thread, time))
    return "".join(lines)


def owners_ns(events):
    """Each record's time, by the innermost scope that was open when its call began."""
    stacks, owners, times = {}, {}, Counter()
    for event in events:
        stack = stacks.setdefault(event["thread"], ["[unattributed]"])
        if "begin" in event:
            stack.append(event["begin"])
        elif "end" in event:
            stack.pop()
        elif "enter" in event:
            owners[event["correlation"]] = stack[-1]
        elif event.get("record") in WORK:
            times[owners[event["correlation"]]] += event["stop"] - event["start"]
    return dict(times)


class Transcripts(DoubleCase):
    def replay(self, name, *flags, warnings=None):
        self.events = transcript(name)
        self.result = self.run_program("cuda_transcript", flags=flags, input=script(self.events))
        report = self.view()
        self.assertEqual(warning_counts(report), warnings or {})
        self.assertEqual(report["totals"]["self_device_ns"], work_ns(self.events))
        return report

    def device_paths(self, *options):
        command = ["report", "out.sctab", "--format", "folded", "--weight", "device", *options]
        return self.scopetab(*command).stdout

    def test_work_belongs_to_the_scope_of_its_call(self):
        for name in "streams", "graphs", "torch-eager", "torch-graph":
            with self.subTest(name):
                self.assertEqual(device_times(self.replay(name)), owners_ns(self.events))

    def test_the_body_of_a_conditional_graph_belongs_to_its_launch(self):
        expected = {"warm-up": 1888, "first": 3_006_805, "second": 3_005_943}
        self.assertEqual(device_times(self.replay("loop")), expected)

    def test_a_batch_of_copies_is_one_call_with_its_bytes(self):
        self.assertEqual(device_times(self.replay("batch"))["upload"], 78_847)
        copy = by_name(self.view("kernels"))["Memcpy HtoD (Pinned -> Device)"]
        self.assertEqual((copy["calls"], copy["moved_bytes"]), (1, 4 << 20))

    def test_the_stop_waits_for_work_after_an_abandoned_capture(self):
        self.replay("abandon")
        self.assertEqual(self.result.stdout, "contexts waited for: 1\n")

    def test_a_timeline_keeps_each_wait_and_the_work_that_its_event_follows(self):
        self.replay("streams", "--timeline")
        lines = self.execute(PROGRAMS / "cuda_waits", "out.sctab").stdout.splitlines()
        # Each wait of stream 13 is for its own round's event: after 2 works of stream 14, then 4.
        expected = [
            "host for stream 13 in warm-up",
            "stream 13 for 2 of stream 14 in compute",
            "host for stream 13 in wait",
            "stream 13 for 4 of stream 14 in compute",
            "host for device 0 in wait",
            "host for device 0 in ",
        ]
        self.assertEqual(lines, expected)

    def test_a_recording_names_its_device_and_has_a_critical_path(self):
        self.replay("streams", "--timeline")
        self.assertIn(b"device:Test double 0", (self.folder / "out.sctab").read_bytes())
        path = self.view("critical")
        self.assertEqual(
            sum(row["critical_ns"] for row in path["rows"]), path["totals"]["critical_ns"]
        )
        self.assertNotIn("no sync records", " ".join(path["notes"]))

    def test_a_whole_graph_is_one_row_of_its_launch(self):
        report = self.replay("graphs-whole", "--whole-graphs")
        self.assertEqual(device_times(report), owners_ns(self.events))
        self.assertEqual(by_name(self.view("kernels"))["[CUDA graph]"]["calls"], 5)

    def test_captured_operators_own_the_replays_under_the_launching_scope(self):
        plain = by_name(self.replay("torch-graph"))
        owned = by_name(self.replay("torch-graph", "--graph-owner", "capture"))
        gains = {
            name: owned[name]["self_device_ns"] - plain[name]["self_device_ns"] for name in owned
        }
        expected = {"aten::addmm": 1_519_481, "aten::gelu": 23_040, "aten::_softmax": 9_857}
        total_ns = sum(expected.values())
        self.assertEqual(
            {n: ns for n, ns in gains.items() if ns}, {**expected, "decode": -total_ns}
        )
        self.assertEqual(owned["decode"]["device_total_ns"], total_ns)
        self.assertIsNone(owned["aten::addmm"].get("device_avg_ns"), "replays are not calls")
        self.assertEqual(owned["decode"]["device_avg_ns"], plain["decode"]["device_avg_ns"])
        for name, row in plain.items():
            self.assertEqual(owned[name]["calls"], row["calls"], name)
        self.assertRegex(self.device_paths(), r"(?m)^decode;aten::softmax;aten::_softmax;.* 9857$")

    def test_a_window_keeps_the_captured_owners(self):
        whole = self.replay("torch-graph", "--graph-owner", "capture", "--timeline")
        self.assertEqual(device_times(self.view("ops", "--from", "1ns")), device_times(whole))

    def test_the_launch_keeps_a_child_graph_and_an_updated_one(self):
        report = self.replay(
            "graphs", "--graph-owner=capture", warnings={"cuda_graph_unmatched": 8}
        )
        expected = {
            "warm-up": 1856,
            "attention": 1632 + 1280 + 1280 + 100_768 + 100_704 + 100_736,
            "mlp": 300_735 + 300_703 + 300_767 + 1505 + 1440 + 1440,
            "replay-child": work_ns(self.events, 146),
            "replay-updated": work_ns(self.events, 157),
        }
        self.assertEqual(device_times(report), expected)
        self.assertEqual(
            by_name(report)["replay"]["device_total_ns"], work_ns(self.events, 139, 140, 141)
        )

    def test_the_launch_keeps_a_conditional_body(self):
        report = self.replay("loop", "--graph-owner=capture", warnings={"cuda_graph_unmatched": 12})
        self.assertEqual(set(device_times(report)), {"warm-up", "first", "second"})


if __name__ == "__main__":
    main()
