"""Carrying a scope to another thread, for `across_threads=True`."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from scopetab import _record

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def carry(
    function: Callable[_Parameters, _Result], name: str | None = None
) -> Callable[_Parameters, _Result]:
    """Wraps a function so that it works for the scope that is open now, on any thread.

        with scopetab.scope("load"):
            images = list(pool.map(scopetab.carry(decode), paths))

    Each call is a scope, named `name` or after the function.
    """
    if not callable(function):
        raise TypeError(f"carry takes a function, not {function!r}")
    cause = _record.cause_here()
    own_name: str = getattr(function, "__qualname__", type(function).__qualname__)
    label = own_name if name is None else name

    @functools.wraps(function)
    def call(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        token = _record.begin_for(cause, label)
        try:
            return function(*arguments, **keywords)
        finally:
            _record.end(token)

    return call
