"""What `key_averages()` gives: scopetab's rows, under the names and units of torch.profiler."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from torch.autograd import DeviceType

from scopetab._errors import UnsupportedError
from scopetab._options import Option
from scopetab._profile import Profile
from scopetab._tables import Text


class EventAverage:
    """One row, like PyTorch's FunctionEventAvg. Times are in microseconds."""

    def __init__(self, row: Mapping[str, Any]) -> None:
        def microseconds(field: str) -> float:
            return float(row.get(field) or 0) / 1000

        self.key: str = row["name"]
        self.count: int = row["calls"]
        self.device_type = DeviceType.CUDA if row["device"] else DeviceType.CPU
        self.is_async: bool = row["kind"] == "async"
        self.cpu_time_total = microseconds("cpu_total_ns")
        self.self_cpu_time_total = microseconds("self_cpu_ns")
        self.device_time_total = microseconds("device_total_ns")
        self.self_device_time_total = microseconds("self_device_ns")
        self.cpu_time = self.cpu_time_total / max(self.count, 1)
        self.device_time = self.device_time_total / max(self.count, 1)
        self.cpu_memory_usage: int = row.get("cpu_mem_bytes") or 0
        self.self_cpu_memory_usage: int = row.get("self_cpu_mem_bytes") or 0
        self.device_memory_usage: int = row.get("device_mem_bytes") or 0
        self.self_device_memory_usage: int = row.get("self_device_mem_bytes") or 0
        self.flops: int = row.get("operator_flops") or 0
        self.input_shapes: list[Any] = json.loads(row.get("shapes") or "[]")
        stack = row.get("python_stack")
        self.stack: list[str] = stack.split(" < ") if stack else []
        # Their names before PyTorch 2.4.
        self.cuda_time = self.device_time
        self.cuda_time_total = self.device_time_total
        self.self_cuda_time_total = self.self_device_time_total
        self.cuda_memory_usage = self.device_memory_usage
        self.self_cuda_memory_usage = self.self_device_memory_usage

    def __repr__(self) -> str:
        return (
            f"<EventAverage key={self.key} count={self.count} "
            f"self_cpu_time_total={self.self_cpu_time_total}us "
            f"self_device_time_total={self.self_device_time_total}us>"
        )


class EventAverages(list[EventAverage]):
    """The rows, and their table in PyTorch's layout."""

    def __init__(self, figures: Profile, options: Mapping[str, Option]) -> None:
        self._figures = figures
        self._options = {**options, "compat": "pytorch"}
        super().__init__(EventAverage(row) for row in figures.rows(**self._options))

    @property
    def self_cpu_time_total(self) -> float:
        return sum(average.self_cpu_time_total for average in self)

    def table(
        self,
        sort_by: str | None = None,
        row_limit: int = 100,
        max_src_column_width: int | None = 75,
        max_name_column_width: int | None = 55,
        max_shapes_column_width: int | None = 80,
        header: str | None = None,
        top_level_events_only: bool = False,
        time_unit: str | None = None,
    ) -> str:
        """The table. A width of None keeps that column's texts whole."""
        if top_level_events_only:
            raise UnsupportedError(
                'top_level_events_only: use prof.figures.table(view="tree", depth=1)'
            )
        text = self._figures.table(
            **self._options,
            sort=sort_by,
            limit=max(row_limit, 0),
            time_unit=time_unit,
            max_name_column_width=max_name_column_width or sys.maxsize,
            max_shapes_column_width=max_shapes_column_width or sys.maxsize,
            max_src_column_width=max_src_column_width or sys.maxsize,
        )
        if header is not None:
            rule = "=" * len(text.partition("\n")[0].rstrip())
            text = Text(f"{rule}\n{header}\n{text}")
        return text

    def __str__(self) -> str:
        return str(self.table())
