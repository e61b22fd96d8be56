"""What a profile and a comparison share: the ways to get at their rows."""

import html
import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scopetab._errors import Error, OptionError, ProfileWarning
from scopetab._options import Option

if TYPE_CHECKING:
    import pandas


class Text(str):
    """A str that a notebook or the prompt shows as it is, without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Tables(ABC):
    """The methods take the command's options as keywords: `sort="self_cuda"`, `group_by="shape"`,
    `columns=["memory", "p99"]`, `from_="2s"`."""

    @abstractmethod
    def _output(self, options: Mapping[str, Option]) -> bytes: ...

    def _document(self, options: Mapping[str, Option]) -> dict[str, Any]:
        if options.get("format") not in (None, "json"):
            raise OptionError("format: rows have no format; table() and save() take one")
        document: dict[str, Any] = json.loads(self._output({**options, "format": "json"}))
        return document

    def _figures(self, options: Mapping[str, Option]) -> dict[str, Any]:
        """The document, for a caller that will not see its footer."""
        document = self._document(options)
        for warning in document["warnings"]:
            message = f"{warning['count']} x {warning['message']} [{warning['code']}]"
            warnings.warn(message, ProfileWarning, stacklevel=3)
        return document

    def table(self, **options: Option) -> str:
        """The table as text, with its footer and warnings. `format` picks another text format."""
        output = self._output(options)
        try:
            return Text(output.decode())
        except UnicodeDecodeError:
            raise OptionError(f"format: {options.get('format')} is not text; use save()") from None

    def rows(self, **options: Option) -> list[dict[str, Any]]:
        """Every row, as a dict with the fields of `--format json`. Times are in nanoseconds.

        Whatever was dropped, repaired or capped gives a ProfileWarning.
        """
        rows: list[dict[str, Any]] = self._figures(options)["rows"]
        return rows

    def totals(self, **options: Option) -> dict[str, Any]:
        """The footer's figures, such as `self_cpu_ns` and `wall_ns`."""
        totals: dict[str, Any] = self._figures(options)["totals"]
        return totals

    def to_pandas(self, **options: Option) -> "pandas.DataFrame":
        """The rows as a DataFrame, with the totals in its `attrs`."""
        try:
            import pandas
        except ImportError as error:
            raise Error("to_pandas needs pandas: pip install pandas") from error
        document = self._figures(options)
        frame = pandas.DataFrame(document["rows"])
        frame.attrs.update(document["totals"])
        return frame

    @property
    def warnings(self) -> list[dict[str, Any]]:
        """What was dropped, repaired or capped: dicts with `code`, `count` and `message`."""
        found: list[dict[str, Any]] = self._document({"limit": 1})["warnings"]
        return found

    def __str__(self) -> str:
        return str(self.table())

    def _frame(self) -> str:
        """The HTML page in a frame, which keeps its scripts and styles apart from a notebook's."""
        page = html.escape(self.table(format="html"))
        return (
            f'<iframe sandbox="allow-scripts" title="scopetab" srcdoc="{page}" '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
        )
