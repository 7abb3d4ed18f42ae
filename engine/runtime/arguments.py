"""The arguments of a typed command."""

from __future__ import annotations

import re


def split(args: str) -> list[str]:
    """Quotes group words. An apostrophe inside a word and a backslash are plain text."""
    found = re.findall(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""", args)
    return ["".join(parts) for parts in found]


def expand(body: str, args: str) -> str:
    """Fill in $ARGUMENTS and $1, $2. A body with neither gets the arguments appended."""
    words = split(args)

    def value(match: re.Match[str]) -> str:
        if match[1] == "ARGUMENTS":
            return args
        return words[int(match[1]) - 1] if int(match[1]) <= len(words) else ""

    text, count = re.subn(r"\$(ARGUMENTS|[1-9](?!\d))", value, body)
    return text if count or not args.strip() else f"{text.rstrip()}\n\n{args}"
