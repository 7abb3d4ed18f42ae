"""`packs schema [pack|config]`"""

from __future__ import annotations

import argparse

from agentpacks.engine.authoring import json_schema
from agentpacks.engine.cli.output import print_json

SCHEMAS = {"pack": json_schema.for_pack, "config": json_schema.for_config}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind", nargs="?", choices=SCHEMAS, default="pack", help="pack.yaml's or packs.yaml's"
    )


def run(args: argparse.Namespace) -> int:
    print_json(SCHEMAS[args.kind]())
    return 0
