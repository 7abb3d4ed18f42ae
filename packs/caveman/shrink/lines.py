"""Goes through output once, and keeps every line that is not known to be noise."""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby

from .filters import PASSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .filters import Noise

MAX_NOISE_LINE = 8000  # a longer line is kept unread, which bounds what any pattern can cost
MAX_SUMMARY = 200
MIN_REPEATS = 4
_ESCAPE = r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([AB0]|[78=>])"
# A whole word, so not `-Werror`, `error.c` or `thiserror`; and not a count of none.
_FAULT = (
    r"(?<![\w./=-])(?:\w*(?:error|exception|warning)s?(?=:)|err(?:ors?)?|warn(?:ings?)?|fatal"
    r"|fail(?:ed|ures?|ing)?|panic(?:ked)?|traceback|exception|deprecated|denied|yanked|cannot"
    r"|not found|timed out)(?![\w/=-]|\.\w|: 0\b| v\d)"
)
_FAULT_HINT = r"err|warn|fa[it]|panic|traceb|except|deprec|denied|yank|not|timed"


def without_noise(text: str, noise: Noise) -> tuple[str, Counter[str]]:
    """What is left, and how many lines of each kind went."""
    dropped: Counter[str] = Counter()
    if "\x1b" in text:
        text = re.sub(_ESCAPE, "", text)
    lines = text.rstrip().split("\n")
    if "\r" in text:
        lines = list(_as_displayed(lines, dropped))
    # Whatever it looks like, a short last line may be the only summary.
    last = [lines.pop()] if len(lines[-1]) <= MAX_SUMMARY else []
    kept = [*_without_repeats(_judged(lines, noise, dropped), dropped), *last]
    return "\n".join(kept).strip("\n") + "\n", dropped


def names_a_fault(line: str) -> bool:
    line = line.lower()
    return bool(re.search(_FAULT_HINT, line) and re.search(_FAULT, line))


def _as_displayed(lines: Iterable[str], dropped: Counter[str]) -> Iterator[str]:
    """A carriage return draws over the line so far. Only a meter is taken to be gone."""
    for line in lines:
        *drawn_over, final = line.rstrip("\r").split("\r")
        for part in filter(str.strip, drawn_over):
            if re.search(r"\d(?:%|/\d| ?[kKMG]i?B)|[⠀-⣿█━]", part) and not names_a_fault(part):
                dropped["progress"] += 1
            else:
                yield part
        yield final


def _judged(lines: list[str], noise: Noise, dropped: Counter[str]) -> list[tuple[str, bool]]:
    """The lines to keep, each with whether it is part of a report."""
    kept: list[tuple[str, bool]] = []
    report_end, after_noise = None, False
    for line in lines:
        short = len(line) <= MAX_NOISE_LINE
        if report_end and not (short and report_end.match(line)):
            kept.append((line, True))
            continue
        found = noise.match(line) if short else None
        group = (found and found.lastgroup) or ""
        report_end = re.compile(noise.reports[group]) if group in noise.reports else None
        label = noise.labels.get(group)
        if label and (label == PASSED or not names_a_fault(line)):
            dropped[label] += 1
            if label == PASSED and not after_noise:
                dropped[label] += _drop_headings(kept, line)
            after_noise = True
        elif line or not (after_noise and kept and not kept[-1][0]):
            after_noise = False
            kept.append((line, False))
    return kept


def _drop_headings(kept: list[tuple[str, bool]], test: str) -> int:
    """Runners print a suite's name straight above its first test, two columns to the left."""
    count = 0
    for column in range(_indent(test) - 2, 0, -2):
        line, in_report = kept[-1] if kept else ("", True)
        is_name = _indent(line) == column and line[column : column + 1].isalpha()
        if in_report or not is_name or names_a_fault(line):
            break
        kept.pop()
        count += 1
    return count


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _without_repeats(lines: Iterable[tuple[str, bool]], dropped: Counter[str]) -> Iterator[str]:
    for (line, in_report), run in groupby(lines):
        count = sum(1 for _ in run)
        if in_report or count < MIN_REPEATS or (count - 1) * (len(line) + 1) < 80:
            yield from [line] * count
        else:
            dropped["repeats"] += count - 1
            yield from (line, f"[the line above, {count - 1} more times]")
