"""Small files of each format, for the tests. As a script, it fills the fuzzers' corpus folders."""

# ruff: noqa: E501

import gzip
import sqlite3
import sys
from pathlib import Path

FILES = Path(__file__).with_name("files")


def varint(number):
    number &= 2**64 - 1
    low = number & 127
    return bytes([low]) if number < 128 else bytes([low | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf from (number, value) pairs. A value is an int, a str or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def pprof(samples, unit="milliseconds"):
    """Location 10 is `inner` inlined in `outer`, 20 is `main`, and 30 has no symbol."""
    strings = ["", "samples", "count", "cpu", unit, "inner", "outer", "main", "a.c", "/lib/libz.so"]
    lines = [(4, message((1, 7), (2, 3))), (4, message((1, 8), (2, 30)))]
    return message(
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        *(
            (2, message(*((1, at) for at in stack), (2, count), (2, weight)))
            for stack, count, weight in samples
        ),
        (3, message((1, 1), (5, 9))),
        (4, message((1, 10), *lines)),
        (4, message((1, 20), (4, message((1, 9))))),
        (4, message((1, 30), (2, 1))),
        *((5, message((1, 7 + at), (2, 5 + at), (4, 8))) for at in range(3)),
        *((6, text) for text in strings),
    )


def plane(name, lines, event_names, stat_names=()):
    """An event is (position of its name, start in ps, duration in ps, {stat's name: value})."""

    def event(name_at, start_ps, duration_ps, stats):
        values = [
            (
                4,
                message(
                    (1, stat_names.index(key) + 1), (5 if isinstance(value, str) else 4, value)
                ),
            )
            for key, value in stats.items()
        ]
        return message((1, name_at + 1), (2, start_ps), (3, duration_ps), *values)

    def words(number, names):
        return [
            (number, message((1, at), (2, message((1, at), (2, text)))))
            for at, text in enumerate(names, 1)
        ]

    encoded = [
        (3, message((1, at), (2, line), (3, 1000), *((4, event(*one)) for one in events)))
        for at, (line, events) in enumerate(lines.items(), 1)
    ]
    return message((1, message((2, name), *encoded, *words(4, event_names), *words(5, stat_names))))


def xspace():
    """A step launches a kernel from two named scopes, and a copy."""
    stats = ("correlation_id", "step_num", "hlo_op", "name", "memcpy_details")
    launch = {"correlation_id": 5, "hlo_op": "fusion", "name": "jit(f)/block/mlp/tanh"}
    host = [
        (0, 0, 9_000_000, {"step_num": 4}),
        (1, 1_000_000, 500_000, launch),
        (2, 2_000_000, 500_000, {"correlation_id": 6}),
    ]
    copy = {"correlation_id": 6, "memcpy_details": "kind_src:pinned size:4096"}
    work = [(0, 3_000_000, 2_000_499, {"correlation_id": 5}), (1, 6_000_000, 999_500, copy)]
    device = {"Stream #7(Compute)": work, "XLA Ops": [(0, 3_000_000, 2_000_499, {})]}
    return plane("/device:GPU:1", device, ["fusion", "MemcpyH2D"], stats) + plane(
        "/host:CPU", {"python": host}, ["train", "cuLaunchKernel", "cuMemcpyHtoDAsync"], stats
    )


NSIGHT = """
    CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
    INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'gemm'), (3, 'worker'),
        (4, 'load'), (5, 'cudaMemcpyAsync_ptsz_v7000');
    CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid, domainId);
    INSERT INTO NVTX_EVENTS VALUES
        (0, 100, 59, 'aten::mm, seq = 1, op_id = 2, sizes = [[2, 3]], input_op_ids = []', NULL, {a}+1, 0),
        (0, 200, 59, 'other', NULL, {b}+1, 0),
        (0, NULL, 75, 'data', NULL, {a}+1, 1), (200, 300, 59, NULL, 4, {a}+1, 1),
        (10, 900, 60, 'request', NULL, {a}+1, 0), (50, NULL, 34, 'tick', NULL, {a}+1, 0);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
        (10, 20, {a}+1, 7, 1), (10, 20, {b}+1, 7, 1), (210, 220, {a}+1, 8, 5);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
        (start, end, globalPid, correlationId, demangledName, deviceId, streamId);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
        (30, 530, {a}, 7, 2, 0, 7), (30, 60, {b}, 7, 2, 1, 7), (70, 75, {b}, 99, 2, 1, 7);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY
        (start, end, globalPid, correlationId, deviceId, streamId, bytes, copyKind, srcKind, dstKind);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (600, 640, {a}, 8, 0, 7, 4096, 1, 0, 2);
    CREATE TABLE PROCESSES (globalPid, name);
    INSERT INTO PROCESSES VALUES ({a}, 'python3'), ({b}, 'server');
    CREATE TABLE ThreadNames (globalTid, nameId);
    INSERT INTO ThreadNames VALUES ({a}+1, 3);
""".format(a=1 << 48 | 11 << 24, b=1 << 48 | 12 << 24)


def nsight(path, more=""):
    """Two processes, whose launches have the same correlation id."""
    database = sqlite3.connect(path)
    database.executescript("PRAGMA page_size = 512; PRAGMA synchronous = OFF;" + NSIGHT + more)
    database.close()
    return path


PERF_SCRIPT = """\
my app 40/41 [003] 10.000000:    1000000 cpu-clock:u:
\t    1a2b std::map<int, int>::find(int const&) const+0x12 (/usr/lib/libx.so (deleted))
  map.h:12
\t    1a00 wrapper+0x1 (inlined)
\t     f00 main+0x5e (/opt/app)

my app 40/42 [001] 10.001000:    3000000 cpu-clock:u:
\t    ffff [unknown] ([unknown])
\t     f00 main+0x5e (/opt/app)

"""
FOLDED = "main;parse;read 12\nmain;parse 3\nmain;parser 4\nmain;layer 1 5\nmain;parse;read 6\n"


def write_corpus(folder):
    seeds = {
        "xspace": [xspace(), (FILES / "jax-cpu.xplane.pb").read_bytes()],
        "pprof": [
            pprof([([10, 20], 2, 20), ([30, 20], 1, 5)]),
            *(gzip.decompress(path.read_bytes()) for path in FILES.glob("*.pprof")),
        ],
        "perf_script": [PERF_SCRIPT.encode()],
        "folded": [FOLDED.encode()],
        "nsight": [],
    }
    for name, contents in seeds.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for at, content in enumerate(contents):
            (folder / name / f"seed-{at}").write_bytes(content)
    (folder / "nsight/seed").unlink(missing_ok=True)
    nsight(folder / "nsight/seed")


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]))
