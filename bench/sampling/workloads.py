"""The programs that the sampling benchmarks measure, each about a second long at scale 1."""

import random
import sys
from pathlib import Path

QUERY = """
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
    SELECT i, hex(i * 2654435761 % 1000003) AS k, i % 977 AS g FROM n;
CREATE INDEX by_k ON t(k);
SELECT count(*) FROM (SELECT g, max(k) FROM t GROUP BY g);
"""

SCRIPT = """
import json
def descend(depth):
    return descend(depth - 1) if depth else sorted(json.loads(json.dumps(list(range(300)))))
for _ in range({turns}):
    descend(30)
"""


def workloads(folder: Path, scale: float) -> dict[str, list[str]]:
    """Writes their inputs into the folder."""
    generator = random.Random(1)
    words = [generator.randbytes(generator.randint(1, 5)).hex() for _ in range(5000)]
    (folder / "text").write_text(" ".join(generator.choices(words, k=int(250_000 * scale))))
    return {
        "sqlite3": ["sqlite3", ":memory:", QUERY.format(rows=int(500_000 * scale))],
        "zstd": ["zstd", "-q", "-f", "-17", str(folder / "text")],
        "python": [sys.executable, "-c", SCRIPT.format(turns=int(15_000 * scale))],
    }
