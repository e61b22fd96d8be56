"""One small trace for each fault that a real writer showed, with the figures that are right."""

import json
from pathlib import Path

from events import TraceCase
from harness import main

CASES = Path(__file__).parent / "cases"


class Cases(TraceCase):
    def check(self, path, check):
        report = self.report(path, *check.get("args", []))
        for field, value in check.get("totals", {}).items():
            self.assertEqual(report["totals"][field], value, field)
        for wanted in check["rows"]:
            (row,) = (row for row in report["rows"] if row["name"] == wanted["name"])
            self.assertEqual({field: row[field] for field in wanted}, wanted)
        if "warns" in check:
            self.assertEqual(bool(report["warnings"]), check["warns"], report["warnings"])

    def test_every_case_gives_its_figures(self):
        expectations = sorted(CASES.glob("*/expect.json"))
        self.assertGreater(len(expectations), 20)
        for path in expectations:
            case = json.loads(path.read_text())
            for check in case["checks"]:
                with self.subTest(case=path.parent.name, about=case["about"]):
                    self.check(path.parent / case["input"], check)


if __name__ == "__main__":
    main()
