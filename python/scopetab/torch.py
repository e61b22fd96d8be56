"""A stand-in for torch.profiler. Change one line:

    from scopetab.torch import ProfilerActivity, profile, record_function, schedule

What it cannot do raises scopetab.UnsupportedError, which says what to use instead.
"""

import gzip
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from torch.profiler import (
    ProfilerAction,
    ProfilerActivity,
    record_function,
    schedule,
    tensorboard_trace_handler,
)

import scopetab
from scopetab import _record
from scopetab._averages import EventAverage, EventAverages
from scopetab._errors import Error, ProfileWarning, UnsupportedError
from scopetab._options import FilePath, Option
from scopetab._profile import Profile, from_files

__all__ = [
    "EventAverage",
    "EventAverages",
    "ProfilerAction",
    "ProfilerActivity",
    "profile",
    "record_function",
    "schedule",
    "supported_activities",
    "tensorboard_trace_handler",
]

_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


def supported_activities() -> set[ProfilerActivity]:
    """The CPU, and CUDA if the machine has NVIDIA's driver."""
    return {ProfilerActivity.CPU, *([ProfilerActivity.CUDA] if _record.has_cuda_driver() else [])}


def _activities_check(
    activities: Iterable[ProfilerActivity] | None, use_cuda: bool | None
) -> set[ProfilerActivity]:
    chosen = list(activities or supported_activities())
    for activity in chosen:
        if activity not in (ProfilerActivity.CPU, ProfilerActivity.CUDA):
            raise UnsupportedError(f"activities: scopetab records CPU and CUDA, not {activity}")
    if use_cuda is None:
        return set(chosen)
    return {*chosen, ProfilerActivity.CUDA} if use_cuda else {*chosen} - {ProfilerActivity.CUDA}


