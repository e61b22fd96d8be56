"""Trace events of a training loop, in microseconds. A call's start gives its correlation id."""

from traces import span

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def correlation(at, tid=1):
    return 1 + 10 * at + tid


def operator(name, ts, dur, shapes=None, types="float", values=None, **more):
    if shapes:
        more |= {"Input Dims": shapes, "Input type": [types] * len(shapes)}
    if values:
        more["Concrete Inputs"] = values.split(";")
    return span(name, ts, dur, "cpu_op", **more)


def call(name, ts, dur, tid=1):
    return span(name, ts, dur, "cuda_runtime", tid=tid, correlation=correlation(ts, tid))


def kernel(name, at, ts, dur, stream=7, cat="kernel", tid=1):
    """Work that the call at `at` launched."""
    arguments = {"correlation": correlation(at, tid), "device": 0, "stream": stream}
    return span(name, ts, dur, cat, 0, stream, **arguments)


def launched(at, name, ts, dur, length=1, tid=1, **where):
    return [call("cudaLaunchKernel", at, length, tid), kernel(name, at, ts, dur, tid=tid, **where)]


def sync_record(name, at, stream=-1, on_stream=-1, recorded=None):
    """Kineto's record of the call at `at`, which waits for the event recorded at `recorded`."""
    record = kernel(name, at, at, 1, stream, "cuda_sync")
    record["args"]["cuda_sync_kind"] = name
    if recorded is not None:
        record["args"]["wait_on_stream"] = on_stream
        record["args"]["wait_on_cuda_event_record_corr_id"] = correlation(recorded)
    return record
