"""Reads a shell line for what it runs and which files it touches, without running it."""

from __future__ import annotations

from agentpacks.engine.runtime.shell.command import Command
from agentpacks.engine.runtime.shell.patterns import Pattern
from agentpacks.engine.runtime.shell.programs import family, names_in
from agentpacks.engine.runtime.shell.status import BOTH
from agentpacks.engine.runtime.shell.tree import TooBig
from agentpacks.engine.runtime.shell.walker import Walker

__all__ = ["Command", "Pattern", "rewrite", "scan"]


def scan(line: str, cwd: str = "") -> list[Command]:
    """Every simple command that the line may run, nested ones too. Never raises.

    With `cwd`, the disk settles whether `cd x` can fail and whether a bare word is a file.
    """
    walker = Walker(cwd)
    text = line.removeprefix("\ufeff")
    try:
        walker.script(text, len(line) - len(text), BOTH)
    except TooBig as error:
        whole = Command((), line)
        whole.hidden = str(error)
        walker.budget.segments = 0
        walker.commands = [whole]
    for command in walker.commands:
        command.budget, command.cwd = walker.budget, cwd
    _note_mentions(line, walker.commands)
    return walker.commands


def rewrite(line: str, pattern: Pattern, words: str) -> str:
    """The line with `words` in place of what `pattern` matches in each command."""
    from agentpacks.engine.runtime.shell.rewriting import rewritten

    return rewritten(line, scan(line), pattern, words)


def _note_mentions(line: str, commands: list[Command]) -> None:
    """A hidden command may be any program that the line names, other than by running it."""
    hidden = [command for command in commands if command.hidden and not command.mentions]
    if hidden:
        from collections import Counter

        seen = {c.argv[0].start: c.argv[0] for c in commands if c.argv and not c.hidden}
        run = Counter(family(word) for start, word in seen.items() if start >= 0)
        mentions = frozenset(Counter(names_in(line)) - run)
        for command in hidden:
            command.mentions = mentions
