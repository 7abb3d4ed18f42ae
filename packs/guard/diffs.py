"""A secret file in a diff: its hunks are masked, and where they cannot be, the user is asked."""

from __future__ import annotations

import os

from agentpacks.engine.runtime.calls import git
from agentpacks.engine.runtime.lazy import re

from . import routes
from .names import absolute, folders_of, is_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from agentpacks.engine.runtime.api import Context, Event
    from agentpacks.engine.runtime.shell import Command
    from agentpacks.engine.runtime.shell.arguments import Arguments

GIT_SECONDS = 3

_COLOUR = r"\x1b\[[\d;]*m"
_NAMES = rf"(?m)^(?:{_COLOUR})*--- (.*)\n(?:{_COLOUR})*\+\+\+ (.*)\n(?=(?:{_COLOUR})*@@)"
_RANGE = r"@@+ [-+\d, ]+ @@+"  # what follows it is a line of the file

_PATCH = "-p -u -U --patch --unified --cc --patch-with-stat --patch-with-raw -W --function-context"
_NO_PATCH = "--stat --numstat --shortstat --name-only --name-status --raw -s --no-patch --quiet"
_OTHER_LAYOUT = (
    "--word-diff --word-diff-regex --color-words --binary --check --ext-diff --graph --line-prefix"
    " --output --output-indicator-new --output-indicator-old --output-indicator-context"
)
# The options that choose commits and files. They change nothing, so the guard may repeat them.
_CHOOSING = (
    "--cached --staged --merge-base --diff-filter --all --branches --tags --remotes"
    " --reflog -g --root -m --merges --no-merges --first-parent --follow --include-untracked -n"
    " --max-count --skip --since --until --after --before --author --committer --grep -i -S -G"
)


def secret_lines(text: str, is_hidden: Callable[[str], bool]) -> Iterator[tuple[int, str]]:
    """The position of each line in the hunks of a hidden file, and the part that can stay."""
    headers = list(re.finditer(_NAMES, text))
    counted = position = 0
    for header, end in zip(headers, [*(later.start() for later in headers[1:]), len(text)]):
        if not any(is_hidden(_file_name(side)) for side in header.groups()):
            continue
        position += text.count("\n", counted, header.end())
        counted = header.end()
        for at, line in enumerate(text[counted:end].split("\n"), position):
            plain = re.sub(_COLOUR, "", line).rstrip("\r")
            if plain[:1] not in " +-@\\":
                break
            if hunk := re.match(_RANGE, plain):
                if plain != hunk[0]:
                    yield at, hunk[0] + " "
            elif plain[1:].strip(" -") and plain[0] != "\\":
                yield at, plain[0]


def _file_name(header: str) -> str:
    name = re.sub(_COLOUR, "", header).rstrip("\r").partition("\t")[0]
    if name.startswith('"'):  # git writes an unusual name as C would
        raw = name.strip('"').encode(errors="replace").decode("unicode_escape", "replace")
        name = raw.encode("latin-1", "replace").decode(errors="replace")
    return re.sub(r"^[abciow12]/", "", name)


def top_of(folder: str) -> str:
    """Where the names in a diff start from."""
    top = folder
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)):
            return folder
    return top


def ask_if_unmaskable(event: Event, ctx: Context) -> dict[str, str] | None:
    for command in filter(_prints_patch, ctx.commands):
        if obstacle := _obstacle(command, event, ctx):
            for path in _changed(command, ctx):
                if is_secret(path, ctx):
                    return routes.question(path, obstacle, "diff", ctx)
    return None


def _prints_patch(command: Command) -> bool:
    arguments = command.arguments
    if arguments.program != "git" or not arguments.operands or _is_counted(command):
        return False
    verb, *operands = arguments.operands
    if arguments.has(*_PATCH.split(), "--word-diff", "--color-words", "--binary", "--stdout"):
        return True
    shows_files = verb == "show" and operands and all(":" in word for word in operands)
    return verb in ("diff", "show") and not (shows_files or arguments.has(*_NO_PATCH.split()))


def _is_counted(command: Command) -> bool:
    return any(
        later.program == "wc" or (later.arguments.role == "search" and not routes.shows(later))
        for later in command.piped_to
    )


def _obstacle(command: Command, event: Event, ctx: Context) -> str:
    arguments = command.arguments
    if routes.is_diverted(command, event):
        return routes.DIVERTED
    if arguments.has(*_OTHER_LAYOUT.split()):
        return "it is not laid out as a plain patch"
    for later in command.piped_to:
        is_pager = later.program in ("cat", "less", "more") and not later.arguments.options
        if later.diverted or not (is_pager or later.program == "head"):
            return routes.passing_through(later)
    fails = arguments.has("--exit-code", "--no-index") or routes.ends_in_doubt(command, ctx)
    return routes.MAY_FAIL if fails and not routes.masks_failures(ctx) else ""


def _changed(command: Command, ctx: Context) -> Iterator[str]:
    """The files in the diff."""
    for folder in folders_of(command, ctx):
        if command.arguments.has("--no-index"):
            trees = (os.walk(absolute(folder, path)) for path in command.arguments.operands[1:])
            yield from (f"{at}/{name}" for tree in trees for at, _, names in tree for name in names)
        else:
            top = top_of(folder)
            yield from (absolute(top, name) for name in _listed(command, folder, ctx) if name)


def _listed(command: Command, folder: str, ctx: Context) -> list[str]:
    """As git lists them; if it cannot, all that might be there."""
    arguments = command.arguments
    paths = arguments.operands[arguments.dashes :] if arguments.dashes else []
    among = ["-z", "--", *([] if any(path.unknown for path in paths) else paths)]
    names = None
    if not any(word.unknown for word in command.argv):
        names = git(folder, *_naming_only(arguments), seconds=GIT_SECONDS)
    if names is None:
        names = git(folder, "ls-files", "--full-name", *among, seconds=GIT_SECONDS) or ""
    earlier = ctx.commands[: ctx.commands.index(command)]
    if not any(step.arguments.name in ("git add", "git commit") for step in earlier):
        return names.split("\0")
    status = ("status", "--porcelain", "--no-renames", "--untracked-files=all", *among)
    entries = (git(folder, *status, seconds=GIT_SECONDS) or "").split("\0")
    return [*names.split("\0"), *(entry[3:] for entry in entries)]


def _naming_only(arguments: Arguments) -> list[str]:
    words: list[str] = [*arguments.operands[: arguments.subcommands]]
    words += ["--name-only", "-z", "-r", "--format=", "--no-renames", "--no-textconv"]
    for option in arguments.options:
        if option.word[1:].isdigit():
            words.append(option.word)
        elif option.flag in _CHOOSING.split():
            equals = "=" if option.value is not None and option.flag.startswith("--") else ""
            words.append(f"{option.flag}{equals}{option.value or ''}")
    words += arguments.operands[arguments.subcommands : arguments.dashes]
    return [*words, "--", *arguments.operands[arguments.dashes :]] if arguments.dashes else words
