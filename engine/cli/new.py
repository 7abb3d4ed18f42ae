"""`packs new NAME`"""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path
from string import Template

from agentpacks.engine import authoring
from agentpacks.engine.errors import InputError, PacksError
from agentpacks.engine.model.schema import SLUG

STARTER = Path(authoring.__file__).with_name("starter")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="NAME", type=Path, help="its folder, as team or tools/team"
    )


def run(args: argparse.Namespace) -> int:
    folder, name = args.folder, args.folder.name
    if not re.fullmatch(SLUG["regex"], f"{name}-review"):
        raise InputError(f"{name!r} will not do as a name. Use lower-case letters, digits and `-`.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise PacksError(f"{folder} exists already. Choose another name.")
    for source in sorted(STARTER.rglob("*.in")):
        inside = source.relative_to(STARTER).with_suffix("").as_posix()
        (path := folder / inside.replace("review", f"{name}-review")).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(Template(source.read_text("utf-8")).substitute(name=name).encode())
        print(f"Wrote {path}")
    where = shlex.quote(str(folder) if len(folder.parts) > 1 else f"./{folder}")
    print(f"\nNext: `packs test {where}` plays its scenarios, and `packs add {where}` turns it on.")
    return 0
