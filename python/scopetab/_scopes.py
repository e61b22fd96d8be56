"""Scopes as decorators and in `async with`. The extension module calls these."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from scopetab import _record

# Each task sees only the spans that it began itself, or that were open when it was created.
_open_spans: ContextVar[tuple[tuple[int, int], ...]] = ContextVar("scopetab spans", default=())


async def enter_async(scope: _record.Scope) -> _record.Scope:
    _open_spans.set((*_open_spans.get(), _record.span_begin(scope.name)))
    return scope


async def exit_async(_scope: _record.Scope) -> None:
    spans = _open_spans.get()
    # An async generator that is closed by the garbage collector ends in another task.
    if spans:
        _open_spans.set(spans[:-1])
        _record.span_end(spans[-1])


def decorate(scope: _record.Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function. Code that can be suspended gets an async span, as other code runs then."""
    if not callable(function):
        raise TypeError(f"{scope!r} decorates a function, not {function!r}")
    if inspect.isasyncgenfunction(function):
        raise TypeError(f"{scope!r} cannot decorate an async generator: use `async with` inside it")

    def call(*arguments: Any, **keywords: Any) -> Any:
        with scope:
            return function(*arguments, **keywords)

    async def call_coroutine(*arguments: Any, **keywords: Any) -> Any:
        span = _record.span_begin(scope.name)
        try:
            return await function(*arguments, **keywords)
        finally:
            _record.span_end(span)

    def call_generator(*arguments: Any, **keywords: Any) -> Any:
        span = _record.span_begin(scope.name)
        try:
            return (yield from function(*arguments, **keywords))
        finally:
            _record.span_end(span)

    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(call_coroutine)
    if inspect.isgeneratorfunction(function):
        return functools.wraps(function)(call_generator)
    return functools.wraps(function)(call)


def decorate_by_own_name(function: Callable[..., Any]) -> Callable[..., Any]:
    name: str = getattr(function, "__qualname__", type(function).__qualname__)
    return decorate(_record.scope(name), function)
