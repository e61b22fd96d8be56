"""Short ways to write trace events, and to read the figures of a report in microseconds."""

from pathlib import Path

from harness import Case, by_name, warning_counts

TRACES = Path(__file__).parent / "traces"


def span(name, ts, dur, cat="cpu_op", tid=1, pid=1, args=None):
    event = {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur}
    return event | ({"args": args} if args else {})


def ids(correlation=None, external=None):
    pairs = {"correlation": correlation, "External id": external}
    return {key: value for key, value in pairs.items() if value is not None}


def launch(ts, correlation, tid=1):
    return span("cudaLaunchKernel", ts, 1, "cuda_runtime", tid, args=ids(correlation))


def kernel(dur, correlation=None, external=None, name="k", cat="kernel", ts=500):
    return span(name, ts, dur, cat, 7, 0, ids(correlation, external))


def half(phase, ts, name=None, tid=1, **more):
    return {"ph": phase, "pid": 1, "tid": tid, "ts": ts} | ({"name": name} if name else {}) | more


def memory(ts, size, tid=1, device=0):
    return half("i", ts, "[memory]", tid, args={"Bytes": size, "Device Type": device})


def column(report, field, divisor=1000):
    """The rows whose figure is not zero."""
    return {name: row[field] / divisor for name, row in by_name(report).items() if row.get(field)}


def calls(report):
    return column(report, "calls", 1)


class TraceCase(Case):
    def of(self, events, *arguments):
        return self.report(self.write_trace(events), *arguments)

    def write(self, content, name="trace.json"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, content, *arguments):
        return self.report(self.write(content), *arguments)

    def refusal(self, content, name="trace.json"):
        result = self.scopetab("report", self.write(content, name), status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn(name, result.stderr)
        return result.stderr

    def assert_warnings(self, report, **counts):
        self.assertEqual(warning_counts(report), counts)
