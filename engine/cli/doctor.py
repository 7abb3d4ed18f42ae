"""Check that the render really works on this machine."""

from __future__ import annotations

import argparse
from pathlib import Path

from agentpacks.engine import doctor
from agentpacks.engine.cli.output import paint, print_json
from agentpacks.engine.cli.render import split_names
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.target import Finding

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", "-t", action="extend", type=split_names, default=[], help="only this host")
    add("--global", "-g", dest="user", action="store_true", help="your home, not this project")
    add("--json", action="store_true", help="report as JSON")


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
