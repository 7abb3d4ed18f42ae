"""Shows once what the output says several times. Nothing here loses a line for good."""

from __future__ import annotations

from itertools import groupby

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections import Counter
    from collections.abc import Iterable, Iterator

    from .filters import Report

    Line = tuple[str, Report | None]

MIN_REPEATS = 4
MIN_PASSAGE = 160  # characters: about twice a reference
MAX_QUOTE = 50


def without_repeats(lines: Iterable[Line], dropped: Counter[str]) -> list[str]:
    shown = _Shown(dropped)
    for report, group in groupby(lines, key=lambda line: line[1]):
        texts = (text for text, _ in group)
        if report is None:
            shown.add(_counted(texts, dropped))
            continue
        for kind, part in groupby(texts, key=report.kind_of_part):
            (shown.add_part if kind else shown.add)(list(part))
    shown.add([])
    return shown.lines


def _counted(lines: Iterable[str], dropped: Counter[str]) -> Iterator[str]:
    for line, run in groupby(lines):
        count = sum(1 for _ in run)
        if count < MIN_REPEATS or (count - 1) * (len(line) + 1) < 80:
            yield from [line] * count
        else:
            dropped["repeats"] += count - 1
            yield from (line, f"[the line above, {count - 1} more times]")


class _Shown:
    """A reference quotes its passage's first line, and means the nearest such line above it."""

    def __init__(self, dropped: Counter[str]) -> None:
        self.lines: list[str] = []
        self._dropped = dropped
        self._nearest: dict[str, int] = {}  # by quote
        self._start = self._end = 0  # the lines that the latest parts repeat

    def add(self, lines: Iterable[str]) -> None:
        self._end_passage()
        self._show(lines)

    def add_part(self, part: list[str]) -> None:
        if self._start == self._end or not self._goes_on_with(part):
            self._end_passage()
            self._start = self._end = self._nearest.get(_quote(part[0]), len(self.lines))
        if self._goes_on_with(part):
            self._end += len(part)
        else:
            self._show(part)

    def _goes_on_with(self, part: list[str]) -> bool:
        return self.lines[self._end : self._end + len(part)] == part

    def _end_passage(self) -> None:
        passage, self._start = self.lines[self._start : self._end], self._end
        if len(passage) > 1 and sum(map(len, passage)) >= MIN_PASSAGE:
            self._dropped["repeats"] += len(passage)
            passage = [f"[repeat of {len(passage)} lines above, from: {_quote(passage[0])}]"]
        self._show(passage)

    def _show(self, lines: Iterable[str]) -> None:
        for line in lines:
            if quote := _quote(line):
                self._nearest[quote] = len(self.lines)
            self.lines.append(line)


def _quote(line: str) -> str:
    line = line.strip()
    return line if len(line) <= MAX_QUOTE else line[:MAX_QUOTE] + "…"
