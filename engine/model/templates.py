"""Render-time templates: sandboxed Jinja, with limits on time and size."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from agentpacks.engine.errors import InputError, Problem, suggest
from agentpacks.engine.model.document import MAX_BYTES, Place
from agentpacks.engine.model.folder import PackFolder
from agentpacks.engine.model.validate import Report

MAX_STEPS = 2_000_000
_NAME = re.compile(r"\{\{ *([a-z_]+(?:\.\w+)?) *\}\}")
_MISSING = object()


class Templates:
    def __init__(self, folder: PackFolder, values: Mapping[str, Any]) -> None:
        self._folder, self._values = folder, values

    def fill_all(self, data: Any, place: Place, report: Report) -> Any:
        """Every string in the data. One that is a single expression keeps its value's type."""
        if isinstance(data, dict):
            return {key: self.fill_all(item, place.at(key), report) for key, item in data.items()}
        if isinstance(data, list):
            items: list[Any] = []
            for at, item in enumerate(data):
                filled = self.fill_all(item, place.at(at), report)
                items += filled if isinstance(item, str) and isinstance(filled, list) else [filled]
            return items
        if isinstance(data, str) and ("{{" in data or "{%" in data):
            try:
                return self._evaluate(data) if _is_one_expression(data) else self._render(data)
            except _Fault as fault:
                report.add(place, str(fault))
                return None
        return data

    def read(self, name: str) -> str:
        """A file's text, filled in if the name ends `.j2`."""
        text = self._folder.text(name)
        try:
            return self._render(text) if name.endswith(".j2") else text
        except _Fault as fault:
            raise InputError(Problem(str(fault), self._folder.shown(name), fault.line)) from None

    def _look_up(self, dotted: str) -> Any:
        first, _, second = dotted.partition(".")
        value = self._values.get(first, _MISSING)
        if second:
            return value.get(second, _MISSING) if isinstance(value, dict) else _MISSING
        return value

    # Plain names are most of what packs write, and importing Jinja takes 45 ms.
    def _evaluate(self, text: str) -> Any:
        if (match := _NAME.fullmatch(text)) and (value := self._look_up(match[1])) is not _MISSING:
            return value
        return self._run(text, native=True)

    def _render(self, text: str) -> str:
        parts = _NAME.split(text)
        values = [self._look_up(name) for name in parts[1::2]]
        if _MISSING in values or any(re.search("{[{%#]", plain) for plain in parts[::2]):
            return str(self._run(text, native=False))
        parts[1::2] = map(str, values)
        return "".join(parts)

    def _run(self, text: str, native: bool) -> Any:
        import jinja2

        tracing = sys.gettrace()
        try:
            if native:
                expression = self._jinja.compile_expression(text[2:-2], undefined_to_none=False)
            else:
                template = self._jinja.from_string(text)
            sys.settrace(_step_counter())
            if native:
                return _plain_data(expression(self._values))
            pieces, size = [], 0
            for piece in template.generate(self._values):
                size += len(piece)
                _within_size(size)
                pieces.append(piece)
            return "".join(pieces)
        except jinja2.UndefinedError as fault:
            raise _Fault(self._undefined(str(fault)), _line_of(fault)) from None
        except Exception as fault:
            fix = "Write {% raw %} around text that only looks like a template."
            fix = fix if isinstance(fault, jinja2.TemplateSyntaxError) else ""
            cause = str(fault).rstrip(".") or type(fault).__name__
            raise _Fault(f"The template fails: {cause}. {fix}".strip(), _line_of(fault)) from None
        finally:
            sys.settrace(tracing)

    def _undefined(self, message: str) -> str:
        name = re.findall(r"'([^']*)'", message)[-1:] or [message]
        known = [*self._values, *self._values["options"], *self._values["pack"]]
        return f"The template uses {name[0]!r}, which is undefined. {suggest(name[0], known)}"

    @cached_property
    def _jinja(self) -> Any:
        import jinja2
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        class Environment(ImmutableSandboxedEnvironment):
            intercepted_binops = frozenset(("*", "**"))

            def getattr(self, holder: Any, name: str) -> Any:
                """An option may be called `values` or `items`."""
                found = isinstance(holder, dict) and name in holder
                return holder[name] if found else super().getattr(holder, name)

            def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
                sizes = [v if isinstance(v, (int, float)) else len(v) for v in (left, right)]
                if operator == "**":
                    _within_size(int(left).bit_length() * right * 1000)
                elif not all(isinstance(v, (int, float)) for v in (left, right)):
                    _within_size(sizes[0] * sizes[1])
                return super().call_binop(context, operator, left, right)

        def load(name: str) -> str:
            return self._folder.text(self._folder.named(name, Place("")))

        return Environment(
            loader=jinja2.FunctionLoader(load),
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            optimized=False,  # folding constants would run them before the limits apply
        )


class _Fault(Exception):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def _is_one_expression(text: str) -> bool:
    return text.startswith("{{") and text.find("}}") == len(text) - 2


def _plain_data(value: Any) -> Any:
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, dict):
        return {str(key): _plain_data(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain_data(item) for item in value]
    return str(value)


def _within_size(size: float) -> None:
    if size > MAX_BYTES:
        raise OverflowError(f"it makes over {MAX_BYTES // 10**6} MB")


def _step_counter() -> Any:
    steps = 0

    def count(*_: Any) -> Any:
        nonlocal steps
        steps += 1
        if steps > MAX_STEPS:
            raise OverflowError(f"it takes over {MAX_STEPS:,} steps")
        return count

    return count


def _line_of(fault: Exception) -> int:
    line, trace = getattr(fault, "lineno", 1), fault.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == "<template>":
            line = trace.tb_lineno
        trace = trace.tb_next
    return int(line)