class profile:
    """torch.profiler.profile, with its arguments. `figures` has scopetab's own views of the result.

    It records every thread. `with_modules` records the calls of nn.Modules in eager mode too.
    `experimental_config` and `post_processing_timeout_s` tune PyTorch's own collector, so they have
    no effect.
    """

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[["profile"], Any] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        experimental_config: object = None,
        execution_trace_observer: object = None,
        acc_events: bool = False,
        use_cuda: bool | None = None,
        custom_trace_id_callback: object = None,
        post_processing_timeout_s: float | None = None,
    ) -> None:
        if execution_trace_observer is not None:
            raise UnsupportedError("execution_trace_observer: only torch.profiler drives one")
        if custom_trace_id_callback is not None:
            raise UnsupportedError("custom_trace_id_callback: scopetab's traces have no id")
        self.activities = _activities_check(activities, use_cuda)
        self.schedule = schedule
        self.on_trace_ready = on_trace_ready
        self.step_num = 0
        self.current_action = self._action()
        self._accumulates = acc_events
        self._columns = ["memory"] * profile_memory + ["flops"] * with_flops
        self._block = scopetab.profile(
            shapes=record_shapes or with_flops,
            modules=with_modules,
            python_calls=with_stack,
            memory=profile_memory,
            timeline=True,
            torch=ProfilerActivity.CPU in self.activities,
            cuda=ProfilerActivity.CUDA in self.activities,
        )
        self._started = self._recording = False
        self._step_range: record_function | None = None
        self._cycles: list[bytes] = []
        self._figures: Profile | None = None

    def _action(self) -> ProfilerAction:
        return self.schedule(self.step_num) if self.schedule else ProfilerAction.RECORD

    def _step_begin(self) -> None:
        if self.current_action not in _RECORDING:
            return
        if not self._recording:
            self._block.start()
            self._recording = True
        if self.schedule:
            self._step_range = record_function(f"ProfilerStep#{self.step_num}")
            self._step_range.__enter__()

    def _step_end(self, ends_cycle: bool) -> None:
        if self._step_range is not None:
            self._step_range.__exit__(None, None, None)
            self._step_range = None
        if not (self._recording and ends_cycle):
            return
        self._recording = False
        cycle = self._block._end()
        self._cycles = [*self._cycles, cycle] if self._accumulates else [cycle]
        self._figures = from_files(*self._cycles)
        if self.on_trace_ready:
            self.on_trace_ready(self)

    def start(self) -> None:
        if self._started:
            raise Error("this profile has been started already")
        self._step_begin()
        self._started = True

    def stop(self) -> None:
        self._started = False
        self._step_end(ends_cycle=True)

    def step(self) -> None:
        """Ends a step. The schedule says whether the next one is recorded."""
        if self._recording and not self.schedule:
            scopetab.step()
        saves = self.current_action == ProfilerAction.RECORD_AND_SAVE
        self.step_num += 1
        self.current_action = self._action()
        self._step_end(ends_cycle=saves or self.current_action not in _RECORDING)
        if self._started:
            self._step_begin()

    def __enter__(self) -> "profile":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def figures(self) -> Profile:
        """The latest cycle, or with `acc_events` all so far, as a scopetab.Profile."""
        if self._figures is None:
            raise Error(
                "there are no figures yet: they come when the profile stops or a cycle of its "
                "schedule ends, and only if a step was active"
            )
        return self._figures

    def key_averages(
        self,
        group_by_input_shape: bool = False,
        group_by_stack_n: int = 0,
        group_by_overload_name: bool = False,
    ) -> EventAverages:
        if group_by_overload_name:
            raise UnsupportedError("group_by_overload_name: overloads share their operator's row")
        groups = ["shape"] * group_by_input_shape
        groups += [f"python:{group_by_stack_n}"] * (group_by_stack_n > 0)
        options: dict[str, Option] = {"group_by": groups or None, "columns": self._columns or None}
        return EventAverages(self.figures, options)

    def table(self, *arguments: Any, **keywords: Any) -> str:
        """Short for `key_averages().table(...)`."""
        return self.key_averages().table(*arguments, **keywords)

    def export_chrome_trace(self, path: FilePath, use_python_export: bool = False) -> None:
        """Writes a trace for Perfetto, gzipped if the name ends in `.gz`."""
        if not self.figures.has_timeline:
            warnings.warn(
                "the trace has one span for each call path, not for each call: the recording "
                "around this profile keeps no timeline. Use `scopetab run --timeline`",
                ProfileWarning,
                stacklevel=2,
            )
        if not os.fsencode(path).endswith(b".gz"):
            self.figures.save(path, format="chrome")
            return
        with gzip.open(path, "wb", compresslevel=6) as file:
            file.write(self.figures._output({"format": "chrome"}))

    def export_stacks(self, path: FilePath, metric: str = "self_cpu_time_total") -> None:
        """Writes folded stacks, in microseconds."""
        if metric not in ("self_cpu_time_total", "self_cuda_time_total", "self_device_time_total"):
            raise scopetab.OptionError(
                f"metric: expected self_cpu_time_total or self_cuda_time_total, not {metric!r}"
            )
        stacks = self.figures.table(format="folded", weight="cpu" if "cpu" in metric else "device")
        with open(path, "w", encoding="utf-8") as file:
            for line in stacks.splitlines():
                stack, _, time_ns = line.rpartition(" ")
                file.write(f"{stack} {(int(time_ns) + 500) // 1000}\n")

    def export_memory_timeline(self, path: FilePath, device: str | None = None) -> None:
        """Writes the HTML report, which has memory over time for the host and the devices."""
        if not os.fsencode(path).endswith(b".html"):
            raise UnsupportedError("export_memory_timeline: scopetab writes only the .html form")
        self.figures.save(path)

    def events(self) -> NoReturn:
        raise UnsupportedError(
            "events: scopetab makes no Python object for each call. Use key_averages(), "
            'prof.figures.rows(view="tree") or export_chrome_trace()'
        )

    def toggle_collection_dynamic(self, enable: bool, activities: object) -> NoReturn:
        raise UnsupportedError("toggle_collection_dynamic: use a schedule, or several profiles")

    def add_metadata(self, key: str, value: str) -> NoReturn:
        raise UnsupportedError("scopetab's traces hold no metadata of the user's")

    add_metadata_json = preset_metadata_json = add_metadata
