"""The options that several subcommands have."""

from __future__ import annotations

import argparse


def add_target_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--target", "-t", action="extend", type=split_names, default=[], help=purpose
    )


def add_scope_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--global", "-g", dest="user", action="store_true", help="your own packs, not the project's"
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def split_names(text: str) -> list[str]:
    if names := text.replace(",", " ").split():
        return names
    raise argparse.ArgumentTypeError("give at least one name")
