"""The original files and config entries that imported packs stand in for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from agentpacks.engine.model.types import Pack
from agentpacks.engine.render.disk import Disk
from agentpacks.engine.render.jsonc import fingerprint
from agentpacks.engine.render.manifest import TakenEntry, TakenFile


@dataclass
class Adoptions:
    files: dict[str, TakenFile] = field(default_factory=dict)
    entries: dict[str, list[TakenEntry]] = field(default_factory=dict)


def find_adoptions(packs: Iterable[Pack], targets: Sequence[str], disk: Disk) -> Adoptions:
    """Only those in the folders of `targets`: any other host still needs its originals."""

    def owner_of(path: str) -> str | None:
        return next((name for name in sorted(targets) if disk.allows(name, path)), None)

    found = Adoptions()
    for pack in packs:
        for path, hashed in pack.spec.get("adopts", {}).items():
            if owner := owner_of(path):
                found.files[path] = TakenFile(path, owner, hashed, adopted=True)
        for entry in pack.spec.get("adopts_entries", ()):
            if owner := owner_of(path := entry["path"]):
                hashed = entry.get("sha256") or fingerprint(entry.get("value"))
                record = TakenEntry(path, owner, tuple(entry["keys"]), hashed, adopted=True)
                found.entries.setdefault(path, []).append(record)
    return found
