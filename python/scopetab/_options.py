"""From keywords and paths to what the C code takes. That code knows which options there are."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from scopetab._errors import OptionError

#: The value of an option. None leaves the option out, and a list is joined with commas.
Option: TypeAlias = str | int | float | bool | Sequence[str | int] | None
FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def value_text(keyword: str, value: object) -> str:
    if isinstance(value, bool):
        return "1" if value else "0"
    if isinstance(value, list | tuple | range):
        return ",".join(value_text(keyword, item) for item in value)
    if not isinstance(value, str | int | float) or "\0" in str(value):
        raise OptionError(f"{keyword}: expected a text, a number or a list of them, not {value!r}")
    return str(value)


def flag_name(keyword: str) -> str:
    """`group_by` is the command's --group-by, and `from_` its --from."""
    return keyword.rstrip("_").replace("_", "-")


def option_pairs(options: Mapping[str, Option]) -> tuple[tuple[bytes, bytes], ...]:
    return tuple(
        (os.fsencode(flag_name(keyword)), os.fsencode(value_text(keyword, value)))
        for keyword, value in options.items()
        if value is not None
    )


def option_text(options: Mapping[str, Option]) -> str:
    """The options as a command line. A flag that is False is left out."""
    words = []
    for keyword, value in options.items():
        if value is True:
            words.append(f"--{flag_name(keyword)}")
        elif value is not None and value is not False:
            quoted = value_text(keyword, value).replace("'", "'\"'\"'")
            words.append(f"--{flag_name(keyword)}='{quoted}'")
    return " ".join(words)


def path_bytes(path: FilePath) -> bytes:
    """To the C code, "-" would be a standard stream."""
    encoded = os.fsencode(path)
    return b"./-" if encoded == b"-" else encoded
