"""`packs lint [PACK...]`"""

from __future__ import annotations

import argparse
from collections import Counter

from agentpacks.engine.authoring.lint import lint
from agentpacks.engine.cli.options import add_json_option, add_scope_option, add_target_option
from agentpacks.engine.cli.output import paint, print_json
from agentpacks.engine.model.scope import Scope

COLOURS = {"error": "red", "warning": "yellow", "note": "dim"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("packs", metavar="PACK", nargs="*", help="a name or a folder (default: the project's)")
    add_target_option(parser, "losses on this host")
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add_scope_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    findings = lint(Scope.find(args.user), args.packs, args.target)
    counts = Counter(finding.level for finding in findings)
    if args.json:
        print_json([{"level": f.level, "check": f.check, **f.problem._asdict()} for f in findings])
    else:
        for finding in findings:
            level = paint(f"{finding.level}:", COLOURS[finding.level])
            print(level, finding.problem, paint(f"[{finding.check}]", "dim"))
        totals = (f"{counts[k]} {k}{'s' * (counts[k] != 1)}" for k in ("error", "warning"))
        print(", ".join(totals) + ".")
    return int(bool(counts["error"] or (args.strict and counts["warning"])))
