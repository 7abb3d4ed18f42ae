"""`packs update [PACK...]`"""

from __future__ import annotations

import argparse

from agentpacks.engine.cli.choosing import add_choosing_options, adopt
from agentpacks.engine.errors import InputError, suggest
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.sharing.config_text import ConfigText
from agentpacks.engine.sharing.pins import Pins


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("packs", metavar="PACK", nargs="*", help="a git pack (default: all)")
    add_choosing_options(parser)


def run(args: argparse.Namespace) -> int:
    scope = Scope.find(args.user)
    from_git = [name for name, entry in ConfigText(scope).packs().items() if "git" in entry]
    for name in args.packs:
        if name not in from_git:
            raise InputError(f"{name!r} is not a git pack of packs.yaml. {suggest(name, from_git)}")
    return adopt(scope, args, _moves, refresh=args.packs or from_git)


def _moves(pins: Pins) -> str:
    moves = [
        f"{name} moved from {before[:10]} to {pin['commit'][:10]}."
        for name, pin in pins.new.items()
        if (before := pins.old.get(name, {}).get("commit", "nothing")) != pin["commit"]
    ]
    return "\n".join(moves) or "No pack has a newer commit."
