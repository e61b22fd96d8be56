"""Any spelling of one trace gives one table, with no warning."""

import gzip
import json
import struct
import zlib

from events import TRACES, TraceCase
from harness import SCOPETAB, main

TEXT = (TRACES / "training.json").read_text().replace("aten::cat", "größe 😀")
TRACE = json.loads(TEXT)
OPTIONS = ("--group-by", "shape", "--columns", "memory")


def respell(value, number=json.dumps, string=json.dumps, order=list):
    if isinstance(value, dict):
        members = [f"{string(k)}:{respell(value[k], number, string, order)}" for k in order(value)]
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(respell(item, number, string, order) for item in value) + "]"
    return string(value) if isinstance(value, str) else number(value)


def escaped(text):
    units = text.encode("utf-16-be").hex()
    return '"' + "".join("\\u" + units[i : i + 4] for i in range(0, len(units), 4)) + '"'


def gzip_with_every_header_field(data):
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + struct.pack("<H", 3000) + bytes(3000)
    header += b"name" * 300 + b"\0comment\0"
    header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    return header + gzip.compress(data)[10:]


class Spellings(TraceCase):
    def check(self, spellings):
        expected = self.read(TEXT, *OPTIONS)
        self.assertEqual(len(expected["rows"]), 8)
        self.assertEqual(expected["warnings"], [])
        for name, content in spellings.items():
            with self.subTest(name):
                self.assertEqual(self.read(content, *OPTIONS), expected)

    def test_layout_and_order(self):
        events = TRACE["traceEvents"]
        array = json.dumps(events)
        self.check(
            {
                "array": array,
                "array with no bracket": array[:-1],
                "array that stops after a comma": array[:-1] + ",\n",
                "array that ends with an empty object": array[:-1] + ",{}]",
                "indented": json.dumps(TRACE, indent="\t").replace("\n", "\r\n"),
                "spaced": json.dumps(TRACE, separators=(" " * 40 + ", ", "\n : \n")),
                "keys reversed": respell(TRACE, order=reversed),
                "keys sorted": respell(TRACE, order=sorted),
                "events reversed": json.dumps(events[::-1]),
                "large metadata": json.dumps(
                    {"x": ["},{" * 300_000, [{"ph": 1}] * 60_000]} | TRACE
                ),
                "letter case": TEXT.replace("External id", "external ID").replace(
                    "cpu_op", "CPU_OP"
                ),
            }
        )

    def test_numbers_and_strings(self):
        self.check(
            {
                "numbers in quotes": respell(TRACE, number=lambda n: f'"{n}"'),
                "fractions": respell(TRACE, number=lambda n: f"{n:.20f}"),
                "exponents": respell(TRACE, number=lambda n: f"{n:.6E}"),
                "negative exponents": respell(TRACE, number=lambda n: f"{int(n * 100)}e-2"),
                "every character escaped": respell(TRACE, string=escaped),
            }
        )

    def test_encodings(self):
        names = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        marked = {"big end first": ("\ufeff" + TEXT).encode("utf-16-be")}
        self.check({name: TEXT.encode(name) for name in names} | marked)

    def test_gzip(self):
        data = TEXT.encode()
        pieces = [data[i : i + 7] for i in range(0, len(data), 7)]
        self.check(
            {
                "one member": gzip.compress(data),
                "stored": gzip.compress(data, 0),
                "many members": b"".join(map(gzip.compress, [b"", *pieces, b""])),
                "padded": gzip.compress(data) + bytes(600_000),
                "UTF-16": gzip.compress(TEXT.encode("utf-16")),
                "headers": b"".join(map(gzip_with_every_header_field, pieces)),
            }
        )

    def test_a_pipe(self):
        expected = self.read(TEXT)
        for content in (TEXT, gzip.compress(TEXT.encode())):
            self.write(content)
            for name in ("-", "/dev/stdin"):
                command = f'dd if=trace.json bs=3 2>/dev/null | "$0" report --format json {name}'
                output = self.execute("sh", "-c", command, SCOPETAB).stdout
                self.assertEqual(json.loads(output), expected)


if __name__ == "__main__":
    main()
