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
LOOKAHEAD = 2000  # characters past its line that a pattern can see
MAX_SUMMARY = 200
MIN_REPEATS = 4
_ESCAPE = r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([AB0]|[78=>])"
_METER = r"\d(?:%|/\d| ?[kKMG]i?B)|[⠀-⣿█━]"
# A whole word, so not `-Werror`, `error.c` or `thiserror`; and not a count of none.
_FAULT = (
    r"(?<![\w./=-])(?:\w*(?:error|exception|warning)s?(?=:)|err(?:ors?)?|warn(?:ings?)?|fatal"
    r"|fail(?:ed|ures?|ing)?|panic(?:ked)?|traceback|exception|deprecated|denied|yanked|cannot"
    r"|not found|could not|unable to|timed out|killed|aborted|terminated|refused|fault|core dumped"
    r"|no such|no space)(?![\w/=-]|\.\w|: 0\b| v\d)"
)
_FAULT_HINT = r"err|warn|fa[itu]|panic|traceb|except|de[pn]|yank|no[t ]|unab|timed|ed\b"
# Words alone: not a stack frame, a line of code or a message with a value.
_SUITE_NAME = r" *(?!at |File )[^\W\d_](?!.*(?::\d|: |[;,{]$))"


def without_noise(text: str, noise: Noise) -> tuple[str, Counter[str]]:
    """What is left, and how many lines of each kind went."""
    dropped: Counter[str] = Counter()
    if "\x1b" in text:
        text = re.sub(_ESCAPE, "", text)
    if "\r" in text:
        text = "\n".join(_as_displayed(text.split("\n"), dropped))
    kept = _without_repeats(_judged(text.rstrip(), noise, dropped), dropped)
    return "\n".join(kept).strip("\n") + "\n", dropped


def _names_a_fault(line: str) -> bool:
    line = line.lower()
    return bool(re.search(_FAULT_HINT, line) and re.search(_FAULT, line))


def _as_displayed(lines: Iterable[str], dropped: Counter[str]) -> Iterator[str]:
    """A carriage return draws over the line so far. Only a meter is taken to be gone."""
    for line in lines:
        *drawn_over, final = line.rstrip("\r").split("\r")
        for part in filter(str.strip, drawn_over):
            if re.search(_METER, part) and not _names_a_fault(part):
                dropped["progress"] += 1
            else:
                yield part
        yield final


def _judged(text: str, noise: Noise, dropped: Counter[str]) -> list[tuple[str, bool]]:
    """The lines to keep, each with whether it is part of a report."""
    kept: list[tuple[str, bool]] = []
    lines = text.split("\n")
    # Whatever it looks like, a short last line may be the only summary.
    last = [(lines.pop(), True)] if len(lines[-1]) <= MAX_SUMMARY else []
    report_end, after_noise, end = None, False, -1
    for line in lines:
        start, end = end + 1, end + 1 + len(line)
        short = len(line) <= MAX_NOISE_LINE
        if report_end and not (short and report_end(text, start, end)):
            kept.append((line, True))
            continue
        found = noise.match(text, start, end + LOOKAHEAD) if short else None
        group = (found and found.end() <= end and found.lastgroup) or ""
        report_end, label = noise.report_ends.get(group), noise.labels.get(group)
        if label and (label == PASSED or not _names_a_fault(line)):
            dropped[label] += 1
            if label == PASSED and not after_noise:
                dropped[label] += _drop_suite_names(kept, line)
            after_noise = True
        elif line or not (after_noise and kept and not kept[-1][0]):
            after_noise = False
            kept.append((line, False))
    return kept + last


def _drop_suite_names(kept: list[tuple[str, bool]], test: str) -> int:
    """Runners print a suite's name straight above its first test, two columns to the left."""
    count = 0
    for column in range(_indent(test) - 2, 0, -2):
        line, in_report = kept[-1] if kept else ("", True)
        is_name = _indent(line) == column and re.match(_SUITE_NAME, line[:MAX_SUMMARY])
        if in_report or not is_name or _names_a_fault(line):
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
