"""Asks before a git pack's code is installed."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from agentpacks.engine.errors import PacksError
from agentpacks.engine.sharing.pins import Consent


def add_yes_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--yes", "-y", action="store_true", help="agree to what git packs run, without a question"
    )


def consent_from(args: argparse.Namespace) -> Consent:
    def ask(name: str, folder: Path, lines: list[str]) -> bool:
        # A pack's text must not be able to redraw the question.
        listed = "".join(f"  {line if line.isprintable() else ascii(line)}\n" for line in lines)
        print(
            f"{name} can run this on your machine:\n{listed}Its files are in {folder}",
            file=sys.stderr,
        )
        if args.yes or args.dry_run:
            return True
        if not (sys.stdin and sys.stdin.isatty()):
            raise PacksError(f"{name} needs your consent. Read the above, then pass --yes.")
        print(f"Install {name}? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask
