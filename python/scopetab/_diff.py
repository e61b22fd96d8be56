"""Comparing runs."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import TypeAlias

from scopetab import _analyse
from scopetab._errors import FileError, OptionError
from scopetab._options import FilePath, Option, option_pairs, path_bytes
from scopetab._profile import Profile
from scopetab._tables import Tables

#: One run, a folder of repeated runs, or a list of either.
Runs: TypeAlias = Profile | FilePath | Sequence[Profile | FilePath]


def _side(runs: Runs, name: str) -> list[Profile | bytes]:
    listed = [runs] if isinstance(runs, Profile | str | bytes | os.PathLike) else runs
    if not listed:
        raise OptionError(f"{name}: a side needs at least one run")
    return [run if isinstance(run, Profile) else path_bytes(run) for run in listed]


class Comparison(Tables):
    """What `diff` gives. Its methods take the options of `scopetab diff`, and read files anew."""

    #: The names of the rows that grew by more than `fail_above` (5%) and the noise, or None.
    regression: str | None

    def __init__(self, before: Runs, after: Runs, options: Mapping[str, Option]) -> None:
        self._sides = (_side(before, "before"), _side(after, "after"))
        self._options = options
        self._text, self.regression = self._compare({})

    def _compare(self, options: Mapping[str, Option]) -> tuple[bytes, str | None]:
        profiles = [run for side in self._sides for run in side if isinstance(run, Profile)]
        with ExitStack() as locks:
            # One order for all threads, so that two comparisons cannot wait for each other.
            for profile in sorted(profiles, key=id):
                locks.enter_context(profile._lock)
            before, after = (
                tuple(run._figures_handle() if isinstance(run, Profile) else run for run in side)
                for side in self._sides
            )
            return _analyse.diff(before, after, option_pairs({**self._options, **options}))

    def _output(self, options: Mapping[str, Option]) -> bytes:
        return self._compare(options)[0] if options else self._text

    def save(self, path: FilePath, **options: Option) -> None:
        """Writes the comparison in the format that `format` or the extension names."""
        target = path_bytes(path)
        options["format"] = options.get("format") or _analyse.format_of(target)
        output = self._output(options)
        try:
            with open(target, "wb") as file:
                file.write(output)
        except OSError as error:
            raise FileError(f"cannot write {os.fsdecode(target)}: {error.strerror}") from error

    def __repr__(self) -> str:
        return str(self)


def diff(before: Runs, after: Runs, **options: Option) -> Comparison:
    """What changed, largest effect first, as `scopetab diff` says it.

    A side is a profile, a file, a folder of repeated runs, or a list of those. Several runs a side
    tell a change from noise better than one.
    """
    return Comparison(before, after, options)
