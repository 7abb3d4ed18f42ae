"""Gives the plugins of one source names that do not clash, and drops nothing."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping, Sequence
from functools import partial

from agentpacks.engine.importing.source import Foreign, Source, free_name, slug
from agentpacks.engine.model.items import KINDS, map_text

# A skill and a command are both typed as `/name`.
_SPACES = {"skills": "typed", "commands": "typed", "agents": "agents", "mcp": "mcp"}


def pack_names(found: Sequence[Foreign], entry: str, taken: Container[str]) -> list[str]:
    """A plugin keeps its own name if it can, since its scripts may import it by that."""
    if len(found) == 1:
        return [entry]
    names: list[str] = []
    for pack in found:
        own = slug(pack.name) or "plugin"
        names.append(free_name(f"{entry}-{own}" if own in taken and own != entry else own, names))
    return names


def settle(found: Sequence[Foreign], source: Source, prefix: str = "") -> None:
    """The first to have a name keeps it. The others get their plugin's name before it."""
    taken: dict[str, set[str]] = {space: set() for space in _SPACES.values()}
    qualified: dict[str, str] = {}
    renamed = []
    for kind, space in _SPACES.items():
        for pack in found:
            entries = pack.items[kind] if kind in KINDS else pack.spec.get(kind, {})
            own = slug(pack.name) or "own"
            for name in list(entries):
                new = name
                if name.lower() in taken[space]:
                    wanted = f"{own}:{name}" if kind == "commands" else slug(f"{own}-{name}")
                    new = free_name(wanted, taken[space] | entries.keys())
                    entries[new] = entries.pop(name)
                    renamed.append(f"{kind}.{name} of {pack.name or 'this pack'} is {new}")
                    if kind in KINDS:
                        entries[new].renamed = True
                    else:
                        _rename_server(pack, name, new)
                taken[space].add(new.lower())
                if pack.name and kind in KINDS and ":" not in name:
                    qualified.setdefault(f"{pack.name}:{name}", prefix + new)
    for item in (item for pack in found for item in pack.all_items()):
        if free := [a for a in item.declared.pop("aliases", ()) if a.lower() not in taken["typed"]]:
            item.declared["aliases"] = free
            taken["typed"].update(alias.lower() for alias in free)
    if renamed:
        source.note(f"These names were taken, so {'; '.join(renamed)}.")
    for pack in found if qualified else ():
        for item in pack.all_items():
            item.change_text(partial(_unqualify, qualified))


def _unqualify(names: Mapping[str, str], text: str) -> str:
    """`PLUGIN:NAME` is what the item was called as a plugin's."""
    return re.sub(r"(?<![\w.:-])[\w-]+:[\w-]+", lambda m: names.get(m[0], m[0]), text)


def _rename_server(pack: Foreign, old: str, new: str) -> None:
    def rename(text: str) -> str:
        return re.sub(rf"\bmcp__{re.escape(old)}(?=__|[^\w-]|$)", f"mcp__{new}", text)

    if "rules" in pack.spec:
        pack.spec["rules"] = map_text(pack.spec["rules"], rename)
    for item in pack.all_items():
        item.change_text(rename)
