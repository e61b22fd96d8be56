"""Profiles: loading, saving and explaining them."""

import json
import os
import threading
from collections.abc import Mapping
from typing import Any

from scopetab import _analyse
from scopetab._errors import Error, OptionError
from scopetab._options import FilePath, Option, option_pairs, path_bytes
from scopetab._tables import Tables, Text


class Explanation(Text):
    """The text of `scopetab explain`, with its figures as attributes."""

    #: Largest first. Each has `code`, `at_stake_ns`, `message` and, if one is to blame, `rank`.
    findings: list[dict[str, Any]]
    #: All of `scopetab explain --format json`.
    data: dict[str, Any]


class Profile(Tables):
    """Figures that no longer change. `load` and `profile` give one. Any thread may use it."""

    def __init__(self) -> None:
        self._handle: object = None
        self._paths: tuple[bytes, ...] = ()
        self._lock = threading.RLock()

    def _figures_handle(self) -> object:
        if self._handle is None:
            raise Error("this profile has no figures yet: they are there when its block has ended")
        return self._handle

    def _handle_for(self, options: Mapping[str, Option]) -> object:
        """PyTorch's rules apply as a trace is read, so they need it read again."""
        if self._paths and options.get("compat") == "pytorch":
            return _analyse.load(self._paths, self.has_timeline, True)
        return self._figures_handle()

    def _output(self, options: Mapping[str, Option]) -> bytes:
        with self._lock:
            return _analyse.report(self._handle_for(options), option_pairs(options))

    @property
    def has_timeline(self) -> bool:
        """Whether it holds single events, which steps, windows and the critical path need."""
        return _analyse.has_timeline(self._figures_handle())

    def explain(self, **options: Option) -> Explanation:
        """Why it is slow and what to try, as `scopetab explain` says it."""
        if "format" in options:
            raise OptionError("format: an explanation is text, and has its JSON in `data`")
        with self._lock:
            handle = self._figures_handle()
            text = _analyse.explain(handle, option_pairs(options))
            data = _analyse.explain(handle, option_pairs({**options, "format": "json"}))
        explanation = Explanation(text.decode())
        explanation.data = json.loads(data)
        explanation.findings = explanation.data["findings"]
        return explanation

    def save(self, path: FilePath, **options: Option) -> None:
        """Writes the profile, or a report if `format` or the extension names one, as `.html` does.

        The file is replaced whole or not at all.
        """
        target = path_bytes(path)
        options["format"] = options.get("format") or _analyse.format_of(target)
        write = _analyse.report if options["format"] else _analyse.encode
        with self._lock:
            write(self._handle_for(options), option_pairs(options), target)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return (from_files, (_analyse.encode(self._figures_handle(), ()),))

    def __repr__(self) -> str:
        return "<scopetab.Profile with no figures yet>" if self._handle is None else str(self)

    def _repr_html_(self) -> str | None:
        return None if self._handle is None else self._frame()


def from_files(*files: bytes) -> Profile:
    """The sum of profiles of this process, each given as the bytes of a .sctab file."""
    profile = Profile()
    profile._handle = _analyse.decode(files)
    return profile


def load(*paths: FilePath, timeline: bool = True) -> Profile:
    """Reads profiles, traces and folders of them, in any mix, into one profile.

    With `timeline=False` it keeps no single events, which takes far less memory.
    """
    if not paths:
        raise OptionError("load needs a file or a folder")
    profile = Profile()
    encoded = tuple(map(path_bytes, paths))
    profile._handle = _analyse.load(encoded, timeline, False)
    profile._paths = tuple(map(os.path.abspath, encoded))
    return profile
