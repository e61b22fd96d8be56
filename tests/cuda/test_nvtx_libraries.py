"""NVTX as NCCL and XLA use it."""

import unittest

from harness import PROGRAMS, Case, main

PROGRAM = PROGRAMS / "nvtx_libraries"


@unittest.skipUnless(PROGRAM.exists(), "the header of NVTX's payload extension is absent")
class Libraries(Case):
    def record(self, *messages):
        self.scopetab("run", "-o", "out.sctab", "--", PROGRAM, *messages)
        report = self.report("out.sctab")
        self.assertEqual(report["warnings"], [])
        return {row["name"]: row["calls"] for row in report["rows"]}

    def test_a_range_of_the_core_may_end_through_the_payload_extension(self):
        calls = {"ncclCommInitRank": 1, "ncclAllReduce": 3, "[payload range]": 3, "span": 1}
        self.assertEqual(self.record(), {f"NCCL:{name}": count for name, count in calls.items()})
        folded = self.scopetab("report", "out.sctab", "--format", "folded").stdout
        self.assertNotIn("ncclCommInitRank;", folded)

    def test_the_ids_in_xlas_metadata_are_dropped(self):
        names = {
            "XlaPass:#name=cse,module=jit_f,program_id=5302#": "XlaPass:#name=cse,module=jit_f#",
            "XlaPass:#name=cse,module=jit_f,program_id=7#": "XlaPass:#name=cse,module=jit_f#",
            "Thunk:#unique_hlo_op_id=42,hlo_op=copy.1#": "Thunk:#hlo_op=copy.1#",
            "Run:#id=3,program_id=4#": "Run",
            "Kept:#grid=4,valid=1#": "Kept:#grid=4,valid=1#",
            "C#": "C#",
            "a##": "a##",
            "#notes#": "#notes#",
        }
        rows = [prefix + name for name in names.values() for prefix in ("", "TSL:")]
        self.assertEqual(self.record(*names), {row: rows.count(row) for row in rows})


if __name__ == "__main__":
    main()
