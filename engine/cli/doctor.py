"""Check that the render really works on this machine."""

from __future__ import annotations

import argparse
from pathlib import Path

from agentpacks.engine import doctor
from agentpacks.engine.cli.options import add_json_option, add_scope_option, add_target_option
from agentpacks.engine.cli.output import paint, print_json
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.target import Finding

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_target_option(parser, "only this host")
    add_scope_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    found = doctor.examine(Scope.find(args.user), args.target, Path.cwd())
    rows = [{"about": about, **f._asdict()} for about, group in found.items() for f in group]
    faults = sum(row["level"] == "fault" for row in rows)
    if args.json:
        print_json({"ok": not faults, "findings": rows})
    else:
        for about, findings in found.items():
            print(paint(about, "bold"), *map(_lines, findings), sep="\n")
        print(f"\n{faults or 'No'} fault{'s' * (faults != 1)}.")
    return int(bool(faults))


def _lines(finding: Finding) -> str:
    text = f"{finding.text}\nFix: {finding.fix}" if finding.level == "fault" else finding.text
    text += f" {finding.fix}" if finding.fix and finding.level != "fault" else ""
    level = paint(f"{finding.level:<5}", _COLOURS[finding.level])
    return f"  {level}  " + text.replace("\n", "\n" + " " * 9)
