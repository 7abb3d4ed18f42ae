"""Take back what a render wrote. packs.yaml, memory and history stay."""

from __future__ import annotations

import argparse

from agentpacks.engine.cli.render import add_shared_options, run_and_show
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.render import pipeline


def configure(parser: argparse.ArgumentParser) -> None:
    add_shared_options(parser, "a host to remove (default: all, and the runtime)")


def run(args: argparse.Namespace) -> int:
    scope = Scope.find(args.user)
    return run_and_show(
        lambda: pipeline.uninstall(scope, args.target, force=args.force, write=not args.dry_run),
        args,
    )
