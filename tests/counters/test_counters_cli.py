"""scopetab counters, against NVIDIA's real library where that is installed."""

import csv
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
import unittest
from xml.etree import ElementTree

from harness import SCOPETAB, Case, main

CHIPS = subprocess.run([SCOPETAB, "counters", "chips"], capture_output=True, check=False)
FIELDS = ("id", "stat", "device", "qlmask", "nameid")
DRAM = ["dram__bytes_read.sum", "dram__bytes_write.sum"]


class CountersCase(Case):
    def json(self, *arguments):
        return json.loads(self.scopetab("counters", *arguments, "--format", "json").stdout)

    def refusal(self, *arguments, status=1):
        result = self.scopetab("counters", *arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr


class Decode(CountersCase):
    def test_an_id_in_hex_or_decimal_gives_its_fields(self):
        for text in "0x083C05DD", "0X83c05dd", "138151389", "0138151389":
            found = self.json("decode", text)
            self.assertEqual([found[key] for key in FIELDS], [0x083C05DD, 1, 3, 3, 1501])

    def test_every_format_has_the_fields(self):
        def decode(name):
            return self.scopetab("counters", "decode", "0x303CFAC7", "--format", name).stdout

        (row,) = csv.DictReader(decode("csv").splitlines())
        self.assertEqual((row["nameid"], row["stat_name"]), ("64199", "ratio"))
        self.assertEqual(ElementTree.fromstring(decode("xml")).find("row").get("device"), "3")
        self.assertRegex(decode("table"), r"\nnameid +64199\n")
        self.assertIn("| nameid | 64199 |", decode("markdown"))

    def test_what_is_no_id_is_refused(self):
        self.assertIn("unused bits", self.refusal("decode", "0x400C05DD"))
        self.assertIn("stat 7", self.refusal("decode", "0x380C05DD"))
        self.assertIn("device flag", self.refusal("decode", "0x003805DD"))
        for text in "0x1000C05DD", "9" * 30:
            self.assertIn("32 bits", self.refusal("decode", text))
        for text in "", "0x", "12z", " 1", "0x0x1":
            self.assertIn("not an id", self.refusal("decode", text, status=2))

    def test_wrong_usage(self):
        for words in [], ["show"], ["info"], ["list", "a", "b"], ["decode", "1", "--format=html"]:
            self.assertIn("--help", self.refusal(*words, status=2))
        result = self.scopetab("run", "--counter-launches", "3", "--", "true", status=2)
        self.assertIn("need --counters", result.stderr)


@unittest.skipUnless(CHIPS.returncode == 0, CHIPS.stderr.decode().strip())
class Catalogue(CountersCase):
    def names(self, pattern):
        return [row["name"] for row in self.json("list", pattern, "--chip", "H100")["rows"]]

    def on_terminal(self, *arguments):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        with subprocess.Popen([SCOPETAB, "counters", *arguments], stdout=theirs):
            os.close(theirs)
            text = b""
            try:
                while chunk := os.read(ours, 65536):
                    text += chunk
            except OSError:  # how a terminal ends
                pass
        os.close(ours)
        return text.decode().splitlines()

    def test_info_gives_both_spellings_and_the_id(self):
        found = self.json("info", "dram__bytes_read.max.per_second:device=127", "--chip", "H100")
        self.assertEqual(found["name"], "cuda:::dram__bytes_read.per_second:stat=max:device=127")
        self.assertEqual(found["metric"], "dram__bytes_read.max.per_second")
        self.assertEqual((found["unit"], found["stats"]), ("bytes/second", "avg, sum, min, max"))
        self.assertEqual(found["description"], "# of bytes read from DRAM")
        self.assertEqual(found["id"], 0x1FFC0000 + found["nameid"])
        self.assertEqual(self.json("decode", found["id"], "--chip", "H100")["name"], found["name"])

    def test_passes_on_gh100(self):
        flops = [
            f"smsp__sass_thread_inst_executed_op_f{op}_pred_on.sum" for op in ("add", "mul", "fma")
        ]
        for names, passes in [
            (DRAM, 1),
            ([",".join(DRAM), *flops], 2),
            (["lts__t_sector_hit_rate.pct"], 2),
            (["sm__throughput.avg.pct_of_peak_sustained_elapsed"], 8),
            (["sm__throughput.pct_of_peak_sustained_elapsed:device=9"], 8),
        ]:
            self.assertEqual(self.json("plan", *names, "--chip", "GH100")["passes"], passes, names)

    def test_plan_says_when_the_weight_costs_a_pass(self):
        ratio = "smsp__sass_average_data_bytes_per_sector_mem_global.pct"
        found = self.json("plan", ratio, "--chip", "H100")
        self.assertIn(f"Collecting it takes {found['passes'] + 1}", found["notes"][0])

    def test_every_preset_suits_every_generation(self):
        known = {row["name"] for row in self.json("chips")["rows"] if "base_metrics" in row}
        for chip in sorted(known & {"TU104", "GA100", "AD102", "GH100", "GB100", "GB202"}):
            found = self.json("plan", "flops", "memory", "occupancy", "roofline", "--chip", chip)
            tensor = [row for row in found["rows"] if "ops_path_tensor" in row["metric"]]
            self.assertEqual(len(found["rows"]) - len(tensor), 9 + 4 + 2 + 2, chip)
            self.assertTrue(any("fp16" in row["metric"] for row in tensor), chip)

    def test_a_pattern_searches_both_spellings_and_descriptions(self):
        self.assertIn("dram__bytes_read.per_second", self.names("cuda:::DRAM*read"))
        self.assertEqual(self.names("dram__bytes.sum.per_second"), ["dram__bytes.per_second"])
        self.assertIn("dram__bytes_write", self.names("bytes written to DRAM"))
        self.assertEqual(self.names("no such thing"), [])

    def test_a_pipe_gets_every_name_and_a_terminal_the_base_metrics(self):
        piped = self.scopetab("counters", "list", "--chip", "H100").stdout.splitlines()
        self.assertGreater(len(piped), 60000)
        shown = self.on_terminal("list", "--chip", "H100")
        self.assertTrue(3000 < len(shown) < 4500, len(shown))
        self.assertIn(f"have {len(piped) - 2} names", shown[-1])

    def test_a_terminal_gets_whole_names_and_descriptions_cut_to_fit(self):
        rows = self.on_terminal("list", "l1tex__t_sectors", "--chip", "H100")[2:]
        self.assertEqual([row.split()[0] for row in rows], self.names("l1tex__t_sectors"))
        self.assertEqual(max(len(row) for row in rows if " " in row), 80)

    def test_a_bad_name_or_chip_gets_the_choices(self):
        self.assertIn("dram__bytes_read", self.refusal("info", "dram__byte_read", "--chip", "A100"))
        self.assertIn("GH100", self.refusal("list", "--chip", "H9000"))


if __name__ == "__main__":
    main()
