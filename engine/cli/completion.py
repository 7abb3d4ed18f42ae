"""`packs completion SHELL`"""

from __future__ import annotations

import argparse

import shtab

from agentpacks.engine import plugins
from agentpacks.engine.cli.main import build_parser


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS, help="the shell to complete in")


def run(args: argparse.Namespace) -> int:
    parser = build_parser()
    for subparser in subparsers(parser).values():
        for action in subparser._actions:
            if action.dest == "target":
                action.choices = list(plugins.targets())
    print(shtab.complete(parser, args.shell))
    return 0


def subparsers(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    actions = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    return dict(next(actions).choices)
